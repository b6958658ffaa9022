/* The loops of kernels/real.h, on threads. */
#ifndef SPATE_SOLVE_CPU_LOOPS_H
#define SPATE_SOLVE_CPU_LOOPS_H

#include "solve/kernels/real.h"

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

static inline int threads_for(const spate_engine *engine, int pieces)
{
    return spate_min(engine->context->params.threads, pieces);
}

static inline void add_up(const spate_engine *engine, int pieces, double *total)
{
    double sum = 0;
    for (int piece = 0; total && piece < pieces; piece++)
        sum += engine->partials[piece];
    if (total)
        *total = sum;
}

/* Cuts `count` into pieces that depend on the work alone, and runs the statement on each. */
#define IN_PIECES(engine, count, work, total, ...)                                                 \
    do {                                                                                           \
        const ptrdiff_t all = count;                                                               \
        const int pieces = pieces_for(work), threads = threads_for(engine, pieces);                \
        double *const partials = (engine)->partials;                                               \
        _Pragma("omp parallel for default(firstprivate) num_threads(threads)") for (int piece = 0; \
                                                                                    piece <        \
                                                                                    pieces;        \
                                                                                    piece++)       \
        {                                                                                          \
            const ptrdiff_t start = all * piece / pieces, stop = all * (piece + 1) / pieces;       \
            double sum = 0;                                                                        \
            __VA_ARGS__;                                                                           \
            partials[piece] = sum;                                                                 \
        }                                                                                          \
        add_up(engine, pieces, total);                                                             \
    } while (0)

#define SUM_EACH(engine, count, i, total, ...) \
    IN_PIECES(                                 \
        engine, count, all, total, for (ptrdiff_t i = start; i < stop; i++) { __VA_ARGS__; })

#define FOR_EACH(engine, count, i, ...) SUM_EACH(engine, count, i, NULL, __VA_ARGS__)

#define FOR_GRID(engine, columns, rows, x, y, ...)                             \
    IN_PIECES(                                                                 \
        engine, rows, all *(columns), NULL,                                    \
        for (int y = (int)start; y < stop; y++) for (int x = 0; x < (columns); \
                                                     x++) { __VA_ARGS__; })

#define ROW_OF_CELLS(level, medium, ...)                                            \
    _Pragma("omp simd reduction(+ : sum)") for (int pair = 0; pair < pairs; pair++) \
    {                                                                               \
        const bool has_medium __attribute__((unused)) = medium;                     \
        const cell c = cell_of(&level, hue, pair, row);                             \
        __VA_ARGS__;                                                                \
    }

#define OVER_CELLS(engine, level, first, colors, total, ...)                    \
    IN_PIECES(engine, level.y.cells, all *level.x.cells *(colors) / 2, total, { \
        for (int row = (int)start; row < stop; row++) {                         \
            for (int hue = first; hue < (first) + (colors); hue++) {            \
                const int pairs = cells_in_row(&level, hue, row);               \
                if (level.left)                                                 \
                    ROW_OF_CELLS(level, true, __VA_ARGS__)                      \
                else                                                            \
                    ROW_OF_CELLS(level, false, __VA_ARGS__)                     \
            }                                                                   \
        }                                                                       \
    })

#define FOR_CELLS(engine, level, first, colors, ...) \
    OVER_CELLS(engine, level, first, colors, NULL, __VA_ARGS__)
#define SUM_CELLS(engine, level, total, ...) OVER_CELLS(engine, level, 0, 2, total, __VA_ARGS__)

#endif
