#include "pixel/array.h"

enum {
    MAX_STEP = 1024,
};

static const char *const type_names[] = {NULL,      "uint8",   "uint16", "int16",
                                         "float32", "float64", "int32",  "float16"};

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
