/* Letters between the blocks of a cooperative launch. Each word goes in one store with the number
 * of its turn, so there is no fence or grid-wide barrier to wait for.
 *
 * Turns count from 1, and alternate between two sets of boxes. So blocks that read each other must
 * do so both ways and in every turn, with a barrier of their own between turns. */
#pragma once

#include <cuda/atomic>

#include "loops.cuh"

template <class Letter>
struct Mail {
    static constexpr int words = sizeof(Letter) / sizeof(uint32_t);
    static constexpr auto relaxed = cuda::memory_order_relaxed;
    uint64_t *boxes; /* by set, then by word, then by address */
    int addresses;

    /* In the context's scratch memory. */
    bool open(spate_engine *engine, int count)
    {
        spate_buffer *scratch = &engine->context->scratch;
        const size_t size = sizeof(*boxes) * 2 * words * count;
        if (spate_buffer_reserve(engine->context, scratch, size, &engine->failure))
            return false;
        boxes = static_cast<uint64_t *>(scratch->data);
        addresses = count;
        zero(engine, boxes, size);
        return !engine->failure.status;
    }

    __device__ auto box(int address, unsigned turn, int word) const
    {
        return cuda::atomic_ref<uint64_t, cuda::thread_scope_device>(
            boxes[(turn % 2 * words + word) * addresses + address]);
    }

    __device__ void send(const Letter &letter, int address, unsigned turn) const
    {
        uint32_t text[words];
        memcpy(text, &letter, sizeof(text));
#pragma unroll
        for (int i = 0; i < words; i++)
            box(address, turn, i).store((uint64_t)turn << 32 | text[i], relaxed);
    }

    __device__ Letter receive(int address, unsigned turn) const
    {
        uint32_t text[words], late;
        do {
            late = 0;
#pragma unroll
            for (int i = 0; i < words; i++) {
                const uint64_t found = box(address, turn, i).load(relaxed);
                text[i] = (uint32_t)found;
                late |= (uint32_t)(found >> 32) ^ turn;
            }
        } while (late);
        Letter letter;
        memcpy(&letter, text, sizeof(letter));
        return letter;
    }
};
