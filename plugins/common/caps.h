/* Pad templates, and what the caps on one pad allow on the other. */
#ifndef GST_SPATE_CAPS_H
#define GST_SPATE_CAPS_H

#include <gst/base/gstbasetransform.h>

#include "common.h"

/* An always pad called "sink" or "src". Takes the caps. */
GST_SPATE_API void gst_spate_add_pad(GstElementClass *klass, GstPadDirection direction,
                                     GstCaps *caps);

/* For transform_caps: the other pad's template, with these fields as they are in `caps`. */
GST_SPATE_API GstCaps *gst_spate_caps_across(GstBaseTransform *transform, GstPadDirection direction,
                                             GstCaps *caps, const gchar *const *kept);
GST_SPATE_API GstCaps *gst_spate_caps_filter(GstCaps *caps, GstCaps *filter);

/* The rest is for filters that keep a frame's size but may change its format and memory. */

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
