#include "solve/poisson/multigrid.h"

enum {
    RED,
    BLACK,
    SOR_INTERVAL = 32, /* sweeps between checks of the residual */
    USUAL_CYCLES = 100,
    USUAL_ITERATIONS = 5000, /* of CG, which needs some for each stiff part */
    /* A smaller level fits in the cache, where two launches are faster than one fused sweep. */
    SWEEP_CELLS = 1 << 21,
};

/* Over-relaxing a little smooths better than Gauss-Seidel does. */
#define SMOOTHING_OMEGA 1.15
/* The most that a cycle underestimates the error by, where k has no jumps. */
#define CYCLE_UNDERESTIMATE 8

static void wrap(spate_poisson *self, const spate_level *level, void *field)
{
    if (level->x.is_periodic || level->y.is_periodic)
        SPATE_RUN(self, wrap, level, field);
}

static void sweep_twice(spate_poisson *self, const spate_level *level, int first_color,
                        double omega)
{
    if (self->spare && level->plane == self->levels->plane && !level->x.is_periodic &&
        !level->y.is_periodic && level->x.cells * level->y.cells >= SWEEP_CELLS) {
        spate_level between = *level;
        between.u = self->spare;
        SPATE_RUN(self, sweep, level, between.u, first_color, omega);
        SPATE_RUN(self, sweep, &between, level->u, first_color, omega);
        return;
    }
    for (int half = 0; half < 4; half++) {
        SPATE_RUN(self, relax, level, (first_color + half) % 2, omega);
        wrap(self, level, level->u);
    }
}

/* One V-cycle, with `top` in place of the finest level. CG needs a symmetric cycle. */
static void cycle(spate_poisson *self, const spate_level *top, bool is_symmetric)
{
    const int last = self->level_count - 1;
    for (int i = 0; i < last; i++) {
        const spate_level *level = i ? &self->levels[i] : top;
        sweep_twice(self, level, RED, SMOOTHING_OMEGA);
        SPATE_RUN(self, restrict_residual, level, &self->levels[i + 1]);
        wrap(self, &self->levels[i + 1], self->levels[i + 1].u);
    }
    SPATE_RUN(self, relax, last ? &self->levels[last] : top, RED, 1);
    for (int i = last - 1; i >= 0; i--) {
        const spate_level *level = i ? &self->levels[i] : top;
        SPATE_RUN(self, prolong, level, &self->levels[i + 1], is_symmetric || self->medium);
        wrap(self, level, level->u);
        sweep_twice(self, level, is_symmetric ? BLACK : RED, SMOOTHING_OMEGA);
    }
}

static void apply(void *owner, void *x, void *result)
{
    spate_poisson *self = owner;
    spate_level level = self->levels[0];
    level.u = x;
    wrap(self, &level, x);
    SPATE_RUN(self, apply, &level, result);
}

static void find_residual(void *owner, const void *b, void *x, void *result)
{
    spate_poisson *self = owner;
    apply(self, x, result);
    SPATE_RUN_VECTOR(&self->solver, combine, 2 * self->levels->plane, result,
                     (spate_terms){{b, result}, {1, -1}});
}

static void precondition(void *owner, const spate_krylov *krylov)
{
    spate_poisson *self = owner;
    spate_level level = self->levels[0];
    level.u = krylov->z;
    level.b = krylov->r;
    if (self->is_singular)
        SPATE_RUN(self, remove_mean, &level, level.b, self->solver.scalars);
    SPATE_RUN_VECTOR(&self->solver, zero, level.u, spate_field_size(self, &level));
    cycle(self, &level, true);
    SPATE_RUN_VECTOR(&self->solver, dot, krylov->equations.n, krylov->r, krylov->z,
                     &krylov->state->rz);
}

/* The largest entries of a correction on `level` and of the solution, for one wait. */
static void find_largest(spate_poisson *self, const spate_level *level, const void *correction,
                         const void *u, double most[2])
{
    spate_solver *solver = &self->solver;
    SPATE_RUN_VECTOR(solver, largest, 2 * level->plane, correction, NULL, &solver->scalars[0]);
    SPATE_RUN_VECTOR(solver, largest, 2 * self->levels->plane, u, NULL, &solver->scalars[1]);
    spate_solver_read_scalars(solver, most, 2);
}

