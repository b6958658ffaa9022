#include "pixel/binding.h"
#include "solve/options.h"
#include "solve/poisson/multigrid.h"

static spate_status set_up(spate_poisson *self, int width, int height,
                           const spate_poisson_params *params, spate_error *error)
{
    SPATE_TRY(spate_schema_import(&spate_poisson_schema, &self->params, params, error));
    SPATE_TRY(spate_check_size(width, height, "the grid", error));
    SPATE_TRY(SPATE_FIND_REAL_KERNELS(&self->solver, poisson, &self->kernels, error));
    self->is_singular = self->params.shift == 0;
    for (int side = 0; side < 4; side++)
        self->is_singular &= self->params.sides[side] != SPATE_BOUNDARY_DIRICHLET;
    SPATE_TRY(spate_solver_begin(&self->solver, NULL, 0, error));
    return spate_solver_finish(&self->solver, spate_multigrid_build(self, width, height, error),
                               error);
}

spate_status spate_poisson_create(spate_poisson **poisson, spate_context *context, spate_type type,
                                  int width, int height, const spate_poisson_params *params,
                                  spate_error *error)
{
    SPATE_CREATE(poisson, context, type, error, set_up(*poisson, width, height, params, error));
}

void spate_poisson_destroy(spate_poisson *poisson)
{
    spate_solver_free(poisson);
}

/* Checks one of the caller's arrays, and binds a copy of it. */
static spate_status bind(const spate_poisson *self, spate_bindings *bindings, spate_array *bound,
                         const spate_array *array, const char *role, spate_type type,
                         spate_access access, spate_error *error)
{
    SPATE_TRY(spate_array_check_shape(array, role, type, self->levels->x.cells,
                                      self->levels->y.cells, error));
    *bound = *array;
    spate_bind_array(bindings, bound, access);
    return SPATE_OK;
}

static spate_type type_of(const spate_poisson *self)
{
    return self->solver.real_size == sizeof(double) ? SPATE_TYPE_FLOAT64 : SPATE_TYPE_FLOAT32;
}

/* Leaves two scalars: the cells with a bad k, and the conductance that anchors u. */
static void link_levels(spate_poisson *self, spate_array k, spate_array mask)
{
    spate_solver *solver = &self->solver;
    self->contrast = 0;
    for (spate_level *level = self->levels; level < self->levels + self->level_count; level++) {
        void **const fields[] = {&level->left, &level->top, &level->anchor, &level->extra};
        for (size_t i = 0; i < SPATE_COUNT(fields); i++)
            if (!*fields[i])
                *fields[i] = spate_solver_alloc(solver, spate_field_size(self, level));
    }
    if (!self->medium)
        self->medium = spate_solver_alloc(solver, spate_field_size(self, self->levels));

    SPATE_RUN(self, read_medium, self->levels, self->medium, k, mask, &self->solver.scalars[0]);
    SPATE_RUN(self, wrap, self->levels, self->medium);
    SPATE_RUN(self, link_cells, self->levels, self->medium, &self->solver.scalars[1]);
    for (int i = 1; i < self->level_count; i++)
        SPATE_RUN(self, coarsen, &self->levels[i - 1], &self->levels[i]);
}

spate_status spate_poisson_set_positive_k(spate_poisson *poisson, spate_array k, spate_error *error)
{
    SPATE_TRY(spate_solver_begin(&poisson->solver, NULL, 0, error));
    link_levels(poisson, k, (spate_array){0});
    return spate_solver_end(&poisson->solver, SPATE_OK, error);
}

static spate_status check_medium(spate_poisson *self, spate_error *error)
{
    self->medium_is_bad = true;
    double sums[2];
    spate_solver_read_scalars(&self->solver, sums, 2);
    SPATE_TRY(spate_solver_check(&self->solver, error));
    SPATE_REQUIRE(sums[0] == 0, error, "k is negative or not finite in %.0f cells", sums[0]);
    self->is_singular = sums[1] == 0;
    self->medium_is_bad = false;
    return SPATE_OK;
}

