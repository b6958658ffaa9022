/* Bilinear approximation: while dz^2 is negligible, a run of steps is one linear map. */
#include "ops/mandelbrot/orbit.h"
#include "ops/mandelbrot/scaled.h"

/* log2 of the most that a block may shrink an offset, with room left in a float. */
#define DEEPEST_SHRINK (-40)
/* The exponent of a margin within which |Z + dz| is too coarse to compare with 2. */
#define RIM_EXPONENT (-5)

static spate_leap single_step(const spate_orbit_point *point)
{
    const scaled twice = scaled_of(point->x, point->y, point->exponent + 1);
    /* No pixel may escape unseen. */
    const float inside = point->margin < 0 ? (float)point->margin_exponent - 4 : -INFINITY;
    const bool near_rim = point->margin_exponent < RIM_EXPONENT;
    return (spate_leap){twice, scaled_of(1, 0, 0),
                        spate_minf(log2_size(twice) + SPATE_NEGLIGIBLE - 1, inside), INFINITY,
                        near_rim ? SPATE_NEAR_RIM : 0};
}

/* Each of a dz and b dc may use the whole of the second's radius. That errs by a factor of 2 at
 * most, and frees the radii from the view. */
static spate_leap merge(const spate_leap *first, const spate_leap *second)
{
    return (spate_leap){
        normalise(product(second->a, first->a)),
        normalise(sum(product(second->a, first->b), second->b)),
        spate_minf(first->z_radius, second->z_radius - log2_size(first->a)),
        spate_minf(spate_minf(first->c_radius, second->c_radius),
                   second->z_radius - log2_size(first->b)),
        first->hazards | second->hazards,
    };
}

static spate_leap block_leap(const spate_orbit_point *points)
{
    spate_leap leap = single_step(points);
    int shrink = spate_min(leap.a.exponent, 0);
    for (int i = 1; i < SPATE_BLOCK; i++) {
        const spate_leap next = single_step(points + i);
        leap = merge(&leap, &next);
        shrink = spate_max(shrink + spate_min(next.a.exponent, 0), ZERO_EXPONENT);
    }
    leap.hazards |= shrink < DEEPEST_SHRINK ? SPATE_NEAR_ZERO : 0;
    return leap;
}

void spate_leaps_fill(spate_leap *leaps, const spate_orbit *orbit)
{
    const int blocks = (orbit->length - 1) / SPATE_BLOCK;
    for (int block = 0; block < blocks; block++)
        leaps[spate_leap_index(block, 0)] = block_leap(&orbit->points[1 + block * SPATE_BLOCK]);
    for (int level = 1, size = 2; size <= blocks; level++, size *= 2)
        for (int block = 0; block + size <= blocks; block += size)
            leaps[spate_leap_index(block, level)] =
                merge(&leaps[spate_leap_index(block, level - 1)],
                      &leaps[spate_leap_index(block + size / 2, level - 1)]);
}

void spate_quads_fill(void *plain, const spate_orbit *orbit, bool is_wide)
{
    for (int i = 0; i < orbit->length; i++) {
        const spate_orbit_point *point = &orbit->points[1 + i];
        const scaled twice = rescale(scaled_of(point->x, point->y, point->exponent + 1), 0);
        /* For the larger part of z, and low enough that the exact test will agree. */
        const double floor = SPATE_REBASE_RATIO * sqrt(norm(twice)) / 3;
        const int step = i % 4;
        if (is_wide) {
            spate_double_quad *quad = (spate_double_quad *)plain + i / 4;
            quad->x[step] = twice.x;
            quad->y[step] = twice.y;
            quad->floor[step] = floor;
        } else {
            spate_float_quad *quad = (spate_float_quad *)plain + i / 4;
            quad->x[step] = (float)twice.x;
            quad->y[step] = (float)twice.y;
            quad->floor[step] = (float)floor;
        }
    }
}
