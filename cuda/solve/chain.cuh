/* A block takes a window of the chains, and keeps it in registers.
 *
 * A step waits for one shuffle and no barrier: warps overlap as windows do, by a round's worth of
 * slots, and mend their ends through shared memory between rounds. If every window has
 * a multiprocessor, they mend theirs in the same launch, through global memory. */
#pragma once

#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include "loops.cuh"

constexpr int chain_warps = 4, group_slots = SPATE_CHAIN_GROUP;
constexpr int end_lanes = SPATE_CHAIN_ROUND / group_slots, inner_lanes = 32 - 2 * end_lanes;
constexpr int WINDOW_SLOTS = chain_warps * inner_lanes * group_slots;
constexpr int chain_threads = 32 * chain_warps, noise_ahead = sizeof(double) / sizeof(real) * 2;
constexpr int fewest_overlap_rounds = 4, most_overlap_rounds = 24;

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

template <spate_chain_model model>
static __device__ __forceinline__ void run_round(Particles &own, forces law, const Noise noise)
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
                fma(own.kick.at[i], force,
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

/* A plain load would hold up the shuffles, and with them the whole line. */
static __device__ __forceinline__ void fetch_noise(Noise *to, const real *from)
{
    for (int done = 0; from && done < sizeof(Noise); done += 16)
        __pipeline_memcpy_async((char *)to + done, (const char *)from + done, 16);
    __pipeline_commit();
}

template <spate_chain_model model>
static __global__
__launch_bounds__(chain_threads) void chain_kernel(const __grid_constant__ spate_chains chains,
                                                   pass plan, forces law)
{
    __shared__ Group shared_q[2][chain_threads], shared_v[2][chain_threads];
    __shared__ Noise noises[noise_ahead][chain_threads];
    const int thread = threadIdx.x, lane = thread % 32;
    const int own_from = blockIdx.x * plan.owned, own_to = min(own_from + plan.owned, chains.slots);
    const int slot =
        own_from - plan.overlap + (thread / 32 * inner_lanes + lane - end_lanes) * group_slots;
    const bool is_seen =
        slot >= max(own_from - plan.overlap, 0) && slot < min(own_to + plan.overlap, chains.slots);
    /* The thread that has these slots away from its warp's ends. */
    const int twin = thread + 2 * end_lanes * ((lane >= 32 - end_lanes) - (lane < end_lanes));
    const int source = twin >= 0 && twin < chain_threads ? twin : thread;
    const bool is_owned = twin == thread && slot >= own_from && slot < own_to;

    Particles own = {};
    int bath = -1;
#pragma unroll
    for (int i = 0; i < group_slots; i++) {
        const role part = is_seen ? role_of(&chains, slot + i) : role{0, 0, -1};
        own.keep.at[i] = part.keep;
        own.kick.at[i] = part.kick;
        own.is_bathed.at[i] = part.bath >= 0;
        bath = max(bath, part.bath);
    }
    const auto fetch = [&](unsigned round) {
        const real *noise = noise_for(&chains, plan.first_round + round, bath);
        fetch_noise(&noises[round % noise_ahead][thread],
                    bath >= 0 && round < plan.rounds ? noise : nullptr);
    };
    const auto state = [&](void *first, void *spare, bool is_spare) {
        return (Group *)((real *)(is_spare ? spare : first) + slot);
    };

    begin_kernel();
    for (int round = 0; round < noise_ahead; round++) {
        noises[round][thread] = {};
        fetch(round);
    }
    const int span = plan.overlap ? plan.overlap / SPATE_CHAIN_ROUND : plan.rounds;
    bool is_in_spare = false;
    for (unsigned round = 0; round < plan.rounds; is_in_spare = !is_in_spare) {
        if (round > 0)
            cooperative_groups::this_grid().sync();
        own.q = is_seen ? *state(chains.q, chains.next_q, is_in_spare) : Group{};
        own.v = is_seen ? *state(chains.v, chains.next_v, is_in_spare) : Group{};
        for (const int end = min(round + span, plan.rounds); round < end; round++) {
            __pipeline_wait_prior(noise_ahead - 1);
            run_round<model>(own, law, noises[round % noise_ahead][thread]);
            shared_q[round % 2][thread] = own.q;
            shared_v[round % 2][thread] = own.v;
            __syncthreads();
            own.q = shared_q[round % 2][source];
            own.v = shared_v[round % 2][source];
            fetch(round + noise_ahead);
        }
        if (is_owned) {
            *state(chains.q, chains.next_q, !is_in_spare) = own.q;
            *state(chains.v, chains.next_v, !is_in_spare) = own.v;
        }
    }

    if (is_owned) {
        /* A slot has one owner: these only spare the wait for a load. */
#pragma unroll
        for (int i = 0; i < group_slots; i++) {
            atomicAdd(&chains.temperatures[slot + i], own.temperatures.at[i]);
            atomicAdd(&chains.fluxes[slot + i], own.fluxes.at[i]);
        }
    }
}

static int run_pass(spate_engine *engine, const spate_chains *chains, int first_round, int rounds)
{
    /* A short chain leaves the GPU idle, so it can afford the widest overlaps. */
    const spate_cuda *cuda = engine->context->cuda;
    const int spare = WINDOW_SLOTS - spate_divide_up(chains->slots, cuda->multiprocessors);
    const int span =
        spate_clamp(spare / 2 / SPATE_CHAIN_ROUND, fewest_overlap_rounds, most_overlap_rounds);
    pass plan = pass_of(chains, span, first_round, rounds);
    const spate_chain_model model = chains->params.model;
    const auto kernel = model == SPATE_CHAIN_HARMONIC ? chain_kernel<SPATE_CHAIN_HARMONIC>
                        : model == SPATE_CHAIN_FPU_BETA
                            ? chain_kernel<SPATE_CHAIN_FPU_BETA>
                            : chain_kernel<SPATE_CHAIN_FRENKEL_KONTOROVA>;
    forces law = forces_of(&chains->params);
    if (plan.rounds == rounds || plan.windows > cuda->multiprocessors) {
        start(engine, kernel, plan.windows, chain_threads, *chains, plan, law);
        return plan.rounds;
    }
    /* An odd number of spans ends in the spare. */
    plan.rounds = spate_min(((spate_divide_up(rounds, span) - 1) | 1) * span, rounds);
    void *arguments[] = {(void *)chains, &plan, &law};
    note(engine, cudaLaunchCooperativeKernel(kernel, plan.windows, chain_threads, arguments, 0,
                                             cuda->compute));
    return plan.rounds;
}
