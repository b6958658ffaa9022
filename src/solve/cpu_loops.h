/* The loops of solve/loops.h, on threads. */
#ifndef SPATE_SOLVE_CPU_LOOPS_H
#define SPATE_SOLVE_CPU_LOOPS_H

#include "solve/solver.h"

enum {
    /* Waking a thread costs about as much as this many iterations of a light loop. */
    WORK_FOR_A_THREAD = 4096,
    MOST_PIECES = 256,
};

static inline int pieces_for(ptrdiff_t work)
{
    return work / WORK_FOR_A_THREAD < MOST_PIECES ? (int)(work / WORK_FOR_A_THREAD) + 1
                                                  : MOST_PIECES;
}

static inline int threads_for(const spate_solver *solver, int pieces)
{
    return spate_min(solver->context->params.threads, pieces);
}

static inline void add_up(const spate_solver *solver, int pieces, double *total)
{
    double sum = 0;
    for (int piece = 0; total && piece < pieces; piece++)
        sum += solver->partials[piece];
    if (total)
        *total = sum;
}

static inline void take_most(const spate_solver *solver, int pieces, double *total)
{
    *total = -INFINITY;
    for (int piece = 0; piece < pieces; piece++)
        *total = fmax(*total, solver->partials[piece]);
}

#define PRAGMA(text) EXPANDED_PRAGMA(text)
#define EXPANDED_PRAGMA(text) _Pragma(#text)

/* Under `omp simd` GCC keeps a body's structs in memory. */
#ifdef __clang__
#define INDEPENDENT omp simd
#else
#define INDEPENDENT GCC ivdep
#endif

/* Cuts `count` into pieces that depend on the work alone, and runs the statement on each. */
#define REDUCE_PIECES(solver, count, work, reduce, total, ...)                               \
    do {                                                                                     \
        const ptrdiff_t all = count;                                                         \
        const int pieces = pieces_for(work), threads = threads_for(solver, pieces);          \
        double *const partials = (solver)->partials;                                         \
        PRAGMA(omp parallel for default(firstprivate) num_threads(threads))                  \
        for (int piece = 0; piece < pieces; piece++) {                                       \
            const ptrdiff_t start = all * piece / pieces, stop = all * (piece + 1) / pieces; \
            double sum = 0;                                                                  \
            __VA_ARGS__;                                                                     \
            partials[piece] = sum;                                                           \
        }                                                                                    \
        reduce(solver, pieces, total);                                                       \
    } while (0)

#define IN_PIECES(solver, count, work, total, ...) \
    REDUCE_PIECES(solver, count, work, add_up, total, __VA_ARGS__)

#define SUM_EACH(solver, count, i, total, ...) \
    IN_PIECES(                                 \
        solver, count, all, total, for (ptrdiff_t i = start; i < stop; i++) { __VA_ARGS__; })

#define FOR_EACH(solver, count, i, ...) SUM_EACH(solver, count, i, NULL, __VA_ARGS__)

#define FOR_TASKS(solver, count, i, ...) \
    IN_PIECES(                           \
        solver, count, all * 64, NULL, for (ptrdiff_t i = start; i < stop; i++) { __VA_ARGS__; })

#define MAX_EACH(solver, count, i, total, ...)            \
    REDUCE_PIECES(solver, count, all, take_most, total, { \
        double most = -INFINITY;                          \
        PRAGMA(omp simd reduction(max : most))            \
        for (ptrdiff_t i = start; i < stop; i++) {        \
            __VA_ARGS__;                                  \
        }                                                 \
        sum = most;                                       \
    })

#define FOR_GRID(solver, columns, rows, x, y, ...)                             \
    IN_PIECES(                                                                 \
        solver, rows, all *(columns), NULL,                                    \
        for (int y = (int)start; y < stop; y++) for (int x = 0; x < (columns); \
                                                     x++) { __VA_ARGS__; })

static inline void zero(spate_solver *solver, void *data, size_t size)
{
    memset(data, 0, size);
}

#endif
