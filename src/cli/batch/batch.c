#include "cli/batch/batch.h"

#include <unistd.h>

#include "cli/batch/commit.h"
#include "io/ordered_workers.h"
#include "io/partial.h"

/* What all of a batch's workers share. */
typedef struct batch_run {
    const batch *steps;
    reporter progress;
    provenance *origin;
    committer *commits;
    GPtrArray *outputs;
} batch_run;

/* The pictures or the videos of a batch, which the workers take one by one. */
typedef struct phase {
    int number;
    GPtrArray *items;
    task_fn *process;
    batch_run *whole;
    spate_context_params settings;
    gint next;
} phase;

/* Returns the next item, or NULL when none is left. */
static const work_item *claim(phase *work)
{
    const process_group *group = work->whole->progress.options->group;
    const int count = (int)work->items->len;
    const int index = interrupted() ? -1
                      : group       ? group->claim(work->number, count)
                                    : g_atomic_int_add(&work->next, 1);
    return index >= 0 && index < count ? work->items->pdata[index] : NULL;
}

static void run_item(const phase *work, const work_item *item, worker *own)
{
    batch_run *whole = work->whole;
    task *job = task_new(item, whole->origin, &whole->progress);
    job->settings = work->settings;
    job->worker = own;
    gboolean has_work = TRUE;
    const gboolean is_dry = whole->progress.options->dry_run;
    if (task_prepare(job, &has_work, &job->error) && has_work && !is_dry &&
        work->process(job, whole->steps->data, &job->error) && task_finish(job, &job->error)) {
        committer_push(whole->commits, job);
        return;
    }
    if (job->error)
        task_report(job);
    else
        report_item(&whole->progress, item,
                    &(item_result){has_work ? OUTCOME_PLANNED : OUTCOME_SKIPPED});
    task_free(job);
}

static gpointer run_worker(gpointer work)
{
    worker own = {0};
    for (const work_item *item; (item = claim(work));)
        run_item(work, item, &own);
    worker_clear(&own);
    return NULL;
}

static int cores_for_rank(const process_group *group)
{
    return CLAMP((int)sysconf(_SC_NPROCESSORS_ONLN) / group->local_size, 1, spate_thread_count(0));
}

/* Divides a machine's cores and GPUs among the processes that run on it. */
static void divide_machine(spate_context_params *settings, const process_group *group)
{
    if (settings->threads == 0)
        settings->threads = cores_for_rank(group);
    if (settings->backend == SPATE_BACKEND_CPU || settings->cuda_device_id >= 0)
        return;
    int devices = 0;
    while (spate_backend_probe(SPATE_BACKEND_CUDA, devices, NULL) == SPATE_OK)
        devices++;
    if (devices)
        settings->cuda_device_id = group->local_rank % devices;
}

/* Each worker decodes, computes and encodes its own file, so the three overlap across workers. */
static void run_phase(phase *work, gboolean side_by_side)
{
    const process_group *group = work->whole->progress.options->group;
    if (work->items->len == 0)
        return;
    if (group)
        divide_machine(&work->settings, group);
    const int threads = spate_thread_count(work->settings.threads);
    const int share = spate_divide_up((int)work->items->len, group ? group->size : 1);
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

/* This shard's items, sorted by how they are processed. */
typedef struct sorted_items {
    GPtrArray *refused, *pictures, *videos;
} sorted_items;

static sorted_items sort_items(const worklist *work, const flags *options)
{
    sorted_items made = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    for (guint i = 0; i < work->items->len; i++) {
        work_item *item = &g_array_index(work->items, work_item, i);
        if ((int)i % options->shards == options->shard)
            g_ptr_array_add(item->problem ? made.refused
                            : item->video ? made.videos
                                          : made.pictures,
                            item);
    }
    return made;
}

static void sorted_items_clear(sorted_items *self)
{
    g_ptr_array_unref(self->refused);
    g_ptr_array_unref(self->pictures);
    g_ptr_array_unref(self->videos);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sorted_items, sorted_items_clear)

static void list_outputs(GPtrArray *outputs, const GPtrArray *items)
{
    for (guint i = 0; i < items->len; i++) {
        const work_item *item = items->pdata[i];
        for (int j = 0; j < ITEM_OUTPUTS; j++)
            if (item->outputs[j])
                g_ptr_array_add(outputs, (gpointer)item->outputs[j]);
        for (const char *const *path = item->series; path && *path; path++)
            g_ptr_array_add(outputs, (gpointer)*path);
    }
}

static void remove_partials(const batch_run *self)
{
    spate_partials_sweep((const char *const *)self->outputs->pdata, self->outputs->len);
}

static void abandon(void *data)
{
    const batch_run *self = data;
    committer_halt(self->commits);
    remove_partials(self);
}

static gboolean join_group(batch_run *self)
{
    const process_group *group = self->progress.options->group;
    if (!group)
        return TRUE;
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < self->outputs->len; i++)
        g_checksum_update(digest, self->outputs->pdata[i],
                          (gssize)strlen(self->outputs->pdata[i]) + 1);
    return group->join(&(process_member){g_checksum_get_string(digest), interrupted,
                                         reporter_receive, &self->progress});
}

