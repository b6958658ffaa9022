/* CG on a sparse matrix, preconditioned by its diagonal D.
 *
 * The error for a residual r is (A^-1 D^1/2) (D^-1/2 r). The norm of the second factor is the
 * square root of CG's own r z. The first factor is estimated once for each matrix, after Kenney and
 * Laub, by solving for random loads: the probe. Random loads excite every mode, including the soft
 * ones that a penalty or a stiff part hides from the residual. */
#include <glib.h>

#include "solve/sparse/sparse.h"

/* The goal for r z in the probe, where each mode starts at about 1. */
#define PROBE_GOAL 1e-6

struct spate_cg {
    spate_solver solver;
    spate_system system;
};

static void apply(void *owner, void *x, void *result)
{
    const spate_system *self = owner;
    SPATE_RUN_FROM(self->krylov.solver, self->matrix.kernels, multiply, &self->matrix, x, result);
}

static void find_residual(void *owner, const void *b, void *x, void *result)
{
    const spate_system *self = owner;
    SPATE_RUN_FROM(self->krylov.solver, self->matrix.kernels, subtract_product, &self->matrix,
                   self->exact_values, b, x, result);
}

static void precondition(void *owner, const spate_krylov *krylov)
{
    const spate_system *self = owner;
    SPATE_RUN_VECTOR(krylov->solver, scale_and_dot, krylov->equations.n, krylov->z,
                     self->inverse_diagonal, krylov->r, &krylov->state->rz);
}

static spate_error_bound bound_error(void *owner, const spate_krylov *krylov,
                                     const spate_cg_state *state, const void *x)
{
    const spate_system *self = owner;
    if (self->condition == 0)
        return (spate_error_bound){INFINITY};
    /* Scale the probe first, since dividing it by a tiny x could overflow. */
    SPATE_RUN_VECTOR(krylov->solver, combine, krylov->equations.n, krylov->q,
                     (spate_terms){{self->probe}, {sqrt(state->rz_before) * state->scale}});
    return (spate_error_bound){spate_krylov_relative_size(krylov, krylov->q, x), self->condition};
}

/* Estimates the condition number. Leaves it at 0 if the iterations run out. */
static spate_status probe(spate_system *self, int most, spate_error *error)
{
    const spate_krylov *krylov = &self->krylov;
    spate_solver *solver = krylov->solver;
    const ptrdiff_t n = krylov->equations.n;
    const size_t size = solver->real_size * (size_t)n;
    SPATE_RUN_VECTOR(solver, zero, self->probe, size);
    SPATE_RUN_VECTOR(solver, fill_randomly, n, krylov->r, krylov->equations.weights);
    spate_cg_state state = {.rr_goal = INFINITY, .rz_goal = PROBE_GOAL, .scale = 1};
    double condition = 0;
    /* Check in stages, since only the growth of the probe reveals a singular matrix. */
    for (int stage = 64; !state.is_done && state.iterations < most;
         stage = stage < most / 2 ? 2 * stage : most) {
        spate_krylov_iterate(krylov, self->probe, &state, spate_min(stage, most));
        SPATE_RUN_VECTOR(solver, scale_and_dot, n, krylov->q, krylov->equations.weights,
                         self->probe, solver->scalars);
        condition = sqrt(spate_solver_dot(solver, n, krylov->q, krylov->q));
        SPATE_TRY(spate_solver_check(solver, error));
        if (state.is_indefinite || !(condition * spate_solver_epsilon(solver) < 1))
            return SPATE_FAIL(
                error, SPATE_ERROR_CONVERGENCE,
                "%s is indefinite or singular, or too nearly so for %s: it must be "
                "positive definite, with enough unknowns held that no part can move freely",
                self->role, solver->real_size == sizeof(double) ? "double" : "float");
    }
    self->condition = state.is_done ? fmax(condition, 1) : 0;
    return SPATE_OK;
}

spate_status spate_system_solve(spate_system *self, const void *b, void *x, spate_limits limits,
                                spate_progress *progress, spate_error *error)
{
    *progress = (spate_progress){0, 1, INFINITY};
    self->krylov.solver->cancel = limits.cancel;
    if (limits.max_iterations == 0)
        limits.max_iterations = (int)fmin(100000 + 100.0 * self->matrix.rows, 1e9);
    /* The probe gets a higher limit, since random loads may need far more iterations than b
     * does. */
    if (self->condition == 0)
        SPATE_TRY(probe(self, (int)fmin(1000 + 4.0 * limits.max_iterations, 1e9), error));
    return spate_krylov_solve(&self->krylov, b, x, &limits, progress, error);
}

