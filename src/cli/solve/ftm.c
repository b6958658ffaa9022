#include <glib/gstdio.h>

#include "cli/media/media.h"
#include "cli/media/video.h"
#include "cli/solve/checkpoint_policy.h"
#include "cli/solve/ftm_files.h"
#include "io/pictures/picture.h"
#include "solve/ftm/frontend.h"

#define USUAL_FPS 30
#define MAX_SNAPSHOTS 10000

typedef struct request {
    const char *size;
    double fps;
    int snapshots;
    int width, height; /* 0 unless there is a size */
    spate_ftm_setup_params setup;
    spate_ftm_view_params view;
    spate_ftm_video_params video;
    checkpoint_policy checkpoints;
} request;

static const spate_option output_options[] = {
    {"size", "Of a picture or a video; by default the box's shape, 1024 pixels long",
     SPATE_TEXT(request, size), .unit = "WIDTHxHEIGHT"},
    {"fps", "Frames in a second of video", SPATE_NUMBER(request, fps, 0.01, 1000)},
    {"snapshots", "Also write this many numbered pictures or VTK files, from the start to the end",
     SPATE_INT(request, snapshots, 0, MAX_SNAPSHOTS)},
    {0},
};

static void set_defaults(void *asked)
{
    *(request *)asked = (request){.fps = USUAL_FPS};
}

static const spate_schema output_schema = {"output", sizeof(request), set_defaults, output_options};

/* A run in progress. */
typedef struct simulation {
    request *asked;
    task *job;
    const spate_ftm_params *params;
    spate_ftm *ftm;
    int snapshots_taken;
} simulation;

static char *with_suffix(const char *path, const char *suffix)
{
    const char *extension = file_extension(path);
    return g_strdup_printf("%.*s-%s.%s", (int)(extension - path - 1), path, suffix, extension);
}

static gboolean write_stream(const simulation *self, const char *path, ftm_writer *write,
                             GError **error)
{
    FILE *stream = NULL;
    spate_error reason;
    if (!SUCCEEDS(spate_open_written(&stream, path, &reason), error))
        return FALSE;
    const gboolean done = SUCCEEDS(write(stream, self->ftm, self->params, &reason), error);
    return close_output(stream, done ? error : NULL) && done;
}

static gboolean write_picture(const simulation *self, const char *path, GError **error)
{
    const request *asked = self->asked;
    g_auto(picture) result = {0};
    spate_error reason;
    return picture_init(&result, SPATE_FORMAT_RGB, (guint32)asked->width, (guint32)asked->height,
                        error) &&
           SUCCEEDS(spate_ftm_draw(self->ftm, &result.image, &asked->view, &reason), error) &&
           picture_write(&result, path, self->job->output_type, &self->job->options->pictures,
                         error);
}

/* A picture, or the fields. */
static gboolean write_state(gconstpointer run, const char *path, GError **error)
{
    const simulation *self = run;
    return self->job->output_type == FILE_OTHER ? write_stream(self, path, write_vtk_fields, error)
                                                : write_picture(self, path, error);
}

static gboolean write_front(gconstpointer run, const char *path, GError **error)
{
    return write_stream(run, path, write_vtk_front, error);
}

static char *snapshot_path(const char *output, int index)
{
    g_autofree char *number = g_strdup_printf("%04d", index);
    return with_suffix(output, number);
}

static int snapshots_due(const simulation *self)
{
    const int count = self->asked->snapshots;
    const double progress = spate_ftm_describe(self->ftm)->time / self->params->end_time;
    return MIN((int)(progress * (count - 1) + 1e-9) + 1, count);
}

static gboolean take_snapshots(simulation *self, GError **error)
{
    const char *const *outputs = self->job->item->outputs;
    for (; self->snapshots_taken < snapshots_due(self); self->snapshots_taken++) {
        for (int j = 0; j < 2 && outputs[j]; j++) {
            g_autofree char *path = snapshot_path(outputs[j], self->snapshots_taken);
            if (!task_publish(self->job, path, j ? write_front : write_state, self, error))
                return FALSE;
        }
    }
    return TRUE;
}

/* Checks that the snapshots on disk all come from this run: none may be missing before the
 * checkpoint, and none left over from a longer series. */
static gboolean check_series(const simulation *self, const char *output, GError **error)
{
    const flags *options = self->job->options;
    for (int i = 0; i < self->snapshots_taken; i++) {
        g_autofree char *path = snapshot_path(output, i);
        if (!task_has_current(self->job, path))
            return FAIL(error, "the checkpoint is past the time of %s, which is %s", path,
                        g_file_test(path, G_FILE_TEST_EXISTS) ? "from other options" : "missing");
    }
    for (int i = self->asked->snapshots; i && i < MAX_SNAPSHOTS; i++) {
        g_autofree char *path = snapshot_path(output, i);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            break;
        if (!provenance_is_result(path, options->subcommand, NULL))
            return FAIL(error, "%s would be taken for part of the series", path);
        if (!options->overwrite && !options->update)
            return FAIL(error, "%s belongs to a longer series; --update removes it", path);
        g_unlink(path);
    }
    return TRUE;
}

