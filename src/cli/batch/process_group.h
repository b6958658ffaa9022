/* Processes that run one batch together. Each builds the same worklist, and the root (rank 0)
 * prints for all of them. */
#ifndef SPATE_CLI_BATCH_PROCESS_GROUP_H
#define SPATE_CLI_BATCH_PROCESS_GROUP_H

#include <glib.h>

/* A line of output, with an outcome if it is the last for its item. */
typedef struct report {
    int outcome;                /* or -1 */
    const char *message, *json; /* either may be empty */
} report;

typedef struct process_member {
    const char *digest; /* of its worklist */
    gboolean (*interrupted)(void);
    void (*receive)(void *data, const report *item); /* called only in the root */
    void *data;
} process_member;

/* Collective functions must be called by every process. */
typedef struct process_group {
    int rank, size, local_rank, local_size;

    /* Collective. Prints the reason and fails unless all members have the same worklist. */
    gboolean (*join)(const process_member *member);
    /* Returns an index below `count` that no other caller gets in this phase, or -1 when none is
     * left. Safe from any thread. */
    int (*claim)(int phase, int count);
    /* Sends a report to the root. */
    void (*send)(const report *item);
    /* Collective. Returns once the root has received every report. */
    void (*leave)(void);
} process_group;

#define GROUP_PHASES 2

#endif
