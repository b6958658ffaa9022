/* One source for both backends. The pixels of a tile move in step: on the GPU each is a thread of
 * a warp, and on the CPU a turn of a loop that the compiler vectorises. */
#ifndef SPATE_MANDELBROT_LANES_H
#define SPATE_MANDELBROT_LANES_H

#include "ops/mandelbrot/scaled.h"

#ifdef __CUDACC__
#define LANES 1
#define TILE_INLINE static __device__ __forceinline__
#define UNROLL _Pragma("unroll")

TILE_INLINE int lane_number(int i)
{
    return threadIdx.x % SPATE_TILE;
}

TILE_INLINE int across_lanes_max(int value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(~0u, value);
#else
    for (int distance = SPATE_TILE / 2; distance; distance /= 2)
        value = max(value, __shfl_xor_sync(~0u, value, distance));
    return value;
#endif
}

TILE_INLINE bool across_lanes_any(int value)
{
    return __any_sync(~0u, value);
}

TILE_INLINE real choose(int condition, real a, real b)
{
    return condition ? a : b;
}

TILE_INLINE real larger_size(real x, real y)
{
    return fmax(fabs(x), fabs(y));
}

/* Seldom, because reading host memory crosses the bus. */
TILE_INLINE bool should_stop(const spate_stop *stop, bool asks_host)
{
    if (asks_host && *(const volatile int *)stop->asked)
        *(volatile int *)stop->seen = stop->frame;
    return across_lanes_any(*(const volatile int *)stop->seen == stop->frame);
}
#else
#define LANES SPATE_TILE
#define TILE_INLINE SPATE_INLINE
#define UNROLL _Pragma("GCC unroll 16")

TILE_INLINE int lane_number(int i)
{
    return i;
}

TILE_INLINE int across_lanes_max(int value)
{
    return value;
}

TILE_INLINE bool across_lanes_any(int value)
{
    return value;
}

/* By bits, since the compiler would turn a conditional into a masked store, which is slow. */
TILE_INLINE real choose(int condition, real a, real b)
{
    const real_bits mask = condition ? ~(real_bits)0 : 0;
    return real_from(bits_of(b) ^ ((bits_of(a) ^ bits_of(b)) & mask));
}

TILE_INLINE real larger_size(real x, real y)
{
    x = _Generic(x, float : fabsf, double : fabs)(x);
    y = _Generic(y, float : fabsf, double : fabs)(y);
    return x > y ? x : y;
}

TILE_INLINE bool should_stop(const spate_stop *stop, bool asks_host)
{
    return __atomic_load_n(stop->asked, __ATOMIC_RELAXED);
}
#endif

#define FOR_LANES(i) for (int i = 0; i < LANES; i++)

/* Blocks or BLAs between checks for cancellation. */
#define STOP_INTERVAL 4096

/* Where a tile is, and how its pixels ended. */
typedef struct tile_result {
    int left, top;
    int count[LANES]; /* 0 for one that has not escaped */
    float x[LANES], y[LANES];
} tile_result;

TILE_INLINE int column_of(const tile_result *self, int i)
{
    return self->left + (lane_number(i) & (SPATE_TILE_WIDTH - 1));
}

TILE_INLINE int row_of(const tile_result *self, int i)
{
    return self->top + (int)((unsigned)lane_number(i) / SPATE_TILE_WIDTH);
}

TILE_INLINE int is_in_picture(const spate_escape_plan *plan, const tile_result *self, int i)
{
    return (int)(column_of(self, i) < plan->width) & (row_of(self, i) < plan->height);
}

TILE_INLINE real bailout_of(const spate_escape_plan *plan)
{
    return plan->counts ? SPATE_COUNT_BAILOUT : SPATE_SMOOTH_BAILOUT;
}

/* Two more steps make c negligible beside z, which removes banding. */
TILE_INLINE float smooth_count(int count, float x, float y, float cx, float cy)
{
    const float x1 = x * x - y * y + cx, y1 = 2 * x * y + cy;
    const float x2 = x1 * x1 - y1 * y1 + cx, y2 = 2 * x1 * y1 + cy;
    return (float)count +
           (5 - spate_rough_log2(spate_rough_log2(spate_minf(x2 * x2 + y2 * y2, 1e38f))));
}

TILE_INLINE void store_tile(const spate_escape_plan *plan, const tile_result *self, const float *cx,
                            const float *cy)
{
    uint32_t results[LANES];
    if (plan->counts) {
        FOR_LANES(i)
            results[i] = self->count[i] <= plan->iterations ? (uint32_t)self->count[i] : 0;
    } else {
        FOR_LANES(i) {
            const float smooth =
                smooth_count(self->count[i] - plan->base, self->x[i], self->y[i], cx[i], cy[i]);
            const int escaped = (self->count[i] > 0) & (self->count[i] <= plan->iterations);
            results[i] = spate_float_bits(escaped ? smooth : SPATE_INSIDE);
        }
    }

    uint32_t *out = plan->counts ? plan->counts : (uint32_t *)plan->smooth;
    const int run = LANES > 1 ? SPATE_TILE_WIDTH : 1;
    for (int i = 0; i < LANES && is_in_picture(plan, self, i); i += run) {
        uint32_t *first = out + (ptrdiff_t)row_of(self, i) * plan->width + column_of(self, i);
        if (LANES == 1)
            *first = results[i];
        else if (self->left + run <= plan->width)
            memcpy(first, results + i, sizeof(*first) * run);
        else
            memcpy(first, results + i, sizeof(*first) * (size_t)(plan->width - self->left));
    }
}

#endif
