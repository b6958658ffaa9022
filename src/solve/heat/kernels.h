/* Integrates the chains by leapfrog, with the baths' exact Ornstein-Uhlenbeck step between the two
 * halves of a kick.
 *
 * A backend takes one window of slots through many steps at a time. Errors from the window's edges
 * spread inwards by one slot a step, so windows overlap by as many slots as they take steps.
 * Windows of whole replicas need no overlap. */
#ifndef SPATE_SOLVE_HEAT_KERNELS_H
#define SPATE_SOLVE_HEAT_KERNELS_H

#include "solve/heat/table.h"
#include "solve/loops.h"
#include "solve/random.h"

enum {
    FOR_BATHS,
    FOR_THE_START,
};

typedef struct forces {
    real step, beta, pinning;
} forces;

static forces forces_of(const spate_chain_params *params)
{
    const forces found = {(real)params->time_step, (real)params->beta,
                          (real)(params->pinning / (2 * M_PI))};
    return found;
}

SPATE_INLINE real tension_of(spate_chain_model model, forces law, real stretch)
{
    return model == SPATE_CHAIN_FPU_BETA ? stretch + law.beta * stretch * (stretch * stretch)
                                         : stretch;
}

SPATE_INLINE real force_at(spate_chain_model model, forces law, real q, real left, real right)
{
    return model == SPATE_CHAIN_FRENKEL_KONTOROVA ? right - left - law.pinning * sine_of_turns(q)
                                                  : right - left;
}

/* Averages the squared velocity before and after the bath's step. Either alone is biased by the
 * heat that the bath exchanges. */
SPATE_INLINE real temperature_of(forces law, real before, real after, real force)
{
    const real entering = before + law.step / 2 * force, leaving = after - law.step / 2 * force;
    return (entering * entering + leaving * leaving) / 2;
}

/* The mean of the power that comes from the left and that goes to the right. */
SPATE_INLINE real flux_of(real before, real after, real left, real right)
{
    return (before + after) * (left + right) * (real)-0.25;
}

/* A slot's velocity becomes `keep` times itself, plus `kick` times the force, plus any noise. */
typedef struct slot_update {
    real keep, kick;
    int bath; /* or -1 */
} slot_update;

/* -1 for a wall. */
SPATE_INLINE int particle_in(const spate_chains *chains, int slot)
{
    const int particle = slot % chains->stride - SPATE_CHAIN_FIRST_SLOT;
    return particle >= 0 && particle < chains->params.particles ? particle : -1;
}

SPATE_INLINE slot_update slot_update_of(const spate_chains *chains, int slot)
{
    const int particle = particle_in(chains, slot);
    const double step = chains->params.time_step;
    const slot_update wall = {0, 0, -1}, free = {1, (real)step, -1};
    const slot_update bathed = {(real)chains->damping, (real)((1 + chains->damping) / 2 * step),
                                slot / chains->stride * 2 + (particle > 0)};
    return particle < 0                                                ? wall
           : particle == 0 || particle == chains->params.particles - 1 ? bathed
                                                                       : free;
}

SPATE_INLINE const real *noise_for(const spate_chains *chains, int round, int bath)
{
    return (const real *)chains->noise +
           ((ptrdiff_t)round * 2 * chains->params.replicas + bath) * SPATE_CHAIN_ROUND;
}

/* One pass over all the slots. Window i owns the slots from i * owned on, and also reads `overlap`
 * slots on each side. It treats the slots beyond those as walls. */
typedef struct pass {
    int owned, overlap, windows;
    int first_round, rounds;
} pass;

static pass pass_of(const spate_chains *chains, int overlap_rounds, int first_round, int rounds)
{
    const bool fits = chains->stride <= WINDOW_SLOTS;
    const int overlap = fits ? 0 : spate_min(overlap_rounds, rounds) * SPATE_CHAIN_ROUND;
    const int owned =
        fits ? WINDOW_SLOTS / chains->stride * chains->stride : WINDOW_SLOTS - 2 * overlap;
    const pass plan = {owned, overlap, spate_divide_up(chains->slots, owned), first_round,
                       fits ? rounds : overlap / SPATE_CHAIN_ROUND};
    return plan;
}

