/* The solvers' backend table. Arguments are checked above it. */
#ifndef SPATE_SOLVE_OPS_H
#define SPATE_SOLVE_OPS_H

#include <spate/solve.h>

#include "core/context.h"
#include "solve/ftm/table.h"
#include "solve/heat/table.h"

/* A table, and the memory of the object that uses it. Its functions only queue work. The first
 * failure is kept here, and nothing runs after it. */
typedef struct spate_solver {
    spate_context *context;
    const struct spate_solve_ops *ops;
    size_t real_size;
    spate_error failure;
    double *partials; /* SPATE_PARTIALS of a sum, and then a counter */
    double *figure;   /* a sum on its way to the host */
    spate_cancel cancel;
    struct spate_allocation *allocations;
} spate_solver;

#define SPATE_PARTIALS 1024

/* The scalars of conjugate gradients, which stay in the kernels' memory. */
typedef struct spate_cg_state {
    double rz, rz_before, pq, rr;
    double rr_goal, rz_goal; /* it is done when it meets both */
    double scale;            /* of x over r, z and p */
    /* What p and x would be of z, in a mode whose eigenvalue is 0. The second is the sum of the
     * inverses of the Ritz values. */
    double p_gain, x_gain;
    int iterations;
    int is_indefinite, is_done;
} spate_cg_state;

/* The sum of up to four vectors, each times its factor. */
typedef struct spate_terms {
    const void *vectors[4];
    double factors[4];
} spate_terms;

enum {
    SPATE_CHUNK = 1024, /* the most entries, and the most rows, in a chunk */
};

/* Whole rows, or a piece of one long row. The next chunk says where it ends. */
typedef struct __attribute__((aligned(8))) spate_chunk {
    int row, entry;
} spate_chunk;

typedef struct spate_long_row {
    int row, first_chunk, chunks;
} spate_long_row;

typedef struct spate_sparse {
    int rows, columns;
    const int *offsets, *indices;
    const void *values;
    int lanes; /* for each row of an even matrix, or 0 to go by chunks */
    int chunk_count, long_row_count;
    const spate_chunk *chunks;
    const spate_long_row *long_rows;
    void *pieces; /* a sum for each chunk */
} spate_sparse;

typedef struct spate_grid_axis {
    int cells;
    int halving; /* 1 if the next level has half as many */
    bool is_periodic;
    const void *widths; /* of the cells */
    const void *links;  /* for each face, 1 over the distance across it; 0 if it is closed */
} spate_grid_axis;

/* One level of the multigrid. A field holds its red cells and then its black ones, so that a sweep
 * of one colour reads and writes whole lines, with a margin round each. */
typedef struct spate_level {
    spate_grid_axis x, y;
    int pitch;
    ptrdiff_t plane;
    double shift;
    void *u, *b;
    /* With a medium: the conductance of each cell's left and top faces, and of its links to held
     * cells; and that plus the shift's term. */
    void *left, *top, *anchor, *extra;
} spate_level;

enum {
    SPATE_MARGIN_ROWS = 2,
    SPATE_MARGIN_COLUMNS = 4,
};

typedef struct spate_problem {
    spate_grid f, u;
    const double *sides[4];
    void *medium; /* a field of k, negated where u is held; or NULL */
} spate_problem;

/* The part of the target that a blend can change or read, and its arrays. */
typedef struct spate_blend_plan {
    spate_window window;
    int source_x, source_y; /* the source's pixel at the window's corner */
    bool is_mixed;
    bool covers_all;   /* so that only the target's mean can set the level */
    spate_rgb *source; /* NaN where there is none */
    uint8_t *mask;
    double *f[3], *u[3];
    double *totals; /* of the target's channels */
} spate_blend_plan;

/* Node i at depth d is node 2^d + i of the tree. Its first point is i * count / 2^d. */
typedef struct spate_tree {
    int count, dimensions, height;
    double *points; /* in the tree's order */
    int *origins;   /* each one's index as given */
    double *boxes;  /* for each node, its lows and then its highs */
} spate_tree;

typedef struct spate_search {
    const void *queries; /* or NULL for the tree's own points */
    bool is_float;
    int count, k;
    int *neighbors;
    double *distances;
    int first; /* of the `count` queries */
} spate_search;

