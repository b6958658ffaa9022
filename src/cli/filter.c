#include "cli/filter.h"

#include "cli/video.h"

typedef struct invocation {
    const filter *filter;
    const void *params;
} invocation;

spate_format grey_result(const picture *source, const void *params)
{
    return picture_sample_bytes(source) == 1 ? SPATE_FORMAT_GRAY8 : SPATE_FORMAT_GRAY16;
}

gboolean task_read_picture(task *job, picture *source, GError **error)
{
    if (!picture_read(source, job->item->input, error))
        return FALSE;
    if (source->warning)
        report_warning(job->report, job->item, source->warning);
    return TRUE;
}

gboolean task_write_picture(task *job, const picture *result, GError **error)
{
    task_set_size(job, result->image.width, result->image.height);
    return picture_write(result, job->partial_path, job->output_type, error);
}

static gboolean filter_picture(task *job, gpointer data, GError **error)
{
    const invocation *call = data;
    g_auto(picture) source = {0};
    g_auto(picture) result = {0};
    spate_context *context = NULL;
    if (!task_read_picture(job, &source, error) ||
        !picture_init(&result, call->filter->result_format(&source, call->params),
                      (guint32)source.image.width, (guint32)source.image.height, error) ||
        !(context = task_context(job, error)))
        return FALSE;

    spate_error reason;
    if (call->filter->apply(job, context, &source.image, &result.image, call->params, &reason))
        return FAIL(error, "%s", reason.message);
    if (picture_channels(&result) > 1)
        result.profile = g_steal_pointer(&source.profile);
    picture_clear(&source);
    return task_write_picture(job, &result, error);
}

static void set_properties(GstElement *element, const invocation *call)
{
    for (const spate_option *option = call->filter->schema->options; option->name; option++) {
        const double value = spate_option_get(option, call->params);
        if (option->type == SPATE_OPTION_FLOAT)
            g_object_set(element, option->name, value, NULL);
        else
            g_object_set(element, option->name, (gint)value, NULL);
    }
}

static gboolean filter_video(task *job, gpointer data, GError **error)
{
    const invocation *call = data;
    pipeline_init();
    GstElement *element = gst_element_factory_make(call->filter->element, NULL);
    if (!element)
        return FAIL(error, "GStreamer cannot find %s: set GST_PLUGIN_PATH", call->filter->element);
    set_properties(element, call);
    return video_filter(job, element, error);
}

int filter_run(const filter *self, const command *subcommand, int argc, char **argv)
{
    g_autofree void *params = g_malloc(self->schema->size);
    g_auto(flags) options = {0};
    if (!flags_parse(&options, subcommand, argc, argv, self->schema, params))
        return EXIT_USAGE;
    return batch_run(subcommand, &options, options.operands[0], options.operands[1], filter_picture,
                     filter_video, &(invocation){self, params});
}
