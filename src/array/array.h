/* What every call on arrays does around its kernels. */
#ifndef SPATE_ARRAY_ARRAY_H
#define SPATE_ARRAY_ARRAY_H

#include <spate/array.h>

#include "core/error.h"
#include "core/plane.h"

/* "uint8" and so on, or NULL. The reverse gives 0 for an unknown name. */
const char *spate_type_name(spate_type type);
spate_type spate_type_named(const char *name);

/* `role` names the array in messages. */
spate_status spate_array_check(const spate_array *array, const char *role, spate_error *error);

spate_status spate_array_check_shape(const spate_array *array, const char *role, spate_type type,
                                     int width, int height, spate_error *error);

/* Also that it has the size of the output, `width` wide, and does not overlap it. */
spate_status spate_array_check_input(const spate_array *array, const char *role, int width,
                                     const spate_plane *output, spate_error *error);

spate_plane spate_array_plane(const spate_array *array);

SPATE_INLINE spate_array spate_array_tight(spate_type type, int width, int height, void *data)
{
    const spate_array array = {
        type, width, height, SPATE_MEMORY_HOST, data, (ptrdiff_t)(spate_type_size(type) * width),
    };
    return array;
}

SPATE_INLINE void *spate_array_row(const spate_array *array, int y)
{
    return (uint8_t *)array->data + y * array->stride;
}

/* One sample on the host, for code that is not hot. */
double spate_array_at(const spate_array *array, int x, int y);

/* A row on the host, as floats. The second takes FLOAT32, or rounds and clamps to UINT8 or UINT16.
 */
void spate_array_read_row(const spate_array *array, int y, float *values);
void spate_array_write_row(const spate_array *array, int y, const float *values);

#endif
