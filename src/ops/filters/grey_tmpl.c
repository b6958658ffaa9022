#include "core/cpu.h"
#include "ops/filters/grey.h"
#include "pixel/luma_rows.h"

static void grey_band(const void *data, int top, int bottom, void *spare)
{
    const spate_luma_io *io = data;
    for (int y = top; y < bottom; y++) {
        uint8_t *row = spate_surface_row(&io->dst, y);
        if (spate_pixel_samples(io->dst.pixel) > 1)
            write_grey_row(spate_luma_row(&io->src, y, spare), io, y);
        else if (spate_pixel_sample_bytes(io->src.pixel) == spate_pixel_sample_bytes(io->dst.pixel))
            read_luma_row(row, &io->src, y);
        else
            memcpy(row, spate_luma8_row(&io->src, y, spare), (size_t)io->src.width);
    }
}

static spate_status run(spate_context *context, const spate_luma_io *io, spate_error *error)
{
    return spate_cpu_bands(context, io->src.width, io->src.height,
                           spate_luma8_row_size(io->src.width), grey_band, io, error);
}

const spate_grey_kernels SPATE_KERNELS(grey) = {run};
