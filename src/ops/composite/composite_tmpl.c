/* Each pair of rows is finished in place, layer by layer, while it is in the cache. */
#include "core/cpu.h"
#include "ops/composite/composite.h"
#include "pixel/color_rows.h"
#include "pixel/samples.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

typedef uint16_t __attribute__((aligned(1), may_alias)) unaligned_half;
typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned_word;

static uint8_t *dst_at(const spate_color_view *dst, int plane, int x, int y)
{
    return spate_plane_start(dst->channels, dst->positions, plane) +
           (plane ? y >> dst->halved_y : y) * dst->channels[plane].stride +
           spate_plane_bytes(dst, plane, x);
}

/* x and y are the frame's. */
static const uint8_t *layer_at(const spate_layer_plan *layer, const spate_color_view *dst,
                               int plane, int x, int y)
{
    const int row = (y - layer->y) >> (plane ? dst->halved_y : 0);
    const int column = (x - layer->x) >> (plane ? dst->halved_x : 0);
    return spate_plane_start(layer->channels, layer->positions, plane) +
           row * layer->channels[plane].stride + (ptrdiff_t)column * layer->channels[plane].step;
}

/* Past the last pixel that shares its chroma with the one before x. */
static int whole_pairs(const spate_color_view *dst, int x)
{
    return (x + dst->halved_x) & ~dst->halved_x;
}

static int row_bytes(const spate_color_view *dst, int plane, int left, int right)
{
    return spate_plane_bytes(
        dst, plane,
        (plane ? whole_pairs(dst, right) : spate_stored_pixels(dst->pixel, right)) - left);
}

static int planes_in_row(const spate_color_view *dst, int y)
{
    return y & dst->halved_y ? 1 : spate_format_describe(dst->format)->planes;
}

static void draw_background(const spate_composite_plan *plan, int y)
{
    const spate_color_view *dst = &plan->dst;
    for (int plane = 0; plane < planes_in_row(dst, y); plane++) {
        uint8_t *row = dst_at(dst, plane, 0, y);
        const int size = row_bytes(dst, plane, 0, dst->width);
        const int period = spate_plane_bytes(dst, plane, SPATE_CHECKER_PERIOD);
        memcpy(row, plan->background[y / SPATE_CHECKER_SIDE % 2][plane],
               (size_t)spate_min(period, size));
        for (int done = period; done < size; done *= 2)
            memcpy(row + done, row, (size_t)spate_min(done, size - done));
    }
}

/* Layers that are whole samples */

/* In both of these `below` may be `row`. */

static void fade_bytes(uint8_t *row, const uint8_t *below, const uint8_t *above, int count,
                       int weight)
{
    int done = 0;
#ifdef __AVX2__
    /* GCC does not find the rounding product. */
    for (; done + 16 <= count; done += 16) {
        const __m256i from = _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)(below + done)));
        const __m256i to = _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)(above + done)));
        const __m256i sum =
            _mm256_add_epi16(from, _mm256_mulhrs_epi16(_mm256_sub_epi16(to, from),
                                                       _mm256_set1_epi16((short)weight)));
        _mm_storeu_si128((void *)(row + done), _mm_packus_epi16(_mm256_castsi256_si128(sum),
                                                                _mm256_extracti128_si256(sum, 1)));
    }
#endif
#pragma omp simd
    for (int i = done; i < count; i++)
        row[i] =
            (uint8_t)(below[i] + (((above[i] - below[i]) * weight + SPATE_FADE_ONE / 2) >> 15));
}

static void fade_halves(uint16_t *row, const uint16_t *below, const uint16_t *above, int count,
                        int shift, float weight)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const uint32_t level = spate_layer_fade(spate_biased(below[i] >> shift),
                                                spate_biased(above[i] >> shift), weight);
        row[i] = (uint16_t)(level << shift | (below[i] & ((1u << shift) - 1)));
    }
}

