/* Each spectrum becomes the top line of a frame, in decibels, and the others move down. */
#include "elements.h"
#include "ops/colormap/options.h"
#include "signal/writers/columns.h"

struct _GstSpateWaterfall {
    GstSpateTransform parent;
    spate_array levels;           /* the frame's, or NaN */
    spate_statistics *statistics; /* of those */
    spate_column *columns;        /* of one line */
    spate_palette palette;
};

G_DEFINE_TYPE(GstSpateWaterfall, gst_spate_waterfall, GST_SPATE_TYPE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_waterfall_parent_class)

static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    g_autoptr(GstCaps) result =
        gst_spate_caps_across(transform, direction, caps, (const gchar *[]){NULL});
    return gst_spate_caps_filter(result, filter);
}

static GstCaps *fixate_caps(GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps,
                            GstCaps *candidates)
{
    candidates = gst_caps_truncate(gst_caps_make_writable(candidates));
    GstStructure *fields = gst_caps_get_structure(candidates, 0);
    gst_structure_fixate_field_nearest_int(fields, "width", 1024);
    gst_structure_fixate_field_nearest_int(fields, "height", 512);
    gst_structure_fixate_field_nearest_fraction(fields, "framerate", 30, 1);
    return gst_caps_fixate(candidates);
}

static gboolean stop(GstBaseTransform *transform)
{
    GstSpateWaterfall *self = GST_SPATE_WATERFALL(transform);
    g_clear_pointer(&self->levels.data, g_free);
    g_clear_pointer(&self->statistics, g_free);
    g_clear_pointer(&self->columns, g_free);
    return PARENT->stop(transform);
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstSpateWaterfall *self = GST_SPATE_WATERFALL(transform);
    GstVideoInfo video;
    if (!PARENT->set_caps(transform, in, out) || !gst_video_info_from_caps(&video, out))
        return FALSE;
    if (self->levels.data && video.width == self->levels.width &&
        video.height == self->levels.height)
        return TRUE;
    const gsize count = (gsize)video.width * (gsize)video.height;
    self->levels = spate_array_tight(SPATE_TYPE_FLOAT32, video.width, video.height,
                                     g_renew(float, self->levels.data, count));
    for (gsize i = 0; i < count; i++)
        ((float *)self->levels.data)[i] = NAN;
    self->statistics = g_renew(spate_statistics, self->statistics, 1);
    self->columns = g_renew(spate_column, self->columns, (gsize)video.width);
    return TRUE;
}

static void add_line(GstSpateWaterfall *self, const spate_spectrum *spectrum,
                     const spate_tuning *tuning)
{
    const spate_array *levels = &self->levels;
    float *line = levels->data;
    memmove(spate_array_row(levels, 1), line, (gsize)(levels->stride * (levels->height - 1)));
    const spate_axis axis = spate_axis_of(spectrum, tuning);
    spate_band_columns(self->columns, levels->width, &axis, spectrum, spectrum->duration);
    for (int x = 0; x < levels->width; x++)
        line[x] = self->columns[x].flagged > 0.5f ? NAN : 10 * log10f(self->columns[x].power);

    /* Every eighth line is enough for the contrast. */
    spate_statistics_init(self->statistics, -400, 400);
    for (int y = 0; y < levels->height; y += 8)
        spate_statistics_add(self->statistics, spate_array_row(levels, y), (gsize)levels->width);
}

static spate_status process(GstSpateTransform *transform, GstSpateJob *job, spate_error *error)
{
    GstSpateWaterfall *self = GST_SPATE_WATERFALL(transform);
    gst_spate_worker_take_params(&transform->worker);
    g_auto(GstSpateBytes) view = {0};
    spate_spectrum spectrum;
    spate_tuning tuning;
    SPATE_TRY(gst_spate_spectrum_view(&view, &spectrum, &tuning, job->in[0].buffer, error));
    add_line(self, &spectrum, &tuning);
    SPATE_TRY(spate_palette_make(&self->palette, (void *)&transform->worker.frame_params,
                                 self->statistics, error));
    SPATE_TRY(gst_spate_transform_new_output(transform, job, NULL, error));
    spate_context *context = transform->worker.device->context;
    SPATE_TRY(spate_colormap(context, &self->levels, &job->out.view.image, &self->palette, error));
    return SPATE_OK;
}

static void gst_spate_waterfall_class_init(GstSpateWaterfallClass *klass)
{
    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->transform_caps = transform_caps;
    transform->fixate_caps = fixate_caps;
    transform->set_caps = set_caps;
    transform->stop = stop;
    klass->parent_class.process = process;
    gst_spate_class_set_schema(klass, &spate_palette_schema, FALSE);

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_add_pad(element, GST_PAD_SINK, gst_caps_from_string(GST_SPATE_SPECTRA_CAPS));
    gst_spate_add_pad(element, GST_PAD_SRC,
                      gst_caps_from_string("video/x-raw, format=RGBA, width=[1, 16384], height=[1, "
                                           "16384], framerate=(fraction)[0/1, MAX]"));
    gst_element_class_set_static_metadata(element, "Waterfall", "Filter/Converter/Video",
                                          "Draws spectra as a scrolling picture", GST_SPATE_AUTHOR);
}

static void gst_spate_waterfall_init(GstSpateWaterfall *self)
{
}
