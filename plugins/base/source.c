#include "source.h"

#include "allocation.h"
#include "caps.h"
#include "ops/run.h"

G_DEFINE_ABSTRACT_TYPE(GstSpateSource, gst_spate_source, GST_TYPE_PUSH_SRC)

#define PARENT GST_BASE_SRC_CLASS(gst_spate_source_parent_class)

static gboolean start(GstBaseSrc *source)
{
    GstSpateSource *self = GST_SPATE_SOURCE(source);
    self->position = 0;
    self->has_pushed = FALSE;
    return gst_spate_worker_start(&self->worker, 1);
}

static gboolean stop(GstBaseSrc *source)
{
    GstSpateSource *self = GST_SPATE_SOURCE(source);
    gst_spate_worker_stop(&self->worker);
    GST_OBJECT_LOCK(self);
    gst_video_info_init(&self->info);
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static GstCaps *get_caps(GstBaseSrc *source, GstCaps *filter)
{
    g_autoptr(GstCaps) all = gst_pad_get_pad_template_caps(source->srcpad);
    g_autoptr(GstCaps) caps = gst_spate_caps_usable(&GST_SPATE_SOURCE(source)->worker, all);
    return gst_spate_caps_filter(caps, filter);
}

static GstCaps *fixate(GstBaseSrc *source, GstCaps *caps)
{
    caps = gst_caps_make_writable(gst_caps_truncate(caps));
    GstStructure *fields = gst_caps_get_structure(caps, 0);
    gst_structure_fixate_field_nearest_int(fields, "width", 1280);
    gst_structure_fixate_field_nearest_int(fields, "height", 720);
    gst_structure_fixate_field_nearest_fraction(fields, "framerate", 30, 1);
    caps = PARENT->fixate(source, caps);
    /* Chroma is the mean of the pixels that share it. */
    fields = gst_caps_get_structure(caps, 0);
    const GstVideoFormat format =
        gst_video_format_from_string(gst_structure_get_string(fields, "format"));
    if (gst_video_format_get_info(format)->w_sub[1] &&
        !gst_structure_has_field(fields, "chroma-site"))
        gst_structure_set(fields, "chroma-site", G_TYPE_STRING, "jpeg", NULL);
    return caps;
}

static gboolean set_caps(GstBaseSrc *source, GstCaps *caps)
{
    GstSpateSource *self = GST_SPATE_SOURCE(source);
    gint width = 0, height = 0;
    gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &width, "height",
                      G_TYPE_INT, &height, NULL);
    spate_error error;
    if (spate_check_size(width, height, "the frame", &error) != SPATE_OK) {
        gst_spate_post_error(GST_ELEMENT(self), &error);
        return FALSE;
    }
    GstVideoInfo info;
    if (!gst_video_info_from_caps(&info, caps))
        return FALSE;
    GST_OBJECT_LOCK(self);
    self->info = info;
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean decide_allocation(GstBaseSrc *source, GstQuery *query)
{
    return gst_spate_decide_pool(GST_SPATE_SOURCE(source)->worker.device, query, 0,
                                 &(gboolean){FALSE});
}

static gboolean is_seekable(GstBaseSrc *source)
{
    return !gst_base_src_is_live(source);
}

static GstClockTime duration_of(GstSpateSource *self)
{
    GST_OBJECT_LOCK(self);
    const GstSpateSourceClass *klass = GST_SPATE_SOURCE_GET_CLASS(self);
    const double seconds = klass->duration ? klass->duration(self) : 0;
    GST_OBJECT_UNLOCK(self);
    return seconds > 0 ? MAX(gst_spate_time(seconds), 1) : GST_CLOCK_TIME_NONE;
}

static gboolean do_seek(GstBaseSrc *source, GstSegment *segment)
{
    GstSpateSource *self = GST_SPATE_SOURCE(source);
    if (segment->rate < 0)
        segment->position = segment->stop = MIN(segment->stop, duration_of(self));
    segment->time = segment->start;
    self->position = segment->position;
    self->has_pushed = FALSE;
    return GST_CLOCK_TIME_IS_VALID(self->position);
}

/* Rounded up, so that frame_at() gives the frame back. */
static GstClockTime time_of(const GstVideoInfo *info, guint64 frame)
{
    return gst_util_uint64_scale_ceil(frame, info->fps_d * GST_SECOND, (guint64)info->fps_n);
}

static guint64 frame_at(const GstVideoInfo *info, GstClockTime time)
{
    return gst_util_uint64_scale(time, (guint64)info->fps_n, info->fps_d * GST_SECOND);
}

static gboolean query(GstBaseSrc *source, GstQuery *asked)
{
    GstSpateSource *self = GST_SPATE_SOURCE(source);
    GstFormat format = GST_FORMAT_UNDEFINED;
    if (GST_QUERY_TYPE(asked) == GST_QUERY_DURATION)
        gst_query_parse_duration(asked, &format, NULL);
    if (format == GST_FORMAT_TIME) {
        gst_query_set_duration(asked, format, (gint64)duration_of(self));
        return TRUE;
    }
    if (GST_QUERY_TYPE(asked) == GST_QUERY_LATENCY && gst_base_src_is_live(source)) {
        GST_OBJECT_LOCK(self);
        const GstClockTime frame = self->info.fps_n ? time_of(&self->info, 1) : 0;
        GST_OBJECT_UNLOCK(self);
        gst_query_set_latency(asked, TRUE, frame, GST_CLOCK_TIME_NONE);
        return TRUE;
    }
    return gst_spate_worker_answer(&self->worker, asked) || PARENT->query(source, asked);
}

static void get_times(GstBaseSrc *source, GstBuffer *buffer, GstClockTime *begin, GstClockTime *end)
{
    *begin = gst_base_src_is_live(source) ? GST_BUFFER_PTS(buffer) : GST_CLOCK_TIME_NONE;
    *end = GST_CLOCK_TIME_NONE;
}

/* Stamps the buffer as the next frame, if there is one. A frame rate of 0 gives one picture. */
static gboolean advance(GstSpateSource *self, GstBuffer *buffer, GstClockTime duration)
{
    GstBaseSrc *source = GST_BASE_SRC(self);
    const GstVideoInfo *info = &self->info;
    const gboolean backwards = source->segment.rate < 0;
    if (info->fps_n == 0) {
        GST_BUFFER_PTS(buffer) = self->position;
        return !self->has_pushed;
    }
    /* A live source leaves out the frames that it had no time for. */
    if (gst_base_src_is_live(source) && self->has_pushed) {
        const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(self));
        self->position = MAX(self->position, GST_CLOCK_TIME_IS_VALID(now) ? now : 0);
    }
    if (backwards ? self->position <= source->segment.start
                  : self->position >= MIN(duration, source->segment.stop))
        return FALSE;

    const guint64 frame = frame_at(info, self->position - (backwards ? 1 : 0));
    GST_BUFFER_OFFSET(buffer) = frame;
    GST_BUFFER_OFFSET_END(buffer) = frame + 1;
    GST_BUFFER_PTS(buffer) = time_of(info, frame);
    GST_BUFFER_DURATION(buffer) = time_of(info, frame + 1) - GST_BUFFER_PTS(buffer);
    self->position = time_of(info, frame + !backwards);
    return TRUE;
}

