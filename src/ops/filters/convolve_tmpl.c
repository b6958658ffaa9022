/* A band filters each row across into a ring of 16-bit rows, and sums those down. A layer
 * whose ring would be large is taken in strips of columns. */
#include "ops/filters/convolve.h"
#include "ops/filters/rows.h"

enum {
    BLOCK = 64,    /* samples whose sums stay in registers */
    CHUNK = 512,   /* and whose sums stay in the first-level cache */
    BIAS = 0x8000, /* flips a 16-bit sample to a signed one, which is what pmaddwd takes */
    SPARE_ROWS = 7,
    /* A wider box is quicker by running sums. */
    NARROW_BOX = 2,
    RING_SAMPLES = 1 << 20, /* at most, besides a strip's margins */
};

typedef struct strip {
    const spate_convolve_plan *plan;
    int index;                 /* of its layer */
    spate_filter_layer result; /* the columns that it writes; those that it reads have margins */
    int margin;                /* on the left, in samples */
} strip;

typedef struct band {
    const layer_job *job, *target; /* with the margins, and without */
    int margin;
    const spate_taps *across, *down;
    spate_divisors by;
    spate_border border;
    bool weighs_alpha, is_deep, slides;
    int samples; /* in a row of the target */
    uint8_t *source, *result;
    uint16_t *wide;
    uint32_t *sums, *columns; /* each takes two spare rows */
    row_ring ring;
} band;

/* `centre` points among biased rows, one for each tap. */
static void weigh(uint32_t *restrict sums, const uint16_t *const *centre, int start, int count,
                  const spate_taps *taps)
{
    enum {
        RUN = BLOCK / 2
    };
#ifdef __AVX2__
    /* The centre is its own partner, so each takes half of its weight. */
    int32_t pairs[SPATE_MAX_RADIUS + 1];
    pairs[0] = taps->weights[0] / 2 * 0x10001 + taps->weights[0] % 2;
    for (int i = 1; i <= taps->radius; i++)
        pairs[i] = taps->weights[i] * 0x10001;
#endif
    for (int x = start; x < start + count; x += RUN, sums += RUN) {
#ifdef __AVX2__
        __m256i parts[RUN / 8];
        for (int k = 0; k < RUN / 8; k++)
            parts[k] = _mm256_set1_epi32((int)(taps->total * BIAS));
        for (int i = 0; i <= taps->radius; i++) {
            const __m256i pair = _mm256_set1_epi32(pairs[i]);
            for (ptrdiff_t k = 0; k < RUN / 16; k++) {
                const __m256i a = lanes_load((const uint8_t *)(centre[-i] + x + 16 * k));
                const __m256i b = lanes_load((const uint8_t *)(centre[i] + x + 16 * k));
                parts[2 * k] = _mm256_add_epi32(
                    parts[2 * k], _mm256_madd_epi16(_mm256_unpacklo_epi16(a, b), pair));
                parts[2 * k + 1] = _mm256_add_epi32(
                    parts[2 * k + 1], _mm256_madd_epi16(_mm256_unpackhi_epi16(a, b), pair));
            }
        }
        for (ptrdiff_t k = 0; k < RUN / 8; k += 2) {
            _mm256_storeu2_m128i((__m128i *)(sums + 8 * k + 8), (__m128i *)(sums + 8 * k),
                                 parts[k]);
            _mm256_storeu2_m128i((__m128i *)(sums + 8 * k + 12), (__m128i *)(sums + 8 * k + 4),
                                 parts[k + 1]);
        }
#else
        for (int k = 0; k < RUN; k++)
            sums[k] = (uint32_t)taps->weights[0] * (uint16_t)(centre[0][x + k] ^ BIAS);
        for (int i = 1; i <= taps->radius; i++) {
            const uint16_t *a = centre[-i] + x, *b = centre[i] + x;
            const uint32_t weight = taps->weights[i];
            for (int k = 0; k < RUN; k++)
                sums[k] += weight * (uint16_t)(a[k] ^ BIAS) + weight * (uint16_t)(b[k] ^ BIAS);
        }
#endif
    }
}

