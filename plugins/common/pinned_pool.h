#ifndef GST_SPATE_PINNED_POOL_H
#define GST_SPATE_PINNED_POOL_H

#include "device.h"

/* A video pool of system memory that the GPU can reach by DMA. */
GstBufferPool *gst_spate_pinned_pool_new(GstSpateDevice *device);

GstAllocator *gst_spate_pinned_allocator_new(GstSpateDevice *device);

#endif