/* `under` is a copied layer that is read in place of the output, or NULL. */
static void lay_samples(const spate_layer_plan *layer, const spate_layer_plan *under,
                        const spate_color_view *dst, int y)
{
    for (int plane = 0; plane < planes_in_row(dst, y); plane++) {
        void *row = dst_at(dst, plane, layer->left, y);
        const void *below = under ? layer_at(under, dst, plane, layer->left, y) : row;
        const void *above = layer_at(layer, dst, plane, layer->left, y);
        const int size = row_bytes(dst, plane, layer->left, layer->right);
        if (layer->kind == SPATE_LAYER_COPIED && row != above)
            memcpy(row, above, (size_t)size);
        else if (layer->kind == SPATE_LAYER_FADED && dst->sample_bytes == 1)
            fade_bytes(row, below, above, size, spate_fade_weight(layer->opacity));
        else if (layer->kind == SPATE_LAYER_FADED)
            fade_halves(row, below, above, size / 2, dst->shift, layer->opacity);
    }
}

/* Reading other layers */

SPATE_INLINE void set_pixel(color_run *run, int i, spate_rgba pixel)
{
    run_set_rgb(run, i, pixel.rgb);
    run->channels[3][i] = pixel.alpha;
}

SPATE_INLINE void read_packed(color_run *restrict run, int at, const spate_layer_plan *given,
                              const uint8_t *restrict pixels, int count, int bytes, uint32_t scale)
{
    const spate_layer_plan layer = *given;
    const uint32_t least_alpha = layer.is_opaque ? (bytes == 2 ? 0xffff : 0xff * scale) : 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        uint32_t s[4];
        for (int c = 0; c < 4; c++)
            s[c] = bytes == 2
                       ? ((const uint16_t *)pixels)[4 * i + c]
                       : (((const unaligned_word *)pixels)[i] >> 8 * layer.positions[c] & 0xff) *
                             scale;
        set_pixel(run, at + (int)i,
                  (spate_rgba){{(float)(int)s[0], (float)(int)s[1], (float)(int)s[2]},
                               (float)(int)(s[3] | least_alpha) * layer.per_alpha});
    }
}

SPATE_INLINE void read_spaced(float *restrict levels, const uint8_t *restrict row, int count,
                              int step, int bytes, int shift)
{
    for (ptrdiff_t i = 0; i < count; i++)
        levels[i] = (float)(int)(load_sample(row + i * step, 0, bytes) >> shift);
}

static void read_channel(float *levels, const spate_channel *channel, const spate_color_view *dst,
                         int x, int y, int count)
{
    const uint8_t *row = spate_channel_at(channel, x, y);
    if (dst->sample_bytes == 2 && channel->step == 2)
        read_spaced(levels, row, count, 2, 2, dst->shift);
    else if (dst->sample_bytes == 2)
        read_spaced(levels, row, count, 4, 2, dst->shift);
    else if (channel->step == 1)
        read_spaced(levels, row, count, 1, 1, 0);
    else if (channel->step == 2)
        read_spaced(levels, row, count, 2, 1, 0);
    else
        read_spaced(levels, row, count, 4, 1, 0);
}

/* Each pixel takes the chroma that it shares, so a mean of them interpolates. */
static void read_shifted(color_run *run, int at, const spate_layer_plan *layer,
                         const spate_color_view *dst, int x, int y, int count)
{
    const int column = x - layer->x, row = y - layer->y, skip = column % 2;
    const int pairs = (skip + count + 1) / 2;
    read_channel(&run->channels[0][at], &layer->channels[0], dst, column, row, count);
    for (int c = 1; c < 3; c++) {
        float chroma[COLOR_RUN / 2 + 1], doubled[COLOR_RUN + 2];
        read_channel(chroma, &layer->channels[c], dst, column / 2, row >> dst->halved_y, pairs);
        for (ptrdiff_t i = 0; i < pairs; i++)
            doubled[2 * i] = doubled[2 * i + 1] = chroma[i];
        memcpy(&run->channels[c][at], doubled + skip, sizeof(float) * (size_t)count);
    }
    const float weight = (dst->sample_bytes == 1 ? 255 : 65535) * layer->per_alpha;
    for (int i = 0; i < count; i++)
        run->channels[3][at + i] = weight;
}

/* Samples and weights. Outside the layer they are 0, and past
 * the frame's right edge they repeat. */
