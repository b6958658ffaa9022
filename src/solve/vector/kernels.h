#ifndef SPATE_SOLVE_VECTOR_KERNELS_H
#define SPATE_SOLVE_VECTOR_KERNELS_H

#include "solve/random.h"

static void combine(spate_solver *solver, ptrdiff_t n, void *result, spate_terms terms)
{
    FOR_EACH(solver, n, i, {
        real total = 0;
        for (int k = 0; k < 4; k++)
            if (terms.vectors[k])
                total += (real)terms.factors[k] * ((const real *)terms.vectors[k])[i];
        ((real *)result)[i] = total;
    });
}

static void dot(spate_solver *solver, ptrdiff_t n, const void *a, const void *b, double *total)
{
    SUM_EACH(solver, n, i, total, sum += (double)((const real *)a)[i] * ((const real *)b)[i]);
}

static void largest(spate_solver *solver, ptrdiff_t n, const void *vector, const void *weights,
                    double *total)
{
    const real *values = (const real *)vector;
    if (weights)
        MAX_EACH(solver, n, i, total, {
            const double size = fabs((double)values[i] * ((const real *)weights)[i]);
            most = size > most ? size : most;
        });
    else
        MAX_EACH(solver, n, i, total, {
            const double size = fabs((double)values[i]);
            most = size > most ? size : most;
        });
}

static void fill_randomly(spate_solver *solver, ptrdiff_t n, void *vector, const void *weights)
{
    FOR_EACH(solver, n, i, {
        const words counter = {(uint32_t)i, 0, 0, 0}, drawn = philox(counter, 1, 0);
        real pair[2];
        put_gaussians(pair, drawn.a, drawn.b, ((const real *)weights)[i]);
        ((real *)vector)[i] = pair[0];
    });
}

/* Ogita, Rump and Oishi's compensated dot product. Each product is written as an fma(), so that the
 * compiler cannot fuse it into the addition whose rounding we measure. */
static void subtract_product(spate_solver *solver, const spate_sparse *matrix, const double *values,
                             const void *b, const void *x, void *result)
{
    const int *offsets = matrix->offsets, *indices = matrix->indices;
    FOR_EACH(solver, matrix->rows, row, {
        double high = ((const real *)b)[row], low = 0;
        for (int i = offsets[row]; i < offsets[row + 1]; i++) {
            const double factor = -(double)((const real *)x)[indices[i]];
            const double product = fma(values[i], factor, 0.0), next = high + product;
            const double taken = next - high;
            low += fma(values[i], factor, -product) + ((high - (next - taken)) + (product - taken));
            high = next;
        }
        ((real *)result)[row] = (real)(high + low);
    });
}

static void scale_and_dot(spate_solver *solver, ptrdiff_t n, void *z, const void *factors,
                          const void *r, double *total)
{
    SUM_EACH(solver, n, i, total, {
        const real value = ((const real *)r)[i], scaled = value * ((const real *)factors)[i];
        ((real *)z)[i] = scaled;
        sum += (double)value * scaled;
    });
}

static void cg_direction(spate_solver *solver, ptrdiff_t n, void *direction, const void *z,
                         spate_cg_state *state)
{
    real *p = (real *)direction;
    FOR_EACH(solver, n, i, {
        const real kept = state->rz_before == 0 ? 0 : (real)(state->rz / state->rz_before) * p[i];
        p[i] = state->is_done ? p[i] : ((const real *)z)[i] + kept;
    });
}

static void cg_step(spate_solver *solver, ptrdiff_t n, void *x, void *residual, const void *p,
                    const void *q, spate_cg_state *state)
{
    real *r = (real *)residual;
    SUM_EACH(solver, n, i, &state->rr, {
        if (!state->is_done && state->pq > 0) {
            const real length = (real)(state->rz / state->pq);
            ((real *)x)[i] += length * ((const real *)p)[i] * (real)state->scale;
            r[i] -= length * ((const real *)q)[i];
        }
        sum += (double)r[i] * r[i];
    });
    FOR_EACH(solver, 1, i, {
        if (!state->is_done) {
            const bool has_moved = state->pq > 0;
            state->iterations += has_moved;
            state->is_indefinite = state->pq <= 0 && state->rz != 0;
            state->is_done =
                !(has_moved && (state->rr > state->rr_goal || fabs(state->rz) > state->rz_goal));
            state->p_gain =
                1 + (state->rz_before == 0 ? 0 : state->rz / state->rz_before * state->p_gain);
            state->x_gain += has_moved ? state->rz / state->pq * state->p_gain : 0;
            state->rz_before = state->rz;
        }
    });
}

#endif
