#include <gst/app/app.h>

#include "cli/chain.h"
#include "cli/filter.h"
#include "cli/media.h"
#include "cli/video.h"
#include "files/picture_frame.h"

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
    if (!task_read_picture(job, &source, error) || !(elements = chain_new(chain, error)))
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
    GstElement *elements = chain_new(chain, error);
    return elements && video_filter(job, elements, chain_alpha(elements), error);
}

/* Whether each element is known to leave pixels where they are, if it leaves the size. */
static gboolean keeps_positions(const char *chain)
{
    static const char *const known[] = {
        "alpha", "capsfilter",  "coloreffects", "gamma",        "gaussianblur", "identity",
        "queue", "video/x-raw", "videobalance", "videoconvert", "videomedian",  NULL};
    g_auto(GStrv) elements = g_strsplit(chain, "!", 0);
    for (char **element = elements; *element; element++) {
        char *name = g_strchug(*element);
        name[strcspn(name, " \t\n,")] = '\0';
        if (!g_str_has_prefix(name, "spate") && !g_strv_contains(known, name))
            return FALSE;
    }
    return TRUE;
}

static int run(const command *self, int argc, char **argv)
{
    g_auto(flags) options = {0};
    if (!flags_parse(&options, self, argc, argv, (flag_set[]){media_flags(&options, TRUE), {0}}))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autofree char *chain = chain_prepare(options.operands[0], &options, &error);
    if (!chain)
        return usage_error(self, "CHAIN: %s", error->message);
    options.needs.moves_pixels = !keeps_positions(options.operands[0]);
    return media_run(self, &options, (const char *const *)options.operands + 1,
                     options.operand_count - 2, options.operands[options.operand_count - 1],
                     &(batch){run_picture, run_video, chain, media_flag_bears_on});
}

const command run_command = {
    .name = "run",
    .operands = "CHAIN IN OUT",
    .summary = "Any chain of GStreamer elements over a picture, a video or a folder of them",
    .examples =
        "  spate run 'spatesobel ! videoflip method=clockwise' photos/ out/\n"
        "  spate run 'videoscale ! video/x-raw,width=640,height=360 ! spatesobel' in.mp4 out.mp4",
    .run = run,
    .takes_many = TRUE,
};
