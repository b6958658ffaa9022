#include "cli/pipeline.h"

#define POLL_INTERVAL (100 * GST_MSECOND)

/* Making a CUDA context takes longer than filtering a file, so all pipelines share the first. */
static GstContext *shared_context;
G_LOCK_DEFINE_STATIC(shared_context);

void pipeline_init(void)
{
    static gsize done;
    if (!g_once_init_enter(&done))
        return;
    gst_init(NULL, NULL);
    g_autofree char *plugins = beside_library("gstreamer-1.0");
    gst_registry_scan_path(gst_registry_get(), plugins);
    g_once_init_leave(&done, TRUE);
}

GstElement *pipeline_parse(const char *description, GError **error)
{
    pipeline_init();
    return gst_parse_bin_from_description_full(description, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS,
                                               error);
}

GstElement *pipeline_make(const char *name, GError **error)
{
    pipeline_init();
    GstElement *element = gst_element_factory_make(name, NULL);
    if (!element)
        set_failure(error, "GStreamer cannot find %s: set GST_PLUGIN_PATH", name);
    return element;
}

void pipeline_set_options(GstElement *element, const spate_schema *schema, const void *params)
{
    for (const spate_option *option = schema->options; option->name; option++) {
        const double value = spate_option_get(option, params);
        if (option->type == SPATE_OPTION_FLOAT || option->type == SPATE_OPTION_NUMBER)
            g_object_set(element, option->name, value, NULL);
        else if (option->type == SPATE_OPTION_TEXT)
            g_object_set(element, option->name, *spate_option_text(option, params), NULL);
        else if (option->type == SPATE_OPTION_COLOR)
            g_object_set(element, option->name,
                         spate_option_print_color((spate_color_text){0}, (int)value), NULL);
        else if (option->type != SPATE_OPTION_IMAGE)
            g_object_set(element, option->name, (gint)value, NULL);
    }
}

void pipeline_fail(GstElement *element, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GError) error =
        g_error_new_valist(GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, format, arguments);
    va_end(arguments);
    gst_element_post_message(element, gst_message_new_error(GST_OBJECT(element), error, NULL));
}

static GObject *spate_element(const GValue *item)
{
    GObject *element = g_value_get_object(item);
    return g_object_class_find_property(G_OBJECT_GET_CLASS(element), "active-backend") ? element
                                                                                       : NULL;
}

static void apply_settings(const GValue *item, gpointer data)
{
    GObject *element = spate_element(item);
    if (!element)
        return;
    const spate_context_params *settings = &((task *)data)->settings;
    gint backend = 0, device = 0, threads = 0;
    g_object_get(element, "backend", &backend, "cuda-device-id", &device, "threads", &threads,
                 NULL);
    g_object_set(element, "backend",
                 backend != SPATE_BACKEND_AUTO ? backend : (gint)settings->backend,
                 "cuda-device-id", device >= 0 ? device : settings->cuda_device_id, "threads",
                 threads ? threads : settings->threads, NULL);
}

static void note_backend(const GValue *item, gpointer data)
{
    GObject *element = spate_element(item);
    task *job = data;
    if (element && job->backend != SPATE_BACKEND_CUDA)
        g_object_get(element, "active-backend", &job->backend, NULL);
}

static void for_each_element(GstElement *pipeline, GstIteratorForeachFunction visit, task *job)
{
    g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(GST_BIN(pipeline));
    while (gst_iterator_foreach(elements, visit, job) == GST_ITERATOR_RESYNC)
        gst_iterator_resync(elements);
}

/* The last line of the debug text often has the cause that the message lacks. */
static gboolean fail_from(GstMessage *message, GError **error)
{
    g_autoptr(GError) reason = NULL;
    g_autofree char *debug = NULL;
    gst_message_parse_error(message, &reason, &debug);
    const char *detail = debug ? strrchr(debug, '\n') : NULL;
    if (detail && !g_str_equal(detail + 1, reason->message))
        return FAIL(error, "%s (%s)", reason->message, detail + 1);
    return FAIL(error, "%s", reason->message);
}

static void share_context(GstMessage *message)
{
    g_autoptr(GstContext) context = NULL;
    gst_message_parse_have_context(message, &context);
    G_LOCK(shared_context);
    if (!shared_context && gst_context_has_context_type(context, "gst.cuda.context"))
        shared_context = g_steal_pointer(&context);
    G_UNLOCK(shared_context);
}

static void pass_on_warning(GstMessage *message, task *job)
{
    g_autoptr(GError) warning = NULL;
    gst_message_parse_warning(message, &warning, NULL);
    task_warn(job, warning->message);
}

static void show_progress(GstElement *pipeline, task *job)
{
    gint64 position = 0, duration = 0;
    if (gst_element_query_position(pipeline, GST_FORMAT_TIME, &position) &&
        gst_element_query_duration(pipeline, GST_FORMAT_TIME, &duration) && duration > 0)
        report_progress(job->report, MIN((double)position / (double)duration, 1));
}

static gboolean wait_for_end(GstElement *pipeline, task *job, gboolean started, GError **error)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    while (!interrupted()) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop(bus, started ? POLL_INTERVAL : 0);
        if (!message && !started)
            return FAIL(error, "the pipeline did not start");
        switch (message ? GST_MESSAGE_TYPE(message) : GST_MESSAGE_UNKNOWN) {
        case GST_MESSAGE_EOS:
            return TRUE;
        case GST_MESSAGE_ERROR:
            return fail_from(message, error);
        case GST_MESSAGE_WARNING:
            pass_on_warning(message, job);
            break;
        case GST_MESSAGE_HAVE_CONTEXT:
            share_context(message);
            break;
        case GST_MESSAGE_UNKNOWN:
        case GST_MESSAGE_ELEMENT:
            if (job->item->video)
                show_progress(pipeline, job);
            break;
        default:
            break;
        }
    }
    return FAIL(error, "interrupted");
}

gboolean pipeline_run(GstElement *pipeline, task *job, GError **error)
{
    for_each_element(pipeline, apply_settings, job);
    G_LOCK(shared_context);
    if (shared_context)
        gst_element_set_context(pipeline, shared_context);
    G_UNLOCK(shared_context);

    const gboolean started =
        gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
    const gboolean done = wait_for_end(pipeline, job, started, error);
    for_each_element(pipeline, note_backend, job);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return done;
}
