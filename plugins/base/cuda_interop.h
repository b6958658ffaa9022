/* GStreamer's CUDA library, behind names that also exist in a build without CUDA.
 * Each `cuda` is a GstCudaContext. */
#ifndef GST_SPATE_CUDA_INTEROP_H
#define GST_SPATE_CUDA_INTEROP_H

#include "stream.h"

/* Finds the pipeline's context or makes one. The element's set_context() must store into *cuda. */
gboolean gst_spate_cuda_ensure(GstElement *element, gint device_id, GstObject **cuda);
void gst_spate_cuda_receive(GstElement *element, GstContext *offer, gint device_id,
                            GstObject **cuda);
gboolean gst_spate_cuda_answer(GstElement *element, GstQuery *query, GstObject *cuda);

gpointer gst_spate_cuda_handle(GstObject *cuda);

/* The context that holds the buffer's or the pool's memory, unowned, or NULL for system memory. */
GstObject *gst_spate_cuda_of_buffer(GstBuffer *buffer);
GstObject *gst_spate_cuda_of_pool(GstBufferPool *pool);

/* GStreamer's own pool, for upstream, and one whose buffers are on the stream. */
GstBufferPool *gst_spate_cuda_pool_new(GstObject *cuda);
GstBufferPool *gst_spate_cuda_stream_pool_new(GstSpateStream *stream);
/* The stream, unowned, if the allocator is that of the second. */
GstSpateStream *gst_spate_cuda_stream_of(GstAllocator *allocator);

/* Maps device pointers, once other elements' work on the memory is complete. */
gboolean gst_spate_cuda_map(GstVideoFrame *frame, const GstVideoInfo *info, GstBuffer *buffer,
                            GstMapFlags flags);

#endif
