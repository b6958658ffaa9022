#include "cli/media/pipeline.h"

#include <gst/video/gstvideofilter.h>

#include "io/option_text.h"

#define POLL_INTERVAL (100 * GST_MSECOND)

/* All pipelines share the first CUDA context, since making one takes longer than filtering a
 * file. */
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

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the chain's bins. */
static void add_element(const GValue *item, gpointer list)
{
    GstElement *element = g_value_get_object(item);
    if (!GST_IS_BIN(element)) {
        g_ptr_array_add(list, gst_object_ref(element));
        return;
    }
    g_autoptr(GstIterator) children = gst_bin_iterate_sorted(GST_BIN(element));
    while (gst_iterator_foreach(children, add_element, list) == GST_ITERATOR_RESYNC)
        gst_iterator_resync(children);
}

GPtrArray *pipeline_elements(GstElement *bin)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(gst_object_unref);
    g_auto(GValue) whole = G_VALUE_INIT;
    g_value_set_object(g_value_init(&whole, GST_TYPE_ELEMENT), bin);
    add_element(&whole, list);
    return list;
}

const char *pipeline_kind_of(GstElement *element)
{
    GstElementFactory *factory = gst_element_get_factory(element);
    return factory ? GST_OBJECT_NAME(factory) : GST_OBJECT_NAME(element);
}

GstElement *pipeline_make(const char *name, GError **error)
{
    pipeline_init();
    GstElement *element = gst_element_factory_make(name, NULL);
    if (!element)
        set_failure(error, "GStreamer cannot find %s: set GST_PLUGIN_PATH", name);
    return element;
}

void pipeline_set_options(gpointer element, const spate_schema *schema, const void *params)
{
    for (const spate_option *option = schema->options; option->name; option++) {
        const double value = spate_option_get(option, params);
        g_autofree char *list =
            spate_option_is_list(option) ? spate_option_print_list(option, params) : NULL;
        if (option->type == SPATE_OPTION_FLOAT || option->type == SPATE_OPTION_NUMBER)
            g_object_set(element, option->name, value, NULL);
        else if (option->type == SPATE_OPTION_TEXT)
            g_object_set(element, option->name, *spate_option_text(option, params), NULL);
        else if (option->type == SPATE_OPTION_COLOR)
            g_object_set(element, option->name,
                         spate_option_print_color((spate_color_text){0}, (int)value), NULL);
        else if (spate_option_is_list(option))
            g_object_set(element, option->name, list, NULL);
        else if (!spate_option_is_file(option))
            g_object_set(element, option->name, (gint)value, NULL);
    }
}

static gboolean is_spates(GObject *element)
{
    return g_object_class_find_property(G_OBJECT_GET_CLASS(element), "active-backend") != NULL;
}

static void apply_settings(gpointer element, gpointer data)
{
    if (!is_spates(element))
        return;
    const spate_context_params *settings = &((task *)data)->settings;
    gint backend = 0, device = 0, threads = 0, kernels = 0;
    g_object_get(element, "backend", &backend, "cuda-device-id", &device, "threads", &threads,
                 "kernels", &kernels, NULL);
    /* Keep the settings that the chain gives explicitly. */
    if (backend == SPATE_BACKEND_AUTO && kernels == SPATE_KERNELS_FASTEST)
        g_object_set(element, "backend", settings->backend, "kernels", settings->kernels, NULL);
    g_object_set(element, "cuda-device-id", device >= 0 ? device : settings->cuda_device_id,
                 "threads", threads ? threads : settings->threads, NULL);
}

static void note_backend(gpointer element, gpointer data)
{
    task *job = data;
    if (is_spates(element) && job->backend != SPATE_BACKEND_CUDA)
        g_object_get(element, "active-backend", &job->backend, NULL);
}

/* Returns the bit depth of the element's input, or 0. */
static int depth_at(GstElement *element)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
    g_autoptr(GstCaps) caps = pad ? gst_pad_get_current_caps(pad) : NULL;
    const GstStructure *form = caps ? gst_caps_get_structure(caps, 0) : NULL;
    GstVideoInfo info;
    return form && gst_structure_has_name(form, "video/x-raw") &&
                   gst_video_info_from_caps(&info, caps)
               ? (int)GST_VIDEO_INFO_COMP_DEPTH(&info, 0)
               : 0;
}

/* Warns of a filter that forced deep samples down to 8 bits. Caps filters and Spate's own elements
 * are left out, since they lose depth only when asked to. */
