/* Memory for buffers on a GPU.
 *
 * A buffer that is *on the stream* may be pushed while kernels that write it are still queued.
 * Spate's elements map it with GST_SPATE_MAP_ON_STREAM and wait for nothing. Any other mapping
 * waits, so that whoever else looks sees a finished frame. */
#ifndef GST_SPATE_MEMORY_H
#define GST_SPATE_MEMORY_H

#include "stream.h"

#define GST_SPATE_MAP_ON_STREAM ((GstMapFlags)(GST_MAP_FLAG_LAST << 7))

/* An element names this API in an allocation query if it takes buffers on the stream. */
GST_SPATE_API GType gst_spate_stream_meta_api_get_type(void);

/* Device memory on the stream, for any caps. To others it is system memory, downloaded when they
 * map it. */
GST_SPATE_API GstAllocator *gst_spate_device_allocator_new(GstSpateStream *stream);

/* System memory that the GPU can reach by DMA. */
GST_SPATE_API GstAllocator *gst_spate_pinned_allocator_new(GstSpateStream *stream);

/* The stream that the buffer is on, unowned, or NULL. */
GstSpateStream *gst_spate_stream_of_buffer(GstBuffer *buffer);

#endif
