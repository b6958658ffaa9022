/* The CPU's loops over a mesh. */
#include "solve/loops.h"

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

static void running_sum(spate_solver *solver, int64_t *values, ptrdiff_t count)
{
    int64_t total = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        values[i] = total += values[i];
}

#include "solve/ftm/kernels.h"
