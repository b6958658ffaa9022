#include "filter.h"

#include "caps.h"
#include "ops/run.h"

G_DEFINE_ABSTRACT_TYPE(GstSpateFilter, gst_spate_filter, GST_SPATE_TYPE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_filter_parent_class)

static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    g_autoptr(GstCaps) result =
        gst_spate_op_caps(&GST_SPATE_TRANSFORM(transform)->worker, direction, caps);
    return gst_spate_caps_filter(result, filter);
}

static GstCaps *fixate_caps(GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps,
                            GstCaps *candidates)
{
    return gst_spate_op_fixate(&GST_SPATE_TRANSFORM(transform)->worker, caps, candidates,
                               &((GstSpateFilter *)transform)->wanted);
}

/* New options may call for an output of another size or format. */
static GstFlowReturn submit_input(GstBaseTransform *transform, gboolean discont, GstBuffer *input)
{
    GstSpateFilter *self = (GstSpateFilter *)transform;
    GstSpateWorker *worker = &self->parent.worker;
    if (gst_spate_array_is_first(input))
        gst_spate_worker_take_params(worker);
    if (self->wanted.kind != SPATE_NOTHING) {
        const spate_view in = gst_spate_media_describe(&self->parent.in);
        const spate_any_params params = gst_spate_worker_params_for(worker, &in);
        const spate_view out = spate_op_output(worker->op, &in, &params);
        if (out.format_or_type != self->wanted.format_or_type || out.width != self->wanted.width ||
            out.height != self->wanted.height)
            gst_base_transform_reconfigure_src(transform);
    }
    return PARENT->submit_input_buffer(transform, discont, input);
}

static spate_status run(GstSpateFilter *self, const spate_call *call, spate_error *error)
{
    return spate_op_run(self->parent.worker.op, call, error);
}

static spate_status process(GstSpateTransform *self, GstSpateJob *job, spate_error *error)
{
    if (spate_view_is_last(&job->in[0].view))
        SPATE_TRY(gst_spate_transform_new_output(self, job, NULL, error));
    const GstVideoInfo *frames = self->in.is_video    ? &self->in.video
                                 : self->out.is_video ? &self->out.video
                                                      : NULL;
    spate_any_params params;
    spate_call call;
    SPATE_TRY(gst_spate_worker_describe_call(&self->worker, job, &self->parent.segment, frames,
                                             &params, &call, error));
    return ((GstSpateFilterClass *)G_OBJECT_GET_CLASS(self))
        ->run((GstSpateFilter *)self, &call, error);
}

static gboolean stop(GstBaseTransform *transform)
{
    ((GstSpateFilter *)transform)->wanted.kind = SPATE_NOTHING;
    return PARENT->stop(transform);
}

static void set_frame_delay(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GST_OBJECT_LOCK(object);
    g_atomic_int_set(&GST_SPATE_TRANSFORM(object)->frame_delay, g_value_get_int(value));
    GST_OBJECT_UNLOCK(object);

    /* The pools' sizes depend on it. */
    gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(object));
    gst_base_transform_reconfigure_sink(GST_BASE_TRANSFORM(object));
}

static void get_frame_delay(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    g_value_set_int(value, g_atomic_int_get(&GST_SPATE_TRANSFORM(object)->frame_delay));
}

/* A late frame of video may be dropped, but not a window of an array. */
static void constructed(GObject *object)
{
    G_OBJECT_CLASS(gst_spate_filter_parent_class)->constructed(object);
    if (GST_SPATE_TRANSFORM(object)->worker.op->inputs[0].kind != SPATE_PICTURE)
        gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(object), FALSE);
}

static void gst_spate_filter_init(GstSpateFilter *self)
{
    gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_spate_filter_class_init(GstSpateFilterClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->constructed = constructed;
    object->set_property = set_frame_delay;
    object->get_property = get_frame_delay;
    g_object_class_install_property(
        object, 1,
        g_param_spec_int("frame-delay", NULL,
                         "Frames held back so that GPU transfers overlap; -1 holds 2 when video "
                         "leaves the GPU and the source is not live, and otherwise none",
                         -1, GST_SPATE_MAX_FRAME_DELAY, -1,
                         G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->stop = stop;
    transform->transform_caps = transform_caps;
    transform->fixate_caps = fixate_caps;
    transform->submit_input_buffer = submit_input;
    klass->parent_class.process = process;
    klass->run = run;
}
