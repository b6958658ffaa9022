#include <spate/canny.h>

#include "elements.h"
#include "image/options.h"

struct _GstSpateCanny {
    GstSpateFilter parent;
};

G_DEFINE_TYPE(GstSpateCanny, gst_spate_canny, GST_SPATE_TYPE_FILTER)

static spate_status process(const GstSpateCall *call, spate_error *error)
{
    return spate_canny(call->context, call->src, call->dst, call->params, error);
}

static void gst_spate_canny_class_init(GstSpateCannyClass *klass)
{
    GstSpateFilterClass *filter = GST_SPATE_FILTER_CLASS(klass);
    filter->process = process;
    filter->makes_grey = TRUE;
    gst_spate_filter_class_describe(filter, &spate_canny_schema, GST_SPATE_LUMA_FORMATS);
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Canny edges", "Filter/Effect/Video",
        "Thin, connected edges, exactly as OpenCV finds them", GST_SPATE_AUTHOR);
}

static void gst_spate_canny_init(GstSpateCanny *self)
{
}
