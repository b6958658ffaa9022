/* Exchanges halos between the blocks of a cooperative launch. Each 32-bit word is stored together
 * with the number of its exchange, so no fence or grid-wide barrier is needed.
 *
 * Exchanges count from 1, and alternate between two sets of cells. So neighbouring blocks must both
 * send and receive in every exchange, with a block barrier between exchanges. */
#pragma once

#include <cuda/atomic>

#include "solve/loops.h"

template <class Halo>
struct HaloExchange {
    static constexpr int words = sizeof(Halo) / sizeof(uint32_t);
    static constexpr auto relaxed = cuda::memory_order_relaxed;
    uint64_t *cells; /* by set, then by word, then by address */
    int addresses;

    /* In the context's scratch memory. */
    bool open(spate_solver *solver, int count)
    {
        spate_buffer *scratch = &solver->context->scratch;
        const size_t size = sizeof(*cells) * 2 * words * count;
        if (spate_buffer_reserve(solver->context, scratch, size, &solver->failure))
            return false;
        cells = static_cast<uint64_t *>(scratch->data);
        addresses = count;
        zero(solver, cells, size);
        return !solver->failure.status;
    }

    __device__ auto cell(int address, unsigned exchange, int word) const
    {
        return cuda::atomic_ref<uint64_t, cuda::thread_scope_device>(
            cells[(exchange % 2 * words + word) * addresses + address]);
    }

    __device__ void send(const Halo &halo, int address, unsigned exchange) const
    {
        uint32_t payload[words];
        memcpy(payload, &halo, sizeof(payload));
#pragma unroll
        for (int i = 0; i < words; i++)
            cell(address, exchange, i).store((uint64_t)exchange << 32 | payload[i], relaxed);
    }

    __device__ Halo receive(int address, unsigned exchange) const
    {
        uint32_t payload[words], is_stale;
        do {
            is_stale = 0;
#pragma unroll
            for (int i = 0; i < words; i++) {
                const uint64_t found = cell(address, exchange, i).load(relaxed);
                payload[i] = (uint32_t)found;
                is_stale |= (uint32_t)(found >> 32) ^ exchange;
            }
        } while (is_stale);
        Halo halo;
        memcpy(&halo, payload, sizeof(halo));
        return halo;
    }
};
