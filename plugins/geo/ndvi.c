/* spatendvi takes the bands that spaterastersrc chose for it, or the numbered bands of any other
 * array, or the channels of video. */
#include "geo/index/ndvi.h"

#include <spate/convert.h>

#include "base/memory.h"
#include "elements.h"
#include "geo/index/figures.h"
#include "ops/colormap/options.h"
#include "pixel/format.h"

struct _GstSpateNdvi {
    GstSpateTransform parent;
    gboolean was_asked;
    GstSpateBytePool rgb_pool, statistics_pool; /* in the kernels' memory */
    /* Of the current array. */
    GstBuffer *statistics;
    guint64 pixels;
    spate_outliers *outliers; /* NULL unless its figures will be posted */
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

static gboolean decide_allocation(GstBaseTransform *transform, GstQuery *query)
{
    GstSpateNdvi *self = GST_SPATE_NDVI(transform);
    if (!PARENT->decide_allocation(transform, query))
        return FALSE;
    GstSpateStream *stream = self->parent.worker.device->stream;
    g_autoptr(GstAllocator) allocator = stream ? gst_spate_device_allocator_new(stream) : NULL;
    gst_spate_byte_pool_open(&self->rgb_pool, allocator, 0, NULL);
    gst_spate_byte_pool_open(&self->statistics_pool, allocator, 0, NULL);
    return TRUE;
}

static gboolean on_query(GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_CUSTOM || direction != GST_PAD_SINK ||
        !gst_structure_has_name(gst_query_get_structure(query), GST_SPATE_BANDS_QUERY))
        return PARENT->query(transform, direction, query);
    GstSpateNdvi *self = GST_SPATE_NDVI(transform);
    GST_OBJECT_LOCK(self);
    gst_spate_fields_set_struct(gst_query_writable_structure(query), "params",
                                &self->parent.worker.params, sizeof(spate_ndvi_params));
    GST_OBJECT_UNLOCK(self);
    g_atomic_int_set(&self->was_asked, TRUE);
    return TRUE;
}

/* Returns the channel's index from 0, or -1. */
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

/* `channels` has red, green and blue for video, and is NULL for an array. */
static spate_status pick_bands(GstSpateNdvi *self, spate_bands *bands, const GstSpateFrame *in,
                               const spate_array *channels, spate_error *error)
{
    const spate_ndvi_params *params = (void *)&self->parent.worker.frame_params;
    const spate_index_info info = spate_index_of(params), *index = &info;
    const double white = !channels ? 1 : channels->type == SPATE_TYPE_UINT8 ? 255 : 65535;
    SPATE_REQUIRE(!params->mask_clouds, error, "mask-clouds needs a product from spaterastersrc");
    for (int i = 0; i < index->band_count; i++) {
        const char *name = spate_index_band_name(index, index->roles[i]);
        const char *given = g_str_has_prefix(name, "band")
                                ? name + strlen("band")
                                : spate_role_given(params, index->roles[i]);
        const int count = channels ? 3 : self->parent.in.array.bands;
        const int channel = channel_named(given, count, channels != NULL);
        SPATE_REQUIRE(channel >= 0 || index->roles[i] < SPATE_ROLE_COUNT, error,
                      "expr reads %s, but this input has only band1 to band%d", name, count);
        SPATE_REQUIRE(channel >= 0, error,
                      "the property %s is %s, and must be %sa number from 1 to %d", name,
                      given ? given : "not set",
                      channels ? "the channel that holds it: red, green, blue or " : "", count);
        bands->bands[index->roles[i]] = (spate_band){
            .samples = channels ? channels[channel] : gst_spate_frame_channel(in, channel),
            .scale = params->scale == SPATE_AUTO ? 1 / white : params->scale,
            .offset = params->offset == SPATE_AUTO ? 0 : params->offset,
            .nodata = {params->nodata, NAN},
        };
    }
    return SPATE_OK;
}

static void post_statistics(GstSpateNdvi *self, GstStructure *message,
                            const spate_statistics *whole)
{
    gst_structure_set(message, "valid", G_TYPE_UINT64, whole->valid, NULL);
    for (int i = 0; i < SPATE_ABSENCE_COUNT; i++)
        gst_structure_set(message, spate_absence_names[i], G_TYPE_UINT64, whole->absent[i], NULL);
    for (int i = 0; whole->valid && i < SPATE_FIGURE_COUNT; i++)
        gst_structure_set(message, spate_figure_names[i], G_TYPE_DOUBLE,
                          spate_figure(whole, self->outliers, i), NULL);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), message));
}

