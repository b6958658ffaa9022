/* Times the simulations.
 *
 *     bench-simulate BACKEND THREADS ftm GRID CHECKPOINT       prints the seconds of a step of
 *                                                              rising-bubble-1, and its iterations
 *     bench-simulate BACKEND THREADS chain MODEL PARTICLES     of a step of one replica
 *
 * BACKEND and MODEL are the enums' numbers. */
#include <spate/solve.h>
#include <string.h>

#include "checks.h"
#include "timing.h"

/* Every backend takes the same steps. */
enum {
    WARMING_STEPS = 2,
    TIMED_STEPS = 10,
};

static void time_ftm(spate_context *context, const char *grid, const char *checkpoint)
{
    char change[64];
    snprintf(change, sizeof(change), "grid = %s", grid);
    spate_ftm_params *params = NULL;
    spate_ftm *ftm = NULL;
    check(spate_ftm_case_read(&params, "rising-bubble-1", (const char *[]){change, NULL}, &error));
    check(spate_ftm_create(&ftm, context, params, &error));
    check(spate_ftm_resume(ftm, checkpoint, &error));
    for (int i = 0; i < WARMING_STEPS; i++)
        check(spate_ftm_step(ftm, &error));
    const int64_t before = spate_ftm_describe(ftm)->iterations;
    const double start = seconds_now();
    for (int i = 0; i < TIMED_STEPS; i++)
        check(spate_ftm_step(ftm, &error));
    printf("%.9g %g\n", (seconds_now() - start) / TIMED_STEPS,
           (double)(spate_ftm_describe(ftm)->iterations - before) / TIMED_STEPS);
}

static void advance(void *chain, int calls)
{
    for (int i = 0; i < calls; i++)
        check(spate_chain_advance(chain, &error));
}

static void time_chain(spate_context *context, int model, int particles)
{
    spate_chain_params params = spate_chain_defaults();
    params.model = (spate_chain_model)model;
    params.particles = particles;
    params.replicas = 1;
    params.warm_up = 0;
    params.run_time = 1e9;
    spate_chain *chain = NULL;
    check(spate_chain_create(&chain, context, &params, &error));
    advance(chain, 1);
    const double steps = (double)spate_chain_describe(chain)->steps;
    printf("%.9g\n", median_time(advance, chain, 1) / steps);
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    require(argc == 6, "see the top of bench/simulate.c for the arguments");
    spate_context_params settings = spate_context_defaults();
    settings.backend = (spate_backend)number(argv[1]);
    settings.threads = number(argv[2]);
    spate_context *context = NULL;
    check(spate_context_create(&context, &settings, &error));
    if (strcmp(argv[3], "chain") == 0)
        time_chain(context, number(argv[4]), number(argv[5]));
    else
        time_ftm(context, argv[4], argv[5]);
    return EXIT_SUCCESS;
}