static void run_phases(batch_run *self, const sorted_items *to_do)
{
    const batch *steps = self->steps;
    const flags *options = self->progress.options;
    const spate_context_params *settings = &options->settings;
    const int threads = settings->threads || !options->group ? spate_thread_count(settings->threads)
                                                             : cores_for_rank(options->group);
    phase stills = {0, to_do->pictures, steps->side_by_side, self, *settings};
    if (backend_is_unchosen(options) &&
        !gpu_is_quicker(self->progress.work, options, steps->gpu_gains, threads))
        stills.settings.backend = SPATE_BACKEND_CPU;

    self->commits = committer_new();
    stop_set_cleanup(abandon, self);
    if (options->needs.runs_kernel)
        stop_handle_crashes();
    run_phase(&stills, TRUE);
    /* A video's codecs use every core already. */
    run_phase(&(phase){1, to_do->videos, steps->video, self, *settings}, FALSE);
    committer_finish(self->commits);
    stop_set_cleanup(NULL, NULL);
    committer_free(self->commits);
}

int batch_execute(const flags *options, const worklist *work, const batch *steps)
{
    const spate_context_params *settings = &options->settings;
    spate_error reason;
    if (spate_backend_probe(settings->backend, settings->cuda_device_id, &reason) != SPATE_OK) {
        fprintf(stderr, "spate: %s%s: %s\n",
                settings->kernels ? "--kernels needs --backend " : "--backend ",
                backend_name(settings->backend), reason.message);
        return EXIT_INPUT_FAILED;
    }

    g_auto(sorted_items) to_do = sort_items(work, options);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    list_outputs(outputs, to_do.pictures);
    list_outputs(outputs, to_do.videos);
    g_autoptr(provenance) origin = provenance_new(options, steps->scope);
    batch_run self = {.steps = steps, .origin = origin, .outputs = outputs};
    reporter_begin(&self.progress, options, work,
                   to_do.refused->len + to_do.pictures->len + to_do.videos->len);
    if (is_root(options) && !options->dry_run)
        remove_partials(&self); /* left by a run that was killed */
    if (!join_group(&self))
        return EXIT_INPUT_FAILED;
    for (guint i = 0; is_root(options) && i < to_do.refused->len; i++) {
        const work_item *item = to_do.refused->pdata[i];
        report_item(&self.progress, item, &(item_result){OUTCOME_FAILED, item->problem});
    }
    run_phases(&self, &to_do);
    if (options->group)
        options->group->leave();
    return reporter_end(&self.progress);
}

int run_on_files(const command *self, const flags *options, const file_kinds *kinds,
                 const batch *steps)
{
    g_auto(worklist) work = {0};
    g_autoptr(GError) error = NULL;
    if (!worklist_of_files(&work, options->operands[0], options->operands[1], options, kinds,
                           &error))
        return usage_error(self, "%s", error->message);
    return batch_execute(options, &work, steps);
}
