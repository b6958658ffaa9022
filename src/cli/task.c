#include "cli/task.h"

#include <errno.h>

#include "support/lines.h"
#include "support/partial.h"

static void clear_pending(gpointer output)
{
    spate_partial_discard(((pending_output *)output)->partial);
}

task *task_new(const plan_item *item, const provenance *shared, report *progress)
{
    task *self = g_new(task, 1);
    *self = (task){
        .item = item,
        .output_type = file_type_of(file_extension(item->outputs[0])),
        .report = progress,
        .figures = json_object_new(),
        .warnings = json_array_new(),
        .origin = provenance_for_input(shared, item->input),
        .pending = g_array_new(FALSE, FALSE, sizeof(pending_output)),
    };
    g_array_set_clear_func(self->pending, clear_pending);
    for (const char *const *file = item->files; file && *file; file++)
        provenance_add_file(self->origin, *file);
    return self;
}

void task_free(task *self)
{
    json_object_unref(self->figures);
    json_array_unref(self->warnings);
    provenance_free(self->origin);
    g_array_unref(self->pending);
    g_clear_error(&self->error);
    g_free(self);
}

/* Whether the output is to be written, and whether over another file. */
static gboolean judge(task *self, const char *output, gboolean *is_needed, gboolean *replaces,
                      GError **error)
{
    const flags *options = self->report->options;
    g_autofree char *difference = NULL;
    const output_state state = provenance_compare(self->origin, output, &difference);
    *is_needed = options->overwrite || state != OUTPUT_CURRENT;
    *replaces = options->overwrite || state != OUTPUT_ABSENT;
    if (state == OUTPUT_FOREIGN && plan_is_among_inputs(self->report->work, output))
        return FAIL(error, "%s lies among the inputs and %s, so it is never replaced", output,
                    difference);
    return !difference || options->overwrite || options->update ||
           FAIL(error, "%s %s; --update replaces it", output, difference);
}

gboolean task_prepare(task *self, gboolean *has_work, GError **error)
{
    const plan_item *item = self->item;
    gboolean is_needed[PLAN_OUTPUTS] = {0}, replaces[PLAN_OUTPUTS] = {0};
    *has_work = FALSE;
    for (int i = 0; i < PLAN_OUTPUTS; i++) {
        if (item->outputs[i] && !judge(self, item->outputs[i], &is_needed[i], &replaces[i], error))
            return FALSE;
        *has_work |= is_needed[i];
    }
    for (const char *const *path = item->series; path && *path; path++) {
        gboolean lacks = FALSE;
        if (!judge(self, *path, &lacks, &(gboolean){0}, error))
            return FALSE;
        *has_work |= lacks;
    }

    for (int i = 0; i < PLAN_OUTPUTS; i++) {
        if (!is_needed[i])
            continue;
        pending_output output = {item->outputs[i], NULL, replaces[i]};
        spate_error reason;
        if (!SUCCEEDS(spate_partial_create(&output.partial, output.path, &reason), error))
            return FALSE;
        g_array_append_val(self->pending, output);
        self->partial_paths[i] = output.partial;
    }
    return TRUE;
}

gboolean task_record(task *self, GError **error)
{
    for (guint i = 0; i < self->pending->len; i++) {
        const pending_output *output = &g_array_index(self->pending, pending_output, i);
        if (!provenance_record(self->origin, output->partial, output->path, error))
            return FALSE;
    }
    return TRUE;
}

void task_report(task *self)
{
    if (!self->error) {
        report_item(self->report, self->item,
                    &(verdict){OUTCOME_OK, NULL, self->backend, self->figures, self->warnings});
        return;
    }
    /* Libraries name the file that they were given. */
    g_autoptr(GString) message = g_string_new(self->error->message);
    for (guint i = 0; i < self->pending->len; i++) {
        const pending_output *output = &g_array_index(self->pending, pending_output, i);
        if (output->partial)
            g_string_replace(message, output->partial, output->path, 0);
    }
    g_array_set_size(self->pending, 0);
    report_item(self->report, self->item,
                &(verdict){OUTCOME_FAILED, message->str, self->backend, NULL, self->warnings});
}

spate_context *task_context(task *self, GError **error)
{
    spate_error reason;
    if (!*self->context &&
        !SUCCEEDS(spate_context_create(self->context, &self->settings, &reason), error))
        return NULL;
    self->backend = spate_context_backend(*self->context);
    return *self->context;
}

gboolean task_add_input(task *self, const char *path, GError **error)
{
    provenance_add_file(self->origin, path);
    spate_error reason;
    for (guint i = 0; i < self->pending->len; i++)
        if (!SUCCEEDS(spate_spare_inputs(g_array_index(self->pending, pending_output, i).path,
                                         (const char *[]){path, NULL}, &reason),
                      error))
            return FALSE;
    return TRUE;
}

gboolean task_has_current(task *self, const char *path)
{
    g_autofree char *difference = NULL;
    return provenance_compare(self->origin, path, &difference) == OUTPUT_CURRENT;
}

gboolean task_publish(task *self, const char *path,
                      gboolean (*write)(gconstpointer data, const char *partial, GError **error),
                      gconstpointer data, GError **error)
{
    gboolean is_needed = FALSE, replaces = FALSE;
    g_autoptr(spate_partial) partial = NULL;
    spate_error reason;
    if (!judge(self, path, &is_needed, &replaces, error))
        return FALSE;
    return !is_needed ||
           (SUCCEEDS(spate_partial_create(&partial, path, &reason), error) &&
            write(data, partial, error) && provenance_record(self->origin, partial, path, error) &&
            (spate_sync((const char *[]){partial}, 1) ||
             FAIL(error, "cannot write %s: %s", path, g_strerror(errno))) &&
            SUCCEEDS(spate_partial_move(&partial, path, replaces, &reason), error));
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
    return SUCCEEDS(spate_open_written(&stream, job->partial_path, &reason), error) ? stream : NULL;
}

gboolean close_output(FILE *stream, GError **error)
{
    spate_error reason;
    return SUCCEEDS(spate_close_written(stream, &reason), error);
}

void task_warn(task *self, const char *warning)
{
    report_warning(self->report, self->item, warning);
    g_mutex_lock(&self->report->lock);
    json_array_add_string_element(self->warnings, warning);
    g_mutex_unlock(&self->report->lock);
}
