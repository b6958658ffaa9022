/* Between the front and the grid.
 *
 * The smoothed delta function is a product of B-splines: along a face's own axis, one degree higher
 * than across it. A difference of one degree is the derivative of the next, so a flow with no
 * divergence on the grid has none between its faces either, and markers keep their area. For the
 * same reason a uniform tension is a gradient on the grid, which the pressure can cancel.
 *
 * The density is smoothed as widely as the tension. Were it sharper, some tension would fall on the
 * light fluid alone, and an air bubble in water would tear itself apart. */
#ifndef SPATE_SOLVE_FTM_COUPLING_H
#define SPATE_SOLVE_FTM_COUPLING_H

#include "solve/ftm/front.h"

/* The grid points that a spline touches along a face's own axis: one more than its degree. */
enum {
    REACH = 4,
};

#define PULL_UNIT 0x1p40
#define COVERAGE_UNIT 0x1p20 /* along each axis */

/* A B-spline's values at the `reach` whole numbers nearest to its centre. */
typedef struct spline {
    int first;
    double weights[4];
} spline;

SPATE_INLINE spline spline_at(double centre, int reach)
{
    const double start = floor(centre + 1 - 0.5 * reach), t = centre + 1 - 0.5 * reach - start;
    const double s = 1 - t;
    const spline quadratic = {(int)start, {s * s / 2, 0.5 + s * t, t * t / 2}};
    const spline cubic = {(int)start,
                          {s * s * s / 6, 2.0 / 3 - t * t + t * t * t / 2,
                           2.0 / 3 - s * s + s * s * s / 2, t * t * t / 6}};
    return reach == 3 ? quadratic : cubic;
}

/* The faces of one direction that a point touches. */
typedef struct footprint {
    bool is_y;
    spline along, across;
} footprint;

typedef struct touch {
    ptrdiff_t at;
    double weight;
} touch;

SPATE_INLINE footprint footprint_of(const spate_mesh *mesh, spate_point place, bool is_y)
{
    const double x = place.x / mesh->x.spacing, y = place.y / mesh->y.spacing;
    const footprint found = {is_y, spline_at(is_y ? y : x, REACH),
                             spline_at((is_y ? x : y) - 0.5, REACH - 1)};
    return found;
}

SPATE_INLINE touch touch_of(const spate_mesh *mesh, const footprint *print, int index)
{
    const int i = index % REACH, j = index / REACH;
    const spate_folded along =
        spate_fold(print->is_y ? &mesh->y : &mesh->x, print->along.first + i, SPATE_LIE_THROUGH);
    const spate_folded across =
        spate_fold(print->is_y ? &mesh->x : &mesh->y, print->across.first + j, SPATE_LIE_BESIDE);
    const touch found = {
        print->is_y ? (ptrdiff_t)along.index * mesh->pitch + across.index
                    : (ptrdiff_t)across.index * mesh->pitch + along.index,
        along.sign * across.sign * print->along.weights[i] * print->across.weights[j],
    };
    return found;
}

SPATE_INLINE double gathered(const spate_mesh *mesh, const double *field, spate_point place,
                             bool is_y)
{
    const footprint print = footprint_of(mesh, place, is_y);
    double total = 0;
    for (int i = 0; i < REACH * (REACH - 1); i++) {
        const touch face = touch_of(mesh, &print, i);
        total += face.weight * field[face.at];
    }
    return total;
}

KERNEL_INLINE void scatter(const spate_mesh *mesh, int64_t *field, spate_point place, bool is_y,
                           double value)
{
    const footprint print = footprint_of(mesh, place, is_y);
    for (int i = 0; i < REACH * (REACH - 1); i++) {
        const touch face = touch_of(mesh, &print, i);
        add_atomically(&field[face.at], (int64_t)(face.weight * value * PULL_UNIT));
    }
}

SPATE_INLINE spate_point velocity_at(const spate_flow *flow, spate_point place)
{
    return point_of(gathered(&flow->mesh, flow->velocity.x, place, false),
                    gathered(&flow->mesh, flow->velocity.y, place, true));
}

static void drift(spate_engine *engine, const spate_flow *given, const spate_front *front,
                  double time)
{
    const spate_flow flow = *given;
    spate_point *markers = front->markers;
    FOR_EACH(engine, front->count, i, {
        const spate_point from = markers[i];
        const spate_point halfway =
            within_walls(&flow.mesh, moved(from, time / 2, velocity_at(&flow, from)));
        markers[i] = within_walls(&flow.mesh, moved(from, time, velocity_at(&flow, halfway)));
    });
}