/* Waits for the window and collects its figures. Only a bus message needs this. */
static spate_status gather_figures(GstSpateNdvi *self, const GstSpateFrame *out, spate_error *error)
{
    GstSpateWorker *worker = &self->parent.worker;
    const spate_array *values = &out->view.array;
    const gsize count = (gsize)values->width * (gsize)values->height;
    g_auto(GstSpateBytes) bytes = {0};
    SPATE_TRY(spate_context_wait(worker->device->context, 0, error));
    SPATE_TRY(gst_spate_bytes_map(&bytes, NULL, self->statistics, GST_MAP_READ, error));
    const spate_statistics *so_far = (const spate_statistics *)bytes.mapping.data;
    g_autofree float *copy = values->memory == SPATE_MEMORY_HOST ? NULL : g_new(float, count);
    if (copy)
        SPATE_TRY(spate_copy(worker->device->context, copy, SPATE_MEMORY_HOST, values->data,
                             values->memory, sizeof(*copy) * count, error));
    spate_outliers_add(self->outliers, copy ? copy : values->data, count, so_far);
    GstStructure *message =
        spate_view_is_last(&out->view)
            ? gst_spate_worker_new_message(worker, &self->parent.parent.segment, out->buffer)
            : NULL;
    if (message)
        post_statistics(self, message, so_far);
    return SPATE_OK;
}

static void label(GstSpateNdvi *self, const spate_ndvi_params *params, const GstSpateFrame *in,
                  const GstSpateFrame *out)
{
    static const gchar *const kept[] = {"header", "files", "lost"};
    for (gsize i = 0; in->fields && i < G_N_ELEMENTS(kept); i++)
        if (gst_structure_has_field(in->fields, kept[i]))
            gst_structure_set_value(out->fields, kept[i],
                                    gst_structure_get_value(in->fields, kept[i]));
    if (!spate_view_is_last(&out->view))
        return;
    const spate_index_info info = spate_index_of(params);
    spate_colormap_params hint = spate_colormap_defaults();
    spate_colormap_suggest(&hint, info.colors, info.min, info.max);
    gst_spate_fields_set_struct(out->fields, "colormap", &hint, sizeof(hint));
    gst_structure_set(out->fields, "statistics", GST_TYPE_BUFFER, self->statistics, NULL);
    gst_clear_buffer(&self->statistics);
}

static spate_status begin_array(GstSpateNdvi *self, spate_error *error)
{
    gboolean posts = FALSE;
    g_object_get(self, "post-messages", &posts, NULL);
    spate_outliers_free(self->outliers);
    self->outliers = posts ? spate_outliers_new() : NULL;
    self->pixels = 0;
    gst_clear_buffer(&self->statistics);
    return gst_spate_byte_pool_acquire(&self->statistics_pool, sizeof(spate_statistics),
                                       &self->statistics, error);
}

static spate_status compute(GstSpateNdvi *self, GstSpateJob *job, const spate_bands *bands,
                            const spate_ndvi_params *params, spate_error *error)
{
    const GstSpateDevice *device = self->parent.worker.device;
    const spate_view *in = &job->in[0].view;
    const spate_window window = {in->notes.x, in->notes.y, in->width, in->height};
    SPATE_TRY(gst_spate_transform_new_output(&self->parent, job, &window, error));
    if (spate_view_is_first(in) || !self->statistics)
        SPATE_TRY(begin_array(self, error));

    GstSpateBytes bytes = {0};
    SPATE_TRY(gst_spate_bytes_map(&bytes, device, self->statistics, GST_MAP_READWRITE, error));
    const spate_running_statistics so_far = {(spate_statistics *)bytes.mapping.data, bytes.memory,
                                             self->pixels};
    const spate_status status = spate_private_ndvi_window(
        device->context, bands, &job->out.view.array, params->index, params->expr, so_far, error);
    gst_spate_bytes_unmap(&bytes);
    SPATE_TRY(status);
    self->pixels += (guint64)window.width * (guint64)window.height;
    if (self->outliers)
        SPATE_TRY(gather_figures(self, &job->out, error));
    label(self, params, &job->in[0], &job->out);
    return SPATE_OK;
}