spate_status spate_poisson_set_medium(spate_poisson *poisson, const spate_array *k,
                                      const spate_array *mask, spate_error *error)
{
    SPATE_REQUIRE(poisson, error, "poisson is NULL");
    spate_bindings bindings = {0};
    spate_array bound_k = {0}, bound_mask = {0};
    if (k)
        SPATE_TRY(bind(poisson, &bindings, &bound_k, k, "k", type_of(poisson), SPATE_READ, error));
    if (mask)
        SPATE_TRY(bind(poisson, &bindings, &bound_mask, mask, "mask", SPATE_TYPE_UINT8, SPATE_READ,
                       error));
    SPATE_TRY(spate_bindings_begin(&bindings, poisson->solver.context, error));
    link_levels(poisson, bound_k, bound_mask);
    return spate_solver_finish(&poisson->solver, check_medium(poisson, error), error);
}

static spate_status solve(spate_poisson *self, const spate_problem *problem,
                          const spate_limits *limits, spate_convergence *reached,
                          spate_error *error)
{
    const spate_level *finest = self->levels;
    SPATE_RUN(self, read_problem, finest, problem);
    /* Twice, since a large mean leaves its rounding behind. */
    for (int round = 0; round < 2 * self->is_singular; round++)
        SPATE_RUN(self, remove_mean, finest, finest->b, self->solver.scalars);
    /* The error is relative to u, which an arbitrary mean would inflate. */
    if (self->is_singular && isfinite(limits->error))
        SPATE_RUN(self, remove_mean, finest, finest->u, self->solver.scalars);
    spate_progress progress;
    const spate_status status = spate_multigrid_solve(self, *limits, &progress, error);
    *reached = (spate_convergence){progress.iterations, progress.residual};
    if (status != SPATE_OK && status != SPATE_ERROR_CONVERGENCE)
        return status;
    if (self->is_singular)
        SPATE_RUN(self, remove_mean, finest, finest->u, self->solver.scalars);
    SPATE_RUN(self, write_solution, finest, problem);
    return status;
}

spate_status spate_poisson_solve_within(spate_poisson *poisson, const spate_array *f,
                                        const double *const side_values[4],
                                        spate_memory side_memory, const spate_array *u,
                                        const spate_limits *limits, spate_convergence *reached,
                                        spate_error *error)
{
    SPATE_REQUIRE(!poisson->medium_is_bad, error, "the last medium was refused");
    spate_bindings bindings = {0};
    spate_problem problem = {.medium = poisson->medium};
    const spate_type type = type_of(poisson);
    SPATE_TRY(bind(poisson, &bindings, &problem.f, f, "f", type, SPATE_READ, error));
    SPATE_TRY(bind(poisson, &bindings, &problem.u, u, "u", type, SPATE_READ_WRITE, error));
    for (int side = 0; side_values && side < 4; side++) {
        const size_t length = (size_t)(side < SPATE_SIDE_TOP ? u->height : u->width);
        problem.sides[side] = side_values[side];
        spate_bind_bytes(&bindings, &problem.sides[side], sizeof(double) * length, side_memory,
                         SPATE_READ);
    }
    SPATE_TRY(spate_bindings_begin(&bindings, poisson->solver.context, error));
    const spate_status status =
        solve(poisson, &problem, limits, reached ? reached : &(spate_convergence){0}, error);
    return spate_solver_end(&poisson->solver, status, error);
}

spate_status spate_poisson_solve(spate_poisson *poisson, const spate_array *f,
                                 const double *const side_values[4], const spate_array *u,
                                 const spate_convergence_params *params, spate_convergence *reached,
                                 spate_error *error)
{
    SPATE_REQUIRE(poisson, error, "poisson is NULL");
    spate_limits limits;
    SPATE_TRY(spate_limits_import(&limits, params, &poisson->solver, error));
    const spate_status status = spate_poisson_solve_within(
        poisson, f, side_values, SPATE_MEMORY_HOST, u, &limits, reached, error);
    SPATE_TRY(spate_context_wait(poisson->solver.context, 0, error));
    return status;
}
