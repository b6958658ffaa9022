/* Processes that run one batch together. Each makes the same plan, and the first reports for all.
 */
#ifndef SPATE_CLI_CREW_H
#define SPATE_CLI_CREW_H

#include <glib.h>

/* A line of output, and perhaps the end of an item. */
typedef struct news {
    int outcome;                /* or -1 */
    const char *message, *json; /* either may be empty */
} news;

typedef struct crew_member {
    const char *digest; /* of its plan */
    gboolean (*interrupted)(void);
    void (*hear)(void *data, const news *item); /* called in the first process alone */
    void *data;
} crew_member;

/* Collective functions must be called by every process. */
typedef struct crew {
    int rank, size, local_rank, local_size;

    /* Collective. Fails, having said why, unless all have come with the same plan. */
    gboolean (*join)(const crew_member *member);
    /* From any thread: an index below `count` that nobody else gets in this phase, or else -1. */
    int (*claim)(int phase, int count);
    void (*tell)(const news *item);
    /* Collective. Returns once all news has been heard. */
    void (*leave)(void);
} crew;

#define CREW_PHASES 2

#endif