static void read_run(color_run *run, const spate_layer_plan *layer, const spate_color_view *dst,
                     int x, int y, int count)
{
    const int first = spate_max(x, layer->left), end = spate_min(x + count, layer->right);
    if (y < layer->top || y >= layer->bottom) {
        memset(run, 0, sizeof(*run));
        return;
    }
    set_pixel(run, 0, (spate_rgba){0});
    set_pixel(run, count - 1, (spate_rgba){0});
    const int at = first - x, length = end - first;
    const uint8_t *pixels = layer_at(layer, dst, 0, first, y);
    if (layer->kind == SPATE_LAYER_SHIFTED)
        read_shifted(run, at, layer, dst, first, y, length);
    else if (layer->sample_bytes == 2)
        read_packed(run, at, layer, pixels, length, 2, 1);
    else if (dst->sample_bytes == 2)
        read_packed(run, at, layer, pixels, length, 1, 257);
    else
        read_packed(run, at, layer, pixels, length, 1, 1);
    if (x + count > dst->width)
        set_pixel(run, count - 1, run_get(run, count - 2));
}

/* Blending them */

/* Where some channels lie in words of 1, 2 or 4 bytes. */
typedef struct fields {
    int bytes, count;
    int shift, apart; /* in bits */
    bool takes_means;
} fields;

SPATE_INLINE void blend_fields(uint8_t *restrict row, const color_run *restrict run,
                               const spate_rgba *matrix, float top, int count, fields in)
{
    const uint32_t mask = (uint32_t)top;
    spate_rgba rows[3];
    memcpy(rows, matrix, sizeof(*rows) * (size_t)in.count);
    for (int i = 0; i < count; i++) {
        const uint32_t below = in.bytes == 1   ? row[i]
                               : in.bytes == 2 ? ((unaligned_half *)row)[i]
                                               : ((unaligned_word *)row)[i];
        uint32_t word = below;
        for (int c = 0; c < in.count; c++) {
            const int shift = in.shift + c * in.apart;
            const uint32_t level = (in.takes_means ? spate_layer_chroma : spate_layer_level)(
                rows[c], run_get(run, i), spate_biased(below >> shift & mask));
            word = (word & ~(mask << shift)) | (level & mask) << shift;
        }
        if (in.bytes == 1)
            row[i] = (uint8_t)word;
        else if (in.bytes == 2)
            ((unaligned_half *)row)[i] = (uint16_t)word;
        else
            ((unaligned_word *)row)[i] = word;
    }
}

/* Spreading a pixel over a word lets the loop be that of RGBX. */
static void blend_rgb24(uint8_t *restrict row, const color_run *restrict run,
                        const spate_rgba *matrix, int count)
{
    uint32_t words[COLOR_RUN];
    for (ptrdiff_t i = 0; i < count - 1; i++)
        words[i] = *(const unaligned_word *)(row + 3 * i);
    uint8_t *last = row + 3 * (ptrdiff_t)(count - 1);
    words[count - 1] = last[0] | (uint32_t)last[1] << 8 | (uint32_t)last[2] << 16;
    blend_fields((uint8_t *)words, run, matrix, 255, count, (fields){4, 3, 0, 8});
    for (ptrdiff_t i = 0; i < count - 1; i++)
        *(unaligned_word *)(row + 3 * i) = words[i];
    for (int c = 0; c < 3; c++)
        last[c] = (uint8_t)(words[count - 1] >> 8 * c);
}

SPATE_INLINE void blend_with_alpha(uint8_t *restrict row, const color_run *restrict run,
                                   const spate_layer_plan *layer, const spate_color_view *dst,
                                   int count, int bytes, spate_operator blend)
{
    const spate_rgba rows[] = {layer->matrix[0], layer->matrix[1], layer->matrix[2]};
    const float top = dst->top, per_alpha = dst->per_alpha;
    const int turn = dst->positions[3] ? 0 : 8;
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint32_t word = bytes == 1 ? ((unaligned_word *)row)[i] : 0;
        const uint32_t turned = word >> turn | word << (-turn & 31);
        uint32_t below[4];
        for (int c = 0; c < 4; c++)
            below[c] = bytes == 1 ? turned >> 8 * c & 0xff : ((uint16_t *)row)[4 * i + c];
        const spate_rgba above = run_get(run, (int)i);
        const spate_coverage cover =
            spate_layer_cover(blend, above.alpha, spate_mul((float)(int)below[3], per_alpha));
        const spate_rgba pixel = {above.rgb, cover.share};
        uint32_t result = 0;
        for (int c = 0; c < 4; c++) {
            const uint32_t level = c < 3 ? spate_layer_level(rows[c], pixel, spate_biased(below[c]))
                                         : spate_color_quantize(cover.alpha, top, 0);
            if (bytes == 2)
                ((uint16_t *)row)[4 * i + c] = (uint16_t)level;
            result |= (level & 0xff) << 8 * c;
        }
        if (bytes == 1)
            ((unaligned_word *)row)[i] = result << turn | result >> (-turn & 31);
    }
}

