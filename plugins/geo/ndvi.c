/* Its bands are those that spaterastersrc chose for it, or those of any other array by number, or
 * the channels of video. */
#include "common/frame.h"
#include "elements.h"
#include "geo/figures.h"
#include "image/options.h"

struct _GstSpateNdvi {
    GstSpateTransform parent;
    gboolean is_video, was_asked;
    GstSpateArrayInfo info;
    GstVideoInfo video, rgb;
    GstVideoConverter *converter; /* to `rgb`, for video that is not packed RGB already */
    GstBuffer *converted;
    spate_statistics *whole, *part; /* too large for a GObject */
    spate_outliers *outliers;
};

G_DEFINE_TYPE(GstSpateNdvi, gst_spate_ndvi, GST_SPATE_TYPE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_ndvi_parent_class)

static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    g_autoptr(GstCaps) result = gst_spate_caps_across(
        transform, direction, caps, (const gchar *[]){"width", "height", "framerate", NULL});
    return gst_spate_caps_filter(result, filter);
}

static void drop_converter(GstSpateNdvi *self)
{
    g_clear_pointer(&self->converter, gst_video_converter_free);
    gst_clear_buffer(&self->converted);
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstSpateNdvi *self = GST_SPATE_NDVI(transform);
    drop_converter(self);
    self->is_video = !gst_spate_array_info_from_caps(&self->info, in);
    if (!self->is_video)
        return TRUE;
    spate_error error;
    if (!gst_video_info_from_caps(&self->video, in))
        return FALSE;
    if (spate_check_size(self->video.width, self->video.height, "a frame", &error) != SPATE_OK) {
        gst_spate_post_error(GST_ELEMENT(self), &error);
        return FALSE;
    }

    self->rgb = self->video;
    if (GST_VIDEO_INFO_IS_RGB(&self->video))
        return TRUE;
    gst_video_info_set_interlaced_format(
        &self->rgb,
        self->video.finfo->depth[0] > 8 ? GST_VIDEO_FORMAT_RGBA64_LE : GST_VIDEO_FORMAT_RGBx,
        self->video.interlace_mode, (guint)self->video.width, (guint)self->video.height);
    self->rgb.fps_n = self->video.fps_n;
    self->rgb.fps_d = self->video.fps_d;
    self->converter = gst_video_converter_new(&self->video, &self->rgb, NULL);
    self->converted = gst_buffer_new_allocate(NULL, self->rgb.size, NULL);
    return self->converter != NULL;
}

static gboolean on_query(GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_CUSTOM || direction != GST_PAD_SINK ||
        !gst_structure_has_name(gst_query_get_structure(query), GST_SPATE_BANDS_QUERY))
        return PARENT->query(transform, direction, query);
    GstSpateNdvi *self = GST_SPATE_NDVI(transform);
    GST_OBJECT_LOCK(self);
    gst_spate_fields_set_struct(gst_query_writable_structure(query), "params", self->parent.params,
                                sizeof(spate_ndvi_params));
    GST_OBJECT_UNLOCK(self);
    g_atomic_int_set(&self->was_asked, TRUE);
    return TRUE;
}

/* From 0, or -1. */
static int channel_named(const char *name, int count, gboolean is_video)
{
    static const char *const colors[] = {"red", "green", "blue"};
    for (int i = 0; is_video && name && i < (int)G_N_ELEMENTS(colors); i++)
        if (g_ascii_strcasecmp(name, colors[i]) == 0 ||
            (!name[1] && g_ascii_tolower(*name) == *colors[i]))
            return i;
    gint64 number = 0;
    return name && g_ascii_string_to_signed(name, 10, 1, count, &number, NULL) ? (int)number - 1
                                                                               : -1;
}

