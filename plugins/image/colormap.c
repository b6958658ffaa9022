#include "common/array.h"
#include "elements.h"
#include "image/options.h"
#include "support/overview.h"

struct _GstSpateColormap {
    GstSpateTransform parent;
    GstSpateArrayInfo info;
    int max_size; /* that the caps were made with */
    spate_overview overview;
    spate_palette palette;
};

G_DEFINE_TYPE(GstSpateColormap, gst_spate_colormap, GST_SPATE_TYPE_TRANSFORM)

static int max_size_now(GstBaseTransform *transform)
{
    GST_OBJECT_LOCK(transform);
    const spate_colormap_params *params = GST_SPATE_TRANSFORM(transform)->params;
    const int max_size = params->max_size;
    GST_OBJECT_UNLOCK(transform);
    return max_size;
}

static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    g_autoptr(GstCaps) result =
        gst_spate_caps_across(transform, direction, caps, (const gchar *[]){"framerate", NULL});
    GstSpateArrayInfo info;
    if (direction == GST_PAD_SINK && gst_caps_is_fixed(caps) &&
        gst_spate_array_info_from_caps(&info, caps)) {
        const spate_array size =
            spate_overview_plan(info.width, info.height, max_size_now(transform)).means;
        gst_caps_set_simple(result, "width", G_TYPE_INT, size.width, "height", G_TYPE_INT,
                            size.height, NULL);
    }
    return gst_spate_caps_filter(result, filter);
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstSpateColormap *self = GST_SPATE_COLORMAP(transform);
    GstSpateArrayInfo info;
    GstVideoInfo video;
    if (!gst_spate_array_info_from_caps(&info, in) || !gst_video_info_from_caps(&video, out))
        return FALSE;
    spate_overview_clear(&self->overview);
    self->info = info;
    self->max_size = max_size_now(transform);
    const spate_array size = spate_overview_plan(info.width, info.height, self->max_size).means;
    return size.width == video.width && size.height == video.height;
}

static void measure(spate_statistics *statistics, const spate_array *values)
{
    const size_t count = (size_t)values->width * (size_t)values->height;
    spate_statistics_init(statistics, 0, 1);
    spate_statistics_add(statistics, values->data, count);
    if (statistics->min < statistics->max) {
        spate_statistics_init(statistics, statistics->min, statistics->max);
        spate_statistics_add(statistics, values->data, count);
    }
}

static spate_status make_palette(GstSpateColormap *self, const spate_array *values,
                                 const GstStructure *fields, spate_error *error)
{
    spate_colormap_params params = *(spate_colormap_params *)self->parent.frame_params;
    const spate_colormap_params *hint =
        gst_spate_fields_get_struct(fields, "colormap", sizeof(*hint));
    if (hint)
        spate_colormap_suggest(&params, hint->colors, hint->min, hint->max);

    const spate_statistics *statistics =
        gst_spate_fields_get_struct(fields, "statistics", sizeof(*statistics));
    g_autofree spate_statistics *measured = NULL;
    if (!statistics && (params.contrast != SPATE_CONTRAST_FIXED || params.min == SPATE_AUTO ||
                        params.max == SPATE_AUTO)) {
        statistics = measured = g_new(spate_statistics, 1);
        measure(measured, values);
    }
    return spate_palette_make(&self->palette, &params, statistics, error);
}

static spate_status paint(GstSpateColormap *self, const spate_array *values,
                          const GstSpateArrayView *last, GstBuffer **output, spate_error *error)
{
    SPATE_TRY(make_palette(self, values, last->fields, error));
    return gst_spate_transform_paint(&self->parent, last->buffer, values, &self->palette, output,
                                     error);
}

static spate_status convert(GstSpateTransform *transform, GstBuffer *input, GstBuffer **output,
                            spate_error *error)
{
    GstSpateColormap *self = GST_SPATE_COLORMAP(transform);
    const GstSpateArrayInfo *info = &self->info;
    g_auto(GstSpateArrayView) view = {0};
    SPATE_TRY(gst_spate_array_view(&view, info, input, error));
    double nodata = NAN;
    if (view.fields)
        gst_structure_get_double(view.fields, "nodata", &nodata);
    if (view.is_first && view.is_last && info->type == SPATE_TYPE_FLOAT32 && isnan(nodata) &&
        MAX(info->width, info->height) <= self->max_size)
        return paint(self, &view.first_band, &view, output, error);

    if (!self->overview.counts)
        SPATE_TRY(
            spate_overview_init(&self->overview, info->width, info->height, self->max_size, error));
    else if (view.is_first)
        spate_overview_restart(&self->overview);
    spate_overview_add(&self->overview, &view.first_band, view.window.x, view.window.y, nodata);
    if (!view.is_last)
        return SPATE_OK;
    spate_overview_finish(&self->overview);
    return paint(self, &self->overview.means, &view, output, error);
}

static gboolean stop(GstBaseTransform *transform)
{
    spate_overview_clear(&GST_SPATE_COLORMAP(transform)->overview);
    return GST_BASE_TRANSFORM_CLASS(gst_spate_colormap_parent_class)->stop(transform);
}

static void gst_spate_colormap_class_init(GstSpateColormapClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    GST_BASE_TRANSFORM_CLASS(klass)->transform_caps = transform_caps;
    GST_BASE_TRANSFORM_CLASS(klass)->set_caps = set_caps;
    GST_BASE_TRANSFORM_CLASS(klass)->stop = stop;
    klass->parent_class.convert = convert;
    gst_spate_transform_class_set_schema(&klass->parent_class, &spate_colormap_schema, FALSE);
    gst_spate_add_pad(element, GST_PAD_SINK, gst_caps_from_string(GST_SPATE_ANY_ARRAY_CAPS));
    gst_spate_add_pad(element, GST_PAD_SRC, gst_caps_from_string(GST_VIDEO_CAPS_MAKE("RGBA")));
    gst_element_class_set_static_metadata(element, "Colour map", "Filter/Converter/Video",
                                          "Draws an array's first band as video", GST_SPATE_AUTHOR);
}

static void gst_spate_colormap_init(GstSpateColormap *self)
{
}
