#ifndef GST_SPATE_POOL_H
#define GST_SPATE_POOL_H

#include "common.h"

/* A video pool that keeps to this allocator, which it takes, whatever its configuration names. The
 * allocator is never offered alone: an element without a pool would call it for every frame. */
GstBufferPool *gst_spate_video_pool_new(GstAllocator *allocator);

/* Buffers of bytes, from a pool that is replaced when they must be larger. */
typedef struct GstSpateBytePool {
    GstBufferPool *pool;
    GstAllocator *allocator; /* or NULL */
    gsize size;
} GstSpateBytePool;

/* Replaces it. `size` may be 0 if it is not yet known. */
GST_SPATE_API spate_status gst_spate_byte_pool_open(GstSpateBytePool *self, GstAllocator *allocator,
                                                    gsize size, spate_error *error);
/* From any thread, if the size is within the pool's. */
GST_SPATE_API spate_status gst_spate_byte_pool_acquire(GstSpateBytePool *self, gsize size,
                                                       GstBuffer **buffer, spate_error *error);
GST_SPATE_API void gst_spate_byte_pool_clear(GstSpateBytePool *self);

#endif
