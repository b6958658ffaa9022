/* The GPU's loops over a mesh. */
#include <cub/device/device_scan.cuh>

#include "solve/ftm/mesh.h"
#include "solve/loops.h"

#define PLACE_IN_MESH(mesh, ...)                                         \
    const int y = item / mesh.x.cells, x = item - y * mesh.x.cells;      \
    [[maybe_unused]] const ptrdiff_t at = (ptrdiff_t)y * mesh.pitch + x; \
    __VA_ARGS__;

#define FOR_MESH(solver, mesh, ...)                         \
    for_each(solver, (ptrdiff_t)mesh.x.cells *mesh.y.cells, \
             [=] __device__(unsigned item) { PLACE_IN_MESH(mesh, __VA_ARGS__) })

#define REDUCE_MESH(Reduction, result, solver, mesh, total, ...) \
    reduce_each<Reduction>(                                      \
        solver, (ptrdiff_t)mesh.x.cells * mesh.y.cells, total,   \
        [=] __device__(unsigned item, double &result) { PLACE_IN_MESH(mesh, __VA_ARGS__) })

#define SUM_MESH(...) REDUCE_MESH(Sum, sum, __VA_ARGS__)
#define MAX_MESH(...) REDUCE_MESH(Max, most, __VA_ARGS__)

constexpr int tile_columns = 32, tile_rows = block_threads / tile_columns;

/* A block brings its cells' faces, and a margin round them, into shared memory. */
template <class Body>
static __global__ __launch_bounds__(block_threads) void tile_kernel(spate_mesh mesh,
                                                                    spate_faces faces, Body body)
{
    constexpr int margin = SPATE_MESH_MARGIN, pitch = tile_columns + 2 * margin;
    constexpr int size = pitch * (tile_rows + 2 * margin);
    __shared__ double u[size], v[size];
    const int across = spate_divide_up(mesh.x.cells, tile_columns);
    const int left = blockIdx.x % across * tile_columns, bottom = blockIdx.x / across * tile_rows;
    begin_kernel();
    for (int i = threadIdx.x; i < size; i += block_threads) {
        const int x = left + i % pitch - margin, y = bottom + i / pitch - margin;
        if (x < mesh.x.cells + margin && y < mesh.y.cells + margin) {
            u[i] = faces.x[(ptrdiff_t)y * mesh.pitch + x];
            v[i] = faces.y[(ptrdiff_t)y * mesh.pitch + x];
        }
    }
    __syncthreads();
    const int column = threadIdx.x % tile_columns, row = threadIdx.x / tile_columns;
    const int own = (row + margin) * pitch + column + margin;
    if (left + column < mesh.x.cells && bottom + row < mesh.y.cells)
        body((ptrdiff_t)(bottom + row) * mesh.pitch + left + column, spate_tile{u + own, 1, pitch},
             spate_tile{v + own, 1, pitch});
}

template <class Body>
static void for_tiles(spate_solver *solver, const spate_mesh &mesh, spate_faces faces, Body body)
{
    start(solver, tile_kernel<Body>,
          spate_divide_up(mesh.x.cells, tile_columns) * spate_divide_up(mesh.y.cells, tile_rows),
          block_threads, mesh, faces, body);
}

#define FOR_TILES(solver, mesh, faces, ...) \
    for_tiles(solver, mesh, faces,          \
              [=] __device__(ptrdiff_t at, spate_tile u, spate_tile v) { __VA_ARGS__; })

static void running_sum(spate_solver *solver, int64_t *values, ptrdiff_t count)
{
    spate_context *context = solver->context;
    size_t size = 0;
    check_cuda(solver, cub::DeviceScan::InclusiveSum(nullptr, size, values, values, (int)count));
    if (!solver->failure.status &&
        !spate_buffer_reserve(context, &context->scratch, size, &solver->failure))
        check_cuda(solver,
                   cub::DeviceScan::InclusiveSum(context->scratch.data, size, values, values,
                                                 (int)count, context->cuda->compute));
}

#include "solve/ftm/kernels.h"
