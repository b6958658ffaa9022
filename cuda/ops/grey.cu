#include "ops/filters/grey.h"
#include "pixel/luma.cuh"

namespace
{

constexpr int LENGTH = 8;

template <class In, int bytes>
__global__ void grey_kernel(const spate_luma_io io)
{
    const int x = RunGrid<LENGTH>::x(), y = RunGrid<LENGTH>::top();
    begin_kernel();
    if (y >= io.src.height)
        return;
    const auto source = load_run<Run<In, LENGTH>>(io.src, x, y);
    Run<Pixel<1, bytes>, LENGTH> grey = {};
#pragma unroll
    for (int i = 0; i < LENGTH; i++)
        grey.put(i, spate_rescale(luma_of(source, i, io.src), In::sample_bytes, bytes));
    store_run(io.dst, x, y, grey);
}

spate_status run(spate_context *context, const spate_luma_io *io, spate_error *error)
{
    return with_pixel(io->src.pixel, [&](auto in) {
        using In = decltype(in);
        return launch(context,
                      io->dst.pixel == SPATE_PIXEL_1X8 ? grey_kernel<In, 1>
                                                       : grey_kernel<In, In::sample_bytes>,
                      RunGrid<LENGTH>::shape(io->src), error, *io);
    });
}

} // namespace

const spate_grey_kernels SPATE_KERNELS(grey) = {run};
