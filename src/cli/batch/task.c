#include "cli/batch/task.h"

#include <errno.h>
#include <unistd.h>

#include "io/lines.h"
#include "io/partial.h"

static void clear_pending(gpointer output)
{
    spate_partial_discard(((pending_output *)output)->partial);
    g_free(((pending_output *)output)->path);
}

task *task_new(const work_item *item, const provenance *shared, reporter *progress)
{
    task *self = g_new(task, 1);
    *self = (task){
        .item = item,
        .output_type = item_output_type(item),
        .options = progress->options,
        .reporter = progress,
        .figures = json_object_new(),
        .warnings = json_array_new(),
        .origin = provenance_for_input(shared, item->input),
        .pending = g_array_new(FALSE, FALSE, sizeof(pending_output)),
    };
    g_array_set_clear_func(self->pending, clear_pending);
    for (const char *const *file = item->files; file && *file; file++)
        provenance_add_file(self->origin, *file);
    if (item->frames)
        provenance_add_sequence(self->origin, item->frames);
    if (item->is_numbered)
        provenance_set_count(self->origin, g_strv_length((char **)item->series));
    return self;
}

void task_free(task *self)
{
    json_object_unref(self->figures);
    json_array_unref(self->warnings);
    provenance_free(self->origin);
    g_array_unref(self->pending);
    g_clear_error(&self->error);
    if (self->spool)
        fclose(self->spool);
    g_free(self);
}

/* Decides whether the output must be written, and whether it may replace an existing file. */
static gboolean check_existing(task *self, const char *output, gboolean *is_needed,
                               gboolean *replaces, GError **error)
{
    const flags *options = self->options;
    g_autofree char *difference = NULL;
    const output_state state = provenance_compare(self->origin, output, &difference);
    *is_needed = options->overwrite || state != OUTPUT_CURRENT;
    *replaces = options->overwrite || state != OUTPUT_ABSENT;
    if (state == OUTPUT_FOREIGN && worklist_is_among_inputs(self->reporter->work, output))
        return FAIL(error, "%s lies among the inputs and %s, so it is never replaced", output,
                    difference);
    return !difference || options->overwrite || options->update ||
           FAIL(error, "%s %s; --update replaces it", output, difference);
}

/* Partial files are named after `base`, so that a later run finds them. */
static const char *add_pending(task *self, const char *path, const char *base, gboolean replaces,
                               GError **error)
{
    char *partial = NULL;
    spate_error reason;
    if (!SUCCEEDS(spate_partial_create(&partial, base, &reason), error))
        return NULL;
    g_array_append_vals(self->pending, &(pending_output){g_strdup(path), partial, replaces}, 1);
    return partial;
}

/* Y4M is written straight to standard output. A picture goes through a temporary file, because its
 * writer may seek, or fail half way. */
static gboolean prepare_standard_output(task *self, GError **error)
{
    self->partial_path = "-";
    if (self->output_type == FILE_Y4M)
        return TRUE;
    if (!(self->spool = tmpfile()))
        return FAIL(error, "cannot make a temporary file: %s", g_strerror(errno));
    g_snprintf(self->spool_path, sizeof(self->spool_path), "/proc/self/fd/%d", fileno(self->spool));
    self->partial_path = self->spool_path;
    return TRUE;
}

gboolean task_prepare(task *self, gboolean *has_work, GError **error)
{
    const work_item *item = self->item;
    if ((*has_work = is_standard_output(item->outputs[0])))
        return prepare_standard_output(self, error);
    gboolean is_needed[ITEM_OUTPUTS] = {0}, replaces[ITEM_OUTPUTS] = {0};
    *has_work = item->is_numbered && !*item->series;
    for (int i = 0; i < ITEM_OUTPUTS && !item->is_numbered; i++) {
        if (item->outputs[i] &&
            !check_existing(self, item->outputs[i], &is_needed[i], &replaces[i], error))
            return FALSE;
        *has_work |= is_needed[i];
    }
    for (const char *const *path = item->series; path && *path; path++) {
        gboolean lacks = FALSE;
        if (!check_existing(self, *path, &lacks, &(gboolean){0}, error))
            return FALSE;
        *has_work |= lacks;
    }
    for (int i = 0; i < ITEM_OUTPUTS && !self->options->dry_run; i++)
        if (is_needed[i] && !(self->partial_paths[i] = add_pending(
                                  self, item->outputs[i], item->outputs[i], replaces[i], error)))
            return FALSE;
    return TRUE;
}

