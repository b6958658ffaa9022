/* A run of outputs goes through four loops: locate, gather, blend and store. Only gathering is
 * scalar. Runs are taken in tiles, so that a turned picture reads few lines of the cache. */
#include "pixel/remap.h"

#include "core/cpu.h"
#include "pixel/raw_rows.h"

enum {
    RUN = 128,
    TILE_ROWS = 32,
};

typedef struct footprint_run {
    _Alignas(32) int x[RUN], y[RUN];
    float across[RUN], down[RUN];
} footprint_run;

typedef struct pixel_run {
    _Alignas(32) uint32_t low[RUN], high[RUN];
} pixel_run;

SPATE_INLINE void set_footprint(footprint_run *restrict run, int i, spate_point place, int taps)
{
    const spate_footprint at = spate_footprint_at(place, taps);
    run->x[i] = at.x, run->y[i] = at.y;
    run->across[i] = at.fraction.x, run->down[i] = at.fraction.y;
}

SPATE_INLINE void locate_as(footprint_run *restrict run, const spate_locator *given,
                            spate_locating kind, int taps, int x, int y, int count)
{
    const spate_locator locator = *given;
    for (int i = 0; i < count; i++)
        set_footprint(run, i, spate_locate(&locator, kind, (float)(x + i), (float)y), taps);
}

static bool is_affine(const float matrix[3][3])
{
    return matrix[2][0] == 0 && matrix[2][1] == 0 && matrix[2][2] == 1;
}

/* The usual lens, which spares two divisions by 1. */
SPATE_INLINE void locate_untilted(footprint_run *restrict run, const spate_locator *given, int taps,
                                  int x, int y, int count)
{
    const spate_locator locator = *given;
    for (int i = 0; i < count; i++) {
        const spate_point ideal =
            spate_project(locator.first, (spate_point){(float)(x + i), (float)y}, true);
        set_footprint(run, i, spate_project(locator.last, spate_distort(locator.lens, ideal), true),
                      taps);
    }
}

SPATE_INLINE void locate_for(footprint_run *restrict run, const spate_locator *locator, int taps,
                             int x, int y, int count)
{
    if (locator->kind == SPATE_LOCATE_AFFINE)
        locate_as(run, locator, SPATE_LOCATE_AFFINE, taps, x, y, count);
    else if (locator->kind == SPATE_LOCATE_PERSPECTIVE)
        locate_as(run, locator, SPATE_LOCATE_PERSPECTIVE, taps, x, y, count);
    else if (locator->kind == SPATE_LOCATE_LENS && is_affine(locator->first) &&
             is_affine(locator->last))
        locate_untilted(run, locator, taps, x, y, count);
    else if (locator->kind == SPATE_LOCATE_LENS)
        locate_as(run, locator, SPATE_LOCATE_LENS, taps, x, y, count);
    else
        locate_as(run, locator, SPATE_LOCATE_MAP, taps, x, y, count);
}

static __attribute__((noinline)) void locate(footprint_run *restrict run,
                                             const spate_locator *locator, int x, int y, int count)
{
    if (locator->taps == 1)
        locate_for(run, locator, 1, x, y, count);
    else if (locator->taps == 2)
        locate_for(run, locator, 2, x, y, count);
    else
        locate_for(run, locator, 4, x, y, count);
}

static __attribute__((noinline)) void
gather_at_edge(pixel_run *restrict taken, const spate_remap_plan *plan, int i, int x, int y)
{
    const spate_component *src = &plan->pair.src;
    const spate_raw_shape shape = {src->channels, src->bytes, src->step};
    const int taps = plan->locator.taps;
    for (int tap = 0; tap < taps * taps; tap++) {
        const int column = spate_warp_index(plan->locator.border, x + tap % taps, src->width);
        const int row = spate_warp_index(plan->locator.border, y + tap / taps, src->height);
        const spate_raw_words words = spate_raw_pack(
            column < 0 || row < 0 ? plan->pair.outside
                                  : spate_raw_load(spate_component_at(src, column, row), shape),
            shape);
        taken[tap].low[i] = words.low, taken[tap].high[i] = words.high;
    }
}

