#include "ops/blur/median.h"
#include "ops/filters/rows.h"

#define UNROLL _Pragma("GCC unroll 5")
#include "ops/blur/median_network.h"

enum {
    SIZE = 2 * SPATE_NETWORK_RADIUS + 1,
    SPARE_ROWS = 1 + SIZE,
};

/* `sorted` is `down` spare rows. */
SPATE_INLINE void median_row(uint8_t *result, uint8_t *sorted, const row_window *window,
                             const layer_job *job, int across, int down, int bytes)
{
    const ptrdiff_t row_size = (ptrdiff_t)job->row_size;
    const ptrdiff_t pixel = (ptrdiff_t)job->layer->channels * bytes;
    const int size = row_bytes(job);
    const uint8_t *rows[SIZE], *ahead = window->ahead;
    memcpy(rows, window->rows, sizeof(rows));
    lanes lines[SIZE][SIZE];
    for (int next = 0; next < size; next += sizeof(lanes)) {
        const ptrdiff_t x = block_start(next, size, sizeof(lanes));
        UNROLL
        for (int i = 0; i < down; i++)
            lines[0][i] = lanes_load(rows[i] + x);
        prefetch(result + x, sizeof(lanes));
        sort_lanes(lines[0], down, bytes);
        UNROLL
        for (int i = 0; i < down; i++)
            lanes_store(sorted + i * row_size + x, lines[0][i]);
    }
    for (int i = 0; i < down; i++)
        pad_row(sorted + i * row_size, job->layer->width, pixel, across / 2, SPATE_BORDER_REPEAT);

    sorted -= across / 2 * pixel;
    for (int next = 0; next < size; next += sizeof(lanes)) {
        const ptrdiff_t x = block_start(next, size, sizeof(lanes));
        UNROLL
        for (int column = 0; column < across; column++) {
            UNROLL
            for (int i = 0; i < down; i++)
                lines[column][i] = lanes_load(sorted + i * row_size + x + column * pixel);
        }
        prefetch(ahead + x, sizeof(lanes));
        lanes_store(result + x, median_of_lines(lines, across, down, bytes));
    }
}

SPATE_INLINE void any_median_row(uint8_t *result, uint8_t *sorted, const row_window *window,
                                 const layer_job *job, int bytes)
{
    const int radius_x = spate_median_radius(*(const int *)job->plan, job->layer->scale_x);
    if (radius_x == 1 && window->radius == 1)
        median_row(result, sorted, window, job, 3, 3, bytes);
    else if (radius_x == 1)
        median_row(result, sorted, window, job, 3, 5, bytes);
    else if (window->radius == 1)
        median_row(result, sorted, window, job, 5, 3, bytes);
    else
        median_row(result, sorted, window, job, 5, 5, bytes);
}

static void network_band(const void *data, int top, int bottom, void *memory)
{
    const layer_job *job = data;
    const int radius = spate_median_radius(*(const int *)job->plan, job->layer->scale_y);
    uint8_t *spare = memory, *sorted = spare + job->row_size + BLOCK_BYTES;
    row_window window = {{spare + SPARE_ROWS * job->row_size, job->row_size, 2 * radius + 1},
                         .radius = radius};

    for (int y = top - 2 * radius; y < bottom; y++) {
        move_window(&window, job, y, true, spate_median_filler(job->layers, y + radius));
        if (y < top)
            continue;
        uint8_t *result = result_row(job, y, spare);
        if (job->layers->bytes == 1)
            any_median_row(result, sorted, &window, job, 1);
        else
            any_median_row(result, sorted, &window, job, 2);
        clear_transparent(result, &window, job);
        put_row(job, y, result);
    }
}

static spate_status by_network(spate_context *context, const spate_filter_layers *layers,
                               int radius, spate_error *error)
{
    for (const spate_filter_layer *layer = layers->at; layer < layers->at + layers->count; layer++)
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
    const spate_filter_layers layers = *job->layers;
    const spate_filter_layer layer = *job->layer;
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
    const spate_filter_layers layers = *job->layers;
    const spate_filter_layer layer = *job->layer;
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

static spate_status by_histogram(spate_context *context, const spate_filter_layers *layers,
                                 int radius, spate_error *error)
{
    for (const spate_filter_layer *layer = layers->at; layer < layers->at + layers->count; layer++)
        SPATE_TRY(spate_cpu_bands(context, layer->width * layer->channels, layer->height,
                                  sizeof(column_counts), histogram_band,
                                  &(layer_job){layers, layer, &radius}, error));
    return SPATE_OK;
}

const spate_median_kernels SPATE_KERNELS(median) = {by_network, by_histogram};
