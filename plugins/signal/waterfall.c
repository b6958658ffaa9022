/* Each spectrum becomes the top line of a frame, in decibels, and the others move down. */
#include "signal/waterfall/waterfall.h"
#include "elements.h"
#include "ops/colormap/options.h"
#include "ops/run.h"

enum {
    MAX_SIDE = 16384,
};

struct _GstSpateWaterfall {
    GstSpateTransform parent;
    spate_waterfall waterfall;
    const spate_op *colormap;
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
    g_autoptr(GstCaps) rgba = gst_caps_from_string("video/x-raw, format=RGBA");
    candidates =
        gst_caps_truncate(gst_caps_merge(gst_caps_intersect(candidates, rgba), candidates));
    GstStructure *fields = gst_caps_get_structure(candidates, 0);
    gst_structure_fixate_field_nearest_int(fields, "width", 1024);
    gst_structure_fixate_field_nearest_int(fields, "height", 512);
    gst_structure_fixate_field_nearest_fraction(fields, "framerate", 30, 1);
    return gst_caps_fixate(candidates);
}

/* A spectrum's meta gives its shape, which may be past the limits of an array. */
static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    const gboolean accepted = PARENT->set_caps(transform, in, out);
    GST_SPATE_TRANSFORM(transform)->in = (GstSpateMedia){0};
    return accepted;
}

static spate_status process(GstSpateTransform *transform, GstSpateJob *job, spate_error *error)
{
    GstSpateWaterfall *self = GST_SPATE_WATERFALL(transform);
    GstSpateWorker *worker = &transform->worker;
    g_auto(GstSpateMappedSpectrum) in = {0};
    SPATE_TRY(gst_spate_spectrum_map(&in, worker->device, job->in[0].buffer, error));
    self->waterfall.lines.width = transform->out.video.width;
    self->waterfall.lines.height = transform->out.video.height;
    SPATE_TRY(spate_private_waterfall_add(&self->waterfall, worker->history, &in.spectrum,
                                          in.power.memory, in.details.memory, &in.tuning, error));

    SPATE_TRY(gst_spate_transform_new_output(transform, job, NULL, error));
    gst_spate_worker_take_params(worker);
    spate_colormap_params params = *(spate_colormap_params *)&worker->frame_params;
    params.max_size = MAX_SIDE;
    spate_call call = {worker->device->context, .params = &params,
                       .in = {spate_view_of_array(&self->waterfall.lines, SPATE_ARRAY)},
                       .out = job->out.view};
    call.in[0].notes.rows_to_skip = 7; /* every eighth line is enough for the contrast */
    return spate_op_run(self->colormap, &call, error);
}

static void gst_spate_waterfall_class_init(GstSpateWaterfallClass *klass)
{
    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->transform_caps = transform_caps;
    transform->fixate_caps = fixate_caps;
    transform->set_caps = set_caps;
    klass->parent_class.process = process;
    gst_spate_class_set_schema(klass, &spate_palette_schema, FALSE);

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_add_pad(element, GST_PAD_SINK, gst_caps_from_string(GST_SPATE_SPECTRA_CAPS));
    GstCaps *video = gst_spate_video_caps(SPATE_ALL_FORMATS);
    gst_caps_set_simple(video, "width", GST_TYPE_INT_RANGE, 1, MAX_SIDE, "height",
                        GST_TYPE_INT_RANGE, 1, MAX_SIDE, NULL);
    gst_spate_add_pad(element, GST_PAD_SRC, video);
    gst_element_class_set_static_metadata(element, "Waterfall", "Filter/Converter/Video",
                                          "Draws spectra as a scrolling picture", GST_SPATE_AUTHOR);
}

static void gst_spate_waterfall_init(GstSpateWaterfall *self)
{
    for (const spate_op *const *op = spate_private_ops(); *op; op++)
        if (g_str_equal((*op)->name, "colormap"))
            self->colormap = *op;
}
