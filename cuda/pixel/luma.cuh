/* Luma from runs of any pixel, and runs of any pixel from grey. */
#pragma once

#include "pixel/run.cuh"

template <class R>
static __device__ uint32_t luma_of(const R &run, int index, const spate_surface &surface)
{
    using P = typename R::Type;
    if constexpr (P::samples == 1) {
        return run.sample(index);
    } else if constexpr (P::samples == 2) {
        return __byte_perm(run.at[index / 2], 0, 0x4440 + index % 2 * 2 + surface.luma);
    } else if constexpr (P::bytes == 4) {
        const uint32_t low = surface.weights[0] | surface.weights[1] << 16;
        const uint32_t high = surface.weights[2] | surface.weights[3] << 16;
        const uint32_t pixel = run.at[index];
        return spate_luma_from_sum(__dp2a_hi(high, pixel, __dp2a_lo(low, pixel, 0u)));
    } else {
        uint32_t sum = 0;
#pragma unroll
        for (int s = 0; s < P::samples; s++)
            sum += surface.weights[s] * run.sample(index * P::samples + s);
        return spate_luma_from_sum(sum);
    }
}

/* One pixel, straight from memory. */
template <class P>
static __device__ uint32_t luma_at(const spate_surface &surface, int x, int y)
{
    const auto *pixel = samples_at<P>(surface, x, y);
    if constexpr (P::samples == 1) {
        return *pixel;
    } else if constexpr (P::samples == 2) {
        return pixel[surface.luma];
    } else {
        uint32_t sum = 0;
#pragma unroll
        for (int s = 0; s < P::samples; s++)
            sum += surface.weights[s] * pixel[s];
        return spate_luma_from_sum(sum);
    }
}

/* The alpha that output pixels of type Out get from a pixel of the input. */
template <class Out, class R>
static __device__ uint32_t alpha_for(const R &run, int index, const spate_luma_io &io)
{
    using In = typename R::Type;
    constexpr uint32_t opaque = (1u << 8 * Out::sample_bytes) - 1;
    if constexpr (In::samples == 4) {
        const uint32_t alpha = In::sample_bytes == 1
                                   ? __byte_perm(run.at[index], 0, 0x4440 | io.src.extra)
                                   : run.sample(4 * index + 3);
        return io.keep_alpha ? spate_rescale(alpha, In::sample_bytes, Out::sample_bytes) : opaque;
    } else {
        return opaque;
    }
}

/* Spreads a run of grey over pixels of type Out; `source` is the input at the same place, x. */
template <class Out, class Grey, class Source>
static __device__ Run<Out, Grey::length> paint(const Grey &grey, const Source &source,
                                               const spate_luma_io &io, int x)
{
    if constexpr (Out::samples == 1) {
        return grey;
    } else if constexpr (Out::samples == 2) {
        Run<Out, Grey::length> run;
#pragma unroll
        for (int i = 0; i < Grey::length; i += 2) {
            const uint32_t second = x + i + 1 == io.dst.width ? i % 4 : i % 4 + 1;
            const uint32_t lumas = i % 4 | second << 8;
            run.at[i / 2] = __byte_perm(grey.at[i / 4], 0x80,
                                        io.dst.luma ? 0x0404 | lumas << 4 : 0x4040 | lumas);
        }
        return run;
    } else {
        Run<Out, Grey::length> run = {};
#pragma unroll
        for (int i = 0; i < Grey::length; i++) {
            if constexpr (Out::bytes == 4) {
                run.at[i] = __byte_perm(grey.sample(i), alpha_for<Out>(source, i, io) | 0x8000,
                                        io.dst.is_yuv ? 0x5504 : 4 << 4 * io.dst.extra);
            } else {
#pragma unroll
                for (int s = 0; s < Out::samples; s++)
                    run.put(i * Out::samples + s,
                            s < 3 ? grey.sample(i) : alpha_for<Out>(source, i, io));
            }
        }
        return run;
    }
}
