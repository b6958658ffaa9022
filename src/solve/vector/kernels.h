/* The kernels of vector/table.h. A backend first defines copy() and CG_INTERVAL. */
#ifndef SPATE_SOLVE_VECTOR_KERNELS_H
#define SPATE_SOLVE_VECTOR_KERNELS_H

#include "solve/loops.h"
#include "solve/random.h"

#define LARGEST_NUMBER 1e150 /* a double holds the sum of eight such squares */

static void copy_array(spate_solver *solver, spate_array to, spate_array from)
{
    FOR_GRID(solver, to.width, to.height, x, y, *sample_of(&to, x, y) = *sample_of(&from, x, y));
}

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

static void scale_and_dot(spate_solver *solver, ptrdiff_t n, void *z, const void *factors,
                          const void *r, double *total)
{
    SUM_EACH(solver, n, i, total, {
        const real value = ((const real *)r)[i], scaled = value * ((const real *)factors)[i];
        ((real *)z)[i] = scaled;
        sum += (double)value * scaled;
    });
}

static void count_out_of_range(spate_solver *solver, ptrdiff_t n, const void *numbers,
                               bool is_float, double *total)
{
    SUM_EACH(solver, n, i, total, {
        const double value = is_float ? ((const float *)numbers)[i] : ((const double *)numbers)[i];
        sum += !(fabs(value) <= LARGEST_NUMBER);
    });
}

static void cg_start(spate_solver *solver, spate_cg_state *state, spate_cg_state value)
{
    FOR_EACH(solver, 1, i, *state = value);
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

const spate_vector_kernels SPATE_KERNELS(vector) = {
    .copy = copy,
    .copy_array = copy_array,
    .zero = zero,
    .combine = combine,
    .dot = dot,
    .largest = largest,
    .fill_randomly = fill_randomly,
    .scale_and_dot = scale_and_dot,
    .count_out_of_range = count_out_of_range,
    .cg_start = cg_start,
    .cg_direction = cg_direction,
    .cg_step = cg_step,
    .cg_interval = CG_INTERVAL,
};

#endif
