/* Heat conduction along a chain of particles, with fixed ends and a Langevin bath on the first and
 * the last. The mass, the spring and Boltzmann's constant are 1. */
#ifndef SPATE_CHAIN_H
#define SPATE_CHAIN_H

#include <spate/core.h>

typedef enum spate_chain_model {
    SPATE_CHAIN_HARMONIC = 0, /* a spring stretched by r holds r^2 / 2 */
    SPATE_CHAIN_FPU_BETA,     /* and beta r^4 / 4 */
    /* Harmonic, and a particle at q holds pinning (1 - cos 2 pi q) / (2 pi)^2. */
    SPATE_CHAIN_FRENKEL_KONTOROVA,
} spate_chain_model;

typedef enum spate_chain_precision {
    SPATE_CHAIN_PRECISION_AUTO = 0, /* single up to 32,768 particles */
    SPATE_CHAIN_PRECISION_SINGLE,
    SPATE_CHAIN_PRECISION_DOUBLE,
} spate_chain_precision;

typedef struct spate_chain_params {
    uint32_t struct_size;
    /* Default: SPATE_CHAIN_HARMONIC. */
    spate_chain_model model;
    /* Default: SPATE_CHAIN_PRECISION_AUTO. */
    spate_chain_precision precision;
    /* 2 or more. Default: 32. */
    int particles;
    /* Independent chains. Default: 0, enough for 16,384 particles in all, and at most 512. */
    int replicas;
    /* 0 or more. Default: 1. */
    int seed;
    /* The baths' temperatures. Defaults: 1.2 and 0.8. */
    double t_left, t_right;
    /* 0 turns the baths off. Default: 1. */
    double friction;
    /* Defaults: 1 and 5. */
    double beta, pinning;
    /* Default: SPATE_AUTO, a tenth of a radian of the fastest mode. */
    double time_step;
    /* The time before measuring. Default: SPATE_AUTO, a quarter of run_time. */
    double warm_up;
    /* The time that is measured. Default: 20,000. */
    double run_time;
} spate_chain_params;

static inline spate_chain_params spate_chain_defaults(void)
{
    const spate_chain_params params = {
        sizeof(params),
        SPATE_CHAIN_HARMONIC,
        SPATE_CHAIN_PRECISION_AUTO,
        32,
        0,
        1,
        1.2,
        0.8,
        1,
        1,
        5,
        SPATE_AUTO,
        SPATE_AUTO,
        20000,
    };
    return params;
}

/* A mean and its standard error. Both are NaN until there is enough to tell. */
typedef struct spate_estimate {
    double mean, error;
} spate_estimate;

/* Later versions may append fields. */
typedef struct spate_chain_report {
    int64_t steps, total_steps;
    double time_step;
    int replicas;
    int is_unsteady;             /* the run had not settled, so no estimate holds */
    int is_coarse;               /* time_step is long enough to bias the flux by a per cent */
    double first_energy, energy; /* of a particle, on average */
    spate_estimate flux;         /* to the right */
    spate_estimate conductivity; /* flux particles / (t_left - t_right); NaN if they are equal */
    /* If it is unsteady, a warm_up that should be enough; otherwise 0. */
    double needed_warm_up;
} spate_chain_report;

/* Destroy it before its context. */
typedef struct spate_chain spate_chain;

/* params may be NULL. */
SPATE_API spate_status spate_chain_create(spate_chain **chain, spate_context *context,
                                          const spate_chain_params *params, spate_error *error);
SPATE_API void spate_chain_destroy(spate_chain *chain);

/* Takes a batch of steps, of under a second, unless the report's steps have reached its total. */
SPATE_API spate_status spate_chain_advance(spate_chain *chain, spate_error *error);

/* Valid as long as the object. */
SPATE_API const spate_chain_report *spate_chain_describe(const spate_chain *chain);

/* One estimate for each particle. Either may be NULL. */
SPATE_API spate_status spate_chain_read(const spate_chain *chain, spate_estimate *temperatures,
                                        spate_estimate *fluxes, spate_error *error);

/* A checkpoint appears whole or not at all. Resuming needs the same parameters. */
SPATE_API spate_status spate_chain_save(spate_chain *chain, const char *path, spate_error *error);
SPATE_API spate_status spate_chain_resume(spate_chain *chain, const char *path, spate_error *error);

#endif
