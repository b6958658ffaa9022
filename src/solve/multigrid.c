#include "solve/multigrid.h"

#include <float.h>

enum {
    RED,
    BLACK,
    SOR_INTERVAL = 32, /* sweeps between looks at the residual */
    USUAL_CYCLES = 1000,
    /* Below this many cells a level is in the cache, and two launches beat one long one. */
    SWEEP_CELLS = 1 << 21,
};

/* Over-relaxing a little smooths better than Gauss-Seidel does. */
#define SMOOTHING_OMEGA 1.15

static void wrap(spate_poisson *self, const spate_level *level, void *field)
{
    if (level->x.is_periodic || level->y.is_periodic)
        SPATE_RUN(&self->engine, wrap, level, field);
}

static void sweep_twice(spate_poisson *self, const spate_level *level, int first_color,
                        double omega)
{
    spate_engine *engine = &self->engine;
    if (self->spare && level->plane == self->levels->plane && !level->x.is_periodic &&
        !level->y.is_periodic && level->x.cells * level->y.cells >= SWEEP_CELLS) {
        spate_level between = *level;
        between.u = self->spare;
        SPATE_RUN(engine, sweep, level, between.u, first_color, omega);
        SPATE_RUN(engine, sweep, &between, level->u, first_color, omega);
        return;
    }
    for (int half = 0; half < 4; half++) {
        SPATE_RUN(engine, relax, level, (first_color + half) % 2, omega);
        wrap(self, level, level->u);
    }
}

/* A V-cycle from `top`, which stands for the finest level. CG needs it to be symmetric. */
static void cycle(spate_poisson *self, const spate_level *top, bool is_symmetric)
{
    spate_engine *engine = &self->engine;
    const int last = self->level_count - 1;
    for (int i = 0; i < last; i++) {
        const spate_level *level = i ? &self->levels[i] : top;
        sweep_twice(self, level, RED, SMOOTHING_OMEGA);
        SPATE_RUN(engine, descend, level, &self->levels[i + 1]);
        wrap(self, &self->levels[i + 1], self->levels[i + 1].u);
    }
    SPATE_RUN(engine, relax, last ? &self->levels[last] : top, RED, 1);
    for (int i = last - 1; i >= 0; i--) {
        const spate_level *level = i ? &self->levels[i] : top;
        SPATE_RUN(engine, ascend, level, &self->levels[i + 1], is_symmetric || self->medium);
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
    SPATE_RUN(&self->engine, apply, &level, result);
}

static void precondition(void *owner, const spate_krylov *krylov)
{
    spate_poisson *self = owner;
    spate_level level = self->levels[0];
    level.u = krylov->z;
    level.b = krylov->r;
    if (self->is_singular)
        SPATE_RUN(&self->engine, remove_mean, &level, level.b, self->sums);
    SPATE_RUN(&self->engine, zero, level.u, spate_field_size(self, &level));
    cycle(self, &level, true);
    SPATE_RUN(&self->engine, dot, krylov->equations.n, krylov->r, krylov->z, &krylov->state->rz);
}

/* Young's, from the slowest mode of the rectangle. */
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
    SPATE_RUN(&self->engine, residual, self->levels, self->sums);
    return sqrt(spate_engine_read(&self->engine, self->sums));
}

static spate_status relax_until_done(spate_poisson *self, bool is_sor,
                                     const spate_convergence_params *limits,
                                     spate_convergence *reached, spate_error *error)
{
    spate_engine *engine = &self->engine;
    const spate_level *finest = self->levels;
    SPATE_RUN(engine, dot, 2 * finest->plane, finest->b, finest->b, self->sums);
    const double size = sqrt(spate_engine_read(engine, self->sums));
    if (size == 0) {
        SPATE_RUN(engine, zero, finest->u, spate_field_size(self, finest));
        return SPATE_OK;
    }
    const double omega = self->params.omega == SPATE_AUTO ? best_omega(self) : self->params.omega;
    wrap(self, finest, finest->u);
    reached->residual = residual_norm(self) / size;
    /* SOR's residual rises before it falls, but a cycle that gains nothing has met rounding. */
    for (int idle = 0; reached->residual > limits->tolerance && isfinite(reached->residual) &&
                       reached->iterations < limits->max_iterations && idle < 3;) {
        const int end = spate_min(reached->iterations + SOR_INTERVAL, limits->max_iterations);
        for (; is_sor && reached->iterations < end; reached->iterations += 2)
            sweep_twice(self, finest, RED, omega);
        if (!is_sor) {
            cycle(self, finest, false);
            reached->iterations++;
        }
        const double before = reached->residual;
        reached->residual = residual_norm(self) / size;
        idle += !is_sor && reached->residual > 0.99 * before;
    }
    return spate_limits_judge(limits, reached, error);
}

/* Most of a strip's levels are lines, on which a cycle alone gains less. */
static bool is_strip(const spate_poisson *self)
{
    const double aspect =
        self->levels->x.cells * self->params.dx / (self->levels->y.cells * self->params.dy);
    return aspect > 4 || aspect < 1.0 / 4;
}

static spate_status iterate_by_cg(spate_poisson *self, const spate_convergence_params *limits,
                                  spate_convergence *reached, spate_error *error)
{
    const spate_level *finest = self->levels;
    if (!self->krylov.state)
        spate_krylov_init(
            &self->krylov, &self->engine,
            (spate_equations){2 * finest->plane, self, apply, precondition, .interval = 1});
    SPATE_TRY(spate_engine_check(&self->engine, error));
    return spate_krylov_solve(&self->krylov, finest->b, finest->u, limits, reached, error);
}

/* The most that rounding a smooth u leaves of the residual. */
static double rounding_floor(const spate_poisson *self)
{
    const double side = spate_max(self->levels->x.cells, self->levels->y.cells);
    const double precision = self->engine.real_size == sizeof(double) ? DBL_EPSILON : FLT_EPSILON;
    return fmin(precision * side * side, 0.1);
}

spate_status spate_multigrid_solve(spate_poisson *self, const spate_convergence_params *params,
                                   spate_convergence *reached, spate_error *error)
{
    const spate_level *finest = self->levels;
    spate_poisson_method method = self->params.method;
    if (method == SPATE_POISSON_AUTO)
        method =
            self->medium || is_strip(self) ? SPATE_POISSON_MULTIGRID_CG : SPATE_POISSON_MULTIGRID;
    const bool is_sor = method == SPATE_POISSON_SOR;
    spate_convergence_params limits;
    *reached = (spate_convergence){0};
    SPATE_TRY(spate_limits_import(
        &limits, params, &self->engine,
        is_sor ? 1000 + 100.0 * spate_max(finest->x.cells, finest->y.cells) : USUAL_CYCLES, error));
    spate_error reason;
    const spate_status status = method == SPATE_POISSON_MULTIGRID_CG
                                    ? iterate_by_cg(self, &limits, reached, &reason)
                                    : relax_until_done(self, is_sor, &limits, reached, &reason);
    const bool has_stalled =
        status == SPATE_ERROR_CONVERGENCE && reached->iterations < limits.max_iterations;
    if (status == SPATE_OK || (has_stalled && (!params || params->tolerance == SPATE_AUTO) &&
                               reached->residual < rounding_floor(self)))
        return SPATE_OK;
    if (status == SPATE_ERROR_CONVERGENCE && self->medium && !is_sor && reached->iterations &&
        !(reached->residual < 1))
        return SPATE_FAIL(
            error, status,
            "no convergence: the residual grew, as it does if walls shut off a source, or "
            "under multigrid alone across large jumps in k");
    return SPATE_FAIL(error, status, "%s", reason.message);
}
