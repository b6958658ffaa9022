#include <gst/app/app.h>

#include "cli/filter.h"
#include "cli/video.h"
#include "files/picture_frame.h"

static gboolean append_direction(const GMatchInfo *match, GString *result, gpointer data)
{
    g_autofree char *text = g_match_info_fetch(match, 0), *method = g_match_info_fetch(match, 1);
    g_string_append(result, text);

    g_autoptr(GstElement) flip = gst_element_factory_make("videoflip", NULL);
    if (flip) {
        gint direction = 0;
        gst_util_set_object_arg(gst_object_ref_sink(flip), "method", method);
        g_object_get(flip, "video-direction", &direction, NULL);
        g_string_append_printf(result, " video-direction=%d", direction);
    }
    return FALSE;
}

/* In GStreamer 1.22.0, which Debian 12 has, the default of videoflip's video-direction silently
 * undoes a method that was given in a description. So give both. */
static char *mend_videoflip(const char *chain)
{
    pipeline_init();
    g_autoptr(GRegex) method = g_regex_new(
        "\\bvideoflip\\s(?:[^!]*\\s)?method\\s*=\\s*\"?([\\w-]+)\"?", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(method, chain, -1, 0, 0, append_direction, NULL, NULL);
}

/* The converters also let the user's chain start or end with caps. */
static GstElement *parse_chain(const char *chain, GError **error)
{
    g_autofree char *description =
        g_strdup_printf("videoconvert dither=none ! %s ! videoconvert dither=none", chain);
    return pipeline_parse(description, error);
}

static GstElement *new_source(const picture *source)
{
    GstVideoInfo info = picture_video_info(source);
    info.fps_n = info.fps_d = 1;
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
    return gst_element_factory_make_full("appsrc", "caps", caps, "format", GST_FORMAT_TIME, NULL);
}

/* The frame is queued when the source first asks, since it refuses data until it has started. */
static void feed(GstAppSrc *element, guint length, gpointer data)
{
    GstBuffer *frame = picture_wrap(data);
    GST_BUFFER_PTS(frame) = 0;
    GST_BUFFER_DURATION(frame) = GST_SECOND;
    gst_app_src_push_buffer(element, frame);
    gst_app_src_end_of_stream(element);
}

static GstElement *new_sink(void)
{
    g_autoptr(GstCaps) caps = picture_caps();
    return gst_element_factory_make_full("appsink", "caps", caps, "sync", FALSE, NULL);
}

static GstFlowReturn keep_first(GstAppSink *sink, gpointer data)
{
    GstSample **first = data;
    g_autoptr(GstSample) sample = gst_app_sink_pull_sample(sink);
    if (!*first)
        *first = g_steal_pointer(&sample);
    return GST_FLOW_OK;
}

static gboolean picture_from_sample(picture *result, GstSample *sample, GError **error)
{
    GstVideoInfo info;
    GstVideoFrame frame;
    if (!sample || !gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
        !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ))
        return FAIL(error, "the chain gave no frame");

    const gboolean made = picture_from_frame(result, &frame, error);
    gst_video_frame_unmap(&frame);
    return made;
}

static gboolean run_picture(task *job, gpointer chain, GError **error)
{
    g_auto(picture) source = {0};
    GstElement *elements = NULL;
    if (!task_read_picture(job, &source, error) || !(elements = parse_chain(chain, error)))
        return FALSE;

    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    g_autoptr(GstSample) sample = NULL;
    GstElement *head = new_source(&source), *tail = new_sink();
    gst_bin_add_many(GST_BIN(pipeline), head, elements, tail, NULL);
    gst_app_src_set_callbacks(GST_APP_SRC(head), &(GstAppSrcCallbacks){.need_data = feed}, &source,
                              NULL);
    gst_app_sink_set_callbacks(GST_APP_SINK(tail), &(GstAppSinkCallbacks){.new_sample = keep_first},
                               &sample, NULL);
    if (!gst_element_link_many(head, elements, tail, NULL))
        return FAIL(error, "the chain cannot take this picture, or does not give raw video");

    g_auto(picture) result = {0};
    if (!pipeline_run(pipeline, job, error) || !picture_from_sample(&result, sample, error))
        return FALSE;
    picture_inherit(&result, &source);
    picture_collapse_grey(&result);
    return task_write_picture(job, &result, error);
}

static gboolean run_video(task *job, gpointer chain, GError **error)
{
    GstElement *elements = parse_chain(chain, error);
    return elements && video_filter(job, elements, FALSE, error);
}

/* Any text property that names a file is taken to read it, unless its element is a sink. */
static void note_files(const GValue *item, gpointer files)
{
    GObject *element = g_value_get_object(item);
    guint count = 0;
    g_autofree GParamSpec **properties =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    for (guint i = 0; i < count && !GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SINK); i++) {
        g_autofree char *path = NULL;
        if (properties[i]->value_type == G_TYPE_STRING && properties[i]->flags & G_PARAM_READABLE &&
            properties[i]->owner_type != GST_TYPE_OBJECT)
            g_object_get(element, properties[i]->name, &path, NULL);
        if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            char *key = g_strdup_printf("--CHAIN's %s", path);
            g_hash_table_insert(files, key, g_steal_pointer(&path));
        }
    }
}

static int run(const command *self, int argc, char **argv)
{
    g_auto(flags) options = {0};
    if (!flags_parse(&options, self, argc, argv, NULL))
        return EXIT_USAGE;

    g_autofree char *chain = mend_videoflip(options.operands[0]);
    g_autoptr(GError) error = NULL;
    GstElement *trial = parse_chain(chain, &error);
    if (!trial)
        return usage_error(self, "CHAIN: %s", error->message);
    g_hash_table_insert(options.chosen, g_strdup("--CHAIN"), g_strdup(options.operands[0]));
    g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(GST_BIN(trial));
    gst_iterator_foreach(elements, note_files, options.files);
    gst_object_unref(gst_object_ref_sink(trial));
    return batch_run(self, &options, options.operands[1], options.operands[2],
                     &(batch){run_picture, run_video, chain});
}

const command run_command = {
    .name = "run",
    .operands = "CHAIN IN OUT",
    .summary = "Any chain of GStreamer elements over a picture, a video or a folder of them",
    .examples =
        "  spate run 'spatesobel ! videoflip method=clockwise' photos/ out/\n"
        "  spate run 'videoscale ! video/x-raw,width=640,height=360 ! spatesobel' in.mp4 out.mp4",
    .run = run,
};
