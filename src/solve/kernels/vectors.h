#ifndef SPATE_SOLVE_VECTORS_H
#define SPATE_SOLVE_VECTORS_H

#include "solve/kernels/real.h"

static void combine(spate_engine *engine, ptrdiff_t n, void *result, spate_terms terms)
{
    FOR_EACH(engine, n, i, {
        real total = 0;
        for (int k = 0; k < 4; k++)
            if (terms.vectors[k])
                total += (real)terms.factors[k] * ((const real *)terms.vectors[k])[i];
        ((real *)result)[i] = total;
    });
}

static void dot(spate_engine *engine, ptrdiff_t n, const void *a, const void *b, double *total)
{
    SUM_EACH(engine, n, i, total, sum += (double)((const real *)a)[i] * ((const real *)b)[i]);
}

static void scale_and_dot(spate_engine *engine, ptrdiff_t n, void *z, const void *factors,
                          const void *r, double *total)
{
    SUM_EACH(engine, n, i, total, {
        const real value = ((const real *)r)[i], scaled = value * ((const real *)factors)[i];
        ((real *)z)[i] = scaled;
        sum += (double)value * scaled;
    });
}

static void cg_turn(spate_engine *engine, ptrdiff_t n, void *direction, const void *z,
                    spate_cg_state *state)
{
    real *p = (real *)direction;
    FOR_EACH(engine, n, i, {
        const real kept = state->rz_before == 0 ? 0 : (real)(state->rz / state->rz_before) * p[i];
        p[i] = ((const real *)z)[i] + kept;
    });
}

static void cg_step(spate_engine *engine, ptrdiff_t n, void *x, void *residual, const void *p,
                    const void *q, spate_cg_state *state)
{
    real *r = (real *)residual;
    SUM_EACH(engine, n, i, &state->rr, {
        if (!state->is_done && state->pq > 0) {
            const real length = (real)(state->rz / state->pq);
            ((real *)x)[i] += length * ((const real *)p)[i];
            r[i] -= length * ((const real *)q)[i];
        }
        sum += (double)r[i] * r[i];
    });
    FOR_EACH(engine, 1, i, {
        if (!state->is_done) {
            state->iterations += state->pq > 0;
            state->is_indefinite = state->pq <= 0;
            state->is_done = !(state->pq > 0 && state->rr > state->goal);
            state->rz_before = state->rz;
        }
    });
}

#endif
