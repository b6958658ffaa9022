#include "core/cpu.h"
#include "pixel/luma_rows.h"
#include "pixel/separable.h"

SPATE_INLINE void erode_row(uint16_t *restrict row, const uint16_t *const *taps, int width,
                            int count)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it takes the radius to be negative. */
    memcpy(row, taps[0], sizeof(*row) * (size_t)width);
    for (int i = 1; i < count; i++) {
        const uint16_t *tap = taps[i];
        for (int x = 0; x < width; x++)
            row[x] = tap[x] < row[x] ? tap[x] : row[x];
    }
}

SPATE_INLINE void blur_row(uint16_t *restrict row, const uint16_t *const *centre, int width,
                           const spate_separable_plan *plan)
{
    enum {
        CHUNK = 512
    };
    const int shift = plan->shift;
    for (int left = 0; left < width; left += CHUNK) {
        const int count = spate_min(CHUNK, width - left);
        uint32_t sums[CHUNK];
        for (int x = 0; x < count; x++)
            sums[x] = (uint32_t)plan->weights[0] * centre[0][left + x];
        for (int i = 1; i <= plan->radius; i++) {
            const uint16_t *before = centre[-i] + left, *after = centre[i] + left;
            const uint32_t weight = plan->weights[i];
            for (int x = 0; x < count; x++)
                sums[x] += weight * (uint32_t)(before[x] + after[x]);
        }
        for (int x = 0; x < count; x++)
            row[left + x] = (uint16_t)spate_separable_round(sums[x], shift);
    }
}

/* `taps` has a row for each offset from -radius to radius. */
static void filter_row(uint16_t *row, const uint16_t *const *taps, int width,
                       const spate_separable_plan *plan)
{
    if (plan->erodes)
        erode_row(row, taps, width, 2 * plan->radius + 1);
    else
        blur_row(row, taps + plan->radius, width, plan);
}

typedef struct pass_job {
    const spate_separable_planes *planes;
    const spate_separable_plan *plan;
    const spate_surface *src;
} pass_job;

static void load_band(const void *data, int top, int bottom, void *spare)
{
    const pass_job *job = data;
    const int width = job->planes->width;
    for (int y = top; y < bottom; y++) {
        const uint8_t *luma = spate_luma8_row(job->src, y, spare);
        uint16_t *row = job->planes->samples + (ptrdiff_t)y * width;
        for (int x = 0; x < width; x++)
            row[x] = luma[x];
    }
}

static spate_status load(spate_context *context, const spate_surface *src,
                         const spate_separable_planes *planes, spate_error *error)
{
    return spate_cpu_bands(context, src->width, src->height, spate_luma8_row_size(src->width),
                           load_band, &(pass_job){planes, .src = src}, error);
}

static void filter_band(const void *data, int top, int bottom, void *spare)
{
    const pass_job *job = data;
    const int width = job->planes->width, height = job->planes->height, radius = job->plan->radius;
    const uint16_t *samples = job->planes->samples, *taps[2 * SPATE_SEPARABLE_MAX_RADIUS + 1];
    uint16_t *padded = (uint16_t *)spare + radius;

    for (int y = top; y < bottom; y++) {
        const uint16_t *row = samples + (ptrdiff_t)y * width;
        if (!job->plan->vertical) {
            memcpy(padded, row, sizeof(*row) * (size_t)width);
            for (int i = 1; i <= radius; i++) {
                padded[-i] = row[spate_reflect_far(-i, width)];
                padded[width - 1 + i] = row[spate_reflect_far(width - 1 + i, width)];
            }
        }
        for (int i = -radius; i <= radius; i++)
            taps[radius + i] = job->plan->vertical
                                   ? samples + (ptrdiff_t)spate_reflect_far(y + i, height) * width
                                   : padded + i;
        filter_row(job->planes->spare + (ptrdiff_t)y * width, taps, width, job->plan);
    }
}

static spate_status filter(spate_context *context, const spate_separable_planes *planes,
                           const spate_separable_plan *plan, spate_error *error)
{
    return spate_cpu_bands(context, planes->width, planes->height,
                           spate_luma_row_size(planes->width + 2 * plan->radius), filter_band,
                           &(pass_job){planes, plan}, error);
}

const spate_separable_kernels SPATE_KERNELS(separable) = {load, filter};
