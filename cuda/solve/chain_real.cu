/* The chains on the GPU. A block keeps one window in registers.
 *
 * A step needs one shuffle and no barrier. Warps overlap by one round's worth of slots, as windows
 * do, and exchange halos through shared memory between rounds. If every window has its own
 * multiprocessor, the windows also exchange halos within the launch. */
#include <cuda_pipeline.h>

#include "halo_exchange.cuh"
#include "solve/heat/table.h"

constexpr int chain_warps = 4, chain_threads = 32 * chain_warps, group_slots = SPATE_CHAIN_GROUP;
constexpr int end_lanes = SPATE_CHAIN_ROUND / group_slots, inner_lanes = 32 - 2 * end_lanes;
constexpr int WINDOW_SLOTS = chain_warps * inner_lanes * group_slots;
constexpr int fewest_overlap_rounds = 4, most_overlap_rounds = 24;

#include "solve/heat/kernels.h"

template <int count>
struct alignas(16) Reals {
    real at[count];
};

using Group = Reals<group_slots>;
using Noise = Reals<SPATE_CHAIN_ROUND>;

struct Motion {
    Group q, v;
};

struct Particles : Motion {
    Group keep, kick, is_bathed, temperatures, fluxes;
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

/* A thread's shared memory. The padding keeps a warp's in different banks. */
struct Staging {
    Motion motion;
    Noise noise;
    char padding[16];
};

/* Prefetches a bath's noise into shared memory, two rounds ahead. A plain load would stall the
 * shuffles, and so the whole chain. */
struct NoiseFeed {
    const real *next;
    int step, rounds;

    __device__ void fetch(Staging *staging)
    {
#pragma unroll
        for (int done = 0; done < sizeof(Noise); done += 16)
            if (rounds > 0)
                __pipeline_memcpy_async((char *)&staging->noise + done, (const char *)next + done,
                                        16);
        __pipeline_commit();
        next += step;
        rounds--;
    }

    __device__ Noise take(Staging *staging)
    {
        __pipeline_wait_prior(1);
        const Noise noise = staging->noise;
        fetch(staging);
        return noise;
    }
};

/* Launch bounds of one block let the compiler spend registers on starting each shuffle early. */
template <spate_chain_model model>
static __global__ __launch_bounds__(chain_threads, 1) void chain_kernel(
    const __grid_constant__ spate_chains chains, pass plan, forces law, HaloExchange<Motion> halo)
{
    __shared__ Staging stagings[2][chain_threads];
    const int thread = threadIdx.x, lane = thread % 32;
    const int own_from = blockIdx.x * plan.owned, own_to = min(own_from + plan.owned, chains.slots);
    const int slot =
        own_from - plan.overlap + (thread / 32 * inner_lanes + lane - end_lanes) * group_slots;
    const int group = slot / group_slots;
    const bool is_seen =
        slot >= max(own_from - plan.overlap, 0) && slot < min(own_to + plan.overlap, chains.slots);
    const bool is_ours = slot >= own_from && slot < own_to;
    /* For a halo lane, the thread in the next warp that owns the same slots. */
    const int twin = thread + 2 * end_lanes * ((lane >= 32 - end_lanes) - (lane < end_lanes));
    const int to_twin = twin >= 0 && twin < chain_threads ? twin - thread : 0;
    const bool is_owner = is_ours && twin == thread;

    Particles own = {};
    Motion &motion = own;
    int bath = -1;
#pragma unroll
    for (int i = 0; i < group_slots; i++) {
        const slot_update part =
            is_seen ? slot_update_of(&chains, slot + i) : slot_update{0, 0, -1};
        own.kick.at[i] = part.kick;
        own.keep.at[i] = part.keep;
        own.is_bathed.at[i] = part.bath >= 0;
        bath = max(bath, part.bath);
    }
    NoiseFeed feed = {noise_for(&chains, plan.first_round, bath),
                      int(noise_for(&chains, 1, 0) - noise_for(&chains, 0, 0)),
                      bath >= 0 ? plan.rounds : 0};
    Staging *staging = &stagings[0][thread], *other_staging = &stagings[1][thread];
    staging->noise = other_staging->noise = {};

    begin_kernel();
    feed.fetch(other_staging);
    feed.fetch(staging);
    if (is_seen)
        motion = {((Group *)chains.q)[group], ((Group *)chains.v)[group]};
    Noise noise = feed.take(other_staging);
    const int span = plan.overlap ? plan.overlap / SPATE_CHAIN_ROUND : plan.rounds;
    for (int left = plan.rounds, exchange = 1;; left -= span, exchange++) {
#pragma unroll 1
        for (int rounds = min(span, left); rounds > 0; rounds--) {
            run_round<model>(own, law, noise);
            staging->motion = motion;
            __syncthreads();
            motion = staging[to_twin].motion;
            noise = feed.take(staging);
            cuda::std::swap(staging, other_staging);
        }
        if (left <= span)
            break;
        if (is_owner)
            halo.send(motion, group, exchange);
        __syncwarp();
        if (is_seen && !is_ours)
            motion = halo.receive(group, exchange);
        __syncwarp();
    }

    if (is_owner) {
        ((Group *)chains.next_q)[group] = own.q;
        ((Group *)chains.next_v)[group] = own.v;
        /* Each slot has one owner. The atomics only avoid waiting for a load. */
#pragma unroll
        for (int i = 0; i < group_slots; i++) {
            atomicAdd(&chains.temperatures[slot + i], own.temperatures.at[i]);
            atomicAdd(&chains.fluxes[slot + i], own.fluxes.at[i]);
        }
    }
}

static int run_pass(spate_solver *solver, const spate_chains *chains, int first_round, int rounds)
{
    /* A short chain leaves the GPU idle, so it can afford the widest overlaps. */
    const spate_cuda *cuda = solver->context->cuda;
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
    HaloExchange<Motion> halo = {};
    if (plan.windows > cuda->multiprocessors) {
        start(solver, kernel, plan.windows, chain_threads, *chains, plan, law, halo);
        return plan.rounds;
    }
    /* Launch cooperatively even with no halos: an early launch (see begin_kernel()) would crowd the
     * windows onto the first free multiprocessors. */
    const bool exchanges_halos = plan.rounds < rounds;
    plan.rounds = rounds;
    void *arguments[] = {(void *)chains, &plan, &law, &halo};
    if (!exchanges_halos || halo.open(solver, chains->slots / group_slots))
        check_cuda(solver, cudaLaunchCooperativeKernel(kernel, plan.windows, chain_threads,
                                                       arguments, 0, cuda->compute));
    return rounds;
}