/* Every channel that is not halved. */
static void blend_row(const color_run *run, const spate_layer_plan *layer,
                      const spate_color_view *dst, int x, int y, int count)
{
    uint8_t *row = dst_at(dst, 0, x, y);
    const spate_rgba *matrix = layer->matrix;
    if (dst->pixel == SPATE_PIXEL_4X16)
        blend_with_alpha(row, run, layer, dst, count, 2, layer->blend);
    else if (dst->has_alpha && layer->blend == SPATE_OPERATOR_OVER)
        blend_with_alpha(row, run, layer, dst, count, 1, SPATE_OPERATOR_OVER);
    else if (dst->has_alpha)
        blend_with_alpha(row, run, layer, dst, count, 1, layer->blend);
    else if (dst->pixel == SPATE_PIXEL_4X8)
        blend_fields(row, run, matrix, 255, count, (fields){4, 3, dst->positions[3] ? 0 : 8, 8});
    else if (dst->pixel == SPATE_PIXEL_3X8)
        blend_rgb24(row, run, matrix, count);
    else if (dst->pixel != SPATE_PIXEL_1X8)
        blend_fields(row, run, matrix, dst->top, count,
                     (fields){2, 1, 8 * dst->positions[0] + dst->shift});
    else
        for (int plane = 0; plane < (dst->format == SPATE_FORMAT_I444 ? 3 : 1); plane++)
            blend_fields(dst_at(dst, plane, x, y), run, &matrix[plane], 255, count, (fields){1, 1});
}

SPATE_INLINE void set_sum(float sums[4][COLOR_RUN + 1], int i, spate_rgba upper, spate_rgba lower)
{
    const spate_rgba sum = spate_layer_column(upper, lower);
    sums[0][i] = sum.rgb.r, sums[1][i] = sum.rgb.g, sums[2][i] = sum.rgb.b, sums[3][i] = sum.alpha;
}

/* `left` has the pixel before each of the runs. */
static void blend_chroma(const color_run *upper, const color_run *lower, const color_run *left,
                         const spate_layer_plan *layer, const spate_color_view *dst, int x, int y,
                         int pairs)
{
    float sums[4][COLOR_RUN + 1];
    for (int i = 0; i < 2 * pairs; i++)
        set_sum(sums, i + 1, run_get(upper, i), run_get(lower, i));
    if (spate_layer_reaches_left(layer, x))
        set_sum(sums, 0, run_get(left, 0), run_get(&left[lower != upper], 0));
    else
        set_sum(sums, 0, run_get(upper, 0), run_get(lower, 0));
    color_run means;
    const float before = layer->before, after = layer->after;
    for (int c = 0; c < 4; c++)
        for (ptrdiff_t i = 0; i < pairs; i++)
            /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): these sums are set above. */
            means.channels[c][i] = spate_chroma_mean(before, after, sums[c][2 * i],
                                                     sums[c][2 * i + 1], sums[c][2 * i + 2]);
    const spate_rgba *matrix = &layer->matrix[1];
    if (dst->pixel == SPATE_PIXEL_2X8)
        blend_fields(dst_at(dst, 0, x, y), &means, matrix, 255, pairs,
                     (fields){4, 2, 8 * dst->positions[1], 16, true});
    else if (dst->format == SPATE_FORMAT_P010)
        blend_fields(dst_at(dst, 1, x, y), &means, matrix, dst->top, pairs,
                     (fields){4, 2, dst->shift, 16, true});
    else if (dst->format == SPATE_FORMAT_NV12)
        blend_fields(dst_at(dst, 1, x, y), &means, matrix, 255, pairs, (fields){2, 2, 0, 8, true});
    else
        for (int plane = 1; plane <= 2; plane++)
            blend_fields(dst_at(dst, plane, x, y), &means, &matrix[plane - 1], 255, pairs,
                         (fields){1, 1, 0, 0, true});
}

