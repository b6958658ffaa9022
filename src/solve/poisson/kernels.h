/* The kernels of poisson/table.h: here, those between the caller's arrays and the levels.
 *
 * A backend first defines FUSED_SWEEP, and these loops. Their bodies see the cell `c` and the
 * constant `has_medium`.
 *
 *   FOR_CELLS(solver, level, first_color, colors, body)
 *   SUM_CELLS(solver, level, total, body) */
#ifndef SPATE_SOLVE_POISSON_KERNELS_H
#define SPATE_SOLVE_POISSON_KERNELS_H

#include "solve/poisson/cycle.h"

static void read_medium(spate_solver *solver, const spate_level *given, void *medium, spate_array k,
                        spate_array mask, double *bad_cells)
{
    const spate_level level = *given;
    SUM_CELLS(solver, level, bad_cells, {
        const real value = k.data ? *sample_of(&k, c.x, c.y) : 1;
        const bool is_held =
            mask.data && !((const uint8_t *)spate_array_row(
                             &mask, c.y))[(ptrdiff_t)c.x * spate_max(mask.step, 1)];
        ((real *)medium)[c.at] = is_held ? -value : value;
        sum += !(value >= 0 && value < INFINITY);
    });
}

static void measure_medium(spate_solver *solver, const spate_level *given, const void *medium,
                           double *results)
{
    const spate_level level = *given;
    const real *k = (const real *)medium;
    MAX_EACH(solver, 2 * level.plane, i, &results[0], most = fmax(most, fabs((double)k[i])));
    MAX_EACH(solver, 2 * level.plane, i, &results[1],
             most = fmax(most, k[i] == 0 ? 0 : 1 / fabs((double)k[i])));
    SUM_CELLS(solver, level, &results[2], sum += k[c.at] == 0);
}

/* The conductivity of two half cells in series. `other` is negated in a held cell. */
SPATE_INLINE real harmonic_mean(real k, real other)
{
    return 2 * k * ((other < 0 ? -other : other) / (k + (other < 0 ? -other : other)));
}

/* The conductances of an unknown cell's faces, and which of them lead to held cells. */
SPATE_INLINE sides faces_of(const spate_level *level, const void *medium, cell c, sides *held)
{
    const real k = ((const real *)medium)[c.at];
    const sides shape = stencil_of(level, c, false).faces;
    sides near = around(level, medium, c);
    if (!level->x.is_periodic) {
        near.left = c.x == 0 ? k : near.left;
        near.right = c.x == level->x.cells - 1 ? k : near.right;
    }
    if (!level->y.is_periodic) {
        near.top = c.y == 0 ? k : near.top;
        near.bottom = c.y == level->y.cells - 1 ? k : near.bottom;
    }
    const sides all = {
        shape.left * harmonic_mean(k, near.left), shape.right * harmonic_mean(k, near.right),
        shape.top * harmonic_mean(k, near.top), shape.bottom * harmonic_mean(k, near.bottom)};
    const sides to_held = {near.left < 0 ? all.left : 0, near.right < 0 ? all.right : 0,
                           near.top < 0 ? all.top : 0, near.bottom < 0 ? all.bottom : 0};
    const sides open = {all.left - to_held.left, all.right - to_held.right, all.top - to_held.top,
                        all.bottom - to_held.bottom};
    *held = to_held;
    return open;
}

/* A cell stores its left and top faces. The last in a row or column also stores its far face, in
 * the margin. */
SPATE_INLINE void store_faces(const spate_level *level, cell c, sides faces, real anchor, real mass)
{
    ((real *)level->left)[c.at] = faces.left;
    ((real *)level->top)[c.at] = faces.top;
    if (c.x == level->x.cells - 1)
        ((real *)level->left)[c.left + 1] = faces.right;
    if (c.y == level->y.cells - 1)
        ((real *)level->top)[c.opposite + level->pitch] = faces.bottom;
    ((real *)level->anchor)[c.at] = anchor;
    ((real *)level->extra)[c.at] = anchor + mass;
}

/* The conductances of those faces that lie on the rectangle's sides. */
SPATE_INLINE sides outer_faces(const spate_level *level, cell c, sides faces)
{
    const bool x = !level->x.is_periodic, y = !level->y.is_periodic;
    const sides outer = {
        x && c.x == 0 ? faces.left : 0,
        x && c.x == level->x.cells - 1 ? faces.right : 0,
        y && c.y == 0 ? faces.top : 0,
        y && c.y == level->y.cells - 1 ? faces.bottom : 0,
    };
    return outer;
}

static void link_cells(spate_solver *solver, const spate_level *given, const void *medium,
                       double *anchorage)
{
    const spate_level level = *given;
    SUM_CELLS(solver, level, anchorage, {
        sides faces = {0}, held = {0};
        real mass = 0;
        if (((const real *)medium)[c.at] > 0) {
            faces = faces_of(&level, medium, c, &held);
            mass = (real)level.shift * area_of(&level, c);
        }
        store_faces(&level, c, faces, total_of(held), mass);
        sum += total_of(held) + mass + total_of(outer_faces(&level, c, faces));
    });
}

/* A coarse face has the conductance of its fine faces, scaled for the longer distance. */
SPATE_INLINE real coarse_conductance(real conductance, const spate_grid_axis *fine, int fine_face,
                                     const spate_grid_axis *coarse, int coarse_face)
{
    return conductance > 0 ? conductance * (link_at(coarse, coarse_face) / link_at(fine, fine_face))
                           : 0;
}