typedef struct spate_solve_ops {

    /* Between any two memories. One that involves the host must wait. */
    void (*copy)(spate_solver *solver, void *to, const void *from, size_t size, bool waits);
    void (*zero)(spate_solver *solver, void *data, size_t size);

    void (*combine)(spate_solver *solver, ptrdiff_t n, void *result, spate_terms terms);
    void (*dot)(spate_solver *solver, ptrdiff_t n, const void *a, const void *b, double *total);
    /* The most of |vector| times the weights, which may be NULL. */
    void (*largest)(spate_solver *solver, ptrdiff_t n, const void *vector, const void *weights,
                    double *total);
    /* With the weights times normal numbers, which are the same each time. */
    void (*fill_randomly)(spate_solver *solver, ptrdiff_t n, void *vector, const void *weights);
    void (*scale_and_dot)(spate_solver *solver, ptrdiff_t n, void *z, const void *factors,
                          const void *r, double *total);
    void (*cg_direction)(spate_solver *solver, ptrdiff_t n, void *p, const void *z,
                         spate_cg_state *state);
    void (*cg_step)(spate_solver *solver, ptrdiff_t n, void *x, void *r, const void *p,
                    const void *q, spate_cg_state *state);
    void (*multiply)(spate_solver *solver, const spate_sparse *matrix, const void *x, void *y);
    /* b - A x, with these as A's values and in twice the digits of a double. */
    void (*subtract_product)(spate_solver *solver, const spate_sparse *matrix, const double *values,
                             const void *b, const void *x, void *result);

    void (*read_medium)(spate_solver *solver, const spate_level *level, void *medium, spate_grid k,
                        spate_grid mask, double *bad_cells);
    void (*link_cells)(spate_solver *solver, const spate_level *level, const void *medium,
                       double *anchorage);
    /* The largest k, the largest 1 / k outside walls, and the cells of walls. */
    void (*measure_medium)(spate_solver *solver, const spate_level *level, const void *medium,
                           double *figures);
    void (*coarsen)(spate_solver *solver, const spate_level *fine, const spate_level *coarse);
    void (*read_problem)(spate_solver *solver, const spate_level *level,
                         const spate_problem *problem);
    void (*write_solution)(spate_solver *solver, const spate_level *level,
                           const spate_problem *problem);
    void (*remove_mean)(spate_solver *solver, const spate_level *level, void *field, double *sums);
    void (*wrap)(spate_solver *solver, const spate_level *level, void *field);
    void (*relax)(spate_solver *solver, const spate_level *level, int color, double omega);
    /* Optional, for a level that is not periodic: both colours, from u into `result`. */
    void (*sweep)(spate_solver *solver, const spate_level *level, void *result, int first_color,
                  double omega);
    void (*apply)(spate_solver *solver, const spate_level *level, void *result);
    void (*residual)(spate_solver *solver, const spate_level *level, double *total);
    void (*restrict_residual)(spate_solver *solver, const spate_level *fine,
                              const spate_level *coarse);
    void (*prolong)(spate_solver *solver, const spate_level *fine, const spate_level *coarse,
                    bool is_flat);

    spate_chain_ops chain;

    /* Only the table for double has the rest. */
    void (*read_source)(spate_solver *solver, const spate_blend_plan *patch,
                        const spate_color_view *source, const spate_color_view *mask,
                        double *cloned);
    void (*read_target)(spate_solver *solver, const spate_blend_plan *patch,
                        const spate_color_view *target, int channel);
    void (*write_channel)(spate_solver *solver, const spate_blend_plan *patch,
                          const spate_color_view *dst, int channel);
    void (*count_out_of_range)(spate_solver *solver, ptrdiff_t n, const void *numbers,
                               bool is_float, double *total);
    void (*build_tree)(spate_solver *solver, const spate_tree *tree, const void *points,
                       bool is_float);
    void (*search_tree)(spate_solver *solver, const spate_tree *tree, const spate_search *search);
    void (*copy_grid)(spate_solver *solver, spate_grid to, spate_grid from, int columns, int rows);
    void (*read_luma)(spate_solver *solver, const spate_color_view *picture, double *field);
    void (*render)(spate_solver *solver, const spate_render_plan *scene);
    spate_ftm_ops ftm;
} spate_solve_ops;

SPATE_DECLARE_KERNELS(solve_float, spate_solve_ops);
SPATE_DECLARE_KERNELS(solve_double, spate_solve_ops);

#endif
