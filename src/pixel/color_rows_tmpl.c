#include "pixel/color_rows.h"
#include "pixel/samples.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* Expands LOOP(samples apart, bytes in a sample) with constants, so that each case vectorises. */
#define FOR_CHANNEL_LAYOUT(view, channel, LOOP)                               \
    switch ((view)->sample_bytes == 1 ? (channel)->step : -(channel)->step) { \
    case 1:                                                                   \
        LOOP(1, 1);                                                           \
        break;                                                                \
    case 2:                                                                   \
        LOOP(2, 1);                                                           \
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

static __attribute__((noinline)) void load_channel(float *restrict values,
                                                   const spate_color_view *view, int index, int x,
                                                   int y, int count)
{
    const uint8_t *restrict samples = spate_channel_at(&view->channels[index], x, y);
#define LOAD(apart, bytes)          \
    for (int i = 0; i < count; i++) \
    values[i] = (float)(int)load_sample(samples, i * (apart), bytes)
    FOR_CHANNEL_LAYOUT(view, &view->channels[index], LOAD)
}

/* The values are levels, unless they are RGB or alpha. */
static __attribute__((noinline)) void store_channel(const float *restrict values,
                                                    const spate_color_view *view, int index, int x,
                                                    int y, int count)
{
    uint8_t *restrict samples = spate_channel_at(&view->channels[index], x, y);
    const bool is_color = view->is_rgb && index < 3;
    const float span = is_color ? view->matrix[0].r : index == 3 ? view->top : 1;
    const float black = is_color ? view->offset.r : 0, top = view->top;
    const int shift = view->shift;
#define STORE(apart, bytes)                                                                   \
    for (int i = 0; i < count; i++)                                                           \
    store_sample(samples, i *(apart), bytes,                                                  \
                 spate_color_quantize(spate_minf(spate_maxf(values[i], 0), top), span, black) \
                     << shift)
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
static void upsample_chroma(float *restrict values, const spate_color_view *view, int index, int x,
                            int y, int count)
{
    const int start = x / 2, pairs = (count + 1) / 2;
    const int near_y = y >> view->halved_y;
    const int far_y = view->halved_y ? spate_chroma_neighbour(y, view->height) : y;
    _Alignas(32) float near[COLOR_RUN / 2], far[COLOR_RUN / 2];
    float padded[COLOR_RUN / 2 + 2];
    const float share = view->far;
    load_channel(near, view, index, start, near_y, pairs);
    load_channel(far, view, index, start, far_y, pairs);
    for (int i = 0; i < pairs; i++)
        padded[i + 1] = exact_fma(share, far[i] - near[i], near[i]);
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

/* The same for samples of one byte, in sixteenths of a level from neutral. Integers of 16 bits hold
 * those exactly, and a vector has twice as many. */
SPATE_INLINE void upsample_bytes(int16_t *restrict values, const spate_color_view *view, int index,
                                 int x, int y, int count, ptrdiff_t apart)
{
    const int start = x / 2, pairs = (count + 1) / 2;
    const int far_y = view->halved_y ? spate_chroma_neighbour(y, view->height) : y;
    const uint8_t *near = spate_channel_at(&view->channels[index], start, y >> view->halved_y);
    const uint8_t *far = spate_channel_at(&view->channels[index], start, far_y);
    const int16_t share = (int16_t)(4 * view->far), neutral = (int16_t)(4 * view->neutral);
    int16_t padded[COLOR_RUN / 2 + 2];
#define COLUMN(i) \
    (int16_t)(4 * near[(i)*apart] + share * (far[(i)*apart] - near[(i)*apart]) - neutral)
    for (int i = 0; i < pairs; i++)
        padded[i + 1] = COLUMN(i);
    padded[0] = COLUMN(start > 0 ? -1 : 0);
    padded[pairs + 1] = COLUMN(spate_min(pairs, (view->width - 1) / 2 - start));
#undef COLUMN

    const int16_t before = (int16_t)(4 * view->before), after = (int16_t)(4 * view->after);
    for (ptrdiff_t i = 0; 2 * i < count; i++) {
        values[2 * i] = (int16_t)(4 * padded[i + 1] + before * (padded[i] - padded[i + 1]));
        values[2 * i + 1] = (int16_t)(4 * padded[i + 1] + after * (padded[i + 2] - padded[i + 1]));
    }
}

/* I420, NV12 and their like. */
static void read_halved_bytes(color_run *restrict run, const spate_color_view *source, int x, int y,
                              int count)
{
    _Alignas(32) int16_t chroma[2][COLOR_RUN];
    for (int c = 1; c <= 2; c++) {
        if (source->channels[c].step == 1)
            upsample_bytes(chroma[c - 1], source, c, x, y, count, 1);
        else
            upsample_bytes(chroma[c - 1], source, c, x, y, count, 2);
    }
    spate_color_view view = *source;
    for (int c = 0; c < 3; c++)
        view.matrix[c].g /= 16, view.matrix[c].b /= 16;
    const uint8_t *restrict luma = spate_channel_at(&view.channels[0], x, y);
    for (int i = 0; i < count; i++) {
        const float grey = spate_fma(view.matrix[0].r, luma[i], view.offset.r);
        run_set_rgb(run, i, spate_color_from_yuv(&view, grey, chroma[0][i], chroma[1][i]));
        run->channels[3][i] = 1;
    }
}

typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned_word;

/* Between pixels of three bytes and the low bytes of words. Vectors go past a pixel's end, so the
 * last few go singly. */

static void widen_pixels(uint32_t *restrict words, const uint8_t *restrict pixels, int count)
{
    ptrdiff_t i = 0;
#ifdef __AVX2__
    const __m256i order = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1));
    for (; i + 10 <= count; i += 8) {
        const __m256i halves = _mm256_loadu2_m128i((const __m128i *)(pixels + 3 * i + 12),
                                                   (const __m128i *)(pixels + 3 * i));
        _mm256_storeu_si256((__m256i *)(words + i), _mm256_shuffle_epi8(halves, order));
    }
#endif
    for (; i < count; i++)
        words[i] = pixels[3 * i] | pixels[3 * i + 1] << 8 | pixels[3 * i + 2] << 16;
}

static void narrow_pixels(uint8_t *restrict pixels, const uint32_t *restrict words, int count)
{
    ptrdiff_t i = 0;
#ifdef __AVX2__
    const __m256i order = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
    for (; i + 10 <= count; i += 8) {
        const __m256i halves =
            _mm256_shuffle_epi8(_mm256_loadu_si256((const __m256i *)(words + i)), order);
        _mm_storeu_si128((__m128i *)(pixels + 3 * i), _mm256_castsi256_si128(halves));
        _mm_storeu_si128((__m128i *)(pixels + 3 * i + 12), _mm256_extracti128_si256(halves, 1));
    }
#endif
    for (; i < count; i++)
        memcpy(pixels + 3 * i, &words[i], 3);
}

SPATE_INLINE float byte_of(uint32_t word, int position)
{
    return (float)(int)(word >> 8 * position & 0xff);
}

/* Any format of 8 bits in one plane with full chroma, but grey. */
SPATE_INLINE void read_words(color_run *restrict run, const spate_color_view *source,
                             const unaligned_word *restrict words, int count, bool is_rgb)
{
    const spate_color_view view = *source;
    const float per_alpha = view.has_alpha ? view.per_alpha : 0, opaque = !view.has_alpha;
    for (int i = 0; i < count; i++) {
        const spate_rgb x =
            rgb_of(byte_of(words[i], view.positions[0]), byte_of(words[i], view.positions[1]),
                   byte_of(words[i], view.positions[2]));
        const float grey = spate_fma(view.matrix[0].r, x.r, view.offset.r);
        run_set_rgb(
            run, i,
            is_rgb ? rgb_add(view.offset, view.matrix[0].r, x)
                   : spate_color_from_yuv(&view, grey, x.g - view.neutral, x.b - view.neutral));
        run->channels[3][i] = exact_fma(byte_of(words[i], view.positions[3]), per_alpha, opaque);
    }
}

void read_color_run(color_run *restrict run, const spate_color_view *source, int x, int y,
                    int count)
{
    const spate_color_view view = *source;
    if (view.pixel == SPATE_PIXEL_4X8 || view.pixel == SPATE_PIXEL_3X8) {
        const void *words = spate_color_pixel_at(&view, x, y);
        _Alignas(32) uint32_t widened[COLOR_RUN];
        if (view.pixel == SPATE_PIXEL_3X8)
            widen_pixels(widened, words, count), words = widened;
        if (view.is_rgb)
            read_words(run, source, words, count, true);
        else
            read_words(run, source, words, count, false);
        return;
    }
    if (view.halved_x && view.channels[0].step == 1) {
        read_halved_bytes(run, source, x, y, count);
        return;
    }
    for (int c = 0; c < 3 + view.has_alpha; c++)
        (view.halved_x && c ? upsample_chroma : load_channel)(run->channels[c], source, c, x, y,
                                                              count);
    for (int i = 0; view.neutral && i < count; i++) {
        const spate_rgb yuv = run_get(run, i).rgb;
        const float grey = spate_fma(view.matrix[0].r, yuv.r, view.offset.r);
        run_set_rgb(run, i,
                    spate_color_from_yuv(&view, grey, yuv.g - view.neutral, yuv.b - view.neutral));
    }
    for (int i = 0; !view.neutral && i < count; i++)
        run_set_rgb(run, i, rgb_add(view.offset, view.matrix[0].r, run_get(run, i).rgb));
    for (int i = 0; view.has_alpha && i < count; i++)
        run->channels[3][i] *= view.per_alpha;
    for (int i = 0; !view.has_alpha && i < count; i++)
        run->channels[3][i] = 1;
}

SPATE_INLINE float within_byte(float level)
{
    return spate_minf(spate_maxf(level, 0), 255);
}

SPATE_INLINE void write_words(const color_run *restrict run, const spate_color_view *target,
                              void *restrict words, int count, bool is_rgb, bool has_fourth)
{
    const spate_color_view view = *target;
    const float span = is_rgb ? view.matrix[0].r : 1, black = is_rgb ? view.offset.r : 0;
    for (int i = 0; i < count; i++) {
        const spate_rgba pixel = run_get(run, i);
        spate_rgb values = rgb_saturate(pixel.rgb);
        if (!is_rgb) {
            values = spate_color_convert(&view, values);
            values = rgb_of(within_byte(values.r), within_byte(values.g), within_byte(values.b));
        }
        const uint32_t levels[] = {spate_color_quantize(values.r, span, black),
                                   spate_color_quantize(values.g, span, black),
                                   spate_color_quantize(values.b, span, black),
                                   spate_color_quantize(pixel.alpha, 255, 0)};
        /* Only the level that is not shifted keeps its exponent. */
        uint32_t word = -0x4b000000u;
        for (int c = 0; c < 3 + has_fourth; c++)
            word += levels[c] << 8 * view.positions[c];
        ((unaligned_word *)words)[i] = word;
    }
}

/* One channel of grey or YUV, from planes of R, G and B. */
static void write_levels(const color_run *restrict run, const spate_color_view *view, int index,
                         int x, int y, int count)
{
    const spate_rgb weights = view->matrix[index];
    const float offset = index == 2 ? view->offset.b : index ? view->offset.g : view->offset.r;
    _Alignas(32) float levels[COLOR_RUN];
    for (int i = 0; i < count; i++)
        levels[i] = rgb_dot_onto(offset, weights, run_get(run, i).rgb);
    store_channel(levels, view, index, x, y, count);
}

/* `left` has the sum of the two rows in the column before, and gets that of the last. */
static void write_halved_chroma(const color_run *upper, const color_run *lower, float left[3],
                                const spate_color_view *view, int x, int y, int pairs)
{
    const float before = view->before, after = view->after;
    color_run means;
    for (int c = 0; c < 3; c++) {
        const float *restrict over = upper->channels[c], *restrict under = lower->channels[c];
        float even[COLOR_RUN / 2], odd[1 + COLOR_RUN / 2];
        odd[0] = x ? left[c] : over[0] + under[0];
        for (ptrdiff_t i = 0; i < pairs; i++) {
            even[i] = over[2 * i] + under[2 * i];
            odd[i + 1] = over[2 * i + 1] + under[2 * i + 1];
        }
        for (int i = 0; i < pairs; i++)
            means.channels[c][i] = spate_chroma_mean(before, after, odd[i], even[i], odd[i + 1]);
        left[c] = odd[pairs];
    }
    for (int c = 1; c <= 2; c++)
        write_levels(&means, view, c, x / 2, y >> view->halved_y, pairs);
}

void write_color_runs(color_rows *restrict pair, int rows, const spate_color_view *view, int x,
                      int y, int count)
{
    color_run *runs = pair->runs;
    for (int row = 0; row < rows; row++) {
        color_run *run = &runs[row];
        if (view->pixel == SPATE_PIXEL_3X8) {
            _Alignas(32) uint32_t words[COLOR_RUN];
            write_words(run, view, words, count, true, false);
            narrow_pixels(spate_color_pixel_at(view, x, y + row), words, count);
            continue;
        }
        if (view->pixel == SPATE_PIXEL_4X8) {
            if (view->is_rgb)
                write_words(run, view, spate_color_pixel_at(view, x, y + row), count, true, true);
            else
                write_words(run, view, spate_color_pixel_at(view, x, y + row), count, false, true);
            continue;
        }
        for (int i = 0; i < count; i++)
            run_set_rgb(run, i, rgb_saturate(run_get(run, i).rgb));
        if (count % 2)
            run_set_rgb(run, count, run_get(run, count - 1).rgb);

        if (view->is_rgb) {
            for (int c = 0; c < 3 + view->has_alpha; c++)
                store_channel(run->channels[c], view, c, x, y + row, count);
            continue;
        }
        write_levels(run, view, 0, x, y + row, spate_stored_pixels(view->pixel, count));
        for (int c = 1; view->format == SPATE_FORMAT_I444 && c <= 2; c++)
            write_levels(run, view, c, x, y + row, count);
    }
    for (int row = 0; view->halved_x && row < rows; row += 1 + view->halved_y)
        write_halved_chroma(&runs[row], &runs[view->halved_y ? rows - 1 : row], pair->left[row],
                            view, x, y + row, (count + 1) / 2);
}
