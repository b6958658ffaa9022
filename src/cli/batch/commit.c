#include "cli/batch/commit.h"

#include <errno.h>

#include "io/partial.h"

struct committer {
    GAsyncQueue *finished; /* of tasks; the committer itself marks the end */
    GMutex busy;
    GThread *thread;
};

/* A failure fails the whole group, because it cannot be traced to one file. */
static void sync_group(GPtrArray *group, const char *const *paths, guint count)
{
    if (spate_sync(paths, count))
        return;
    const char *reason = g_strerror(errno);
    for (guint i = 0; i < group->len; i++) {
        task *job = group->pdata[i];
        if (!job->error)
            set_failure(&job->error, "cannot sync %s: %s", job->item->outputs[0], reason);
    }
}

/* Tries every output, so that one failure does not lose the others. */
static void publish(task *job)
{
    const gboolean is_synced = !job->error;
    for (guint i = 0; is_synced && i < job->pending->len; i++) {
        pending_output *output = &g_array_index(job->pending, pending_output, i);
        spate_error reason;
        if (spate_partial_move(&output->partial, output->path, output->replaces, &reason) &&
            !job->error)
            set_failure(&job->error, "%s", reason.message);
    }
}

static void commit_group(GPtrArray *group)
{
    g_autoptr(GPtrArray) partials = g_ptr_array_new();
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < group->len; i++) {
        const GArray *pending = ((task *)group->pdata[i])->pending;
        for (guint j = 0; j < pending->len; j++) {
            char *partial = g_array_index(pending, pending_output, j).partial;
            g_ptr_array_add(partials, partial);
            g_hash_table_add(folders, g_path_get_dirname(partial));
        }
    }
    sync_group(group, (const char *const *)partials->pdata, partials->len);
    for (guint i = 0; i < group->len; i++)
        publish(group->pdata[i]);
    guint count = 0;
    g_autofree gpointer *names = g_hash_table_get_keys_as_array(folders, &count);
    sync_group(group, (const char *const *)names, count);
    for (guint i = 0; i < group->len; i++)
        task_report(group->pdata[i]);
}

static gpointer commit_all(gpointer data)
{
    committer *self = data;
    for (gpointer next = NULL; next != self;) {
        g_autoptr(GPtrArray) group = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
        for (next = g_async_queue_pop(self->finished); next && next != self;
             next = g_async_queue_try_pop(self->finished))
            g_ptr_array_add(group, next);
        g_mutex_lock(&self->busy);
        commit_group(group);
        g_mutex_unlock(&self->busy);
    }
    return NULL;
}

committer *committer_new(void)
{
    committer *self = g_new0(committer, 1);
    self->finished = g_async_queue_new();
    g_mutex_init(&self->busy);
    self->thread = g_thread_new("spate-commit", commit_all, self);
    return self;
}

void committer_push(committer *self, task *job)
{
    g_async_queue_push(self->finished, job);
}

void committer_halt(committer *self)
{
    /* Give up after 3 s, because the thread may be blocked on a full pipe. */
    for (int tries = 0; tries < 300 && !g_mutex_trylock(&self->busy); tries++)
        g_usleep(10000);
}

void committer_finish(committer *self)
{
    g_async_queue_push(self->finished, self);
    g_thread_join(self->thread);
}

void committer_free(committer *self)
{
    g_async_queue_unref(self->finished);
    g_mutex_clear(&self->busy);
    g_free(self);
}