/* Every channel is like the first, and lies `offsets` or else a whole band further on. */
static spate_status pick_bands(GstSpateNdvi *self, spate_bands *bands, const spate_array *first,
                               const guint *offsets, spate_error *error)
{
    const spate_ndvi_params *params = self->parent.frame_params;
    const spate_index_info *index = spate_index_describe(params->index);
    const double white = !self->is_video ? 1 : first->type == SPATE_TYPE_UINT8 ? 255 : 65535;
    SPATE_REQUIRE(!params->mask_clouds, error, "mask-clouds needs a product from spaterastersrc");
    for (int i = 0; i < index->band_count; i++) {
        const char *given = spate_role_given(params, index->roles[i]);
        const int count = self->is_video ? 3 : self->info.bands;
        const int channel = channel_named(given, count, self->is_video);
        SPATE_REQUIRE(
            channel >= 0, error, "the property %s is %s, and must be %sa number from 1 to %d",
            spate_role_name(index->roles[i]), given ? given : "not set",
            self->is_video ? "the channel that holds it: red, green, blue or " : "", count);
        spate_band *band = &bands->bands[index->roles[i]];
        *band = (spate_band){
            .samples = *first,
            .scale = params->scale == SPATE_AUTO ? 1 / white : params->scale,
            .offset = params->offset == SPATE_AUTO ? 0 : params->offset,
            .nodata = {params->nodata, NAN},
        };
        band->samples.data = offsets ? (guint8 *)first->data + offsets[channel]
                                     : spate_array_row(first, channel * first->height);
    }
    return SPATE_OK;
}

static void post_statistics(GstSpateNdvi *self, const GstBuffer *buffer)
{
    const spate_statistics *whole = self->whole;
    GstStructure *message = gst_spate_transform_new_message(&self->parent, buffer);
    gst_structure_set(message, "valid", G_TYPE_UINT64, whole->valid, NULL);
    for (int i = 0; i < SPATE_ABSENCE_COUNT; i++)
        gst_structure_set(message, spate_absence_names[i], G_TYPE_UINT64, whole->absent[i], NULL);
    for (int i = 0; whole->valid && i < SPATE_FIGURE_COUNT; i++)
        gst_structure_set(message, spate_figure_names[i], G_TYPE_DOUBLE,
                          spate_figure(whole, self->outliers, i), NULL);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), message));
}

static void label_last(GstSpateNdvi *self, spate_index index, GstStructure *fields,
                       GstBuffer *buffer)
{
    const spate_index_info *info = spate_index_describe(index);
    spate_colormap_params hint = spate_colormap_defaults();
    spate_colormap_suggest(&hint, info->colors, info->min, info->max);
    gst_spate_fields_set_struct(fields, "colormap", &hint, sizeof(hint));
    gst_spate_fields_set_struct(fields, "statistics", self->whole, sizeof(*self->whole));
    if (gst_spate_transform_posts(&self->parent))
        post_statistics(self, buffer);
}

static spate_status compute(GstSpateNdvi *self, const spate_bands *bands, spate_index index,
                            const GstSpateArrayView *in, GstBuffer **output, spate_error *error)
{
    spate_array values =
        spate_array_tight(SPATE_TYPE_FLOAT32, in->window.width, in->window.height, NULL);
    SPATE_TRY(gst_spate_transform_new_output(
        &self->parent, in->buffer, (gsize)(values.stride * values.height), output, error));
    GstMapInfo mapping;
    gst_buffer_map(*output, &mapping, GST_MAP_WRITE);
    values.data = mapping.data;
    const spate_status status =
        spate_ndvi(self->parent.device->context, bands, &values, index, self->part, error);
    if (in->is_first) {
        spate_outliers_free(self->outliers);
        self->outliers = spate_outliers_new();
    }
    if (status == SPATE_OK)
        spate_outliers_add(self->outliers, values.data,
                           (size_t)values.width * (size_t)values.height, self->part);
    gst_buffer_unmap(*output, &mapping);
    SPATE_TRY(status);

    if (in->is_first)
        *self->whole = *self->part;
    else
        spate_statistics_merge(self->whole, self->part);
    GstStructure *fields = gst_spate_array_add_meta(*output, in->window);
    static const gchar *const kept[] = {"header", "files"};
    for (gsize i = 0; in->fields && i < G_N_ELEMENTS(kept); i++)
        if (gst_structure_has_field(in->fields, kept[i]))
            gst_structure_set_value(fields, kept[i], gst_structure_get_value(in->fields, kept[i]));
    if (in->is_last)
        label_last(self, index, fields, *output);
    return SPATE_OK;
}

static spate_status from_rgb(GstSpateNdvi *self, const GstVideoFrame *frame, GstBuffer *input,
                             GstBuffer **output, spate_error *error)
{
    const GstVideoFormatInfo *format = frame->info.finfo;
    const spate_type type = format->depth[0] > 8 ? SPATE_TYPE_UINT16 : SPATE_TYPE_UINT8;
    const spate_array first = {type,
                               self->video.width,
                               self->video.height,
                               .data = frame->data[0],
                               .stride = frame->info.stride[0],
                               .step = format->pixel_stride[0] / (int)spate_type_size(type)};
    spate_bands bands = {0};
    SPATE_TRY(pick_bands(self, &bands, &first, format->poffset, error));
    const GstSpateArrayView whole = {input, .window = {0, 0, first.width, first.height},
                                     .is_first = TRUE, .is_last = TRUE};
    const spate_ndvi_params *params = self->parent.frame_params;
    return compute(self, &bands, params->index, &whole, output, error);
}

