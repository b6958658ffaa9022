/* A run of outputs goes through four loops: locate, gather, blend and store. Only gathering is
 * scalar. Runs are taken in tiles, so that a turned picture reads few lines of the cache. */
#include "pixel/remap.h"

#include "core/cpu.h"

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

SPATE_INLINE void locate_as(footprint_run *restrict run, const spate_locator *given,
                            spate_locating kind, int taps, int x, int y, int count)
{
    const spate_locator locator = *given;
    for (int i = 0; i < count; i++) {
        const spate_footprint at = spate_footprint_at(spate_locate(&locator, kind, x + i, y), taps);
        run->x[i] = at.x, run->y[i] = at.y;
        run->across[i] = at.fraction.x, run->down[i] = at.fraction.y;
    }
}

SPATE_INLINE void locate_for(footprint_run *restrict run, const spate_locator *locator, int taps,
                             int x, int y, int count)
{
    if (locator->kind == SPATE_LOCATE_AFFINE)
        locate_as(run, locator, SPATE_LOCATE_AFFINE, taps, x, y, count);
    else if (locator->kind == SPATE_LOCATE_PERSPECTIVE)
        locate_as(run, locator, SPATE_LOCATE_PERSPECTIVE, taps, x, y, count);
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
    const spate_component *src = &plan->src;
    const spate_pixel_shape shape = {src->channels, src->bytes, src->step};
    const int taps = plan->locator.taps;
    const bool is_clear = spate_remap_is_outside(plan, taps, x, y);
    for (int row = 0; row < taps; row++)
        for (int column = 0; column < taps; column++, taken++) {
            const spate_raw_pixel pixel =
                is_clear ? plan->outside : spate_remap_fetch(plan, shape, x + column, y + row);
            taken->low[i] = pixel.low, taken->high[i] = pixel.high;
        }
}

SPATE_INLINE void gather(pixel_run *restrict taken, const spate_remap_plan *plan,
                         const footprint_run *restrict run, int count, int size, int taps)
{
    const uint8_t *first = spate_component_at(&plan->src, 0, 0);
    const ptrdiff_t stride = plan->src.stride;
    /* A tap is read as a whole word, which must not pass the end of its row. */
    const unsigned columns = (unsigned)spate_max(plan->src.width - taps - 3, 0);
    const unsigned rows = (unsigned)spate_max(plan->src.height - taps + 1, 0);
    for (int i = 0; i < count; i++) {
        if (__builtin_expect((unsigned)run->x[i] >= columns || (unsigned)run->y[i] >= rows, 0)) {
            gather_at_edge(taken, plan, i, run->x[i], run->y[i]);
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

SPATE_INLINE void blend(pixel_run *restrict result, const spate_remap_plan *restrict plan,
                        const pixel_run *restrict taken, const footprint_run *restrict run,
                        int count, spate_pixel_shape shape, int taps)
{
    for (int i = 0; i < count; i++) {
        spate_raw_pixel pixels[16];
        SPATE_UNROLL
        for (int tap = 0; tap < taps * taps; tap++)
            pixels[tap] = (spate_raw_pixel){taken[tap].low[i], taken[tap].high[i]};
        const spate_raw_pixel pixel = spate_remap_blend(
            plan, shape, taps, pixels, (spate_point){run->across[i], run->down[i]});
        result->low[i] = pixel.low;
        if (shape.channels * shape.step == 8)
            result->high[i] = pixel.high;
    }
}

SPATE_INLINE void store(uint8_t *restrict out, const pixel_run *restrict run, int count,
                        spate_pixel_shape shape)
{
    const int size = shape.channels * shape.step;
    /* The next pixel covers the fourth byte. */
    const int overlapping = size == 3 ? count - 1 : 0;
    for (ptrdiff_t i = 0; i < overlapping; i++)
        memcpy(out + 3 * i, &run->low[i], 4);
    for (ptrdiff_t i = overlapping; i < count; i++) {
        if (shape.step > shape.bytes || size == 3) {
            for (ptrdiff_t c = 0; c < shape.channels; c++)
                out[i * size + c * shape.step] = (uint8_t)(run->low[i] >> 8 * c * shape.step);
        } else if (size == 1) {
            out[i] = (uint8_t)run->low[i];
        } else if (size == 2) {
            memcpy(out + 2 * i, &(uint16_t){(uint16_t)run->low[i]}, 2);
        } else {
            memcpy(out + i * size, &run->low[i], 4);
            if (size == 8)
                memcpy(out + i * size + 4, &run->high[i], 4);
        }
    }
}

SPATE_INLINE void remap_run(const spate_remap_plan *plan, const footprint_run *run, uint8_t *out,
                            int count, spate_pixel_shape shape, int taps)
{
    pixel_run taken[16], result;
    gather(taken, plan, run, count, shape.channels * shape.step, taps);
    if (taps > 1)
        blend(&result, plan, taken, run, count, shape, taps);
    store(out, taps > 1 ? &result : taken, count, shape);
}

typedef void run_fn(const spate_remap_plan *plan, const footprint_run *run, uint8_t *out,
                    int count);

#define DEFINE_RUN(channels, bytes, step, has_alpha)                                     \
    static void run_##channels##bytes##step##has_alpha(                                  \
        const spate_remap_plan *plan, const footprint_run *run, uint8_t *out, int count) \
    {                                                                                    \
        const spate_pixel_shape shape = {channels, bytes, step, has_alpha};              \
        if (plan->locator.taps == 1)                                                     \
            remap_run(plan, run, out, count, shape, 1);                                  \
        else if (plan->locator.taps == 2)                                                \
            remap_run(plan, run, out, count, shape, 2);                                  \
        else                                                                             \
            remap_run(plan, run, out, count, shape, 4);                                  \
    }
SPATE_PIXEL_SHAPES(DEFINE_RUN)

static run_fn *run_for(const spate_remap_plan *plan)
{
#define CHOOSE_RUN(channels, bytes, step, has_alpha)                                        \
    if (spate_remap_has_shape(plan, (spate_pixel_shape){channels, bytes, step, has_alpha})) \
        return run_##channels##bytes##step##has_alpha;
    SPATE_PIXEL_SHAPES(CHOOSE_RUN)
    __builtin_unreachable();
}

static void remap_band(const void *job, int top, int bottom, void *spare)
{
    const spate_remap_plan *plan = job;
    run_fn *finish = run_for(plan);
    for (int first = top; first < bottom; first += TILE_ROWS)
        for (int x = 0; x < plan->dst.width; x += RUN)
            for (int y = first; y < spate_min(first + TILE_ROWS, bottom); y++) {
                const int count = spate_min(RUN, plan->dst.width - x);
                footprint_run run;
                locate(&run, &plan->locator, x, y, count);
                finish(plan, &run, spate_component_at(&plan->dst, x, y), count);
            }
}

static spate_status remap(spate_context *context, const spate_remap_plan *plan, spate_error *error)
{
    return spate_cpu_bands(context, plan->dst.width, plan->dst.height, 0, remap_band, plan, error);
}

const spate_remap_kernels SPATE_KERNELS(remap) = {remap};
