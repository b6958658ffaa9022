/* Bilinear approximation (BLA): while dz^2 is negligible, a run of steps is one linear map. */
#include "ops/mandelbrot/orbit.h"
#include "ops/mandelbrot/scaled.h"

/* log2 of the most that a block may shrink an offset, with room left in a float. */
#define DEEPEST_SHRINK (-40)
/* The exponent of a margin within which |Z + dz| is too coarse to compare with 2. */
#define RIM_EXPONENT (-5)

static spate_bla single_step(const spate_orbit_point *point)
{
    const scaled twice = scaled_of(point->x, point->y, point->exponent + 1);
    /* A block in which a pixel might escape is never skipped. */
    const float inside = point->margin < 0 ? (float)point->margin_exponent - 4 : -INFINITY;
    const bool near_rim = point->margin_exponent < RIM_EXPONENT;
    return (spate_bla){twice, scaled_of(1, 0, 0),
                       spate_minf(log2_size(twice) + SPATE_NEGLIGIBLE - 1, inside), INFINITY,
                       near_rim ? SPATE_NEAR_RIM : 0};
}

/* Each of a dz and b dc may use the whole of the second's radius. That errs by a factor of 2 at
 * most, and frees the radii from the view. */
static spate_bla merge(const spate_bla *first, const spate_bla *second)
{
    return (spate_bla){
        normalise(product(second->a, first->a)),
        normalise(sum(product(second->a, first->b), second->b)),
        spate_minf(first->z_radius, second->z_radius - log2_size(first->a)),
        spate_minf(spate_minf(first->c_radius, second->c_radius),
                   second->z_radius - log2_size(first->b)),
        first->hazards | second->hazards,
    };
}

static spate_bla block_bla(const spate_orbit_point *points)
{
    spate_bla bla = single_step(points);
    int shrink = spate_min(bla.a.exponent, 0);
    for (int i = 1; i < SPATE_BLOCK; i++) {
        const spate_bla next = single_step(points + i);
        bla = merge(&bla, &next);
        shrink = spate_max(shrink + spate_min(next.a.exponent, 0), ZERO_EXPONENT);
    }
    bla.hazards |= shrink < DEEPEST_SHRINK ? SPATE_NEAR_ZERO : 0;
    return bla;
}

void spate_bla_fill(spate_bla *blas, const spate_orbit *orbit)
{
    const int blocks = (orbit->length - 1) / SPATE_BLOCK;
    for (int block = 0; block < blocks; block++)
        blas[spate_bla_index(block, 0)] = block_bla(&orbit->points[1 + block * SPATE_BLOCK]);
    for (int level = 1, size = 2; size <= blocks; level++, size *= 2)
        for (int block = 0; block + size <= blocks; block += size)
            blas[spate_bla_index(block, level)] =
                merge(&blas[spate_bla_index(block, level - 1)],
                      &blas[spate_bla_index(block + size / 2, level - 1)]);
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
