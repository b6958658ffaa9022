#include "aggregator.h"

#include "aggregator_pad.h"
#include "allocation.h"
#include "caps.h"
#include "ops/run.h"

struct _GstSpateAggregator {
    GstAggregator parent;
    GstSpateWorker worker;
    GstSpateAggregatorPad *inputs[SPATE_MAX_INPUTS]; /* unowned */
    GstSpateMedia out;
    spate_view wanted; /* the output that the caps were chosen for */
};

G_DEFINE_ABSTRACT_TYPE(GstSpateAggregator, gst_spate_aggregator, GST_TYPE_AGGREGATOR)

#define PARENT GST_AGGREGATOR_CLASS(gst_spate_aggregator_parent_class)

static GstSpateWorker *worker_of(gpointer aggregator)
{
    return &GST_SPATE_AGGREGATOR(aggregator)->worker;
}

static GstSpateAggregatorPad *input_pad(gpointer aggregator, int index)
{
    return GST_SPATE_AGGREGATOR(aggregator)->inputs[index];
}

static gboolean start(GstAggregator *aggregator)
{
    return gst_spate_worker_start(worker_of(aggregator), GST_SPATE_OVERLAP + 1);
}

static gboolean stop(GstAggregator *aggregator)
{
    for (int i = 0; i < spate_op_inputs(worker_of(aggregator)->op); i++)
        gst_clear_caps(&input_pad(aggregator, i)->caps);
    gst_spate_worker_stop(worker_of(aggregator));
    return TRUE;
}

static GstFlowReturn flush(GstAggregator *aggregator)
{
    gst_spate_worker_discard_jobs(worker_of(aggregator));
    spate_history_reset(worker_of(aggregator)->history);
    return GST_FLOW_OK;
}

/* Negotiation */

/* Only a notice, since a decoder may link later. */
static void mention_unlinked_pads(GstAggregator *aggregator)
{
    for (int i = 1; i < spate_op_inputs(worker_of(aggregator)->op); i++)
        if (!gst_pad_is_linked(GST_PAD(input_pad(aggregator, i))))
            GST_ELEMENT_INFO(aggregator, CORE, PAD, ("An input is not linked"),
                             ("Waiting for something to be linked to sink_%d", i));
}

static gboolean sink_event(GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
    const gboolean is_first = pad == &input_pad(aggregator, 0)->parent;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        GstCaps *caps = NULL;
        gst_event_parse_caps(event, &caps);
        if (!gst_spate_aggregator_pad_set_caps(GST_SPATE_AGGREGATOR_PAD(pad), caps)) {
            gst_event_unref(event);
            return FALSE;
        }
        if (is_first)
            gst_pad_mark_reconfigure(aggregator->srcpad);
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT && is_first) {
        const GstSegment *segment = NULL;
        gst_event_parse_segment(event, &segment);
        gst_aggregator_update_segment(aggregator, segment);
        mention_unlinked_pads(aggregator);
    }
    return PARENT->sink_event(aggregator, pad, event);
}

static GstFlowReturn update_src_caps(GstAggregator *aggregator, GstCaps *allowed, GstCaps **result)
{
    GstCaps *first = input_pad(aggregator, 0)->caps;
    if (!first)
        return GST_AGGREGATOR_FLOW_NEED_DATA;
    g_autoptr(GstCaps) possible = gst_spate_op_caps(worker_of(aggregator), GST_PAD_SINK, first);
    GstCaps *candidates = gst_spate_caps_filter(possible, allowed);
    *result = gst_caps_is_empty(candidates)
                  ? candidates
                  : gst_spate_op_fixate(worker_of(aggregator), first, candidates,
                                        &GST_SPATE_AGGREGATOR(aggregator)->wanted);
    return GST_FLOW_OK;
}

static gboolean negotiated_src_caps(GstAggregator *aggregator, GstCaps *caps)
{
    return gst_spate_media_from_caps(&GST_SPATE_AGGREGATOR(aggregator)->out, caps);
}

static GstCaps *prefer_first_size(GstElement *aggregator, GstCaps *caps)
{
    return gst_spate_caps_prefer_size(caps, GST_PAD(input_pad(aggregator, 0)));
}

static gboolean sink_query(GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query)
{
    const GstSpateWorker *worker = worker_of(aggregator);
    const gboolean follows_first = pad != &input_pad(aggregator, 0)->parent && !worker->op->shape;
    return gst_spate_worker_answer(worker, query) ||
           gst_spate_answer_caps(worker, GST_PAD(pad), query,
                                 follows_first ? prefer_first_size : NULL) ||
           PARENT->sink_query(aggregator, pad, query);
}

static gboolean src_query(GstAggregator *aggregator, GstQuery *query)
{
    return gst_spate_worker_answer(worker_of(aggregator), query) ||
           PARENT->src_query(aggregator, query);
}