/* After a cycle, z approximates the error. But a coarse cell that spans a wall or a jump in k
 * couples parts that are really independent, so the cycle sees only a fraction of the error between
 * them. */
static spate_error_bound bound_error(void *owner, const spate_krylov *krylov,
                                     const spate_cg_state *state, const void *x)
{
    spate_poisson *self = owner;
    const double condition = fmax(self->contrast, state->x_gain);
    double most[2];
    find_largest(self, self->levels, krylov->z, x, most);
    /* No eigenvalue is below the shift's term. */
    const double by_shift =
        sqrt(state->rr) / (self->params.shift * self->params.dx * self->params.dy);
    return (spate_error_bound){fmin(condition * most[0], by_shift) * state->scale / most[1],
                               condition};
}

static void measure_medium(spate_poisson *self)
{
    struct {
        double most, most_inverse, walls;
    } k = {1, 1, 0};
    if (self->medium) {
        SPATE_RUN(self, measure_medium, self->levels, self->medium, self->solver.scalars);
        spate_solver_copy(&self->solver, &k, self->solver.scalars, sizeof(k));
    }
    const spate_poisson_params *params = &self->params;
    const double side = spate_max(self->levels->x.cells, self->levels->y.cells);
    const double coupling = k.most / (params->dx * params->dx) + k.most / (params->dy * params->dy);
    /* A shift anchors every cell, however weakly it is coupled to its neighbours. */
    const double contrast =
        fmin(k.most * k.most_inverse * (k.walls > 0 ? side : 1), coupling / params->shift);
    self->contrast = self->solver.failure.status ? 0 : fmax(contrast, CYCLE_UNDERESTIMATE);
    self->usual_k = sqrt(k.most) / sqrt(k.most_inverse);
}

/* Young's optimal omega, from the slowest mode of the rectangle. */
static double best_omega(const spate_poisson *self)
{
    const spate_poisson_params *params = &self->params;
    const double weights[] = {1 / (params->dx * params->dx), 1 / (params->dy * params->dy)};
    const int cells[] = {self->levels->x.cells, self->levels->y.cells};
    double slowest = params->shift, first_wave = INFINITY;
    for (ptrdiff_t axis = 0; axis < 2; axis++) {
        const int held = (params->sides[2 * axis] == SPATE_BOUNDARY_DIRICHLET) +
                         (params->sides[2 * axis + 1] == SPATE_BOUNDARY_DIRICHLET);
        slowest += 2 * weights[axis] * (1 - cos(M_PI * held / (2 * cells[axis])));
        first_wave = fmin(first_wave, 2 * weights[axis] * (1 - cos(M_PI / cells[axis])));
    }
    const double diagonal = 2 * (weights[0] + weights[1]) + params->shift;
    const double radius = fmax(1 - (slowest > 0 ? slowest : first_wave) / diagonal, 0);
    return 2 / (1 + sqrt(1 - radius * radius));
}

static double residual_norm(spate_poisson *self)
{
    SPATE_RUN(self, residual, self->levels, self->solver.scalars);
    return sqrt(spate_solver_read(&self->solver, self->solver.scalars));
}

/* Estimates the error from the last coarse correction. With no medium, a cycle leaves less error
 * than it has just corrected. `rate` is the factor by which the residual fell, which may be
 * faster. */
static double error_after_cycle(spate_poisson *self, double rate)
{
    double most[2] = {0, 1};
    if (self->level_count > 1)
        find_largest(self, &self->levels[1], self->levels[1].u, self->levels[0].u, most);
    return fmin(fmax(2 * rate, 0.2), 1) * most[0] / most[1] +
           spate_solver_epsilon(&self->solver) / 2;
}

static void run_sor(spate_poisson *self, double size, const spate_limits *limits,
                    spate_progress *progress)
{
    const double omega = self->params.omega == SPATE_AUTO ? best_omega(self) : self->params.omega;
    while (progress->residual > limits->residual && isfinite(progress->residual) &&
           progress->iterations < limits->max_iterations &&
           spate_solver_may_continue(&self->solver)) {
        const int end = spate_min(progress->iterations + SOR_INTERVAL, limits->max_iterations);
        for (; progress->iterations < end; progress->iterations += 2)
            sweep_twice(self, self->levels, RED, omega);
        progress->residual = residual_norm(self) / size;
    }
}

