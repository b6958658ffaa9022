/* For a build without CUDA, where no context can be had and so no CUDA caps are offered. */
#include "cuda_interop.h"

gboolean gst_spate_cuda_ensure(GstElement *element, gint device_id, GstObject **cuda)
{
    return FALSE;
}

void gst_spate_cuda_receive(GstElement *element, GstContext *offer, gint device_id,
                            GstObject **cuda)
{
}

gboolean gst_spate_cuda_answer(GstElement *element, GstQuery *query, GstObject *cuda)
{
    return FALSE;
}

gpointer gst_spate_cuda_handle(GstObject *cuda)
{
    return NULL;
}

GstObject *gst_spate_cuda_of_buffer(GstBuffer *buffer)
{
    return NULL;
}

GstObject *gst_spate_cuda_of_pool(GstBufferPool *pool)
{
    return NULL;
}

GstBufferPool *gst_spate_cuda_pool_new(GstObject *cuda)
{
    return NULL;
}

GstBufferPool *gst_spate_cuda_stream_pool_new(GstSpateStream *stream)
{
    return NULL;
}

GstSpateStream *gst_spate_cuda_stream_of(GstAllocator *allocator)
{
    return NULL;
}

gboolean gst_spate_cuda_map(GstVideoFrame *frame, const GstVideoInfo *info, GstBuffer *buffer,
                            GstMapFlags flags)
{
    return FALSE;
}