/* Besides those in flight, a pad holds its current frame and the next. */
static gboolean propose_allocation(GstAggregator *aggregator, GstAggregatorPad *pad,
                                   GstQuery *decided, GstQuery *query)
{
    GstSpateDevice *device = gst_spate_worker_of(aggregator)->device;
    return device && gst_spate_propose_pool(device, query, GST_SPATE_OVERLAP + 2);
}

static gboolean decide_allocation(GstAggregator *aggregator, GstQuery *query)
{
    GstSpateDevice *device = gst_spate_worker_of(aggregator)->device;
    return gst_spate_decide_pool(device, query, 0, &(gboolean){FALSE});
}

void gst_spate_aggregator_use_pools(GstAggregatorClass *klass)
{
    klass->propose_allocation = propose_allocation;
    klass->decide_allocation = decide_allocation;
}

/* Data flow */

/* When a live stream stops waiting for the other inputs. */
static GstClockTime get_next_time(GstAggregator *aggregator)
{
    GstSpateAggregatorPad *first = input_pad(aggregator, 0);
    g_autoptr(GstBuffer) next = gst_aggregator_pad_peek_buffer(&first->parent);
    return next ? gst_spate_aggregator_pad_time(first, next, FALSE) : GST_CLOCK_TIME_NONE;
}

/* Until an input has a frame, the first input's stands in for it. */
static spate_status map_input(GstSpateWorker *worker, GstSpateJob *job, int index,
                              spate_error *error)
{
    GstSpateAggregatorPad *pad = input_pad(worker->element, index);
    if (pad->shown)
        return gst_spate_frame_map(&job->in[index], worker->device, &pad->shown_media, pad->shown,
                                   GST_MAP_READ, error);
    job->in[index].view = job->in[0].view;
    return SPATE_OK;
}

static spate_status process(GstSpateAggregator *self, GstSpateJob *job, GstBuffer *output,
                            const GstSegment *segment, spate_error *error)
{
    GstSpateWorker *worker = &self->worker;
    for (int i = 0; i < spate_op_inputs(worker->op); i++)
        SPATE_TRY(map_input(worker, job, i, error));
    SPATE_TRY(
        gst_spate_frame_map(&job->out, worker->device, &self->out, output, GST_MAP_WRITE, error));
    spate_any_params params;
    spate_call call;
    SPATE_TRY(gst_spate_worker_describe_call(worker, job, segment, &self->out.video, &params, &call,
                                             error));
    return spate_op_run(worker->op, &call, error);
}

/* Such as a timecode or captions. */
static gboolean copy_untagged_meta(GstBuffer *input, GstMeta **meta, gpointer output)
{
    const GstMetaInfo *info = (*meta)->info;
    const gchar *const *tags = gst_meta_api_type_get_tags(info->api);
    if ((!tags || !*tags) && info->transform_func)
        info->transform_func(output, *meta, input, _gst_meta_transform_copy,
                             &(GstMetaTransformCopy){FALSE, 0, (gsize)-1});
    return TRUE;
}

static GstFlowReturn make_output(GstSpateAggregator *self, GstSpateAggregatorPad *first,
                                 GstBuffer **result)
{
    GstSpateWorker *worker = &self->worker;
    const GstSegment *segment = &first->parent.segment;
    g_autoptr(GstBufferPool) pool = gst_aggregator_get_buffer_pool(&self->parent);
    if (!first->shown || !pool || !gst_buffer_pool_set_active(pool, TRUE))
        return GST_FLOW_NOT_NEGOTIATED;
    g_autoptr(GstBuffer) output = NULL;
    GstFlowReturn flow = gst_buffer_pool_acquire_buffer(pool, &output, NULL);
    if (flow != GST_FLOW_OK)
        return flow;
    gst_buffer_copy_into(output, first->shown, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS,
                         0, (gsize)-1);
    gst_buffer_foreach_meta(first->shown, copy_untagged_meta, output);

    const GstClockTime time =
        segment->format == GST_FORMAT_TIME
            ? gst_segment_to_stream_time(segment, GST_FORMAT_TIME, output->pts)
            : GST_CLOCK_TIME_NONE;
    if (GST_CLOCK_TIME_IS_VALID(time))
        gst_object_sync_values(GST_OBJECT(self), time);
    gst_spate_worker_take_params(worker);

    GstSpateJob *job = gst_spate_worker_new_job(worker);
    spate_error error;
    const spate_status status = process(self, job, output, segment, &error);
    flow = gst_spate_worker_submit(worker, job, status, &error);
    return flow == GST_FLOW_OK ? gst_spate_worker_take_output(worker, 0, result) : flow;
}

