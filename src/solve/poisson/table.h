/* The multigrid's levels, and the kernels on them. */
#ifndef SPATE_SOLVE_POISSON_TABLE_H
#define SPATE_SOLVE_POISSON_TABLE_H

#include "solve/solver.h"

typedef struct spate_grid_axis {
    int cells;
    int halving; /* 1 if the next level has half as many */
    bool is_periodic;
    const void *widths; /* of the cells */
    const void *links;  /* for each face, 1 over the distance across it; 0 if it is closed */
} spate_grid_axis;

/* One level of the multigrid. A field holds all its red cells and then all its black ones, each
 * with a margin, so that a sweep of one colour uses whole cache lines. */
typedef struct spate_level {
    spate_grid_axis x, y;
    int pitch;
    ptrdiff_t plane;
    double shift;
    void *u, *b;
    /* Only with a medium: the conductances of each cell's left and top faces, that of its links to
     * held cells (`anchor`), and `anchor` plus the shift's term (`extra`). */
    void *left, *top, *anchor, *extra;
} spate_level;

enum {
    SPATE_MARGIN_ROWS = 2,
    SPATE_MARGIN_COLUMNS = 4,
};

typedef struct spate_problem {
    spate_array f, u;
    const double *sides[4];
    void *medium; /* a field of k, negated where u is held; or NULL */
} spate_problem;

typedef struct spate_poisson_kernels {
    void (*read_medium)(spate_solver *solver, const spate_level *level, void *medium, spate_array k,
                        spate_array mask, double *bad_cells);
    void (*link_cells)(spate_solver *solver, const spate_level *level, const void *medium,
                       double *anchorage);
    /* Gives the largest k, the largest 1 / k outside walls, and the number of wall cells. */
    void (*measure_medium)(spate_solver *solver, const spate_level *level, const void *medium,
                           double *results);
    void (*coarsen)(spate_solver *solver, const spate_level *fine, const spate_level *coarse);
    void (*read_problem)(spate_solver *solver, const spate_level *level,
                         const spate_problem *problem);
    void (*write_solution)(spate_solver *solver, const spate_level *level,
                           const spate_problem *problem);
    void (*remove_mean)(spate_solver *solver, const spate_level *level, void *field, double *sums);
    void (*wrap)(spate_solver *solver, const spate_level *level, void *field);
    void (*relax)(spate_solver *solver, const spate_level *level, int color, double omega);
    /* NULL, or relaxes both colours from u into `result`. The level must not be periodic. */
    void (*sweep)(spate_solver *solver, const spate_level *level, void *result, int first_color,
                  double omega);
    void (*apply)(spate_solver *solver, const spate_level *level, void *result);
    void (*residual)(spate_solver *solver, const spate_level *level, double *total);
    void (*restrict_residual)(spate_solver *solver, const spate_level *fine,
                              const spate_level *coarse);
    void (*prolong)(spate_solver *solver, const spate_level *fine, const spate_level *coarse,
                    bool is_flat);
} spate_poisson_kernels;

SPATE_DECLARE_KERNELS(poisson_float, spate_poisson_kernels);
SPATE_DECLARE_KERNELS(poisson_double, spate_poisson_kernels);

#endif
