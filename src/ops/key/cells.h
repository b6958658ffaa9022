/* For screen.h: the measuring of each cell. */
#ifndef SPATE_KEY_CELLS_H
#define SPATE_KEY_CELLS_H

#include "ops/key/key.h"

enum {
    KEY_SIDE = 4,
    KEY_SAMPLES = KEY_SIDE * KEY_SIDE,
    KEY_HUES = SPATE_KEY_COLUMNS, /* one for each cell of a row */
};

/* Only one warp runs these loops, so they are unrolled to hide the latency of shared memory. On the
 * CPU, that lets the loop around them be vectorised. */
#ifdef __CUDA_ARCH__
#define KEY_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define KEY_UNROLL
#else
#define KEY_UNROLL _Pragma("GCC unroll 32")
#endif

typedef struct __attribute__((aligned(16))) key_cell {
    spate_rgb mean;
    float hue;
    float roughness, noise; /* as shares of the cell's own chroma; noise leaves out its slope */
    float likelihood;       /* how much it looks like a screen of any hue, from 0 to 1 */
    float vote;
} key_cell;

typedef struct key_support {
    float votes, cells;
} key_support;

typedef struct key_measurements {
    key_cell cells[SPATE_KEY_CELLS];
    spate_moments covariances[SPATE_KEY_CELLS];
    key_support votes[SPATE_KEY_ROWS][KEY_HUES];
} key_measurements;

SPATE_INLINE int key_sample_position(int cell, int sample, int cells, int size)
{
    return (2 * (cell * KEY_SIDE + sample) + 1) * size / (2 * KEY_SIDE * cells);
}

SPATE_INLINE bool key_is_covered(const spate_color_view *matte, int x, int y)
{
    return matte->format && spate_key_cover(spate_color_read(matte, x, y)) > 0.9f;
}

/* `grain` is the sample less the clean plate's, so that the plate's creases are not noise. */
SPATE_INLINE void key_read_sample(const spate_key_plan *plan, int cell, int sample,
                                  spate_rgb *color, spate_rgb *grain)
{
    const int x = key_sample_position(cell % SPATE_KEY_COLUMNS, sample % KEY_SIDE,
                                      SPATE_KEY_COLUMNS, plan->src.width);
    const int y = key_sample_position(cell / SPATE_KEY_COLUMNS, sample / KEY_SIDE, SPATE_KEY_ROWS,
                                      plan->src.height);
    const spate_rgba pixel = spate_color_read(&plan->src, x, y);
    /* Transparent pixels, garbage and what is held out read as black, so that they cast no vote. */
    const bool inside = spate_key_is_inside(plan, x, y) && !key_is_covered(&plan->garbage, x, y) &&
                        !key_is_covered(&plan->holdout, x, y);
    *color = *grain = rgb_scale(pixel.rgb, inside && pixel.alpha > 0 ? 1 : 0);
    if (plan->clean.format)
        *grain = rgb_add(*color, -1, spate_color_read(&plan->clean, x, y).rgb);
}

SPATE_INLINE spate_rgb key_mean(const spate_rgb *colors)
{
    spate_rgb mean = {0};
    for (int i = 0; i < KEY_SAMPLES; i++)
        mean = rgb_add(mean, 1.0f / KEY_SAMPLES, colors[i]);
    return mean;
}

SPATE_INLINE spate_moments key_covariance(const spate_rgb *colors)
{
    const spate_rgb mean = key_mean(colors);
    spate_moments covariance = {0};
    for (int i = 0; i < KEY_SAMPLES; i++)
        covariance = moments_add(covariance, 1.0f / KEY_SAMPLES, rgb_add(colors[i], -1, mean));
    return covariance;
}

/* PQ packs a screen's colours close to grey. This is roughly what they would be in sRGB, where the
 * thresholds were chosen: between 1 and 203 nits, light is about the fifth power of the signal. */
