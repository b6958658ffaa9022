/* A run is a warm-up and then some blocks. Each replica's mean over each block is one observation,
 * and the errors come from their scatter. */
#include <stdlib.h>

#include "solve/checkpoint.h"
#include "solve/heat/options.h"
#include "solve/heat/table.h"

enum {
    FEWEST_OBSERVATIONS = 32,
    /* Limits on a batch: its rounds, its noise samples, and its slots times its steps. */
    MOST_ROUNDS = 3072,
    MOST_NOISE = 1 << 21,
    MOST_WORK = 1 << 29,
    UNSTEADY_ERRORS = 5,
};

/* The fraction of the initial transient that may remain, averaged over the measured time. The
 * transient is up to an eighth of the temperature, so this is about one standard error of a usual
 * run. */
#define MOST_TRANSIENT 0.07
/* In relaxation times. The estimate of one is good to a quarter. */
#define ADVISED_WARM_UP 5

/* Welford's running mean, and sum of squared deviations. */
typedef struct tally {
    double mean, squares;
} tally;

/* Two tallies for each particle follow these: its temperature and its flux. */
enum {
    TALLY_FLUX,
    TALLY_IMBALANCE,
    TALLY_PARTICLES,
};

struct spate_chain {
    spate_solver solver;
    const spate_chain_kernels *kernels;
    spate_chains chains;
    spate_chain_report report;
    bool has_failed;
    int batch_rounds, blocks;
    int64_t warm_rounds, block_rounds;
    tally *tallies;
    double *sums; /* the host's copy of a block's */
    double *energy;
};

static size_t tallies_size(const spate_chain *self)
{
    return sizeof(tally) * (TALLY_PARTICLES + 2 * (size_t)self->chains.params.particles);
}

static size_t sums_size(const spate_chain *self)
{
    return 2 * sizeof(double) * (size_t)self->chains.slots;
}

static int64_t observations(const spate_chain *self)
{
    const int64_t measured = self->report.steps / SPATE_CHAIN_ROUND - self->warm_rounds;
    return measured > 0 ? measured / self->block_rounds * self->chains.params.replicas : 0;
}

static void observe(tally *self, double value, int64_t count)
{
    const double deviation = value - self->mean;
    self->mean += deviation / (double)count;
    self->squares += deviation * (value - self->mean);
}

static spate_estimate estimate_of(const spate_chain *self, size_t index)
{
    const double count = (double)observations(self);
    const tally *seen = &self->tallies[index];
    return count > 1 ? (spate_estimate){seen->mean, sqrt(seen->squares / (count - 1) / count)}
                     : (spate_estimate){NAN, NAN};
}

/* The decay time of the slowest thermal mode, N / (pi^2 conductance). The conductance comes from
 * the flux's fluctuations (Green and Kubo), because the mean flux is meaningless until the chain is
 * steady. */
static double relaxation_time(const spate_chain *self)
{
    const int n = self->chains.params.particles;
    double squares = 0;
    for (int i = 0; i < n; i++)
        squares += pow(self->tallies[TALLY_PARTICLES + 2 * i].mean, 2) / n;
    const double block_time =
        (double)self->block_rounds * SPATE_CHAIN_ROUND * self->report.time_step;
    const double variance = self->tallies[TALLY_FLUX].squares / (double)(observations(self) - 1);
    return n / (M_PI * M_PI * variance * block_time / (2 * squares));
}

/* The warm-up to advise, or 0 if the chain is steady. A drift may be too small or too slow to see
 * within a run, so this also compares the warm-up with the relaxation time. */
static double needed_warm_up(const spate_chain *self)
{
    const spate_chain_params *params = &self->chains.params;
    const double relaxation = relaxation_time(self);
    if (observations(self) < FEWEST_OBSERVATIONS || params->friction == 0 || !isfinite(relaxation))
        return 0;
    const double transient = exp(-params->warm_up / relaxation) *
                             -expm1(-params->run_time / relaxation) * relaxation / params->run_time;
    const spate_estimate imbalance = estimate_of(self, TALLY_IMBALANCE);
    if (transient <= MOST_TRANSIENT && fabs(imbalance.mean) <= UNSTEADY_ERRORS * imbalance.error)
        return 0;
    return fmax(ADVISED_WARM_UP * relaxation, 2 * (params->warm_up + params->run_time));
}

static void update_report(spate_chain *self)
{
    const spate_chain_params *params = &self->chains.params;
    const spate_estimate flux = estimate_of(self, TALLY_FLUX);
    const double length = params->t_left == params->t_right
                              ? NAN
                              : params->particles / (params->t_left - params->t_right);
    self->report.flux = flux;
    self->report.conductivity = (spate_estimate){flux.mean * length, flux.error * fabs(length)};
    self->report.needed_warm_up = needed_warm_up(self);
    self->report.is_unsteady = self->report.needed_warm_up > 0;
}

