#ifndef GST_SPATE_IMAGE_ELEMENTS_H
#define GST_SPATE_IMAGE_ELEMENTS_H

#include "base/side_filter.h"
#include "base/source.h"
#include "base/transform.h"
#include "base/video_aggregator.h"

G_DECLARE_FINAL_TYPE(GstSpateComposite, gst_spate_composite, GST_SPATE, COMPOSITE,
                     GstSpateVideoAggregator)
G_DECLARE_FINAL_TYPE(GstSpateMath, gst_spate_math, GST_SPATE, MATH, GstSpateSideFilter)
G_DECLARE_FINAL_TYPE(GstSpateChromakey, gst_spate_chromakey, GST_SPATE, CHROMAKEY,
                     GstSpateSideFilter)
G_DECLARE_FINAL_TYPE(GstSpateKernel, gst_spate_kernel, GST_SPATE, KERNEL, GstSpateFilter)
G_DECLARE_FINAL_TYPE(GstSpateJ2kEnc, gst_spate_j2k_enc, GST_SPATE, J2K_ENC, GstSpateTransform)
G_DECLARE_FINAL_TYPE(GstSpateTensor, gst_spate_tensor, GST_SPATE, TENSOR, GstSpateTransform)
G_DECLARE_FINAL_TYPE(GstSpateMandelbrotSrc, gst_spate_mandelbrot_src, GST_SPATE, MANDELBROT_SRC,
                     GstSpateSource)
GType gst_spate_fuse_get_type(void);

#endif