static void measure(spate_engine *engine, const spate_flow *given, const spate_front *front,
                    spate_point *velocities, spate_outline *parts, spate_outline *outlines)
{
    const spate_flow flow = *given;
    const spate_point *markers = front->markers;
    FOR_EACH(engine, front->count, i, velocities[i] = velocity_at(&flow, markers[i]));
    add_up_outlines(engine, front, velocities, parts, outlines);
}

/* The share of a B-spline that lies at `index` and before it. */
SPATE_INLINE int64_t share_up_to(const spline *curve, int index)
{
    double share = 0;
    for (int i = 0; i < REACH; i++)
        share += curve->first + i <= index ? curve->weights[i] : 0;
    return (int64_t)(share * COVERAGE_UNIT + 0.5);
}

/* A running sum of all the deposits gives the coverage, so each row must add up to nothing: what
 * lies past a wall goes in the column after the last. */
KERNEL_INLINE void deposit(const spate_mesh *mesh, int64_t *coverage, int column, int row,
                           int64_t amount)
{
    const int n = mesh->x.cells;
    if (amount == 0 || (!spate_is_periodic(&mesh->y) && (row < 0 || row >= mesh->y.cells)))
        return;
    int64_t *line =
        coverage + (ptrdiff_t)spate_fold(&mesh->y, row, SPATE_LIE_SCALAR).index * mesh->pitch;
    const int place = spate_is_periodic(&mesh->x)
                          ? spate_fold(&mesh->x, column, SPATE_LIE_SCALAR).index
                          : spate_clamp(column, 0, n);
    add_atomically(&line[place], amount);
    if (spate_is_periodic(&mesh->x) && place != column) {
        const int laps = (column - place) / n;
        add_atomically(&line[0], -laps * amount);
        add_atomically(&line[n], laps * amount);
    }
}

/* A link steps the coverage up or down in the rows that it crosses. Its shares are differences of
 * whole numbers that depend on one marker each, so round a bubble they cancel exactly. */
KERNEL_INLINE void cover(const spate_mesh *mesh, int64_t *coverage, spate_point a, spate_point b)
{
    const spline from = spline_at(a.y / mesh->y.spacing, REACH),
                 to = spline_at(b.y / mesh->y.spacing, REACH);
    const spline middle = spline_at((a.x + b.x) / 2 / mesh->x.spacing, REACH);
    for (int row = spate_min(from.first, to.first);
         row < spate_max(from.first, to.first) + REACH - 1; row++) {
        const int64_t fall = share_up_to(&to, row) - share_up_to(&from, row);
        for (int column = middle.first; column < middle.first + REACH; column++)
            deposit(mesh, coverage, column, row,
                    fall * (share_up_to(&middle, column) - share_up_to(&middle, column - 1)));
    }
}

/* The links on either side pull on a marker, so a bubble's pulls add up to nothing. */
static void spread(spate_engine *engine, const spate_flow *given, const spate_front *chains)
{
    const spate_flow flow = *given;
    const spate_front front = *chains;
    const size_t cells = (size_t)flow.mesh.pitch * (size_t)flow.mesh.y.cells;
    zero(engine, flow.pull_x, sizeof(int64_t) * cells);
    zero(engine, flow.pull_y, sizeof(int64_t) * cells);
    zero(engine, flow.coverage, sizeof(int64_t) * cells);
    FOR_EACH(engine, front.count, index, {
        const int i = (int)index;
        const ring around = ring_with(&front, i);
        const spate_point here = front.markers[i];
        const spate_point pull = moved(direction_of(link_of(&front, around, i, 0)), -1,
                                       direction_of(link_of(&front, around, i, -1)));
        scatter(&flow.mesh, flow.pull_x, here, false, pull.x);
        scatter(&flow.mesh, flow.pull_y, here, true, pull.y);
        cover(&flow.mesh, flow.coverage, here, front.markers[round_the_ring(around, i, 1)]);
    });
    running_sum(engine, flow.coverage, (ptrdiff_t)cells);
}

/* For less than 2^51. AVX2 has no instruction for it. */
SPATE_INLINE double as_double(int64_t whole)
{
    const int64_t bits = whole + 0x4338000000000000;
    double shifted;
    memcpy(&shifted, &bits, sizeof(shifted));
    return shifted - 0x1.8p52;
}

#endif
