#include "core/error.h"

static spate_status fetch(spate_context *context, void *to, const void *from, size_t size,
                          spate_error *error)
{
    memcpy(to, from, size);
    return SPATE_OK;
}

#include "ops/kernel/samples_kernels.h"
