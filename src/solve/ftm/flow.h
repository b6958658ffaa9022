/* The Navier-Stokes equations on the staggered grid. Each stencil is written once, for the velocity
 * along its tiles' first axis. */
#ifndef SPATE_SOLVE_FTM_FLOW_H
#define SPATE_SOLVE_FTM_FLOW_H

#include "solve/ftm/coupling.h"

SPATE_ITEM_INLINE void fill_place(const spate_mesh *mesh, double *field, int x, int y,
                                  spate_staggering along_x, spate_staggering along_y)
{
    const spate_folded column = spate_fold(&mesh->x, x, along_x),
                       row = spate_fold(&mesh->y, y, along_y);
    const int sign = column.sign * row.sign;
    if (field && (sign == 0 || column.index != x || row.index != y))
        field[(ptrdiff_t)y * mesh->pitch + x] =
            sign ? sign * field[(ptrdiff_t)row.index * mesh->pitch + column.index] : 0;
}

/* Sets the margins, and the flow through the walls. Any of the fields may be NULL. */
static void fill(spate_solver *solver, const spate_mesh *given, spate_faces flow, double *scalar)
{
    const spate_mesh mesh = *given;
    const int length = spate_max(mesh.x.cells, mesh.y.cells) + 2 * SPATE_MESH_MARGIN;
    const int lines = 2 * (2 * SPATE_MESH_MARGIN + 1);
    FOR_GRID(solver, length, lines, place, line, {
        const bool is_row = line % 2;
        const int along = place - SPATE_MESH_MARGIN, depth = line / 2 - SPATE_MESH_MARGIN;
        const int across = depth <= 0 ? depth : depth - 1 + (is_row ? mesh.y.cells : mesh.x.cells);
        const int x = is_row ? along : across, y = is_row ? across : along;
        if (along < (is_row ? mesh.x.cells : mesh.y.cells) + SPATE_MESH_MARGIN) {
            fill_place(&mesh, flow.x, x, y, SPATE_NORMAL, SPATE_TANGENTIAL);
            fill_place(&mesh, flow.y, x, y, SPATE_TANGENTIAL, SPATE_NORMAL);
            fill_place(&mesh, scalar, x, y, SPATE_CENTERED, SPATE_CENTERED);
        }
    });
}

static void fill_margins(spate_solver *solver, const spate_flow *flow)
{
    fill(solver, &flow->mesh, flow->velocity, flow->pressure);
}

static const spate_faces no_faces = {NULL, NULL};

/* The cells' reciprocal sizes and the fields' strides, along one axis and across it. */
typedef struct direction {
    double per_length, per_width;
    ptrdiff_t along, across;
} direction;

static direction direction_along(const spate_mesh *mesh, bool is_y)
{
    const direction x = {1 / mesh->x.spacing, 1 / mesh->y.spacing, 1, mesh->pitch};
    const direction y = {x.per_width, x.per_length, x.across, x.along};
    return is_y ? y : x;
}

SPATE_INLINE double larger(double a, double b)
{
    return a > b ? a : b;
}

SPATE_INLINE double inverse_density_of(const spate_fluids *fluids, double fraction)
{
    return 1 / (fluids->outer_density + fraction * (fluids->inner_density - fluids->outer_density));
}

/* The harmonic mean, which keeps the shear stress continuous across the front. */
SPATE_INLINE double viscosity_of(const spate_fluids *fluids, double fraction)
{
    const double outer = fluids->outer_viscosity, inner = fluids->inner_viscosity;
    return outer * inner / (inner + fraction * (outer - inner));
}

/* Gershgorin's bound, for one face. */
SPATE_INLINE double stiffness_at(const spate_flow *flow, ptrdiff_t at, direction axis)
{
    const double normal = flow->cell_viscosity[at] + flow->cell_viscosity[at - axis.along];
    const double shear = flow->corner_viscosity[at] + flow->corner_viscosity[at + axis.across];
    return 4 * normal * axis.per_length * axis.per_length +
           2 * shear * axis.per_width * (axis.per_width + axis.per_length);
}

