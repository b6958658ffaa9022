/* The memory of one call. Beginning the call points each thing that was bound at memory that
 * kernels can reach, which for host memory on a GPU is a copy. */
#ifndef SPATE_PIXEL_BINDING_H
#define SPATE_PIXEL_BINDING_H

#include <spate/array.h>

#include "core/context.h"

/* Set `count` to 0 first. */
typedef struct spate_bindings {
    int count;
    spate_plane planes[SPATE_MAX_CALL_PLANES];
    struct {
        void *data; /* the address of a pointer of any type */
        ptrdiff_t *stride;
        spate_memory *memory;
    } homes[SPATE_MAX_CALL_PLANES];
} spate_bindings;

/* Each passes over what has no data. The first binds at most `planes` planes. */
void spate_bind_image(spate_bindings *self, spate_image *image, int planes, spate_access access);
void spate_bind_array(spate_bindings *self, spate_array *array, spate_access access);
void spate_bind_bytes(spate_bindings *self, void *pointer_address, size_t size, spate_memory memory,
                      spate_access access);

/* If it succeeds, backend.end() must follow. */
spate_status spate_bindings_begin(spate_bindings *self, spate_context *context, spate_error *error);

/* The same for images alone: first the inputs, and then the outputs. */
spate_status spate_image_begin(spate_context *context, spate_image *images, int inputs, int outputs,
                               spate_error *error);

#endif
