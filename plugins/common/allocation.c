#include "allocation.h"

#include "caps.h"
#include "cuda_interop.h"
#include "pinned_pool.h"

typedef struct PoolTerms {
    GstCaps *caps;
    guint size, min, max;
    gboolean video_meta;
    GstAllocator *allocator;
    GstAllocationParams params;
} PoolTerms;

static gboolean read_caps(GstQuery *query, PoolTerms *terms)
{
    GstVideoInfo info;
    gst_query_parse_allocation(query, &terms->caps, NULL);
    if (!terms->caps || !gst_video_info_from_caps(&info, terms->caps) || info.size > G_MAXUINT)
        return FALSE;
    terms->size = (guint)info.size;
    return TRUE;
}

static GstBufferPool *new_pool(GstSpateDevice *device, GstCaps *caps)
{
    if (!device->cuda)
        return gst_video_buffer_pool_new();
    return gst_spate_caps_on_gpu(caps) ? gst_spate_cuda_pool_new(device->cuda)
                                       : gst_spate_pinned_pool_new(device);
}

/* Updates the size, since a CUDA pool chooses its own pitch. */
static gboolean configure(GstBufferPool *pool, PoolTerms *terms)
{
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, terms->caps, terms->size, terms->min, terms->max);
    gst_buffer_pool_config_set_allocator(config, terms->allocator, &terms->params);
    if (terms->video_meta)
        gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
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
    if (!read_caps(query, &terms))
        return FALSE;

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

/* A download into a stranger's pageable memory is slower than one into ours and a copy. */
static gboolean suits(GstBufferPool *pool, GstSpateDevice *device, GstCaps *caps)
{
    if (gst_spate_caps_on_gpu(caps))
        return gst_spate_cuda_of_pool(pool) == device->cuda;
    return !device->cuda;
}

static GstBufferPool *choose_pool(GstSpateDevice *device, GstBufferPool *offered, PoolTerms *terms)
{
    if (offered && suits(offered, device, terms->caps) && configure(offered, terms))
        return gst_object_ref(offered);

    gst_clear_object(&terms->allocator);
    terms->max = 0;
    g_autoptr(GstBufferPool) pool = new_pool(device, terms->caps);
    return configure(pool, terms) ? g_steal_pointer(&pool) : NULL;
}

gboolean gst_spate_decide_pool(GstSpateDevice *device, GstQuery *query, guint held)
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

    g_autoptr(GstBufferPool) pool = choose_pool(device, offered, &terms);
    gst_clear_object(&terms.allocator);
    if (pool)
        gst_query_set_nth_allocation_pool(query, 0, pool, terms.size, terms.min, terms.max);
    return pool != NULL;
}