static spate_status from_video(GstSpateNdvi *self, GstBuffer *input, GstBuffer **output,
                               spate_error *error)
{
    GstVideoFrame frame, rgb;
    SPATE_REQUIRE(gst_spate_frame_fits(input, &self->video) &&
                      gst_video_frame_map(&frame, &self->video, input, GST_MAP_READ),
                  error, "a frame does not fit its caps");
    if (self->converter) {
        gst_video_frame_map(&rgb, &self->rgb, self->converted, GST_MAP_READWRITE);
        gst_video_converter_frame(self->converter, &frame, &rgb);
        gst_video_frame_unmap(&frame);
        frame = rgb;
    }
    const spate_status status = from_rgb(self, &frame, input, output, error);
    gst_video_frame_unmap(&frame);
    return status;
}

static spate_status convert(GstSpateTransform *transform, GstBuffer *input, GstBuffer **output,
                            spate_error *error)
{
    GstSpateNdvi *self = GST_SPATE_NDVI(transform);
    if (self->is_video)
        return from_video(self, input, output, error);

    g_auto(GstSpateArrayView) view = {0};
    SPATE_TRY(gst_spate_array_view(&view, &self->info, input, error));
    const spate_ndvi_params *params = transform->frame_params;
    const GstSpateChosenBands *chosen =
        gst_spate_fields_get_struct(view.fields, "bands", sizeof(*chosen));
    spate_bands bands = {0};
    if (chosen) {
        SPATE_REQUIRE(
            g_atomic_int_get(&self->was_asked) ||
                spate_schema_equal(&spate_ndvi_schema, params, &chosen->params),
            error,
            "these bands were chosen for a spatendvi with other properties; give each its "
            "own spaterastersrc");
        params = &chosen->params;
        bands = chosen->bands;
        gst_spate_bands_move(&bands, (guintptr)view.mapping.data);
    } else {
        SPATE_TRY(pick_bands(self, &bands, &view.first_band, NULL, error));
    }
    return compute(self, &bands, params->index, &view, output, error);
}

static gboolean stop(GstBaseTransform *transform)
{
    drop_converter(GST_SPATE_NDVI(transform));
    GST_SPATE_NDVI(transform)->was_asked = FALSE;
    return PARENT->stop(transform);
}

static void finalize(GObject *object)
{
    g_free(GST_SPATE_NDVI(object)->whole);
    g_free(GST_SPATE_NDVI(object)->part);
    spate_outliers_free(GST_SPATE_NDVI(object)->outliers);
    G_OBJECT_CLASS(gst_spate_ndvi_parent_class)->finalize(object);
}

static void gst_spate_ndvi_class_init(GstSpateNdviClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->transform_caps = transform_caps;
    transform->set_caps = set_caps;
    transform->query = on_query;
    transform->stop = stop;
    klass->parent_class.convert = convert;
    gst_spate_transform_class_set_schema(&klass->parent_class, &spate_ndvi_schema, TRUE);

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_add_pad(element, GST_PAD_SINK,
                      gst_caps_from_string(GST_SPATE_ANY_ARRAY_CAPS "; " GST_VIDEO_CAPS_MAKE(
                          "{ RGBx, BGRx, xRGB, xBGR, RGBA, BGRA, ARGB, ABGR, RGB, BGR, RGBA64_LE, "
                          "I420, NV12, YUY2, UYVY, Y42B, Y444, P010_10LE }")));
    gst_spate_add_pad(element, GST_PAD_SRC,
                      gst_caps_from_string(GST_SPATE_ARRAY_CAPS("float32", "1")));
    gst_element_class_set_static_metadata(
        element, "NDVI", "Filter/Analyzer",
        "NDVI and other indices of a raster, or of video from a near-infrared camera",
        GST_SPATE_AUTHOR);
}

static void gst_spate_ndvi_init(GstSpateNdvi *self)
{
    self->whole = g_new0(spate_statistics, 1);
    self->part = g_new0(spate_statistics, 1);
    self->outliers = spate_outliers_new();
}