static void warn_of_lost_depth(const GPtrArray *elements, task *job)
{
    for (guint i = elements->len; i-- > 1;) {
        GstElement *element = elements->pdata[i - 1];
        const char *kind = pipeline_kind_of(element);
        if (depth_at(elements->pdata[i]) <= 8 || depth_at(element) != 8 ||
            !g_str_equal(pipeline_kind_of(elements->pdata[i]), "videoconvert") ||
            is_spates(G_OBJECT(element)) || !GST_IS_VIDEO_FILTER(element))
            continue;
        g_autofree char *warning =
            g_strdup_printf("in the chain, %s takes only 8 bits of its samples", kind);
        task_warn(job, warning);
    }
}

/* Names an element as the user wrote it. */
static char *describe_element(GstElement *element)
{
    g_autoptr(GstCaps) caps = NULL;
    if (g_str_equal(pipeline_kind_of(element), "capsfilter"))
        g_object_get(element, "caps", &caps, NULL);
    return caps ? gst_caps_to_string(caps) : g_strdup(pipeline_kind_of(element));
}

/* Names the element that refused the frames: the last that cannot take them in any format.
 * GStreamer itself blames the source. */
static gboolean fail_to_negotiate(GstElement *pipeline, GError **error)
{
    g_autoptr(GPtrArray) elements = pipeline_elements(pipeline);
    g_autoptr(GstPad) source =
        gst_element_get_static_pad(elements->pdata[elements->len - 1], "src");
    g_autoptr(GstCaps) given = source ? gst_pad_get_current_caps(source) : NULL;
    GstVideoInfo info;
    for (guint i = 0; given && gst_video_info_from_caps(&info, given) && i < elements->len; i++) {
        g_autoptr(GstCaps) any_format = gst_caps_copy(given);
        gst_structure_remove_fields(gst_caps_get_structure(any_format, 0), "format", "colorimetry",
                                    "chroma-site", NULL);
        g_autoptr(GstPad) pad = gst_element_get_static_pad(elements->pdata[i], "sink");
        g_autoptr(GstCaps) taken = pad ? gst_pad_query_caps(pad, any_format) : NULL;
        g_autofree char *name = describe_element(elements->pdata[i]);
        if (taken && gst_caps_is_empty(taken))
            return FAIL(error,
                        "in the chain, %s cannot take frames of %dx%d at %g a second; put "
                        "videoscale or videorate before it",
                        name, info.width, info.height, (double)info.fps_n / info.fps_d);
    }
    return FAIL(error,
                "the chain's elements cannot agree on a format; put videoconvert, videoscale "
                "or videorate between them");
}

static gboolean fail_from(GstElement *pipeline, GstMessage *message, GError **error)
{
    g_autoptr(GError) reason = NULL;
    g_autofree char *debug = NULL;
    gst_message_parse_error(message, &reason, &debug);
    const GstStructure *details = NULL;
    gst_message_parse_error_details(message, &details);
    gint flow = GST_FLOW_OK;
    if (details && gst_structure_get_int(details, "flow-return", &flow))
        return flow == GST_FLOW_NOT_NEGOTIATED
                   ? fail_to_negotiate(pipeline, error)
                   : FAIL(error, "an element of the chain stopped without saying why");
    if (g_error_matches(reason, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION) ||
        g_str_has_prefix(GST_MESSAGE_SRC_NAME(message), OWN_PREFIX))
        return fail_to_negotiate(pipeline, error);

    /* The last line of the debug text often has the cause that the message lacks. */
    const char *detail = debug ? strrchr(debug, '\n') : NULL;
    const gboolean adds = detail && !g_str_equal(detail + 1, reason->message);
    const gboolean is_ours = !debug || is_spates(G_OBJECT(message->src));
    return FAIL(error, "%s%s%s%s%s%s", is_ours ? "" : pipeline_kind_of(GST_ELEMENT(message->src)),
                is_ours ? "" : ": ", reason->message, adds ? " (" : "", adds ? detail + 1 : "",
                adds ? ")" : "");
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
    /* Skip the warning about refused caps, because a better error follows it. */
    if (!g_error_matches(warning, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT))
        task_warn(job, warning->message);
}

typedef struct listener {
    message_fn *take;
    gpointer data;
} listener;

void pipeline_listen(GstElement *element, message_fn *take, gpointer data)
{
    const listener given = {take, data};
    g_object_set_data_full(G_OBJECT(element), "spate-listener", g_memdup2(&given, sizeof(given)),
                           g_free);
}

