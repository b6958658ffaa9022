/* Runs of neighbouring pixels in registers, and the ways to move them to and from a surface. */
#pragma once

#include <type_traits>

#include "core/launch.cuh"
#include "pixel/luma.h"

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
struct Run {
    static constexpr int length = Length, words = Length * P::bytes / 4;
    static constexpr int vector_words = words % 4 == 0 ? 4 : words % 2 == 0 ? 2 : 1;
    static constexpr int vectors = words / vector_words;
    using Vector = std::conditional_t<vector_words == 4, uint4,
                                      std::conditional_t<vector_words == 2, uint2, unsigned>>;
    using Type = P;

    uint32_t word[words];

    __device__ uint32_t sample(int index) const
    {
        const int byte = index * P::sample_bytes;
        const unsigned first = byte % 4;
        return __byte_perm(word[byte / 4], 0,
                           P::sample_bytes == 1 ? 0x4440 | first : 0x4410 + 0x11 * first);
    }

    /* The sample must still be zero. */
    __device__ void put(int index, uint32_t value)
    {
        const int byte = index * P::sample_bytes;
        word[byte / 4] |= value << 8 * (byte % 4);
    }

    __device__ void put_vector(int index, const Vector &vector)
    {
        memcpy(&word[index * vector_words], &vector, sizeof(vector));
    }

    __device__ Vector vector(int index) const
    {
        Vector result;
        memcpy(&result, &word[index * vector_words], sizeof(result));
        return result;
    }

    static bool is_aligned(const spate_surface &surface)
    {
        return ((uintptr_t)surface.data | (uintptr_t)surface.stride) % sizeof(Vector) == 0;
    }
};

template <class P>
static __device__ typename P::Sample *samples_at(const spate_surface &surface, int x, int y)
{
    return reinterpret_cast<typename P::Sample *>(spate_surface_row(&surface, y) + x * P::bytes);
}

/* Whole, aligned runs through plain pointers. */
struct PointerAccess {
    template <class R>
    __device__ R load(const spate_surface &surface, int x, int y) const
    {
        const auto *vectors = reinterpret_cast<const typename R::Vector *>(
            samples_at<typename R::Type>(surface, x, y));
        R run;
#pragma unroll
        for (int i = 0; i < R::vectors; i++)
            run.put_vector(i, __ldca(vectors + i));
        return run;
    }

    template <class R>
    __device__ void store(const spate_surface &surface, int x, int y, const R &run) const
    {
        auto *vectors =
            reinterpret_cast<typename R::Vector *>(samples_at<typename R::Type>(surface, x, y));
#pragma unroll
        for (int i = 0; i < R::vectors; i++)
            vectors[i] = run.vector(i);
    }
};

/* The same, but each fetch is one texel of a texture object. */
struct TextureAccess : PointerAccess {
    cudaTextureObject_t texture;

    template <class R>
    __device__ R load(const spate_surface &, int x, int y) const
    {
        R run;
#pragma unroll
        for (int i = 0; i < R::vectors; i++)
            run.put_vector(i,
                           tex2D<typename R::Vector>(texture, x / R::length * R::vectors + i, y));
        return run;
    }
};

/* Any run, a sample at a time: for unaligned frames and the ragged end of a row, past which it
 * reads the reflection and writes nothing. */
struct SampleAccess {
    template <class R>
    __device__ R load(const spate_surface &surface, int x, int y) const
    {
        using P = typename R::Type;
        R run = {};
#pragma unroll
        for (int i = 0; i < R::length; i++) {
            const auto *pixel = samples_at<P>(surface, spate_reflect(x + i, surface.width), y);
#pragma unroll
            for (int s = 0; s < P::samples; s++)
                run.put(i * P::samples + s, pixel[s]);
        }
        return run;
    }

    template <class R>
    __device__ void store(const spate_surface &surface, int x, int y, const R &run) const
    {
        using P = typename R::Type;
        auto *samples = samples_at<P>(surface, x, y);
#pragma unroll
        for (int i = 0; i < R::length * P::samples; i++)
            if (x + i / P::samples < surface.width)
                samples[i] = run.sample(i);
    }
};

/* For kernels light enough to hold both: vectors up to `aligned_width`, and samples past it. */
struct AnyAccess {
    int aligned_width;

    template <class R>
    __device__ R load(const spate_surface &surface, int x, int y) const
    {
        return x + R::length <= aligned_width ? PointerAccess().load<R>(surface, x, y)
                                              : SampleAccess().load<R>(surface, x, y);
    }

    template <class R>
    __device__ void store(const spate_surface &surface, int x, int y, const R &run) const
    {
        if (x + R::length <= aligned_width)
            PointerAccess().store(surface, x, y, run);
        else
            SampleAccess().store(surface, x, y, run);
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
    return spate_cuda_texture_for(context, &plane, R::vector_words);
}
