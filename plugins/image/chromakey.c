#include <spate/key.h>

#include "elements.h"
#include "files/video_color.h"
#include "image/options.h"

/* The garbage at two opposite sides, as it last left some of the frame. */
typedef struct Margins {
    int before, after;
    int size; /* of the frame then, or 0 */
    gboolean has_warned;
} Margins;

struct _GstSpateChromaKey {
    GstSpateFilter parent;
    const char *warning; /* the last frame's, which is not repeated */
    Margins across, down;
};

G_DEFINE_TYPE(GstSpateChromaKey, gst_spate_chroma_key, GST_SPATE_TYPE_FILTER)

/* Garbage that covers the frame is an error at the start. Later, the last good margins stay, as the
 * same share of the frame. */
static void fit_margins(GstSpateChromaKey *self, Margins *good, int *before, int *after, int size,
                        const char *names)
{
    if (*before + *after < size) {
        *good = (Margins){*before, *after, size};
    } else if (good->size) {
        spate_error reason;
        spate_error_set(&reason, SPATE_ERROR_ARGUMENT, "%s must sum to less than %d", names, size);
        if (!good->has_warned)
            gst_spate_warn_of_setting(GST_ELEMENT(self), &reason);
        good->has_warned = TRUE;
        *before = (int)((gint64)good->before * size / good->size);
        *after = (int)((gint64)good->after * size / good->size);
    }
}

static gboolean halves_rows(const spate_image *image)
{
    return image->data[1] != NULL;
}

static spate_image field_of(const spate_image *frame, int field)
{
    spate_image image = *frame;
    image.height /= 2;
    for (int plane = 0; plane < SPATE_MAX_PLANES && image.data[plane]; plane++) {
        image.data[plane] = (guint8 *)image.data[plane] + field * image.stride[plane];
        image.stride[plane] *= 2;
    }
    /* The default goes by the height. */
    if (image.matrix == SPATE_MATRIX_DEFAULT && frame->height > 576)
        image.matrix = SPATE_MATRIX_BT709;
    return image;
}

/* In interlaced 4:2:0 the rows of chroma alternate between the fields too. */
static spate_status key_field(const GstSpateCall *call, spate_key_params params, int field,
                              spate_error *error)
{
    const spate_image src = field_of(call->src, field), dst = field_of(call->dst, field);
    spate_image clean, background;
    if (params.clean_plate) {
        clean = field_of(params.clean_plate, field);
        params.clean_plate = &clean;
    }
    if (params.background_image) {
        background = field_of(params.background_image, field);
        params.background_image = &background;
    }
    params.garbage_top = MIN((params.garbage_top + 1 - field) / 2, src.height - 1);
    params.garbage_bottom =
        MIN((params.garbage_bottom + field) / 2, src.height - 1 - params.garbage_top);
    return spate_key(call->context, call->history, &src, &dst, &params, call->report, error);
}

static spate_status process(const GstSpateCall *call, spate_error *error)
{
    GstSpateChromaKey *self = GST_SPATE_CHROMA_KEY(call->filter);
    spate_key_params params = *(const spate_key_params *)call->params;
    const spate_image *src = call->src;
    fit_margins(self, &self->across, &params.garbage_left, &params.garbage_right, src->width,
                "garbage-left and garbage-right");
    fit_margins(self, &self->down, &params.garbage_top, &params.garbage_bottom, src->height,
                "garbage-top and garbage-bottom");
    if (!call->is_interlaced || !(halves_rows(src) || halves_rows(call->dst)) || src->height % 4 ||
        params.garbage_top + params.garbage_bottom >= src->height)
        return spate_key(call->context, call->history, src, call->dst, &params, call->report,
                         error);
    SPATE_TRY(key_field(call, params, 0, error));
    return key_field(call, params, 1, error);
}

static gboolean start(GstBaseTransform *transform)
{
    GstSpateChromaKey *self = GST_SPATE_CHROMA_KEY(transform);
    self->across = self->down = (Margins){0};
    return GST_BASE_TRANSFORM_CLASS(gst_spate_chroma_key_parent_class)->start(transform);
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

static void fill_message(GstStructure *message, const void *data, const GstVideoInfo *frames)
{
    const spate_key_report *report = data;
    const int screen = report->screen_color;
    const char *color = spate_option_print_color(
        (spate_color_text){0},
        screen < 0 ? screen : video_color_to_hex(screen, &frames->colorimetry));
    gst_structure_set(message, "screen-color", G_TYPE_STRING, color, "coverage", G_TYPE_DOUBLE,
                      (gdouble)report->coverage, NULL);
}

static void gst_spate_chroma_key_class_init(GstSpateChromaKeyClass *klass)
{
    GstSpateFilterClass *filter = GST_SPATE_FILTER_CLASS(klass);
    GST_BASE_TRANSFORM_CLASS(klass)->start = start;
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
