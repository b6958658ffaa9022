#ifndef GST_SPATE_GEO_ELEMENTS_H
#define GST_SPATE_GEO_ELEMENTS_H

#include <gst/base/gstbasesink.h>
#include <gst/base/gstbasesrc.h>
#include <spate/geo.h>

#include "base/array.h"
#include "base/caps.h"
#include "base/transform.h"
#include "geo/options.h"

G_DECLARE_FINAL_TYPE(GstSpateNdvi, gst_spate_ndvi, GST_SPATE, NDVI, GstSpateTransform)
G_DECLARE_FINAL_TYPE(GstSpateRasterSink, gst_spate_raster_sink, GST_SPATE, RASTER_SINK, GstBaseSink)
G_DECLARE_FINAL_TYPE(GstSpateRasterSrc, gst_spate_raster_src, GST_SPATE, RASTER_SRC, GstBaseSrc)

/* spatendvi answers GST_SPATE_BANDS_QUERY with its spate_ndvi_params, whose strings are interned,
 * in the field "params". Each window then carries this in its meta's field "bands". */
typedef struct GstSpateChosenBands {
    spate_ndvi_params params;
    spate_bands bands; /* its pointers are offsets into the buffer */
} GstSpateChosenBands;

/* Adds `distance` to the pointer of every array that is in use. */
void gst_spate_bands_move(spate_bands *bands, guintptr distance);

#endif
