#include "filter_private.h"

/* What video decoders assume when the caps give no rate. */
#define DEFAULT_FRAME_DURATION (GST_SECOND / 25)

static GstSpateJob *job_at(GstSpateFilterPrivate *priv, guint index)
{
    return &priv->jobs[(priv->first_job + index) % G_N_ELEMENTS(priv->jobs)];
}

static GstBuffer *close_job(GstSpateJob *job)
{
    gst_buffer_unref(gst_spate_frame_unmap(&job->in));
    return gst_spate_frame_unmap(&job->out);
}

/* Takes both buffers. */
static gboolean open_job(GstSpateFilter *self, GstSpateJob *job, GstBuffer *input,
                         GstBuffer *output)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    if (!gst_spate_frame_map(&job->in, priv->base->device, &priv->in_info, input, GST_MAP_READ)) {
        GST_ELEMENT_ERROR(self, STREAM, FORMAT,
                          ("A buffer of %" G_GSIZE_FORMAT
                           " bytes, with its metas, is not the %dx%d "
                           "%s frame that the caps describe",
                           gst_buffer_get_size(input), priv->in_info.width, priv->in_info.height,
                           GST_VIDEO_INFO_NAME(&priv->in_info)),
                          (NULL));
    } else if (!gst_spate_frame_map(&job->out, priv->base->device, &priv->out_info, output,
                                    GST_MAP_WRITE)) {
        gst_spate_frame_unmap(&job->in);
        GST_ELEMENT_ERROR(self, RESOURCE, WRITE, ("Cannot map an output buffer"), (NULL));
    } else {
        return TRUE;
    }
    gst_buffer_unref(input);
    gst_buffer_unref(output);
    return FALSE;
}

GstFlowReturn gst_spate_filter_start_job(GstSpateFilter *self, GstBuffer *input)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    const GstSpateFilterClass *klass = GST_SPATE_FILTER_GET_CLASS(self);

    const void *params = gst_spate_filter_call_params(self);
    if (!params) {
        gst_buffer_unref(input);
        return GST_FLOW_ERROR;
    }
    GstBuffer *output = NULL;
    const GstFlowReturn flow = GST_BASE_TRANSFORM_GET_CLASS(self)->prepare_output_buffer(
        GST_BASE_TRANSFORM(self), input, &output);
    if (flow != GST_FLOW_OK) {
        if (flow == GST_FLOW_ERROR)
            GST_ELEMENT_ERROR(self, RESOURCE, NO_SPACE_LEFT, ("Cannot allocate an output buffer"),
                              (NULL));
        gst_buffer_unref(input);
        return flow;
    }
    GstSpateJob *job = job_at(priv, priv->job_count);
    if (!open_job(self, job, input, output))
        return GST_FLOW_ERROR;

    job->posts = gst_spate_transform_posts(priv->base);
    const GstSpateCall call = {
        self,
        priv->base->device->context,
        priv->history,
        &job->in.image,
        &job->out.image,
        params,
        job->posts || klass->inspect
            ? (guint8 *)priv->reports + (gsize)(job - priv->jobs) * klass->report_size
            : NULL,
        GST_VIDEO_FRAME_IS_INTERLACED(&job->in.mapping),
        priv->stills_serial,
    };
    job->report = call.report;

    spate_error error;
    if (klass->process(&call, &error) != SPATE_OK) {
        gst_spate_post_error(GST_ELEMENT(self), &error);
        gst_buffer_unref(close_job(job));
        return GST_FLOW_ERROR;
    }
    priv->job_count++;
    return GST_FLOW_OK;
}

static GstBuffer *pop_job(GstSpateFilterPrivate *priv)
{
    GstBuffer *output = close_job(job_at(priv, 0));
    priv->first_job = (priv->first_job + 1) % G_N_ELEMENTS(priv->jobs);
    priv->job_count--;
    return output;
}

static void read_report(GstSpateFilter *self, const GstSpateJob *job)
{
    const GstSpateFilterClass *klass = GST_SPATE_FILTER_GET_CLASS(self);
    if (klass->inspect)
        klass->inspect(self, job->report, GST_SPATE_TRANSFORM(self)->frame_params);
    if (!job->posts)
        return;

    GstStructure *message =
        gst_spate_transform_new_message(GST_SPATE_TRANSFORM(self), job->out.mapping.buffer);
    klass->fill_message(message, job->report, &gst_spate_filter_private(self)->in_info);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), message));
}

GstFlowReturn gst_spate_filter_finish_job(GstSpateFilter *self, GstBuffer **output)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    spate_error error;
    if (spate_context_wait(priv->base->device->context, (int)priv->job_count - 1, &error) !=
        SPATE_OK) {
        gst_spate_post_error(GST_ELEMENT(self), &error);
        gst_spate_filter_discard(self);
        return GST_FLOW_ERROR;
    }
    read_report(self, job_at(priv, 0));
    *output = pop_job(priv);
    return GST_FLOW_OK;
}

void gst_spate_filter_drain(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    while (priv->job_count > 0) {
        GstBuffer *output = NULL;
        GstFlowReturn flow = gst_spate_filter_finish_job(self, &output);
        if (flow == GST_FLOW_OK)
            flow = gst_pad_push(GST_BASE_TRANSFORM_SRC_PAD(self), output);
        if (flow != GST_FLOW_OK) {
            priv->drain_flow = flow;
            gst_spate_filter_discard(self);
        }
    }
}

void gst_spate_filter_discard(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    if (priv->job_count > 0)
        spate_context_wait(priv->base->device->context, 0, NULL);
    while (priv->job_count > 0)
        gst_buffer_unref(pop_job(priv));
}

void gst_spate_filter_update_delay(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    const GstVideoInfo *info = &priv->in_info;

    GST_OBJECT_LOCK(self);
    priv->delay = priv->frame_delay < 0 ? priv->auto_delay : (guint)priv->frame_delay;
    const GstClockTime latency =
        info->fps_n > 0
            ? gst_util_uint64_scale_int_ceil(priv->delay * GST_SECOND, info->fps_d, info->fps_n)
            : priv->delay * DEFAULT_FRAME_DURATION;
    const gboolean changed = latency != priv->latency;
    priv->latency = latency;
    GST_OBJECT_UNLOCK(self);

    if (changed)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}
