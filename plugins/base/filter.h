/* The element of an operation with one input. Its caps follow from the descriptor. */
#ifndef GST_SPATE_FILTER_H
#define GST_SPATE_FILTER_H

#include "fuse/fusion.h"
#include "transform.h"

typedef struct GstSpateFilter {
    GstSpateTransform parent;
    spate_view wanted;          /* the output that the caps were chosen for */
    GstStructure *first_fields; /* of the first window of the array that is being gathered */
    gboolean was_refused;       /* the output of the latest options, by downstream */

    /* For fusing.c. */
    gint fuses, is_fused_with_next;  /* atomic */
    struct GstSpateFilter *deferred; /* the one before, if the buffer in hand is still its input */
    spate_link link;
    spate_any_params link_params;
} GstSpateFilter;

typedef struct GstSpateFilterClass {
    GstSpateTransformClass parent_class;
    /* For a subclass whose descriptor has no run(). Its views are not yet checked or uploaded. */
    spate_status (*run)(GstSpateFilter *self, const spate_call *call, spate_error *error);
} GstSpateFilterClass;

GST_SPATE_API GType gst_spate_filter_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstSpateFilter, gst_object_unref)
#define GST_SPATE_TYPE_FILTER (gst_spate_filter_get_type())

#endif