static gboolean is_taken(GstMessage *message)
{
    const listener *own =
        message->src ? g_object_get_data(G_OBJECT(message->src), "spate-listener") : NULL;
    return own && own->take(message, own->data);
}

static void ask_for_results(gpointer element, gpointer data)
{
    if (g_str_equal(pipeline_kind_of(element), "spatekernel"))
        g_object_set(element, "post-messages", TRUE, NULL);
}

static gboolean add_result(GQuark name, const GValue *value, gpointer frame)
{
    if (G_VALUE_HOLDS_DOUBLE(value))
        json_object_set_double_member(frame, g_quark_to_string(name), g_value_get_double(value));
    return TRUE;
}

static void keep_results(GstMessage *message, JsonArray *results)
{
    if (!results || !gst_message_has_name(message, "spatekernel"))
        return;
    g_autoptr(JsonObject) frame = json_object_new();
    gst_structure_foreach(gst_message_get_structure(message), add_result, frame);
    if (json_object_get_size(frame) > 0)
        json_array_add_object_element(results, g_steal_pointer(&frame));
}

static void show_progress(GstElement *pipeline, task *job)
{
    gint64 position = 0, duration = 0;
    if (gst_element_query_position(pipeline, GST_FORMAT_TIME, &position) &&
        gst_element_query_duration(pipeline, GST_FORMAT_TIME, &duration) && duration > 0)
        report_progress(job->reporter, MIN((double)position / (double)duration, 1));
}

/* Whether an element has taken EOS without passing it on. One with no thread of its own pushes EOS
 * downstream before its sink pad stores it. */
static gboolean drops_end(GstElement *element)
{
    g_autoptr(GstPad) in = gst_element_get_static_pad(element, "sink");
    g_autoptr(GstPad) out = gst_element_get_static_pad(element, "src");
    if (!in || !out || element->numsinkpads > 1 || gst_pad_get_task_state(out) != GST_TASK_STOPPED)
        return FALSE;
    g_autoptr(GstEvent) taken = gst_pad_get_sticky_event(in, GST_EVENT_EOS, 0);
    g_autoptr(GstEvent) given = gst_pad_get_sticky_event(out, GST_EVENT_EOS, 0);
    return taken && !given;
}

static gboolean can_end(GstElement *pipeline, GError **error)
{
    g_autoptr(GPtrArray) elements = pipeline_elements(pipeline);
    for (guint i = 0; i < elements->len; i++)
        if (drops_end(elements->pdata[i]))
            return FAIL(error,
                        "in the chain, %s drops the end of the stream, so it would never finish; "
                        "leave it out, or change its properties",
                        pipeline_kind_of(elements->pdata[i]));
    return TRUE;
}

static gboolean wait_for_end(GstElement *pipeline, task *job, gboolean started, JsonArray *results,
                             GError **error)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    while (!interrupted()) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop(bus, started ? POLL_INTERVAL : 0);
        if (!message && !started)
            return FAIL(error, "the pipeline did not start");
        if (!message && !can_end(pipeline, error))
            return FALSE;
        if (message && is_taken(message))
            continue;
        switch (message ? GST_MESSAGE_TYPE(message) : GST_MESSAGE_UNKNOWN) {
        case GST_MESSAGE_EOS:
            return TRUE;
        case GST_MESSAGE_ERROR:
            return fail_from(pipeline, message, error);
        case GST_MESSAGE_WARNING:
            pass_on_warning(message, job);
            break;
        case GST_MESSAGE_HAVE_CONTEXT:
            share_context(message);
            break;
        case GST_MESSAGE_UNKNOWN:
        case GST_MESSAGE_ELEMENT:
            if (message)
                keep_results(message, results);
            if (!job->item->input)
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
    g_autoptr(GPtrArray) elements = pipeline_elements(pipeline);
    g_ptr_array_foreach(elements, apply_settings, job);
    g_autoptr(JsonArray) results = job->options->json ? json_array_new() : NULL;
    if (results)
        g_ptr_array_foreach(elements, ask_for_results, NULL);
    G_LOCK(shared_context);
    if (shared_context)
        gst_element_set_context(pipeline, shared_context);
    G_UNLOCK(shared_context);

    const gboolean started =
        gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
    const gboolean done = wait_for_end(pipeline, job, started, results, error);
    g_ptr_array_foreach(elements, note_backend, job);
    warn_of_lost_depth(elements, job);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    /* Only now, since the pipeline's threads set figures too. */
    if (results && json_array_get_length(results) > 0)
        json_object_set_array_member(job->figures, "results", g_steal_pointer(&results));
    return done;
}
