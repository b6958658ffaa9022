#include "cli/batch/crossover.h"

#include "io/pictures/gpu.h"

#define CUDA_START_SECONDS 0.4
#define NVJPEG_START_SECONDS 0.3

/* The seconds of one core that a byte of input saves. */
#define SPECTRUM_SAVING 5e-9
#define HEAVY_WORK_SAVING 40e-9
#define JPEG_SAVING 40e-9
#define JPEG2000_SAVING 250e-9 /* for a sample */

enum {
    LEAST_JPEG_BYTES = 200000, /* a smaller file saves little, or has too few pixels for the GPU */
};

gboolean gpu_is_quicker(const worklist *work, const flags *options, unsigned gains, int threads)
{
    double bytes = 0, jpeg_bytes = 0;
    for (guint i = 0; i < work->items->len; i++) {
        const work_item *item = &g_array_index(work->items, work_item, i);
        if (item->problem || item->video || (item->exists && !options->overwrite))
            continue;
        bytes += (double)item->size;
        if (item->size >= LEAST_JPEG_BYTES && item_is_jpeg(item) &&
            item_output_type(item) == FILE_JPEG)
            jpeg_bytes += (double)item->size;
    }
    const double cores = threads * options->shards * (options->group ? options->group->size : 1);
    const double saved = bytes / cores *
                         (gains & GAINS_HEAVY_WORK ? HEAVY_WORK_SAVING
                          : gains & GAINS_SPECTRA  ? SPECTRUM_SAVING
                                                   : 0);
    if (gains & GAINS_JPEG_CODECS && jpeg_bytes > 0)
        return saved + jpeg_bytes / cores * JPEG_SAVING >
                   CUDA_START_SECONDS + NVJPEG_START_SECONDS &&
               (saved > CUDA_START_SECONDS || picture_gpu_has_encoder());
    return gains & GAINS_UNKNOWN || saved > CUDA_START_SECONDS;
}

gboolean gpu_decodes_quicker(double samples, int threads)
{
    return samples / threads * JPEG2000_SAVING > CUDA_START_SECONDS;
}