static void observe_block(spate_chain *self)
{
    const spate_chains *chains = &self->chains;
    const int n = chains->params.particles;
    spate_solver_copy(&self->solver, self->sums, chains->temperatures, sums_size(self));
    int64_t count = observations(self) - chains->params.replicas;
    for (int slot = SPATE_CHAIN_FIRST_SLOT; slot < chains->slots; slot += chains->stride) {
        double total = 0, imbalance = 0;
        count++;
        for (int i = 0; i < n; i++) {
            /* No power crosses a wall's spring, so an end particle's mean of its two sides is half
             * the flux. */
            const double flux = self->sums[chains->slots + slot + i] / (double)self->block_rounds *
                                (i == 0 || i == n - 1 ? 2 : 1);
            observe(&self->tallies[TALLY_PARTICLES + 2 * i],
                    self->sums[slot + i] / (double)self->block_rounds, count);
            observe(&self->tallies[TALLY_PARTICLES + 2 * i + 1], flux, count);
            total += flux;
            imbalance += 2 * i + 1 == n ? 0 : 2 * i < n ? flux : -flux;
        }
        observe(&self->tallies[TALLY_FLUX], total / n, count);
        observe(&self->tallies[TALLY_IMBALANCE], imbalance / n, count);
    }
    update_report(self);
}

static double total_energy(spate_chain *self)
{
    const spate_chain_params *params = &self->chains.params;
    SPATE_RUN(self, total_energy, &self->chains, self->energy);
    return spate_solver_read(&self->solver, self->energy) / params->particles / params->replicas;
}

static void schedule_run(spate_chain *self)
{
    const spate_chain_params *params = &self->chains.params;
    const double round_time = params->time_step * SPATE_CHAIN_ROUND;
    self->blocks = spate_divide_up(FEWEST_OBSERVATIONS, params->replicas);
    self->warm_rounds = llround(params->warm_up / round_time);
    self->block_rounds = llround(fmax(params->run_time / round_time / self->blocks, 1));
    self->batch_rounds =
        spate_clamp(spate_min(MOST_NOISE / 2 / params->replicas, MOST_WORK / self->chains.slots) /
                        SPATE_CHAIN_ROUND,
                    1, MOST_ROUNDS);
    self->report = (spate_chain_report){
        .total_steps = (self->warm_rounds + self->blocks * self->block_rounds) * SPATE_CHAIN_ROUND,
        .time_step = params->time_step,
        .replicas = params->replicas,
        .is_coarse = spate_chain_is_coarse(params),
    };
}

static spate_status set_up(spate_chain *self, const spate_chain_params *params, spate_error *error)
{
    spate_solver *solver = &self->solver;
    spate_chains *chains = &self->chains;
    SPATE_TRY(SPATE_FIND_REAL_KERNELS(&self->solver, chain, &self->kernels, error));
    chains->params = *params;
    chains->stride =
        (int)spate_align((size_t)params->particles + SPATE_CHAIN_FIRST_SLOT, SPATE_CHAIN_GROUP);
    chains->slots = chains->stride * params->replicas;
    chains->damping = exp(-params->friction * params->time_step);
    schedule_run(self);
    self->tallies = calloc(1, tallies_size(self));
    self->sums = malloc(sums_size(self));
    if (!self->tallies || !self->sums)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for the chains' sums");
    update_report(self);

    SPATE_TRY(spate_solver_begin(solver, NULL, 0, error));
    void **const states[] = {&chains->q, &chains->v, &chains->next_q, &chains->next_v};
    for (size_t i = 0; i < SPATE_COUNT(states); i++)
        *states[i] = spate_solver_alloc(solver, solver->real_size * (size_t)chains->slots);
    chains->noise = spate_solver_alloc(solver, solver->real_size * 2 * (size_t)params->replicas *
                                                   (size_t)self->batch_rounds * SPATE_CHAIN_ROUND);
    chains->temperatures = spate_solver_alloc(solver, sums_size(self));
    chains->fluxes = chains->temperatures ? chains->temperatures + chains->slots : NULL;
    self->energy = spate_solver_alloc(solver, sizeof(double));
    SPATE_RUN(self, start, chains);
    self->report.first_energy = self->report.energy = total_energy(self);
    return spate_solver_finish(solver, SPATE_OK, error);
}

spate_status spate_chain_create(spate_chain **chain, spate_context *context,
                                const spate_chain_params *params, spate_error *error)
{
    spate_chain_params resolved;
    if (chain)
        *chain = NULL;
    SPATE_TRY(spate_schema_import(&spate_chain_schema, &resolved, params, error));
    spate_chain_resolve(&resolved);
    const bool is_single = resolved.precision == SPATE_CHAIN_PRECISION_SINGLE;
    SPATE_CREATE(chain, context, is_single ? SPATE_TYPE_FLOAT32 : SPATE_TYPE_FLOAT64, error,
                 set_up(*chain, &resolved, error));
}

