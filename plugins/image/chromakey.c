#include <spate/key.h>

#include "elements.h"
#include "image/options.h"

struct _GstSpateChromaKey {
    GstSpateFilter parent;
    const char *warning; /* the last frame's, which is not repeated */
};

G_DEFINE_TYPE(GstSpateChromaKey, gst_spate_chroma_key, GST_SPATE_TYPE_FILTER)

static spate_status process(const GstSpateCall *call, spate_error *error)
{
    return spate_key(call->context, call->history, call->src, call->dst, call->params, call->report,
                     error);
}

static GstVideoFormat preferred_format(const GstVideoFormatInfo *input, const void *data)
{
    const spate_key_params *params = data;
    const gboolean opaque = params->view == SPATE_KEY_VIEW_MATTE || params->background_image ||
                            params->background_color != SPATE_NO_COLOR;
    if (opaque || GST_VIDEO_FORMAT_INFO_HAS_ALPHA(input))
        return input->format;
    return input->depth[0] > 8 ? GST_VIDEO_FORMAT_RGBA64_LE : GST_VIDEO_FORMAT_RGBA;
}

static void inspect(GstSpateFilter *filter, const void *report, const void *params)
{
    GstSpateChromaKey *self = GST_SPATE_CHROMA_KEY(filter);
    const char *warning = spate_key_warning(params, report);
    if (warning && warning != self->warning)
        GST_ELEMENT_WARNING(self, STREAM, FAILED, ("%s", warning), (NULL));
    self->warning = warning;
}

static void fill_message(GstStructure *message, const void *data)
{
    const spate_key_report *report = data;
    const char *color = spate_option_print_color((spate_color_text){0}, report->screen_color);
    gst_structure_set(message, "screen-color", G_TYPE_STRING, color, "coverage", G_TYPE_DOUBLE,
                      (gdouble)report->coverage, NULL);
}

static void gst_spate_chroma_key_class_init(GstSpateChromaKeyClass *klass)
{
    GstSpateFilterClass *filter = GST_SPATE_FILTER_CLASS(klass);
    filter->process = process;
    filter->preferred_format = preferred_format;
    filter->report_size = sizeof(spate_key_report);
    filter->inspect = inspect;
    filter->fill_message = fill_message;
    gst_spate_filter_class_describe(filter, &spate_key_schema, GST_SPATE_COLOR_FORMATS);
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Chroma key", "Filter/Effect/Video",
        "Removes a green, blue or similar screen, with no settings needed", GST_SPATE_AUTHOR);
}

static void gst_spate_chroma_key_init(GstSpateChromaKey *self)
{
}
