/* Front tracking's state, and the kernels on it. */
#ifndef SPATE_SOLVE_FTM_TABLE_H
#define SPATE_SOLVE_FTM_TABLE_H

#include "solve/ftm/mesh.h"
#include "solve/picture/picture.h"

typedef struct spate_point {
    double x, y;
} spate_point;

/* Integrals over a bubble: x and y about the origin, and xx and yy about its centroid. */
typedef struct spate_bubble_moments {
    double area, perimeter, x, y, xx, yy, rise;
} spate_bubble_moments;

SPATE_INLINE void spate_bubble_moments_add(spate_bubble_moments *sum,
                                           const spate_bubble_moments *term)
{
    sum->area += term->area;
    sum->perimeter += term->perimeter;
    sum->x += term->x;
    sum->y += term->y;
    sum->xx += term->xx;
    sum->yy += term->yy;
    sum->rise += term->rise;
}

/* Sums over the cells wholly of the outer fluid, and of the inner. */
typedef struct spate_flow_statistics {
    double pressures[2], cells[2];
    double top_speed_squared;
} spate_flow_statistics;

enum {
    SPATE_MOMENT_PARTS = 64,   /* threads that measure one bubble */
    SPATE_FEWEST_MARKERS = 16, /* a bubble with no more is not coarsened */
};

/* The distance between markers at the start, and its bounds, as shares of a cell. */
#define SPATE_USUAL_LINK 0.5
#define SPATE_SHORTEST_LINK 0.3
#define SPATE_LONGEST_LINK 0.75

/* Closed chains of markers, one after another. They are not wrapped at a periodic wall. */
typedef struct spate_front {
    int bubbles, count;
    spate_point *markers;
    int *starts; /* for each bubble, and then the count */
} spate_front;

typedef struct spate_fluids {
    double outer_density, inner_density, outer_viscosity, inner_viscosity, surface_tension, gravity;
    double reference_density; /* the hydrostatic pressure balances this density */
} spate_fluids;

typedef struct spate_flow {
    spate_mesh mesh;
    spate_fluids fluids;
    spate_faces velocity, advection;
    double *pressure, *correction; /* the second is the first's last change */

    /* What the front spreads onto the grid. It is in fixed point, so sums do not depend on their
     * order. */
    int64_t *tension_x, *tension_y, *coverage;
    double *fraction, *cell_inverse_density, *cell_viscosity, *corner_viscosity;
    spate_faces inverse_density;

    spate_faces acceleration;
    double *divergence;
} spate_flow;

/* The factors of a stage's terms. */
typedef struct spate_stage {
    double last, before_last, viscous, acceleration;
} spate_stage;

SPATE_INLINE bool spate_ftm_field_has_sign(spate_ftm_field field)
{
    return field == SPATE_FTM_FIELD_VORTICITY || field == SPATE_FTM_FIELD_VELOCITY_X ||
           field == SPATE_FTM_FIELD_VELOCITY_Y;
}

typedef struct spate_ftm_kernels {
    void (*advect_front)(spate_solver *solver, const spate_flow *flow, const spate_front *front,
                         double time);
    /* Into `to`, which has room for twice the markers. Its count is left in its last start. */
    void (*remesh)(spate_solver *solver, const spate_mesh *mesh, const spate_front *from,
                   const spate_front *to, int64_t *places);
    /* `parts` has SPATE_MOMENT_PARTS for each bubble, and `velocities` one for each marker. */
    void (*front_moments)(spate_solver *solver, const spate_flow *flow, const spate_front *front,
                          spate_point *velocities, spate_bubble_moments *parts,
                          spate_bubble_moments *moments);
    void (*spread)(spate_solver *solver, const spate_flow *flow, const spate_front *front);
    /* Also gives a bound on the viscous term's eigenvalues. */
    void (*update_properties)(spate_solver *solver, const spate_flow *flow, double *stiffness);

    /* `lead` extrapolates the advection. `change` is `first` times the acceleration. */
    void (*accelerate)(spate_solver *solver, const spate_flow *flow, double lead, double first,
                       spate_faces change);
    /* The result replaces `before_last`. */
    void (*diffuse)(spate_solver *solver, const spate_flow *flow, spate_stage stage,
                    spate_faces last, spate_faces before_last);
    void (*find_divergence)(spate_solver *solver, const spate_flow *flow, spate_faces change,
                            double step, double *squares);
    /* Also gives the largest velocity, in cells for each unit of time. */
    void (*project)(spate_solver *solver, const spate_flow *flow, spate_faces change, double step,
                    double *crossing_rate);
    void (*fill_margins)(spate_solver *solver, const spate_flow *flow);

    void (*flow_statistics)(spate_solver *solver, const spate_flow *flow,
                            spate_flow_statistics *found);
    /* Writes the top row first. `ends` gets the field's negated minimum, and its maximum. */
    void (*extract_field)(spate_solver *solver, const spate_flow *flow, spate_ftm_field field,
                          spate_array dst, double *ends);
    /* Scales those values in place, so that the view's colours span 0 to 1. */
    void (*normalize)(spate_solver *solver, double *values, ptrdiff_t count, const double *ends,
                      spate_ftm_view_params view);
    /* Stores how much of each of the box's pixels the front's line covers. */
    void (*draw_front)(spate_solver *solver, const spate_mesh *mesh, const spate_front *front,
                       spate_window box, double width, float *line);
} spate_ftm_kernels;

SPATE_DECLARE_KERNELS(ftm, spate_ftm_kernels);

#endif
