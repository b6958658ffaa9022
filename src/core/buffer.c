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
