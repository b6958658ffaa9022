/* A block takes a window of the chains, and keeps it in registers.
 *
 * A step waits for one shuffle and no barrier: warps overlap as windows do, by a round's worth of
 * slots, and mend their ends through shared memory between rounds. */
#pragma once

#include "loops.cuh"

#ifndef CHAIN_WARPS
#define CHAIN_WARPS 8
#endif
#ifndef CHAIN_OVERLAP
#define CHAIN_OVERLAP 48
#endif
constexpr int chain_warps = CHAIN_WARPS, group_slots = SPATE_CHAIN_GROUP;
constexpr int end_lanes = SPATE_CHAIN_ROUND / group_slots, inner_lanes = 32 - 2 * end_lanes;
constexpr int WINDOW_SLOTS = chain_warps * inner_lanes * group_slots;
constexpr int OVERLAP_ROUNDS = CHAIN_OVERLAP; /* which leaves a window 128 slots of its own */

#include "solve/kernels/chain.h"

template <int count>
struct alignas(16) Reals {
    real at[count];
};

using Group = Reals<group_slots>;
using Noise = Reals<SPATE_CHAIN_ROUND>;

struct Particles {
    Group q, v, keep, kick, is_bathed, temperatures, fluxes;
};

/* `is_free` if no slot of the warp is a wall or in a bath. */
template <spate_chain_model model, bool is_free>
static __device__ __forceinline__ void run_round(Particles &own, forces law, const Noise &noise)
{
#pragma unroll
    for (int step = 0; step < SPATE_CHAIN_ROUND; step++) {
        real *q = own.q.at, tensions[group_slots + 1];
        const real before_first = __shfl_up_sync(~0u, q[group_slots - 1], 1);
        const real after_last = __shfl_down_sync(~0u, q[0], 1);
#pragma unroll
        for (int i = 0; i <= group_slots; i++)
            tensions[i] = tension_of(
                model, law, (i < group_slots ? q[i] : after_last) - (i ? q[i - 1] : before_first));
#pragma unroll
        for (int i = 0; i < group_slots; i++) {
            const real force = force_at(model, law, q[i], tensions[i], tensions[i + 1]);
            const real before = own.v.at[i];
            const real after =
                is_free ? fma(law.step, force, before)
                        : fma(own.kick.at[i], force,
                              fma(own.keep.at[i], before, own.is_bathed.at[i] * noise.at[step]));
            if (step + 1 == SPATE_CHAIN_ROUND) {
                own.temperatures.at[i] += temperature_of(law, before, after, force);
                own.fluxes.at[i] += flux_of(before, after, tensions[i], tensions[i + 1]);
            }
            own.v.at[i] = after;
            q[i] = fma(law.step, after, q[i]);
        }
    }
}

template <spate_chain_model model>
static __global__ __launch_bounds__(32 * chain_warps) void chain_kernel(
    const __grid_constant__ spate_chains chains, pass plan, forces law)
{
    constexpr int groups = chain_warps * inner_lanes + 2 * end_lanes;
    __shared__ Group shared_q[2][groups], shared_v[2][groups];
    const int lane = threadIdx.x % 32, group = threadIdx.x / 32 * inner_lanes + lane;
    const int own_from = blockIdx.x * plan.owned, own_to = min(own_from + plan.owned, chains.slots);
    const int slot = own_from - plan.overlap + (group - end_lanes) * group_slots;
    const bool is_inner = lane >= end_lanes && lane < 32 - end_lanes;
    const bool is_seen =
        slot >= max(own_from - plan.overlap, 0) && slot < min(own_to + plan.overlap, chains.slots);

    Particles own = {};
    int bath = -1;
    bool is_free = true;
#pragma unroll
    for (int i = 0; i < group_slots; i++) {
        const role part = is_seen ? role_of(&chains, slot + i) : role{0, 0, -1};
        own.keep.at[i] = part.keep;
        own.kick.at[i] = part.kick;
        own.is_bathed.at[i] = part.bath >= 0;
        bath = max(bath, part.bath);
        /* What becomes of the slots past an overlap never reaches those within it. */
        is_free &= is_seen ? part.keep == 1 && part.bath < 0
                           : plan.overlap && slot >= 0 && slot < chains.slots;
    }
    is_free = __all_sync(~0u, is_free);

    begin_kernel();
    Noise noise = {};
    if (is_seen) {
        own.q = *(const Group *)((const real *)chains.q + slot);
        own.v = *(const Group *)((const real *)chains.v + slot);
    }
    if (bath >= 0)
        noise = *(const Noise *)noise_for(&chains, plan.first_round, bath);
    for (int round = 0; round < plan.rounds; round++) {
        if (is_free) {
            run_round<model, true>(own, law, noise);
        } else {
            Noise next = {};
            if (bath >= 0 && round + 1 < plan.rounds)
                next = *(const Noise *)noise_for(&chains, plan.first_round + round + 1, bath);
            run_round<model, false>(own, law, noise);
            noise = next;
        }
        if (is_inner) {
            shared_q[round % 2][group] = own.q;
            shared_v[round % 2][group] = own.v;
        }
        __syncthreads();
        if (!is_inner && group >= end_lanes && group < groups - end_lanes) {
            own.q = shared_q[round % 2][group];
            own.v = shared_v[round % 2][group];
        }
    }

    if (is_inner && slot >= own_from && slot < own_to) {
        *(Group *)((real *)chains.next_q + slot) = own.q;
        *(Group *)((real *)chains.next_v + slot) = own.v;
        /* A slot has one owner: these only spare the wait for a load. */
#pragma unroll
        for (int i = 0; i < group_slots; i++) {
            atomicAdd(&chains.temperatures[slot + i], own.temperatures.at[i]);
            atomicAdd(&chains.fluxes[slot + i], own.fluxes.at[i]);
        }
    }
}

static void run_windows(spate_engine *engine, const spate_chains *chains, pass plan)
{
    const spate_chain_model model = chains->params.model;
    start(engine,
          model == SPATE_CHAIN_HARMONIC   ? chain_kernel<SPATE_CHAIN_HARMONIC>
          : model == SPATE_CHAIN_FPU_BETA ? chain_kernel<SPATE_CHAIN_FPU_BETA>
                                          : chain_kernel<SPATE_CHAIN_FRENKEL_KONTOROVA>,
          plan.windows, 32 * chain_warps, *chains, plan, forces_of(&chains->params));
}
