/* What the kernels are given. docs/mandelbrot.md explains the method. */
#ifndef SPATE_MANDELBROT_PLAN_H
#define SPATE_MANDELBROT_PLAN_H

#include <spate/mandelbrot.h>

#include "pixel/color.h"
#include "pixel/power.h"

enum {
    /* Pixels go along the orbit together, as a warp or a few vectors. */
    SPATE_TILE_WIDTH = 8,
    SPATE_TILE_HEIGHT = 4,
    SPATE_TILE = SPATE_TILE_WIDTH * SPATE_TILE_HEIGHT,
    /* Steps between decisions. Block b takes the orbit from point 1 + 16 b to point 17 + 16 b. */
    SPATE_BLOCK = 16,
    SPATE_SERIES_TERMS = 8,
    SPATE_CYCLE_COLORS = 1024,
};

/* Stands for the smooth count of a sample that does not escape. */
#define SPATE_INSIDE 1e18f

/* Squares of the radius of escape. Smooth colours need a wider one than counts have. */
#define SPATE_COUNT_BAILOUT 4
#define SPATE_SMOOTH_BAILOUT 16

/* A pixel nearer to 0 than this share of the reference is losing digits, and starts again. */
#define SPATE_REBASE_RATIO (1.0f / 32)

/* log2 of the largest |dz / Z| whose square a BLA drops, with offsets in float and in double. */
#define SPATE_NEGLIGIBLE (-22)
#define SPATE_WIDE_NEGLIGIBLE (-32)

/* (x + iy) 2^exponent */
typedef struct spate_scaled {
    double x, y;
    int exponent;
} spate_scaled;

typedef struct spate_orbit_point {
    double x, y;
    int exponent;
    /* |Z|^2 - 4, which rounding Z would lose near the tip of the set. */
    float margin;
    int margin_exponent;
    /* log2 of the smallest view in which the orbit may end here or sooner. */
    float reach;
} spate_orbit_point;

/* Four points for the inner loop: twice Z, and the size of z below which a pixel rebases. */
typedef struct __attribute__((aligned(16))) spate_float_quad {
    float x[4], y[4], floor[4];
} spate_float_quad;

typedef struct __attribute__((aligned(16))) spate_double_quad {
    double x[4], y[4], floor[4];
} spate_double_quad;

/* Why a block needs an exponent in every step. */
enum {
    SPATE_NEAR_ZERO = 1,
    SPATE_NEAR_RIM = 2,
};

/* A bilinear approximation (BLA) of a run of steps: dz becomes a dz + b dc, if log2 of each is
 * below its radius. */
typedef struct spate_bla {
    spate_scaled a, b;
    float z_radius, c_radius;
    int hazards;
} spate_bla;

/* The BLA over 2^level blocks from `block`, which is a multiple of that many. */
SPATE_INLINE int spate_bla_index(int block, int level)
{
    return 2 * block + (1 << level) - 1;
}

/* The level of the longest BLA from point `at` that ends by `last`, or -1. */
SPATE_INLINE int spate_bla_level(const spate_bla *blas, int at, int last, float log2_dz,
                                 float log2_dc, bool is_wide)
{
    const float caution = is_wide ? SPATE_NEGLIGIBLE - SPATE_WIDE_NEGLIGIBLE : 0;
    const int block = at / SPATE_BLOCK;
    for (int level = 0;; level++) {
        if (block & ((1 << level) - 1) || at + (SPATE_BLOCK << level) > last)
            return level - 1;
        const spate_bla *bla = &blas[spate_bla_index(block, level)];
        if (log2_dz + caution > bla->z_radius || log2_dc + caution > bla->c_radius)
            return level - 1;
    }
}

/* At point `at`, dz is 2^exponent times the sum of terms[k] u^(k + 1), where dc is u radius. */
typedef struct spate_series {
    double terms[SPATE_SERIES_TERMS][2];
    int exponent, at;
} spate_series;

typedef struct spate_reference {
    const spate_orbit_point *points;
    const void *plain[2]; /* spate_float_quad, and spate_double_quad if it is needed */
    const spate_bla *blas;
    int last;
    spate_scaled radius; /* of a disc about the reference that holds the view */
    spate_series series;
} spate_reference;

/* The host sets `asked` to stop a frame. A GPU reads that seldom, and passes it on by setting
 * `seen` to the frame's number. */
typedef struct spate_stop {
    const int *asked;
    int *seen;
    int frame;
} spate_stop;

typedef struct spate_escape_plan {
    int width, height, iterations;
    bool is_wide; /* computes in double */
    /* Sample (x, y) is at re + (x - column) step_x, im + (row - y) step_y. In mixed precision that
     * is u, and re and im serve only the colours. */
    double re, im, column, row, step_x, step_y;
    /* One is NULL. Smooth counts have `base` taken off, which leaves a float room for fractions. */
    uint32_t *counts;
    float *smooth;
    int base;
    spate_stop stop;
    spate_reference reference; /* with no points unless mixed */
} spate_escape_plan;

typedef struct spate_paint_plan {
    const float *smooth;
    int width, height, supersample; /* the first two count samples */
    const uint32_t *cycle;
    /* The place in the cycle is offset + turns log2(1 + (smooth - least) / scale), mirrored
     * below least. */
    float offset, turns, least, per_scale;
    float relief; /* a slope of one turn in a sample tilts the surface this much */
} spate_paint_plan;

typedef struct spate_escape_kernels {
    spate_status (*escape)(spate_context *context, const spate_escape_plan *plan,
                           spate_error *error);
} spate_escape_kernels;

SPATE_DECLARE_KERNELS(escape_float, spate_escape_kernels);
SPATE_DECLARE_KERNELS(escape_double, spate_escape_kernels);
SPATE_DECLARE_KERNELS(mandelbrot_paint, spate_point_kernels);

/* Of a positive normal number, to 3e-5, in a form that vectorises. */
SPATE_INLINE float spate_rough_log2(float value)
{
#ifdef __CUDA_ARCH__
    return __log2f(value);
#else
    const uint32_t bits = spate_float_bits(value);
    const float t = (float)(int)(bits & 0x7fffff) * 0x1p-23f;
    const float bend = 0.441740f + t * (-0.266029f + t * (0.146314f - t * 0.044005f));
    return (float)((int)(bits >> 23) - 127) + t + t * (1 - t) * bend;
#endif
}

#endif
