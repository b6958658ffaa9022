/* Group commit: one thread syncs, publishes and reports all the tasks that finished while it was
 * busy with the last group. So workers never wait for the disk, and small files share a sync. */
#ifndef SPATE_CLI_BATCH_COMMIT_H
#define SPATE_CLI_BATCH_COMMIT_H

#include "cli/batch/task.h"

typedef struct committer committer;

committer *committer_new(void);

/* Takes a task that has succeeded. */
void committer_push(committer *self, task *job);

/* Waits for the group in hand, and lets no other begin. For a process that is about to end. */
void committer_halt(committer *self);

/* Returns once all is committed. */
void committer_finish(committer *self);
void committer_free(committer *self);

#endif
