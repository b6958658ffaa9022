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
