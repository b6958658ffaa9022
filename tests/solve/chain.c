#include <spate/solve.h>
#include <unistd.h>

#include "solve/random.h"
#include "support/backend.h"

enum {
    MOST_PARTICLES = 3000,
};

typedef struct outcome {
    spate_chain_report report;
    spate_estimate temperatures[MOST_PARTICLES], fluxes[MOST_PARTICLES];
} outcome;

/* Destroys the chain. */
static outcome finish(spate_chain *chain)
{
    outcome found = {0};
    while (spate_chain_describe(chain)->steps < spate_chain_describe(chain)->total_steps)
        assert_ok(spate_chain_advance(chain, &error));
    assert_ok(spate_chain_read(chain, found.temperatures, found.fluxes, &error));
    found.report = *spate_chain_describe(chain);
    spate_chain_destroy(chain);
    return found;
}

/* Destroys the context. */
static outcome run_on(spate_context *context, const spate_chain_params *params)
{
    spate_chain *chain = NULL;
    assert_ok(spate_chain_create(&chain, context, params, &error));
    const outcome found = finish(chain);
    spate_context_destroy(context);
    return found;
}

static spate_chain_params chain_of(spate_chain_model model, int particles, int replicas,
                                   double time)
{
    spate_chain_params params = spate_chain_defaults();
    params.model = model;
    params.particles = particles;
    params.replicas = replicas;
    params.run_time = time;
    return params;
}

/* From Random123's table of known answers. */
Test(chain, the_generator_is_philox)
{
    const words zero = philox((words){0}, 0, 0);
    const words pi =
        philox((words){0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0xa4093822, 0x299f31d0);
    cr_assert(zero.a == 0x6627e8d5 && zero.b == 0xe169c58d && zero.c == 0xbc57ac4c &&
              zero.d == 0x9b00dbd8);
    cr_assert(pi.a == 0xd16cfe09 && pi.b == 0x94fdcceb && pi.c == 0x5001e420 && pi.d == 0x24126ea1);
}

/* The backends cut the line into windows at different places, so a fault at a seam shows. */
Test(chain, every_set_of_kernels_follows_the_portable_one)
{
    static const int sizes[][2] = {{2, 3},    {5, 70},   {33, 40},  {509, 2},  {893, 1},
                                   {1021, 2}, {3000, 1}, {2999, 5}, {1500, 41}};
    for (size_t i = 0; i < SPATE_COUNT(sizes); i++) {
        spate_chain_params params = chain_of(i % 3, sizes[i][0], sizes[i][1], 4);
        params.time_step = 0.02;
        params.warm_up = 9;
        params.precision = SPATE_CHAIN_PRECISION_DOUBLE;
        const outcome expected = run_on(open_reference(), &params);
        for (int variant = 0; variant < 2 * TEST_VARIANTS; variant++) {
            params.precision =
                variant % 2 ? SPATE_CHAIN_PRECISION_SINGLE : SPATE_CHAIN_PRECISION_DOUBLE;
            const outcome found = run_on(open_variant(variant / 2), &params);
            double squares = 0;
            for (int j = 0; j < params.particles; j++)
                squares += pow(found.temperatures[j].mean - expected.temperatures[j].mean, 2) +
                           pow(found.fluxes[j].mean - expected.fluxes[j].mean, 2);
            cr_assert_lt(sqrt(squares / params.particles), variant % 2 ? 0.02 : 1e-3,
                         "%d particles, variant %d: %g", params.particles, variant, squares);
        }
    }
}

Test(chain, energy_is_conserved_with_the_baths_off)
{
    for (int i = 0; i < 6; i++) {
        spate_chain_params params = chain_of(i % 3, i < 3 ? 32 : 2500, i < 3 ? 16 : 1, 200);
        params.friction = 0;
        const spate_chain_report made = run_on(open_context(test_params()), &params).report;
        cr_assert_float_eq(made.first_energy, 1, 0.15);
        cr_assert_float_eq(made.energy, made.first_energy, 2e-3, "model %d: %g from %g", i % 3,
                           made.energy, made.first_energy);
    }
}

Test(chain, equal_baths_give_equipartition_and_no_flux)
{
    for (spate_chain_model model = 0; model < 3; model++) {
        spate_chain_params params = chain_of(model, 5, 128, 300);
        params.t_left = params.t_right = 0.7;
        const outcome found = run_on(open_context(test_params()), &params);
        for (int i = 0; i < 5; i++)
            cr_assert_float_eq(found.temperatures[i].mean, 0.7, 4 * found.temperatures[i].error);
        cr_assert_lt(fabs(found.report.flux.mean), 4 * found.report.flux.error);
        cr_assert(isnan(found.report.conductivity.mean) && !found.report.is_unsteady);
    }
}

Test(chain, a_seed_repeats_on_any_number_of_threads)
{
    spate_chain_params params = chain_of(SPATE_CHAIN_FPU_BETA, 2500, 2, 20);
    double fluxes[3];
    for (int i = 0; i < 3; i++) {
        spate_context_params settings = test_params();
        settings.threads = 1 + 2 * i;
        params.seed = i / 2;
        fluxes[i] = run_on(open_context(settings), &params).report.flux.mean;
    }
    cr_assert_eq(fluxes[0], fluxes[1]);
    cr_assert_neq(fluxes[0], fluxes[2]);
}

Test(chain, a_checkpoint_resumes_to_the_bit)
{
    char path[] = "/tmp/spate-test-XXXXXX";
    close(mkstemp(path));
    spate_context *context = open_context(test_params());
    const spate_chain_params params = chain_of(SPATE_CHAIN_FRENKEL_KONTOROVA, 9, 16, 2500);
    spate_chain *whole = NULL, *resumed = NULL;
    assert_ok(spate_chain_create(&whole, context, &params, &error));
    assert_ok(spate_chain_create(&resumed, context, &params, &error));
    for (int batch = 0; batch < 4; batch++)
        assert_ok(spate_chain_advance(whole, &error));
    assert_ok(spate_chain_save(whole, path, &error));
    assert_ok(spate_chain_resume(resumed, path, &error));
    unlink(path);
    const spate_chain_report *report = spate_chain_describe(resumed);
    cr_assert(report->steps > report->total_steps / 2 && report->steps < report->total_steps);
    const outcome a = finish(whole), b = finish(resumed);
    cr_assert_arr_eq(&a, &b, sizeof(a));
    spate_context_destroy(context);
}
