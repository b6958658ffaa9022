/* Rows of a layer on the CPU: padded on the way in, and with room to overrun by a block. */
#ifndef SPATE_OPS_FILTERS_ROWS_H
#define SPATE_OPS_FILTERS_ROWS_H

#include "core/cpu.h"
#include "ops/filters/layers.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum {
    OVERRUN = 256, /* bytes */
};

/* What a band of one layer is given. */
typedef struct layer_job {
    const spate_layers *layers;
    const spate_layer *layer;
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
    const spate_layer *layer = job.layer;
    const int samples = (layer->width + 2 * radius) * layer->channels;
    /* An odd number of cache lines, so that the rows do not compete for one set. */
    job.row_size = spate_align((size_t)samples * (size_t)bytes + OVERRUN, 128) + 64;
    return spate_cpu_bands(context, layer->width * layer->channels, layer->height,
                           job.row_size * (size_t)rows, band, &job, error);
}

/* Copies row y, which may be outside the layer, with `radius` more pixels on each side. */
static inline void fetch_row(uint8_t *restrict padded, const layer_job *job, int y, int radius,
                             spate_border border)
{
    const spate_layer *layer = job->layer;
    const ptrdiff_t pixel = (ptrdiff_t)layer->channels * job->layers->bytes, width = layer->width;
    const uint8_t *restrict row =
        layer->src + spate_border_index(border, y, layer->height) * layer->src_stride;
    uint8_t *inside = padded + radius * pixel;
    if (job->layers->spacing == 1) {
        memcpy(inside, row, (size_t)(width * pixel));
    } else {
        for (ptrdiff_t i = 0, shift = 8 * (ptrdiff_t)layer->first; i < width * pixel; i++)
            inside[i] = (uint8_t)((row[2 * i] | row[2 * i + 1] << 8) >> shift);
    }
    for (int i = 0; i < 2 * radius; i++) {
        const int x = i < radius ? i - radius : layer->width + i - radius;
        memcpy(inside + x * pixel, inside + spate_border_index(border, x, layer->width) * pixel,
               (size_t)pixel);
    }
}

static inline void put_row(const layer_job *job, int y, const uint8_t *restrict samples)
{
    const spate_layer *layer = job->layer;
    const ptrdiff_t size = (ptrdiff_t)layer->width * layer->channels * job->layers->bytes;
    uint8_t *restrict row = layer->dst + y * layer->dst_stride;
    if (job->layers->spacing == 1) {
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

/* Gives transparent pixels of a spare row the values `even` and `odd` in turn. */
static inline void replace_transparent(uint8_t *row, const spate_layers *layers, int count,
                                       uint64_t even, uint64_t odd)
{
    const uint64_t mask = layers->alpha_mask;
    if (layers->bytes == 1) {
        for (ptrdiff_t i = 0; i < count; i++) {
            uint32_t pixel;
            memcpy(&pixel, row + 4 * i, sizeof(pixel));
            pixel = pixel & (uint32_t)mask ? pixel : (int)i & 1 ? (uint32_t)odd : (uint32_t)even;
            memcpy(row + 4 * i, &pixel, sizeof(pixel));
        }
    } else {
        for (ptrdiff_t i = 0; i < count; i++) {
            uint64_t pixel;
            memcpy(&pixel, row + 8 * i, sizeof(pixel));
            pixel = pixel & mask ? pixel : i & 1 ? odd : even;
            memcpy(row + 8 * i, &pixel, sizeof(pixel));
        }
    }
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
