#include "ops/blur/median.h"
#include "ops/filters/rows.h"

#define UNROLL _Pragma("GCC unroll 5")
#include "ops/blur/median_network.h"

enum {
    SIZE = 2 * SPATE_NETWORK_RADIUS + 1,
    SPARE_ROWS = 1 + SIZE,
    CHUNK = 2048, /* bytes of a row, so that their sorted columns stay in the first-level cache */
};

/* `sorted` is `down` spare rows. */
SPATE_INLINE void median_row(uint8_t *result, uint8_t *sorted, const row_ring *ring, int y,
                             ptrdiff_t size, ptrdiff_t pixel, int across, int down, int bytes)
{
    const ptrdiff_t row_size = (ptrdiff_t)ring->row_size;
    const uint8_t *rows[SIZE];
    for (int i = 0; i < down; i++)
        rows[i] = ring_row(ring, y - down / 2 + i);
    for (ptrdiff_t start = 0; start < size; start += CHUNK) {
        const ptrdiff_t length = spate_min(CHUNK, (int)(size - start));
        lanes lines[SIZE][SIZE];
        for (ptrdiff_t x = 0; x < length + (across - 1) * pixel; x += sizeof(lanes)) {
            UNROLL
            for (int i = 0; i < down; i++)
                lines[0][i] = lanes_load(rows[i] + start + x);
            sort_lanes(lines[0], down, bytes);
            UNROLL
            for (int i = 0; i < down; i++)
                lanes_store(sorted + i * row_size + x, lines[0][i]);
        }
        for (ptrdiff_t x = 0; x < length; x += sizeof(lanes)) {
            UNROLL
            for (int column = 0; column < across; column++) {
                UNROLL
                for (int i = 0; i < down; i++)
                    lines[column][i] = lanes_load(sorted + i * row_size + x + column * pixel);
            }
            lanes_store(result + start + x, median_of_lines(lines, across, down, bytes));
        }
    }
}

SPATE_INLINE void any_median_row(uint8_t *result, const row_ring *ring, int y, int size, int pixel,
                                 int radius_x, int radius_y, int bytes)
{
    uint8_t *sorted = result + ring->row_size;
    if (radius_x == 1 && radius_y == 1)
        median_row(result, sorted, ring, y, size, pixel, 3, 3, bytes);
    else if (radius_x == 1)
        median_row(result, sorted, ring, y, size, pixel, 3, 5, bytes);
    else if (radius_y == 1)
        median_row(result, sorted, ring, y, size, pixel, 5, 3, bytes);
    else
        median_row(result, sorted, ring, y, size, pixel, 5, 5, bytes);
}

static void network_band(const void *data, int top, int bottom, void *memory)
{
    const layer_job *job = data;
    const spate_layers *layers = job->layers;
    const int radius_x = spate_median_radius(*(const int *)job->plan, job->layer->scale_x);
    const int radius_y = spate_median_radius(*(const int *)job->plan, job->layer->scale_y);
    const int width = job->layer->width, pixel = job->layer->channels * layers->bytes;
    uint8_t *result = memory;
    const row_ring ring = {result + SPARE_ROWS * job->row_size, job->row_size, 2 * radius_y + 1};

    for (int y = top - 2 * radius_y; y < bottom; y++) {
        uint8_t *entering = ring_row(&ring, y + radius_y);
        const int parity = y + radius_y + radius_x;
        fetch_row(entering, job, y + radius_y, radius_x, SPATE_BORDER_REPEAT);
        if (layers->alpha >= 0)
            replace_transparent(entering, layers, width + 2 * radius_x,
                                spate_median_filler(layers, parity),
                                spate_median_filler(layers, parity + 1));
        if (y < top)
            continue;
        if (layers->bytes == 1)
            any_median_row(result, &ring, y, width * pixel, pixel, radius_x, radius_y, 1);
        else
            any_median_row(result, &ring, y, width * pixel, pixel, radius_x, radius_y, 2);
        if (layers->alpha >= 0)
            replace_transparent(result, layers, width, layers->blank, layers->blank);
        put_row(job, y, result);
    }
}

static spate_status by_network(spate_context *context, const spate_layers *layers, int radius,
                               spate_error *error)
{
    for (const spate_layer *layer = layers->at; layer < layers->at + layers->count; layer++)
        SPATE_TRY(run_layer(context, (layer_job){layers, layer, &radius}, network_band, radius,
                            layers->bytes, SPARE_ROWS + SIZE, error));
    return SPATE_OK;
}

/* Perreault and Hebert's median, whose time does not depend on the size. Each column has a
 * histogram of the top four bits, and one of the low four for each value of those. The window's is
 * the sum of its columns', and its fine parts are brought up to date only when they are needed.
 * Histograms are cumulative, so that a search is one comparison. */
enum {
    BINS = 16,
    STRIP = 512, /* columns whose histograms stay in the second-level cache */
};

typedef uint16_t histogram __attribute__((vector_size(2 * BINS)));

