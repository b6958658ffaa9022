#include "cli/commands/j2k_picture.h"
#include "cli/media/media.h"
#include "cli/media/picture_task.h"
#include "cli/media/sequence.h"
#include "cli/media/video.h"
#include "io/pictures/color/highlights.h"

enum {
    /* Each has about 1 GB for a 4K frame, and two keep a GPU busy. */
    MOST_GPU_CODERS = 2,
};

/* An encoder, whose memory serves one picture after another. */
typedef struct coder {
    spate_context *context;
    spate_j2k *encoder;
} coder;

typedef struct request {
    spate_j2k_params params;
    GAsyncQueue *idle; /* of coder */
    gint gpu_coders;
} request;

static void coder_free(gpointer data)
{
    coder *self = data;
    spate_j2k_destroy(self->encoder);
    spate_context_destroy(self->context);
    g_free(self);
}

/* A coder has no context until one can be made, so that a failure leaves no worker waiting. */
static coder *borrow_coder(request *asked, const task *job)
{
    coder *found = g_async_queue_try_pop(asked->idle);
    if (found)
        return found;
    const spate_context_params *settings = &job->settings;
    const gboolean is_on_gpu =
        settings->backend != SPATE_BACKEND_CPU &&
        spate_backend_probe(SPATE_BACKEND_CUDA, settings->cuda_device_id, NULL) == SPATE_OK;
    return is_on_gpu && g_atomic_int_add(&asked->gpu_coders, 1) >= MOST_GPU_CODERS
               ? g_async_queue_pop(asked->idle)
               : g_new0(coder, 1);
}

static spate_status open_coder(coder *self, const task *job, spate_error *error)
{
    if (!self->context)
        SPATE_TRY(spate_context_create(&self->context, &job->settings, error));
    return self->encoder ? SPATE_OK : spate_j2k_create(&self->encoder, self->context, error);
}

/* `boxes` may be NULL. */
static gboolean write_file(task *job, const void *data, size_t size, GBytes *boxes, GError **error)
{
    FILE *stream = open_output(job, error);
    if (!stream)
        return FALSE;
    fwrite(data, 1, size, stream);
    if (boxes && g_bytes_get_size(boxes))
        fwrite(g_bytes_get_data(boxes, NULL), 1, g_bytes_get_size(boxes), stream);
    return close_output(stream, error);
}

static spate_j2k_params params_for(const task *job, const request *asked)
{
    const char *output = job->item->outputs[0];
    const char *ending = is_standard_output(output) ? job->options->format : file_extension(output);
    spate_j2k_params params = asked->params;
    params.container =
        extension_is_in(ending, EXTENSIONS("jp2")) ? SPATE_J2K_JP2 : SPATE_J2K_CODESTREAM;
    return params;
}

static gboolean encode_picture(task *job, request *asked, picture *source, const char *path,
                               GError **error)
{
    g_auto(j2k_picture) prepared = {.params = params_for(job, asked)};
    if (!j2k_picture_prepare(&prepared, job, source, type_of_path(path), error))
        return FALSE;
    coder *own = borrow_coder(asked, job);
    const uint8_t *data = NULL;
    size_t size = 0;
    spate_error reason;
    const gboolean done = SUCCEEDS(open_coder(own, job, &reason), error) &&
                          SUCCEEDS(spate_j2k_encode(own->encoder, &prepared.image, &prepared.params,
                                                    &data, &size, &reason),
                                   error) &&
                          write_file(job, data, size, prepared.boxes, error);
    if (done) {
        job->backend = spate_context_backend(own->context);
        task_set_size(job, prepared.image.width, prepared.image.height);
    }
    g_async_queue_push(asked->idle, own);
    return done;
}

static gboolean convert_picture(task *job, gpointer data, GError **error)
{
    g_auto(picture) source = {0};
    return task_read_picture(job, &source, error) &&
           encode_picture(job, data, &source, job->item->input, error);
}

static gboolean begin_frame(task *job, int number, GError **error)
{
    if (!job->item->is_numbered)
        return TRUE;
    g_autofree char *path = sequence_path(job->item->outputs[0], job->item->first_number + number);
    return task_begin_numbered(job, path, error);
}

/* Frames with light past white share one tone curve, since a curve for each would flicker. */
static float find_peak(const char *const *frames, int count)
{
    float peak = 1;
    for (int i = 0; i < count && !interrupted(); i++) {
        g_auto(picture) frame = {0};
        if (!picture_read_unmapped(&frame, frames[i], NULL) || !frame.linear)
            break;
        peak = MAX(peak, highlights_round_peak(highlights_peak(&frame)));
    }
    return peak;
}

