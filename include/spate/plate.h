/* Heat conduction in a plate of square cells of side 1: dT/dt = diffusivity div(k grad T). */
#ifndef SPATE_PLATE_H
#define SPATE_PLATE_H

#include <spate/colormap.h>

typedef struct spate_plate_params {
    uint32_t struct_size;
    /* For drawing. Default: SPATE_COLORS_AUTO, which is magma. */
    spate_colors colors;
    /* In square cells for each unit of time, where k is 1. Default: 200. */
    double diffusivity;
    /* Any is stable. Default: 1/30. */
    double time_step;
    /* The temperature at which each edge is held. Default: SPATE_AUTO, an insulated edge. */
    double t_left, t_right, t_top, t_bottom;
} spate_plate_params;

static inline spate_plate_params spate_plate_defaults(void)
{
    const spate_plate_params params = {
        sizeof(params), SPATE_COLORS_AUTO, 200,        1.0 / 30,
        SPATE_AUTO,     SPATE_AUTO,        SPATE_AUTO, SPATE_AUTO,
    };
    return params;
}

/* Destroy it before its context. */
typedef struct spate_plate spate_plate;

/* T starts as 0 and k as 1. params may be NULL. */
SPATE_API spate_status spate_plate_create(spate_plate **plate, spate_context *context, int width,
                                          int height, const spate_plate_params *params,
                                          spate_error *error);
SPATE_API void spate_plate_destroy(spate_plate *plate);

/* From FLOAT64 arrays of the plate's size. k is 0 or more. NULL leaves either as it is. */
SPATE_API spate_status spate_plate_set(spate_plate *plate, const spate_array *temperature,
                                       const spate_array *conductivity, spate_error *error);
/* The same from the luma of pictures, where black and the transparent are 0 and white is 1. */
SPATE_API spate_status spate_plate_set_pictures(spate_plate *plate, const spate_image *temperature,
                                                const spate_image *conductivity,
                                                spate_error *error);

SPATE_API spate_status spate_plate_step(spate_plate *plate, spate_error *error);

SPATE_API spate_status spate_plate_read(spate_plate *plate, const spate_array *temperature,
                                        spate_error *error);
/* Colours temperatures from 0 to 1, with the plate fitted into the picture. */
SPATE_API spate_status spate_plate_draw(spate_plate *plate, const spate_image *dst,
                                        spate_error *error);

#endif
