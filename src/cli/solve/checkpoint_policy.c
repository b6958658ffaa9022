#include "cli/solve/checkpoint_policy.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "io/partial.h"

static const spate_option checkpoint_policy_options[] = {
    {"checkpoint",
     "Resume from this file and save to it; the default, OUT.checkpoint, is removed when done",
     SPATE_TEXT(checkpoint_policy, asked_path), .unit = SPATE_FILE},
    {"checkpoint-interval", "Seconds between checkpoints",
     SPATE_NUMBER(checkpoint_policy, interval, 0, 1e9), .unit = "s"},
    {0},
};

#define USUAL_INTERVAL 60

static void set_defaults(void *self)
{
    *(checkpoint_policy *)self = (checkpoint_policy){.interval = USUAL_INTERVAL};
}

const spate_schema checkpoint_policy_schema = {"checkpoint", sizeof(checkpoint_policy),
                                               set_defaults, checkpoint_policy_options};

static gboolean is_an_output(const work_item *item, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    gboolean found = FALSE;
    for (int i = 0; i < ITEM_OUTPUTS && item->outputs[i]; i++) {
        g_autofree char *output = g_canonicalize_filename(item->outputs[i], NULL);
        found |= g_str_equal(output, whole);
    }
    for (const char *const *output = item->series; output && *output; output++) {
        g_autofree char *other = g_canonicalize_filename(*output, NULL);
        found |= g_str_equal(other, whole);
    }
    return found;
}

static gboolean flag_bears_on(const char *flag, const char *output)
{
    return !spate_schema_find(&checkpoint_policy_schema, flag + strlen("--"));
}

int checkpoint_policy_execute(checkpoint_policy *self, const command *subcommand,
                              const flags *options, const worklist *work, const batch *steps)
{
    const work_item *item = &g_array_index(work->items, work_item, 0);
    if (self->asked_path && (!*self->asked_path || is_an_output(item, self->asked_path)))
        return usage_error(subcommand, "--checkpoint needs a name of its own");
    g_autofree char *path = self->asked_path ? g_strdup(self->asked_path)
                                             : g_strconcat(item->outputs[0], ".checkpoint", NULL);
    self->path = path;
    if (self->interval == SPATE_AUTO)
        self->interval = USUAL_INTERVAL;
    if (is_root(options) && !options->dry_run)
        spate_partials_sweep((const char *[]){path}, 1);
    batch scoped = *steps;
    scoped.scope = flag_bears_on;
    const int status = batch_execute(options, work, &scoped);
    if (status == EXIT_DONE && self->has_run && !self->asked_path)
        g_unlink(path);
    self->path = NULL;
    return status;
}

gboolean checkpoint_policy_begin(checkpoint_policy *self, task *job, gboolean *resumes,
                                 GError **error)
{
    g_autoptr(spate_partial) trial = NULL;
    spate_error reason;
    if (spate_partial_create(&trial, self->path, &reason) != SPATE_OK)
        return FAIL(error, "the checkpoint %s: %s", self->path, reason.message);
    if (g_str_has_suffix(self->path, "/") || (g_access(self->path, F_OK) != 0 && errno != ENOENT))
        return FAIL(error, "the checkpoint %s cannot be a file", self->path);
    stop_wait_for_run();
    self->has_run = TRUE;
    self->last_due = g_get_monotonic_time();
    *resumes = g_file_test(self->path, G_FILE_TEST_EXISTS);
    if (*resumes && !g_file_test(self->path, G_FILE_TEST_IS_REGULAR))
        return FAIL(error, "the checkpoint %s is not a regular file", self->path);
    g_autofree char *note = g_strdup_printf("resuming from %s", self->path);
    if (*resumes)
        report_note(job->reporter, job->item, note);
    return TRUE;
}

gboolean checkpoint_policy_refuse(const checkpoint_policy *self, const spate_error *reason,
                                  GError **error)
{
    return FAIL(error, "%s; to start afresh, %s", reason->message,
                self->asked_path ? "give --checkpoint a new name" : "remove it");
}

gboolean checkpoint_policy_is_due(checkpoint_policy *self, task *job, double progress)
{
    report_progress(job->reporter, progress);
    const gint64 now = g_get_monotonic_time();
    self->is_stopping = interrupted();
    if (!self->is_stopping && !(progress == 1 && self->asked_path) &&
        (double)(now - self->last_due) < self->interval * G_USEC_PER_SEC)
        return FALSE;
    self->last_due = now;
    return TRUE;
}

gboolean checkpoint_policy_may_continue(const checkpoint_policy *self, GError **error)
{
    return !self->is_stopping ||
           FAIL(error, "interrupted; the same command resumes from %s", self->path);
}
