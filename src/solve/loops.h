/* Loops for kernels that are written once for both backends. Unlike those of core/each.h, their
 * bodies are written in place and can reduce. A body may run in any order, and must not return:
 *
 *   FOR_EACH(solver, count, i, body)
 *   FOR_TASKS(solver, count, i, body)         for a body that takes some microseconds
 *   FOR_GRID(solver, columns, rows, x, y, body)
 *   SUM_EACH(solver, count, i, total, body)   the body adds to `sum`, and *total gets the result
 *   MAX_EACH(solver, count, i, total, body)   the same, but the body raises `most`
 *
 * A body works on copies of the variables around it, so it may follow only pointers to the kernels'
 * memory. A sum does not depend on the number of threads. Each backend also defines zero(). */
#ifndef SPATE_SOLVE_LOOPS_H
#define SPATE_SOLVE_LOOPS_H

#include "core/each.h"
#include "core/real.h"
#include "solve/solver.h"

#ifdef __CUDACC__
#include "solve/loops.cuh"
#else
#include "solve/cpu_loops.h"
#endif

SPATE_INLINE real *sample_of(const spate_array *array, int x, int y)
{
    return (real *)spate_array_row(array, y) + (ptrdiff_t)x * spate_max(array->step, 1);
}

#endif
