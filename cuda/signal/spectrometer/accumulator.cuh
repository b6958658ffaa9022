#pragma once

#include <cufft.h>

#include "core/launch.cuh"
#include "signal/spectrometer/kernels.h"

struct Accumulator {
    spate_context *context;
    const spate_spectrum_plan *plan;

    /* fused.cu. The kernel is NULL if the plan goes through passes.cu instead. */
    void (*kernel)(spate_spectrum_plan, spate_segments, spate_slicing, const float2 *);
    int threads, segments_per_block, resident_blocks;
    size_t shared_bytes;
    spate_buffer twiddles;

    /* passes.cu. Transform n takes 2^n segments of every stream, and is made when first needed. */
    cufftHandle transforms[32];
    bool has_transform[32];
    spate_buffer marks; /* see Batch */
    uint64_t batches;
};

spate_status open_fused(Accumulator &self, spate_error *error);
spate_status add_fused(Accumulator &self, const spate_segments &run, spate_error *error);
spate_status add_in_passes(Accumulator &self, const spate_segments &run, spate_error *error);
void close_passes(Accumulator &self);

/* Calls the function with the word as a constant. */
template <class Function>
__device__ __forceinline__ void with_word(spate_word word, Function function)
{
    switch (word) {
#define X(name)             \
    case SPATE_WORD_##name: \
        return function(std::integral_constant<spate_word, SPATE_WORD_##name>());
        SPATE_WORDS(X)
#undef X
    }
}

/* A cursor moved to a byte boundary, so that indices from it fit in 32 bits. */
struct Reader {
    const uint8_t *data;
    int first, step;

    __device__ Reader(const spate_spectrum_plan &plan, spate_cursor at)
        : data(at.data + (at.number * plan.decoder.bits >> 3)),
          first(plan.decoder.bits < 8 ? at.number & (8 / plan.decoder.bits - 1) : 0),
          step(plan.channels * plan.parts)
    {
    }

    template <spate_word Word>
    __device__ float real(const spate_decoder &decoder, int sample) const
    {
        return spate_decode(&decoder, Word, data, first + sample * step);
    }

    template <spate_word Word>
    __device__ float2 complex(const spate_decoder &decoder, int sample) const
    {
        if constexpr (Word == SPATE_WORD_INT8) {
            const unsigned pair =
                *reinterpret_cast<const uint16_t *>(data + sample * step) ^ decoder.flip * 0x101;
            return {spate_decode_integer(&decoder, int8_t(pair)),
                    spate_decode_integer(&decoder, int8_t(pair >> 8))};
        } else {
            return {real<Word>(decoder, sample),
                    spate_decode(&decoder, Word, data, first + sample * step + 1)};
        }
    }
};
