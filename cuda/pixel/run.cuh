/* Runs of neighbouring pixels in registers, and the ways to move them to and from a surface. */
#pragma once

#include "core/launch.cuh"
#include "pixel/luma.h"
#include "pixel/words.cuh"

template <int Samples, int SampleBytes>
struct Pixel {
    static constexpr int samples = Samples, sample_bytes = SampleBytes;
    static constexpr int bytes = Samples * SampleBytes;
    using Sample = std::conditional_t<SampleBytes == 1, uint8_t, uint16_t>;
};

/* Calls the generic lambda with the Pixel type of a run-time value. */
template <class Function>
static spate_status with_pixel(spate_pixel pixel, Function function)
{
    switch (pixel) {
    case SPATE_PIXEL_1X8:
        return function(Pixel<1, 1>());
    case SPATE_PIXEL_2X8:
        return function(Pixel<2, 1>());
    case SPATE_PIXEL_3X8:
        return function(Pixel<3, 1>());
    case SPATE_PIXEL_4X8:
        return function(Pixel<4, 1>());
    case SPATE_PIXEL_1X16:
        return function(Pixel<1, 2>());
    default:
        return function(Pixel<4, 2>());
    }
}

/* Index it only with constants, so that it stays in registers. */
template <class P, int Length>
struct Run : Words<Length * P::bytes / 4> {
    static constexpr int length = Length, words = Length * P::bytes / 4;
    using Type = P;

    __device__ uint32_t sample(int index) const
    {
        const int byte = index * P::sample_bytes;
        const unsigned first = byte % 4;
        return __byte_perm(this->at[byte / 4], 0,
                           P::sample_bytes == 1 ? 0x4440 | first : 0x4410 + 0x11 * first);
    }

    /* The sample must still be zero. */
    __device__ void put(int index, uint32_t value)
    {
        const int byte = index * P::sample_bytes;
        this->at[byte / 4] |= value << 8 * (byte % 4);
    }
};

template <class P>
static __device__ typename P::Sample *samples_at(const spate_surface &surface, int x, int y)
{
    return reinterpret_cast<typename P::Sample *>(spate_surface_row(&surface, y) + x * P::bytes);
}

static __host__ __device__ __forceinline__ int alignment_of(const spate_surface &surface)
{
    const uint32_t addresses = (uintptr_t)surface.data | surface.stride | 16;
    return addresses & -addresses;
}

template <class P>
static __device__ __forceinline__ int row_size(const spate_surface &surface)
{
    return (P::samples == 2 ? (surface.width + 1) & ~1 : surface.width) * P::bytes;
}

/* Calls the generic lambda with what load_run() needs to know of the surface. */
template <class R, class Function>
static __device__ __forceinline__ auto with_alignment(const spate_surface &surface,
                                                      Function function)
{
    return with_alignment(alignment_of(surface) >= R::vector, function);
}

/* Pixels outside the row are anything. If `is_aligned`, x is a multiple of the length. */
template <class R, bool is_aligned>
static __device__ __forceinline__ R load_run(const spate_surface &surface, int x, int y)
{
    using P = typename R::Type;
    return {load_words<R::words, is_aligned>({surface.data, surface.stride, y}, x * P::bytes,
                                             row_size<P>(surface))};
}

template <class R>
static __device__ __forceinline__ R load_run(const spate_surface &surface, int x, int y)
{
    return with_alignment<R>(
        surface, [&](auto is_aligned) { return load_run<R, is_aligned>(surface, x, y); });
}

/* A run that lies whole in the row, with each vector a texel. */
template <class R>
static __device__ __forceinline__ R fetch_run(cudaTextureObject_t texture, int x, int y)
{
    constexpr int texels = 4 * R::words / R::vector;
    R run;
#pragma unroll
    for (int i = 0; i < texels; i++) {
        const auto texel = tex2D<Vector<R::vector>>(texture, x / R::length * texels + i, y);
        memcpy(&run.at[i * R::vector / 4], &texel, sizeof(texel));
    }
    return run;
}

/* From a whole warp, as for store_words(). */
template <class R>
static __device__ __forceinline__ void store_run(const spate_surface &surface, int x, int y,
                                                 const R &run)
{
    using P = typename R::Type;
    store_words<R::words>({surface.data, surface.stride, y}, x * P::bytes, row_size<P>(surface),
                          run);
}

/* A thread for each column of `rows` runs, with a warp's runs side by side. */
template <int length, int rows = 1>
struct RunGrid {
    static constexpr int warps = 4, threads = WARP * warps;

    static Launch shape(const spate_surface &surface)
    {
        return {tile_grid(spate_divide_up(surface.width, WARP * length),
                          spate_divide_up(surface.height, warps * rows)),
                dim3(WARP, warps)};
    }

    static __device__ int x()
    {
        return (blockIdx.x * WARP + threadIdx.x) * length;
    }

    static __device__ int top()
    {
        return (tile_row() * warps + threadIdx.y) * rows;
    }
};

/* The run that is one vector of 16 bytes, or as near as its pixels allow. */
template <class P>
using WideRun = Run<P, P::bytes == 1   ? 16
                       : P::bytes == 2 ? 8
                                       : 4>;

/* 0 unless the context asks for textures and one binds. */
template <class R>
static cudaTextureObject_t texture_for(spate_context *context, const spate_surface &surface)
{
    if (context->params.kernels != SPATE_KERNELS_TEXTURE)
        return 0;
    const spate_plane plane = {surface.data, surface.stride, (size_t)surface.width * R::Type::bytes,
                               surface.height, SPATE_MEMORY_DEVICE};
    return spate_cuda_texture_for(context, &plane, R::vector / 4);
}