static gboolean run_to_the_end(simulation *self, GError **error)
{
    checkpoint_policy *checkpoints = &self->asked->checkpoints;
    spate_error reason;
    gboolean resumes = FALSE;
    if (!checkpoint_policy_begin(checkpoints, self->job, &resumes, error))
        return FALSE;
    if (resumes && spate_ftm_resume(self->ftm, checkpoints->path, &reason))
        return checkpoint_policy_refuse(checkpoints, &reason, error);
    self->snapshots_taken = resumes ? snapshots_due(self) : 0;
    const char *const *outputs = self->job->item->outputs;
    if (!check_series(self, outputs[0], error) ||
        (outputs[1] && !check_series(self, outputs[1], error)) || !take_snapshots(self, error))
        return FALSE;
    const spate_ftm_report *made = spate_ftm_describe(self->ftm);
    while (made->time < self->params->end_time) {
        if (!SUCCEEDS(spate_ftm_step(self->ftm, &reason), error) ||
            !SUCCEEDS(spate_ftm_check_drift(self->ftm, self->asked->setup.max_drift, &reason),
                      error) ||
            !take_snapshots(self, error) ||
            (checkpoint_policy_is_due(checkpoints, self->job,
                                      made->time / self->params->end_time) &&
             !SUCCEEDS(spate_ftm_save(self->ftm, checkpoints->path, &reason), error)) ||
            !checkpoint_policy_may_continue(checkpoints, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_result(const simulation *self, GError **error)
{
    const task *job = self->job;
    if (has_extension(job->item->outputs[0], "csv"))
        return write_stream(self, job->partial_path, write_series, error);
    return (!job->partial_paths[0] || write_state(self, job->partial_paths[0], error)) &&
           (!job->partial_paths[1] || write_front(self, job->partial_paths[1], error));
}

static void report_figures(task *job, const spate_ftm_figure *figures)
{
    for (int i = 0; i < SPATE_FTM_FIGURES; i++) {
        g_autofree char *key = g_strdelimit(g_strdup(figures[i].name), "-", '_');
        if (figures[i].is_count)
            json_object_set_int_member(job->figures, key, (gint64)figures[i].value);
        else
            json_object_set_double_member(job->figures, key, figures[i].value);
    }
}

static gboolean simulate(task *job, request *asked, const spate_ftm_params *params, GError **error)
{
    simulation self = {asked, job, params};
    spate_context *context = task_context(job, error);
    spate_error reason;
    const gboolean done = context &&
                          SUCCEEDS(spate_ftm_create(&self.ftm, context, params, &reason), error) &&
                          run_to_the_end(&self, error) && write_result(&self, error);
    if (done)
        report_figures(job, spate_ftm_figures_of(self.ftm).each);
    spate_ftm_destroy(self.ftm);
    return done;
}

static gboolean record_video(task *job, const request *asked, GError **error)
{
    GstElement *source = pipeline_make("spateftmsrc", error);
    if (!source)
        return FALSE;
    g_autoptr(GstObject) kept = gst_object_ref(source);
    pipeline_set_options(source, &spate_ftm_setup_schema, &asked->setup);
    pipeline_set_options(source, &spate_ftm_view_schema, &asked->view);
    pipeline_set_options(source, &spate_ftm_video_schema, &asked->video);
    if (!video_record(job, source, asked->width, asked->height,
                      asked->fps == SPATE_AUTO ? USUAL_FPS : asked->fps, error))
        return FALSE;
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(kept, "stats", &stats, NULL);
    spate_ftm_figures figures = spate_ftm_figures_of(NULL);
    for (int i = 0; i < SPATE_FTM_FIGURES; i++)
        gst_structure_get_double(stats, figures.each[i].name, &figures.each[i].value);
    report_figures(job, figures.each);
    return TRUE;
}

static gboolean make(task *job, gpointer data, GError **error)
{
    request *asked = data;
    spate_ftm_params *params = NULL;
    spate_error reason;
    if (!SUCCEEDS(spate_ftm_load_case(&params, &asked->setup, &reason), error))
        return FALSE;
    if (!asked->size)
        spate_ftm_usual_size(params, &asked->width, &asked->height);
    const gboolean done =
        job->item->video ? record_video(job, asked, error)
        : has_extension(job->item->outputs[0], "case")
            ? SUCCEEDS(spate_ftm_case_write(params, job->partial_path, &reason), error)
            : simulate(job, asked, params, error);
    spate_ftm_case_free(params);
    return done;
}

static gboolean check_effects(const flags *options, const work_item *item, GError **error)
{
    static const char drawn[] = "OUT is a picture or a video";
    const gboolean draws = type_of_path(item->outputs[0]) != FILE_OTHER;
    const gboolean runs = !has_extension(item->outputs[0], "case");
    if (!draws && g_hash_table_contains(options->given, "--size"))
        return FAIL(error, "--size has no effect unless %s; --grid sets the cells", drawn);
    if (!runs && g_hash_table_contains(options->given, "--max-drift"))
        return FAIL(error, "--max-drift has no effect on a .case, which does not hold it");
    return (draws || flags_check_unused(options, &spate_ftm_view_schema, drawn, error)) &&
           ((runs && !item->video) || flags_check_unused(options, &checkpoint_policy_schema,
                                                         "OUT is .csv, .vtk or a picture", error));
}

static gboolean check_usage(request *asked, const work_item *item, GError **error)
{
    const char *out = item->outputs[0];
    const gboolean has_no_state = item->video || has_extension(out, "case");
    if (asked->snapshots && (has_no_state || has_extension(out, "csv")))
        return FAIL(error, "--snapshots needs OUT to be a picture or .vtk");
    if (asked->snapshots == 1)
        return FAIL(error, "--snapshots must be 2 or more: the start and the end");
    /* A folder may share its name with one of our own cases. */
    const char *name = asked->setup.name;
    if (item->video && name && g_file_test(name, G_FILE_TEST_EXISTS) &&
        !g_file_test(name, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
        return FAIL(error, "a video reads --case twice, so it must be an ordinary file");
    if (asked->setup.grid && !spate_parse_size(asked->setup.grid, &(int){0}, &(int){0}))
        return FAIL(error, "--grid is '%s', not columns and rows such as 128x256",
                    asked->setup.grid);
    return !asked->size ||
           flags_parse_size("size", asked->size, &asked->width, &asked->height, error);
}

static int run(const command *self, int argc, char **argv)
{
    static const char *const formats[] = {"csv", "vtk", "png",  "jpg", "jpeg", "tif", "tiff", "mp4",
                                          "mov", "mkv", "webm", "y4m", "webp", "exr", "case", NULL};
    request asked;
    g_auto(flags) options = {0};
    /* The first set's defaults clear the whole request. */
    const flag_set sets[] = {{&output_schema, &asked},
                             {&spate_ftm_setup_schema, &asked.setup},
                             {&spate_ftm_view_schema, &asked.view},
                             {&spate_ftm_video_schema, &asked.video},
                             {&checkpoint_policy_schema, &asked.checkpoints},
                             media_flags(&options, FALSE),
                             {0}};
    if (!flags_parse(&options, self, argc, argv, sets))
        return EXIT_USAGE;
    g_auto(worklist) work = {0};
    g_autoptr(GError) error = NULL;
    const char *out = options.operands[0];
    if (!worklist_of_generated(&work, out, &options, formats, &error) ||
        !media_check_flags(&options, &work, &error) ||
        !check_effects(&options, &g_array_index(work.items, work_item, 0), &error) ||
        !check_usage(&asked, &g_array_index(work.items, work_item, 0), &error))
        return usage_error(self, "%s", error->message);
    g_autofree char *front = has_extension(out, "vtk") ? with_suffix(out, "front") : NULL;
    g_autoptr(GPtrArray) series = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (int i = 0; i < asked.snapshots; i++) {
        g_ptr_array_add(series, snapshot_path(out, i));
        if (front)
            g_ptr_array_add(series, snapshot_path(front, i));
    }
    work_item *item = &g_array_index(work.items, work_item, 0);
    item->outputs[1] = front;
    item->series = (const char *const *)series->pdata;
    worklist_finish(&work, &options);
    return checkpoint_policy_execute(&asked.checkpoints, self, &options, &work,
                                     &(batch){make, make, &asked, .gpu_gains = GAINS_UNKNOWN});
}

const command ftm_command = {
    .name = "ftm",
    .operands = "OUT",
    .summary = "Bubbles and drops by front tracking: a time series, VTK, a picture or a video",
    .examples = "  spate ftm bubble.csv --case rising-bubble-1 --grid 128x256 --json\n"
                "  spate ftm swarm.mp4 --case swarm --field vorticity\n"
                "  spate ftm skirt.vtk --case rising-bubble-2 --snapshots 31\n"
                "  spate ftm mine.case --case still-drop    # a copy to edit, and give to --case",
    .run = run,
};