static void update_properties(spate_solver *solver, const spate_flow *given, double *stiffness)
{
    const spate_flow flow = *given;
    const direction across = direction_along(&flow.mesh, false),
                    up = direction_along(&flow.mesh, true);
    /* Fronts that are closer than a cell may cross. */
    FOR_MESH(solver, flow.mesh, {
        const double covered = as_double(flow.coverage[at]) * (1 / (COVERAGE_UNIT * COVERAGE_UNIT));
        flow.fraction[at] = covered < 1 ? larger(covered, 0) : 1;
    });
    fill(solver, &flow.mesh, no_faces, flow.fraction);

    /* One cell more each way covers the faces and corners on the far walls. */
    spate_mesh wider = flow.mesh;
    wider.x.cells++;
    wider.y.cells++;
    FOR_MESH(solver, wider, {
        const double here = flow.fraction[at], left = flow.fraction[at - 1];
        const double below = flow.fraction[at - up.along],
                     beyond = flow.fraction[at - up.along - 1];
        flow.cell_inverse_density[at] = inverse_density_of(&flow.fluids, here);
        flow.inverse_density.x[at] = inverse_density_of(&flow.fluids, (here + left) / 2);
        flow.inverse_density.y[at] = inverse_density_of(&flow.fluids, (here + below) / 2);
        flow.cell_viscosity[at] = viscosity_of(&flow.fluids, here);
        flow.corner_viscosity[at] = viscosity_of(&flow.fluids, (here + left + below + beyond) / 4);
    });
    fill(solver, &flow.mesh, no_faces, flow.cell_viscosity);
    MAX_MESH(solver, flow.mesh, stiffness,
             most =
                 larger(most, larger(flow.inverse_density.x[at] * stiffness_at(&flow, at, across),
                                     flow.inverse_density.y[at] * stiffness_at(&flow, at, up))));
}

SPATE_INLINE double near(spate_tile tile, int along, int across)
{
    return tile.here[along * tile.along + across * tile.across];
}

SPATE_INLINE spate_tile transposed(spate_tile tile)
{
    const spate_tile other = {tile.here, tile.across, tile.along};
    return other;
}

/* The divergence of the viscous stress. `own` is the velocity along the axis, and `other` the one
 * across it. */
SPATE_INLINE double viscous_force(const spate_flow *flow, ptrdiff_t at, direction axis,
                                  spate_tile own, spate_tile other)
{
    const double here = near(own, 0, 0);
    const double ahead = flow->cell_viscosity[at] * (near(own, 1, 0) - here);
    const double behind = flow->cell_viscosity[at - axis.along] * (here - near(own, -1, 0));
    const double above = (near(own, 0, 1) - here) * axis.per_width +
                         (near(other, 0, 1) - near(other, -1, 1)) * axis.per_length;
    const double below = (here - near(own, 0, -1)) * axis.per_width +
                         (near(other, 0, 0) - near(other, -1, 0)) * axis.per_length;
    return (ahead - behind) * (2 * axis.per_length * axis.per_length) +
           (flow->corner_viscosity[at + axis.across] * above - flow->corner_viscosity[at] * below) *
               axis.per_width;
}

/* Leonard's QUICK flux from the tile's cell `from` to the next. */
SPATE_INLINE double quick_flux(spate_tile tile, int from, double speed)
{
    const double a = near(tile, from - 1, 0), b = near(tile, from, 0), c = near(tile, from + 1, 0),
                 d = near(tile, from + 2, 0);
    return (speed * (9 * (b + c) - (a + d)) + fabs(speed) * ((d - a) - 3 * (c - b))) * (1.0 / 16);
}

SPATE_INLINE double advection_of(direction axis, spate_tile own, spate_tile other)
{
    const double ahead = quick_flux(own, 0, (near(own, 0, 0) + near(own, 1, 0)) / 2);
    const double behind = quick_flux(own, -1, (near(own, -1, 0) + near(own, 0, 0)) / 2);
    const double above =
        quick_flux(transposed(own), 0, (near(other, -1, 1) + near(other, 0, 1)) / 2);
    const double below =
        quick_flux(transposed(own), -1, (near(other, -1, 0) + near(other, 0, 0)) / 2);
    return (ahead - behind) * axis.per_length + (above - below) * axis.per_width;
}

/* The pressure is the last step's, so the projection has only its change to find. */
SPATE_INLINE double force_on(const spate_flow *flow, ptrdiff_t at, direction axis, spate_tile own,
                             spate_tile other, const int64_t *pull)
{
    const double tension = flow->fluids.surface_tension * axis.per_length * axis.per_width;
    return viscous_force(flow, at, axis, own, other) +
           as_double(pull[at]) * (tension / TENSION_UNIT) -
           (flow->pressure[at] - flow->pressure[at - axis.along]) * axis.per_length;
}

