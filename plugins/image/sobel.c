#include <spate/sobel.h>

#include "elements.h"
#include "image/options.h"

struct _GstSpateSobel {
    GstSpateFilter parent;
};

G_DEFINE_TYPE(GstSpateSobel, gst_spate_sobel, GST_SPATE_TYPE_FILTER)

static spate_status process(const GstSpateCall *call, spate_error *error)
{
    return spate_sobel(call->context, call->src, call->dst, call->params, error);
}

static void gst_spate_sobel_class_init(GstSpateSobelClass *klass)
{
    GstSpateFilterClass *filter = GST_SPATE_FILTER_CLASS(klass);
    filter->process = process;
    filter->makes_grey = TRUE;
    gst_spate_filter_class_describe(filter, &spate_sobel_schema, GST_SPATE_LUMA_FORMATS);
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Sobel edges", "Filter/Effect/Video",
        "The 3x3 Sobel gradient of the luma, as grey", GST_SPATE_AUTHOR);
}

static void gst_spate_sobel_init(GstSpateSobel *self)
{
}
