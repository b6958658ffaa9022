/* An element's frames in flight.
 *
 * A job whose buffers are all on the stream is finished as soon as it is queued. Any other stays in
 * a ring until the GPU is done with it. The host waits for one that is GST_SPATE_OVERLAP frames
 * old, which only keeps it from running ever further ahead. */
#include "core/context.h"
#include "io/pictures/color/video.h"
#include "worker.h"

static GstSpateJob *job_at(GstSpateWorker *self, guint index)
{
    return &self->jobs[(self->first_job + index) % GST_SPATE_JOBS];
}

static GstSpateFrame *input_at(GstSpateJob *job, guint index)
{
    return index < SPATE_MAX_INPUTS ? &job->in[index] : &job->more[index - SPATE_MAX_INPUTS];
}

GstSpateFrame *gst_spate_job_add_inputs(GstSpateJob *job, guint count)
{
    job->more_count = count;
    return job->more = g_new0(GstSpateFrame, count);
}

static void release_inputs(GstSpateJob *job)
{
    for (guint i = 0; i < SPATE_MAX_INPUTS + job->more_count; i++)
        gst_spate_frame_clear(input_at(job, i));
    g_clear_pointer(&job->more, g_free);
    job->more_count = 0;
}

static void clear_job(GstSpateJob *job)
{
    release_inputs(job);
    gst_spate_frame_clear(&job->out);
    g_clear_pointer(&job->message, gst_structure_free);
}

static void pop_job(GstSpateWorker *self)
{
    clear_job(job_at(self, 0));
    self->first_job = (self->first_job + 1) % GST_SPATE_JOBS;
    self->job_count--;
}

GstSpateJob *gst_spate_worker_new_job(GstSpateWorker *self)
{
    g_assert(self->job_count < GST_SPATE_JOBS);
    return memset(job_at(self, self->job_count), 0, sizeof(GstSpateJob));
}

void *gst_spate_worker_add_report(GstSpateWorker *self, GstSpateJob *job)
{
    job->report = (guint8 *)self->reports + (gsize)(job - self->jobs) * self->report_size;
    return memset(job->report, 0, self->report_size);
}

GstFlowReturn gst_spate_worker_submit(GstSpateWorker *self, GstSpateJob *job, spate_status status,
                                      const spate_error *error)
{
    spate_context *context = self->device->context;
    gboolean holds_input = FALSE;
    for (guint i = 0; i < SPATE_MAX_INPUTS + job->more_count; i++) {
        GstSpateFrame *input = input_at(job, i);
        if (input->is_on_stream)
            gst_spate_frame_clear(input);
        holds_input |= input->buffer != NULL;
    }
    const gboolean leaves_stream = job->out.buffer && !job->out.is_on_stream;
    job->is_urgent =
        (job->is_urgent && holds_input) || leaves_stream || job->message || !self->device->stream;
    job->is_finished = !holds_input && !job->report && !job->is_urgent;

    spate_error reason;
    if (status == SPATE_OK && !job->is_finished) {
        status = context->backend.mark(context, &job->call, &reason);
        error = &reason;
    }
    if (status == SPATE_OK) {
        self->job_count++;
        return GST_FLOW_OK;
    }
    spate_context_wait(context, 0, NULL);
    clear_job(job);
    if (status == SPATE_ERROR_CANCELLED)
        return GST_FLOW_FLUSHING;
    gst_spate_post_error(self->element, error);
    return GST_FLOW_ERROR;
}

GstStructure *gst_spate_worker_new_message(const GstSpateWorker *self, const GstSegment *segment,
                                           const GstBuffer *buffer)
{
    GST_OBJECT_LOCK(self->element);
    const gboolean posts = self->post_messages;
    GST_OBJECT_UNLOCK(self->element);
    if (!posts)
        return NULL;
    const GstClockTime running =
        segment->format == GST_FORMAT_TIME
            ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, buffer->pts)
            : GST_CLOCK_TIME_NONE;
    return gst_structure_new(GST_OBJECT_NAME(gst_element_get_factory(self->element)), "timestamp",
                             G_TYPE_UINT64, buffer->pts, "duration", G_TYPE_UINT64,
                             buffer->duration, "running-time", G_TYPE_UINT64, running, NULL);
}

static void add_counts(GstStructure *message, const char *name, const uint32_t *counts, int length)
{
    GValue array = G_VALUE_INIT;
    gst_value_array_init(&array, (guint)length);
    for (int i = 0; i < length; i++) {
        GValue count = G_VALUE_INIT;
        g_value_set_uint(g_value_init(&count, G_TYPE_UINT), counts[i]);
        gst_value_array_append_and_take_value(&array, &count);
    }
    gst_structure_take_value(message, name, &array);
}

