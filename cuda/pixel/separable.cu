#include "pixel/luma.cuh"
#include "pixel/separable.h"

namespace
{

template <class P>
__global__ void load_kernel(Items pixels, spate_surface src, uint16_t *samples)
{
    begin_kernel();
    int x, y;
    if (pixels.mine(x, y))
        samples[y * src.width + x] = spate_rescale(luma_at<P>(src, x, y), P::sample_bytes, 1);
}

spate_status load(spate_context *context, const spate_surface *src,
                  const spate_separable_planes *planes, spate_error *error)
{
    const Items pixels = {src->width, src->height};
    return with_pixel(src->pixel, [&](auto pixel) {
        return launch(context, load_kernel<decltype(pixel)>, pixels.blocks(), Items::block, error,
                      pixels, *src, planes->samples);
    });
}

template <class Fetch>
__device__ uint32_t combine(const spate_separable_plan &plan, Fetch fetch)
{
    uint32_t least = fetch(0), sum = plan.weights[0] * least;
    for (int i = 1; i <= plan.radius; i++) {
        const uint32_t before = fetch(-i), after = fetch(i);
        least = min(least, min(before, after));
        sum += plan.weights[i] * (before + after);
    }
    return plan.erodes ? least : spate_separable_round(sum, plan.shift);
}

__global__ void filter_kernel(Items pixels, spate_separable_planes planes,
                              const __grid_constant__ spate_separable_plan plan)
{
    begin_kernel();
    int x, y;
    if (!pixels.mine(x, y))
        return;
    const int at = plan.vertical ? y : x, size = plan.vertical ? planes.height : planes.width;
    const int step = plan.vertical ? planes.width : 1, index = y * planes.width + x;
    const uint16_t *centre = planes.samples + index;
    if (at >= plan.radius && at + plan.radius < size)
        planes.spare[index] = combine(plan, [&](int i) { return centre[i * step]; });
    else
        planes.spare[index] = combine(
            plan, [&](int i) { return centre[(spate_reflect_far(at + i, size) - at) * step]; });
}

spate_status filter(spate_context *context, const spate_separable_planes *planes,
                    const spate_separable_plan *plan, spate_error *error)
{
    const Items pixels = {planes->width, planes->height};
    return launch(context, filter_kernel, pixels.blocks(), Items::block, error, pixels, *planes,
                  *plan);
}

} // namespace

const spate_separable_kernels SPATE_KERNELS(separable) = {load, filter};
