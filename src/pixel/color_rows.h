/* Portable loops that move short runs of any image to and from planes of floats. */
#ifndef SPATE_PIXEL_COLOR_ROWS_H
#define SPATE_PIXEL_COLOR_ROWS_H

#include "pixel/color.h"
#include "pixel/samples.h"

enum {
    COLOR_RUN = 256, /* pixels; everything about a run stays in the first-level cache */
};

typedef struct color_run {
    _Alignas(32) float channels[4][COLOR_RUN];
} color_run;

SPATE_INLINE spate_rgba run_get(const color_run *run, int i)
{
    return (spate_rgba){{run->channels[0][i], run->channels[1][i], run->channels[2][i]},
                        run->channels[3][i]};
}

SPATE_INLINE void run_set_rgb(color_run *run, int i, spate_rgb color)
{
    run->channels[0][i] = color.r;
    run->channels[1][i] = color.g;
    run->channels[2][i] = color.b;
}

/* Expands LOOP(samples apart, bytes in a sample) with constants, so that each case vectorises. */
#define FOR_CHANNEL_LAYOUT(view, channel, LOOP)                               \
    switch ((view)->sample_bytes == 1 ? (channel)->step : -(channel)->step) { \
    case 1:                                                                   \
        LOOP(1, 1);                                                           \
        break;                                                                \
    case 2:                                                                   \
        LOOP(2, 1);                                                           \
        break;                                                                \
    case 3:                                                                   \
        LOOP(3, 1);                                                           \
        break;                                                                \
    case 4:                                                                   \
        LOOP(4, 1);                                                           \
        break;                                                                \
    case -2:                                                                  \
        LOOP(1, 2);                                                           \
        break;                                                                \
    case -4:                                                                  \
        LOOP(2, 2);                                                           \
        break;                                                                \
    default:                                                                  \
        LOOP(4, 2);                                                           \
    }

static inline void load_channel(float *restrict values, const spate_color_view *view, int index,
                                int x, int y, int count)
{
    const uint8_t *restrict samples = spate_channel_at(&view->channels[index], x, y);
#define LOAD(apart, bytes)          \
    for (int i = 0; i < count; i++) \
    values[i] = (float)(int)load_sample(samples, i * (apart), bytes)
    FOR_CHANNEL_LAYOUT(view, &view->channels[index], LOAD)
}

static inline void store_channel(const float *restrict levels, const spate_color_view *view,
                                 int index, int x, int y, int count)
{
    uint8_t *restrict samples = spate_channel_at(&view->channels[index], x, y);
    const float top = view->top;
    const int shift = view->shift;
#define STORE(apart, bytes)         \
    for (int i = 0; i < count; i++) \
    store_sample(samples, i *(apart), bytes, spate_color_level(levels[i], top) << shift)
    FOR_CHANNEL_LAYOUT(view, &view->channels[index], STORE)
}