/* Each backend defines this and WINDOW_SLOTS. It runs one pass of at most `rounds`, from the state
 * into its spare, and returns the rounds that it ran. */
static int run_pass(spate_solver *solver, const spate_chains *chains, int first_round, int rounds);

static void make_noise(spate_solver *solver, const spate_chains *chains, int64_t first_round,
                       int rounds)
{
    const spate_chain_params params = chains->params;
    const double share = 1 - chains->damping * chains->damping;
    const real left = (real)sqrt(share * params.t_left), right = (real)sqrt(share * params.t_right);
    const int quartets = 2 * params.replicas * SPATE_CHAIN_ROUND / 4;
    real *noise = (real *)chains->noise;
    FOR_GRID(solver, quartets, rounds, quartet, round, {
        const uint64_t when = (uint64_t)(first_round + round);
        const words counter = {(uint32_t)quartet, (uint32_t)when, (uint32_t)(when >> 32), 0};
        const words drawn = philox(counter, (uint32_t)params.seed, FOR_BATHS);
        const real deviation = quartet & (SPATE_CHAIN_ROUND / 4) ? right : left;
        real *four = noise + 4 * ((ptrdiff_t)round * quartets + quartet);
        put_gaussians(four, drawn.a, drawn.b, deviation);
        put_gaussians(four + 2, drawn.c, drawn.d, deviation);
    });
}

static void run_chains(spate_solver *solver, spate_chains *chains, int64_t first_round, int rounds)
{
    make_noise(solver, chains, first_round, rounds);
    for (int done = 0; done < rounds;) {
        done += run_pass(solver, chains, done, rounds - done);
        const spate_chains before = *chains;
        chains->q = before.next_q;
        chains->v = before.next_v;
        chains->next_q = before.q;
        chains->next_v = before.v;
    }
}

/* The springs start relaxed, so the velocities get twice the thermal energy. */
static void start_chains(spate_solver *solver, const spate_chains *given)
{
    const spate_chains chains = *given;
    const spate_chain_params params = chains.params;
    FOR_EACH(solver, chains.slots, slot, {
        const int particle = particle_in(&chains, (int)slot);
        const double along = (particle + 0.5) / params.particles;
        const words counter = {(uint32_t)particle, (uint32_t)(slot / chains.stride), 0, 0};
        const words drawn = philox(counter, (uint32_t)params.seed, FOR_THE_START);
        real pair[2] = {0};
        if (particle >= 0)
            put_gaussians(
                pair, drawn.a, drawn.b,
                (real)sqrt(2 * (params.t_left + along * (params.t_right - params.t_left))));
        ((real *)chains.v)[slot] = pair[0];
    });
}

SPATE_INLINE double spring_energy(const spate_chain_params *params, double stretch)
{
    const double square = stretch * stretch;
    return square / 2 +
           (params->model == SPATE_CHAIN_FPU_BETA ? params->beta * square * square / 4 : 0);
}

static void total_energy(spate_solver *solver, const spate_chains *given, double *energy)
{
    const spate_chains chains = *given;
    const spate_chain_model model = chains.params.model;
    const forces law = forces_of(&chains.params);
    const real *q = (const real *)chains.q;
    SUM_EACH(solver, chains.slots, slot, energy, {
        const real right = (slot + 1 < chains.slots ? q[slot + 1] : 0) - q[slot];
        sum += spring_energy(&chains.params, right);
        if (particle_in(&chains, (int)slot) >= 0) {
            const real force =
                force_at(model, law, q[slot], tension_of(model, law, q[slot] - q[slot - 1]),
                         tension_of(model, law, right));
            const double sine = sine_of_turns(q[slot] / 2);
            const double velocity = ((const real *)chains.v)[slot] + law.step / 2 * force;
            sum += velocity * velocity / 2;
            sum += model == SPATE_CHAIN_FRENKEL_KONTOROVA ? law.pinning * sine * sine / M_PI : 0;
        }
    });
}

const spate_chain_kernels SPATE_KERNELS(chain) = {start_chains, run_chains, total_energy};

#endif
