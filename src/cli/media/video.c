#include "cli/media/video.h"

#include "cli/media/chain.h"
#include "cli/media/frame_files.h"
#include "io/partial.h"

static const video_module *load_module(GError **error)
{
    return module_symbol("video", "spate_video_module", error);
}

gboolean video_check(const video_encoding *encoding, file_type container, GError **error)
{
    const video_module *module = load_module(error);
    return module && module->check(encoding, container, error);
}

gboolean video_holds_alpha(const task *job)
{
    const video_module *module = load_module(NULL);
    return file_is_video(job->output_type)
               ? !module || module->holds_alpha(&job->options->media.encoding, job->output_type)
               : job->output_type != FILE_JPEG;
}

static void warn(void *files, const char *message)
{
    task_warn(((frame_files *)files)->job, message);
}

static void show_progress(void *files, double fraction)
{
    report_progress(((frame_files *)files)->job->reporter, fraction);
}

static gboolean describe_job(video_job *described, frame_files *files, const video_coder *coder,
                             GError **error)
{
    const task *job = files->job;
    const media_params *asked = &job->options->media;
    const gboolean makes_video = file_is_video(job->output_type);
    *described = (video_job){
        .host = {files, warn, show_progress, interrupted, frame_files_read, frame_files_write},
        .input = job->item->input,
        .start = asked->start,
        .duration = asked->duration,
        .takes_one_frame = !makes_video && !job->item->is_numbered && !files->take,
        .max_unhidden = job->options->needs.max_unhidden,
        .is_streamed =
            g_strcmp0(job->item->input, "-") == 0 || g_strcmp0(job->partial_path, "-") == 0,
        .output = makes_video ? job->partial_path : NULL,
        .coder = coder,
        .container = job->output_type,
        .is_default_container = job->item->is_mp4_by_default,
        .encoding = asked->encoding,
    };
    return !job->item->input || frame_files_open(files, described, error);
}

/* Each queue gives what follows it a thread. */
static GstElement *new_queue(void)
{
    return gst_element_factory_make_full("queue", "max-size-buffers", 3, "max-size-time",
                                         (guint64)0, "max-size-bytes", 0, "silent", TRUE, NULL);
}

static video_loop *loop_background(const video_module *module, const video_job *described,
                                   GstElement *filter, const char *path, GError **error)
{
    GstElement *source = pipeline_make("appsrc", NULL), *queue = new_queue();
    gst_bin_add_many(GST_BIN(GST_ELEMENT_PARENT(filter)), source, queue, NULL);
    gst_element_link(source, queue);
    gst_element_link_pads(queue, "src", filter, "background");
    return module->open_loop(&described->host, path, (GstAppSrc *)source, error);
}

static gboolean transcode(task *job, const video_job *described, GstElement *middle,
                          const char *background, video_result *result, GError **error)
{
    const video_module *module = load_module(error);
    if (!module)
        return FALSE;
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    GstElement *source = job->item->input ? pipeline_make("appsrc", NULL) : NULL;
    GstElement *before = source ? new_queue() : NULL, *after = new_queue();
    GstElement *sink = pipeline_make("appsink", error);
    gst_bin_add_many(GST_BIN(pipeline), middle, after, sink, source, before, NULL);
    if (!sink)
        return FALSE;
    if ((source && !gst_element_link_many(source, before, middle, NULL)) ||
        !gst_element_link_many(middle, after, sink, NULL))
        return FAIL(error, "the chain must take and give raw video");

    video_loop *loop =
        background ? loop_background(module, described, middle, background, error) : NULL;
    transcoder *ends = background && !loop ? NULL
                                           : module->open(described, (GstAppSrc *)source,
                                                          (GstAppSink *)sink, result, error);
    const gboolean done = ends && pipeline_run(pipeline, job, error) && module->finish(ends, error);
    if (ends)
        module->close(ends);
    if (loop)
        module->close_loop(loop);
    /* The filter may be used again, and a thread that is ending can keep the pipeline alive. */
    gst_bin_remove(GST_BIN(pipeline), middle);
    return done;
}

/* The subcommand's range and matrix are for the file, so they move from its element to the writer:
 * the frames between the two may be RGB. */
static video_conversion take_conversion(GstElement *filter, GPtrArray *elements)
{
    video_conversion conversion = {elements};
    if (g_str_equal(pipeline_kind_of(filter), "spateconvert")) {
        g_object_get(filter, "pixel-format", &conversion.sets_format, "range", &conversion.range,
                     "matrix", &conversion.matrix, NULL);
        g_object_set(filter, "range", SPATE_RANGE_DEFAULT, "matrix", SPATE_MATRIX_DEFAULT, NULL);
    }
    return conversion;
}

static void report_figures(task *job, const video_result *result)
{
    task_set_size(job, result->width, result->height);
    json_object_set_int_member(job->figures, "frames", result->frames);
    if (result->codec)
        json_set_text(job->figures, "codec", result->codec);
}

/* Gives the filter fewer threads. Codecs take most of the time, and a filter's idle threads
 * spin. */
static void leave_threads_to_codecs(task *job, GstElement *filter)
{
    const int least = chain_find(filter, "spatechromakey") ? 2 : 1;
    if (job->item->input && job->options->settings.threads == 0 &&
        !chain_find(filter, "spatepoisson") && !chain_find(filter, "spatespmv") &&
        !chain_find(filter, "spateheat"))
        job->settings.threads = MAX(job->settings.threads / 4, MIN(job->settings.threads, least));
}

typedef struct filtering {
    GstElement *middle;
    const char *background;
    video_alpha alpha;
    clip_report *reports;     /* or NULL */
    frame_fn *take;           /* or NULL */
    void *data;               /* for either */
    const video_coder *coder; /* or NULL */
    video_conversion conversion;
    GArray *further; /* of further_video */
} filtering;

