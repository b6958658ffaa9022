#include "array/array.h"

enum {
    MAX_STEP = 1024,
};

static const char *const type_names[] = {NULL, "uint8", "uint16", "int16", "float32", "float64"};

const char *spate_type_name(spate_type type)
{
    return (unsigned)type < SPATE_COUNT(type_names) ? type_names[type] : NULL;
}

spate_type spate_type_named(const char *name)
{
    for (size_t type = 1; name && type < SPATE_COUNT(type_names); type++)
        if (strcmp(name, type_names[type]) == 0)
            return (spate_type)type;
    return 0;
}

spate_plane spate_array_plane(const spate_array *array)
{
    const size_t samples = (size_t)(array->width - 1) * (size_t)spate_max(array->step, 1) + 1;
    return (spate_plane){array->data, array->stride, samples * spate_type_size(array->type),
                         array->height, array->memory};
}

spate_status spate_array_check(const spate_array *array, const char *role, spate_error *error)
{
    SPATE_REQUIRE(array && array->data, error, "%s is NULL", role);
    SPATE_REQUIRE(spate_type_name(array->type), error, "%s has the unknown type %d", role,
                  array->type);
    SPATE_REQUIRE((unsigned)array->memory <= SPATE_MEMORY_DEVICE, error,
                  "%s has the unknown memory %d", role, array->memory);
    SPATE_REQUIRE((unsigned)array->step <= MAX_STEP, error, "%s has a step of %d, not 0 to %d",
                  role, array->step, MAX_STEP);
    for (size_t i = 0; i < SPATE_COUNT(array->reserved); i++)
        SPATE_REQUIRE(array->reserved[i] == 0, error, "%s has reserved fields that are not zero",
                      role);
    SPATE_TRY(spate_check_size(array->width, array->height, role, error));
    const spate_plane plane = spate_array_plane(array);
    return spate_plane_check(&plane, spate_type_size(array->type), role, error);
}

spate_status spate_array_check_shape(const spate_array *array, const char *role, spate_type type,
                                     int width, int height, spate_error *error)
{
    SPATE_TRY(spate_array_check(array, role, error));
    SPATE_REQUIRE(array->width == width && array->height == height && array->type == type, error,
                  "%s is %dx%d of %s, and must be %dx%d of %s", role, array->width, array->height,
                  spate_type_name(array->type), width, height, spate_type_name(type));
    return SPATE_OK;
}

spate_status spate_array_check_input(const spate_array *array, const char *role, int width,
                                     const spate_plane *output, spate_error *error)
{
    SPATE_TRY(spate_array_check(array, role, error));
    SPATE_REQUIRE(array->width == width && array->height == output->rows, error,
                  "%s is %dx%d but dst is %dx%d", role, array->width, array->height, width,
                  output->rows);
    SPATE_REQUIRE(!spate_planes_overlap(spate_array_plane(array), *output), error,
                  "%s and dst overlap in memory", role);
    return SPATE_OK;
}

double spate_array_at(const spate_array *array, int x, int y)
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
    case SPATE_TYPE_FLOAT32:
        return ((const float *)row)[i];
    default:
        return ((const double *)row)[i];
    }
}

void spate_array_read_row(const spate_array *array, int y, float *values)
{
    const uint8_t *bytes = spate_array_row(array, y);
    const ptrdiff_t step = spate_max(array->step, 1);
    for (int x = 0; x < array->width; x++)
        values[x] = array->type == SPATE_TYPE_UINT8 ? (float)bytes[x * step]
                                                    : (float)spate_array_at(array, x, y);
}

void spate_array_write_row(const spate_array *array, int y, const float *values)
{
    void *row = spate_array_row(array, y);
    const ptrdiff_t step = spate_max(array->step, 1);
    for (int x = 0; x < array->width; x++) {
        const uint32_t level = spate_round16(spate_minf(spate_maxf(values[x], 0), UINT16_MAX));
        if (array->type == SPATE_TYPE_UINT8)
            ((uint8_t *)row)[x * step] = (uint8_t)spate_min((int)level, UINT8_MAX);
        else if (array->type == SPATE_TYPE_UINT16)
            ((uint16_t *)row)[x * step] = (uint16_t)level;
        else
            ((float *)row)[x * step] = values[x];
    }
}
