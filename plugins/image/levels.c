#include <spate/levels.h>

#include "elements.h"
#include "image/options.h"

struct _GstSpateLevels {
    GstSpateFilter parent;
};

G_DEFINE_TYPE(GstSpateLevels, gst_spate_levels, GST_SPATE_TYPE_FILTER)

static spate_status process(const GstSpateCall *call, spate_error *error)
{
    return spate_levels(call->context, call->history, call->src, call->dst, call->params,
                        call->report, error);
}

static void fill_message(GstStructure *message, const void *report, const GstVideoInfo *frames)
{
    GValue counts = G_VALUE_INIT;
    gst_value_array_init(&counts, SPATE_LEVELS_BINS);
    for (int bin = 0; bin < SPATE_LEVELS_BINS; bin++) {
        GValue count = G_VALUE_INIT;
        g_value_set_uint(g_value_init(&count, G_TYPE_UINT), ((const uint32_t *)report)[bin]);
        gst_value_array_append_and_take_value(&counts, &count);
    }
    gst_structure_take_value(message, "histogram", &counts);
}

static void gst_spate_levels_class_init(GstSpateLevelsClass *klass)
{
    GstSpateFilterClass *filter = GST_SPATE_FILTER_CLASS(klass);
    filter->process = process;
    filter->keeps_format = TRUE;
    filter->report_size = SPATE_LEVELS_BINS * sizeof(uint32_t);
    filter->fill_message = fill_message;
    gst_spate_filter_class_describe(filter, &spate_levels_schema, GST_SPATE_LUMA_FORMATS);
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Levels", "Filter/Effect/Video",
                                          "Contrast from the histogram: stretch, equalise or CLAHE",
                                          GST_SPATE_AUTHOR);
}

static void gst_spate_levels_init(GstSpateLevels *self)
{
}
