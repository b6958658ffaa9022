/* CG's recursive residual keeps falling, even below the rounding of x, so we drive it down until
 * the error bound is met. But it drifts from the true residual. Where that drift may matter,
 * another round starts from the true residual, and the size of its correction measures the
 * error. */
#include "solve/krylov.h"

/* A round's accumulated rounding error, in units of the machine epsilon. */
#define DRIFT 16

void spate_krylov_init(spate_krylov *self, spate_solver *solver, spate_equations equations)
{
    *self = (spate_krylov){solver, equations};
    void **const vectors[] = {&self->r, &self->z, &self->p, &self->q};
    for (size_t i = 0; i < SPATE_COUNT(vectors); i++)
        *vectors[i] = spate_solver_alloc(solver, solver->real_size * (size_t)equations.n);
    self->state = spate_solver_alloc(solver, sizeof(*self->state));
}

static double largest(const spate_krylov *self, const void *vector, const void *weights)
{
    return spate_solver_largest(self->solver, self->equations.n, vector, weights);
}

double spate_krylov_relative_size(const spate_krylov *self, const void *part, const void *x)
{
    spate_solver *solver = self->solver;
    const void *weights = self->equations.weights;
    const int count = weights ? 4 : 2;
    for (int i = 0; i < count; i++)
        SPATE_RUN_VECTOR(solver, largest, self->equations.n, i % 2 ? x : part,
                         i < 2 ? NULL : weights, &solver->scalars[i]);
    double most[4] = {0};
    spate_solver_read_scalars(solver, most, count);
    return weights ? fmax(most[0] / most[1], most[2] / most[3]) : most[0] / most[1];
}

/* A power of two near `size`, clamped so that both it and its inverse are representable. */
static double power_of_two(const spate_krylov *self, double size)
{
    const double most = self->solver->real_size == sizeof(double) ? 1000 : 120;
    return exp2(fmax(-most, fmin(logb(size), most)));
}

static void divide(const spate_krylov *self, void *result, const void *vector, double divisor)
{
    SPATE_RUN_VECTOR(self->solver, combine, self->equations.n, result,
                     (spate_terms){{vector}, {1 / divisor}});
}

/* The 2-norm, rescaled if its square would overflow or underflow. It may overwrite q. */
static double norm(const spate_krylov *self, const void *vector)
{
    const double squares = spate_solver_dot(self->solver, self->equations.n, vector, vector);
    if (isnan(squares) || spate_is_moderate(squares))
        return sqrt(squares);
    const double scale = power_of_two(self, largest(self, vector, NULL));
    divide(self, self->q, vector, scale);
    return scale * sqrt(spate_solver_dot(self->solver, self->equations.n, self->q, self->q));
}

/* Once the state says that it is done, further iterations change nothing but z. */
void spate_krylov_iterate(const spate_krylov *self, void *x, spate_cg_state *state, int most)
{
    spate_solver *solver = self->solver;
    state->is_done = false;
    SPATE_RUN_VECTOR(solver, cg_start, self->state, *state);
    while (!state->is_done && state->iterations < most && spate_solver_may_continue(solver)) {
        for (int i = spate_min(self->equations.interval, most - state->iterations); i > 0; i--) {
            self->equations.precondition(self->equations.owner, self);
            SPATE_RUN_VECTOR(solver, cg_direction, self->equations.n, self->p, self->z,
                             self->state);
            self->equations.apply(self->equations.owner, self->p, self->q);
            SPATE_RUN_VECTOR(solver, dot, self->equations.n, self->p, self->q, &self->state->pq);
            SPATE_RUN_VECTOR(solver, cg_step, self->equations.n, x, self->r, self->p, self->q,
                             self->state);
        }
        spate_solver_copy(solver, state, self->state, sizeof(*state));
    }
}

/* Scales r so that r, z and their products stay within the type's range as they fall. */
static spate_cg_state begin_round(const spate_krylov *self, double size, double aim, int iterations)
{
    double scale = power_of_two(self, size / sqrt(self->equations.diagonal));
    if (scale >= 1 && scale < 0x1p20)
        scale = 1;
    else
        divide(self, self->r, self->r, scale);
    return (spate_cg_state){.rr_goal = pow(aim / scale, 2),
                            .rz_goal = INFINITY,
                            .scale = scale,
                            .iterations = iterations};
}

