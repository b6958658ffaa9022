/* Each level joins the cells of the one before in pairs. An odd cell at the end stays alone, and
 * every level knows its true geometry, so any size converges alike. */
#include <stdlib.h>

#include "solve/poisson/multigrid.h"

/* `fine` cells of `size`, joined `joined` at a time. */
typedef struct ruler {
    int fine, joined;
    double size;
    const spate_boundary *sides;
} ruler;

static int cells_of(const ruler *self)
{
    return spate_divide_up(self->fine, self->joined);
}

static double width_of(const ruler *self, int cell)
{
    return self->size * spate_min(self->joined, self->fine - cell * self->joined);
}

static double link_of(const ruler *self, int face)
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

/* Smoothing damps only the more strongly coupled axis, so the other waits until cells are square.
 */
static spate_grid_axis make_axis(spate_engine *engine, const ruler *self, const ruler *other,
                                 double *room)
{
    const int cells = cells_of(self);
    for (int i = 0; i < cells; i++)
        room[i] = width_of(self, i);
    for (int i = 0; i <= cells; i++)
        room[cells + i] = link_of(self, i);
    const uint8_t *both = spate_engine_upload_reals(engine, room, 2 * (size_t)cells + 1);
    const bool is_fine_enough =
        cells_of(other) == 1 || self->size * self->joined < M_SQRT2 * other->size * other->joined;
    return (spate_grid_axis){cells, cells > 1 && is_fine_enough,
                             self->sides[0] == SPATE_BOUNDARY_PERIODIC, both,
                             both ? both + engine->real_size * (size_t)cells : NULL};
}

spate_status spate_multigrid_build(spate_poisson *self, int width, int height, spate_error *error)
{
    spate_engine *engine = &self->engine;
    double *room = malloc(sizeof(double) * (2 * (size_t)spate_max(width, height) + 1));
    if (!room)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a grid");
    ruler x = {width, 1, self->params.dx, self->params.sides + SPATE_SIDE_LEFT};
    ruler y = {height, 1, self->params.dy, self->params.sides + SPATE_SIDE_TOP};
    for (bool goes_on = true; goes_on;) {
        spate_level *level = &self->levels[self->level_count++];
        level->x = make_axis(engine, &x, &y, room);
        level->y = make_axis(engine, &y, &x, room);
        level->pitch = (int)spate_align((size_t)level->x.cells / 2 + 1 + SPATE_MARGIN_COLUMNS, 4);
        level->plane = (ptrdiff_t)level->pitch * (level->y.cells + 2 * SPATE_MARGIN_ROWS);
        level->shift = self->params.shift;
        level->u = spate_engine_alloc(engine, spate_field_size(self, level));
        level->b = spate_engine_alloc(engine, spate_field_size(self, level));
        x.joined <<= level->x.halving;
        y.joined <<= level->y.halving;
        goes_on = level->x.halving || level->y.halving;
    }
    free(room);
    if (engine->ops->sweep)
        self->spare = spate_engine_alloc(engine, spate_field_size(self, self->levels));
    return SPATE_OK;
}
