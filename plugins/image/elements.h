#ifndef GST_SPATE_IMAGE_ELEMENTS_H
#define GST_SPATE_IMAGE_ELEMENTS_H

#include "common/caps.h"
#include "common/filter.h"
#include "common/source.h"

G_DECLARE_FINAL_TYPE(GstSpateColormap, gst_spate_colormap, GST_SPATE, COLORMAP, GstSpateTransform)
G_DECLARE_FINAL_TYPE(GstSpateCanny, gst_spate_canny, GST_SPATE, CANNY, GstSpateFilter)
G_DECLARE_FINAL_TYPE(GstSpateChromaKey, gst_spate_chroma_key, GST_SPATE, CHROMA_KEY, GstSpateFilter)
G_DECLARE_FINAL_TYPE(GstSpateLevels, gst_spate_levels, GST_SPATE, LEVELS, GstSpateFilter)
G_DECLARE_FINAL_TYPE(GstSpateMandelbrotSrc, gst_spate_mandelbrot_src, GST_SPATE, MANDELBROT_SRC,
                     GstSpateSource)
G_DECLARE_FINAL_TYPE(GstSpateSobel, gst_spate_sobel, GST_SPATE, SOBEL, GstSpateFilter)

#endif
