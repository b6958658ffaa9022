/* GStreamer's CUDA memory, on our stream. Every element reaches a frame's device pointer by mapping
 * it, so that is where one that is not ours waits. */
#include <gst/cuda/gstcudabufferpool.h>

#include "cuda_interop.h"
#include "memory.h"

typedef struct GstSpateCudaAllocator {
    GstCudaAllocator parent;
    GstSpateStream *stream;
    GstMemoryMapFunction parent_map;
    GstMemoryUnmapFullFunction parent_unmap;
} GstSpateCudaAllocator;

typedef GstCudaAllocatorClass GstSpateCudaAllocatorClass;
GType gst_spate_cuda_allocator_get_type(void);
G_DEFINE_TYPE(GstSpateCudaAllocator, gst_spate_cuda_allocator, GST_TYPE_CUDA_ALLOCATOR)

/* Of the last work on the stream that reads or writes the memory. */
static GQuark ticket_quark;

static gpointer map(GstMemory *memory, gsize size, GstMapFlags flags)
{
    const GstSpateCudaAllocator *self = (GstSpateCudaAllocator *)memory->allocator;
    if (!(flags & GST_SPATE_MAP_ON_STREAM) &&
        !gst_spate_stream_wait(self->stream, GPOINTER_TO_SIZE(gst_mini_object_get_qdata(
                                                 GST_MINI_OBJECT(memory), ticket_quark))))
        return NULL;
    return self->parent_map(memory, size, flags);
}

static void unmap(GstMemory *memory, GstMapInfo *mapping)
{
    const GstSpateCudaAllocator *self = (GstSpateCudaAllocator *)memory->allocator;
    if (mapping->flags & GST_SPATE_MAP_ON_STREAM)
        gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), ticket_quark,
                                  GSIZE_TO_POINTER(gst_spate_stream_ticket(self->stream)), NULL);
    self->parent_unmap(memory, mapping);
}

static void finalize_allocator(GObject *object)
{
    g_object_unref(((GstSpateCudaAllocator *)object)->stream);
    G_OBJECT_CLASS(gst_spate_cuda_allocator_parent_class)->finalize(object);
}

static void gst_spate_cuda_allocator_class_init(GstSpateCudaAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize_allocator;
    ticket_quark = g_quark_from_static_string("spate-ticket");
}

static void gst_spate_cuda_allocator_init(GstSpateCudaAllocator *self)
{
    GstAllocator *allocator = GST_ALLOCATOR(self);
    self->parent_map = allocator->mem_map;
    self->parent_unmap = allocator->mem_unmap_full;
    allocator->mem_map = map;
    allocator->mem_unmap_full = unmap;
}

GstSpateStream *gst_spate_cuda_stream_of(GstAllocator *allocator)
{
    return allocator && allocator->mem_map == map ? ((GstSpateCudaAllocator *)allocator)->stream
                                                  : NULL;
}

/* The parent finds the size, and this allocates. */
typedef struct GstSpateCudaPool {
    GstCudaBufferPool parent;
    GstSpateCudaAllocator *allocator;
    GstVideoInfo info;
} GstSpateCudaPool;

typedef GstCudaBufferPoolClass GstSpateCudaPoolClass;
GType gst_spate_cuda_pool_get_type(void);
G_DEFINE_TYPE(GstSpateCudaPool, gst_spate_cuda_pool, GST_TYPE_CUDA_BUFFER_POOL)

static gboolean set_config(GstBufferPool *pool, GstStructure *config)
{
    GstCaps *caps = NULL;
    return GST_BUFFER_POOL_CLASS(gst_spate_cuda_pool_parent_class)->set_config(pool, config) &&
           gst_buffer_pool_config_get_params(config, &caps, NULL, NULL, NULL) &&
           gst_video_info_from_caps(&((GstSpateCudaPool *)pool)->info, caps);
}

static GstFlowReturn alloc_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                  GstBufferPoolAcquireParams *params)
{
    GstSpateCudaPool *self = (GstSpateCudaPool *)pool;
    GstCudaAllocator *allocator = &self->allocator->parent;
#if GST_CHECK_VERSION(1, 24, 0)
    GstMemory *memory =
        gst_cuda_allocator_alloc(allocator, self->parent.context, NULL, &self->info);
#else
    GstMemory *memory = gst_cuda_allocator_alloc(allocator, self->parent.context, &self->info);
#endif
    if (!memory)
        return GST_FLOW_ERROR;
    GstVideoInfo *layout = &GST_CUDA_MEMORY_CAST(memory)->info;
    *buffer = gst_buffer_new();
    gst_buffer_append_memory(*buffer, memory);
    gst_buffer_add_video_meta_full(
        *buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(layout), (guint)layout->width,
        (guint)layout->height, GST_VIDEO_INFO_N_PLANES(layout), layout->offset, layout->stride);
    return GST_FLOW_OK;
}

static void finalize_pool(GObject *object)
{
    gst_object_unref(((GstSpateCudaPool *)object)->allocator);
    G_OBJECT_CLASS(gst_spate_cuda_pool_parent_class)->finalize(object);
}

static void gst_spate_cuda_pool_class_init(GstSpateCudaPoolClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize_pool;
    GST_BUFFER_POOL_CLASS(klass)->set_config = set_config;
    GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = alloc_buffer;
}

static void gst_spate_cuda_pool_init(GstSpateCudaPool *self)
{
    self->allocator = gst_object_ref_sink(g_object_new(gst_spate_cuda_allocator_get_type(), NULL));
}

GstBufferPool *gst_spate_cuda_stream_pool_new(GstSpateStream *stream)
{
    GstSpateCudaPool *self = g_object_new(gst_spate_cuda_pool_get_type(), NULL);
    self->parent.context = gst_object_ref(stream->cuda);
    self->allocator->stream = g_object_ref(stream);
    return gst_object_ref_sink(self);
}
