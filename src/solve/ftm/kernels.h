/* The kernels of ftm/table.h: here, those for a flow's statistics and pictures.
 *
 * A backend first defines running_sum(), an inclusive prefix sum, and these loops:
 *
 *   FOR_MESH(solver, mesh, body)           the body sees `x`, `y` and the index `at`
 *   SUM_MESH(solver, mesh, total, body)
 *   MAX_MESH(solver, mesh, total, body)
 *   FOR_TILES(solver, mesh, faces, body)   the body sees `at`, and the tiles `u` and `v` */
#ifndef SPATE_SOLVE_FTM_KERNELS_H
#define SPATE_SOLVE_FTM_KERNELS_H

#include "solve/ftm/flow.h"

SPATE_INLINE spate_point cell_velocity(const spate_flow *flow, ptrdiff_t at)
{
    return point_of((flow->velocity.x[at] + flow->velocity.x[at + 1]) / 2,
                    (flow->velocity.y[at] + flow->velocity.y[at + flow->mesh.pitch]) / 2);
}

/* Whether a cell is well inside one fluid. The pressure jump is spread over the cells that the
 * front crosses, and their neighbours. */
SPATE_INLINE bool is_deep_in(const spate_flow *flow, ptrdiff_t at, double fraction)
{
    const double *above = flow->fraction + at + flow->mesh.pitch,
                 *below = flow->fraction + at - flow->mesh.pitch;
    return flow->fraction[at] + above[-1] + above[1] + below[-1] + below[1] == 5 * fraction;
}

static void flow_statistics(spate_solver *solver, const spate_flow *given,
                            spate_flow_statistics *found)
{
    const spate_flow flow = *given;
    MAX_MESH(solver, flow.mesh, &found->top_speed_squared, {
        const spate_point velocity = cell_velocity(&flow, at);
        most = larger(most, velocity.x * velocity.x + velocity.y * velocity.y);
    });
    for (int side = 0; side < 2; side++) {
        const double fraction = side;
        SUM_MESH(solver, flow.mesh, &found->pressures[side],
                 sum += is_deep_in(&flow, at, fraction) ? flow.pressure[at] : 0);
        SUM_MESH(solver, flow.mesh, &found->cells[side], sum += is_deep_in(&flow, at, fraction));
    }
}

SPATE_INLINE double field_at(const spate_flow *flow, spate_ftm_field field, ptrdiff_t at)
{
    const spate_mesh *mesh = &flow->mesh;
    switch (field) {
    case SPATE_FTM_FIELD_PRESSURE:
        return flow->pressure[at];
    case SPATE_FTM_FIELD_VORTICITY:
        return (cell_velocity(flow, at + 1).y - cell_velocity(flow, at - 1).y) /
                   (2 * mesh->x.spacing) -
               (cell_velocity(flow, at + mesh->pitch).x - cell_velocity(flow, at - mesh->pitch).x) /
                   (2 * mesh->y.spacing);
    case SPATE_FTM_FIELD_FRACTION:
        return flow->fraction[at];
    case SPATE_FTM_FIELD_VELOCITY_X:
        return cell_velocity(flow, at).x;
    case SPATE_FTM_FIELD_VELOCITY_Y:
        return cell_velocity(flow, at).y;
    default:
        return length_of(cell_velocity(flow, at));
    }
}

static void extract_field(spate_solver *solver, const spate_flow *given, spate_ftm_field field,
                          spate_array dst, double *ends)
{
    const spate_flow flow = *given;
    const int top = flow.mesh.y.cells - 1;
    MAX_MESH(solver, flow.mesh, &ends[0],
             most = larger(most, -(*sample_of(&dst, x, top - y) = field_at(&flow, field, at))));
    MAX_MESH(solver, flow.mesh, &ends[1], most = larger(most, *sample_of(&dst, x, top - y)));
}

/* The values that get the first and the last colour. */
typedef struct color_range {
    double low, high;
} color_range;