/* Sums of 8-bit samples by 8-bit weights fit in 16 bits. */
static void weigh_shallow(uint16_t *restrict row, const uint16_t *centre, int count, ptrdiff_t step,
                          const spate_taps *taps)
{
    typedef uint16_t words __attribute__((vector_size(sizeof(lanes))));
    enum {
        WORDS = sizeof(words) / 2,
        VECTORS = BLOCK / WORDS,
    };
    for (int x = 0; x < count; x += BLOCK) {
        words sums[VECTORS];
        for (ptrdiff_t k = 0; k < VECTORS; k++)
            sums[k] =
                (words)lanes_load((const uint8_t *)(centre + x + k * WORDS)) * taps->weights[0] +
                BIAS;
        for (int i = 1; i <= taps->radius; i++)
            for (ptrdiff_t k = 0; k < VECTORS; k++) {
                const uint16_t *at = centre + x + k * WORDS;
                sums[k] += ((words)lanes_load((const uint8_t *)(at - i * step)) +
                            (words)lanes_load((const uint8_t *)(at + i * step))) *
                           taps->weights[i];
            }
        for (ptrdiff_t k = 0; k < VECTORS; k++)
            lanes_store((uint8_t *)(row + x + k * WORDS), (lanes)sums[k]);
    }
}

/* Sums of `size` samples, by doubling: a pass for each bit. `sums` is as long as the padded row. */
#define DEFINE_SLIDE(name, type)                                                            \
    static void name(type sums[], const uint16_t *restrict row, int count, ptrdiff_t step,  \
                     int size, uint16_t bias)                                               \
    {                                                                                       \
        for (ptrdiff_t x = 0; x < count + (size - 1) * step; x++)                           \
            sums[x] = row[x] ^ bias;                                                        \
        for (int bit = 30 - __builtin_clz((unsigned)size); bit >= 0; bit--) {               \
            const ptrdiff_t done = size >> (bit + 1), next = size >> bit;                   \
            const ptrdiff_t end = count + (size - next) * step;                             \
            const uint16_t *extra = row + (next - 1) * step, taken = next % 2 ? 0xffff : 0; \
            _Pragma("omp simd") for (ptrdiff_t x = 0; x < end; x++) sums[x] =               \
                (type)(sums[x] + sums[x + done * step] + ((extra[x] ^ bias) & taken));      \
        }                                                                                   \
    }

DEFINE_SLIDE(slide_shallow, uint16_t)
DEFINE_SLIDE(slide_deep, uint32_t)

/* Stores the quotients as samples, shifted up and then flipped. */
SPATE_INLINE void divide_run(void *restrict out, const uint32_t *restrict sums, int count,
                             spate_divisor by, int bytes, int shift, uint32_t flip)
{
    if (by.reciprocal != 0)
        for (int x = 0; x < count; x++)
            store_sample(out, x, bytes, spate_divide(sums[x], by) << shift ^ flip);
    else
        for (int x = 0; x < count; x++)
            store_sample(out, x, bytes, spate_divide(sums[x], by) << shift ^ flip);
}

SPATE_INLINE void premultiply_row(uint16_t *restrict wide, const void *restrict row, int pixels,
                                  int bytes, int alpha)
{
    for (int x = 0; x < pixels; x++)
        for (int c = 0; c < 4; c++) {
            const uint32_t color =
                c == alpha ? (1u << 8 * bytes) - 1 : load_sample(row, 4 * x + c, bytes);
            wide[4 * x + c] =
                (uint16_t)(spate_premultiply(color, load_sample(row, 4 * x + alpha, bytes), bytes) ^
                           BIAS);
        }
}

SPATE_INLINE void unpremultiply_run(void *restrict out, const uint32_t *restrict sums, int pixels,
                                    spate_divisor by, int bytes, int alpha)
{
    for (int x = 0; x < pixels; x++) {
        const float gain = spate_alpha_gain(sums[4 * x + alpha], bytes);
        const uint32_t level = spate_divide(sums[4 * x + alpha], by);
        for (int c = 0; c < 4; c++)
            store_sample(out, 4 * x + c, bytes,
                         c == alpha ? level
                                    : spate_unpremultiply(sums[4 * x + c], level, gain, by, bytes));
    }
}

