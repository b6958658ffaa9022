/* What a filter remembers from one frame of a video to the next. */
#ifndef SPATE_HISTORY_H
#define SPATE_HISTORY_H

#include <spate/core.h>

/* Make one for each filter on each stream. It belongs to a context, and must be destroyed first. */
typedef struct spate_history spate_history;

SPATE_API spate_status spate_history_create(spate_context *context, spate_history **history,
                                            spate_error *error);

/* Forgets the past, as after a seek. A change of frame size does the same. Accepts NULL. */
SPATE_API void spate_history_reset(spate_history *history);

/* Accepts NULL. */
SPATE_API void spate_history_destroy(spate_history *history);

#endif
