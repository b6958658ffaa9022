/* The base class of every video filter. A subclass gives its options, its formats and one call
 * into the library; pools, the queue and negotiation are all here. */
#ifndef GST_SPATE_FILTER_H
#define GST_SPATE_FILTER_H

#include <spate/history.h>

#include "frame.h"
#include "transform.h"

#define GST_SPATE_TYPE_FILTER (gst_spate_filter_get_type())
GST_SPATE_API G_DECLARE_DERIVABLE_TYPE(GstSpateFilter, gst_spate_filter, GST_SPATE, FILTER,
                                       GstSpateTransform)

    typedef struct GstSpateCall {
    GstSpateFilter *filter;
    spate_context *context;
    spate_history *history; /* forgotten at a flush */
    const spate_image *src, *dst;
    const void *params; /* the schema's struct, with the properties as they stood for this frame */
    void *report;       /* NULL if nobody will read it */
    gboolean is_interlaced;
    guint stills_serial; /* changes whenever the pixels of an image option do */
} GstSpateCall;

struct _GstSpateFilterClass {
    GstSpateTransformClass parent_class;

    /* Makes one library call, which may only queue the work. */
    spate_status (*process)(const GstSpateCall *call, spate_error *error);

    /* The rest is optional. */
    gboolean keeps_format, makes_grey;
    /* By default, the input's. Of an image option, only whether it is set can be told. */
    GstVideoFormat (*preferred_format)(const GstVideoFormatInfo *input, const void *params);

    /* For a call that also gives figures, which are read once its frame is complete. */
    gsize report_size;
    void (*inspect)(GstSpateFilter *filter, const void *report, const void *params);
    /* Adds post-messages. */
    void (*fill_message)(GstStructure *message, const void *report, const GstVideoInfo *frames);
};

/* The end of class_init: adds a property for each option, and the two pads. */
GST_SPATE_API void gst_spate_filter_class_describe(GstSpateFilterClass *klass,
                                                   const spate_schema *schema,
                                                   const gchar *formats);

#endif
