#include <gst/app/app.h>

#include "cli/media/chain.h"
#include "cli/media/levels_nodata.h"
#include "cli/media/media.h"
#include "cli/media/picture_task.h"
#include "cli/media/video.h"
#include "io/pictures/color/highlights.h"
#include "io/pictures/frame.h"

typedef struct pixel_shape {
    int width, height;
} pixel_shape;

/* A chain, and the shape of the pixels that go into it and come out. */
typedef struct still_chain {
    GstElement *elements;
    pixel_shape given, made;
} still_chain;

static GstElement *new_source(const picture *source, pixel_shape shape)
{
    GstVideoInfo info = picture_video_info(source);
    info.par_n = shape.width;
    info.par_d = shape.height;
    info.fps_n = info.fps_d = 1;
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
    return gst_element_factory_make_full("appsrc", "caps", caps, "format", GST_FORMAT_TIME, NULL);
}

/* Queues the frame when appsrc first asks for data, since it refuses any before it has started. */
static void feed(GstAppSrc *element, guint length, gpointer data)
{
    GstBuffer *frame = picture_wrap(data);
    GST_BUFFER_PTS(frame) = 0;
    GST_BUFFER_DURATION(frame) = GST_SECOND;
    gst_app_src_push_buffer(element, frame);
    gst_app_src_end_of_stream(element);
}

/* Square pixels stay square, since few programs show a picture's as anything else. */
static GstElement *new_sink(pixel_shape given)
{
    g_autoptr(GstCaps) caps = picture_caps();
    if (given.width == given.height)
        gst_caps_set_simple(caps, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
    return gst_element_factory_make_full("appsink", "caps", caps, "sync", FALSE, NULL);
}

static GstFlowReturn keep_first(GstAppSink *sink, gpointer data)
{
    GstSample **first = data;
    g_autoptr(GstSample) sample = gst_app_sink_pull_sample(sink);
    if (!*first)
        *first = g_steal_pointer(&sample);
    return GST_FLOW_EOS;
}

static gboolean picture_from_sample(picture *result, pixel_shape *shape, GstSample *sample,
                                    GError **error)
{
    GstVideoInfo info;
    GstVideoFrame frame;
    if (!sample || !gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
        !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ))
        return FAIL(error, "the chain gave no frame");

    *shape = (pixel_shape){info.par_n, info.par_d};
    const gboolean made = picture_from_frame(result, &frame, error);
    gst_video_frame_unmap(&frame);
    return made;
}

static gboolean apply_chain(task *job, still_chain *chain, picture *source, picture *result,
                            GError **error)
{
    GstElement *elements = chain->elements;
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    g_autoptr(GstSample) sample = NULL;
    GstElement *head = new_source(source, chain->given), *tail = new_sink(chain->given);
    gst_bin_add_many(GST_BIN(pipeline), head, elements, tail, NULL);
    gst_app_src_set_callbacks(GST_APP_SRC(head), &(GstAppSrcCallbacks){.need_data = feed}, source,
                              NULL);
    gst_app_sink_set_callbacks(GST_APP_SINK(tail), &(GstAppSinkCallbacks){.new_sample = keep_first},
                               &sample, NULL);
    if (!gst_element_link_many(head, elements, tail, NULL))
        return FAIL(error, "the chain cannot take this picture, or does not give raw video");
    const gboolean done = pipeline_run(pipeline, job, error);
    /* The chain may be used again, and a thread that is ending can keep the pipeline alive. */
    gst_bin_remove(GST_BIN(pipeline), elements);
    return done && picture_from_sample(result, &chain->made, sample, error);
}

static void copy_channel(const picture *to, size_t to_index, const picture *from, size_t from_index)
{
    const size_t to_step = (size_t)picture_channels(to), from_step = (size_t)picture_channels(from);
    for (guint32 y = 0; y < (guint32)to->image.height; y++)
        for (size_t x = 0; x < (size_t)to->image.width; x++)
            sample_set(picture_row(to, y), x * to_step + to_index, 2,
                       sample_get(picture_row(from, y), x * from_step + from_index, 2));
}

