/* Rows of a layer on the CPU. Spare ones have room for padding, and to overrun by a block. */
#ifndef SPATE_OPS_FILTERS_ROWS_H
#define SPATE_OPS_FILTERS_ROWS_H

#include "core/cpu.h"
#include "ops/filters/layers.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum {
    OVERRUN = 384,     /* bytes */
    BLOCK_BYTES = 128, /* the most that a loop takes at once */
};

/* What a band of one layer is given. */
typedef struct layer_job {
    const spate_filter_layers *layers;
    const spate_filter_layer *layer;
    const void *plan;
    size_t row_size; /* of each spare row */
} layer_job;

/* Rows that a band keeps while it moves down. */
typedef struct row_ring {
    uint8_t *rows;
    size_t row_size;
    int count;
} row_ring;

static inline uint8_t *ring_row(const row_ring *ring, int y)
{
    return ring->rows + (size_t)((y + ring->count) % ring->count) * ring->row_size;
}

/* Each thread gets `rows` spare rows, with `bytes` for each sample of a padded row. */
static inline spate_status run_layer(spate_context *context, layer_job job, spate_band_fn *band,
                                     int radius, int bytes, int rows, spate_error *error)
{
    const spate_filter_layer *layer = job.layer;
    const int samples = (layer->width + 2 * radius) * layer->channels;
    /* An odd number of cache lines, so that the rows do not compete for one set. */
    job.row_size = spate_align((size_t)samples * (size_t)bytes + OVERRUN, 128) + 64;
    return spate_cpu_bands(context, layer->width * layer->channels, layer->height,
                           job.row_size * (size_t)rows, band, &job, error);
}

static inline int row_bytes(const layer_job *job)
{
    return job->layer->width * job->layer->channels * job->layers->bytes;
}

/* Whether loops can work on the frames' own rows, by overlapping their last two blocks. */
static inline bool is_direct(const layer_job *job)
{
    return job->layers->spacing == 1 && row_bytes(job) >= BLOCK_BYTES;
}

/* Where a block that would start at x does start. Only spare rows are shorter than one. */
SPATE_INLINE ptrdiff_t block_start(int x, int size, int block)
{
    return spate_max(spate_min(x, size - block), 0);
}

/* Row y, which may be outside the layer: the frame's own, or `spare` after filling it. */
static inline const uint8_t *source_row(const layer_job *job, int y, spate_border border,
                                        uint8_t *restrict spare)
{
    const spate_filter_layer *layer = job->layer;
    const ptrdiff_t size = row_bytes(job);
    const uint8_t *restrict row =
        layer->src + spate_border_index(border, y, layer->height) * layer->src_stride;
    if (is_direct(job))
        return row;
    if (job->layers->spacing == 1)
        return memcpy(spare, row, (size_t)size);
    for (ptrdiff_t i = 0, shift = 8 * (ptrdiff_t)layer->first; i < size; i++)
        spare[i] = (uint8_t)((row[2 * i] | row[2 * i + 1] << 8) >> shift);
    return spare;
}

/* Rows are read and written in bursts. Asking for them ahead lets memory work during the sums. */
SPATE_INLINE void prefetch(const uint8_t *bytes, int count)
{
    for (int i = 0; i < count; i += SPATE_CPU_ALIGNMENT)
        __builtin_prefetch(bytes + i, 0, 2);
}

static inline const uint8_t *row_ahead(const layer_job *job, int y)
{
    return job->layer->src + spate_clamp(y, 0, job->layer->height - 1) * job->layer->src_stride;
}

/* Fills `radius` pixels on each side of a spare row. */
static inline void pad_row(uint8_t *row, int width, ptrdiff_t pixel, int radius,
                           spate_border border)
{
    for (int i = 0; i < 2 * radius; i++) {
        const int x = i < radius ? i - radius : width + i - radius;
        memcpy(row + x * pixel, row + spate_border_index(border, x, width) * pixel, (size_t)pixel);
    }
}

/* Where to make row y, before put_row(). */
static inline uint8_t *result_row(const layer_job *job, int y, uint8_t *spare)
{
    return is_direct(job) ? job->layer->dst + y * job->layer->dst_stride : spare;
}

static inline void put_row(const layer_job *job, int y, const uint8_t *samples)
{
    const spate_filter_layer *layer = job->layer;
    const ptrdiff_t size = row_bytes(job);
    uint8_t *row = layer->dst + y * layer->dst_stride;
    if (job->layers->spacing == 1) {
        if (row != samples)
            memcpy(row, samples, (size_t)size);
        return;
    }
    const uint16_t own = layer->first ? 0xff00 : 0xff;
    for (ptrdiff_t i = 0; i < size; i++) {
        uint16_t pair;
        memcpy(&pair, row + 2 * i, sizeof(pair));
        pair = (uint16_t)((pair & ~own) | (samples[i] * 0x101 & own));
        memcpy(row + 2 * i, &pair, sizeof(pair));
    }
    if (spate_layer_repeats_last(job->layers, layer))
        row[2 * size + layer->first] = samples[size - 1];
}

