#include "cli/media/media.h"
#include "cli/media/video.h"
#include "core/plane.h"
#include "io/pictures/picture.h"
#include "io/tables/npy.h"
#include "ops/mandelbrot/options.h"

enum {
    PICTURE_SUPERSAMPLE = 3,
    DEFAULT_SECONDS = 10,
    WATCH_MICROSECONDS = 10000,
};

typedef struct spate_frame_params {
    const char *size;
    double fps;
} spate_frame_params;

static spate_frame_params spate_frame_defaults(void)
{
    return (spate_frame_params){"1920x1080", 30};
}

static const spate_option frame_options[] = {
    {"size", "In pixels", SPATE_TEXT(spate_frame_params, size), .unit = "WIDTHxHEIGHT"},
    {"fps", "Frames in a second of video", SPATE_NUMBER(spate_frame_params, fps, 0.01, 1000)},
    {0},
};

SPATE_DEFINE_SCHEMA(frame, fps, frame_options);

typedef struct request {
    spate_mandelbrot_params view;
    spate_zoom_params film;
    spate_frame_params frame;
    int width, height;
} request;

/* A thread that passes Ctrl-C on to the renderer, which a signal handler cannot reach. */
typedef struct watcher {
    spate_mandelbrot *mandelbrot;
    GAsyncQueue *finished;
} watcher;

static gpointer watch_for_interrupt(gpointer data)
{
    const watcher *self = data;
    while (!g_async_queue_timeout_pop(self->finished, WATCH_MICROSECONDS))
        spate_mandelbrot_cancel(self->mandelbrot, interrupted());
    return NULL;
}

static gboolean save_counts(spate_mandelbrot *mandelbrot, const task *job, const request *asked,
                            GError **error)
{
    spate_error reason;
    const size_t count = (size_t)asked->width * (size_t)asked->height;
    g_autofree uint32_t *counts = g_try_new(uint32_t, count);
    if (!counts)
        return FAIL(error, "out of memory for the counts");
    if (spate_mandelbrot_count(mandelbrot, counts, SPATE_MEMORY_HOST, asked->width, asked->height,
                               &asked->view, &reason))
        return FAIL(error, "%s", interrupted() ? "interrupted" : reason.message);
    FILE *stream = open_output(job, error);
    if (!stream)
        return FALSE;
    spate_npy_write_header(stream, "<u4", 2, (int64_t[]){asked->height, asked->width});
    fwrite(counts, sizeof(*counts), count, stream);
    return close_output(stream, error);
}

static gboolean save_picture(spate_mandelbrot *mandelbrot, const task *job, const request *asked,
                             GError **error)
{
    spate_mandelbrot_params view = asked->view;
    if (view.supersample == 0) {
        view.supersample = PICTURE_SUPERSAMPLE;
        while (spate_check_size(asked->width * view.supersample, asked->height * view.supersample,
                                "", NULL))
            view.supersample--;
    }
    g_auto(picture) result = {0};
    spate_error reason;
    if (!picture_init(&result, SPATE_FORMAT_RGB, (guint32)asked->width, (guint32)asked->height,
                      error))
        return FALSE;
    if (spate_mandelbrot_draw(mandelbrot, &result.image, &view, &reason))
        return FAIL(error, "%s", interrupted() ? "interrupted" : reason.message);
    return picture_write(&result, job->partial_path, job->output_type, &job->options->pictures,
                         error);
}

static void report_figures(task *job, const request *asked, const spate_mandelbrot_report *made)
{
    task_set_size(job, asked->width, asked->height);
    json_set_text(
        job->figures, "precision",
        spate_schema_find(&spate_mandelbrot_schema, "precision")->choices[made->precision]);
    json_object_set_int_member(job->figures, "iterations", made->iterations);
    json_object_set_int_member(job->figures, "offset_bits", made->offset_bits);
    json_object_set_int_member(job->figures, "orbit_length", made->orbit_length);
}

static gboolean make_still(task *job, gpointer asked, GError **error)
{
    spate_context *context = task_context(job, error);
    if (!context)
        return FALSE;
    spate_error reason;
    watcher watch = {0};
    if (spate_mandelbrot_create(&watch.mandelbrot, context, &reason))
        return FAIL(error, "%s", reason.message);
    watch.finished = g_async_queue_new();
    GThread *thread = g_thread_new("spate-watcher", watch_for_interrupt, &watch);
    const gboolean done = (job->output_type == FILE_OTHER ? save_counts : save_picture)(
        watch.mandelbrot, job, asked, error);
    g_async_queue_push(watch.finished, &watch);
    g_thread_join(thread);
    g_async_queue_unref(watch.finished);
    if (done)
        report_figures(job, asked, spate_mandelbrot_describe(watch.mandelbrot));
    spate_mandelbrot_destroy(watch.mandelbrot);
    return done;
}

static gboolean make_video(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    GstElement *source = pipeline_make("spatemandelbrotsrc", error);
    if (!source)
        return FALSE;
    spate_zoom_params film = asked->film;
    if (film.duration == 0 || film.duration == SPATE_AUTO)
        film.duration = DEFAULT_SECONDS;
    pipeline_set_options(source, &spate_mandelbrot_schema, &asked->view);
    pipeline_set_options(source, &spate_zoom_schema, &film);
    return video_record(
        job, source, asked->width, asked->height,
        asked->frame.fps == SPATE_AUTO ? spate_frame_defaults().fps : asked->frame.fps, error);
}

static int run_mandelbrot(const command *self, int argc, char **argv)
{
    static const char *const formats[] = {"png", "jpg", "jpeg", "tif", "tiff", "npy", "mp4",
                                          "mov", "mkv", "webm", "y4m", "webp", "exr", NULL};
    request asked;
    g_auto(flags) options = {0};
    const flag_set sets[] = {{&spate_mandelbrot_schema, &asked.view},
                             {&spate_zoom_schema, &asked.film},
                             {&spate_frame_schema, &asked.frame},
                             media_flags(&options, FALSE),
                             {0}};
    if (!flags_parse(&options, self, argc, argv, sets))
        return EXIT_USAGE;
    g_auto(worklist) work = {0};
    g_autoptr(GError) error = NULL;
    if (!flags_parse_size("size", asked.frame.size, &asked.width, &asked.height, &error) ||
        !worklist_of_generated(&work, options.operands[0], &options, formats, &error) ||
        !media_check_flags(&options, &work, &error))
        return usage_error(self, "%s", error->message);
    return batch_execute(&options, &work,
                         &(batch){make_still, make_video, &asked, .gpu_gains = GAINS_UNKNOWN});
}

const command mandelbrot_command = {
    .name = "mandelbrot",
    .operands = "OUT",
    .summary = "The Mandelbrot set at any depth: a picture, a zoom, or counts as .npy",
    .examples = "  spate mandelbrot whole.png\n"
                "  spate mandelbrot view.png --re 0 --im 1 --span 1e-400 --size 3840x2160\n"
                "  spate mandelbrot zoom.mp4 --re -0.743643887037158704752191506114774 \\\n"
                "      --im 0.131825904205311970493132056385139 --span 1e-30 --duration 20",
    .run = run_mandelbrot,
};