static void coarsen(spate_solver *solver, const spate_level *from, const spate_level *to)
{
    const spate_level fine = *from, coarse = *to;
    FOR_GRID(solver, coarse.x.cells, coarse.y.cells, x, y, {
        const int left = x << fine.x.halving, columns = children_of(&fine.x, x);
        const int top = y << fine.y.halving, rows = children_of(&fine.y, y);
        sides rim = {0};
        real anchor = 0, mass = 0, inner = 0;
        for (int j = 0; j < rows; j++) {
            for (int i = 0; i < columns; i++) {
                const cell child = cell_at(&fine, left + i, top + j);
                const stencil s = stencil_of(&fine, child, true);
                const real links = ((const real *)fine.anchor)[child.at];
                rim.left += i == 0 ? s.faces.left : 0;
                rim.right += i == columns - 1 ? s.faces.right : 0;
                rim.top += j == 0 ? s.faces.top : 0;
                rim.bottom += j == rows - 1 ? s.faces.bottom : 0;
                anchor += links;
                mass += s.extra - links;
                inner = total_of(s.faces) + links > inner ? total_of(s.faces) + links : inner;
            }
        }
        const sides faces = {
            coarse_conductance(rim.left, &fine.x, left, &coarse.x, x),
            coarse_conductance(rim.right, &fine.x, left + columns, &coarse.x, x + 1),
            coarse_conductance(rim.top, &fine.y, top, &coarse.y, y),
            coarse_conductance(rim.bottom, &fine.y, top + rows, &coarse.y, y + 1),
        };
        /* The path to a held cell now also crosses a quarter of a cell of the medium. */
        store_faces(&coarse, cell_at(&coarse, x, y), faces,
                    anchor > 0 ? anchor / (1 + anchor / inner) : 0, mass);
    });
}

/* What a side's value adds to b. `face` is 0 on a Neumann side, where `flux` is used instead. */
SPATE_INLINE real inflow(const double *values, bool is_there, int along, real face, real flux)
{
    return values && is_there ? (real)values[along] * (face > 0 ? face : flux) : 0;
}

SPATE_INLINE real side_inflow(const spate_level *level, const spate_problem *problem, cell c,
                              sides faces, real k)
{
    const bool x = !level->x.is_periodic, y = !level->y.is_periodic;
    const real across = k * width_at(&level->y, c.y), down = k * width_at(&level->x, c.x);
    return inflow(problem->sides[0], x && c.x == 0, c.y, faces.left, across) +
           inflow(problem->sides[1], x && c.x == level->x.cells - 1, c.y, faces.right, across) +
           inflow(problem->sides[2], y && c.y == 0, c.x, faces.top, down) +
           inflow(problem->sides[3], y && c.y == level->y.cells - 1, c.x, faces.bottom, down);
}

SPATE_INLINE real held_inflow(const spate_level *level, const spate_problem *problem, cell c)
{
    const int width = level->x.cells, height = level->y.cells;
    sides held;
    faces_of(level, problem->medium, c, &held);
    const spate_array *u = &problem->u;
    return (held.left > 0 ? held.left * *sample_of(u, (c.x + width - 1) % width, c.y) : 0) +
           (held.right > 0 ? held.right * *sample_of(u, (c.x + 1) % width, c.y) : 0) +
           (held.top > 0 ? held.top * *sample_of(u, c.x, (c.y + height - 1) % height) : 0) +
           (held.bottom > 0 ? held.bottom * *sample_of(u, c.x, (c.y + 1) % height) : 0);
}

static void read_problem(spate_solver *solver, const spate_level *given, const spate_problem *asked)
{
    const spate_level level = *given;
    const spate_problem problem = *asked;
    FOR_CELLS(solver, level, 0, 2, {
        const real k = has_medium ? ((const real *)problem.medium)[c.at] : 1;
        real b = 0, u = 0;
        if (k > 0) {
            u = *sample_of(&problem.u, c.x, c.y);
            b = side_inflow(&level, &problem, c, stencil_of(&level, c, has_medium).faces, k) -
                *sample_of(&problem.f, c.x, c.y) * area_of(&level, c);
            if (has_medium && ((const real *)level.anchor)[c.at] > 0)
                b += held_inflow(&level, &problem, c);
        }
        ((real *)level.b)[c.at] = b;
        ((real *)level.u)[c.at] = u;
    });
}

static void write_solution(spate_solver *solver, const spate_level *given,
                           const spate_problem *asked)
{
    const spate_level level = *given;
    const spate_problem problem = *asked;
    FOR_GRID(solver, level.x.cells, level.y.cells, x, y, {
        const ptrdiff_t at = cell_at(&level, x, y).at;
        if (!problem.medium || ((const real *)problem.medium)[at] > 0)
            *sample_of(&problem.u, x, y) = ((const real *)level.u)[at];
    });
}

const spate_poisson_kernels SPATE_KERNELS(poisson) = {
    .read_medium = read_medium,
    .link_cells = link_cells,
    .measure_medium = measure_medium,
    .coarsen = coarsen,
    .read_problem = read_problem,
    .write_solution = write_solution,
    .remove_mean = remove_mean,
    .wrap = wrap,
    .relax = relax,
    .sweep = FUSED_SWEEP,
    .apply = apply,
    .residual = residual,
    .restrict_residual = restrict_residual,
    .prolong = prolong,
};

#endif
