#include "core/cpu.h"
#include "ops/sobel/sobel_rows.h"
#include "pixel/luma_rows.h"

#ifdef __AVX2__
#include "ops/sobel/sobel_avx2.h"
#define PLAIN_ROW sobel_plain_row_avx2
#else
#define PLAIN_ROW sobel_plain_row
#endif

enum {
    SPARE_ROWS = 4, /* three of luma and one of grey, for each thread */
};

typedef struct sobel_job {
    const spate_luma_io *io;
    const spate_sobel_plan *plan;
} sobel_job;

static void sobel_band(const void *data, int top, int bottom, void *memory)
{
    const sobel_job *job = data;
    const spate_surface *src = &job->io->src;
    const size_t row_size = spate_luma_row_size(src->width);
    uint8_t *spare = memory;

    const void *luma[3] = {spare, spare, spare};
    for (int y = top - 2; y < bottom; y++) {
        luma[0] = luma[1];
        luma[1] = luma[2];
        luma[2] = spate_luma_row(src, spate_reflect(y + 1, src->height),
                                 spare + (size_t)((y + 2) % 3) * row_size);
        if (y < top)
            continue;
        void *grey = spate_grey_row(&job->io->dst, y, spare + 3 * row_size);
        (job->plan->plain ? PLAIN_ROW : sobel_row)(grey, luma, src->width, job->plan);
        spate_grey_row_finish(job->io, y, grey);
    }
}

static spate_status filter(spate_context *context, const spate_luma_io *io,
                           const spate_sobel_plan *plan, spate_error *error)
{
    return spate_cpu_bands(context, io->src.width, io->src.height,
                           SPARE_ROWS * spate_luma_row_size(io->src.width), sobel_band,
                           &(sobel_job){io, plan}, error);
}

const spate_sobel_kernels SPATE_KERNELS(sobel) = {filter};
