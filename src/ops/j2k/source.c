/* The caller's picture, in memory that kernels can reach. */
#include "ops/j2k/encoder.h"
#include "pixel/image.h"

enum {
    STAGED_BYTES = 4 << 20, /* the least that is worth staging, and about what is sent at a time */
};

spate_status j2k_describe_source(j2k_source *self, const spate_image *src,
                                 const spate_j2k_params *params, spate_error *error)
{
    SPATE_TRY(spate_image_check(src, "src", error));
    SPATE_TRY(spate_j2k_check_picture(src, params, error));
    *self = (j2k_source){{*src}, params->planar_depth ? 3 : 1};
    for (int i = 0; params->planar_depth && i < 3; i++) {
        const spate_plane plane = spate_image_plane(src, i);
        self->images[i] = (spate_image){SPATE_FORMAT_GRAY16, (int)plane.row_bytes, plane.rows,
                                        src->memory,         {plane.data},         {plane.stride}};
        SPATE_TRY(spate_image_check(&self->images[i], "a plane of src", error));
    }
    return SPATE_OK;
}

/* Points the images at consecutive memory, and returns its size. */
static size_t lay_out(j2k_source *self, uint8_t *data, spate_memory memory)
{
    size_t size = 0;
    for (spate_image *image = self->images; image < self->images + self->count; image++) {
        image->memory = memory;
        size += spate_image_lay_out(image, data ? data + size : NULL);
    }
    return size;
}

static spate_plane rows_of(spate_plane plane, int top, int count)
{
    plane.data += top * plane.stride;
    plane.rows = spate_min(count, plane.rows - top);
    return plane;
}

/* Each part is uploaded while the threads copy the next. */
static spate_status stage_plane(spate_context *context, spate_plane given, spate_plane pinned,
                                spate_plane device, spate_error *error)
{
    const int rows = (int)(STAGED_BYTES / given.row_bytes) + 1;
    for (int top = 0; top < given.rows; top += rows) {
        const spate_plane from = rows_of(pinned, top, rows), to = rows_of(device, top, rows);
#pragma omp parallel for num_threads(spate_min(context->params.threads, 8))
        for (int y = top; y < top + from.rows; y++)
            memcpy(pinned.data + y * pinned.stride, given.data + y * given.stride, given.row_bytes);
        SPATE_TRY(context->backend.copy(context, &from, &to, error));
    }
    return SPATE_OK;
}

static spate_status stage(spate_context *context, const j2k_source *given, const j2k_source *pinned,
                          const j2k_source *device, spate_error *error)
{
    for (int i = 0; i < given->count; i++)
        for (int p = 0; p < spate_format_describe(given->images[i].format)->planes; p++)
            SPATE_TRY(stage_plane(context, spate_image_plane(&given->images[i], p),
                                  spate_image_plane(&pinned->images[i], p),
                                  spate_image_plane(&device->images[i], p), error));
    return SPATE_OK;
}

/* The driver uploads pageable memory with one thread, which takes longer than all the coding. */
spate_status j2k_begin(spate_j2k *self, j2k_source *source, spate_error *error)
{
    spate_context *context = self->context;
    j2k_source pinned = *source, device = *source;
    const size_t size = lay_out(&pinned, NULL, SPATE_MEMORY_HOST);
    if (size < STAGED_BYTES || source->images[0].memory != SPATE_MEMORY_HOST ||
        !self->kernels->is_pageable(source->images[0].data[0]))
        return spate_image_begin(context, source->images, source->count, 0, error);

    SPATE_TRY(j2k_reserve_on_host(self, &self->pinned_source, size, error));
    SPATE_TRY(spate_buffer_reserve(context, &self->device_source, size, error));
    lay_out(&pinned, self->pinned_source.data, SPATE_MEMORY_HOST);
    lay_out(&device, self->device_source.data, context->kernel_memory);
    SPATE_TRY(context->backend.begin(context, NULL, 0, error));
    const spate_status status = stage(context, source, &pinned, &device, error);
    *source = device;
    return status == SPATE_OK ? SPATE_OK : context->backend.end(context, status, error);
}
