/* The CPU's loops over a level's cells. */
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

#define FUSED_SWEEP NULL

#include "solve/poisson/kernels.h"
