/* Pad templates, and what the caps on one pad allow on the other. */
#ifndef GST_SPATE_CAPS_H
#define GST_SPATE_CAPS_H

#include <gst/base/gstbasetransform.h>

#include "worker.h"

/* An always pad called "sink" or "src". Takes the caps. */
GST_SPATE_API void gst_spate_add_pad(GstElementClass *klass, GstPadDirection direction,
                                     GstCaps *caps);

/* For transform_caps: the other pad's template, with these fields as they are in `caps`. */
GST_SPATE_API GstCaps *gst_spate_caps_across(GstBaseTransform *transform, GstPadDirection direction,
                                             GstCaps *caps, const gchar *const *kept);
GST_SPATE_API GstCaps *gst_spate_caps_filter(GstCaps *caps, GstCaps *filter);

/* For a set of spate_format: CUDA memory for those that exist there, then system memory. */
GST_SPATE_API GstCaps *gst_spate_video_caps(uint32_t formats);
GstCaps *gst_spate_port_caps(const spate_port *port, GstPadDirection direction);

/* System memory first, for a peer that takes anything; then CUDA memory, if the worker may use it.
 */
GstCaps *gst_spate_caps_usable(const GstSpateWorker *worker, const GstCaps *caps);

/* Takes the caps and puts the size of the input `first` ahead of them, so that a source that can
 * make any size makes that one. */
GstCaps *gst_spate_caps_prefer_size(GstCaps *caps, GstPad *first);

/* Answers a query of caps or of accept-caps from the pad's template, and returns FALSE for any
 * other. `reorder` may be NULL; it takes the usable caps, and gives them in order of preference. */
gboolean gst_spate_answer_caps(const GstSpateWorker *worker, GstPad *pad, GstQuery *query,
                               GstCaps *(*reorder)(GstElement *element, GstCaps *caps));

gboolean gst_spate_structure_on_gpu(const GstCaps *caps, guint index);

static inline gboolean gst_spate_caps_on_gpu(const GstCaps *caps)
{
    return gst_spate_structure_on_gpu(caps, 0);
}

/* op_caps.c. What the other side of the worker's operation could carry. */
GstCaps *gst_spate_op_caps(const GstSpateWorker *worker, GstPadDirection direction, GstCaps *caps);

/* Takes `candidates`, and picks what is closest to the fixed `caps` with the preferred format in
 * place of their own. */
GST_SPATE_API GstCaps *gst_spate_video_fixate(GstCaps *caps, GstVideoFormat preferred,
                                              GstCaps *candidates);

/* Takes `candidates`, and picks the one that is closest to the output that suits the fixed input
 * `caps`, which it leaves in `wanted`. */
GstCaps *gst_spate_op_fixate(const GstSpateWorker *worker, GstCaps *caps, GstCaps *candidates,
                             spate_view *wanted);

/* Fails if the options give an input of these caps a size or a format that downstream refuses. */
spate_status gst_spate_op_check_downstream(const GstSpateWorker *worker, GstCaps *caps,
                                           spate_error *error);

#endif