static void widen_row(const band *self, const uint8_t *restrict row)
{
    const spate_filter_layers *layers = self->job->layers;
    const spate_filter_layer *layer = self->job->layer;
    const int count = layer->width * layer->channels, radius = self->across->radius;
    uint16_t *restrict wide = self->wide + (ptrdiff_t)radius * layer->channels;
    const uint16_t bias = self->is_deep ? BIAS : 0, kept = (uint16_t)(0xffff << layers->shift);
    if (self->weighs_alpha && layers->bytes == 2)
        premultiply_row(wide, row, count / 4, 2, 3);
    else if (self->weighs_alpha && layers->alpha == 3)
        premultiply_row(wide, row, count / 4, 1, 3);
    else if (self->weighs_alpha)
        premultiply_row(wide, row, count / 4, 1, 0);
    else if (layers->bytes == 2)
        for (int x = 0; x < count; x++)
            wide[x] = (load_sample(row, x, 2) & kept) ^ bias;
    else
        for (int x = 0; x < count; x++)
            wide[x] = row[x] ^ bias;
    pad_row((uint8_t *)wide, layer->width, 2 * (ptrdiff_t)layer->channels, radius, self->border);
}

static void filter_across(const band *self, uint16_t *row)
{
    const int radius = self->across->radius, count = self->samples;
    const ptrdiff_t step = self->job->layer->channels;
    const uint16_t *wide = self->wide + self->margin;
    if (self->slides && self->is_deep) {
        slide_deep(self->sums, wide, count, step, 2 * radius + 1, BIAS);
        divide_run(row, self->sums, count, self->by.across, 2, 0, 0);
    } else if (self->slides) {
        slide_shallow(row, wide, count, step, 2 * radius + 1, 0);
    } else if (self->is_deep) {
        const uint16_t *taps[2 * SPATE_MAX_RADIUS + 1];
        for (int i = 0; i <= 2 * radius; i++)
            taps[i] = wide + i * step;
        for (int x = 0; x < count; x += CHUNK) {
            const int length = spate_min(CHUNK, count - x);
            weigh(self->sums, taps + radius, x, length, self->across);
            divide_run(row + x, self->sums, length, self->by.across, 2, 0, BIAS);
        }
    } else {
        weigh_shallow(row, wide + radius * step, count, step, self->across);
    }
}

static void finish_run(const band *self, uint8_t *out, const uint32_t *sums, int count)
{
    const spate_filter_layers *layers = self->job->layers;
    if (self->weighs_alpha && layers->bytes == 2)
        unpremultiply_run(out, sums, count / 4, self->by.down, 2, 3);
    else if (self->weighs_alpha && layers->alpha == 3)
        unpremultiply_run(out, sums, count / 4, self->by.down, 1, 3);
    else if (self->weighs_alpha)
        unpremultiply_run(out, sums, count / 4, self->by.down, 1, 0);
    else if (layers->bytes == 2)
        divide_run(out, sums, count, self->by.down, 2, layers->shift, 0);
    else
        divide_run(out, sums, count, self->by.down, 1, 0, 0);
}

static void filter_down(const band *self, int y)
{
    const spate_filter_layers *layers = self->job->layers;
    const int radius = self->down->radius, count = self->samples;
    uint8_t *out = result_row(self->target, y, self->result);
    if (self->slides) {
        finish_run(self, out, self->columns, count);
    } else {
        const uint16_t *taps[2 * SPATE_MAX_RADIUS + 1];
        const uint8_t *ahead = row_ahead(self->target, y + radius + 1);
        for (int i = 0; i <= 2 * radius; i++)
            taps[i] = (const uint16_t *)ring_row(&self->ring, y - radius + i);
        for (ptrdiff_t x = 0; x < count; x += CHUNK) {
            const int length = spate_min(CHUNK, count - (int)x);
            prefetch(ahead + x * layers->bytes, length * layers->bytes);
            prefetch(out + x * layers->bytes, length * layers->bytes);
            weigh(self->sums, taps + radius, (int)x, length, self->down);
            finish_run(self, out + x * layers->bytes, self->sums, length);
        }
    }
    if (self->weighs_alpha)
        replace_transparent(out, out, self->target, layers->blank);
    put_row(self->target, y, out);
}

