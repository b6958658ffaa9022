#include "cli/operation/key_findings.h"

static gboolean must_find(const spate_key_params *params)
{
    return params->method == SPATE_KEY_METHOD_AUTO && params->key_color == SPATE_NO_COLOR &&
           params->screen_color == SPATE_NO_COLOR;
}

static gboolean take_message(GstMessage *message, gpointer data)
{
    key_findings *self = data;
    /* The element's warning of a frame with no screen gives way to one about the whole clip. */
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
        g_autoptr(GError) warning = NULL;
        gst_message_parse_warning(message, &warning, NULL);
        return must_find(self->params) &&
               g_error_matches(warning, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED);
    }
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_STATE_CHANGED) {
        GstState before = GST_STATE_VOID_PENDING;
        gst_message_parse_state_changed(message, &before, NULL, NULL);
        if (before == GST_STATE_NULL) /* a clip may be started again */
            *self = (key_findings){self->params};
    }
    if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ELEMENT)
        return FALSE;

    const GstStructure *frame = gst_message_get_structure(message);
    const char *color = gst_structure_get_string(frame, "screen-color");
    double coverage = 0;
    if (!gst_structure_get_double(frame, "coverage", &coverage))
        return FALSE;
    self->frames++;
    self->unkeyed += !color;
    if (color && (!*self->color || coverage > self->coverage)) {
        g_strlcpy(self->color, color, sizeof(self->color));
        gst_structure_get_double(frame, "screen-noise", &self->noise);
        self->coverage = coverage;
    }
    return TRUE;
}

void key_follow_clip(key_findings *findings, GstElement *element)
{
    g_object_set(element, "post-messages", TRUE, NULL);
    pipeline_listen(element, take_message, findings);
}

void key_report_clip(void *data, task *job, const char *prefix)
{
    const key_findings *findings = data;
    if (must_find(findings->params) && findings->unkeyed > 0) {
        g_autofree char *warning =
            findings->unkeyed == findings->frames
                ? g_strdup("no screen was found, so nothing is keyed; --key-color names one")
                : g_strdup_printf("no screen was found in %d of %d frames, so those are not keyed; "
                                  "--screen-color '%s' keys them too",
                                  findings->unkeyed, findings->frames, findings->color);
        g_autofree char *placed = g_strconcat(prefix, warning, NULL);
        task_warn(job, placed);
    }
    json_set_text(job->figures, "screen_color", *findings->color ? findings->color : NULL);
    json_object_set_double_member(job->figures, "coverage", round(findings->coverage * 1e3) / 1e3);
    json_object_set_double_member(job->figures, "screen_noise", round(findings->noise * 1e3) / 1e3);
}
