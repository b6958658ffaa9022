/* The steps of a multigrid cycle. */
#ifndef SPATE_SOLVE_POISSON_CYCLE_H
#define SPATE_SOLVE_POISSON_CYCLE_H

#include "solve/poisson/stencil.h"

/* Copies each periodic side's cells into the margin beyond the opposite one. */
static void wrap(spate_solver *solver, const spate_level *given, void *field)
{
    const spate_level level = *given;
    const int width = level.x.cells, height = level.y.cells;
    real *values = (real *)field;
    FOR_EACH(solver, spate_max(width, height), index, {
        const int i = (int)index;
        if (level.x.is_periodic && i < height) {
            values[cell_at(&level, -1, i).at] = values[cell_at(&level, width - 1, i).at];
            values[cell_at(&level, width, i).at] = values[cell_at(&level, 0, i).at];
        }
        if (level.y.is_periodic && i < width) {
            values[cell_at(&level, i, -1).at] = values[cell_at(&level, i, height - 1).at];
            values[cell_at(&level, i, height).at] = values[cell_at(&level, i, 0).at];
        }
    });
}

/* Whether a cell is on the seam of a periodic axis of odd length. Two cells of one colour meet
 * there, and over-relaxing both at once would diverge. */
SPATE_INLINE int is_on_seam(const spate_grid_axis *axis, int i)
{
    return axis->is_periodic & axis->cells & ((i == 0) | (i == axis->cells - 1));
}

static void relax(spate_solver *solver, const spate_level *given, int color, double omega)
{
    const spate_level level = *given;
    real *u = (real *)level.u;
    FOR_CELLS(solver, level, color, 1, {
        const bool is_seam = is_on_seam(&level.x, c.x) | is_on_seam(&level.y, c.y);
        u[c.at] = relaxed(stencil_of(&level, c, has_medium), ((const real *)level.b)[c.at], u[c.at],
                          around(&level, u, c), is_seam ? 1 : (real)omega);
    });
}

static void apply(spate_solver *solver, const spate_level *given, void *result)
{
    const spate_level level = *given;
    const real *u = (const real *)level.u;
    FOR_CELLS(solver, level, 0, 2,
              ((real *)result)[c.at] =
                  outflow(stencil_of(&level, c, has_medium), u[c.at], around(&level, u, c)));
}

static void residual(spate_solver *solver, const spate_level *given, double *total)
{
    const spate_level level = *given;
    SUM_CELLS(solver, level, total, {
        const double left_over = residual_at(&level, c, has_medium);
        sum += left_over * left_over;
    });
}

/* The fine cells that a coarse one joins, along one axis. */
SPATE_INLINE int children_of(const spate_grid_axis *fine, int coarse)
{
    return fine->halving && 2 * coarse + 1 < fine->cells ? 2 : 1;
}

/* A coarse cell's b is its children's residual, and its correction starts at zero. */
static void restrict_residual(spate_solver *solver, const spate_level *from, const spate_level *to)
{
    const spate_level fine = *from, coarse = *to;
    FOR_GRID(solver, coarse.x.cells, coarse.y.cells, x, y, {
        const int left = x << fine.x.halving, top = y << fine.y.halving;
        real total = 0;
        for (int i = 0; i < 4; i++)
            if (i % 2 < children_of(&fine.x, x) && i / 2 < children_of(&fine.y, y))
                total += residual_at(&fine, cell_at(&fine, left + i % 2, top + i / 2), fine.left);
        const ptrdiff_t at = cell_at(&coarse, x, y).at;
        ((real *)coarse.b)[at] = total;
        ((real *)coarse.u)[at] = 0;
    });
}

/* The linear term that the first or second child adds to its parent's value. `rise` is the
 * difference to the neighbour on that side. */
SPATE_INLINE real tilt(const spate_grid_axis *fine, const spate_grid_axis *coarse, int parent,
                       int child, real rise)
{
    const real offset =
        width_at(coarse, parent) - width_at(fine, (parent << fine->halving) + child);
    return offset / 2 * link_at(coarse, parent + child) * rise;
}

/* Adds the coarse correction, either piecewise linear or constant (`is_flat`). The constant one is
 * the transpose of restrict_residual(). */
static void prolong(spate_solver *solver, const spate_level *to, const spate_level *from,
                    bool is_flat)
{
    const spate_level fine = *to, coarse = *from;
    FOR_GRID(solver, coarse.x.cells, coarse.y.cells, x, y, {
        const int left = x << fine.x.halving, columns = children_of(&fine.x, x);
        const int top = y << fine.y.halving, rows = children_of(&fine.y, y);
        const cell parent = cell_at(&coarse, x, y);
        const real own = ((const real *)coarse.u)[parent.at];
        real across[2] = {0}, down[2] = {0}, before[4];
        if (!is_flat) {
            const sides near = around(&coarse, coarse.u, parent);
            across[0] = tilt(&fine.x, &coarse.x, x, 0, near.left - own);
            across[1] = tilt(&fine.x, &coarse.x, x, columns - 1, near.right - own);
            down[0] = tilt(&fine.y, &coarse.y, y, 0, near.top - own);
            down[1] = tilt(&fine.y, &coarse.y, y, rows - 1, near.bottom - own);
        }
        real *u = (real *)fine.u;
        /* All the loads first, so that they overlap. */
        for (int i = 0; i < 4; i++)
            before[i] = i % 2 < columns && i / 2 < rows
                            ? u[cell_at(&fine, left + i % 2, top + i / 2).at]
                            : 0;
        for (int i = 0; i < 4; i++)
            if (i % 2 < columns && i / 2 < rows)
                u[cell_at(&fine, left + i % 2, top + i / 2).at] =
                    before[i] + own + across[i % 2] + down[i / 2];
    });
}

SPATE_INLINE bool is_unknown(const spate_level *level, cell c, bool has_medium)
{
    return !has_medium || total_of(stencil_of(level, c, true).faces) > 0;
}

/* Only for a singular problem. */
static void remove_mean(spate_solver *solver, const spate_level *given, void *field, double *sums)
{
    const spate_level level = *given;
    real *values = (real *)field;
    SUM_CELLS(solver, level, &sums[0], sum += is_unknown(&level, c, has_medium) ? values[c.at] : 0);
    SUM_CELLS(solver, level, &sums[1], sum += is_unknown(&level, c, has_medium));
    FOR_CELLS(solver, level, 0, 2,
              values[c.at] -= is_unknown(&level, c, has_medium) ? (real)(sums[0] / sums[1]) : 0);
}

#endif