/* Numbered pictures are coded as pictures, so that each keeps its depth and its colours. */
static gboolean convert_sequence(task *job, request *asked, GError **error)
{
    const media_params *media = &job->options->media;
    const char *const *frames = job->item->frames;
    const double fps = asked->params.fps == SPATE_AUTO ? 24 : asked->params.fps;
    const double count = g_strv_length((char **)frames);
    const int first = (int)CLAMP(ceil((media->start - 0.001) * fps), 0, count);
    const double wanted = !job->item->is_numbered ? 1
                          : media->duration       ? MAX(ceil((media->duration - 0.001) * fps), 1)
                                                  : count;
    const int end = (int)MIN(first + wanted, count);
    if (first == end)
        return FAIL(error, "it has no frame from --start on");
    const float peak = find_peak(frames + first, end - first);
    for (int i = first; i < end; i++) {
        g_auto(picture) source = {0};
        if (interrupted())
            return FAIL(error, "interrupted");
        if (!task_read_file(job, &source, frames[i], error) ||
            !task_prepare_frame(job, &source, peak, FALSE, error) || !begin_frame(job, i, error) ||
            !encode_picture(job, asked, &source, frames[i], error)) {
            g_prefix_error(error, "%s: ", frames[i]);
            return FALSE;
        }
        report_progress(job->reporter, (i + 1.0 - first) / (end - first));
    }
    json_object_set_int_member(job->figures, "frames", end - first);
    return TRUE;
}

typedef struct video_coding {
    task *job;
    spate_j2k_params params;
    GstElement *element;
} video_coding;

/* Deep frames come as RGBA with 16 bits, whatever the video has. */
static void describe_source(void *data, const video_source *source)
{
    const video_coding *self = data;
    spate_j2k_params params = self->params;
    params.no_alpha |= !source->has_alpha;
    if (!params.depth && !spate_j2k_is_cinema(params.profile) && !source->is_yuv)
        params.depth = CLAMP(source->depth, 8, 16);
    pipeline_set_options(self->element, &spate_j2k_schema, &params);
    if (source->has_alpha && spate_j2k_is_cinema(params.profile) && !params.no_alpha)
        task_warn(self->job, J2K_FLATTENED);
    if (source->aspect != 1 && !spate_j2k_is_cinema(params.profile))
        task_warn(self->job, J2K_SQUARED);
}

static gboolean write_frame(void *data, int number, const void *bytes, size_t size, GError **error)
{
    task *job = ((video_coding *)data)->job;
    return begin_frame(job, number, error) && write_file(job, bytes, size, NULL, error);
}

static gboolean convert_video(task *job, gpointer data, GError **error)
{
    if (job->item->frames)
        return convert_sequence(job, data, error);
    video_coding coding = {job, params_for(job, data), pipeline_make("spatej2kenc", error)};
    const video_coder steps = {
        .caps = coding.params.container == SPATE_J2K_JP2 ? "image/jp2" : "image/x-jpc",
        .keeps_fields = spate_j2k_takes_deep_planes(&coding.params),
        .data = &coding,
        .start = describe_source,
        .write = write_frame,
    };
    /* The options choose which formats the element takes. */
    if (coding.element)
        pipeline_set_options(coding.element, &spate_j2k_schema, &coding.params);
    return coding.element && video_code_frames(job, coding.element, &steps, error);
}

static int run(const command *self, int argc, char **argv)
{
    request asked = {0};
    g_auto(flags) given = {0};
    if (!flags_parse(&given, self, argc, argv,
                     (flag_set[]){{&spate_j2k_schema, &asked.params}, coding_flags(&given), {0}}))
        return EXIT_USAGE;
    const gboolean is_exact = asked.params.profile == SPATE_J2K_LOSSLESS && !asked.params.depth;
    given.needs =
        (picture_needs){.dark = is_exact ? DARK_IS_TAKEN : DARK_IS_REFUSED, .makes_jpeg2000 = TRUE};
    asked.idle = g_async_queue_new_full(coder_free);
    const int status =
        media_run(self, &given, (const char *const *)given.operands, given.operand_count - 1,
                  given.operands[given.operand_count - 1],
                  &(batch){convert_picture, convert_video, &asked, .gpu_gains = GAINS_HEAVY_WORK});
    g_async_queue_unref(asked.idle);
    return status;
}

const command j2k_command = {
    .name = "j2k",
    .operands = "IN OUT",
    .summary = "JPEG 2000: lossless, lossy, or the frames of a digital cinema master",
    .formats = "For a folder or -: " JPEG2000_ENDINGS " (default: j2c)",
    .examples = "  spate j2k scan.tif scan.jp2\n"
                "  spate j2k photos/ small/ --profile lossy --bytes 500k --format jp2\n"
                "  spate j2k film.mov reel/f_%06d.j2c --profile cinema4k --gamma 2.4",
    .run = run,
    .takes_many = TRUE,
};