/* Filters the main video into the result, or else a further one into its own file. */
static gboolean filter_stream(task *job, const filtering *self, const further_video *alone,
                              video_result *result, GError **error)
{
    /* Restart if a later frame needs a richer format or a higher peak. A pipe cannot restart. */
    video_needs needs = {0};
    for (float peak = 1;;) {
        g_auto(frame_files)
            files = {job, self->take, self->data,
                     .keeps_order = !chain_find(self->middle, "videorate"), .peak = peak};
        g_autoptr(GError) failure = NULL;
        video_job described;
        if (!describe_job(&described, &files, self->coder, error))
            return FALSE;
        described.alpha = self->alpha;
        described.conversion = self->conversion;
        described.moves_pixels = chain_mixes_fields(self->middle);
        described.gives_arrays = self->coder && !self->coder->keeps_fields;
        described.needs = needs;
        described.further = self->further;
        if (alone) {
            described.only_stream = alone->stream + 1;
            described.output = alone->path;
        }
        *result = (video_result){.needs = needs};
        if (transcode(job, &described, self->middle, self->background, result, &failure)) {
            g_autofree char *prefix =
                alone ? g_strdup_printf("in stream %d, ", alone->stream) : NULL;
            if (self->reports)
                self->reports(self->data, job, prefix ? prefix : "");
            return TRUE;
        }
        const gboolean needs_more =
            !result->needs.further &&
            (memcmp(&result->needs, &needs, sizeof(needs)) != 0 || files.needed_peak > peak);
        if (needs_more && described.is_streamed)
            return FAIL(error, "%s, which needs a second pass; use files instead of pipes",
                        failure->message);
        if (!needs_more || interrupted()) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        needs = result->needs;
        peak = MAX(peak, files.needed_peak);
    }
}

static gboolean filter_further(task *job, const filtering *self, int stream, GError **error)
{
    further_video made = {stream};
    g_autofree char *spooled = g_build_filename(g_get_tmp_dir(), "video", NULL);
    spate_error reason;
    if (!SUCCEEDS(
            spate_partial_create(&made.path, job->spool ? spooled : job->partial_path, &reason),
            error))
        return FALSE;
    g_autoptr(GError) failure = NULL;
    video_result result = {0};
    if (!filter_stream(job, self, &made, &result, &failure))
        g_clear_pointer(&made.path, spate_partial_discard);
    made.origin = result.origin;
    g_array_append_val(self->further, made);
    return !failure || result.is_empty ||
           FAIL(error, "in stream %d, a further video that --strip-metadata lets go: %s", stream,
                failure->message);
}

static void clear_further(gpointer each)
{
    g_clear_pointer(&((further_video *)each)->path, spate_partial_discard);
}

static gboolean filter_frames(task *job, filtering self, GError **error)
{
    g_autoptr(GstElement) middle = gst_object_ref_sink(self.middle);
    if (!self.coder)
        leave_threads_to_codecs(job, middle);
    g_autoptr(GPtrArray) changers = chain_color_changers(middle);
    self.conversion = take_conversion(middle, changers);
    g_autoptr(GArray) further = self.further = g_array_new(FALSE, FALSE, sizeof(further_video));
    g_array_set_clear_func(further, clear_further);
    video_result result = {0};
    while (!filter_stream(job, &self, NULL, &result, error)) {
        if (!result.needs.further)
            return FALSE;
        g_clear_error(error);
        if (!filter_further(job, &self, result.needs.further - 1, error))
            return FALSE;
        result.needs.further = 0;
    }
    report_figures(job, &result);
    return TRUE;
}

gboolean video_filter(task *job, GstElement *filter, video_alpha alpha, GError **error)
{
    return filter_frames(job, (filtering){filter, .alpha = alpha}, error);
}

gboolean video_filter_over(task *job, GstElement *filter, const char *background, video_alpha alpha,
                           clip_report *reports, void *data, GError **error)
{
    return filter_frames(job, (filtering){filter, background, alpha, reports, .data = data}, error);
}

gboolean video_for_each_picture(task *job, frame_fn *take, void *data, GError **error)
{
    GstElement *filter = pipeline_make("identity", error);
    return filter && filter_frames(job, (filtering){filter, .take = take, .data = data}, error);
}

gboolean video_code_frames(task *job, GstElement *encoder, const video_coder *coder, GError **error)
{
    return filter_frames(job, (filtering){encoder, .coder = coder}, error);
}

gboolean video_record(task *job, GstElement *source, int width, int height, double fps,
                      GError **error)
{
    const video_codec codec = job->options->media.encoding.codec;
    const gboolean keeps_chroma = codec > CODEC_AV1 || (width | height) & 1;
    gint frames = 0, seconds = 0;
    rate_as_fraction(fps, &frames, &seconds);
    g_autoptr(GstCaps) caps = gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING, keeps_chroma ? "RGBA" : "NV12", "colorimetry",
        G_TYPE_STRING, keeps_chroma ? "sRGB" : "bt709", "width", G_TYPE_INT, width, "height",
        G_TYPE_INT, height, "framerate", GST_TYPE_FRACTION, frames, seconds, NULL);
    GstElement *bin = gst_bin_new(NULL);
    GstElement *shape = gst_element_factory_make_full("capsfilter", "caps", caps, NULL);
    gst_bin_add_many(GST_BIN(bin), source, shape, NULL);
    gst_element_link(source, shape);
    g_autoptr(GstPad) last = gst_element_get_static_pad(shape, "src");
    gst_element_add_pad(bin, gst_ghost_pad_new("src", last));
    return video_filter(job, bin, ALPHA_REMOVED, error);
}
