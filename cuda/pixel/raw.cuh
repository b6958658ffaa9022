/* The GPU's half of pixel/raw.h: a launch for each component, and a thread for each pixel. */
#pragma once

#include "core/launch.cuh"
#include "pixel/patch.cuh"
#include "pixel/raw.h"

template <int channel_count, int sample_bytes, int sample_step, bool weighted>
struct Raw {
    static constexpr int channels = channel_count, bytes = sample_bytes, step = sample_step;
    static constexpr int size = channels * step;
    static constexpr bool is_weighted = weighted;
    /* Whether a pixel can move in one access, if it is aligned. */
    static constexpr bool is_whole = channels % 2 == 0 && step == bytes;

    static constexpr __host__ __device__ spate_raw_shape shape()
    {
        return {channels, bytes, step, is_weighted};
    }

    static __device__ __forceinline__ uint8_t *at(const spate_component &component, int x, int y)
    {
        return Row(component.data, component.stride, y) +
               (x * size + (step > bytes ? component.offset : 0));
    }

    /* Single samples need no unpacking, which costs more than their loads do. */
    template <bool is_aligned>
    static __device__ __forceinline__ spate_samples load(const uint8_t *address)
    {
        if constexpr (is_aligned && channels == 4) {
            spate_raw_words words = {};
            const auto whole = *reinterpret_cast<const Vector<size> *>(address);
            memcpy(&words, &whole, size);
            return spate_raw_unpack(words, shape());
        }
        return spate_raw_load(address, shape());
    }

    static __device__ __forceinline__ void store(const spate_component &dst, int x, int y,
                                                 spate_samples pixel)
    {
        uint8_t *address = at(dst, x, y);
        if constexpr (is_whole)
            if (dst.alignment >= size) {
                const spate_raw_words words = spate_raw_pack(pixel, shape());
                Vector<size> whole;
                memcpy(&whole, &words, size);
                *reinterpret_cast<Vector<size> *>(address) = whole;
                return;
            }
        UNROLLED(c, channels)
            store_sample(address, c * step / bytes, bytes, pixel.at[c]);
    }

    /* The same from a whole warp, in which each four lanes have neighbouring pixels from a multiple
     * of four. Three of them then store a word each, in place of four storing three bytes. */
    static __device__ __forceinline__ void store_together(const spate_component &dst, int x, int y,
                                                          spate_samples pixel)
    {
        if (size != 3 || dst.alignment < 4)
            return store(dst, x, y, pixel);
        const uint32_t own = pack_low_bytes(pixel.at[0], pixel.at[1], pixel.at[2], 0);
        const uint32_t next = __shfl_down_sync(ALL_LANES, own, 1), place = x & 3;
        if (place < 3)
            *reinterpret_cast<uint32_t *>(at(dst, x, y) + place) =
                __byte_perm(own, next,
                            place == 0   ? 0x4210
                            : place == 1 ? 0x5421
                                         : 0x6542);
    }
};

/* Calls the generic lambda with the pair's Raw. */
template <class Function>
static spate_status with_raw(const spate_raw_pair &pair, Function function)
{
#define CALL_IF_SHAPE(...)                         \
    if (spate_raw_has_shape(&pair, {__VA_ARGS__})) \
        return function(Raw<__VA_ARGS__>());
    SPATE_RAW_SHAPES(CALL_IF_SHAPE)
    __builtin_unreachable();
}

/* In place of begin_kernel(). A later component starts only once the first has waited for the
 * input, so it can run beside that one. It must not finish before it, though. */
static __device__ __forceinline__ void begin_component(const spate_raw_pair &pair)
{
#if __CUDA_ARCH__ >= 900
    if (!pair.follows || (blockIdx.x | blockIdx.y | blockIdx.z) == 0)
        cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}
