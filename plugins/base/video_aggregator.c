#include "video_aggregator.h"

#include "aggregator.h"
#include "caps.h"
#include "pixel/format.h"

static void child_proxy_init(GstChildProxyInterface *proxy);

G_DEFINE_ABSTRACT_TYPE_WITH_CODE(GstSpateVideoAggregator, gst_spate_video_aggregator,
                                 GST_TYPE_VIDEO_AGGREGATOR,
                                 G_IMPLEMENT_INTERFACE(GST_TYPE_CHILD_PROXY, child_proxy_init))

#define PARENT GST_AGGREGATOR_CLASS(gst_spate_video_aggregator_parent_class)

static GstSpateWorker *worker_of(gpointer aggregator)
{
    return &GST_SPATE_VIDEO_AGGREGATOR(aggregator)->worker;
}

static gboolean start(GstAggregator *aggregator)
{
    return gst_spate_worker_start(worker_of(aggregator), GST_SPATE_OVERLAP + 1) &&
           PARENT->start(aggregator);
}

static gboolean stop(GstAggregator *aggregator)
{
    const gboolean stopped = PARENT->stop(aggregator);
    gst_spate_worker_stop(worker_of(aggregator));
    return stopped;
}

static GstFlowReturn flush(GstAggregator *aggregator)
{
    gst_spate_worker_discard_jobs(worker_of(aggregator));
    return PARENT->flush(aggregator);
}

/* Negotiation */

static gboolean sink_query(GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query)
{
    return gst_spate_worker_answer(worker_of(aggregator), query) ||
           gst_spate_answer_caps(worker_of(aggregator), GST_PAD(pad), query, NULL) ||
           PARENT->sink_query(aggregator, pad, query);
}

static gboolean src_query(GstAggregator *aggregator, GstQuery *query)
{
    return gst_spate_worker_answer(worker_of(aggregator), query) ||
           gst_spate_answer_caps(worker_of(aggregator), aggregator->srcpad, query, NULL) ||
           PARENT->src_query(aggregator, query);
}

static GstCaps *update_caps(GstVideoAggregator *aggregator, GstCaps *allowed)
{
    g_autoptr(GstCaps) all = gst_pad_get_pad_template_caps(GST_AGGREGATOR_SRC_PAD(aggregator));
    g_autoptr(GstCaps) usable = gst_spate_caps_usable(worker_of(aggregator), all);
    return gst_spate_caps_filter(usable, allowed);
}

/* The parent refuses an output without alpha if an input has it, which we can blend. So it is shown
 * opaque inputs. Only this thread changes a pad's format. */
static gboolean pass_on_src_caps(GstAggregator *aggregator, GstCaps *caps)
{
    g_autoptr(GHashTable) formats = g_hash_table_new_full(NULL, NULL, gst_object_unref, NULL);
    GST_OBJECT_LOCK(aggregator);
    for (const GList *each = GST_ELEMENT(aggregator)->sinkpads; each; each = each->next) {
        GstVideoAggregatorPad *pad = each->data;
        if (!pad->info.finfo || !GST_VIDEO_INFO_HAS_ALPHA(&pad->info))
            continue;
        g_hash_table_insert(formats, gst_object_ref(pad), (gpointer)pad->info.finfo);
        pad->info.finfo = gst_video_format_get_info(GST_VIDEO_FORMAT_RGBx);
    }
    GST_OBJECT_UNLOCK(aggregator);

    const gboolean is_taken = PARENT->negotiated_src_caps(aggregator, caps);

    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, formats);
    for (gpointer pad, format; g_hash_table_iter_next(&iterator, &pad, &format);)
        GST_VIDEO_AGGREGATOR_PAD(pad)->info.finfo = format;
    return is_taken;
}

static gboolean negotiated_src_caps(GstAggregator *aggregator, GstCaps *caps)
{
    gint width = 0, height = 0;
    gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &width, "height",
                      G_TYPE_INT, &height, NULL);
    spate_error error;
    if (spate_check_size(width, height, "the output", &error) == SPATE_OK)
        return pass_on_src_caps(aggregator, caps);
    gst_spate_post_error(GST_ELEMENT(aggregator), &error);
    return FALSE;
}