static void accelerate(spate_solver *solver, const spate_flow *given, double lead, double first,
                       spate_faces change)
{
    const spate_flow flow = *given;
    const direction across = direction_along(&flow.mesh, false),
                    up = direction_along(&flow.mesh, true);
    const double gravity = flow.fluids.gravity, buoyancy = gravity * flow.fluids.reference_density;
    FOR_TILES(solver, flow.mesh, flow.velocity, {
        const double advected_x = advection_of(across, u, v);
        const double advected_y = advection_of(up, transposed(v), transposed(u));
        const double force_x = force_on(&flow, at, across, u, v, flow.tension_x);
        const double force_y =
            force_on(&flow, at, up, transposed(v), transposed(u), flow.tension_y) + buoyancy;
        const double rate_x = flow.inverse_density.x[at] * force_x - advected_x -
                              lead * (advected_x - flow.advection.x[at]);
        const double rate_y = flow.inverse_density.y[at] * force_y - gravity - advected_y -
                              lead * (advected_y - flow.advection.y[at]);
        flow.advection.x[at] = advected_x;
        flow.advection.y[at] = advected_y;
        flow.acceleration.x[at] = rate_x;
        flow.acceleration.y[at] = rate_y;
        change.x[at] = first * rate_x;
        change.y[at] = first * rate_y;
    });
    fill(solver, &flow.mesh, change, NULL);
}

static void diffuse(spate_solver *solver, const spate_flow *given, spate_stage stage,
                    spate_faces last, spate_faces result)
{
    const spate_flow flow = *given;
    const direction across = direction_along(&flow.mesh, false),
                    up = direction_along(&flow.mesh, true);
    FOR_TILES(solver, flow.mesh, last, {
        const double force_x = viscous_force(&flow, at, across, u, v);
        const double force_y = viscous_force(&flow, at, up, transposed(v), transposed(u));
        const double next_x = stage.last * near(u, 0, 0) + stage.before_last * result.x[at] +
                              stage.viscous * flow.inverse_density.x[at] * force_x +
                              stage.acceleration * flow.acceleration.x[at];
        const double next_y = stage.last * near(v, 0, 0) + stage.before_last * result.y[at] +
                              stage.viscous * flow.inverse_density.y[at] * force_y +
                              stage.acceleration * flow.acceleration.y[at];
        result.x[at] = next_x;
        result.y[at] = next_y;
    });
    fill(solver, &flow.mesh, result, NULL);
}

SPATE_INLINE double derivative_along(const double *velocity, const double *change, ptrdiff_t at,
                                     direction axis)
{
    return ((velocity[at + axis.along] - velocity[at]) + (change[at + axis.along] - change[at])) *
           axis.per_length;
}

static void find_divergence(spate_solver *solver, const spate_flow *given, spate_faces change,
                            double step, double *squares)
{
    const spate_flow flow = *given;
    const direction across = direction_along(&flow.mesh, false),
                    up = direction_along(&flow.mesh, true);
    const double per_step = 1 / step;
    SUM_MESH(solver, flow.mesh, squares, {
        const double source = per_step * (derivative_along(flow.velocity.x, change.x, at, across) +
                                          derivative_along(flow.velocity.y, change.y, at, up));
        flow.divergence[at] = source;
        sum += source * source;
    });
}

static void project(spate_solver *solver, const spate_flow *given, spate_faces change, double step,
                    double *crossing_rate)
{
    const spate_flow flow = *given;
    const direction across = direction_along(&flow.mesh, false),
                    up = direction_along(&flow.mesh, true);
    fill(solver, &flow.mesh, no_faces, flow.correction);
    MAX_MESH(solver, flow.mesh, crossing_rate, {
        const double here = flow.correction[at];
        const double slope_x = (here - flow.correction[at - 1]) * across.per_length;
        const double slope_y = (here - flow.correction[at - up.along]) * up.per_length;
        const double u =
            flow.velocity.x[at] + change.x[at] - step * flow.inverse_density.x[at] * slope_x;
        const double v =
            flow.velocity.y[at] + change.y[at] - step * flow.inverse_density.y[at] * slope_y;
        flow.velocity.x[at] = u;
        flow.velocity.y[at] = v;
        flow.pressure[at] += here;
        most = larger(most, fabs(u) * across.per_length + fabs(v) * up.per_length);
    });
    fill_margins(solver, given);
}

#endif
