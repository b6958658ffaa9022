#include "solve/options.h"

static const spate_option convergence_options[] = {
    {"tolerance", "The largest relative error of x, and relative residual; auto is 1e-8",
     SPATE_NUMBER(spate_convergence_params, tolerance, 0, 1)},
    {"max-iterations", "The iteration limit, or 0 for one that suits the size",
     SPATE_INT(spate_convergence_params, max_iterations, 0, 1e9)},
    {0},
};

SPATE_DEFINE_SCHEMA(convergence, cancel, convergence_options);

static const char *const methods[] = {"auto", "multigrid", "multigrid-cg", "sor", NULL};
static const char *const boundaries[] = {"dirichlet", "neumann", "periodic", NULL};

static const spate_option poisson_options[] = {
    {"method", "The solver", SPATE_CHOICE(spate_poisson_params, method, methods)},
    {"left", "The left side", SPATE_CHOICE(spate_poisson_params, sides[0], boundaries)},
    {"right", "The right side", SPATE_CHOICE(spate_poisson_params, sides[1], boundaries)},
    {"top", "The top side", SPATE_CHOICE(spate_poisson_params, sides[2], boundaries)},
    {"bottom", "The bottom side", SPATE_CHOICE(spate_poisson_params, sides[3], boundaries)},
    {"dx", "A cell's width", SPATE_NUMBER(spate_poisson_params, dx, 1e-15, 1e15)},
    {"dy", "A cell's height", SPATE_NUMBER(spate_poisson_params, dy, 1e-15, 1e15)},
    {"shift", "The factor of u itself", SPATE_NUMBER(spate_poisson_params, shift, 0, 1e30)},
    {"omega", "SOR's over-relaxation", SPATE_NUMBER(spate_poisson_params, omega, 1, 2)},
    {0},
};

static spate_status check_poisson(const void *data, spate_error *error)
{
    const spate_poisson_params *params = data;
    SPATE_REQUIRE(isfinite(params->dx + params->dy + params->shift), error,
                  "dx, dy and shift cannot be auto");
    for (int side = 0; side < 4; side += 2)
        SPATE_REQUIRE((params->sides[side] == SPATE_BOUNDARY_PERIODIC) ==
                          (params->sides[side + 1] == SPATE_BOUNDARY_PERIODIC),
                      error, "a periodic side needs a periodic side opposite");
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(poisson, omega, poisson_options, check_poisson);

static const spate_option blend_options[] = {
    SPATE_BLEND_OPTIONS,
    {0},
};

SPATE_DEFINE_SCHEMA(blend, cancel, blend_options);

static const spate_option newmark_options[] = {
    {"damping", "The share of critical damping, such as 0.02 for 2%",
     SPATE_NUMBER(spate_newmark_params, damping, 0, 1)},
    {"rayleigh-mass", "In place of damping: the mass matrix's factor in it",
     SPATE_NUMBER(spate_newmark_params, rayleigh_mass, 0, 1e15)},
    {"rayleigh-stiffness", "In place of damping: the stiffness matrix's factor in it",
     SPATE_NUMBER(spate_newmark_params, rayleigh_stiffness, 0, 1e15)},
    {"substeps", "Newmark's steps between samples, or 0 to integrate the modes exactly",
     SPATE_INT(spate_newmark_params, substeps, 0, 1000)},
    {"beta", "Newmark's beta", SPATE_NUMBER(spate_newmark_params, beta, 0.25, 1)},
    {"gamma", "Newmark's gamma", SPATE_NUMBER(spate_newmark_params, gamma, 0.5, 1)},
    {0},
};

static spate_status check_newmark(const void *data, spate_error *error)
{
    const spate_newmark_params *params = data;
    SPATE_REQUIRE(isfinite(params->damping + params->beta + params->gamma), error,
                  "damping, beta and gamma cannot be auto");
    SPATE_REQUIRE(
        params->damping == spate_newmark_defaults().damping ||
            (params->rayleigh_mass == SPATE_AUTO && params->rayleigh_stiffness == SPATE_AUTO),
        error, "give either damping, or rayleigh-mass and rayleigh-stiffness");
    SPATE_REQUIRE(2 * params->beta >= params->gamma, error,
                  "beta is %g, and must be at least half of gamma to be stable", params->beta);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(newmark, cancel, newmark_options, check_newmark);
