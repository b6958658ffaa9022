#include <omp.h>

#include "core/cpu.h"

enum {
    /* Waking a thread costs about as much as filtering this many pixels. */
    PIXELS_PER_THREAD = 1 << 17,
    /* Several, so that a thread that shares its core with a decoder does not hold up the frame. */
    BANDS_PER_THREAD = 4,
};

spate_status spate_cpu_bands(spate_context *context, int width, int height, size_t spare_size,
                             spate_band_fn *band, const void *job, spate_error *error)
{
    const int threads =
        spate_min(context->params.threads, spate_divide_up(width * height, PIXELS_PER_THREAD));
    const size_t share = spate_align(spare_size + 1, SPATE_CPU_ALIGNMENT);
    SPATE_TRY(spate_buffer_reserve(context, &context->spare_rows, (size_t)threads * share, error));
    uint8_t *spare = context->spare_rows.data;
    if (threads == 1) {
        band(job, 0, height, spare);
        return SPATE_OK;
    }

    const int rows = 4 * spate_divide_up(height, 4 * threads * BANDS_PER_THREAD);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int top = 0; top < height; top += rows)
        band(job, top, spate_min(top + rows, height), spare + (size_t)omp_get_thread_num() * share);
    return SPATE_OK;
}
