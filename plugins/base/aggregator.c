#include "aggregator.h"

#include "allocation.h"
#include "caps.h"
#include "ops/run.h"

struct _GstSpateAggregator {
    GstVideoAggregator parent;
    GstSpateWorker worker;
    spate_view wanted; /* the output that the caps were chosen for */
};

G_DEFINE_ABSTRACT_TYPE(GstSpateAggregator, gst_spate_aggregator, GST_TYPE_VIDEO_AGGREGATOR)

#define PARENT GST_AGGREGATOR_CLASS(gst_spate_aggregator_parent_class)

static GstSpateWorker *worker_of(gpointer aggregator)
{
    return &GST_SPATE_AGGREGATOR(aggregator)->worker;
}

/* A reference, or NULL. */
static GstPad *input_pad(gpointer aggregator, int index)
{
    gchar name[16];
    g_snprintf(name, sizeof(name), "sink_%d", index);
    return gst_element_get_static_pad(aggregator, name);
}

static GstPad *request_new_pad(GstElement *element, GstPadTemplate *template, const gchar *name,
                               const GstCaps *caps)
{
    for (int i = 0; i < spate_op_inputs(worker_of(element)->op); i++) {
        g_autoptr(GstPad) taken = input_pad(element, i);
        g_autofree gchar *own = g_strdup_printf("sink_%d", i);
        if (taken || (name && !strchr(name, '%') && !g_str_equal(name, own)))
            continue;
        GstPad *pad = GST_ELEMENT_CLASS(PARENT)->request_new_pad(element, template, own, caps);
        g_object_set(pad, "repeat-after-eos", i > 0, NULL);
        return pad;
    }
    return NULL;
}

static gboolean start(GstAggregator *aggregator)
{
    const spate_op *op = worker_of(aggregator)->op;
    for (int i = 0; i < spate_op_inputs(op); i++) {
        g_autoptr(GstPad) pad = input_pad(aggregator, i);
        if (!pad) {
            GST_ELEMENT_ERROR(
                aggregator, CORE, PAD,
                ("It has %d inputs, and nothing is linked to sink_%d", spate_op_inputs(op), i),
                (NULL));
            return FALSE;
        }
    }
    return gst_spate_worker_start(worker_of(aggregator), GST_SPATE_OVERLAP + 1) &&
           PARENT->start(aggregator);
}

static gboolean stop(GstAggregator *aggregator)
{
    gst_spate_worker_stop(worker_of(aggregator));
    return PARENT->stop(aggregator);
}

static GstFlowReturn flush(GstAggregator *aggregator)
{
    gst_spate_worker_discard_jobs(worker_of(aggregator));
    spate_history_reset(worker_of(aggregator)->history);
    return PARENT->flush(aggregator);
}

/* Negotiation */

static GstCaps *first_caps(gpointer aggregator)
{
    g_autoptr(GstPad) pad = input_pad(aggregator, 0);
    const GstVideoInfo *info = pad ? &GST_VIDEO_AGGREGATOR_PAD(pad)->info : NULL;
    if (!info || !info->finfo || GST_VIDEO_INFO_FORMAT(info) == GST_VIDEO_FORMAT_UNKNOWN)
        return NULL;
    /* The pad's caps may be of frames that are still queued, but they say which memory. */
    g_autoptr(GstCaps) latest = gst_pad_get_current_caps(pad);
    GstCaps *caps = gst_video_info_to_caps(info);
    if (latest && gst_spate_caps_on_gpu(latest))
        gst_caps_set_features(caps, 0, gst_caps_features_from_string(GST_SPATE_CUDA_FEATURE));
    return caps;
}

static GstFlowReturn update_src_caps(GstAggregator *aggregator, GstCaps *allowed, GstCaps **result)
{
    g_autoptr(GstCaps) first = first_caps(aggregator);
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

static gboolean sink_query(GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query)
{
    if (gst_spate_worker_answer(worker_of(aggregator), query))
        return TRUE;
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS && GST_QUERY_TYPE(query) != GST_QUERY_ACCEPT_CAPS)
        return PARENT->sink_query(aggregator, pad, query);

    g_autoptr(GstCaps) all = gst_pad_get_pad_template_caps(GST_PAD(pad));
    g_autoptr(GstCaps) usable = gst_spate_caps_usable(worker_of(aggregator), all);
    GstCaps *given = NULL;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
        gst_query_parse_caps(query, &given);
        g_autoptr(GstCaps) result = gst_spate_caps_filter(usable, given);
        gst_query_set_caps_result(query, result);
    } else {
        gst_query_parse_accept_caps(query, &given);
        gst_query_set_accept_caps_result(query, gst_caps_can_intersect(usable, given));
    }
    return TRUE;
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
    GstSpateDevice *device = worker_of(aggregator)->device;
    return device && gst_spate_propose_pool(device, query, GST_SPATE_OVERLAP + 2);
}