/* Stops when cycles gain nothing, because of rounding or of jumps in k. */
static void run_cycles(spate_poisson *self, double size, const spate_limits *limits,
                       spate_progress *progress)
{
    for (int idle = 0; idle < 3 && progress->residual > 0 && isfinite(progress->residual) &&
                       progress->iterations < limits->max_iterations &&
                       spate_solver_may_continue(&self->solver);) {
        const double before = progress->residual;
        cycle(self, self->levels, false);
        progress->iterations++;
        progress->residual = residual_norm(self) / size;
        const bool fits = progress->residual <= limits->residual;
        const bool is_idle = progress->residual > 0.99 * before;
        idle += is_idle;
        if (!self->medium && (fits || is_idle))
            progress->error = error_after_cycle(self, progress->residual / before);
        if (progress->error <= limits->error || (self->medium && fits))
            return;
    }
}

/* Runs SOR or plain cycles, unless the squares of b are out of range. */
static void relax(spate_poisson *self, bool is_sor, const spate_limits *limits,
                  spate_progress *progress)
{
    const spate_level *finest = self->levels;
    const double squares = spate_solver_dot(&self->solver, 2 * finest->plane, finest->b, finest->b);
    if (!spate_is_moderate(squares))
        return;
    wrap(self, finest, finest->u);
    progress->residual = residual_norm(self) / sqrt(squares);
    (is_sor ? run_sor : run_cycles)(self, sqrt(squares), limits, progress);
}

/* On a narrow strip most levels are one cell wide, and plain cycles converge slowly. */
static bool is_strip(const spate_poisson *self)
{
    const double aspect =
        self->levels->x.cells * self->params.dx / (self->levels->y.cells * self->params.dy);
    return aspect > 4 || aspect < 1.0 / 4;
}

static spate_status iterate_by_cg(spate_poisson *self, const spate_limits *limits,
                                  spate_progress *progress, spate_error *error)
{
    const spate_level *finest = self->levels;
    const spate_poisson_params *params = &self->params;
    if (!self->krylov.state)
        spate_krylov_init(&self->krylov, &self->solver,
                          (spate_equations){2 * finest->plane, self, apply, find_residual,
                                            precondition, bound_error, .interval = 1});
    if (self->contrast == 0 && isfinite(limits->error))
        measure_medium(self);
    SPATE_TRY(spate_solver_check(&self->solver, error));
    self->krylov.equations.diagonal =
        (self->contrast > 0 ? self->usual_k : 1) + params->shift * params->dx * params->dy;
    return spate_krylov_solve(&self->krylov, finest->b, finest->u, limits, progress, error);
}

/* Whatever the method, CG finishes a solve whose error is still in doubt. */
spate_status spate_multigrid_solve(spate_poisson *self, spate_limits limits,
                                   spate_progress *progress, spate_error *error)
{
    spate_poisson_method method = self->params.method;
    if (method == SPATE_POISSON_AUTO)
        method =
            self->medium || is_strip(self) ? SPATE_POISSON_MULTIGRID_CG : SPATE_POISSON_MULTIGRID;
    const bool is_sor = method == SPATE_POISSON_SOR, is_usual = limits.max_iterations == 0;
    if (is_usual)
        limits.max_iterations =
            is_sor ? 1000 + 100 * spate_max(self->levels->x.cells, self->levels->y.cells)
                   : USUAL_CYCLES;
    self->solver.cancel = limits.cancel;
    *progress = (spate_progress){0, NAN, INFINITY};
    if (method != SPATE_POISSON_MULTIGRID_CG)
        relax(self, is_sor, &limits, progress);
    if (isfinite(progress->residual) &&
        (progress->error <= limits.error ||
         (!is_usual && progress->iterations >= limits.max_iterations)))
        return spate_limits_check(&limits, progress, &self->solver, error);

    if (is_usual)
        limits.max_iterations = progress->iterations + USUAL_ITERATIONS;
    spate_error reason;
    const spate_status status = iterate_by_cg(self, &limits, progress, &reason);
    if (status == SPATE_ERROR_CONVERGENCE && self->medium && progress->iterations &&
        !(progress->residual < 1) && !(progress->error < 1))
        return SPATE_FAIL(error, status,
                          "no convergence: the residual grew, as it does if walls shut off a "
                          "source, or if k varies too much for the type");
    return status ? SPATE_FAIL(error, status, "%s", reason.message) : SPATE_OK;
}
