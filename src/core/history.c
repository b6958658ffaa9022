#include <stdlib.h>

#include "core/context.h"

spate_status spate_history_create(spate_context *context, spate_history **history,
                                  spate_error *error)
{
    SPATE_REQUIRE(history, error, "history is NULL");
    *history = NULL;
    SPATE_REQUIRE(context, error, "context is NULL");
    *history = calloc(1, sizeof(**history));
    if (!*history)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a history");
    (*history)->context = context;
    return SPATE_OK;
}

void spate_history_reset(spate_history *history)
{
    if (history)
        history->signature = 0;
}

void spate_history_destroy(spate_history *history)
{
    if (history)
        spate_buffer_release(history->context, &history->state);
    free(history);
}