gboolean task_begin_numbered(task *self, const char *path, GError **error)
{
    const flags *options = self->options;
    const gboolean is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    const gboolean replaces = options->overwrite || (options->update && *self->item->series);
    self->partial_path =
        add_pending(self, path, is_link ? path : self->item->outputs[0], replaces, error);
    return self->partial_path != NULL;
}

void task_discard_numbered(task *self)
{
    if (self->item->is_numbered)
        g_array_set_size(self->pending, 0);
}

/* Removes the pictures left from a longer sequence, which would look like part of this one. */
static gboolean remove_older_numbered(task *self, GError **error)
{
    g_autoptr(GHashTable) made = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->pending->len; i++)
        g_hash_table_add(made, g_array_index(self->pending, pending_output, i).path);
    g_autoptr(GPtrArray) older = g_ptr_array_new();
    for (const char *const *path = self->item->series; *path; path++) {
        g_autofree char *difference = NULL;
        if (g_hash_table_contains(made, *path))
            continue;
        if (provenance_compare(self->origin, *path, &difference) == OUTPUT_FOREIGN)
            return FAIL(error, "%s %s, and would be taken for one of the pictures", *path,
                        difference);
        g_ptr_array_add(older, (gpointer)*path);
    }
    for (guint i = 0; i < older->len; i++)
        unlink(older->pdata[i]);
    provenance_set_count(self->origin, self->pending->len);
    return TRUE;
}

gboolean task_finish(task *self, GError **error)
{
    char chunk[1 << 16];
    for (size_t size; self->spool && (size = fread(chunk, 1, sizeof(chunk), self->spool));)
        if (fwrite(chunk, 1, size, stdout) != size || fflush(stdout) != 0)
            return FAIL(error, "cannot write to standard output: %s", g_strerror(errno));
    if (self->item->is_numbered && !remove_older_numbered(self, error))
        return FALSE;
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
        report_item(self->reporter, self->item,
                    &(item_result){OUTCOME_OK, NULL, self->backend, self->figures, self->warnings});
        return;
    }
    /* Replace the partial file's name, which libraries put in their messages, by the output's. */
    g_autoptr(GString) message = g_string_new(self->error->message);
    for (guint i = 0; i < self->pending->len; i++) {
        const pending_output *output = &g_array_index(self->pending, pending_output, i);
        if (output->partial)
            g_string_replace(message, output->partial, output->path, 0);
    }
    g_array_set_size(self->pending, 0);
    report_item(self->reporter, self->item,
                &(item_result){OUTCOME_FAILED, message->str, self->backend, NULL, self->warnings});
}

static gboolean open_context(const task *self, GError **error)
{
    spate_error reason;
    spate_context **context = &self->worker->context;
    return *context || SUCCEEDS(spate_context_create(context, &self->settings, &reason), error);
}

spate_context *task_context(task *self, GError **error)
{
    if (!open_context(self, error))
        return NULL;
    self->backend = spate_context_backend(self->worker->context);
    return self->worker->context;
}

gboolean task_use_gpu_codecs(task *self, GError **error)
{
    worker *own = self->worker;
    if (!open_context(self, error))
        return FALSE;
    if (!own->has_tried_gpu)
        own->gpu = picture_gpu_new(own->context);
    own->has_tried_gpu = TRUE;
    self->gpu = own->gpu;
    return TRUE;
}

void worker_clear(worker *self)
{
    g_clear_pointer(&self->gpu, picture_gpu_free);
    spate_context_destroy(self->context);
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
    if (!check_existing(self, path, &is_needed, &replaces, error))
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
    /* Drop repeats, because each frame of a video may give the same warning. */
    g_mutex_lock(&self->reporter->lock);
    gboolean is_new = TRUE;
    for (guint i = 0; i < json_array_get_length(self->warnings); i++)
        is_new &= !g_str_equal(json_array_get_string_element(self->warnings, i), warning);
    if (is_new)
        json_array_add_string_element(self->warnings, warning);
    g_mutex_unlock(&self->reporter->lock);
    if (is_new)
        report_warning(self->reporter, self->item, warning);
}
