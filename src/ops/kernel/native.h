/* The user's C, compiled by the system's cc and loaded into this process. */
#ifndef SPATE_OPS_KERNEL_NATIVE_H
#define SPATE_OPS_KERNEL_NATIVE_H

#include "ops/translator/host.h"
#include "ops/translator/source.h"

typedef struct spate_native {
    spate_entry_fn *entry;
    void *library;
    int file; /* open as long as the library is */
} spate_native;

spate_status spate_native_open(spate_native *self, const c_source *source, spate_error *error);
void spate_native_close(spate_native *self);

#endif