void spate_chain_destroy(spate_chain *chain)
{
    if (chain) {
        free(chain->tallies);
        free(chain->sums);
    }
    spate_solver_free(chain);
}

/* Batch boundaries are the same in every run, so a resumed run adds its sums in the same order. */
static spate_status run_batch(spate_chain *self, spate_error *error)
{
    spate_chain_report *report = &self->report;
    const int64_t done = report->steps / SPATE_CHAIN_ROUND, measured = done - self->warm_rounds;
    const int64_t left =
        measured < 0 ? -measured : self->block_rounds - measured % self->block_rounds;
    const int rounds = left < self->batch_rounds ? (int)left : self->batch_rounds;
    SPATE_RUN(self, run, &self->chains, done, rounds);
    const double energy = total_energy(self);
    if (!isfinite(energy))
        return SPATE_FAIL(error, SPATE_ERROR_CONVERGENCE,
                          "the chain became unstable: time-step is %g, and must be shorter",
                          report->time_step);
    report->energy = energy;
    report->steps += (int64_t)rounds * SPATE_CHAIN_ROUND;
    if (rounds == left && measured >= 0)
        observe_block(self);
    if (rounds == left)
        SPATE_RUN_VECTOR(&self->solver, zero, self->chains.temperatures, sums_size(self));
    return SPATE_OK;
}

spate_status spate_chain_advance(spate_chain *chain, spate_error *error)
{
    SPATE_REQUIRE_USABLE(chain, error);
    if (chain->report.steps == chain->report.total_steps)
        return SPATE_OK;
    SPATE_TRY(spate_solver_begin(&chain->solver, NULL, 0, error));
    const spate_status status = spate_solver_finish(&chain->solver, run_batch(chain, error), error);
    chain->has_failed = status != SPATE_OK;
    return status;
}

const spate_chain_report *spate_chain_describe(const spate_chain *chain)
{
    return &chain->report;
}

spate_status spate_chain_read(const spate_chain *chain, spate_estimate *temperatures,
                              spate_estimate *fluxes, spate_error *error)
{
    SPATE_REQUIRE_USABLE(chain, error);
    for (size_t i = 0; i < (size_t)chain->chains.params.particles; i++) {
        if (temperatures)
            temperatures[i] = estimate_of(chain, TALLY_PARTICLES + 2 * i);
        if (fluxes)
            fluxes[i] = estimate_of(chain, TALLY_PARTICLES + 2 * i + 1);
    }
    return SPATE_OK;
}

static spate_status particles_record(spate_checkpoint *file, const spate_chains *chains,
                                     const char *name, void *slots, size_t size, spate_error *error)
{
    return spate_checkpoint_rows(file, name, (char *)slots + size * SPATE_CHAIN_FIRST_SLOT,
                                 size * (size_t)chains->params.particles,
                                 size * (size_t)chains->stride, chains->params.replicas, error);
}

static spate_status records(void *object, spate_checkpoint *file, spate_error *error)
{
    spate_chain *self = object;
    const spate_chains *chains = &self->chains;
    spate_chain_report *report = &self->report;
    SPATE_TRY(spate_checkpoint_settings(file, &spate_chain_schema, &chains->params, NULL, error));
    self->has_failed = spate_checkpoint_resumes(file);
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "steps", report->steps, error));
    if (report->steps < 0 || report->steps > report->total_steps ||
        report->steps % SPATE_CHAIN_ROUND)
        return SPATE_FAIL_DAMAGED(error);
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "first-energy", report->first_energy, error));
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "energy", report->energy, error));
    SPATE_TRY(spate_checkpoint_host(file, "tallies", self->tallies, tallies_size(self), error));
    SPATE_TRY(particles_record(file, chains, "places", chains->q, self->solver.real_size, error));
    SPATE_TRY(
        particles_record(file, chains, "velocities", chains->v, self->solver.real_size, error));
    SPATE_TRY(particles_record(file, chains, "temperatures", chains->temperatures, sizeof(double),
                               error));
    SPATE_TRY(particles_record(file, chains, "fluxes", chains->fluxes, sizeof(double), error));
    update_report(self);
    self->has_failed = false;
    return SPATE_OK;
}

spate_status spate_chain_save(spate_chain *chain, const char *path, spate_error *error)
{
    SPATE_REQUIRE_USABLE(chain, error);
    return spate_checkpoint_save(chain, "heat", records, path, error);
}

spate_status spate_chain_resume(spate_chain *chain, const char *path, spate_error *error)
{
    SPATE_REQUIRE(chain, error, "chain is NULL");
    return spate_checkpoint_resume(chain, "heat", records, path, error);
}
