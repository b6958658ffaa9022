/* Caps for filters that keep a frame's size but may change its format and memory. */
#ifndef GST_SPATE_CAPS_H
#define GST_SPATE_CAPS_H

#include "common.h"

/* From a list such as "NV12, RGBA": CUDA memory for the formats that exist there, then
 * system memory. */
GstCaps *gst_spate_caps_template(const gchar *formats);

gboolean gst_spate_caps_on_gpu(const GstCaps *caps);

/* What the other pad, with this template, could carry. */
GstCaps *gst_spate_caps_transform(GstCaps *caps, GstCaps *other_template, gboolean allow_gpu,
                                  gboolean converts);

/* Takes `candidates`, and picks from them what is closest to the fixed `caps` with the
 * preferred format in place of their own. A result that is grey anyway can do without colour. */
GstCaps *gst_spate_caps_fixate(GstCaps *caps, GstVideoFormat preferred, gboolean is_grey,
                               GstCaps *candidates);

#endif