/* Most of a keyed or drawn layer is wholly transparent or wholly opaque. Gives the alpha that these
 * columns share if it is one of those, and otherwise -1. */
static int common_alpha(const spate_layer_plan *layer, const spate_color_view *dst, int left,
                        int right, int y)
{
    if (y < layer->top || y >= layer->bottom)
        return 0;
    if (layer->is_opaque || layer->sample_bytes != 1 || layer->blend == SPATE_OPERATOR_SOURCE)
        return -1;
    left = spate_max(left, layer->left);
    const unaligned_word *words = (const unaligned_word *)layer_at(layer, dst, 0, left, y);
    uint32_t any = 0, all = ~0u;
    for (int i = 0, count = spate_min(right, layer->right) - left; i < count; i++)
        any |= words[i], all &= words[i];
    const int shift = 8 * layer->positions[3];
    return (any >> shift & 0xff) == 0 ? 0 : (all >> shift & 0xff) == 0xff ? 255 : -1;
}

/* One row, or two that share their chroma. */
static void lay_pixels(const spate_layer_plan *layer, const spate_color_view *dst, int y)
{
    const int rows = spate_min(1 + dst->halved_y, dst->height - y);
    const int end = whole_pairs(dst, layer->right);
    color_run runs[2], left[2];
    for (int x = layer->left & ~dst->halved_x; x < end; x += COLOR_RUN) {
        const int count = spate_min(COLOR_RUN, end - x);
        const int alpha = common_alpha(layer, dst, x - dst->halved_x, x + count, y);
        if (alpha == 0 && (rows == 1 || common_alpha(layer, dst, x - 1, x + count, y + 1) == 0))
            continue;
        if (alpha == 255 && layer->has_same_samples && layer->opacity == 1) {
            memcpy(dst_at(dst, 0, x, y), layer_at(layer, dst, 0, x, y), 4 * (size_t)count);
            continue;
        }
        const int stored = spate_min(count, spate_stored_pixels(dst->pixel, dst->width) - x);
        for (int row = 0; row < rows; row++) {
            read_run(&runs[row], layer, dst, x, y + row, count);
            blend_row(&runs[row], layer, dst, x, y + row, stored);
            if (dst->halved_x && spate_layer_reaches_left(layer, x))
                read_run(&left[row], layer, dst, x - 1, y + row, 1);
        }
        if (dst->halved_x)
            blend_chroma(runs, &runs[rows - 1], left, layer, dst, x, y, count / 2);
    }
}

static void draw_band(const void *job, int top, int bottom, void *spare)
{
    const spate_composite_plan *plan = job;
    const spate_color_view *dst = &plan->dst;
    for (int y = top; y < bottom; y += 1 + dst->halved_y) {
        const int end = spate_min(y + 1 + dst->halved_y, bottom);
        int lowest = plan->count - 1;
        while (lowest >= 0 && !spate_layer_hides(&plan->layers[lowest], 0, y, dst->width, end))
            lowest--;
        for (int row = y; lowest < 0 && row < end; row++)
            draw_background(plan, row);

        /* A cross-fade takes one pass. */
        const bool is_fused = lowest >= 0 && lowest + 1 < plan->count &&
                              plan->layers[lowest + 1].kind == SPATE_LAYER_FADED &&
                              spate_layer_covers(&plan->layers[lowest + 1], 0, y, dst->width, end);
        for (int i = spate_max(lowest, 0) + is_fused; i < plan->count; i++) {
            const spate_layer_plan *layer = &plan->layers[i];
            if (layer->top >= end || layer->bottom <= y)
                continue;
            if (layer->kind > SPATE_LAYER_FADED)
                lay_pixels(layer, dst, y);
            else
                for (int row = y; row < end; row++)
                    lay_samples(layer, is_fused && i == lowest + 1 ? layer - 1 : NULL, dst, row);
        }
    }
}

static spate_status run(spate_context *context, const spate_composite_plan *plan,
                        spate_error *error)
{
    return spate_cpu_bands(context, plan->dst.width, plan->dst.height, 0, draw_band, plan, error);
}

const spate_composite_kernels SPATE_KERNELS(composite) = {run};
