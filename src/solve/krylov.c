#include "solve/krylov.h"

#include "solve/options.h"

spate_status spate_limits_import(spate_convergence_params *limits,
                                 const spate_convergence_params *given, const spate_engine *engine,
                                 double usual_iterations, spate_error *error)
{
    SPATE_TRY(spate_schema_import(&spate_convergence_schema, limits, given, error));
    if (limits->tolerance == SPATE_AUTO)
        limits->tolerance = engine->real_size == sizeof(double) ? 1e-8 : 1e-4;
    if (limits->max_iterations == 0)
        limits->max_iterations = (int)fmin(usual_iterations, 1e9);
    return SPATE_OK;
}

spate_status spate_limits_judge(const spate_convergence_params *limits,
                                const spate_convergence *reached, spate_error *error)
{
    if (reached->residual <= limits->tolerance)
        return SPATE_OK;
    if (!isfinite(reached->residual))
        return SPATE_FAIL(error, SPATE_ERROR_CONVERGENCE,
                          "no convergence: the input has a NaN, or numbers too large to square");
    return SPATE_FAIL(error, SPATE_ERROR_CONVERGENCE,
                      "no convergence: the residual is %.3g after %d iterations, above the "
                      "tolerance of %.3g%s",
                      reached->residual, reached->iterations, limits->tolerance,
                      reached->iterations < limits->max_iterations ? ", and has stopped falling"
                                                                   : "");
}

void spate_krylov_init(spate_krylov *self, spate_engine *engine, spate_equations equations)
{
    *self = (spate_krylov){engine, equations};
    void **const vectors[] = {&self->r, &self->z, &self->p, &self->q};
    for (size_t i = 0; i < SPATE_COUNT(vectors); i++)
        *vectors[i] = spate_engine_alloc(engine, engine->real_size * (size_t)equations.n);
    self->state = spate_engine_alloc(engine, sizeof(*self->state));
}

static double squared_norm(const spate_krylov *self, const void *vector)
{
    SPATE_RUN(self->engine, dot, self->equations.n, vector, vector, &self->state->rr);
    return spate_engine_read(self->engine, &self->state->rr);
}

/* Once the state says that it is done, further iterations change nothing. */
static spate_cg_state iterate(const spate_krylov *self, void *x, spate_cg_state state, int most)
{
    spate_engine *engine = self->engine;
    SPATE_RUN(engine, copy, self->state, &state, sizeof(state), true);
    while (!state.is_done && state.iterations < most && !engine->failure.status) {
        for (int i = spate_min(self->equations.interval, most - state.iterations); i > 0; i--) {
            self->equations.precondition(self->equations.owner, self);
            SPATE_RUN(engine, cg_turn, self->equations.n, self->p, self->z, self->state);
            self->equations.apply(self->equations.owner, self->p, self->q);
            SPATE_RUN(engine, dot, self->equations.n, self->p, self->q, &self->state->pq);
            SPATE_RUN(engine, cg_step, self->equations.n, x, self->r, self->p, self->q,
                      self->state);
        }
        SPATE_RUN(engine, copy, &state, self->state, sizeof(state), true);
    }
    return state;
}

/* The residual that CG carries drifts from the true one, so it starts again while that helps. */
spate_status spate_krylov_solve(const spate_krylov *self, const void *b, void *x,
                                const spate_convergence_params *limits, spate_convergence *reached,
                                spate_error *error)
{
    spate_engine *engine = self->engine;
    const double bb = squared_norm(self, b);
    *reached = (spate_convergence){0};
    if (bb == 0) {
        SPATE_RUN(engine, zero, x, engine->real_size * (size_t)self->equations.n);
        return SPATE_OK;
    }
    spate_cg_state state = {0};
    for (double before = INFINITY;; before = reached->residual) {
        self->equations.apply(self->equations.owner, x, self->q);
        SPATE_RUN(engine, combine, self->equations.n, self->r,
                  (spate_terms){{b, self->q}, {1, -1}});
        *reached = (spate_convergence){state.iterations, sqrt(squared_norm(self, self->r) / bb)};
        if (state.is_indefinite && reached->residual > limits->tolerance)
            return SPATE_FAIL(error, SPATE_ERROR_CONVERGENCE,
                              "the matrix is indefinite or singular, which CG found in iteration "
                              "%d: it must be positive definite",
                              state.iterations + 1);
        if (!(reached->residual > limits->tolerance && reached->residual < 0.9 * before) ||
            state.iterations >= limits->max_iterations)
            return spate_limits_judge(limits, reached, error);
        const double aim = limits->tolerance * (state.iterations ? 0.5 : 1);
        state = iterate(self, x,
                        (spate_cg_state){.goal = aim * aim * bb, .iterations = state.iterations},
                        limits->max_iterations);
    }
}