SPATE_INLINE void gather(pixel_run *restrict taken, const spate_remap_plan *plan,
                         const footprint_run *restrict run, int count, spate_raw_shape shape,
                         int taps)
{
    const int size = shape.channels * shape.step;
    const spate_raw_words outside = spate_raw_pack(plan->pair.outside, shape);
    const uint8_t *first = spate_component_at(&plan->pair.src, 0, 0);
    const ptrdiff_t stride = plan->pair.src.stride;
    /* A tap is read as a whole word, which must not pass the end of its row. */
    const unsigned columns = (unsigned)spate_max(plan->pair.src.width - taps - 3, 0);
    const unsigned rows = (unsigned)spate_max(plan->pair.src.height - taps + 1, 0);
    for (int i = 0; i < count; i++) {
        if (__builtin_expect((unsigned)run->x[i] >= columns || (unsigned)run->y[i] >= rows, 0)) {
            if (!spate_remap_is_outside(plan, taps, run->x[i], run->y[i]))
                gather_at_edge(taken, plan, i, run->x[i], run->y[i]);
            else
                for (int tap = 0; tap < taps * taps; tap++)
                    taken[tap].low[i] = outside.low, taken[tap].high[i] = outside.high;
            continue;
        }
        const uint8_t *corner = first + run->y[i] * stride + (ptrdiff_t)run->x[i] * size;
        SPATE_UNROLL
        for (int tap = 0; tap < taps * taps; tap++) {
            const uint8_t *pixel = corner + tap / taps * stride + (ptrdiff_t)(tap % taps) * size;
            memcpy(&taken[tap].low[i], pixel, 4);
            if (size == 8)
                memcpy(&taken[tap].high[i], pixel + 4, 4);
        }
    }
}

SPATE_INLINE void blend(pixel_run *restrict result, const spate_raw_pair *restrict pair,
                        const pixel_run *restrict taken, const footprint_run *restrict run,
                        int count, spate_raw_shape shape, int taps)
{
    for (int i = 0; i < count; i++) {
        spate_samples pixels[16];
        SPATE_UNROLL
        for (int tap = 0; tap < taps * taps; tap++)
            pixels[tap] =
                spate_raw_unpack((spate_raw_words){taken[tap].low[i], taken[tap].high[i]}, shape);
        const spate_point fraction = {run->across[i], run->down[i]};
        const spate_raw_words words =
            spate_raw_pack(spate_remap_blend(pair, shape, taps, pixels, fraction), shape);
        result->low[i] = words.low;
        if (shape.channels * shape.step == 8)
            result->high[i] = words.high;
    }
}

SPATE_INLINE void interpolate_by(const spate_remap_plan *plan, const footprint_run *run,
                                 uint8_t *out, int count, spate_raw_shape shape, int taps)
{
    pixel_run taken[16], blended;
    gather(taken, plan, run, count, shape, taps);
    if (taps > 1)
        blend(&blended, &plan->pair, taken, run, count, shape, taps);
    const pixel_run *result = taps > 1 ? &blended : taken;
    store_raw_run(out, result->low, result->high, count, shape);
}

SPATE_INLINE void interpolate_as(spate_raw_shape shape, const spate_remap_plan *plan,
                                 const footprint_run *run, uint8_t *out, int count)
{
    if (plan->locator.taps == 1)
        interpolate_by(plan, run, out, count, shape, 1);
    else if (plan->locator.taps == 2)
        interpolate_by(plan, run, out, count, shape, 2);
    else
        interpolate_by(plan, run, out, count, shape, 4);
}

static void interpolate(const spate_remap_plan *plan, const footprint_run *run, uint8_t *out,
                        int count)
{
#define INTERPOLATE(...)                                                  \
    if (spate_raw_has_shape(&plan->pair, (spate_raw_shape){__VA_ARGS__})) \
        interpolate_as((spate_raw_shape){__VA_ARGS__}, plan, run, out, count);
    SPATE_RAW_SHAPES(INTERPOLATE)
}

static void remap_band(const void *job, int top, int bottom, void *spare)
{
    const spate_remap_plan *plan = job;
    for (int first = top; first < bottom; first += TILE_ROWS)
        for (int x = 0; x < plan->pair.dst.width; x += RUN)
            for (int y = first; y < spate_min(first + TILE_ROWS, bottom); y++) {
                const int count = spate_min(RUN, plan->pair.dst.width - x);
                footprint_run run;
                locate(&run, &plan->locator, x, y, count);
                interpolate(plan, &run, spate_component_at(&plan->pair.dst, x, y), count);
            }
}

static spate_status remap(spate_context *context, const spate_remap_plan *plan, spate_error *error)
{
    return spate_cpu_bands(context, plan->pair.dst.width, plan->pair.dst.height, 0, remap_band,
                           plan, error);
}

const spate_remap_kernels SPATE_KERNELS(remap) = {remap};
