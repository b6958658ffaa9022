/* A level's equation, as the balance of each cell: the sum over its faces of conductance times
 * (u - the neighbour's u), plus extra times u, is b. */
#ifndef SPATE_SOLVE_POISSON_STENCIL_H
#define SPATE_SOLVE_POISSON_STENCIL_H

#include "solve/loops.h"
#include "solve/poisson/table.h"

/* `at` is a cell's index in a field, and `left` that of its left neighbour; the right one follows
 * it. The neighbours above and below are one row either side of `opposite`. */
typedef struct cell {
    int x, y;
    ptrdiff_t at, left, opposite;
} cell;

/* The column of a row's first cell of this colour: 0 or 1. */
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

typedef struct sides {
    real left, right, top, bottom;
} sides;

typedef struct stencil {
    sides faces;
    real extra;
} stencil;

SPATE_INLINE real width_at(const spate_grid_axis *axis, int i)
{
    return ((const real *)axis->widths)[i];
}

SPATE_INLINE real link_at(const spate_grid_axis *axis, int face)
{
    return ((const real *)axis->links)[face];
}

SPATE_INLINE real area_of(const spate_level *level, cell c)
{
    return width_at(&level->x, c.x) * width_at(&level->y, c.y);
}

SPATE_INLINE sides around(const spate_level *level, const void *field, cell c)
{
    const real *values = (const real *)field;
    const sides found = {values[c.left], values[c.left + 1], values[c.opposite - level->pitch],
                         values[c.opposite + level->pitch]};
    return found;
}

SPATE_INLINE stencil stencil_of(const spate_level *level, cell c, bool has_medium)
{
    if (has_medium) {
        const real *left = (const real *)level->left, *top = (const real *)level->top;
        const stencil stored = {
            {left[c.at], left[c.left + 1], top[c.at], top[c.opposite + level->pitch]},
            ((const real *)level->extra)[c.at],
        };
        return stored;
    }
    const real width = width_at(&level->x, c.x), height = width_at(&level->y, c.y);
    const stencil plain = {
        {height * link_at(&level->x, c.x), height * link_at(&level->x, c.x + 1),
         width * link_at(&level->y, c.y), width * link_at(&level->y, c.y + 1)},
        (real)level->shift * width * height,
    };
    return plain;
}

SPATE_INLINE real total_of(sides s)
{
    return (s.left + s.right) + (s.top + s.bottom);
}

/* A u for one cell. It sums differences, which lose less to rounding than the usual form. */
SPATE_INLINE real outflow(stencil s, real u, sides near)
{
    return s.faces.left * (u - near.left) + s.faces.right * (u - near.right) +
           s.faces.top * (u - near.top) + s.faces.bottom * (u - near.bottom) + s.extra * u;
}

/* A cell with no equation has no residual either, and keeps its value. */
SPATE_INLINE real relaxed(stencil s, real b, real u, sides near, real omega)
{
    const real diagonal = total_of(s.faces) + s.extra;
    return u + (b - outflow(s, u, near)) * (diagonal > 0 ? omega / diagonal : 0);
}

SPATE_INLINE real residual_at(const spate_level *level, cell c, bool has_medium)
{
    return ((const real *)level->b)[c.at] - outflow(stencil_of(level, c, has_medium),
                                                    ((const real *)level->u)[c.at],
                                                    around(level, level->u, c));
}

#endif