SPATE_INLINE color_range color_range_of(const spate_ftm_view_params *view, const double *ends)
{
    const bool has_sign = spate_ftm_field_has_sign(view->field);
    const bool has_min = view->min != SPATE_AUTO, has_max = view->max != SPATE_AUTO;
    const double size = larger(ends[0], ends[1]);
    const double least = view->field == SPATE_FTM_FIELD_SPEED ? 0 : has_sign ? -size : -ends[0];
    color_range range = {has_min ? view->min : least, has_max    ? view->max
                                                      : has_sign ? size
                                                                 : ends[1]};
    if (range.low < range.high)
        return range;
    /* The field is flat, or lies wholly past the one end that was given. */
    const double span = larger(fabs(range.low) + fabs(range.high), 1);
    if (!has_max)
        range.high = range.low + span;
    if (!has_min && (has_sign || has_max))
        range.low = range.high - 2 * span;
    return range;
}

static void normalize(spate_solver *solver, double *values, ptrdiff_t count, const double *ends,
                      spate_ftm_view_params view)
{
    FOR_EACH(solver, count, i, {
        const color_range range = color_range_of(&view, ends);
        values[i] = (values[i] - range.low) / (range.high - range.low);
    });
}

SPATE_INLINE double distance_to_link(spate_point from_start, spate_point link)
{
    const double square = link.x * link.x + link.y * link.y;
    const double along = square > 0 ? (from_start.x * link.x + from_start.y * link.y) / square : 0;
    return length_of(moved(from_start, -fmin(fmax(along, 0.0), 1.0), link));
}

/* -1 for a pixel that is outside the box. */
SPATE_INLINE int pixel_within(const spate_mesh_axis *axis, int pixel, int pixels)
{
    if (spate_is_periodic(axis))
        return (pixel % pixels + pixels) % pixels;
    return pixel < pixels ? spate_max(pixel, -1) : -1;
}

/* A position in pixels from the box's corner, wrapped if the axis is periodic. */
SPATE_INLINE double place_in_lap(const spate_mesh_axis *axis, double place, int pixels)
{
    const double laps = place / (axis->cells * axis->spacing);
    return (spate_is_periodic(axis) ? laps - floor(laps) : laps) * pixels;
}

static void draw_front(spate_solver *solver, const spate_mesh *given, const spate_front *chains,
                       spate_window box, double width, float *line)
{
    const spate_mesh mesh = *given;
    const spate_front front = *chains;
    const double scale = box.width / (mesh.x.cells * mesh.x.spacing), reach = (width + 1) / 2;
    zero(solver, line, sizeof(*line) * (size_t)box.width * (size_t)box.height);
    FOR_EACH(solver, front.count, i, {
        const spate_point from = {place_in_lap(&mesh.x, front.markers[i].x, box.width) - 0.5,
                                  place_in_lap(&mesh.y, front.markers[i].y, box.height) - 0.5};
        const spate_point to =
            moved(from, scale, link_of(&front, ring_containing(&front, (int)i), (int)i, 0));
        for (int y = (int)ceil(fmin(from.y, to.y) - reach); y < fmax(from.y, to.y) + reach; y++) {
            for (int x = (int)ceil(fmin(from.x, to.x) - reach); x < fmax(from.x, to.x) + reach;
                 x++) {
                const int column = pixel_within(&mesh.x, x, box.width);
                const int row = pixel_within(&mesh.y, y, box.height);
                const double covered =
                    reach - distance_to_link(moved(point_of(x, y), -1, from), moved(to, -1, from));
                if (column >= 0 && row >= 0)
                    spate_atomic_extend(
                        &line[(ptrdiff_t)(box.height - 1 - row) * box.width + column],
                        (float)fmin(covered, 1.0), 1);
            }
        }
    });
}

const spate_ftm_kernels SPATE_KERNELS(ftm) = {
    .advect_front = advect_front,
    .remesh = remesh,
    .front_moments = front_moments,
    .spread = spread,
    .update_properties = update_properties,
    .accelerate = accelerate,
    .diffuse = diffuse,
    .find_divergence = find_divergence,
    .project = project,
    .fill_margins = fill_margins,
    .flow_statistics = flow_statistics,
    .extract_field = extract_field,
    .normalize = normalize,
    .draw_front = draw_front,
};

#endif
