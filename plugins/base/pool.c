#include "pool.h"

#include "core/error.h"

G_DECLARE_FINAL_TYPE(GstSpateVideoPool, gst_spate_video_pool, GST_SPATE, VIDEO_POOL,
                     GstVideoBufferPool)

struct _GstSpateVideoPool {
    GstVideoBufferPool parent;
    GstAllocator *allocator;
};

G_DEFINE_TYPE(GstSpateVideoPool, gst_spate_video_pool, GST_TYPE_VIDEO_BUFFER_POOL)

static gboolean set_config(GstBufferPool *pool, GstStructure *config)
{
    GstAllocationParams params;
    gst_buffer_pool_config_get_allocator(config, NULL, &params);
    gst_buffer_pool_config_set_allocator(config, GST_SPATE_VIDEO_POOL(pool)->allocator, &params);
    return GST_BUFFER_POOL_CLASS(gst_spate_video_pool_parent_class)->set_config(pool, config);
}

static void finalize(GObject *object)
{
    gst_object_unref(GST_SPATE_VIDEO_POOL(object)->allocator);
    G_OBJECT_CLASS(gst_spate_video_pool_parent_class)->finalize(object);
}

static void gst_spate_video_pool_class_init(GstSpateVideoPoolClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_BUFFER_POOL_CLASS(klass)->set_config = set_config;
}

static void gst_spate_video_pool_init(GstSpateVideoPool *self)
{
}

GstBufferPool *gst_spate_video_pool_new(GstAllocator *allocator)
{
    GstSpateVideoPool *self = g_object_new(gst_spate_video_pool_get_type(), NULL);
    self->allocator = allocator;
    return gst_object_ref_sink(self);
}

spate_status gst_spate_byte_pool_open(GstSpateBytePool *self, GstAllocator *allocator, gsize size,
                                      spate_error *error)
{
    if (size > G_MAXUINT)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "a buffer of %zu bytes is past the limit of 4 GiB", size);
    GstAllocator *kept = allocator ? gst_object_ref(allocator) : NULL;
    gst_spate_byte_pool_clear(self);
    self->allocator = kept;
    if (size == 0)
        return SPATE_OK;
    self->pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(self->pool);
    gst_buffer_pool_config_set_params(config, NULL, (guint)size, 0, 0);
    gst_buffer_pool_config_set_allocator(config, allocator, &(GstAllocationParams){.align = 63});
    if (!gst_buffer_pool_set_config(self->pool, config) ||
        !gst_buffer_pool_set_active(self->pool, TRUE))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "cannot make a buffer pool");
    self->size = size;
    return SPATE_OK;
}

spate_status gst_spate_byte_pool_acquire(GstSpateBytePool *self, gsize size, GstBuffer **buffer,
                                         spate_error *error)
{
    if (self->size < size)
        SPATE_TRY(gst_spate_byte_pool_open(self, self->allocator, size, error));
    if (gst_buffer_pool_acquire_buffer(self->pool, buffer, NULL) != GST_FLOW_OK)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %zu bytes", size);
    gst_buffer_set_size(*buffer, (gssize)size);
    return SPATE_OK;
}

void gst_spate_byte_pool_clear(GstSpateBytePool *self)
{
    if (self->pool)
        gst_buffer_pool_set_active(self->pool, FALSE);
    gst_clear_object(&self->pool);
    gst_clear_object(&self->allocator);
    self->size = 0;
}
