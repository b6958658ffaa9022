#include "pinned_pool.h"

G_DECLARE_FINAL_TYPE(GstSpatePinnedAllocator, gst_spate_pinned_allocator, GST_SPATE,
                     PINNED_ALLOCATOR, GstAllocator)

struct _GstSpatePinnedAllocator {
    GstAllocator parent;
    GstSpateDevice *device;
};

G_DEFINE_TYPE(GstSpatePinnedAllocator, gst_spate_pinned_allocator, GST_TYPE_ALLOCATOR)

typedef struct PinnedBlock {
    GstSpateDevice *device;
    void *data;
} PinnedBlock;

static void free_block(gpointer data)
{
    PinnedBlock *block = data;
    spate_free(block->device->context, SPATE_MEMORY_HOST, block->data);
    gst_spate_device_unref(block->device);
    g_free(block);
}

/* Wrapped, so that to every other element it is ordinary system memory. */
static GstMemory *allocator_alloc(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    GstSpateDevice *device = GST_SPATE_PINNED_ALLOCATOR(allocator)->device;
    const gsize total = params->prefix + size + params->padding;
    void *data = NULL;
    spate_error error;
    if (spate_alloc(device->context, SPATE_MEMORY_HOST, total + params->align, &data, &error)) {
        GST_WARNING_OBJECT(allocator, "falling back to pageable memory: %s", error.message);
        return gst_allocator_alloc(NULL, size, params);
    }
    guint8 *start = (guint8 *)data + (-(guintptr)data & params->align);
    memset(start, 0, params->prefix);
    memset(start + params->prefix + size, 0, params->padding);

    PinnedBlock *block = g_new(PinnedBlock, 1);
    *block = (PinnedBlock){gst_spate_device_ref(device), data};
    return gst_memory_new_wrapped(params->flags, start, total, params->prefix, size, block,
                                  free_block);
}

static void allocator_finalize(GObject *object)
{
    gst_spate_device_unref(GST_SPATE_PINNED_ALLOCATOR(object)->device);
    G_OBJECT_CLASS(gst_spate_pinned_allocator_parent_class)->finalize(object);
}

static void gst_spate_pinned_allocator_class_init(GstSpatePinnedAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = allocator_finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = allocator_alloc;
}

static void gst_spate_pinned_allocator_init(GstSpatePinnedAllocator *self)
{
}

GstAllocator *gst_spate_pinned_allocator_new(GstSpateDevice *device)
{
    GstSpatePinnedAllocator *self = g_object_new(gst_spate_pinned_allocator_get_type(), NULL);
    self->device = gst_spate_device_ref(device);
    return gst_object_ref_sink(self);
}

G_DECLARE_FINAL_TYPE(GstSpatePinnedPool, gst_spate_pinned_pool, GST_SPATE, PINNED_POOL,
                     GstVideoBufferPool)

struct _GstSpatePinnedPool {
    GstVideoBufferPool parent;
    GstAllocator *allocator;
};

G_DEFINE_TYPE(GstSpatePinnedPool, gst_spate_pinned_pool, GST_TYPE_VIDEO_BUFFER_POOL)

/* The allocator is imposed here and never offered alone: pinning is too slow to do for each frame,
 * which an element without a pool would. */
static gboolean pool_set_config(GstBufferPool *pool, GstStructure *config)
{
    GstAllocationParams params;
    gst_buffer_pool_config_get_allocator(config, NULL, &params);
    gst_buffer_pool_config_set_allocator(config, GST_SPATE_PINNED_POOL(pool)->allocator, &params);
    return GST_BUFFER_POOL_CLASS(gst_spate_pinned_pool_parent_class)->set_config(pool, config);
}

static void pool_finalize(GObject *object)
{
    gst_object_unref(GST_SPATE_PINNED_POOL(object)->allocator);
    G_OBJECT_CLASS(gst_spate_pinned_pool_parent_class)->finalize(object);
}

static void gst_spate_pinned_pool_class_init(GstSpatePinnedPoolClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = pool_finalize;
    GST_BUFFER_POOL_CLASS(klass)->set_config = pool_set_config;
}

static void gst_spate_pinned_pool_init(GstSpatePinnedPool *self)
{
}

GstBufferPool *gst_spate_pinned_pool_new(GstSpateDevice *device)
{
    GstSpatePinnedPool *self = g_object_new(gst_spate_pinned_pool_get_type(), NULL);
    self->allocator = gst_spate_pinned_allocator_new(device);
    return gst_object_ref_sink(self);
}
