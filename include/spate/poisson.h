/* div(k grad u) - shift u = f, on a rectangle of cells with u at their centres. */
#ifndef SPATE_POISSON_H
#define SPATE_POISSON_H

#include <spate/array.h>
#include <spate/convergence.h>

typedef enum spate_boundary {
    SPATE_BOUNDARY_DIRICHLET = 0, /* u is given on the side, half a cell from the centres */
    SPATE_BOUNDARY_NEUMANN,       /* its outward derivative is */
    SPATE_BOUNDARY_PERIODIC,      /* as the opposite side must be too */
} spate_boundary;

/* The top is beside row 0. */
typedef enum spate_side {
    SPATE_SIDE_LEFT = 0,
    SPATE_SIDE_RIGHT,
    SPATE_SIDE_TOP,
    SPATE_SIDE_BOTTOM,
} spate_side;

typedef enum spate_poisson_method {
    SPATE_POISSON_AUTO = 0, /* multigrid: alone, or under CG for a medium or a narrow strip */
    SPATE_POISSON_MULTIGRID,
    SPATE_POISSON_MULTIGRID_CG,
    SPATE_POISSON_SOR,
} spate_poisson_method;

typedef struct spate_poisson_params {
    uint32_t struct_size;
    /* Default: SPATE_POISSON_AUTO. */
    spate_poisson_method method;
    /* By spate_side. Default: SPATE_BOUNDARY_DIRICHLET. */
    spate_boundary sides[4];
    /* A cell's width and height. Default: 1. */
    double dx, dy;
    /* 0 or more, as in an implicit step of diffusion. Default: 0. */
    double shift;
    /* For SOR; 1 to 2. Default: SPATE_AUTO, the best for the rectangle with no medium. */
    double omega;
} spate_poisson_params;

static inline spate_poisson_params spate_poisson_defaults(void)
{
    const spate_poisson_params params = {
        sizeof(params), SPATE_POISSON_AUTO, {SPATE_BOUNDARY_DIRICHLET}, 1, 1, 0, SPATE_AUTO,
    };
    return params;
}

/* Destroy it before its context. */
typedef struct spate_poisson spate_poisson;

/* `type` is FLOAT32 or FLOAT64, and is that of k, f and u. params may be NULL. */
SPATE_API spate_status spate_poisson_create(spate_poisson **poisson, spate_context *context,
                                            spate_type type, int width, int height,
                                            const spate_poisson_params *params, spate_error *error);
SPATE_API void spate_poisson_destroy(spate_poisson *poisson);

/* Sets the medium for the solves that follow. k is 0 or more in each cell, and 0 is a wall; NULL
 * is 1 everywhere. Where the UINT8 mask is 0, u is held as it is given; NULL holds none. */
SPATE_API spate_status spate_poisson_set_medium(spate_poisson *poisson, const spate_array *k,
                                                const spate_array *mask, spate_error *error);

/* Starts from what u holds. side_values[side] are doubles on the host, one for each cell along the
 * side; NULL for one or all means zeros. If nothing fixes u's constant, the mean is taken out of
 * the right-hand side, and u has a mean of zero. params and reached may be NULL. */
SPATE_API spate_status spate_poisson_solve(spate_poisson *poisson, const spate_array *f,
                                           const double *const side_values[4], const spate_array *u,
                                           const spate_convergence_params *params,
                                           spate_convergence *reached, spate_error *error);

#endif
