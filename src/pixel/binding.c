#include "pixel/binding.h"

#include "pixel/array.h"
#include "pixel/format.h"

static void bind(spate_bindings *self, spate_plane plane, spate_access access, void *data,
                 ptrdiff_t *stride, spate_memory *memory)
{
    if (!plane.data)
        return;
    plane.access = access;
    self->planes[self->count] = plane;
    self->homes[self->count].data = data;
    self->homes[self->count].stride = stride;
    self->homes[self->count++].memory = memory;
}

void spate_bind_image(spate_bindings *self, spate_image *image, int planes, spate_access access)
{
    planes = image->data[0] ? spate_min(planes, spate_format_describe(image->format)->planes) : 0;
    for (int i = 0; i < planes; i++)
        bind(self, spate_image_plane(image, i), access, &image->data[i], &image->stride[i],
             &image->memory);
}

void spate_bind_array(spate_bindings *self, spate_array *array, spate_access access)
{
    /* A copy is written back whole, so it must hold the channels in between. */
    if (access == SPATE_WRITE && array->step > 1)
        access = SPATE_READ_WRITE;
    bind(self, spate_array_plane(array), access, &array->data, &array->stride, &array->memory);
}

void spate_bind_bytes(spate_bindings *self, void *pointer_address, size_t size, spate_memory memory,
                      spate_access access)
{
    void *data;
    memcpy(&data, pointer_address, sizeof(data));
    bind(self, spate_bytes_read(data, size, memory), access, pointer_address, NULL, NULL);
}

spate_status spate_bindings_begin(spate_bindings *self, spate_context *context, spate_error *error)
{
    SPATE_TRY(context->backend.begin(context, self->planes, self->count, error));
    for (int i = 0; i < self->count; i++) {
        const spate_plane *plane = &self->planes[i];
        memcpy(self->homes[i].data, &plane->data, sizeof(plane->data));
        if (self->homes[i].stride) {
            *self->homes[i].stride = plane->stride;
            *self->homes[i].memory = plane->memory;
        }
    }
    return SPATE_OK;
}

spate_status spate_image_begin(spate_context *context, spate_image *images, int inputs, int outputs,
                               spate_error *error)
{
    spate_bindings bindings;
    bindings.count = 0;
    for (int i = 0; i < inputs + outputs; i++)
        spate_bind_image(&bindings, &images[i], SPATE_MAX_PLANES,
                         i < inputs ? SPATE_READ : SPATE_WRITE);
    return spate_bindings_begin(&bindings, context, error);
}
