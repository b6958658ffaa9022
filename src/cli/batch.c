#include "cli/batch.h"

#include "support/conveyor.h"
#include "support/lines.h"
#include "support/partial.h"

/* With less than this in picture files, starting a GPU takes longer than it could save. */
#define GPU_WORTHY_BYTES ((goffset)1 << 30)

/* Some of a plan's items, and the threads that share them. */
typedef struct phase {
    GPtrArray *items;
    gint next;
    task_fn *process;
    const batch *steps;
    spate_context_params settings;
    report *report;
} phase;

spate_context *task_context(task *self, GError **error)
{
    spate_error reason;
    if (!*self->context && spate_context_create(self->context, &self->settings, &reason)) {
        set_failure(error, "%s", reason.message);
        return NULL;
    }
    self->backend = spate_context_backend(*self->context);
    return *self->context;
}

void task_set_size(task *self, int width, int height)
{
    json_object_set_int_member(self->figures, "width", width);
    json_object_set_int_member(self->figures, "height", height);
}

FILE *open_output(const task *job, GError **error)
{
    FILE *stream = NULL;
    spate_error reason;
    if (spate_open_written(&stream, job->partial_path, &reason) != SPATE_OK)
        set_failure(error, "%s", reason.message);
    return stream;
}

gboolean close_output(FILE *stream, GError **error)
{
    spate_error reason;
    return spate_close_written(stream, &reason) == SPATE_OK || FAIL(error, "%s", reason.message);
}

void task_warn(task *self, const char *warning)
{
    report_warning(self->report, self->item, warning);
    json_array_add_string_element(json_object_get_array_member(self->figures, "warnings"), warning);
}

static gboolean produce(const phase *work, task *job, GError **error)
{
    if (work->steps->publishes)
        return work->process(job, work->steps->data, error);

    const char *output = job->item->outputs[0];
    g_autoptr(spate_partial) partial = NULL;
    spate_error reason;
    if (spate_partial_create(&partial, output, &reason) != SPATE_OK)
        return FAIL(error, "%s", reason.message);
    job->partial_path = partial;
    return work->process(job, work->steps->data, error) &&
           (spate_partial_publish(&partial, output, &reason) == SPATE_OK ||
            FAIL(error, "%s", reason.message));
}

static gpointer run_worker(gpointer data)
{
    phase *work = data;
    spate_context *context = NULL;
    for (guint i;
         !interrupted() && (i = (guint)g_atomic_int_add(&work->next, 1)) < work->items->len;) {
        const plan_item *item = work->items->pdata[i];
        g_autoptr(JsonObject) figures = json_object_new();
        task job = {
            .item = item,
            .output_type = file_type_of(file_extension(item->outputs[0])),
            .settings = work->settings,
            .report = work->report,
            .figures = figures,
            .context = &context,
        };
        g_autoptr(GError) error = NULL;
        produce(work, &job, &error);
        if (error)
            report_item(work->report, item, OUTCOME_FAILED, error->message, job.backend, NULL);
        else
            report_item(work->report, item, OUTCOME_OK, NULL, job.backend, figures);
    }
    spate_context_destroy(context);
    return NULL;
}

/* Each worker decodes, computes and encodes its own file, so the three overlap across workers. */
static void run_phase(phase *work, gboolean side_by_side)
{
    const int threads = spate_thread_count(work->settings.threads);
    const int workers = side_by_side ? CLAMP((int)work->items->len, 1, threads) : 1;
    work->settings.threads = threads / workers;

    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    for (int i = 1; i < workers; i++) {
        GThread *helper = g_thread_try_new("spate-worker", run_worker, work, NULL);
        if (helper)
            g_ptr_array_add(helpers, helper);
    }
    run_worker(work);
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
}

int batch_execute(const flags *options, const plan *work, const batch *steps)
{
    const spate_context_params *settings = &options->settings;
    spate_error reason;
    if (spate_backend_probe(settings->backend, settings->cuda_device_id, &reason) != SPATE_OK) {
        fprintf(stderr, "spate: --backend %s: %s\n", backend_name(settings->backend),
                reason.message);
        return EXIT_INPUT_FAILED;
    }

    report progress;
    report_begin(&progress, options, work);
    g_autoptr(GPtrArray) pictures = g_ptr_array_new();
    g_autoptr(GPtrArray) videos = g_ptr_array_new();
    goffset picture_bytes = 0;
    for (guint i = 0; i < work->items->len; i++) {
        plan_item *item = &g_array_index(work->items, plan_item, i);
        if (item->problem) {
            report_item(&progress, item, OUTCOME_FAILED, item->problem, SPATE_BACKEND_AUTO, NULL);
        } else if (item->exists && !options->overwrite) {
            report_item(&progress, item, OUTCOME_SKIPPED, NULL, SPATE_BACKEND_AUTO, NULL);
        } else {
            g_ptr_array_add(item->video ? videos : pictures, item);
            picture_bytes += item->video ? 0 : item->size;
        }
    }

    phase stills = {pictures, 0, steps->side_by_side, steps, *settings, &progress};
    if (settings->backend == SPATE_BACKEND_AUTO && settings->cuda_device_id < 0 &&
        !steps->repays_gpu && picture_bytes < GPU_WORTHY_BYTES)
        stills.settings.backend = SPATE_BACKEND_CPU;
    run_phase(&stills, TRUE);
    /* A video's codecs use every core already. */
    run_phase(&(phase){videos, 0, steps->video, steps, *settings, &progress}, FALSE);
    return report_end(&progress);
}

int batch_run(const command *self, const flags *options, const char *in, const char *out,
              task_fn *picture, task_fn *video, gpointer data)
{
    g_auto(plan) work = {0};
    g_autoptr(GError) error = NULL;
    if (!plan_media(&work, in, out, options, &error))
        return usage_error(self, "%s", error->message);
    return batch_execute(options, &work, &(batch){picture, video, data});
}