static spate_status scale_by_diagonal(spate_system *self, spate_solver *solver,
                                      const spate_csr *matrix, spate_equations *equations,
                                      spate_error *error)
{
    const size_t rows = (size_t)matrix->rows;
    g_autofree double *inverses = g_try_new(double, 2 * rows);
    if (!inverses)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a diagonal");
    double *roots = inverses + rows, least = INFINITY, most = 0;
    for (int row = 0; row < matrix->rows; row++) {
        const double entry = spate_csr_at(matrix, row, row);
        inverses[row] = 1 / entry;
        SPATE_REQUIRE(spate_solver_can_represent(solver, inverses[row]), error,
                      "%s has %g on its diagonal in row %d, counted from 1, which is too small to "
                      "divide by",
                      self->role, entry, row + 1);
        roots[row] = sqrt(entry);
        least = fmin(least, roots[row]);
        most = fmax(most, roots[row]);
    }
    self->inverse_diagonal = spate_solver_upload_reals(solver, inverses, rows);
    equations->weights = spate_solver_upload_reals(solver, roots, rows);
    equations->diagonal = least * most;
    return SPATE_OK;
}

spate_status spate_system_init(spate_system *self, spate_solver *solver, const spate_csr *matrix,
                               const char *role, spate_error *error)
{
    *self = (spate_system){.role = role};
    for (int row = 0; row < matrix->rows; row++)
        SPATE_REQUIRE(spate_csr_at(matrix, row, row) > 0, error,
                      "%s is indefinite or singular, and must be positive definite: its diagonal "
                      "has %g in row %d, counted from 1",
                      role, spate_csr_at(matrix, row, row), row + 1);
    spate_equations equations = {
        matrix->rows,
        self,
        apply,
        find_residual,
        precondition,
        bound_error,
        solver->vector->cg_interval,
    };
    SPATE_TRY(scale_by_diagonal(self, solver, matrix, &equations, error));
    SPATE_TRY(spate_sparse_init(&self->matrix, solver, matrix, role, error));
    self->exact_values =
        solver->real_size == sizeof(double)
            ? self->matrix.values
            : spate_solver_upload(solver, matrix->values,
                                  sizeof(double) * (size_t)matrix->offsets[matrix->rows]);
    self->probe = spate_solver_alloc(solver, solver->real_size * (size_t)matrix->rows);
    spate_krylov_init(&self->krylov, solver, equations);
    return spate_solver_check(solver, error);
}

static spate_status set_up(spate_cg *self, const spate_csr *matrix, spate_error *error)
{
    SPATE_TRY(spate_csr_check_symmetric(matrix, "the matrix", error));
    SPATE_TRY(spate_solver_begin(&self->solver, NULL, 0, error));
    return spate_solver_finish(
        &self->solver, spate_system_init(&self->system, &self->solver, matrix, "the matrix", error),
        error);
}

spate_status spate_cg_create(spate_cg **cg, spate_context *context, const spate_csr *matrix,
                             spate_type type, spate_error *error)
{
    SPATE_CREATE(cg, context, type, error, set_up(*cg, matrix, error));
}

void spate_cg_destroy(spate_cg *cg)
{
    spate_solver_free(cg);
}

spate_status spate_cg_solve(spate_cg *cg, const void *b, void *x, spate_memory memory,
                            const spate_convergence_params *params, spate_convergence *reached,
                            spate_error *error)
{
    SPATE_REQUIRE(cg && b && x, error, "cg, b or x is NULL");
    spate_solver *solver = &cg->solver;
    spate_limits limits;
    SPATE_TRY(spate_limits_import(&limits, params, solver, error));
    const size_t size = solver->real_size * (size_t)cg->system.matrix.rows;
    spate_plane planes[] = {
        spate_bytes_read(b, size, memory),
        {x, (ptrdiff_t)size, size, 1, memory, SPATE_READ_WRITE},
    };
    SPATE_REQUIRE(!spate_planes_overlap(planes[0], planes[1]), error, "b and x overlap");
    SPATE_TRY(spate_solver_begin(solver, planes, 2, error));
    spate_progress progress;
    const spate_status status =
        spate_system_solve(&cg->system, planes[0].data, planes[1].data, limits, &progress, error);
    if (reached)
        *reached = (spate_convergence){progress.iterations, progress.residual};
    return spate_solver_finish(solver, status, error);
}