static void add_field(const GstSpateJob *job, const spate_report_field *field)
{
    const void *value = (const guint8 *)job->report + field->offset;
    if (field->type == SPATE_FIELD_COUNTS) {
        add_counts(job->message, field->name, value, field->length);
    } else if (field->type == SPATE_FIELD_NUMBER) {
        gst_structure_set(job->message, field->name, G_TYPE_DOUBLE, *(const double *)value, NULL);
    } else if (field->type == SPATE_FIELD_COLOR) {
        const int color = *(const int *)value;
        const int srgb = color < 0 ? color : video_color_to_hex(color, &job->colorimetry);
        gst_structure_set(job->message, field->name, G_TYPE_STRING,
                          spate_option_print_color((spate_color_text){0}, srgb), NULL);
    } else {
        gst_structure_set(job->message, field->name, G_TYPE_DOUBLE, (double)*(const float *)value,
                          NULL);
    }
}

static void read_report(GstSpateWorker *self, GstSpateJob *job)
{
    const spate_op *op = self->op;
    const char *warning = op->warning ? op->warning(job->report, &self->frame_params) : NULL;
    if (warning && warning != self->warning)
        GST_ELEMENT_WARNING(self->element, STREAM, FAILED, ("%s", warning), (NULL));
    self->warning = warning;
    if (!job->message)
        return;
    for (const spate_report_field *field = op->report_fields; field->name; field++)
        add_field(job, field);
    gst_element_post_message(
        self->element,
        gst_message_new_element(GST_OBJECT(self->element), g_steal_pointer(&job->message)));
}

static spate_status finish_job(GstSpateWorker *self, GstSpateJob *job, spate_error *error)
{
    spate_context *context = self->device->context;
    if (job->is_finished)
        return SPATE_OK;
    SPATE_TRY(context->backend.wait_for(context, job->call, error));
    job->is_finished = TRUE;
    release_inputs(job);
    if (job->report && self->inspect)
        return self->inspect(job->report, error);
    if (job->report)
        read_report(self, job);
    return SPATE_OK;
}

/* Removes jobs that have no output left, waiting for those that are older than the last `kept`. */
static spate_status retire(GstSpateWorker *self, guint kept, spate_error *error)
{
    while (self->job_count > 0) {
        GstSpateJob *oldest = job_at(self, 0);
        if (oldest->out.buffer ||
            (self->job_count <= kept && !oldest->is_finished && !oldest->is_urgent))
            break;
        SPATE_TRY(finish_job(self, oldest, error));
        pop_job(self);
    }
    return SPATE_OK;
}

static spate_status take_output(GstSpateWorker *self, guint delay, GstBuffer **output,
                                spate_error *error)
{
    guint held = 0, oldest = 0;
    for (guint i = self->job_count; i-- > 0;)
        if (job_at(self, i)->out.buffer)
            held++, oldest = i;
    if (held > delay) {
        GstSpateJob *job = job_at(self, oldest);
        for (guint i = 0; job->is_urgent && i <= oldest; i++)
            SPATE_TRY(finish_job(self, job_at(self, i), error));
        *output = gst_buffer_ref(job->out.buffer);
        gst_spate_frame_clear(&job->out);
    }
    return retire(self, MAX(delay, GST_SPATE_OVERLAP), error);
}

static GstFlowReturn flow_of(GstSpateWorker *self, spate_status status, const spate_error *error)
{
    if (status == SPATE_OK)
        return GST_FLOW_OK;
    gst_spate_post_error(self->element, error);
    gst_spate_worker_discard_jobs(self);
    return GST_FLOW_ERROR;
}

GstFlowReturn gst_spate_worker_take_output(GstSpateWorker *self, guint delay, GstBuffer **output)
{
    spate_error error;
    *output = NULL;
    const GstFlowReturn flow = flow_of(self, take_output(self, delay, output, &error), &error);
    if (flow != GST_FLOW_OK)
        gst_clear_buffer(output);
    return flow;
}

GstFlowReturn gst_spate_worker_finish_jobs(GstSpateWorker *self)
{
    spate_error error;
    return flow_of(self, retire(self, 0, &error), &error);
}

void gst_spate_worker_discard_jobs(GstSpateWorker *self)
{
    if (self->job_count > 0)
        spate_context_wait(self->device->context, 0, NULL);
    while (self->job_count > 0)
        pop_job(self);
}