/* Data flow */

static spate_status process(GstSpateVideoAggregator *self, GstSpateJob *job, GstBuffer *output,
                            spate_error *error)
{
    GstSpateWorker *worker = &self->worker;
    const GstSpateMedia media = {TRUE, self->parent.info};
    spate_any_params params = worker->frame_params;
    SPATE_TRY(gst_spate_frame_map(&job->out, worker->device, &media, output, GST_MAP_WRITE, error));
    SPATE_TRY(gst_spate_worker_fit_stills(worker, &media.video, &params, error));
    return ((GstSpateVideoAggregatorClass *)G_OBJECT_GET_CLASS(self))
        ->process(self, job, &params, error);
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
    const spate_status status =
        process(GST_SPATE_VIDEO_AGGREGATOR(aggregator), job, output, &error);
    const GstFlowReturn flow = gst_spate_worker_submit(worker, job, status, &error);
    g_autoptr(GstBuffer) same = NULL;
    return flow == GST_FLOW_OK ? gst_spate_worker_take_output(worker, 0, &same) : flow;
}

static gboolean skip_mapping(GstVideoAggregatorPad *pad, GstVideoAggregator *aggregator,
                             GstBuffer *buffer, GstVideoFrame *frame)
{
    return TRUE;
}

void gst_spate_video_aggregator_leave_unmapped(GstVideoAggregatorPadClass *klass)
{
    klass->prepare_frame = skip_mapping;
}

/* Pads, which are children so that a pipeline's text can say sink_0::alpha */

static GObject *get_child_by_index(GstChildProxy *proxy, guint index)
{
    GST_OBJECT_LOCK(proxy);
    GObject *pad = g_list_nth_data(GST_ELEMENT(proxy)->sinkpads, index);
    if (pad)
        gst_object_ref(pad);
    GST_OBJECT_UNLOCK(proxy);
    return pad;
}

static guint get_children_count(GstChildProxy *proxy)
{
    GST_OBJECT_LOCK(proxy);
    const guint count = GST_ELEMENT(proxy)->numsinkpads;
    GST_OBJECT_UNLOCK(proxy);
    return count;
}

static void child_proxy_init(GstChildProxyInterface *proxy)
{
    proxy->get_child_by_index = get_child_by_index;
    proxy->get_children_count = get_children_count;
}

static GstPad *request_new_pad(GstElement *element, GstPadTemplate *template, const gchar *name,
                               const GstCaps *caps)
{
    GstPad *pad = GST_ELEMENT_CLASS(PARENT)->request_new_pad(element, template, name, caps);
    if (pad)
        gst_child_proxy_child_added(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_PAD_NAME(pad));
    return pad;
}

static void release_pad(GstElement *element, GstPad *pad)
{
    gst_child_proxy_child_removed(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_PAD_NAME(pad));
    GST_ELEMENT_CLASS(PARENT)->release_pad(element, pad);
}

void gst_spate_video_aggregator_add_pads(GstElementClass *klass, GType sink_pad)
{
    g_autoptr(GstCaps) caps = gst_spate_video_caps(SPATE_ALL_FORMATS);
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(
        klass,
        gst_pad_template_new_with_gtype("sink_%u", GST_PAD_SINK, GST_PAD_REQUEST, caps, sink_pad));
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new_with_gtype("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps,
                                               GST_TYPE_AGGREGATOR_PAD));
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

static void gst_spate_video_aggregator_class_init(GstSpateVideoAggregatorClass *klass)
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
    element->release_pad = release_pad;

    GstAggregatorClass *aggregator = GST_AGGREGATOR_CLASS(klass);
    aggregator->start = start;
    aggregator->stop = stop;
    aggregator->flush = flush;
    aggregator->sink_query = sink_query;
    aggregator->src_query = src_query;
    aggregator->negotiated_src_caps = negotiated_src_caps;
    gst_spate_aggregator_use_pools(aggregator);
    klass->parent_class.update_caps = update_caps;
    klass->parent_class.aggregate_frames = aggregate_frames;
}

static void gst_spate_video_aggregator_init(GstSpateVideoAggregator *self)
{
}
