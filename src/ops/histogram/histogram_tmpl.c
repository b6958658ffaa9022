#include "core/cpu.h"
#include "ops/histogram/histogram.h"
#include "pixel/luma_rows.h"

/* Neighbours are often equal. Counting them in turn into several sets of bins keeps each increment
 * from waiting for the last. */
enum {
    SETS = 4,
};

typedef struct histogram_job {
    const spate_surface *src;
    const spate_histogram_plan *plan;
} histogram_job;

SPATE_INLINE void count_samples(uint32_t *restrict sets, const void *luma, int width, int bytes,
                                int shift, size_t bins)
{
    int x = 0;
    for (; x + SETS <= width; x += SETS)
        for (int i = 0; i < SETS; i++)
            sets[(size_t)i * bins + (load_sample(luma, x + i, bytes) >> shift)]++;
    for (; x < width; x++)
        sets[load_sample(luma, x, bytes) >> shift]++;
}

static void count_columns(const histogram_job *job, uint32_t *sets, int left, int width, int y,
                          void *spare)
{
    spate_surface window = *job->src;
    window.data += (ptrdiff_t)left * spate_pixel_bytes(window.pixel);
    window.width = width;
    const void *luma = spate_luma_row(&window, y, spare);
    const size_t bins = (size_t)job->plan->bins;
    if (spate_pixel_sample_bytes(window.pixel) == 2)
        count_samples(sets, luma, width, 2, job->plan->shift, bins);
    else if (bins == 256)
        count_samples(sets, luma, width, 1, 0, 256);
    else
        count_samples(sets, luma, width, 1, job->plan->shift, bins);
}

static void count_tile(const histogram_job *job, int column, int top, int bottom, void *memory)
{
    const spate_histogram_plan *plan = job->plan;
    const int width = job->src->width, left = column * plan->tile_width;
    const int right = left + plan->tile_width, inside = spate_clamp(width, left, right);
    const size_t bins = (size_t)plan->bins;
    uint32_t *sets = memset(memory, 0, SETS * sizeof(uint32_t) * bins);
    void *spare = sets + SETS * bins;

    for (int y = top; y < bottom; y++) {
        const int row = spate_reflect_far(y, job->src->height);
        if (inside > left)
            count_columns(job, sets, left, inside - left, row, spare);
        for (int x = inside; x < right; x++)
            count_columns(job, sets, spate_reflect_far(x, width), 1, row, spare);
    }

    uint32_t *counts =
        plan->counts + (size_t)(top / plan->tile_height * plan->tiles + column) * bins;
    for (size_t bin = 0; bin < bins; bin++) {
        uint32_t sum = 0;
        for (size_t i = 0; i < SETS; i++)
            sum += sets[i * bins + bin];
        if (sum)
            __atomic_fetch_add(&counts[bin], sum, __ATOMIC_RELAXED);
    }
}

static void count_band(const void *data, int top, int bottom, void *spare)
{
    const histogram_job *job = data;
    const int tile_height = job->plan->tile_height;
    for (int end = top; top < bottom; top = end) {
        end = spate_min(bottom, (top / tile_height + 1) * tile_height);
        for (int column = 0; column < job->plan->tiles; column++)
            count_tile(job, column, top, end, spare);
    }
}

static spate_status count(spate_context *context, const spate_surface *src,
                          const spate_histogram_plan *plan, spate_error *error)
{
    const size_t size = sizeof(uint32_t) * (size_t)plan->bins;
    memset(plan->counts, 0, size * (size_t)plan->tiles * (size_t)plan->tiles);
    return spate_cpu_bands(context, src->width, plan->tiles * plan->tile_height,
                           SETS * size + spate_luma_row_size(src->width), count_band,
                           &(histogram_job){src, plan}, error);
}

const spate_histogram_kernels SPATE_KERNELS(histogram) = {count};
