#include "ops/filters/grey.h"
#include "pixel/luma.cuh"

namespace
{

template <class In>
constexpr int LENGTH = WideRun<In>::length;

template <class In, class Out>
__global__ void grey_kernel(const spate_luma_io io)
{
    const int x = RunGrid<LENGTH<In>>::x(), y = RunGrid<LENGTH<In>>::top();
    begin_kernel();
    if (y >= io.src.height)
        return;
    const auto source = load_run<WideRun<In>>(io.src, x, y);
    Run<Pixel<1, Out::sample_bytes>, LENGTH<In>> grey = {};
#pragma unroll
    for (int i = 0; i < LENGTH<In>; i++)
        grey.put(i, spate_rescale(luma_of(source, i, io.src), In::sample_bytes, Out::sample_bytes));
    store_run(io.dst, x, y, paint<Out>(grey, source, io, x));
}

spate_status run(spate_context *context, const spate_luma_io *io, spate_error *error)
{
    return with_pixel(io->src.pixel, [&](auto in) {
        using In = decltype(in);
        const auto kernel = io->dst.pixel == SPATE_PIXEL_1X8 ? grey_kernel<In, Pixel<1, 1>>
                            : io->dst.pixel == SPATE_PIXEL_1X16
                                ? grey_kernel<In, Pixel<1, In::sample_bytes>>
                                : grey_kernel<In, In>;
        return launch(context, kernel, RunGrid<LENGTH<In>>::shape(io->src), error, *io);
    });
}

} // namespace

const spate_grey_kernels SPATE_KERNELS(grey) = {run};
