/* Group commit: one thread syncs, publishes and reports all the tasks that finished while it was
 * busy with the previous group. Workers never wait for the disk, and small files share a sync. */
#ifndef SPATE_CLI_BATCH_COMMIT_H
#define SPATE_CLI_BATCH_COMMIT_H

#include "cli/batch/task.h"

typedef struct committer committer;

committer *committer_new(void);

/* Takes ownership of a task that has succeeded. */
void committer_push(committer *self, task *job);

/* Waits for the current group and blocks any further one. Call it just before the process ends. */
void committer_halt(committer *self);

/* Returns once every task is committed. */
void committer_finish(committer *self);
void committer_free(committer *self);

#endif
