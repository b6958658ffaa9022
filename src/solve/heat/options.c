#include "solve/heat/options.h"

enum {
    USUAL_PARTICLES = 16384, /* in all the replicas */
    MOST_USUAL_REPLICAS = 512,
    MOST_IN_SINGLE = 32768, /* in a longer chain, rounding would add heat */
};

/* The phase that the fastest mode advances in a step. Leapfrog is unstable from 2 on. */
#define USUAL_RADIANS 0.1
#define COARSE_RADIANS 0.4
#define MOST_RADIANS 2

static const char *const models[] = {"harmonic", "fpu-beta", "frenkel-kontorova", NULL};
static const char *const precisions[] = {"auto", "single", "double", NULL};

static const spate_option chain_options[] = {
    {"model", "The springs", SPATE_CHOICE(spate_chain_params, model, models)},
    {"particles", "In a chain", SPATE_INT(spate_chain_params, particles, 2, 1e7)},
    {"replicas", "Independent chains, or 0 for up to 512",
     SPATE_INT(spate_chain_params, replicas, 0, 1e6)},
    {"t-left", "The left bath's temperature", SPATE_NUMBER(spate_chain_params, t_left, 0, 1e6)},
    {"t-right", "The right bath's temperature", SPATE_NUMBER(spate_chain_params, t_right, 0, 1e6)},
    {"friction", "The baths' coupling; 0 turns them off",
     SPATE_NUMBER(spate_chain_params, friction, 0, 1e6)},
    {"beta", "For fpu-beta: the quartic term's factor",
     SPATE_NUMBER(spate_chain_params, beta, 0, 1e6), .when = "model=fpu-beta"},
    {"pinning", "For frenkel-kontorova: the stiffness of a site's well",
     SPATE_NUMBER(spate_chain_params, pinning, 0, 1e6), .when = "model=frenkel-kontorova"},
    {"time-step", "Auto is a tenth of a radian of the fastest mode",
     SPATE_NUMBER(spate_chain_params, time_step, 1e-9, 1e3)},
    {"warm-up", "The time before measuring; auto is a quarter of run-time",
     SPATE_NUMBER(spate_chain_params, warm_up, 0, 1e15)},
    {"run-time", "The time that is measured",
     SPATE_NUMBER(spate_chain_params, run_time, 1e-9, 1e15)},
    {"seed", "The same seed gives the same run", SPATE_INT(spate_chain_params, seed, 0, INT32_MAX)},
    {"precision", "The arithmetic; auto is single up to 32,768 particles",
     SPATE_CHOICE(spate_chain_params, precision, precisions)},
    {0},
};

/* A quartic spring is as stiff as a harmonic one of the same mean stretch would be. */
static double fastest_frequency(const spate_chain_params *params)
{
    const double beta = params->model == SPATE_CHAIN_FPU_BETA ? params->beta : 0;
    const double stiffness = (1 + sqrt(1 + 12 * beta * fmax(params->t_left, params->t_right))) / 2;
    return sqrt(4 * stiffness +
                (params->model == SPATE_CHAIN_FRENKEL_KONTOROVA ? params->pinning : 0));
}

static double fastest_rate(const spate_chain_params *params)
{
    return fmax(fastest_frequency(params), params->friction);
}

bool spate_chain_is_coarse(const spate_chain_params *params)
{
    return params->time_step * fastest_rate(params) > COARSE_RADIANS;
}

void spate_chain_resolve(spate_chain_params *params)
{
    if (params->precision == SPATE_CHAIN_PRECISION_AUTO)
        params->precision = params->particles <= MOST_IN_SINGLE ? SPATE_CHAIN_PRECISION_SINGLE
                                                                : SPATE_CHAIN_PRECISION_DOUBLE;
    if (params->replicas == 0)
        params->replicas = spate_clamp(USUAL_PARTICLES / params->particles, 1, MOST_USUAL_REPLICAS);
    /* Rounded to float, so that a checkpoint does not depend on libm's last digit. */
    if (params->time_step == SPATE_AUTO)
        params->time_step = (float)(USUAL_RADIANS / fastest_rate(params));
    if (params->warm_up == SPATE_AUTO)
        params->warm_up = params->run_time / 4;
}

static spate_status check_chain(const void *data, spate_error *error)
{
    spate_chain_params params = *(const spate_chain_params *)data;
    SPATE_REQUIRE(isfinite(params.t_left + params.t_right + params.friction + params.beta +
                           params.pinning + params.run_time),
                  error, "t-left, t-right, friction, beta, pinning and run-time cannot be auto");
    spate_chain_resolve(&params);
    SPATE_REQUIRE(params.time_step * fastest_frequency(&params) < MOST_RADIANS, error,
                  "time-step is %g, and must be below %.3g to be stable", params.time_step,
                  MOST_RADIANS / fastest_frequency(&params));
    if ((double)params.particles * params.replicas > SPATE_CHAIN_MAX_PARTICLES)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "%d replicas of %d particles are past the limit of %d in all",
                          params.replicas, params.particles, SPATE_CHAIN_MAX_PARTICLES);
    if ((params.warm_up + params.run_time) / params.time_step > SPATE_CHAIN_MAX_STEPS)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "warm-up and run-time are past the limit of %g steps of %g",
                          SPATE_CHAIN_MAX_STEPS, params.time_step);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(chain, run_time, chain_options, check_chain);

static const spate_option plate_options[] = {
    SPATE_PLATE_OPTIONS,
    {"time-step", "Any is stable", SPATE_NUMBER(spate_plate_params, time_step, 1e-15, 1e15)},
    {0},
};

static spate_status check_plate(const void *data, spate_error *error)
{
    const spate_plate_params *params = data;
    SPATE_REQUIRE(isfinite(params->diffusivity + params->time_step), error,
                  "diffusivity and time-step cannot be auto");
    SPATE_REQUIRE(
        params->diffusivity * params->time_step <= 1e8 &&
            params->diffusivity * params->time_step >= 1e-20,
        error,
        "diffusivity is %g, which is %g square cells in a step: it must be from 1e-20 to 1e8",
        params->diffusivity, params->diffusivity * params->time_step);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(plate, t_bottom, plate_options, check_plate);
