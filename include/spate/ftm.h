/* Bubbles and drops in two dimensions, by front tracking. Units are any that agree; y is up. */
#ifndef SPATE_FTM_H
#define SPATE_FTM_H

#include <spate/colormap.h>
#include <spate/poisson.h>

#define SPATE_FTM_MAX_BUBBLES 100000

typedef enum spate_wall {
    SPATE_WALL_NO_SLIP = 0,
    SPATE_WALL_FREE_SLIP,
    SPATE_WALL_PERIODIC, /* as the opposite one must be too */
} spate_wall;

typedef enum spate_ftm_solver {
    SPATE_FTM_SOLVER_AUTO = 0, /* multigrid */
    SPATE_FTM_SOLVER_MULTIGRID,
    SPATE_FTM_SOLVER_SOR,
} spate_ftm_solver;

/* The inner fluid at the start: r = radius (1 + amplitude cos(mode angle)), scaled to the circle's
 * area. Set it with designated initialisers. */
typedef struct spate_ftm_bubble {
    double x, y, radius;
    double amplitude;     /* -0.5 to 0.5 */
    int mode;             /* 2 or more, if there is an amplitude */
    uint32_t reserved[7]; /* must be zero */
} spate_ftm_bubble;

/* A case. What has no default here must be set. */
typedef struct spate_ftm_params {
    uint32_t struct_size;
    /* For the pressure. Default: SPATE_FTM_SOLVER_AUTO. */
    spate_ftm_solver solver;
    /* Cells across and up; 8 or more. */
    int columns, rows;
    /* By spate_side. Default: SPATE_WALL_NO_SLIP. */
    spate_wall walls[4];
    /* Of the box, whose bottom left corner is the origin. */
    double width, height;
    /* The viscosities are dynamic. */
    double outer_density, inner_density, outer_viscosity, inner_viscosity, surface_tension;
    /* Downwards. Default: 0. */
    double gravity;
    double end_time;
    /* The time between samples. Default: SPATE_AUTO, a 300th of end_time. */
    double interval;
    /* The longest step, which must be stable. Default: SPATE_AUTO, the longest that is. */
    double time_step;
    /* They are copied. */
    const spate_ftm_bubble *bubbles;
    size_t bubble_count;
} spate_ftm_params;

static inline spate_ftm_params spate_ftm_defaults(void)
{
    const double unset = SPATE_AUTO;
    const spate_ftm_params params = {
        sizeof(params),
        SPATE_FTM_SOLVER_AUTO,
        0,
        0,
        {SPATE_WALL_NO_SLIP},
        unset,
        unset,
        unset,
        unset,
        unset,
        unset,
        unset,
        0,
        unset,
        SPATE_AUTO,
        SPATE_AUTO,
        NULL,
        0,
    };
    return params;
}

/* `name` is one of Spate's own cases, or else a file. `changes` may be NULL, or has lines such as
 * "grid = 64x128" and ends with NULL. Free the result with spate_ftm_case_free(). */
SPATE_API spate_status spate_ftm_case_read(spate_ftm_params **params, const char *name,
                                           const char *const *changes, spate_error *error);
SPATE_API void spate_ftm_case_free(spate_ftm_params *params);
SPATE_API spate_status spate_ftm_case_write(const spate_ftm_params *params, const char *path,
                                            spate_error *error);

/* The inner fluid as a whole, at one time. Later versions may append fields. */
typedef struct spate_ftm_sample {
    double time;
    double area;
    double circularity; /* the perimeters of circles of the same areas, over the true ones */
    double centroid_x, centroid_y; /* which count on past a periodic wall */
    double rise_velocity;
    double deformation;   /* (Ixx - Iyy) / (Ixx + Iyy), each bubble about its centroid */
    double max_speed;     /* of either fluid */
    double pressure_jump; /* the mean inside less the mean outside */
} spate_ftm_sample;

/* Later versions may append fields. */
typedef struct spate_ftm_report {
    double time;
    int64_t steps;
    int64_t iterations; /* of the pressure solver, in all the steps so far */
    int64_t markers;
    int64_t samples; /* so far: one at the start, one after each interval and one at the end */
    double min_circularity, max_rise_velocity; /* over every step */
    double area_drift;                         /* relative to the start, with its sign */
} spate_ftm_report;

typedef enum spate_ftm_field {
    SPATE_FTM_FIELD_SPEED = 0,
    SPATE_FTM_FIELD_PRESSURE, /* less the hydrostatic one, and with a mean of zero */
    SPATE_FTM_FIELD_VORTICITY,
    SPATE_FTM_FIELD_FRACTION, /* of the inner fluid */
    SPATE_FTM_FIELD_VELOCITY_X,
    SPATE_FTM_FIELD_VELOCITY_Y,
} spate_ftm_field;

typedef struct spate_ftm_view_params {
    uint32_t struct_size;
    /* Default: SPATE_FTM_FIELD_SPEED. */
    spate_ftm_field field;
    /* Default: SPATE_COLORS_AUTO, what suits the field. */
    spate_colors colors;
    /* The front's line, in pixels; 0 to 32. Default: 2. */
    float line_width;
    /* The values at the two ends. Default: SPATE_AUTO, the picture's own. */
    double min, max;
} spate_ftm_view_params;

static inline spate_ftm_view_params spate_ftm_view_defaults(void)
{
    const spate_ftm_view_params params = {
        sizeof(params), SPATE_FTM_FIELD_SPEED, SPATE_COLORS_AUTO, 2, SPATE_AUTO, SPATE_AUTO,
    };
    return params;
}

/* Destroy it before its context. */
typedef struct spate_ftm spate_ftm;

/* The fluids start at rest. */
SPATE_API spate_status spate_ftm_create(spate_ftm **ftm, spate_context *context,
                                        const spate_ftm_params *params, spate_error *error);
SPATE_API void spate_ftm_destroy(spate_ftm *ftm);

/* Takes one time step, unless the report's time has reached end_time. After a failure only the
 * report and the samples can be had. */
SPATE_API spate_status spate_ftm_step(spate_ftm *ftm, spate_error *error);

/* Both are valid as long as the object. The second is NULL for a sample not yet taken. */
SPATE_API const spate_ftm_report *spate_ftm_describe(const spate_ftm *ftm);
SPATE_API const spate_ftm_sample *spate_ftm_sample_at(const spate_ftm *ftm, int64_t index);

/* At the cells' centres, into a FLOAT64 array of the grid's size, with the top row first. */
SPATE_API spate_status spate_ftm_read(spate_ftm *ftm, spate_ftm_field field, const spate_array *dst,
                                      spate_error *error);

/* On the host: x and y of each of the report's markers, anticlockwise round each bubble; and where
 * each bubble's begin, with their number after the last. */
SPATE_API spate_status spate_ftm_read_front(spate_ftm *ftm, double *points, int *starts,
                                            spate_error *error);

/* The front over a field, with the box fitted into the picture. params may be NULL. */
SPATE_API spate_status spate_ftm_draw(spate_ftm *ftm, const spate_image *dst,
                                      const spate_ftm_view_params *params, spate_error *error);

/* A checkpoint appears whole or not at all. Resuming needs the same case, though end_time may be
 * later if the interval is the same. */
SPATE_API spate_status spate_ftm_save(spate_ftm *ftm, const char *path, spate_error *error);
SPATE_API spate_status spate_ftm_resume(spate_ftm *ftm, const char *path, spate_error *error);

#endif