/* Runs the chain on each channel in turn, because videoflip and similar elements take 16 bits only
 * as grey. */
static gboolean apply_to_planes(task *job, still_chain *chain, const picture *source,
                                picture *result, GError **error)
{
    g_auto(picture) plane = {0};
    if (!picture_init(&plane, SPATE_FORMAT_GRAY16, (guint32)source->image.width,
                      (guint32)source->image.height, error))
        return FALSE;
    for (size_t channel = 0; channel < 4; channel++) {
        g_auto(picture) moved = {0};
        copy_channel(&plane, 0, source, channel);
        if (!apply_chain(job, chain, &plane, &moved, error) ||
            (channel == 0 && !picture_init(result, SPATE_FORMAT_RGBA64, (guint32)moved.image.width,
                                           (guint32)moved.image.height, error)))
            return FALSE;
        if (moved.image.format != SPATE_FORMAT_GRAY16 || moved.image.width != result->image.width ||
            moved.image.height != result->image.height)
            return FAIL(error, "the chain does not treat every channel alike");
        copy_channel(result, channel, &moved, 0);
    }
    return TRUE;
}

/* Runs the chain with nodata replaced by pixels that change neither the histogram nor the edges,
 * because elements know nothing of nodata. */
static gboolean apply_around_nodata(task *job, still_chain *chain, picture *source, picture *result,
                                    GError **error)
{
    GstElement *levels = chain_find(chain->elements, "spatelevels");
    const picture_needs *needs = &job->options->needs;
    if (levels && source->nodata.has_value && !source->nodata.mask)
        return FAIL(error, "spatelevels would count its nodata, since the chain may move pixels; "
                           "run spate levels on it first");
    if (!source->nodata.mask || !needs->counts_levels)
        return apply_chain(job, chain, source, result, error);

    gint mode = 0, tiles = 1;
    if (levels)
        g_object_get(levels, "mode", &mode, "tiles", &tiles, NULL);
    g_auto(picture) filled = {0};
    if (!picture_copy(&filled, source, error) ||
        !levels_fill_nodata(&filled, source, mode == SPATE_LEVELS_CLAHE ? tiles : 1, error) ||
        !apply_chain(job, chain, &filled, result, error))
        return FALSE;
    if (!needs->reads_neighbours && result->image.format == source->image.format &&
        result->image.width == source->image.width && result->image.height == source->image.height)
        levels_restore_nodata(result, source);
    return TRUE;
}

static gboolean run_picture(task *job, gpointer description, GError **error)
{
    g_auto(picture) source = {0};
    g_auto(picture) result = {0};
    g_autoptr(GstElement) elements = NULL;
    if (!task_read_for_chain(job, &source, error) || !(elements = chain_new(description, error)))
        return FALSE;
    still_chain chain = {gst_object_ref_sink(elements)};
    picture_pixel_shape(&source, type_of_path(job->item->input), &chain.given.width,
                        &chain.given.height);
    if (!(source.image.format == SPATE_FORMAT_RGBA64 && chain_needs_planes(elements)
              ? apply_to_planes(job, &chain, &source, &result, error)
              : apply_around_nodata(job, &chain, &source, &result, error)))
        return FALSE;
    picture_inherit(&result, &source);
    if (chain.given.width != chain.given.height)
        picture_set_pixel_aspect(&result, chain.made.width, chain.made.height, job->output_type);
    /* White samples may stand for coloured light. */
    if (!task_keeps_highlights(job) || !highlights_exist(&result))
        picture_collapse_grey(&result);
    return task_write_picture(job, &result, error);
}

static gboolean run_video(task *job, gpointer chain, GError **error)
{
    GstElement *elements = chain_new(chain, error);
    return elements && video_filter(job, elements, chain_alpha(elements), error);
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
    return media_run(self, &options, (const char *const *)options.operands + 1,
                     options.operand_count - 2, options.operands[options.operand_count - 1],
                     &(batch){run_picture, run_video, chain, media_flag_affects});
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
