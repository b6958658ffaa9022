#include "filter.h"

#include "caps.h"
#include "fusing.h"
#include "header.h"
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

static gboolean needs_other_caps(const spate_view *now, const spate_view *then)
{
    const spate_image *a = &now->image, *b = &then->image;
    return now->format_or_type != then->format_or_type || now->width != then->width ||
           now->height != then->height || now->pixel_aspect != then->pixel_aspect ||
           (now->kind == SPATE_PICTURE &&
            (a->range != b->range || a->matrix != b->matrix || a->transfer != b->transfer ||
             a->primaries != b->primaries));
}

/* Goes back to the last options if downstream would refuse what the new ones make. */
static void renegotiate(GstSpateFilter *self, const spate_any_params *last)
{
    GstSpateWorker *worker = &self->parent.worker;
    GstBaseTransform *transform = GST_BASE_TRANSFORM(self);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(transform->sinkpad);
    spate_error reason;
    const gboolean is_refused = caps && gst_spate_op_check_downstream(worker, caps, &reason);
    if (is_refused) {
        GST_OBJECT_LOCK(self);
        worker->frame_params = *last;
        GST_OBJECT_UNLOCK(self);
    } else {
        gst_base_transform_reconfigure_src(transform);
    }
    if (is_refused && !self->was_refused)
        gst_spate_warn_of_setting(worker->element, &reason);
    self->was_refused = is_refused;
}

/* New options may call for an output of another size or format, or for a mask's colours. */
static GstFlowReturn submit_input(GstBaseTransform *transform, gboolean discont, GstBuffer *input)
{
    GstSpateFilter *self = (GstSpateFilter *)transform;
    GstSpateWorker *worker = &self->parent.worker;
    spate_any_params last = worker->frame_params;
    if (gst_spate_array_is_first(input))
        gst_spate_worker_take_params(worker);
    if (gst_spate_worker_has_params(worker, &last)) {
        self->was_refused = FALSE;
    } else if (self->wanted.kind != SPATE_NOTHING) {
        const spate_view in = gst_spate_media_describe(&self->parent.in);
        const spate_any_params params = gst_spate_worker_params_for(worker, &in);
        const spate_view out = spate_op_output(worker->op, &in, &params);
        const unsigned changed =
            spate_op_traits(worker->op, &last) ^ spate_op_traits(worker->op, &worker->frame_params);
        if (needs_other_caps(&out, &self->wanted) || changed & SPATE_MAKES_GREY)
            renegotiate(self, &last);
        else
            self->was_refused = FALSE;
    }
    return PARENT->submit_input_buffer(transform, discont, input);
}

static spate_status run(GstSpateFilter *self, const spate_call *call, spate_error *error)
{
    return spate_op_run(self->parent.worker.op, call, error);
}

/* What cannot follow is named in "lost", for a sink that would have stored it. */
static void move_header(GstSpateFilter *self, GstStructure *fields, const spate_call *call)
{
    const spate_op *op = self->parent.worker.op;
    const gchar *header = gst_structure_get_string(fields, "header"), *lost = NULL;
    if (!header)
        return;
    const spate_view in = gst_spate_media_describe(&self->parent.in), *out = &call->out;
    spate_transform to_input;
    const gboolean is_affine = op->to_input && op->to_input(&to_input, out, &in, call->params);
    g_autofree gchar *text = gst_spate_header_moved(header, out->width, out->height,
                                                    is_affine ? &to_input : NULL, &lost);
    gst_structure_set(fields, "header", G_TYPE_STRING, text, NULL);
    if (lost)
        gst_structure_set(fields, "lost", G_TYPE_STRING, lost, NULL);
}

static void relabel_as_mask(GstStructure *fields)
{
    const gchar *header = gst_structure_get_string(fields, "header");
    g_autofree gchar *text = header ? gst_spate_header_of_mask(header) : NULL;
    if (text)
        gst_structure_set(fields, "header", G_TYPE_STRING, text, NULL);
    gst_structure_remove_fields(fields, "nodata", "colormap", NULL);
}

/* Passes on what is still true. */
static void label_array(GstSpateFilter *self, const GstSpateJob *job, const spate_call *call)
{
    const spate_op *op = self->parent.worker.op;
    const gchar *const kept[] = {"nodata", "colormap", "files", "header", "lost", NULL};
    const GstStructure *windows[] = {self->first_fields, job->in[0].fields};
    for (gsize i = 0; i < G_N_ELEMENTS(windows); i++)
        for (const gchar *const *name = kept; windows[i] && *name; name++)
            if (gst_structure_has_field(windows[i], *name))
                gst_structure_set_value(job->out.fields, *name,
                                        gst_structure_get_value(windows[i], *name));
    if (op->shape)
        move_header(self, job->out.fields, call);
    if (spate_op_traits(op, call->params) & SPATE_MAKES_GREY)
        relabel_as_mask(job->out.fields);
}

