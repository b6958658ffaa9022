/* libgstspate holds what the plugins share. It is private to them. */
#ifndef GST_SPATE_COMMON_H
#define GST_SPATE_COMMON_H

#include <gst/gst.h>
#include <gst/video/video.h>
#include <spate/image.h>

#define GST_SPATE_API extern __attribute__((visibility("default")))

#define GST_SPATE_CUDA_FEATURE "memory:CUDAMemory"
#define GST_SPATE_AUTHOR "The Spate authors"

static inline GstClockTime gst_spate_time(double seconds)
{
    return (GstClockTime)round(fmin(fmax(seconds, 0), 4e9) * GST_SECOND);
}

#endif
