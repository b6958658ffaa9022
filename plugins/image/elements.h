#ifndef GST_SPATE_IMAGE_ELEMENTS_H
#define GST_SPATE_IMAGE_ELEMENTS_H

#include "base/source.h"

G_DECLARE_FINAL_TYPE(GstSpateMandelbrotSrc, gst_spate_mandelbrot_src, GST_SPATE, MANDELBROT_SRC,
                     GstSpateSource)

#endif