/* YUV is first converted to RGB, in `scratch`. */
static spate_status find_channels(GstSpateNdvi *self, const GstSpateFrame *in, GstBuffer **scratch,
                                  GstSpateBytes *bytes, spate_array *channels, spate_error *error)
{
    const spate_image *frame = &in->view.image;
    const spate_format_info *format = spate_format_describe(frame->format);
    for (int i = 0; i < 3 && !format->yuv; i++)
        channels[i] = gst_spate_frame_channel(in, i);
    if (!format->yuv)
        return SPATE_OK;

    const GstSpateDevice *device = self->parent.worker.device;
    const spate_type type = format->depth > 8 ? SPATE_TYPE_UINT16 : SPATE_TYPE_UINT8;
    const gsize stride = 4 * spate_type_size(type) * (gsize)frame->width;
    SPATE_TRY(gst_spate_byte_pool_acquire(&self->rgb_pool, stride * (gsize)frame->height, scratch,
                                          error));
    SPATE_TRY(gst_spate_bytes_map(bytes, device, *scratch, GST_MAP_WRITE, error));
    const spate_image rgb = {format->depth > 8 ? SPATE_FORMAT_RGBA64 : SPATE_FORMAT_RGBX,
                             frame->width,
                             frame->height,
                             bytes->memory,
                             {bytes->mapping.data},
                             {(ptrdiff_t)stride},
                             .transfer = frame->transfer,
                             .primaries = frame->primaries};
    for (int i = 0; i < 3; i++)
        channels[i] = (spate_array){type,
                                    rgb.width,
                                    rgb.height,
                                    rgb.memory,
                                    bytes->mapping.data + (gsize)i * spate_type_size(type),
                                    rgb.stride[0],
                                    4};
    return spate_convert(device->context, frame, &rgb, NULL, error);
}

static spate_status process(GstSpateTransform *transform, GstSpateJob *job, spate_error *error)
{
    GstSpateNdvi *self = GST_SPATE_NDVI(transform);
    const GstSpateFrame *in = &job->in[0];
    if (spate_view_is_first(&in->view))
        gst_spate_worker_take_params(&transform->worker);
    const spate_ndvi_params *params = (void *)&transform->worker.frame_params;
    const GstSpateChosenBands *chosen =
        gst_spate_fields_get_struct(in->fields, "bands", sizeof(*chosen));
    g_autoptr(GstBuffer) scratch = NULL;
    g_auto(GstSpateBytes) rgb = {0};
    spate_bands bands = {0};
    if (transform->in.is_video) {
        spate_array channels[3];
        SPATE_TRY(find_channels(self, in, &scratch, &rgb, channels, error));
        SPATE_TRY(pick_bands(self, &bands, in, channels, error));
    } else if (chosen) {
        SPATE_REQUIRE(
            g_atomic_int_get(&self->was_asked) ||
                spate_schema_equal(&spate_ndvi_schema, params, &chosen->params),
            error,
            "these bands were chosen for a spatendvi with other properties; give each its "
            "own spaterastersrc");
        params = &chosen->params;
        bands = chosen->bands;
        gst_spate_bands_move(&bands, (guintptr)in->view.array.data);
    } else {
        SPATE_TRY(pick_bands(self, &bands, in, NULL, error));
    }
    return compute(self, job, &bands, params, error);
}

static gboolean stop(GstBaseTransform *transform)
{
    GstSpateNdvi *self = GST_SPATE_NDVI(transform);
    const gboolean stopped = PARENT->stop(transform);
    gst_clear_buffer(&self->statistics);
    g_clear_pointer(&self->outliers, spate_outliers_free);
    gst_spate_byte_pool_clear(&self->rgb_pool);
    gst_spate_byte_pool_clear(&self->statistics_pool);
    self->was_asked = FALSE;
    return stopped;
}

static void gst_spate_ndvi_class_init(GstSpateNdviClass *klass)
{
    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->transform_caps = transform_caps;
    transform->decide_allocation = decide_allocation;
    transform->query = on_query;
    transform->stop = stop;
    klass->parent_class.process = process;
    gst_spate_class_set_schema(klass, &spate_ndvi_schema, TRUE);

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_add_pad(element, GST_PAD_SINK,
                      gst_caps_merge(gst_caps_from_string(GST_SPATE_ANY_ARRAY_CAPS),
                                     gst_spate_video_caps(SPATE_FORMATS(RGB, I444))));
    gst_spate_add_pad(element, GST_PAD_SRC,
                      gst_caps_from_string(GST_SPATE_ARRAY_CAPS("float32", "1")));
    gst_element_class_set_static_metadata(
        element, "NDVI", "Filter/Analyzer",
        "NDVI and other indices of a raster, or of video from a near-infrared camera",
        GST_SPATE_AUTHOR);
}

static void gst_spate_ndvi_init(GstSpateNdvi *self)
{
}