static spate_status draw(GstSpateSource *self, GstSpateJob *job, GstBuffer *buffer, double last,
                         spate_error *error)
{
    GstSpateWorker *worker = &self->worker;
    SPATE_TRY(gst_spate_frame_map(&job->out, worker->device, &(GstSpateMedia){TRUE, self->info},
                                  buffer, GST_MAP_WRITE, error));
    if (!worker->op)
        return GST_SPATE_SOURCE_GET_CLASS(self)->draw(
            self, &job->out.view.image, (double)GST_BUFFER_PTS(buffer) / GST_SECOND, last, error);
    spate_any_params params;
    spate_call call;
    gst_spate_worker_take_params(worker);
    SPATE_TRY(gst_spate_worker_describe_call(worker, job, &GST_BASE_SRC(self)->segment, &self->info,
                                             &params, &call, error));
    return spate_op_run(worker->op, &call, error);
}

static GstFlowReturn draw_next(GstSpateSource *self, GstBuffer *buffer)
{
    const GstVideoInfo *info = &self->info;
    const GstClockTime duration = duration_of(self), position = self->position;
    if (!advance(self, buffer, duration))
        return GST_FLOW_EOS;
    gst_object_sync_values(GST_OBJECT(self), GST_BUFFER_PTS(buffer));
    const GstClockTime last = GST_CLOCK_TIME_IS_VALID(duration) && info->fps_n
                                  ? time_of(info, frame_at(info, duration - 1))
                                  : 0;

    GstSpateJob *job = gst_spate_worker_new_job(&self->worker);
    spate_error error;
    const spate_status status = draw(self, job, buffer, (double)last / GST_SECOND, &error);
    if (status == SPATE_ERROR_CANCELLED)
        self->position = position;
    else
        self->has_pushed = TRUE;
    const GstFlowReturn flow = gst_spate_worker_submit(&self->worker, job, status, &error);
    g_autoptr(GstBuffer) same = NULL;
    return flow == GST_FLOW_OK ? gst_spate_worker_take_output(&self->worker, 0, &same) : flow;
}

