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

/* To the nearest, ties to even. */
SPATE_INLINE uint16_t spate_float_to_half(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    const uint32_t sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    if (size >= 0x47800000)
        return (uint16_t)(sign | (size > 0x7f800000 ? 0x7e00 : 0x7c00));
    if (size < 0x38800000)
        return (uint16_t)(sign | spate_round16(spate_mul(fabsf(value), 0x1p24f)));
    return (uint16_t)(sign | (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13);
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

/* The nearest integer from `low` to `high`, and 0 for NaN. */
SPATE_INLINE int32_t spate_round_within(double value, double low, double high)
{
    return (int32_t)(value >= high ? high : value > low ? rint(value) : value <= low ? low : 0);
}

/* Stores the nearest value that the type holds. */
SPATE_INLINE void spate_array_set(const spate_array *array, int x, int y, double value)
{
    void *row = spate_array_row(array, y);
    const ptrdiff_t i = (ptrdiff_t)x * spate_max(array->step, 1);
    switch (array->type) {
    case SPATE_TYPE_UINT8:
        ((uint8_t *)row)[i] = (uint8_t)spate_round_within(value, 0, 255);
        break;
    case SPATE_TYPE_UINT16:
        ((uint16_t *)row)[i] = (uint16_t)spate_round_within(value, 0, 65535);
        break;
    case SPATE_TYPE_INT16:
        ((int16_t *)row)[i] = (int16_t)spate_round_within(value, -32768, 32767);
        break;
    case SPATE_TYPE_INT32:
        ((int32_t *)row)[i] = spate_round_within(value, -1.0 - INT32_MAX, INT32_MAX);
        break;
    case SPATE_TYPE_FLOAT16:
        ((uint16_t *)row)[i] = spate_float_to_half((float)value);
        break;
    case SPATE_TYPE_FLOAT32:
        ((float *)row)[i] = (float)value;
        break;
    default:
        ((double *)row)[i] = value;
    }
}

/* spate_array_at() as a float, with NaN for `absent`. */
SPATE_INLINE float spate_array_value(const spate_array *array, int x, int y, float absent)
{
    const float value =
        array->type == SPATE_TYPE_FLOAT32
            ? ((const float *)spate_array_row(array, y))[(ptrdiff_t)x * spate_max(array->step, 1)]
            : (float)spate_array_at(array, x, y);
    return value == absent ? NAN : value;
}

#endif
