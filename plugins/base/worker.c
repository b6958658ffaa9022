#include "worker.h"

#include "cuda_interop.h"
#include "ops/run.h"
#include "properties.h"

static GQuark worker_quark;

GstSpateWorker *gst_spate_worker_of(gpointer element)
{
    return g_object_get_qdata(element, worker_quark);
}

guint gst_spate_install_settings(GObjectClass *klass, guint first_id)
{
    const spate_schema *schema = &spate_settings_schema;
    const guint next = gst_spate_install_options(klass, schema, first_id, GST_PARAM_MUTABLE_READY);
    g_object_class_install_property(
        klass, next,
        g_param_spec_enum("active-backend", NULL, "The backend in use, or auto while stopped",
                          gst_spate_option_enum(schema, spate_schema_find(schema, "backend")),
                          SPATE_BACKEND_AUTO, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
    return next + 1;
}

guint gst_spate_worker_install_settings(GstElementClass *klass)
{
    worker_quark = g_quark_from_static_string("spate-worker");
    return gst_spate_install_settings(G_OBJECT_CLASS(klass), 1);
}

void gst_spate_worker_set_setting(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstSpateWorker *self = gst_spate_worker_of(object);
    gst_spate_set_plain(object, &spate_settings_schema, &self->settings, spec, value);
}

void gst_spate_worker_get_setting(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    const GstSpateWorker *self = gst_spate_worker_of(object);
    gst_spate_get_plain(object, &spate_settings_schema, &self->settings, spec, value);
    GST_OBJECT_LOCK(object);
    if (!(spec->flags & G_PARAM_WRITABLE))
        g_value_set_enum(value, self->active);
    GST_OBJECT_UNLOCK(object);
}

void gst_spate_worker_init(GstSpateWorker *self, GstElement *element)
{
    self->element = element;
    self->jobs = g_new(GstSpateJob, GST_SPATE_JOBS);
    self->settings = spate_context_defaults();
    g_object_set_qdata(G_OBJECT(element), worker_quark, self);
    gst_spate_worker_init_params(self);
}

void gst_spate_worker_clear(GstSpateWorker *self)
{
    gst_spate_worker_forget_stills(self);
    gst_clear_object(&self->shared_cuda);
    g_free(self->options);
    g_free(self->jobs);
}

static void set_active(GstSpateWorker *self, spate_backend backend)
{
    GST_OBJECT_LOCK(self->element);
    self->active = backend;
    GST_OBJECT_UNLOCK(self->element);
}

static void close_device(GstSpateWorker *self)
{
    if (!self->device)
        return;
    gst_spate_worker_discard_jobs(self);
    gst_spate_worker_release_stills(self);
    g_clear_pointer(&self->history, spate_history_destroy);
    g_clear_pointer(&self->fusion, spate_fusion_destroy);
    spate_free(self->device->context, SPATE_MEMORY_HOST, g_steal_pointer(&self->reports));
    g_clear_pointer(&self->device, gst_spate_device_unref);
}

static gboolean open_device(GstSpateWorker *self)
{
    self->device = gst_spate_device_open(self->element, self->device_settings, &self->shared_cuda);
    if (!self->device)
        return FALSE;
    spate_context *context = self->device->context;
    const gsize size = GST_SPATE_JOBS * self->report_size;
    spate_error error;
    if (spate_history_create(context, &self->history, &error) ||
        (size && spate_alloc(context, SPATE_MEMORY_HOST, size, &self->reports, &error))) {
        gst_spate_post_error(self->element, &error);
        close_device(self);
        return FALSE;
    }
    set_active(self, spate_context_backend(context));
    return TRUE;
}

gboolean gst_spate_worker_start(GstSpateWorker *self, int queue_depth)
{
    GST_OBJECT_LOCK(self->element);
    self->device_settings = self->settings;
    GST_OBJECT_UNLOCK(self->element);
    self->device_settings.queue_depth = queue_depth;
    if (gst_spate_worker_take_params(self) && open_device(self) &&
        gst_spate_worker_read_stills(self))
        return TRUE;
    gst_spate_worker_stop(self);
    return FALSE;
}

void gst_spate_worker_stop(GstSpateWorker *self)
{
    close_device(self);
    gst_spate_worker_forget_stills(self);
    self->warning = NULL;
    GST_OBJECT_LOCK(self->element);
    self->fitting_width = 0;
    self->active = SPATE_BACKEND_AUTO;
    self->has_frame_params = FALSE;
    gst_clear_object(&self->shared_cuda);
    GST_OBJECT_UNLOCK(self->element);
}

gboolean gst_spate_worker_should_follow(const GstSpateWorker *self, GstBuffer *input)
{
    GstObject *cuda = gst_spate_cuda_of_buffer(input);
    const GstSpateStream *stream = self->device->stream;
    return cuda && stream && cuda != stream->cuda &&
           gst_spate_device_allows(&self->device_settings, cuda);
}

gboolean gst_spate_worker_follow(GstSpateWorker *self, GstBuffer *input)
{
    GST_OBJECT_LOCK(self->element);
    gst_object_replace(&self->shared_cuda, gst_spate_cuda_of_buffer(input));
    GST_OBJECT_UNLOCK(self->element);
    self->device_settings.backend = SPATE_BACKEND_CUDA;
    close_device(self);
    return open_device(self);
}

gboolean gst_spate_worker_may_use_gpu(const GstSpateWorker *self)
{
    GST_OBJECT_LOCK(self->element);
    const spate_backend backend = self->active ? self->active : self->settings.backend;
    GST_OBJECT_UNLOCK(self->element);
    return backend != SPATE_BACKEND_CPU;
}

void gst_spate_worker_receive(GstSpateWorker *self, GstContext *context)
{
    GST_OBJECT_LOCK(self->element);
    gst_spate_cuda_receive(self->element, context, self->settings.cuda_device_id,
                           &self->shared_cuda);
    GST_OBJECT_UNLOCK(self->element);
}

gboolean gst_spate_worker_answer(const GstSpateWorker *self, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT)
        return FALSE;
    GST_OBJECT_LOCK(self->element);
    g_autoptr(GstObject) cuda = self->shared_cuda ? gst_object_ref(self->shared_cuda) : NULL;
    GST_OBJECT_UNLOCK(self->element);
    return gst_spate_cuda_answer(self->element, query, cuda);
}

/* As a player shows it: a file's first frame is at 0, whatever its timestamp. */
static double stream_seconds(const GstSegment *segment, const GstBuffer *buffer)
{
    guint64 time = buffer->pts;
    const gint sign =
        segment->format == GST_FORMAT_TIME
            ? gst_segment_to_stream_time_full(segment, GST_FORMAT_TIME, buffer->pts, &time)
            : 1;
    return GST_CLOCK_TIME_IS_VALID(time) ? sign * (double)time / GST_SECOND : 0;
}

spate_status gst_spate_worker_describe_call(GstSpateWorker *self, GstSpateJob *job,
                                            const GstSegment *segment, const GstVideoInfo *frames,
                                            spate_any_params *params, spate_call *call,
                                            spate_error *error)
{
    const GstBuffer *timed = job->out.buffer ? job->out.buffer : job->in[0].buffer;
    *params = self->frame_params;
    gst_spate_worker_fit_params(self, &job->in[0].view, params);
    if (frames) {
        SPATE_TRY(gst_spate_worker_fit_stills(self, frames, params, error));
        job->colorimetry = frames->colorimetry;
    }
    job->message = gst_spate_worker_new_message(self, segment, timed);
    *call = (spate_call){
        .context = self->device->context,
        .history = self->history,
        .params = params,
        .out = job->out.view,
        .report = job->message || self->op->warning ? gst_spate_worker_add_report(self, job) : NULL,
        .report_memory = self->device->context->kernel_memory,
        .time = stream_seconds(segment, timed),
    };
    for (int i = 0; i < SPATE_MAX_INPUTS; i++)
        call->in[i] = job->in[i].view;
    return SPATE_OK;
}
