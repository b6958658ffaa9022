/* For screen.h: the measuring of each cell. */
#ifndef SPATE_KEY_CELLS_H
#define SPATE_KEY_CELLS_H

#include "ops/key/key.h"

enum {
    KEY_SIDE = 4,
    KEY_SAMPLES = KEY_SIDE * KEY_SIDE,
    KEY_SWATCHES = KEY_SAMPLES / 4,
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

/* As shares of the cell's own chroma. Noise leaves out its slope. */
typedef struct key_texture {
    float roughness, noise;
} key_texture;

typedef struct __attribute__((aligned(16))) key_cell {
    spate_rgb mean;
    float hue;
    key_texture texture;
    float likelihood; /* how much it looks like a screen of any hue, from 0 to 1 */
    float vote;
    float saturation, purity;
    float mottling; /* the deviation of its brightness, as a share of its chroma */
} key_cell;

/* A cell without any strands that cross it. */
typedef struct __attribute__((aligned(16))) key_ground {
    spate_rgb mean;
    key_texture texture;
} key_ground;

/* The flattest sample of each quarter of a cell, which is the least likely to be a mixture. */
typedef struct __attribute__((aligned(16))) key_swatches {
    spate_rgb colors[KEY_SWATCHES];
    float changes[KEY_SWATCHES]; /* the distance to the colours beside it */
} key_swatches;

typedef struct __attribute__((aligned(16))) key_support {
    float votes, cells;
    float saturation, purity; /* summed over the cells */
} key_support;

typedef struct key_measurements {
    key_cell cells[SPATE_KEY_CELLS];
    spate_moments covariances[SPATE_KEY_CELLS];
    key_ground grounds[SPATE_KEY_CELLS];
    key_swatches swatches[SPATE_KEY_CELLS];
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

/* Each sample's chroma along the mean's and as a share of it, less the mean of those. */
SPATE_INLINE void key_find_deviations(float *deviations, spate_rgb mean, const spate_rgb *grains)
{
    const spate_chroma chroma = chroma_of(mean);
    const float length = chroma_length(chroma) + 1e-6f;
    const spate_rgb along = rgb_scale(chroma_weights(chroma.a, chroma.b), 1 / (length * length));
    const spate_rgb centre = key_mean(grains);
    KEY_UNROLL
    for (int i = 0; i < KEY_SAMPLES; i++)
        deviations[i] = rgb_dot(along, rgb_subtract(grains[i], centre));
}

SPATE_INLINE key_texture key_texture_of(const float *values)
{
    float sum = 0, squares = 0, across = 0, down = 0;
    KEY_UNROLL
    for (int i = 0; i < KEY_SAMPLES; i++) {
        const int column = i % KEY_SIDE, row = i / KEY_SIDE;
        sum += values[i];
        squares += values[i] * values[i];
        across += values[i] * ((float)column - 1.5f);
        down += values[i] * ((float)row - 1.5f);
    }
    /* The offsets' squares sum to 20, and a plane takes 3 of the 16 degrees of freedom. */
    const float varied = spate_maxf(squares - sum * sum / KEY_SAMPLES, 0);
    const key_texture texture = {
        sqrtf(varied / KEY_SAMPLES),
        sqrtf(spate_maxf(varied - (across * across + down * down) / 20, 0) / 13)};
    return texture;
}

SPATE_INLINE float key_brightness_deviation(const spate_rgb *grains)
{
    const float first = grains[0].r + grains[0].g + grains[0].b;
    float sum = 0, squares = 0;
    KEY_UNROLL
    for (int i = 1; i < KEY_SAMPLES; i++) {
        const float change = grains[i].r + grains[i].g + grains[i].b - first;
        sum += change, squares += change * change;
    }
    return sqrtf(spate_maxf(squares - sum * sum / KEY_SAMPLES, 0) / (9 * KEY_SAMPLES));
}

/* The mean excess over a level, of the values that are above it. */
SPATE_INLINE float key_mean_excess(const float *values, float level)
{
    float sum = 0, count = 1e-6f;
    KEY_UNROLL
    for (int i = 0; i < KEY_SAMPLES; i++) {
        sum += spate_maxf(values[i] - level, 0);
        count += values[i] > level ? 1 : 0;
    }
    return sum / count;
}

/* Strands only ever take chroma away, so the upper samples tell the screen and its noise. */
SPATE_INLINE key_ground key_find_ground(const spate_rgb *colors, const spate_rgb *grains)
{
    float values[KEY_SAMPLES];
    key_find_deviations(values, key_mean(colors), grains);
    const float upper = key_mean_excess(values, 0);
    const float per_reach = 1 / (0.03f + 3.5f * key_mean_excess(values, upper));
    spate_rgb sum = {0};
    float kept = 0;
    KEY_UNROLL
    for (int i = 0; i < KEY_SAMPLES; i++) {
        const float weight = spate_saturate(2 + (values[i] - upper) * per_reach);
        values[i] = weight * (values[i] - upper);
        sum = rgb_add(sum, weight, colors[i]);
        kept += weight;
    }
    key_ground ground = {rgb_scale(sum, 1 / kept), key_texture_of(values)};
    const float scale = sqrtf(KEY_SAMPLES / kept);
    ground.texture.noise *= scale;
    ground.texture.roughness = scale * ground.texture.roughness + 0.004f * (KEY_SAMPLES - kept);
    return ground;
}

SPATE_INLINE float key_squared_distance(spate_rgb x, spate_rgb y)
{
    return rgb_dot(rgb_subtract(x, y), rgb_subtract(x, y));
}

SPATE_INLINE key_swatches key_find_swatches(const spate_rgb *colors)
{
    key_swatches swatches;
    KEY_UNROLL
    for (int quarter = 0; quarter < KEY_SWATCHES; quarter++) {
        const int first = 2 * (quarter / 2 * KEY_SIDE + quarter % 2);
        float least = INFINITY;
        KEY_UNROLL
        for (int corner = 0; corner < 4; corner++) {
            const int i = first + corner / 2 * KEY_SIDE + corner % 2;
            const float across = key_squared_distance(colors[i], colors[i ^ 1]);
            const float down = key_squared_distance(colors[i], colors[i ^ KEY_SIDE]);
            const float change = spate_minf(across, down) + 0.5f * spate_maxf(across, down);
            if (corner == 0 || change < least)
                least = change, swatches.colors[quarter] = colors[i];
        }
        swatches.changes[quarter] = sqrtf(least);
    }
    return swatches;
}

SPATE_INLINE key_cell key_measure(const spate_key_plan *plan, int index, const spate_rgb *colors,
                                  const spate_rgb *grains)
{
    key_cell cell = {key_mean(colors)};
    cell.hue = chroma_hue(chroma_of(cell.mean));
    float deviations[KEY_SAMPLES];
    key_find_deviations(deviations, cell.mean, grains);
    cell.texture = key_texture_of(deviations);
    cell.mottling =
        key_brightness_deviation(grains) / (chroma_length(chroma_of(cell.mean)) + 1e-3f);

    const spate_rgb seen = key_as_sdr(plan, cell.mean);
    const float saturation = chroma_length(chroma_of(seen)) + 1e-6f;
    const float purity = saturation / spate_maxf(rgb_max(seen), 1e-3f);
    cell.saturation = saturation, cell.purity = purity;
    /* A dim screen may have a camera's grain and still be smooth. */
    const float grain =
        spate_minf(cell.texture.noise, (plan->hinted ? 0.06f : 0.025f) / saturation);
    cell.likelihood = spate_ramp(cell.texture.roughness - 0.8f * grain, 0.18f, 0.06f);
    if (plan->hinted)
        cell.likelihood *= spate_ramp(saturation, 0.04f, 0.1f) * spate_ramp(purity, 0.1f, 0.25f);
    else /* hues below 50 degrees are skin, hair and wood */
        cell.likelihood *= spate_ramp(saturation, 0.06f, 0.11f) * spate_ramp(purity, 0.15f, 0.27f) *
                           spate_ramp(cell.hue, 48, 54);

    /* The chroma of grass is even, but its brightness is not. */
    const float grass = spate_ramp(cell.mottling, 0.05f, 0.12f) * spate_ramp(cell.hue, 108, 92);
    /* Violet may be cloth beside a blue screen, but is seldom a screen itself. */
    cell.vote = cell.likelihood * (plan->hinted ? 1 : spate_ramp(cell.hue, 262, 240)) *
                (0.3f + saturation) * key_prominence(index) * (1 - 0.97f * grass);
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
        const float share = row[i].likelihood * nearness;
        sum.cells += share;
        sum.saturation += share * row[i].saturation;
        sum.purity += share * row[i].purity;
    }
    return sum;
}

#endif