static gboolean decide_allocation(GstAggregator *aggregator, GstQuery *query)
{
    return gst_spate_decide_pool(worker_of(aggregator)->device, query, 0, &(gboolean){FALSE});
}

/* Data flow */

static GstFlowReturn create_output_buffer(GstVideoAggregator *aggregator, GstBuffer **output)
{
    g_autoptr(GstPad) first = input_pad(aggregator, 0);
    if (first && gst_video_aggregator_pad_has_current_buffer(GST_VIDEO_AGGREGATOR_PAD(first)))
        return GST_VIDEO_AGGREGATOR_CLASS(PARENT)->create_output_buffer(aggregator, output);
    *output = NULL;
    if (first && !gst_aggregator_pad_is_eos(GST_AGGREGATOR_PAD(first)))
        return GST_FLOW_OK;
    const GstFlowReturn flow = gst_spate_worker_finish_jobs(worker_of(aggregator));
    return flow == GST_FLOW_OK ? GST_FLOW_EOS : flow;
}

/* Until an input has a frame, the first input's stands in for it. */
static spate_status map_input(GstSpateWorker *worker, GstSpateJob *job, int index,
                              spate_error *error)
{
    g_autoptr(GstPad) found = input_pad(worker->element, index);
    GstVideoAggregatorPad *pad = (GstVideoAggregatorPad *)found;
    GstBuffer *buffer = pad ? gst_video_aggregator_pad_get_current_buffer(pad) : NULL;
    if (buffer && gst_buffer_get_size(buffer) > 0)
        return gst_spate_frame_map(&job->in[index], worker->device,
                                   &(GstSpateMedia){TRUE, pad->info}, buffer, GST_MAP_READ, error);
    job->in[index].view = job->in[0].view;
    return index > 0 ? SPATE_OK : SPATE_ERROR_CANCELLED;
}

static spate_status process(GstVideoAggregator *aggregator, GstSpateJob *job, GstBuffer *output,
                            spate_error *error)
{
    GstSpateWorker *worker = worker_of(aggregator);
    for (int i = 0; i < spate_op_inputs(worker->op); i++)
        SPATE_TRY(map_input(worker, job, i, error));
    SPATE_TRY(gst_spate_frame_map(&job->out, worker->device,
                                  &(GstSpateMedia){TRUE, aggregator->info}, output, GST_MAP_WRITE,
                                  error));
    spate_any_params params;
    spate_call call;
    const GstSegment *segment = &GST_AGGREGATOR_PAD(GST_AGGREGATOR_SRC_PAD(aggregator))->segment;
    SPATE_TRY(gst_spate_worker_describe_call(worker, job, segment, &aggregator->info, &params,
                                             &call, error));
    return spate_op_run(worker->op, &call, error);
}

static GstFlowReturn aggregate_frames(GstVideoAggregator *aggregator, GstBuffer *output)
{
    GstSpateWorker *worker = worker_of(aggregator);
    const GstSegment *segment = &GST_AGGREGATOR_PAD(GST_AGGREGATOR_SRC_PAD(aggregator))->segment;
    const GstClockTime time = gst_segment_to_stream_time(segment, GST_FORMAT_TIME, output->pts);
    if (GST_CLOCK_TIME_IS_VALID(time))
        gst_object_sync_values(GST_OBJECT(aggregator), time);
    gst_spate_worker_take_params(worker);

    GstSpateJob *job = gst_spate_worker_new_job(worker);
    spate_error error;
    const spate_status status = process(aggregator, job, output, &error);
    const GstFlowReturn flow = gst_spate_worker_submit(worker, job, status, &error);
    g_autoptr(GstBuffer) same = NULL;
    return flow == GST_FLOW_OK ? gst_spate_worker_take_output(worker, 0, &same) : flow;
}

/* The object */

static void set_context(GstElement *element, GstContext *context)
{
    gst_spate_worker_receive(worker_of(element), context);
    GST_ELEMENT_CLASS(PARENT)->set_context(element, context);
}

static void constructed(GObject *object)
{
    gst_spate_worker_init(worker_of(object), GST_ELEMENT(object));
    G_OBJECT_CLASS(PARENT)->constructed(object);
}

static void finalize(GObject *object)
{
    gst_spate_worker_clear(worker_of(object));
    G_OBJECT_CLASS(PARENT)->finalize(object);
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
    element->request_new_pad = request_new_pad;

    GstAggregatorClass *aggregator = GST_AGGREGATOR_CLASS(klass);
    aggregator->start = start;
    aggregator->stop = stop;
    aggregator->flush = flush;
    aggregator->update_src_caps = update_src_caps;
    aggregator->sink_query = sink_query;
    aggregator->src_query = src_query;
    aggregator->propose_allocation = propose_allocation;
    aggregator->decide_allocation = decide_allocation;
    klass->parent_class.create_output_buffer = create_output_buffer;
    klass->parent_class.aggregate_frames = aggregate_frames;
}

static void gst_spate_aggregator_init(GstSpateAggregator *self)
{
}