/* Adds to `sum`, which is x or a correction to it, until the error bound meets the target. */
static spate_error_bound run_round(const spate_krylov *self, void *sum, const void *x,
                                   spate_cg_state *state, const spate_limits *limits)
{
    const double aim = 0.75 * fmax(limits->error, spate_solver_epsilon(self->solver));
    for (;;) {
        spate_krylov_iterate(self, sum, state, limits->max_iterations);
        if (isinf(aim) || state->is_indefinite || self->solver->failure.status)
            return (spate_error_bound){INFINITY};
        const spate_error_bound bound =
            self->equations.bound_error(self->equations.owner, self, state, x);
        if (!(bound.error > aim && isfinite(bound.error) && state->pq > 0) ||
            state->iterations >= limits->max_iterations)
            return bound;
        /* Lower the goal in stages, since the bound is relative to an x that is still changing. */
        state->rz_goal = fabs(state->rz_before) * fmax(0.5 * pow(aim / bound.error, 2), 1e-12);
    }
}

/* Runs one round, and returns the remaining error. The first round adds directly to x. */
static double refine(spate_krylov *self, void *x, bool is_first, spate_cg_state *state,
                     const spate_limits *limits)
{
    spate_solver *solver = self->solver;
    if (isinf(limits->error))
        return run_round(self, x, x, state, limits).error;

    spate_error_bound bound;
    double change = 1;
    if (is_first) {
        const double start = largest(self, x, NULL);
        bound = run_round(self, x, x, state, limits);
        change = start > 0 ? fmax(start / largest(self, x, NULL), 1) : 1;
    } else {
        const size_t size = solver->real_size * (size_t)self->equations.n;
        if (!self->correction)
            self->correction = spate_solver_alloc(solver, size);
        SPATE_RUN_VECTOR(solver, zero, self->correction, size);
        bound = run_round(self, self->correction, x, state, limits);
        SPATE_RUN_VECTOR(solver, combine, self->equations.n, x,
                         (spate_terms){{x, self->correction}, {1, 1}});
        change = spate_krylov_relative_size(self, self->correction, x);
        bound.error *= 1 + change;
    }
    const double epsilon = spate_solver_epsilon(solver);
    const double error =
        bound.error + fmin(DRIFT * epsilon * bound.condition, 1) * change + epsilon / 2;
    return isnan(error) ? INFINITY : error;
}

spate_status spate_krylov_solve(spate_krylov *self, const void *b, void *x,
                                const spate_limits *limits, spate_progress *progress,
                                spate_error *error)
{
    spate_solver *solver = self->solver;
    const double size = norm(self, b), epsilon = spate_solver_epsilon(solver);
    if (size <= limits->negligible) {
        SPATE_RUN_VECTOR(solver, zero, x, solver->real_size * (size_t)self->equations.n);
        *progress = (spate_progress){progress->iterations};
        return SPATE_OK;
    }
    spate_cg_state state = {.iterations = progress->iterations};
    spate_progress before = {0, INFINITY, INFINITY};
    progress->error = INFINITY;
    for (int round = 0;; round++) {
        self->equations.find_residual(self->equations.owner, b, x, self->r);
        const double left_over = norm(self, self->r);
        progress->iterations = state.iterations;
        progress->residual = left_over / size;
        progress->error = left_over == 0 ? 0 : progress->error;
        if (spate_limits_are_met(limits, progress))
            return SPATE_OK;
        if (state.is_indefinite)
            return SPATE_FAIL(error, SPATE_ERROR_CONVERGENCE,
                              "the matrix is indefinite or singular, which CG found in iteration "
                              "%d: it must be positive definite",
                              state.iterations + 1);
        /* Once x is accurate and has had a correction, further rounds gain little. */
        const bool gains = isinf(limits->error) ? progress->residual < 0.9 * before.residual
                           : progress->error <= limits->error
                               ? round < 2 || progress->residual < 0.1 * before.residual
                               : round == 0 || progress->error < 0.5 * before.error;
        if (!gains || !isfinite(progress->residual) || state.iterations >= limits->max_iterations)
            return spate_limits_check(limits, progress, solver, error);
        before = *progress;
        const double aim = fmax(limits->residual, epsilon * epsilon) * (round ? 0.5 : 1);
        state = begin_round(self, left_over, aim * size, state.iterations);
        progress->error = refine(self, x, round == 0, &state, limits);
    }
}