/* A live source that was paused in mid-frame starts a new one when it plays again. */
static GstFlowReturn fill(GstPushSrc *source, GstBuffer *buffer)
{
    GstSpateSource *self = GST_SPATE_SOURCE(source);
    for (;;) {
        const GstFlowReturn flow = draw_next(self, buffer);
        GST_OBJECT_LOCK(self);
        const gboolean is_unlocked = self->is_unlocked;
        GST_OBJECT_UNLOCK(self);
        if (flow != GST_FLOW_FLUSHING || is_unlocked || !gst_base_src_is_live(GST_BASE_SRC(self)) ||
            gst_base_src_wait_playing(GST_BASE_SRC(self)) != GST_FLOW_OK)
            return flow;
    }
}

static gboolean set_reason_to_stop(GstSpateSource *self, gboolean *reason, gboolean holds)
{
    GST_OBJECT_LOCK(self);
    *reason = holds;
    if (GST_SPATE_SOURCE_GET_CLASS(self)->cancel)
        GST_SPATE_SOURCE_GET_CLASS(self)->cancel(self, self->is_unlocked || self->is_paused);
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean unlock(GstBaseSrc *source)
{
    GstSpateSource *self = GST_SPATE_SOURCE(source);
    return set_reason_to_stop(self, &self->is_unlocked, TRUE);
}

static gboolean unlock_stop(GstBaseSrc *source)
{
    GstSpateSource *self = GST_SPATE_SOURCE(source);
    return set_reason_to_stop(self, &self->is_unlocked, FALSE);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstSpateSource *self = GST_SPATE_SOURCE(element);
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED || change == GST_STATE_CHANGE_PAUSED_TO_PLAYING)
        set_reason_to_stop(self, &self->is_paused, FALSE);
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_spate_source_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PLAYING_TO_PAUSED && gst_base_src_is_live(GST_BASE_SRC(self)))
        set_reason_to_stop(self, &self->is_paused, TRUE);
    return result;
}

static void set_context(GstElement *element, GstContext *context)
{
    gst_spate_worker_receive(&GST_SPATE_SOURCE(element)->worker, context);
    GST_ELEMENT_CLASS(gst_spate_source_parent_class)->set_context(element, context);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    if (g_str_equal(spec->name, "is-live"))
        gst_base_src_set_live(GST_BASE_SRC(object), g_value_get_boolean(value));
    else
        gst_spate_worker_set_setting(object, id, value, spec);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    if (g_str_equal(spec->name, "is-live"))
        g_value_set_boolean(value, gst_base_src_is_live(GST_BASE_SRC(object)));
    else
        gst_spate_worker_get_setting(object, id, value, spec);
}

static void constructed(GObject *object)
{
    gst_spate_worker_init(&GST_SPATE_SOURCE(object)->worker, GST_ELEMENT(object));
    G_OBJECT_CLASS(gst_spate_source_parent_class)->constructed(object);
}

static void finalize(GObject *object)
{
    gst_spate_worker_clear(&GST_SPATE_SOURCE(object)->worker);
    G_OBJECT_CLASS(gst_spate_source_parent_class)->finalize(object);
}

static void gst_spate_source_class_init(GstSpateSourceClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    object->constructed = constructed;
    object->finalize = finalize;
    g_object_class_install_property(
        object, gst_spate_worker_install_settings(GST_ELEMENT_CLASS(klass)),
        g_param_spec_boolean("is-live", NULL, "Follow the clock, and leave out late frames", FALSE,
                             G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY));

    GST_ELEMENT_CLASS(klass)->set_context = set_context;
    GST_ELEMENT_CLASS(klass)->change_state = change_state;
    GstCaps *caps =
        gst_caps_merge(gst_spate_video_caps(SPATE_BIT(SPATE_FORMAT_RGBA)),
                       gst_spate_video_caps(SPATE_ALL_FORMATS & ~SPATE_BIT(SPATE_FORMAT_RGBA)));
    gst_caps_set_simple(caps, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
    gst_spate_add_pad(GST_ELEMENT_CLASS(klass), GST_PAD_SRC, caps);

    GstBaseSrcClass *source = GST_BASE_SRC_CLASS(klass);
    source->start = start;
    source->stop = stop;
    source->unlock = unlock;
    source->unlock_stop = unlock_stop;
    source->get_caps = get_caps;
    source->fixate = fixate;
    source->set_caps = set_caps;
    source->decide_allocation = decide_allocation;
    source->is_seekable = is_seekable;
    source->do_seek = do_seek;
    source->query = query;
    source->get_times = get_times;
    GST_PUSH_SRC_CLASS(klass)->fill = fill;
}

static void gst_spate_source_init(GstSpateSource *self)
{
    gst_video_info_init(&self->info);
    gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
}
