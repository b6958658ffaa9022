/* The base class of every video filter. A subclass gives its options, its formats and one call
 * into the library; properties, contexts, pools, the queue and negotiation are all here. */
#ifndef GST_SPATE_FILTER_H
#define GST_SPATE_FILTER_H

#include <gst/base/gstbasetransform.h>

#include "core/options.h"
#include "frame.h"

#define GST_SPATE_TYPE_FILTER (gst_spate_filter_get_type())
GST_SPATE_API G_DECLARE_DERIVABLE_TYPE(GstSpateFilter, gst_spate_filter, GST_SPATE, FILTER,
                                       GstBaseTransform)

struct _GstSpateFilterClass {
    GstBaseTransformClass parent_class;
    const spate_schema *schema;

    /* Makes one library call, which may only queue the work. `params` is the schema's struct, with
     * the properties as they stood for this frame. */
    spate_status (*process)(GstSpateFilter *filter, spate_context *context, const spate_image *src,
                            const spate_image *dst, const void *params, spate_error *error);
};

/* For class_init: adds a property for each option, and the two pads. */
GST_SPATE_API void gst_spate_filter_class_describe(GstSpateFilterClass *klass,
                                                   const spate_schema *schema,
                                                   const gchar *sink_formats,
                                                   const gchar *src_formats);

#endif
