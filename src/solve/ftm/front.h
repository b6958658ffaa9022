/* Remeshing and measuring the closed chains of markers. */
#ifndef SPATE_SOLVE_FTM_FRONT_H
#define SPATE_SOLVE_FTM_FRONT_H

#include "solve/ftm/table.h"
#include "solve/loops.h"

/* A bubble's markers. */
typedef struct ring {
    int first, count;
} ring;

SPATE_INLINE ring ring_containing(const spate_front *front, int marker)
{
    int low = 0, high = front->bubbles;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (front->starts[middle] <= marker)
            low = middle;
        else
            high = middle;
    }
    const ring found = {front->starts[low], front->starts[low + 1] - front->starts[low]};
    return found;
}

SPATE_INLINE int ring_step(ring around, int marker, int by)
{
    return around.first + (marker - around.first + by + around.count) % around.count;
}

SPATE_INLINE spate_point point_of(double x, double y)
{
    const spate_point point = {x, y};
    return point;
}

SPATE_INLINE spate_point moved(spate_point from, double factor, spate_point by)
{
    return point_of(from.x + factor * by.x, from.y + factor * by.y);
}

SPATE_INLINE double cross(spate_point a, spate_point b)
{
    return a.x * b.y - a.y * b.x;
}

SPATE_INLINE double length_of(spate_point vector)
{
    return sqrt(vector.x * vector.x + vector.y * vector.y);
}

/* The vector from the marker `by` places after this one to the one after that. */
SPATE_INLINE spate_point link_of(const spate_front *front, ring around, int marker, int by)
{
    return moved(front->markers[ring_step(around, marker, by + 1)], -1,
                 front->markers[ring_step(around, marker, by)]);
}

/* Two markers may meet against a wall. */
SPATE_INLINE spate_point direction_of(spate_point link)
{
    const double length = length_of(link);
    return length > 0 ? point_of(link.x / length, link.y / length) : link;
}

SPATE_INLINE double clamped_to(const spate_mesh_axis *axis, double place)
{
    return spate_is_periodic(axis) ? place : fmin(fmax(place, 0.0), axis->cells * axis->spacing);
}

SPATE_INLINE spate_point within_walls(const spate_mesh *mesh, spate_point place)
{
    return point_of(clamped_to(&mesh->x, place.x), clamped_to(&mesh->y, place.y));
}

/* The midpoint of the arc that has the mean curvature of the link's two ends. Using it keeps the
 * area when remeshing. */
SPATE_INLINE spate_point middle_of_arc(const spate_front *front, ring around, int marker)
{
    const spate_point link = link_of(front, around, marker, 0), along = direction_of(link);
    const double length = length_of(link);
    double bulge = 0;
    for (int side = -1; side <= 1 && length > 0; side += 2) {
        const spate_point near = link_of(front, around, marker, side);
        bulge += side * cross(along, direction_of(near)) * length / (length + length_of(near)) / 8;
    }
    return moved(moved(front->markers[marker], 0.5, link), bulge, point_of(link.y, -link.x));
}

/* Whether a link collapses. Only the shortest of three in a row does, so two neighbours never
 * collapse together. */
SPATE_INLINE bool collapses(const spate_front *front, ring around, int marker, int by,
                            double spacing)
{
    const double length = length_of(link_of(front, around, marker, by));
    return length < SPATE_SHORTEST_LINK * spacing && around.count > SPATE_FEWEST_MARKERS &&
           length < length_of(link_of(front, around, marker, by - 1)) &&
           length <= length_of(link_of(front, around, marker, by + 1));
}

/* Each marker becomes zero, one or two markers. A prefix sum of those counts gives their
 * indices. */
static void remesh(spate_solver *solver, const spate_mesh *given, const spate_front *old,
                   const spate_front *fresh, int64_t *places)
{
    const spate_mesh mesh = *given;
    const spate_front from = *old, to = *fresh;
    const double spacing = fmin(mesh.x.spacing, mesh.y.spacing);
    FOR_EACH(solver, from.count, i, {
        const ring around = ring_containing(&from, (int)i);
        places[i] = collapses(&from, around, (int)i, -1, spacing) ? 0
                    : length_of(link_of(&from, around, (int)i, 0)) > SPATE_LONGEST_LINK * spacing
                        ? 2
                        : 1;
    });
    running_sum(solver, places, from.count);
    FOR_EACH(solver, from.count, index, {
        const int i = (int)index;
        const ring around = ring_containing(&from, i);
        const int64_t first = i ? places[i - 1] : 0, made = places[i] - first;
        if (made > 0)
            to.markers[first] = from.markers[i];
        if (made == 2 || collapses(&from, around, i, 0, spacing))
            to.markers[first + made - 1] = within_walls(&mesh, middle_of_arc(&from, around, i));
        if (i <= from.bubbles)
            to.starts[i] = i ? (int)places[from.starts[i] - 1] : 0;
    });
}

/* Green's theorem, link by link. The rise is the rate at which the moment in y grows. */
SPATE_INLINE void add_link(spate_bubble_moments *sum, spate_point a, spate_point b,
                           spate_point velocity)
{
    const spate_point link = moved(b, -1, a);
    const double area = cross(a, b) / 2;
    sum->area += area;
    sum->perimeter += length_of(link);
    sum->x += area * (a.x + b.x) / 3;
    sum->y += area * (a.y + b.y) / 3;
    sum->xx += area * (a.x * a.x + a.x * b.x + b.x * b.x) / 6;
    sum->yy += area * (a.y * a.y + a.y * b.y + b.y * b.y) / 6;
    sum->rise += (a.y + b.y) / 2 * cross(velocity, link);
}

static void add_up_moments(spate_solver *solver, const spate_front *given,
                           const spate_point *velocities, spate_bubble_moments *parts,
                           spate_bubble_moments *moments)
{
    const spate_front front = *given;
    FOR_EACH(solver, (ptrdiff_t)front.bubbles * SPATE_MOMENT_PARTS, part, {
        const int *starts = front.starts + part / SPATE_MOMENT_PARTS;
        const spate_point origin = front.markers[starts[0]];
        spate_bubble_moments total = {0};
        for (int i = starts[0] + (int)(part % SPATE_MOMENT_PARTS); i < starts[1];
             i += SPATE_MOMENT_PARTS) {
            const int next = i + 1 < starts[1] ? i + 1 : starts[0];
            add_link(&total, moved(front.markers[i], -1, origin),
                     moved(front.markers[next], -1, origin),
                     moved(velocities[i], 0.5, moved(velocities[next], -1, velocities[i])));
        }
        parts[part] = total;
    });
    FOR_EACH(solver, front.bubbles, bubble, {
        spate_bubble_moments total = {0};
        for (int i = 0; i < SPATE_MOMENT_PARTS; i++)
            spate_bubble_moments_add(&total, &parts[bubble * SPATE_MOMENT_PARTS + i]);
        const spate_point origin = front.markers[front.starts[bubble]];
        total.xx -= total.x * total.x / total.area;
        total.yy -= total.y * total.y / total.area;
        total.x += total.area * origin.x;
        total.y += total.area * origin.y;
        moments[bubble] = total;
    });
}

#endif
