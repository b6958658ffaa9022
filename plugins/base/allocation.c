#include "allocation.h"

#include "caps.h"
#include "cuda_interop.h"
#include "memory.h"
#include "pool.h"

typedef struct PoolTerms {
    GstCaps *caps;
    guint size, min, max;
    gboolean video_meta, aligns_rows;
    GstAllocator *allocator;
    GstAllocationParams params;
} PoolTerms;

static gboolean read_caps(GstQuery *query, PoolTerms *terms)
{
    GstVideoInfo info;
    gst_query_parse_allocation(query, &terms->caps, NULL);
    if (!terms->caps ||
        !gst_structure_has_name(gst_caps_get_structure(terms->caps, 0), "video/x-raw") ||
        !gst_video_info_from_caps(&info, terms->caps) || info.size > G_MAXUINT)
        return FALSE;
    terms->size = (guint)info.size;
    return TRUE;
}

static GstBufferPool *new_pool(GstSpateDevice *device, GstCaps *caps)
{
    if (!device->stream)
        return gst_video_buffer_pool_new();
    return gst_spate_caps_on_gpu(caps)
               ? gst_spate_cuda_pool_new(device->stream->cuda)
               : gst_spate_video_pool_new(gst_spate_pinned_allocator_new(device->stream));
}

/* Updates the size, since a CUDA pool chooses its own pitch. */
static gboolean configure(GstBufferPool *pool, PoolTerms *terms)
{
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, terms->caps, terms->size, terms->min, terms->max);
    gst_buffer_pool_config_set_allocator(config, terms->allocator, &terms->params);
    if (terms->video_meta)
        gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    if (terms->aligns_rows) {
        /* Enough for any vector load, and for a texture to bind. */
        const GstVideoAlignment rows = {.stride_align = {31, 31, 31, 31}};
        gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
        gst_buffer_pool_config_set_video_alignment(config, &rows);
    }
    if (!gst_buffer_pool_set_config(pool, config))
        return FALSE;

    config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_get_params(config, NULL, &terms->size, NULL, NULL);
    gst_structure_free(config);
    return TRUE;
}

gboolean gst_spate_propose_pool(GstSpateDevice *device, GstQuery *query, guint held)
{
    PoolTerms terms = {.min = held, .video_meta = TRUE};
    if (device->stream)
        gst_query_add_allocation_meta(query, gst_spate_stream_meta_api_get_type(), NULL);
    if (!read_caps(query, &terms))
        return terms.caps != NULL;

    gboolean wants_pool = FALSE;
    gst_query_parse_allocation(query, NULL, &wants_pool);
    g_autoptr(GstBufferPool) pool = wants_pool ? new_pool(device, terms.caps) : NULL;
    if (pool && !configure(pool, &terms))
        return FALSE;
    gst_query_add_allocation_pool(query, pool, terms.size, terms.min, 0);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    return TRUE;
}

gboolean gst_spate_stream_is_offered(const GstSpateDevice *device, GstQuery *query)
{
    return device->stream &&
           gst_query_find_allocation_meta(query, gst_spate_stream_meta_api_get_type(), NULL);
}

/* A download into another element's pageable memory is slower than one into ours and a copy. */
static gboolean suits(GstBufferPool *pool, GstSpateDevice *device, GstCaps *caps)
{
    if (gst_spate_caps_on_gpu(caps))
        return gst_spate_cuda_of_pool(pool) == device->stream->cuda;
    return !device->stream;
}

static GstBufferPool *choose_pool(GstSpateDevice *device, GstBufferPool *offered, PoolTerms *terms,
                                  gboolean *is_on_stream)
{
    if (!*is_on_stream && offered && suits(offered, device, terms->caps) &&
        configure(offered, terms))
        return gst_object_ref(offered);

    gst_clear_object(&terms->allocator);
    terms->max = 0;
    g_autoptr(GstBufferPool) pool = NULL;
    if (gst_spate_caps_on_gpu(terms->caps)) {
        *is_on_stream = TRUE;
        pool = gst_spate_cuda_stream_pool_new(device->stream);
    } else if (*is_on_stream) {
        terms->aligns_rows = terms->video_meta;
        terms->params.align = 63;
        pool = gst_spate_video_pool_new(gst_spate_device_allocator_new(device->stream));
    } else {
        pool = new_pool(device, terms->caps);
    }
    return configure(pool, terms) ? g_steal_pointer(&pool) : NULL;
}

gboolean gst_spate_decide_pool(GstSpateDevice *device, GstQuery *query, guint held,
                               gboolean *is_on_stream)
{
    PoolTerms terms = {
        .video_meta = gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL),
    };
    if (!read_caps(query, &terms))
        return FALSE;
    if (gst_query_get_n_allocation_params(query) > 0)
        gst_query_parse_nth_allocation_param(query, 0, &terms.allocator, &terms.params);

    g_autoptr(GstBufferPool) offered = NULL;
    if (gst_query_get_n_allocation_pools(query) > 0)
        gst_query_parse_nth_allocation_pool(query, 0, &offered, NULL, &terms.min, &terms.max);
    else
        gst_query_add_allocation_pool(query, NULL, terms.size, 0, 0);
    terms.min += held;
    if (terms.max != 0 && terms.max <= terms.min)
        gst_clear_object(&offered);

    *is_on_stream = gst_spate_stream_is_offered(device, query);
    g_autoptr(GstBufferPool) pool = choose_pool(device, offered, &terms, is_on_stream);
    gst_clear_object(&terms.allocator);
    if (pool)
        gst_query_set_nth_allocation_pool(query, 0, pool, terms.size, terms.min, terms.max);
    return pool != NULL;
}
