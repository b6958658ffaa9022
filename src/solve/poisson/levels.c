/* Builds the multigrid levels. Each joins the cells of the level before in pairs, and an odd last
 * cell stays alone. Every level keeps its true cell widths, so convergence does not depend on the
 * size. */
#include <stdlib.h>

#include "solve/poisson/multigrid.h"

/* One axis of a level: `fine` cells of width `size`, joined in groups of `joined`. */
typedef struct spacing {
    int fine, joined;
    double size;
    const spate_boundary *sides;
} spacing;

static int cells_of(const spacing *self)
{
    return spate_divide_up(self->fine, self->joined);
}

static double width_of(const spacing *self, int cell)
{
    return self->size * spate_min(self->joined, self->fine - cell * self->joined);
}

static double link_of(const spacing *self, int face)
{
    const int cells = cells_of(self);
    if (face > 0 && face < cells)
        return 2 / (width_of(self, face - 1) + width_of(self, face));
    const spate_boundary side = self->sides[face > 0];
    if (side == SPATE_BOUNDARY_DIRICHLET)
        return 2 / width_of(self, face ? cells - 1 : 0);
    return side == SPATE_BOUNDARY_PERIODIC && cells > 1
               ? 2 / (width_of(self, 0) + width_of(self, cells - 1))
               : 0;
}

/* Semi-coarsening: smoothing damps only the more strongly coupled axis, so the other is not halved
 * until the cells are about square. */
static spate_grid_axis make_axis(spate_solver *solver, const spacing *self, const spacing *other,
                                 double *scratch)
{
    const int cells = cells_of(self);
    for (int i = 0; i < cells; i++)
        scratch[i] = width_of(self, i);
    for (int i = 0; i <= cells; i++)
        scratch[cells + i] = link_of(self, i);
    const uint8_t *both = spate_solver_upload_reals(solver, scratch, 2 * (size_t)cells + 1);
    const bool is_fine_enough =
        cells_of(other) == 1 || self->size * self->joined < M_SQRT2 * other->size * other->joined;
    return (spate_grid_axis){cells, cells > 1 && is_fine_enough,
                             self->sides[0] == SPATE_BOUNDARY_PERIODIC, both,
                             both ? both + solver->real_size * (size_t)cells : NULL};
}

spate_status spate_multigrid_build(spate_poisson *self, int width, int height, spate_error *error)
{
    spate_solver *solver = &self->solver;
    double *scratch = malloc(sizeof(double) * (2 * (size_t)spate_max(width, height) + 1));
    if (!scratch)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a grid");
    spacing x = {width, 1, self->params.dx, self->params.sides + SPATE_SIDE_LEFT};
    spacing y = {height, 1, self->params.dy, self->params.sides + SPATE_SIDE_TOP};
    for (bool is_halved = true; is_halved;) {
        spate_level *level = &self->levels[self->level_count++];
        level->x = make_axis(solver, &x, &y, scratch);
        level->y = make_axis(solver, &y, &x, scratch);
        level->pitch = (int)spate_align((size_t)level->x.cells / 2 + 1 + SPATE_MARGIN_COLUMNS, 4);
        level->plane = (ptrdiff_t)level->pitch * (level->y.cells + 2 * SPATE_MARGIN_ROWS);
        level->shift = self->params.shift;
        level->u = spate_solver_alloc(solver, spate_field_size(self, level));
        level->b = spate_solver_alloc(solver, spate_field_size(self, level));
        x.joined <<= level->x.halving;
        y.joined <<= level->y.halving;
        is_halved = level->x.halving || level->y.halving;
    }
    free(scratch);
    if (self->kernels->sweep)
        self->spare = spate_solver_alloc(solver, spate_field_size(self, self->levels));
    return SPATE_OK;
}