/* For sums of quarters of samples, which are exact either way. */
SPATE_INLINE float exact_fma(float a, float b, float c)
{
#ifdef __FMA__
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

/* x is even. */
static inline void upsample_chroma(float *restrict values, const spate_color_view *view, int index,
                                   int x, int y, int count)
{
    const int start = x / 2, pairs = (count + 1) / 2;
    const int near_y = y >> view->halved_y;
    const int far_y = view->halved_y ? spate_chroma_neighbour(y, view->height) : y;
    _Alignas(32) float near[COLOR_RUN / 2], far[COLOR_RUN / 2];
    float padded[COLOR_RUN / 2 + 2];
    load_channel(near, view, index, start, near_y, pairs);
    load_channel(far, view, index, start, far_y, pairs);
    for (int i = 0; i < pairs; i++)
        padded[i + 1] = exact_fma(SPATE_FAR_ROW, far[i] - near[i], near[i]);
    /* The two neighbours come singly, so that a whole run leaves the loops no remainder. */
    padded[0] = spate_color_chroma_column(view, index, spate_max(start - 1, 0), near_y, far_y);
    padded[pairs + 1] = spate_color_chroma_column(
        view, index, spate_min(start + pairs, (view->width - 1) / 2), near_y, far_y);

    const float before = view->before, after = view->after;
    for (ptrdiff_t i = 0; i < pairs; i++) {
        values[2 * i] = exact_fma(before, padded[i] - padded[i + 1], padded[i + 1]);
        values[2 * i + 1] = exact_fma(after, padded[i + 2] - padded[i + 1], padded[i + 1]);
    }
}

typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned_word;

SPATE_INLINE bool is_word_packed(const spate_color_view *view)
{
    return view->sample_bytes == 1 && view->channels[3].data;
}

/* Where a word-packed pixel starts, and how far up its little-endian word each channel lies. */
SPATE_INLINE uint8_t *locate_words(const spate_color_view *view, int x, int y, int shifts[4])
{
    const uint8_t *lowest = view->channels[0].data;
    for (int c = 1; c < 4; c++)
        lowest = view->channels[c].data < lowest ? view->channels[c].data : lowest;
    for (int c = 0; c < 4; c++)
        shifts[c] = 8 * (int)(view->channels[c].data - lowest);
    return spate_channel_at(&view->channels[0], x, y) - shifts[0] / 8;
}

static inline void read_color_run(color_run *restrict run, const spate_color_view *source, int x,
                                  int y, int count)
{
    const spate_color_view view = *source;
    if (is_word_packed(&view)) {
        int shifts[4];
        const uint8_t *restrict words = locate_words(&view, x, y, shifts);
        for (ptrdiff_t i = 0; i < count; i++) {
            const uint32_t word = ((const unaligned_word *)words)[i];
            for (int c = 0; c < 4; c++)
                run->channels[c][i] = (float)(int)(word >> shifts[c] & 0xff);
        }
    } else {
        for (int c = 0; c < 3 + view.has_alpha; c++)
            (view.halved_x && c ? upsample_chroma : load_channel)(run->channels[c], source, c, x, y,
                                                                  count);
    }
    for (int i = 0; i < count; i++) {
        const spate_rgba samples = run_get(run, i);
        run_set_rgb(run, i, spate_color_convert(&view, samples.rgb));
        run->channels[3][i] = view.has_alpha ? samples.alpha * view.per_alpha : 1;
    }
}

/* RGB needs only the diagonal of the matrix. */
SPATE_INLINE void write_words(const color_run *restrict run, const spate_color_view *target, int x,
                              int y, int count, bool is_rgb)
{
    const spate_color_view view = *target;
    int shifts[4];
    uint8_t *restrict words = locate_words(&view, x, y, shifts);
    const uint32_t places[] = {1u << shifts[0], 1u << shifts[1], 1u << shifts[2], 1u << shifts[3]};
    for (int i = 0; i < count; i++) {
        const spate_rgba pixel = run_get(run, i);
        spate_rgb levels = rgb_saturate(pixel.rgb);
        if (is_rgb) {
            levels = rgb_add(view.offset, view.matrix[0].r, levels);
        } else {
            levels = spate_color_convert(&view, levels);
            levels = rgb_of(levels.r, spate_minf(levels.g, 255), spate_minf(levels.b, 255));
        }
        ((unaligned_word *)words)[i] =
            spate_round16(levels.r) * places[0] | spate_round16(levels.g) * places[1] |
            spate_round16(levels.b) * places[2] | spate_round16(255 * pixel.alpha) * places[3];
    }
}

/* Writes one or two rows from an even x and y, and overwrites the runs. */
static inline void write_color_runs(color_run *restrict runs, int rows,
                                    const spate_color_view *target, int x, int y, int count)
{
    const spate_color_view view = *target;
    for (int row = 0; row < rows; row++) {
        color_run *run = &runs[row];
        if (is_word_packed(&view)) {
            if (view.format == SPATE_FORMAT_AYUV)
                write_words(run, target, x, y + row, count, false);
            else
                write_words(run, target, x, y + row, count, true);
            continue;
        }
        for (int i = 0; i < count; i++) {
            run_set_rgb(run, i, spate_color_convert(&view, rgb_saturate(run_get(run, i).rgb)));
            run->channels[3][i] *= view.top;
        }
        for (int c = 0; c < 4; c++) {
            if (count % 2)
                run->channels[c][count] = run->channels[c][count - 1];
            if (view.channels[c].data && !(view.halved_x && c))
                store_channel(run->channels[c], target, c, x, y + row, count);
        }
    }

    for (int row = 0; view.halved_x && row < rows; row += 1 + view.halved_y) {
        for (int c = 1; c <= 2; c++) {
            const float *upper = runs[row].channels[c];
            const float *lower = runs[view.halved_y ? rows - 1 : row].channels[c];
            float means[COLOR_RUN / 2];
            for (ptrdiff_t i = 0; i < (count + 1) / 2; i++)
                means[i] =
                    0.25f * (upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1]);
            store_channel(means, target, c, x / 2, (y + row) >> view.halved_y, (count + 1) / 2);
        }
    }
}

#endif
