/* The loops of solve/loops.h, on threads. */
#ifndef SPATE_SOLVE_CPU_LOOPS_H
#define SPATE_SOLVE_CPU_LOOPS_H

#include "solve/loops.h"

enum {
    /* Waking a thread costs about as much as this many turns of a light loop. */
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

#define ROW_OF_CELLS(level, medium, ...)                                            \
    _Pragma("omp simd reduction(+ : sum)") for (int pair = 0; pair < pairs; pair++) \
    {                                                                               \
        const bool has_medium __attribute__((unused)) = medium;                     \
        const cell c = cell_of(&level, cell_color, pair, row);                      \
        __VA_ARGS__;                                                                \
    }

#define OVER_CELLS(solver, level, first, colors, total, ...)                              \
    IN_PIECES(solver, level.y.cells, all *level.x.cells *(colors) / 2, total, {           \
        for (int row = (int)start; row < stop; row++) {                                   \
            for (int cell_color = first; cell_color < (first) + (colors); cell_color++) { \
                const int pairs = cells_in_row(&level, cell_color, row);                  \
                if (level.left)                                                           \
                    ROW_OF_CELLS(level, true, __VA_ARGS__)                                \
                else                                                                      \
                    ROW_OF_CELLS(level, false, __VA_ARGS__)                               \
            }                                                                             \
        }                                                                                 \
    })

#define FOR_CELLS(solver, level, first, colors, ...) \
    OVER_CELLS(solver, level, first, colors, NULL, __VA_ARGS__)
#define SUM_CELLS(solver, level, total, ...) OVER_CELLS(solver, level, 0, 2, total, __VA_ARGS__)

#define ROWS_OF_MESH(mesh, hint, ...)                                   \
    for (int y = (int)start; y < stop; y++) {                           \
        const int columns = mesh.x.cells;                               \
        const ptrdiff_t row_start = (ptrdiff_t)y * mesh.pitch;          \
        PRAGMA(hint)                                                    \
        for (int x = 0; x < columns; x++) {                             \
            const ptrdiff_t at __attribute__((unused)) = row_start + x; \
            __VA_ARGS__;                                                \
        }                                                               \
    }

#define FOR_MESH(solver, mesh, ...)                          \
    IN_PIECES(solver, mesh.y.cells, all *mesh.x.cells, NULL, \
              ROWS_OF_MESH(mesh, INDEPENDENT, __VA_ARGS__))

#define SUM_MESH(solver, mesh, total, ...) \
    IN_PIECES(solver, mesh.y.cells, all * mesh.x.cells, total, \
              ROWS_OF_MESH(mesh, omp simd reduction(+ : sum), __VA_ARGS__))

#define MAX_MESH(solver, mesh, total, ...)                                     \
    REDUCE_PIECES(solver, mesh.y.cells, all *mesh.x.cells, take_most, total, { \
        double most = -INFINITY;                                               \
        ROWS_OF_MESH(mesh, omp simd reduction(max : most), __VA_ARGS__)        \
        sum = most;                                                            \
    })

/* The cache is the tile. */
#define FOR_TILES(solver, mesh, faces, ...)                                                    \
    FOR_MESH(solver, mesh, {                                                                   \
        const spate_tile u = {faces.x + at, 1, mesh.pitch}, v = {faces.y + at, 1, mesh.pitch}; \
        __VA_ARGS__;                                                                           \
    })

#define KERNEL_INLINE SPATE_INLINE

KERNEL_INLINE void add_atomically(int64_t *total, int64_t term)
{
    __atomic_fetch_add(total, term, __ATOMIC_RELAXED);
}

KERNEL_INLINE void raise_atomically(int *most, int value)
{
    int seen = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
}

static inline void running_sum(spate_solver *solver, int64_t *values, ptrdiff_t count)
{
    int64_t total = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        values[i] = total += values[i];
}

#endif
