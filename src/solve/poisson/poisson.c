#include "pixel/array.h"
#include "solve/options.h"
#include "solve/poisson/multigrid.h"

static spate_status set_up(spate_poisson *self, int width, int height,
                           const spate_poisson_params *params, spate_error *error)
{
    SPATE_TRY(spate_schema_import(&spate_poisson_schema, &self->params, params, error));
    SPATE_TRY(spate_check_size(width, height, "the grid", error));
    self->is_singular = self->params.shift == 0;
    for (int side = 0; side < 4; side++)
        self->is_singular &= self->params.sides[side] != SPATE_BOUNDARY_DIRICHLET;
    SPATE_TRY(spate_solver_begin(&self->solver, NULL, 0, error));
    self->sums = spate_solver_alloc(&self->solver, 3 * sizeof(double));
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

/* The planes of one call. */
typedef struct call {
    spate_plane planes[7];
    int count;
} call;

static spate_status add_array(call *self, const spate_poisson *poisson, const spate_array *array,
                              spate_type type, const char *role, spate_error *error)
{
    SPATE_TRY(spate_array_check_shape(array, role, type, poisson->levels->x.cells,
                                      poisson->levels->y.cells, error));
    self->planes[self->count++] = spate_array_plane(array);
    return SPATE_OK;
}

static spate_grid grid_of(const spate_plane *plane, const spate_array *array)
{
    return array ? (spate_grid){plane->data, plane->stride, spate_max(array->step, 1)}
                 : (spate_grid){0};
}

static spate_type type_of(const spate_poisson *self)
{
    return self->solver.real_size == sizeof(double) ? SPATE_TYPE_FLOAT64 : SPATE_TYPE_FLOAT32;
}

static spate_status link_levels(spate_poisson *self, spate_grid k, spate_grid mask,
                                spate_error *error)
{
    spate_solver *solver = &self->solver;
    self->medium_is_bad = true;
    self->contrast = 0;
    for (spate_level *level = self->levels; level < self->levels + self->level_count; level++) {
        void **const fields[] = {&level->left, &level->top, &level->anchor, &level->extra};
        for (size_t i = 0; i < SPATE_COUNT(fields); i++)
            if (!*fields[i])
                *fields[i] = spate_solver_alloc(solver, spate_field_size(self, level));
    }
    if (!self->medium)
        self->medium = spate_solver_alloc(solver, spate_field_size(self, self->levels));

    SPATE_RUN(solver, read_medium, self->levels, self->medium, k, mask, &self->sums[0]);
    SPATE_RUN(solver, wrap, self->levels, self->medium);
    SPATE_RUN(solver, link_cells, self->levels, self->medium, &self->sums[1]);
    for (int i = 1; i < self->level_count; i++)
        SPATE_RUN(solver, coarsen, &self->levels[i - 1], &self->levels[i]);
    double sums[2] = {0};
    SPATE_RUN(solver, copy, sums, self->sums, sizeof(sums), true);
    SPATE_TRY(spate_solver_check(solver, error));
    SPATE_REQUIRE(sums[0] == 0, error, "k is negative or not finite in %.0f cells", sums[0]);
    self->is_singular = sums[1] == 0;
    self->medium_is_bad = false;
    return SPATE_OK;
}

spate_status spate_poisson_set_medium(spate_poisson *poisson, const spate_array *k,
                                      const spate_array *mask, spate_error *error)
{
    SPATE_REQUIRE(poisson, error, "poisson is NULL");
    call given = {0};
    if (k)
        SPATE_TRY(add_array(&given, poisson, k, type_of(poisson), "k", error));
    if (mask)
        SPATE_TRY(add_array(&given, poisson, mask, SPATE_TYPE_UINT8, "mask", error));
    SPATE_TRY(spate_solver_begin(&poisson->solver, given.planes, given.count, error));
    return spate_solver_finish(&poisson->solver,
                               link_levels(poisson, grid_of(&given.planes[0], k),
                                           grid_of(&given.planes[k != NULL], mask), error),
                               error);
}

static spate_status solve(spate_poisson *self, const spate_problem *problem,
                          const spate_limits *limits, spate_convergence *reached,
                          spate_error *error)
{
    spate_solver *solver = &self->solver;
    const spate_level *finest = self->levels;
    SPATE_RUN(solver, read_problem, finest, problem);
    /* Twice, since a large mean leaves its rounding behind. */
    for (int round = 0; round < 2 * self->is_singular; round++)
        SPATE_RUN(solver, remove_mean, finest, finest->b, self->sums);
    /* The error is relative to u, which an arbitrary mean would inflate. */
    if (self->is_singular && isfinite(limits->error))
        SPATE_RUN(solver, remove_mean, finest, finest->u, self->sums);
    spate_progress progress;
    const spate_status status = spate_multigrid_solve(self, *limits, &progress, error);
    *reached = (spate_convergence){progress.iterations, progress.residual};
    if (status != SPATE_OK && status != SPATE_ERROR_CONVERGENCE)
        return status;
    if (self->is_singular)
        SPATE_RUN(solver, remove_mean, finest, finest->u, self->sums);
    SPATE_RUN(solver, write_solution, finest, problem);
    return status;
}

spate_status spate_poisson_solve_within(spate_poisson *poisson, const spate_array *f,
                                        const double *const side_values[4], const spate_array *u,
                                        const spate_limits *limits, spate_convergence *reached,
                                        spate_error *error)
{
    SPATE_REQUIRE(!poisson->medium_is_bad, error, "the last medium was refused");
    call given = {0};
    SPATE_TRY(add_array(&given, poisson, f, type_of(poisson), "f", error));
    SPATE_TRY(add_array(&given, poisson, u, type_of(poisson), "u", error));
    spate_plane *result = &given.planes[given.count++], *sides[4] = {0};
    *result = given.planes[1];
    result->access = SPATE_WRITE;
    for (int side = 0; side_values && side < 4; side++) {
        if (!side_values[side])
            continue;
        sides[side] = &given.planes[given.count++];
        *sides[side] = spate_bytes_read(side_values[side],
                                        sizeof(double) *
                                            (size_t)(side < SPATE_SIDE_TOP ? u->height : u->width),
                                        SPATE_MEMORY_HOST);
    }

    spate_solver *solver = &poisson->solver;
    SPATE_TRY(spate_solver_begin(solver, given.planes, given.count, error));
    spate_problem problem = {grid_of(given.planes, f), grid_of(result, u),
                             .medium = poisson->medium};
    for (int side = 0; side < 4; side++)
        problem.sides[side] = sides[side] ? (const double *)sides[side]->data : NULL;
    spate_status status = SPATE_OK;
    if (result->data != given.planes[1].data)
        status = solver->context->backend.copy(solver->context, &given.planes[1], result, error);
    if (status == SPATE_OK)
        status =
            solve(poisson, &problem, limits, reached ? reached : &(spate_convergence){0}, error);
    return spate_solver_finish(solver, status, error);
}

spate_status spate_poisson_solve(spate_poisson *poisson, const spate_array *f,
                                 const double *const side_values[4], const spate_array *u,
                                 const spate_convergence_params *params, spate_convergence *reached,
                                 spate_error *error)
{
    SPATE_REQUIRE(poisson, error, "poisson is NULL");
    spate_limits limits;
    SPATE_TRY(spate_limits_import(&limits, params, &poisson->solver, error));
    return spate_poisson_solve_within(poisson, f, side_values, u, &limits, reached, error);
}
