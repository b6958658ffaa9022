/* For key_tmpl.c: tells from the samples of 8-bit 4:2:0 where a row of blocks is sure to be clear.
 * The wedge depends only on chroma, so that costs a small part of reading and keying the pixels. */
#ifndef SPATE_KEY_BARE_H
#define SPATE_KEY_BARE_H

#include "ops/key/key.h"
#include "pixel/color_rows.h"

enum {
    LANES = 8,
};

/* The part of a run between two columns of nodes, where each field is linear. */
typedef struct stretch {
    spate_key_node first, step; /* the step is for a pixel */
    int start, end;
} stretch;

/* A run of a whole row of blocks. */
typedef struct block_samples {
    /* U and V from neutral, in the rows that the blocks draw on, from the sample before the run. */
    float chroma[2][SPATE_KEY_BLOCK][COLOR_RUN / 2 + 2 + LANES];
    uint8_t darkest[COLOR_RUN], brightest[COLOR_RUN]; /* of each column */
} block_samples;

SPATE_INLINE bool has_block_samples(const spate_color_view *src)
{
    return src->halved_y && src->sample_bytes == 1;
}

SPATE_INLINE void read_chroma_row(float *restrict values, const spate_color_view *src, int channel,
                                  int x, int row, int count, ptrdiff_t apart)
{
    const uint8_t *restrict samples = spate_channel_at(&src->channels[channel], x / 2, row);
    const int pairs = (count + 1) / 2, neutral = (int)src->neutral;
    for (int i = 0; i < pairs; i++)
        values[i + 1] = (float)(samples[i * apart] - neutral);
    values[0] = (float)(samples[x ? -apart : 0] - neutral);
    const float after =
        (float)(samples[spate_min(pairs, (src->width - 1 - x) / 2) * apart] - neutral);
    for (int i = 0; i <= LANES; i++)
        values[pairs + 1 + i] = after;
}

static void read_block_samples(block_samples *restrict run, const spate_color_view *src, int x,
                               int y, int count)
{
    for (int c = 1; c <= 2; c++) {
        for (int i = 0; i < SPATE_KEY_BLOCK; i++) {
            const int row = spate_clamp(y / 2 - 1 + i, 0, (src->height - 1) / 2);
            if (src->channels[c].step == 1)
                read_chroma_row(run->chroma[c - 1][i], src, c, x, row, count, 1);
            else
                read_chroma_row(run->chroma[c - 1][i], src, c, x, row, count, 2);
        }
    }
    const uint8_t *restrict luma = spate_channel_at(&src->channels[0], x, y);
    const ptrdiff_t stride = src->channels[0].stride;
    for (int i = 0; i < count; i++) {
        uint8_t darkest = UINT8_MAX, brightest = 0;
        for (int row = 0; row < SPATE_KEY_BLOCK; row++) {
            const uint8_t level = luma[row * stride + i];
            darkest = level < darkest ? level : darkest;
            brightest = level > brightest ? level : brightest;
        }
        run->darkest[i] = darkest, run->brightest[i] = brightest;
    }
}

/* The most by which the luma of a pixel near the screen's chroma differs from the screen's. */
SPATE_INLINE float luma_miss(const block_samples *run, const stretch *part,
                             const spate_color_view *src, float length)
{
    uint8_t darkest = UINT8_MAX, brightest = 0;
    for (int i = part->start; i < part->end; i++) {
        darkest = run->darkest[i] < darkest ? run->darkest[i] : darkest;
        brightest = run->brightest[i] > brightest ? run->brightest[i] : brightest;
    }
    /* The source's own luma has other weights, which its matrix implies. */
    const spate_rgb *m = src->matrix;
    const float red = -m[1].b / m[0].b, blue = -m[1].g / m[2].g;
    const spate_rgb weights = rgb_scale(rgb_of(red, 1, blue), 1 / (red + 1 + blue));
    const float first = rgb_dot(weights, part->first.screen) - src->offset.r;
    const float last = first + length * rgb_dot(weights, part->step.screen);
    return spate_maxf(m[0].r * (float)brightest - spate_minf(first, last),
                      spate_maxf(first, last) - m[0].r * (float)darkest);
}

/* The least wedge for which alpha is 0. t is no less than the wedge. Sharpening takes from it at
 * most (1 - t) * per_contrast * miss, where the miss is up to luma's plus (1 - t) * contrast. */
SPATE_INLINE float least_bare_wedge(const block_samples *run, const stretch *part,
                                    const spate_color_view *src)
{
    const spate_key_node *first = &part->first, *step = &part->step;
    const float length = (float)(part->end - part->start - 1);
#define EXTREME(pick, name) pick(fabsf(first->name), fabsf(first->name + length * step->name))
    /* The toe leaves t alone from twice its height. */
    const float alpha = spate_minf(1 / EXTREME(spate_maxf, per_floor),
                                   1 - 2 / spate_maxf(EXTREME(spate_minf, per_toe), 2));
    const float pull = EXTREME(spate_maxf, per_contrast);
#undef EXTREME
    const float contrast = fabsf(first->subject_luma - spate_key_luma(first->screen)) +
                           length * fabsf(step->subject_luma - spate_key_luma(step->screen));
    /* A chroma sample reaches into the next block, whose wedge differs a little. */
    const float drift = SPATE_KEY_BLOCK * (fabsf(spate_key_along(step->middle, first->screen)) +
                                           fabsf(spate_key_along(step->aside, first->screen)));
    return 1 + drift - alpha / (1 + pull * (luma_miss(run, part, src, length) + alpha * contrast));
}

/* The wedge is concave, so between two samples it is no less than at one of them. */
static bool is_bare(const block_samples *restrict run, const stretch *restrict part,
                    const spate_color_view *src)
{
    const spate_rgb *m = src->matrix;
    const spate_rgb of_u = rgb_of(m[0].g, m[1].g, m[2].g), of_v = rgb_of(m[0].b, m[1].b, m[2].b);
    const float least = least_bare_wedge(run, part, src), far = src->far;
    const spate_key_axis middle = part->first.middle, aside = part->first.aside;
    const spate_key_axis middle_step = part->step.middle, aside_step = part->step.aside;
    const float(*u)[sizeof(run->chroma[0][0]) / sizeof(float)] = run->chroma[0];
    const float(*v)[sizeof(run->chroma[0][0]) / sizeof(float)] = run->chroma[1];
    const int start = part->start / 2,
              count = (int)spate_align((part->end - part->start + 1) / 2 + 2, LANES);
    int doubts = 0;
    for (int i = 0; i < count; i++) {
        const float place = (float)(2 * i - 3);
#define WEIGHT_OF(axis, of) \
    spate_fma(place, spate_key_along(axis##_step, of), spate_key_along(axis, of))
        const float middle_u = WEIGHT_OF(middle, of_u), middle_v = WEIGHT_OF(middle, of_v);
        const float aside_u = WEIGHT_OF(aside, of_u), aside_v = WEIGHT_OF(aside, of_v);
#undef WEIGHT_OF
        float lowest = INFINITY;
        for (int row = 0; row < SPATE_KEY_BLOCK; row++) {
            const int own = 1 + row / 2, other = own + (row % 2 ? 1 : -1), at = start + i;
            const float x = spate_fma(far, u[other][at] - u[own][at], u[own][at]);
            const float y = spate_fma(far, v[other][at] - v[own][at], v[own][at]);
            lowest = spate_minf(lowest, spate_fma(middle_u, x, middle_v * y) -
                                            fabsf(spate_fma(aside_u, x, aside_v * y)));
        }
        doubts |= lowest <= least;
    }
    return !doubts;
}

#endif
