/* The kernels here serve both backends, and are compiled once for each `real`. A backend first
 * defines these loops, whose bodies may run in any order and must not return:
 *
 *   FOR_EACH(solver, count, i, body)
 *   FOR_TASKS(solver, count, i, body)               for a body of some microseconds
 *   SUM_EACH(solver, count, i, total, body)         the body adds to `sum`; *total gets them all
 *   MAX_EACH(solver, count, i, total, body)         the body raises `most`
 *   FOR_GRID(solver, columns, rows, x, y, body)
 *   FOR_CELLS(solver, level, first, colors, body)   the body sees `c` and the constant `has_medium`
 *   SUM_CELLS(solver, level, total, body)
 *   FOR_MESH(solver, mesh, body)                    the body sees `x`, `y` and the place `at`
 *   SUM_MESH(solver, mesh, total, body)
 *   MAX_MESH(solver, mesh, total, body)
 *   FOR_TILES(solver, mesh, faces, body)            the body sees `at`, and the tiles `u` and `v`
 *
 * It also defines zero(), running_sum(), add_atomically() and raise_atomically(), and KERNEL_INLINE
 * for the callers of those last two.
 *
 * A body works on copies of the variables about it, so it may follow only pointers to the kernels'
 * memory. A sum does not depend on the number of threads. */
#ifndef SPATE_SOLVE_LOOPS_H
#define SPATE_SOLVE_LOOPS_H

#include "core/real.h"
#include "solve/ops.h"

SPATE_INLINE real *sample_of(spate_grid grid, int x, int y)
{
    return (real *)(grid.data + y * grid.stride) + (ptrdiff_t)x * grid.step;
}

#ifdef __CUDA_ARCH__
#define UNROLL_FULLY _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLL_FULLY
#else
#define UNROLL_FULLY _Pragma("GCC unroll 16")
#endif

/* `at` is a cell's place in a field, and `left` that of its neighbour. The one to the right is
 * next after that, and `opposite` is between those above and below. */
typedef struct cell {
    int x, y;
    ptrdiff_t at, left, opposite;
} cell;

/* Of the first cell of a colour in a row: 0 or 1. */
SPATE_INLINE int first_column(int color, int y)
{
    return (color + y) & 1;
}

SPATE_INLINE int cells_in_row(const spate_level *level, int color, int y)
{
    return (level->x.cells + 1 - first_column(color, y)) / 2;
}

/* The `pair`th of its colour in its row. */
SPATE_INLINE cell cell_of(const spate_level *level, int color, int pair, int y)
{
    const ptrdiff_t within =
        (ptrdiff_t)(y + SPATE_MARGIN_ROWS) * level->pitch + SPATE_MARGIN_COLUMNS + pair;
    const ptrdiff_t other = (1 - color) * level->plane + within;
    const cell c = {2 * pair + first_column(color, y), y, color * level->plane + within,
                    other - 1 + first_column(color, y), other};
    return c;
}

/* x and y may be one beyond the grid. */
SPATE_INLINE cell cell_at(const spate_level *level, int x, int y)
{
    return cell_of(level, (x + y) & 1, x >> 1, y);
}

#endif
