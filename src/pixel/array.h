/* Checking arrays, and reading their samples. */
#ifndef SPATE_PIXEL_ARRAY_H
#define SPATE_PIXEL_ARRAY_H

#include <spate/array.h>

#include "core/error.h"
#include "core/plane.h"

/* The set of every spate_type, as bits. */
#define SPATE_ALL_TYPES ((2u << SPATE_TYPE_FLOAT16) - (1u << SPATE_TYPE_UINT8))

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

static inline spate_array spate_array_tight(spate_type type, int width, int height, void *data)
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

SPATE_INLINE float spate_half_to_float(uint16_t half)
{
    /* With the exponent's bias left as it is, subnormal numbers come out right too. */
    const uint32_t size = half & 0x7fffu, bits = (size >= 0x7c00 ? 0x70000000 : 0) | size << 13;
    float value;
    memcpy(&value, &bits, sizeof(value));
    return (half & 0x8000 ? -0x1p112f : 0x1p112f) * value;
}

SPATE_INLINE double spate_array_at(const spate_array *array, int x, int y)
{
    const void *row = spate_array_row(array, y);
    const ptrdiff_t i = (ptrdiff_t)x * spate_max(array->step, 1);
    switch (array->type) {
    case SPATE_TYPE_UINT8:
        return ((const uint8_t *)row)[i];
    case SPATE_TYPE_UINT16:
        return ((const uint16_t *)row)[i];
    case SPATE_TYPE_INT16:
        return ((const int16_t *)row)[i];
    case SPATE_TYPE_INT32:
        return ((const int32_t *)row)[i];
    case SPATE_TYPE_FLOAT16:
        return spate_half_to_float(((const uint16_t *)row)[i]);
    case SPATE_TYPE_FLOAT32:
        return ((const float *)row)[i];
    default:
        return ((const double *)row)[i];
    }
}

/* The same as a float, with NaN for `absent`. */
SPATE_INLINE float spate_array_value(const spate_array *array, int x, int y, float absent)
{
    const float value =
        array->type == SPATE_TYPE_FLOAT32
            ? ((const float *)spate_array_row(array, y))[(ptrdiff_t)x * spate_max(array->step, 1)]
            : (float)spate_array_at(array, x, y);
    return value == absent ? NAN : value;
}

#endif
