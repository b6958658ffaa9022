/* A filter whose picture options may also be streams, each on a request pad. */
#ifndef GST_SPATE_SIDE_FILTER_H
#define GST_SPATE_SIDE_FILTER_H

#include "filter.h"
#include "side_pad.h"

#define GST_SPATE_MAX_SIDES 2

typedef struct GstSpateSide {
    const gchar *pad, *option;
} GstSpateSide;

typedef struct GstSpateSideFilter {
    GstSpateFilter parent;
    /* Under the object lock. */
    GstSpateSidePad *sides[GST_SPATE_MAX_SIDES];
    GstSpateDevice *device; /* that new pads get */
} GstSpateSideFilter;

/* A call has the frame of side N as its input N + 1, which this class's run() gives to the option.
 */
typedef struct GstSpateSideFilterClass {
    GstSpateFilterClass parent_class;
    GstSpateSide sides[GST_SPATE_MAX_SIDES];
} GstSpateSideFilterClass;

GST_SPATE_API GType gst_spate_side_filter_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstSpateSideFilter, gst_object_unref)
#define GST_SPATE_TYPE_SIDE_FILTER (gst_spate_side_filter_get_type())

/* In a subclass's class_init, beside setting `sides`. */
GST_SPATE_API void gst_spate_side_filter_describe(gpointer klass, const gchar *op_name,
                                                  const gchar *pad_template);

#endif
