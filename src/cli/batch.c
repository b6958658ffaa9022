#include "cli/batch.h"

#include <unistd.h>

#include "support/conveyor.h"
#include "support/lines.h"
#include "support/partial.h"

/* With less than this in picture files, starting a GPU takes longer than it could save. */
#define GPU_WORTHY_BYTES ((goffset)1 << 30)

/* Some of a plan's items, and the threads that share them. */
typedef struct phase {
    int number;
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
    g_autofree char *valid = g_utf8_make_valid(warning, -1);
    g_mutex_lock(&self->report->lock);
    json_array_add_string_element(self->warnings, valid);
    g_mutex_unlock(&self->report->lock);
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

/* NULL when there are no more. */
static const plan_item *claim(phase *work)
{
    const crew *team = work->report->options->team;
    const int count = (int)work->items->len;
    const int index = interrupted() ? -1
                      : team        ? team->claim(work->number, count)
                                    : g_atomic_int_add(&work->next, 1);
    return index >= 0 && index < count ? work->items->pdata[index] : NULL;
}

static gpointer run_worker(gpointer data)
{
    phase *work = data;
    spate_context *context = NULL;
    for (const plan_item *item; (item = claim(work));) {
        g_autoptr(JsonObject) figures = json_object_new();
        g_autoptr(JsonArray) warnings = json_array_new();
        task job = {
            .item = item,
            .output_type = file_type_of(file_extension(item->outputs[0])),
            .settings = work->settings,
            .report = work->report,
            .figures = figures,
            .warnings = warnings,
            .context = &context,
        };
        g_autoptr(GError) error = NULL;
        produce(work, &job, &error);
        const verdict given =
            error ? (verdict){OUTCOME_FAILED, error->message, job.backend, NULL, warnings}
                  : (verdict){OUTCOME_OK, NULL, job.backend, figures, warnings};
        report_item(work->report, item, &given);
    }
    spate_context_destroy(context);
    return NULL;
}

/* A machine's processes share out its cores and its GPUs. */
static void take_share(spate_context_params *settings, const crew *team)
{
    if (settings->threads == 0)
        settings->threads =
            CLAMP((int)sysconf(_SC_NPROCESSORS_ONLN) / team->local_size, 1, spate_thread_count(0));
    if (settings->backend == SPATE_BACKEND_CPU || settings->cuda_device_id >= 0)
        return;
    int devices = 0;
    while (spate_backend_probe(SPATE_BACKEND_CUDA, devices, NULL) == SPATE_OK)
        devices++;
    if (devices)
        settings->cuda_device_id = team->local_rank % devices;
}

/* Each worker decodes, computes and encodes its own file, so the three overlap across workers. */
static void run_phase(phase *work, gboolean side_by_side)
{
    const crew *team = work->report->options->team;
    if (work->items->len == 0)
        return;
    if (team)
        take_share(&work->settings, team);
    const int threads = spate_thread_count(work->settings.threads);
    const int share = spate_divide_up((int)work->items->len, team ? team->size : 1);
    const int workers = side_by_side ? MIN(share, threads) : 1;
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

/* A plan's items of this shard, by what becomes of them. */
typedef struct agenda {
    GPtrArray *settled, *pictures, *videos;
    goffset picture_bytes; /* of all shards, so that they choose one backend */
} agenda;

static agenda agenda_of(const plan *work, const flags *options)
{
    agenda made = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    for (guint i = 0; i < work->items->len; i++) {
        plan_item *item = &g_array_index(work->items, plan_item, i);
        const gboolean is_settled = item->problem || (item->exists && !options->overwrite);
        made.picture_bytes += is_settled || item->video ? 0 : item->size;
        if ((int)i % options->shards == options->shard)
            g_ptr_array_add(is_settled    ? made.settled
                            : item->video ? made.videos
                                          : made.pictures,
                            item);
    }
    return made;
}

static void agenda_clear(agenda *self)
{
    g_ptr_array_unref(self->settled);
    g_ptr_array_unref(self->pictures);
    g_ptr_array_unref(self->videos);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(agenda, agenda_clear)

/* Removes what a killed run left of the outputs that are still to be made, and joins any crew. */
static gboolean prepare(const agenda *to_do, report *progress)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0, count = to_do->pictures->len; i < count + to_do->videos->len; i++) {
        const plan_item *item =
            i < count ? to_do->pictures->pdata[i] : to_do->videos->pdata[i - count];
        g_checksum_update(digest, (const guchar *)item->outputs[0],
                          (gssize)strlen(item->outputs[0]) + 1);
        for (int j = 0; j < PLAN_OUTPUTS; j++)
            if (item->outputs[j])
                g_ptr_array_add(outputs, (gpointer)item->outputs[j]);
    }
    if (speaks(progress->options))
        spate_partials_sweep((const char *const *)outputs->pdata, outputs->len);
    const crew *team = progress->options->team;
    return !team || team->join(&(crew_member){g_checksum_get_string(digest), interrupted,
                                              report_hear, progress});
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

    g_auto(agenda) to_do = agenda_of(work, options);
    report progress;
    report_begin(&progress, options, to_do.settled->len + to_do.pictures->len + to_do.videos->len,
                 work->ignored);
    if (!prepare(&to_do, &progress))
        return EXIT_INPUT_FAILED;
    for (guint i = 0; speaks(options) && i < to_do.settled->len; i++) {
        const plan_item *item = to_do.settled->pdata[i];
        report_item(&progress, item,
                    &(verdict){item->problem ? OUTCOME_FAILED : OUTCOME_SKIPPED, item->problem,
                               SPATE_BACKEND_AUTO});
    }

    phase stills = {0, to_do.pictures, 0, steps->side_by_side, steps, *settings, &progress};
    if (settings->backend == SPATE_BACKEND_AUTO && settings->cuda_device_id < 0 &&
        !steps->repays_gpu && to_do.picture_bytes < GPU_WORTHY_BYTES)
        stills.settings.backend = SPATE_BACKEND_CPU;
    run_phase(&stills, TRUE);
    /* A video's codecs use every core already. */
    run_phase(&(phase){1, to_do.videos, 0, steps->video, steps, *settings, &progress}, FALSE);
    if (options->team)
        options->team->leave();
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
