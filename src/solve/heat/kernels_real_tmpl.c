/* The chains on the CPU. A window stays in the first-level cache, and its slots are the vector
 * lanes. */
#include "solve/loops.h"

enum {
    WINDOW_SLOTS = 4096 / sizeof(real),
    OVERLAP_ROUNDS = WINDOW_SLOTS / 128,
    VECTOR_SLOTS = 32 / sizeof(real),
};

#include "solve/heat/kernels.h"

typedef struct chain_window {
    /* Positions alternate between the two arrays, which have walls at both ends. */
    _Alignas(32) real q[2][WINDOW_SLOTS + 2 * VECTOR_SLOTS];
    real v[WINDOW_SLOTS], keep[WINDOW_SLOTS], kick[WINDOW_SLOTS], noise[WINDOW_SLOTS];
    real temperatures[WINDOW_SLOTS], fluxes[WINDOW_SLOTS];
    int length;
    int first_bath, baths, bath_slots[WINDOW_SLOTS / 4];
} chain_window;

SPATE_INLINE void step_window(chain_window *self, spate_chain_model model, forces law, int from,
                              bool measures)
{
    const real *q = self->q[from] + VECTOR_SLOTS;
    real *next = self->q[!from] + VECTOR_SLOTS;
    const int length = self->length;
    PRAGMA(INDEPENDENT)
    for (int i = 0; i < length; i++) {
        const real left = tension_of(model, law, q[i] - q[i - 1]);
        const real right = tension_of(model, law, q[i + 1] - q[i]);
        const real force = force_at(model, law, q[i], left, right), before = self->v[i];
        const real after = self->keep[i] * before + self->noise[i] + self->kick[i] * force;
        if (measures) {
            self->temperatures[i] += temperature_of(law, before, after, force);
            self->fluxes[i] += flux_of(before, after, left, right);
        }
        self->v[i] = after;
        next[i] = q[i] + law.step * after;
    }
}

SPATE_INLINE void run_rounds(chain_window *self, const spate_chains *chains, pass plan,
                             spate_chain_model model)
{
    const forces law = forces_of(&chains->params);
    for (int round = plan.first_round; round < plan.first_round + plan.rounds; round++) {
        const real *noise = noise_for(chains, round, self->first_bath);
        for (int step = 0; step < SPATE_CHAIN_ROUND; step++) {
            for (int bath = 0; bath < self->baths; bath++)
                self->noise[self->bath_slots[bath]] = noise[bath * SPATE_CHAIN_ROUND + step];
            if (step + 1 < SPATE_CHAIN_ROUND)
                step_window(self, model, law, step % 2, false);
            else
                step_window(self, model, law, step % 2, true);
        }
    }
}

static void run_window(const spate_chains *chains, pass plan, int index)
{
    const int own = index * plan.owned, end = spate_min(own + plan.owned, chains->slots);
    const int first = spate_max(own - plan.overlap, 0);
    const int length = spate_min(end + plan.overlap, chains->slots) - first;
    chain_window self = {.length = (int)spate_align((size_t)length, VECTOR_SLOTS)};
    for (int i = 0; i < length; i++) {
        const slot_update part = slot_update_of(chains, first + i);
        self.q[0][VECTOR_SLOTS + i] = ((const real *)chains->q)[first + i];
        self.v[i] = ((const real *)chains->v)[first + i];
        self.keep[i] = part.keep;
        self.kick[i] = part.kick;
        if (part.bath >= 0) {
            self.first_bath = part.bath - self.baths;
            self.bath_slots[self.baths++] = i;
        }
    }
    if (chains->params.model == SPATE_CHAIN_HARMONIC)
        run_rounds(&self, chains, plan, SPATE_CHAIN_HARMONIC);
    else if (chains->params.model == SPATE_CHAIN_FPU_BETA)
        run_rounds(&self, chains, plan, SPATE_CHAIN_FPU_BETA);
    else
        run_rounds(&self, chains, plan, SPATE_CHAIN_FRENKEL_KONTOROVA);
    for (int slot = own; slot < end; slot++) {
        ((real *)chains->next_q)[slot] = self.q[0][VECTOR_SLOTS + slot - first];
        ((real *)chains->next_v)[slot] = self.v[slot - first];
        chains->temperatures[slot] += self.temperatures[slot - first];
        chains->fluxes[slot] += self.fluxes[slot - first];
    }
}

static int run_pass(spate_solver *solver, const spate_chains *chains, int first_round, int rounds)
{
    const pass plan = pass_of(chains, OVERLAP_ROUNDS, first_round, rounds);
    IN_PIECES(solver, plan.windows, (all - 1) * WORK_FOR_A_THREAD, NULL,
              for (int i = (int)start; i < stop; i++) run_window(chains, plan, i));
    return plan.rounds;
}