/* Returns the first row that it did not write, for it met alpha that it was told not to weigh. */
static int filter_rows(const band *self, int top, int bottom)
{
    const layer_job *job = self->job;
    const int radius = self->down->radius, count = self->samples;
    uint32_t *restrict columns = self->columns;
    memset(columns, 0, sizeof(*columns) * (size_t)count);

    for (int y = top - radius; y < bottom + radius; y++) {
        const uint8_t *row = source_row(job, y, self->border, self->source);
        if (job->layers->alpha >= 0 && !self->weighs_alpha &&
            has_alpha_of(job, row, job->layers->alpha_mask, true))
            return spate_max(y - radius, top);

        uint16_t *entering = (uint16_t *)ring_row(&self->ring, y);
        widen_row(self, row);
        filter_across(self, entering);
        if (self->slides && y > top + radius) {
            const uint16_t *leaving = (const uint16_t *)ring_row(&self->ring, y + 1);
            for (int x = 0; x < count; x++)
                columns[x] += (uint32_t)(entering[x] - leaving[x]);
        } else if (self->slides) {
            for (int x = 0; x < count; x++)
                columns[x] += entering[x];
        }
        if (y >= top + radius)
            filter_down(self, y - radius);
    }
    return bottom;
}

static void filter_band(const void *data, int top, int bottom, void *memory)
{
    const layer_job *job = data;
    const strip *part = job->plan;
    const spate_convolve_plan *plan = part->plan;
    const spate_filter_layers *layers = job->layers;
    const spate_taps *across = &plan->taps[job->layer->scale_x];
    const spate_taps *down = &plan->taps[job->layer->scale_y];
    const size_t size = job->row_size;
    uint8_t *spare = memory;
    const bool has_alpha = layers->alpha >= 0;
    band self = {
        .job = job,
        .target = &(layer_job){layers, &part->result},
        .margin = part->margin,
        .across = across,
        .down = down,
        .by = plan->plain[part->index],
        .border = plan->border,
        .is_deep = plan->is_fine,
        .slides = plan->is_box && across->radius > NARROW_BOX,
        .samples = part->result.width * job->layer->channels,
        .source = spare,
        .result = spare + size,
        .wide = (uint16_t *)(spare + 2 * size),
        .sums = (uint32_t *)(spare + 3 * size),
        .columns = (uint32_t *)(spare + 5 * size),
        .ring = {spare + SPARE_ROWS * size, size, 2 * down->radius + 2},
    };

    if (!has_alpha || plan->may_skip_alpha)
        top = filter_rows(&self, top, bottom);
    self.by = plan->weighed[part->index];
    self.weighs_alpha = self.is_deep = true;
    if (top < bottom)
        filter_rows(&self, top, bottom);
}

static spate_filter_layer columns_of(const spate_filter_layers *layers, int index, int left,
                                     int right)
{
    spate_filter_layer layer = layers->at[index];
    const ptrdiff_t skipped = (ptrdiff_t)left * layer.channels * layers->bytes * layers->spacing;
    layer.src += skipped, layer.dst += skipped;
    layer.width = spate_min(right, layer.width) - left;
    return layer;
}

static spate_status run_strips(spate_context *context, const spate_filter_layers *layers,
                               const spate_convolve_plan *plan, int index, spate_error *error)
{
    const spate_filter_layer *layer = &layers->at[index];
    const int radius = plan->taps[layer->scale_x].radius;
    const int rows = 2 * plan->taps[layer->scale_y].radius + 2;
    const int strips = spate_divide_up(layer->width * layer->channels, RING_SAMPLES / rows);
    const int width = BLOCK * spate_divide_up(layer->width, BLOCK * strips);
    for (int x = 0; x < layer->width; x += width) {
        const int margin = spate_min(radius, x);
        const spate_filter_layer read = columns_of(layers, index, x - margin, x + width + radius);
        const strip part = {plan, index, columns_of(layers, index, x, x + width),
                            margin * layer->channels};
        SPATE_TRY(run_layer(context, (layer_job){layers, &read, &part}, filter_band, radius,
                            sizeof(uint16_t), SPARE_ROWS + rows, error));
    }
    return SPATE_OK;
}

static spate_status run(spate_context *context, const spate_filter_layers *layers,
                        const spate_convolve_plan *plan, spate_error *error)
{
    for (int i = 0; i < layers->count; i++)
        SPATE_TRY(run_strips(context, layers, plan, i, error));
    return SPATE_OK;
}

const spate_convolve_kernels SPATE_KERNELS(convolve) = {run};
