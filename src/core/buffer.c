#include "core/context.h"

spate_status spate_buffer_reserve(spate_context *context, spate_buffer *buffer, size_t size,
                                  spate_error *error)
{
    if (size <= buffer->size)
        return SPATE_OK;
    spate_buffer_release(context, buffer);
    SPATE_TRY(context->backend.alloc(context, context->kernel_memory, size, &buffer->data, error));
    buffer->size = size;
    return SPATE_OK;
}

void spate_buffer_release(spate_context *context, spate_buffer *buffer)
{
    if (buffer->data) {
        /* A failure of the queued calls is sticky, and the next call reports it. */
        context->backend.wait(context, 0, NULL);
        context->backend.free(context, context->kernel_memory, buffer->data);
    }
    *buffer = (spate_buffer){0};
}

spate_status spate_buffer_divide(spate_context *context, spate_buffer *buffer, int count,
                                 const size_t *sizes, void **parts, spate_error *error)
{
    enum {
        ALIGNMENT = 256
    };
    size_t total = ALIGNMENT;
    for (int i = 0; i < count; i++)
        total += spate_align(sizes[i], ALIGNMENT);
    SPATE_TRY(spate_buffer_reserve(context, buffer, total, error));

    uint8_t *next = buffer->data;
    for (int i = 0; i < count; next += spate_align(sizes[i++], ALIGNMENT))
        parts[i] = next;
    return SPATE_OK;
}

spate_status spate_history_state(spate_context *context, spate_history *history, uint64_t signature,
                                 size_t size, void **state, bool *has_past, spate_error *error)
{
    SPATE_REQUIRE(!history || history->context == context, error,
                  "history belongs to another context");
    *has_past = history && history->signature == signature;
    if (!history)
        history = &context->no_past;
    history->signature = 0;
    SPATE_TRY(spate_buffer_reserve(context, &history->state, size, error));
    history->signature = signature;
    *state = history->state.data;
    return SPATE_OK;
}