SPATE_INLINE spate_rgb key_as_sdr(const spate_key_plan *plan, spate_rgb color)
{
    if (!plan->is_pq)
        return color;
    const spate_rgb x = rgb_scale(rgb_saturate(color), 1 / 0.58f); /* 203 nits */
    const spate_rgb light = rgb_of(powf(x.r, 5), powf(x.g, 5), powf(x.b, 5));
    const spate_rgb bt709 = rgb_saturate(rgb_of(rgb_dot(light, rgb_of(1.661f, -0.588f, -0.073f)),
                                                rgb_dot(light, rgb_of(-0.125f, 1.133f, -0.008f)),
                                                rgb_dot(light, rgb_of(-0.018f, -0.101f, 1.119f))));
    return rgb_of(powf(bt709.r, 0.45f), powf(bt709.g, 0.45f), powf(bt709.b, 0.45f));
}

/* A screen reaches the top and the sides, where clothes seldom do. */
SPATE_INLINE float key_prominence(int index)
{
    const int column = index % SPATE_KEY_COLUMNS, row = index / SPATE_KEY_COLUMNS;
    const int inset = spate_min(spate_min(column, SPATE_KEY_COLUMNS - 1 - column), row);
    return 1 + 8 * spate_ramp((float)inset, 4, 0);
}

SPATE_INLINE key_cell key_measure(const spate_key_plan *plan, int index, const spate_rgb *colors,
                                  const spate_rgb *grains)
{
    key_cell cell = {key_mean(colors)};
    const spate_chroma chroma = chroma_of(cell.mean);
    cell.hue = chroma_hue(chroma);
    const float length = chroma_length(chroma) + 1e-6f;
    const spate_rgb along = rgb_scale(chroma_weights(chroma.a, chroma.b), 1 / (length * length));

    float sum = 0, squares = 0, across = 0, down = 0;
    KEY_UNROLL
    for (int i = 0; i < KEY_SAMPLES; i++) {
        const float value = rgb_dot(along, rgb_add(grains[i], -1, grains[0]));
        const int column = i % KEY_SIDE, row = i / KEY_SIDE;
        sum += value;
        squares += value * value;
        across += value * ((float)column - 1.5f);
        down += value * ((float)row - 1.5f);
    }
    /* The offsets' squares sum to 20, and a plane takes 3 of the 16 degrees of freedom. */
    const float varied = spate_maxf(squares - sum * sum / KEY_SAMPLES, 0);
    cell.roughness = sqrtf(varied / KEY_SAMPLES);
    cell.noise = sqrtf(spate_maxf(varied - (across * across + down * down) / 20, 0) / 13);

    const spate_rgb seen = key_as_sdr(plan, cell.mean);
    const float saturation = chroma_length(chroma_of(seen)) + 1e-6f;
    const float purity = saturation / spate_maxf(rgb_max(seen), 1e-3f);
    /* A dim screen may have a camera's grain and still be smooth. */
    const float grain = spate_minf(cell.noise, (plan->hinted ? 0.06f : 0.025f) / saturation);
    cell.likelihood = spate_ramp(cell.roughness - 0.8f * grain, 0.18f, 0.06f);
    if (plan->hinted)
        cell.likelihood *= spate_ramp(saturation, 0.04f, 0.1f) * spate_ramp(purity, 0.1f, 0.25f);
    else /* hues below 50 degrees are skin, hair and wood */
        cell.likelihood *= spate_ramp(saturation, 0.06f, 0.11f) * spate_ramp(purity, 0.15f, 0.27f) *
                           spate_ramp(cell.hue, 48, 54);

    /* Violet may be cloth beside a blue screen, but is seldom a screen itself. */
    cell.vote = cell.likelihood * (plan->hinted ? 1 : spate_ramp(cell.hue, 262, 240)) *
                (0.3f + saturation) * key_prominence(index);
    return cell;
}

SPATE_INLINE float key_hue_at(const spate_key_plan *plan, int index)
{
    return plan->first_hue + (float)index * plan->hue_step;
}

/* One row's support for one hue. */
SPATE_INLINE key_support key_vote(const spate_key_plan *plan, const key_cell *row, int index)
{
    key_support sum = {0};
    KEY_UNROLL
    for (int i = 0; i < SPATE_KEY_COLUMNS; i++) {
        const float nearness = spate_ramp(hue_distance(row[i].hue, key_hue_at(plan, index)), 20, 0);
        sum.votes += row[i].vote * nearness;
        sum.cells += row[i].likelihood * nearness;
    }
    return sum;
}

#endif