typedef struct column_counts {
    histogram coarse[STRIP + 256], fine[BINS][STRIP + 256 + 1];
} column_counts;

/* The first bin by whose end there are more samples than `rank`. */
SPATE_INLINE int bin_of_rank(const histogram *counts, int rank)
{
#ifdef __AVX2__
    const __m256i limit = _mm256_set1_epi16((short)rank);
    return __builtin_popcount((unsigned)_mm256_movemask_epi8(
               _mm256_cmpeq_epi16(_mm256_max_epu16((__m256i)*counts, limit), limit))) /
           2;
#else
    int bin = 0;
    for (int i = 0; i < BINS; i++)
        bin += (*counts)[i] <= rank;
    return bin;
#endif
}

SPATE_INLINE void count_row(column_counts *restrict counts, const layer_job *job, int left,
                            int columns, int y, int channel, bool is_added)
{
    static const uint16_t steps[2 * BINS] = {[BINS] = 1, 1, 1, 1, 1, 1, 1, 1,
                                             1,          1, 1, 1, 1, 1, 1, 1};
    const spate_layers layers = *job->layers;
    const spate_layer layer = *job->layer;
    for (int i = 0; i < columns; i++) {
        const unsigned sample = spate_median_sample(&layers, &layer, left + i, y, channel);
        histogram coarse, fine;
        memcpy(&coarse, steps + BINS - sample / BINS, sizeof(coarse));
        memcpy(&fine, steps + BINS - sample % BINS, sizeof(fine));
        counts->coarse[i] += is_added ? coarse : -coarse;
        counts->fine[sample / BINS][i] += is_added ? fine : -fine;
    }
}

static void search_row(uint8_t *restrict medians, const column_counts *counts, int width,
                       int across, int rank)
{
    histogram coarse = {0}, fine[BINS];
    int places[BINS]; /* for which each of `fine` holds */
    for (int bin = 0; bin < BINS; bin++)
        places[bin] = -across;
    for (int i = 0; i < across - 1; i++)
        coarse += counts->coarse[i];

    for (int x = 0; x < width; x++) {
        coarse += counts->coarse[x + across - 1];
        const int bin = bin_of_rank(&coarse, rank), below = bin ? coarse[bin - 1] : 0;
        const histogram *columns = counts->fine[bin];
        histogram sum = {0};
        if (2 * (x - places[bin]) > across) {
            for (int i = x; i < x + across; i++)
                sum += columns[i];
        } else {
            sum = fine[bin];
            for (int i = places[bin]; i < x; i++)
                sum += columns[i + across] - columns[i];
        }
        fine[bin] = sum;
        places[bin] = x;
        medians[x] = (uint8_t)(bin * BINS + bin_of_rank(&sum, rank - below));
        coarse -= counts->coarse[x];
    }
}

static void histogram_strip(column_counts *counts, const layer_job *job, int left, int top,
                            int bottom, int channel)
{
    const spate_layers layers = *job->layers;
    const spate_layer layer = *job->layer;
    const int radius_x = spate_median_radius(*(const int *)job->plan, layer.scale_x);
    const int radius_y = spate_median_radius(*(const int *)job->plan, layer.scale_y);
    const int width = spate_min(STRIP, layer.width - left), columns = width + 2 * radius_x;
    const int across = 2 * radius_x + 1, rank = across * (2 * radius_y + 1) / 2;
    memset(counts->coarse, 0, sizeof(histogram) * (size_t)columns);
    for (int bin = 0; bin < BINS; bin++)
        memset(counts->fine[bin], 0, sizeof(histogram) * (size_t)columns);

    for (int y = top - 2 * radius_y; y < bottom; y++) {
        count_row(counts, job, left - radius_x, columns, y + radius_y, channel, true);
        if (y < top)
            continue;
        uint8_t medians[STRIP];
        search_row(medians, counts, width, across, rank);
        for (int x = 0; x < width; x++)
            spate_layer_put(&layers, &layer, left + x, y, channel, medians[x]);
        count_row(counts, job, left - radius_x, columns, y - radius_y, channel, false);
    }
}

static void histogram_band(const void *data, int top, int bottom, void *spare)
{
    const layer_job *job = data;
    for (int left = 0; left < job->layer->width; left += STRIP)
        for (int channel = 0; channel < job->layer->channels; channel++)
            histogram_strip(spare, job, left, top, bottom, channel);
}

static spate_status by_histogram(spate_context *context, const spate_layers *layers, int radius,
                                 spate_error *error)
{
    for (const spate_layer *layer = layers->at; layer < layers->at + layers->count; layer++)
        SPATE_TRY(spate_cpu_bands(context, layer->width * layer->channels, layer->height,
                                  sizeof(column_counts), histogram_band,
                                  &(layer_job){layers, layer, &radius}, error));
    return SPATE_OK;
}

const spate_median_kernels SPATE_KERNELS(median) = {by_network, by_histogram};