/* A gap may be passed on only after a segment, which leaves with the first frame. */
static GstFlowReturn pass_gap(GstAggregator *aggregator, const GstBuffer *gap)
{
    g_autoptr(GstEvent) segment =
        gst_pad_get_sticky_event(aggregator->srcpad, GST_EVENT_SEGMENT, 0);
    if (segment && GST_BUFFER_PTS_IS_VALID(gap))
        gst_pad_push_event(aggregator->srcpad, gst_event_new_gap(gap->pts, gap->duration));
    return GST_FLOW_OK;
}

static GstFlowReturn aggregate(GstAggregator *aggregator, gboolean is_late)
{
    GstSpateWorker *worker = worker_of(aggregator);
    GstSpateAggregatorPad *first = input_pad(aggregator, 0);
    g_autoptr(GstBuffer) next = gst_aggregator_pad_peek_buffer(&first->parent);
    if (!next && !gst_aggregator_pad_is_eos(&first->parent))
        return GST_AGGREGATOR_FLOW_NEED_DATA;
    if (!next) {
        const GstFlowReturn flow = gst_spate_worker_finish_jobs(worker);
        return flow == GST_FLOW_OK ? GST_FLOW_EOS : flow;
    }

    /* By the frame's middle, so that a container's rounding of times does not choose the frame. */
    const GstClockTime time = gst_spate_aggregator_pad_time(first, next, TRUE);
    gboolean is_complete = TRUE;
    for (int i = 1; i < spate_op_inputs(worker->op); i++) {
        GstSpateAggregatorPad *pad = input_pad(aggregator, i);
        is_complete &= gst_spate_aggregator_pad_advance(pad, time);
    }
    if (!is_complete && !is_late)
        return GST_AGGREGATOR_FLOW_NEED_DATA;

    gst_spate_aggregator_pad_step(first);
    if (gst_buffer_get_size(next) == 0)
        return pass_gap(aggregator, next);
    GstBuffer *output = NULL;
    const GstFlowReturn flow = make_output(GST_SPATE_AGGREGATOR(aggregator), first, &output);
    gst_clear_buffer(&first->shown);
    return flow == GST_FLOW_OK ? gst_aggregator_finish_buffer(aggregator, output) : flow;
}

/* The object */

static void set_context(GstElement *element, GstContext *context)
{
    gst_spate_worker_receive(worker_of(element), context);
    GST_ELEMENT_CLASS(PARENT)->set_context(element, context);
}

static void constructed(GObject *object)
{
    GstElement *element = GST_ELEMENT(object);
    gst_spate_worker_init(worker_of(object), element);
    for (int i = 0; i < spate_op_inputs(worker_of(object)->op); i++) {
        g_autofree gchar *name = g_strdup_printf("sink_%d", i);
        GstPad *pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);
        GST_SPATE_AGGREGATOR(object)->inputs[i] = GST_SPATE_AGGREGATOR_PAD(pad);
        gst_element_add_pad(element, pad);
    }
    G_OBJECT_CLASS(PARENT)->constructed(object);
}

static void finalize(GObject *object)
{
    gst_spate_worker_clear(worker_of(object));
    G_OBJECT_CLASS(PARENT)->finalize(object);
}

static void add_template(GstElementClass *klass, const gchar *name, GstPadDirection direction,
                         const spate_port *port, GType type)
{
    g_autoptr(GstCaps) caps = gst_spate_port_caps(port, direction);
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new_with_gtype(name, direction, GST_PAD_ALWAYS, caps, type));
}

void gst_spate_aggregator_add_pads(GstElementClass *klass, const spate_op *op)
{
    for (int i = 0; i < spate_op_inputs(op); i++) {
        g_autofree gchar *name = g_strdup_printf("sink_%d", i);
        add_template(klass, name, GST_PAD_SINK, &op->inputs[i],
                     gst_spate_aggregator_pad_get_type());
    }
    add_template(klass, "src", GST_PAD_SRC, &op->output, GST_TYPE_AGGREGATOR_PAD);
}

static void gst_spate_aggregator_class_init(GstSpateAggregatorClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->constructed = constructed;
    object->finalize = finalize;
    object->set_property = gst_spate_worker_set_setting;
    object->get_property = gst_spate_worker_get_setting;

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_worker_install_settings(element);
    element->set_context = set_context;

    GstAggregatorClass *aggregator = GST_AGGREGATOR_CLASS(klass);
    aggregator->start = start;
    aggregator->stop = stop;
    aggregator->flush = flush;
    aggregator->update_src_caps = update_src_caps;
    aggregator->sink_query = sink_query;
    aggregator->src_query = src_query;
    gst_spate_aggregator_use_pools(aggregator);
    aggregator->sink_event = sink_event;
    aggregator->negotiated_src_caps = negotiated_src_caps;
    aggregator->get_next_time = get_next_time;
    aggregator->aggregate = aggregate;
}

static void gst_spate_aggregator_init(GstSpateAggregator *self)
{
}
