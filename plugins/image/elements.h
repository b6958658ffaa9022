#ifndef GST_SPATE_IMAGE_ELEMENTS_H
#define GST_SPATE_IMAGE_ELEMENTS_H

#include "common/filter.h"

G_DECLARE_FINAL_TYPE(GstSpateSobel, gst_spate_sobel, GST_SPATE, SOBEL, GstSpateFilter)

#endif
