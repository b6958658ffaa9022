/* Interpolation and spreading between the front and the grid.
 *
 * The smoothed delta function is a product of B-splines, one degree higher along a face's normal
 * than across it. The difference of one degree is the derivative of the next. So a flow that is
 * divergence-free on the grid is divergence-free between the faces too, and bubbles keep their
 * area. For the same reason a uniform tension is a discrete gradient, which the pressure can
 * cancel.
 *
 * The density is smoothed as widely as the tension. If it were sharper, some tension would act on
 * the light fluid alone, and an air bubble in water would tear itself apart. */
#ifndef SPATE_SOLVE_FTM_COUPLING_H
#define SPATE_SOLVE_FTM_COUPLING_H

#include "solve/ftm/front.h"

/* The grid points that a spline touches along a face's own axis: one more than its degree. */
enum {
    REACH = 4,
};

#define TENSION_UNIT 0x1p40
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

typedef struct face_weight {
    ptrdiff_t at;
    double weight;
} face_weight;

SPATE_INLINE footprint footprint_of(const spate_mesh *mesh, spate_point place, bool is_y)
{
    const double x = place.x / mesh->x.spacing, y = place.y / mesh->y.spacing;
    const footprint found = {is_y, spline_at(is_y ? y : x, REACH),
                             spline_at((is_y ? x : y) - 0.5, REACH - 1)};
    return found;
}

SPATE_INLINE face_weight face_weight_of(const spate_mesh *mesh, const footprint *print, int index)
{
    const int i = index % REACH, j = index / REACH;
    const spate_folded along =
        spate_fold(print->is_y ? &mesh->y : &mesh->x, print->along.first + i, SPATE_NORMAL);
    const spate_folded across =
        spate_fold(print->is_y ? &mesh->x : &mesh->y, print->across.first + j, SPATE_TANGENTIAL);
    const face_weight found = {
        print->is_y ? (ptrdiff_t)along.index * mesh->pitch + across.index
                    : (ptrdiff_t)across.index * mesh->pitch + along.index,
        along.sign * across.sign * print->along.weights[i] * print->across.weights[j],
    };
    return found;
}

SPATE_INLINE double interpolate(const spate_mesh *mesh, const double *field, spate_point place,
                                bool is_y)
{
    const footprint print = footprint_of(mesh, place, is_y);
    double total = 0;
    for (int i = 0; i < REACH * (REACH - 1); i++) {
        const face_weight face = face_weight_of(mesh, &print, i);
        total += face.weight * field[face.at];
    }
    return total;
}

/* Two's complement makes the unsigned addition right for either sign. */
SPATE_ITEM_INLINE void add_atomically(int64_t *total, int64_t term)
{
    spate_atomic_add((uint64_t *)total, (uint64_t)term);
}

SPATE_ITEM_INLINE void scatter(const spate_mesh *mesh, int64_t *field, spate_point place, bool is_y,
                               double value)
{
    const footprint print = footprint_of(mesh, place, is_y);
    for (int i = 0; i < REACH * (REACH - 1); i++) {
        const face_weight face = face_weight_of(mesh, &print, i);
        add_atomically(&field[face.at], (int64_t)(face.weight * value * TENSION_UNIT));
    }
}

SPATE_INLINE spate_point velocity_at(const spate_flow *flow, spate_point place)
{
    return point_of(interpolate(&flow->mesh, flow->velocity.x, place, false),
                    interpolate(&flow->mesh, flow->velocity.y, place, true));
}

static void advect_front(spate_solver *solver, const spate_flow *given, const spate_front *front,
                         double time)
{
    const spate_flow flow = *given;
    spate_point *markers = front->markers;
    FOR_EACH(solver, front->count, i, {
        const spate_point from = markers[i];
        const spate_point halfway =
            within_walls(&flow.mesh, moved(from, time / 2, velocity_at(&flow, from)));
        markers[i] = within_walls(&flow.mesh, moved(from, time, velocity_at(&flow, halfway)));
    });
}

static void front_moments(spate_solver *solver, const spate_flow *given, const spate_front *front,
                          spate_point *velocities, spate_bubble_moments *parts,
                          spate_bubble_moments *moments)
{
    const spate_flow flow = *given;
    const spate_point *markers = front->markers;
    FOR_EACH(solver, front->count, i, velocities[i] = velocity_at(&flow, markers[i]));
    add_up_moments(solver, front, velocities, parts, moments);
}

/* The fixed-point sum of a B-spline up to and including `index`. */
SPATE_INLINE int64_t share_up_to(const spline *curve, int index)
{
    double share = 0;
    for (int i = 0; i < REACH; i++)
        share += curve->first + i <= index ? curve->weights[i] : 0;
    return (int64_t)(share * COVERAGE_UNIT + 0.5);
}

/* Adds to the differences whose prefix sum is the coverage. Each row must sum to zero, so anything
 * past the far wall goes in the column after the last. */
SPATE_ITEM_INLINE void deposit(const spate_mesh *mesh, int64_t *coverage, int column, int row,
                               int64_t amount)
{
    const int n = mesh->x.cells;
    if (amount == 0 || (!spate_is_periodic(&mesh->y) && (row < 0 || row >= mesh->y.cells)))
        return;
    int64_t *line =
        coverage + (ptrdiff_t)spate_fold(&mesh->y, row, SPATE_CENTERED).index * mesh->pitch;
    const int place = spate_is_periodic(&mesh->x)
                          ? spate_fold(&mesh->x, column, SPATE_CENTERED).index
                          : spate_clamp(column, 0, n);
    add_atomically(&line[place], amount);
    if (spate_is_periodic(&mesh->x) && place != column) {
        const int laps = (column - place) / n;
        add_atomically(&line[0], -laps * amount);
        add_atomically(&line[n], laps * amount);
    }
}

/* Raises or lowers the coverage in the rows that a link crosses. The weights are differences of
 * integers that each depend on one marker, so they cancel exactly round a bubble. */
SPATE_ITEM_INLINE void cover(const spate_mesh *mesh, int64_t *coverage, spate_point a,
                             spate_point b)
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

/* Spreads the tension and the coverage. Each link pulls equally on its two markers, so a bubble's
 * forces sum to zero. */
static void spread(spate_solver *solver, const spate_flow *given, const spate_front *chains)
{
    const spate_flow flow = *given;
    const spate_front front = *chains;
    const size_t cells = (size_t)flow.mesh.pitch * (size_t)flow.mesh.y.cells;
    zero(solver, flow.tension_x, sizeof(int64_t) * cells);
    zero(solver, flow.tension_y, sizeof(int64_t) * cells);
    zero(solver, flow.coverage, sizeof(int64_t) * cells);
    FOR_EACH(solver, front.count, index, {
        const int i = (int)index;
        const ring around = ring_containing(&front, i);
        const spate_point here = front.markers[i];
        const spate_point pull = moved(direction_of(link_of(&front, around, i, 0)), -1,
                                       direction_of(link_of(&front, around, i, -1)));
        scatter(&flow.mesh, flow.tension_x, here, false, pull.x);
        scatter(&flow.mesh, flow.tension_y, here, true, pull.y);
        cover(&flow.mesh, flow.coverage, here, front.markers[ring_step(around, i, 1)]);
    });
    running_sum(solver, flow.coverage, (ptrdiff_t)cells);
}

/* Converts an integer below 2^51. AVX2 has no instruction for this. */
SPATE_INLINE double as_double(int64_t whole)
{
    const int64_t bits = whole + 0x4338000000000000;
    double shifted;
    memcpy(&shifted, &bits, sizeof(shifted));
    return shifted - 0x1.8p52;
}

#endif