SPATE_INLINE uint64_t pixel_at(const uint8_t *row, ptrdiff_t x, int bytes)
{
    uint32_t shallow;
    uint64_t deep;
    if (bytes == 1)
        memcpy(&shallow, row + 4 * x, sizeof(shallow));
    else
        memcpy(&deep, row + 8 * x, sizeof(deep));
    return bytes == 1 ? shallow : deep;
}

/* Whether any pixel's alpha is `level`, or if `differs` whether any is not. */
SPATE_INLINE bool has_alpha_of(const layer_job *job, const uint8_t *row, uint64_t level,
                               bool differs)
{
    const uint64_t mask = job->layers->alpha_mask;
    uint32_t found = 0;
    if (job->layers->bytes == 1)
        for (int x = 0, width = job->layer->width; x < width; x++)
            found |=
                (((uint32_t)pixel_at(row, x, 1) & (uint32_t)mask) == (uint32_t)level) != differs;
    else
        for (int x = 0, width = job->layer->width; x < width; x++)
            found |= ((pixel_at(row, x, 2) & mask) == level) != differs;
    return found;
}

/* `out` may be the row itself. */
static inline uint8_t *replace_transparent(uint8_t *out, const uint8_t *row, const layer_job *job,
                                           uint64_t value)
{
    const uint64_t mask = job->layers->alpha_mask;
    const ptrdiff_t width = job->layer->width;
    if (job->layers->bytes == 1) {
        for (ptrdiff_t x = 0; x < width; x++) {
            const uint32_t pixel = (uint32_t)pixel_at(row, x, 1);
            memcpy(out + 4 * x, &(uint32_t){pixel & (uint32_t)mask ? pixel : (uint32_t)value}, 4);
        }
    } else {
        for (ptrdiff_t x = 0; x < width; x++) {
            const uint64_t pixel = pixel_at(row, x, 2);
            memcpy(out + 8 * x, &(uint64_t){pixel & mask ? pixel : value}, 8);
        }
    }
    return out;
}

/* The rows around one that a rank filter is making. */
typedef struct row_window {
    row_ring spares;
    const uint8_t *rows[64], *ahead;
    int radius;
    int since_transparent; /* the rows that have entered since one that had such a pixel */
} row_window;

/* Moves it down to row y. If `hides`, transparent pixels of the row that enters become `filler`. */
static inline void move_window(row_window *self, const layer_job *job, int y, bool hides,
                               uint64_t filler)
{
    uint8_t *spare = ring_row(&self->spares, y + self->radius);
    const uint8_t *row = source_row(job, y + self->radius, SPATE_BORDER_REPEAT, spare);
    self->ahead = row_ahead(job, y + self->radius + 1);
    self->since_transparent++;
    if (job->layers->alpha >= 0 && has_alpha_of(job, row, 0, false)) {
        self->since_transparent = 0;
        row = hides ? replace_transparent(spare, row, job, filler) : row;
    }
    memmove(self->rows, self->rows + 1, sizeof(*self->rows) * 2 * (size_t)self->radius);
    self->rows[2 * (ptrdiff_t)self->radius] = row;
}

static inline void clear_transparent(uint8_t *result, const row_window *window,
                                     const layer_job *job)
{
    if (job->layers->alpha >= 0 && window->since_transparent <= 2 * window->radius)
        replace_transparent(result, result, job, job->layers->blank);
}

/* A vector of samples of either size. */
#ifdef __AVX2__
typedef __m256i lanes;

SPATE_INLINE lanes lanes_pick(lanes a, lanes b, int bytes, bool is_max)
{
    if (bytes == 1)
        return is_max ? _mm256_max_epu8(a, b) : _mm256_min_epu8(a, b);
    return is_max ? _mm256_max_epu16(a, b) : _mm256_min_epu16(a, b);
}
#else
typedef uint8_t lanes __attribute__((vector_size(16)));
typedef uint16_t deep_lanes __attribute__((vector_size(16)));

SPATE_INLINE lanes lanes_pick(lanes a, lanes b, int bytes, bool is_max)
{
    const lanes is_less = bytes == 1 ? (lanes)(a < b) : (lanes)((deep_lanes)a < (deep_lanes)b);
    return ((a ^ b) & is_less) ^ (is_max ? a : b);
}
#endif

SPATE_INLINE lanes lanes_load(const uint8_t *address)
{
    lanes loaded;
    memcpy(&loaded, address, sizeof(loaded));
    return loaded;
}

SPATE_INLINE void lanes_store(uint8_t *address, lanes stored)
{
    memcpy(address, &stored, sizeof(stored));
}

#endif