/* For an operation that takes pictures too. It runs on each band, and its output is whole. */
static spate_status process_array(GstSpateFilter *self, GstSpateJob *job, spate_error *error)
{
    GstSpateTransform *transform = &self->parent;
    const GstSpateFrame *in = &job->in[0];
    const spate_window whole = {0, 0, transform->out.array.width, transform->out.array.height};
    const gboolean is_last = spate_view_is_last(&in->view);
    if (spate_view_is_first(&in->view)) {
        gst_clear_structure(&self->first_fields);
        self->first_fields = in->fields && !is_last ? gst_structure_copy(in->fields) : NULL;
    }
    spate_any_params params = transform->worker.frame_params;
    spate_call call = {
        transform->worker.device->context, transform->worker.history, &params, {in->view}};
    if (is_last) {
        SPATE_TRY(
            gst_spate_transform_new_output(transform, job, in->fields ? &whole : NULL, error));
        SPATE_TRY(gst_spate_worker_describe_call(
            &transform->worker, job, &transform->parent.segment, NULL, &params, &call, error));
        if (in->fields)
            label_array(self, job, &call);
    }
    spate_array_notes *notes = &call.in[0].notes;
    for (notes->bands = transform->in.array.bands; notes->band < notes->bands; notes->band++) {
        call.in[0].array = gst_spate_frame_channel(in, notes->band);
        if (is_last)
            call.out.array = gst_spate_frame_channel(&job->out, notes->band);
        SPATE_TRY(spate_op_run(transform->worker.op, &call, error));
    }
    return SPATE_OK;
}

static spate_status process(GstSpateTransform *self, GstSpateJob *job, spate_error *error)
{
    if (!self->in.is_video && self->worker.op->inputs[0].types)
        return process_array((GstSpateFilter *)self, job, error);
    if (spate_view_is_last(&job->in[0].view))
        SPATE_TRY(gst_spate_transform_new_output(self, job, NULL, error));
    if (((GstSpateFilter *)self)->deferred)
        return gst_spate_filter_run_fused((GstSpateFilter *)self, job, error);
    const GstVideoInfo *frames = self->in.is_video && !self->worker.op->colors ? &self->in.video
                                 : self->out.is_video                          ? &self->out.video
                                                                               : NULL;
    spate_any_params params;
    spate_call call;
    SPATE_TRY(gst_spate_worker_describe_call(&self->worker, job, &self->parent.segment, frames,
                                             &params, &call, error));
    return ((GstSpateFilterClass *)G_OBJECT_GET_CLASS(self))
        ->run((GstSpateFilter *)self, &call, error);
}

static GstFlowReturn generate_output(GstBaseTransform *transform, GstBuffer **output)
{
    if (!transform->queued_buf ||
        !gst_spate_filter_defer((GstSpateFilter *)transform, transform->queued_buf))
        return PARENT->generate_output(transform, output);
    *output = g_steal_pointer(&transform->queued_buf);
    return GST_FLOW_OK;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstSpateFilter *self = (GstSpateFilter *)transform;
    self->wanted.kind = SPATE_NOTHING;
    self->deferred = NULL;
    g_atomic_int_set(&self->is_fused_with_next, FALSE);
    gst_clear_structure(&self->first_fields);
    return PARENT->stop(transform);
}

static void set_context(GstElement *element, GstContext *context)
{
    if (gst_context_has_context_type(context, SPATE_FUSE_CONTEXT))
        g_atomic_int_set(&((GstSpateFilter *)element)->fuses, TRUE);
    GST_ELEMENT_CLASS(gst_spate_filter_parent_class)->set_context(element, context);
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
static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    if (gst_structure_has_name(gst_caps_get_structure(in, 0), GST_SPATE_ARRAY))
        gst_base_transform_set_qos_enabled(transform, FALSE);
    return PARENT->set_caps(transform, in, out);
}

/* GStreamer would only say that the stream is not negotiated. */
static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstCaps *caps = NULL;
    spate_error reason;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        gst_event_parse_caps(event, &caps);
    if (caps && gst_spate_op_check_downstream(gst_spate_worker_of(transform), caps, &reason))
        gst_spate_post_error(GST_ELEMENT(transform), &reason);
    return PARENT->sink_event(transform, event);
}

/* The bands that an index would ask for are of no use to any other element. */
static gboolean answer(GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
    const GstStructure *fields = gst_query_get_structure(query);
    return !(fields && gst_structure_has_name(fields, GST_SPATE_BANDS_QUERY)) &&
           PARENT->query(transform, direction, query);
}

static void gst_spate_filter_init(GstSpateFilter *self)
{
    gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_spate_filter_class_init(GstSpateFilterClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_frame_delay;
    object->get_property = get_frame_delay;
    g_object_class_install_property(
        object, 1,
        g_param_spec_int("frame-delay", NULL,
                         "Frames held back so that GPU transfers overlap; -1 holds 2 when video "
                         "leaves the GPU and the source is not live, and otherwise none",
                         -1, GST_SPATE_MAX_FRAME_DELAY, -1,
                         G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));

    GST_ELEMENT_CLASS(klass)->set_context = set_context;
    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->stop = stop;
    transform->set_caps = set_caps;
    transform->sink_event = sink_event;
    transform->query = answer;
    transform->transform_caps = transform_caps;
    transform->fixate_caps = fixate_caps;
    transform->submit_input_buffer = submit_input;
    transform->generate_output = generate_output;
    klass->parent_class.process = process;
    klass->run = run;
}
