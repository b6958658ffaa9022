/* Relaxes both colours in one pass, which moves three fields where two launches move four.
 *
 * Each lane walks down a pair of columns. It relaxes the first colour one row ahead of the second,
 * from values in its own and its neighbours' registers. The lanes at a warp's ends and the rows at
 * a strip's ends are a halo: they are computed, but not stored. */
#include "solve/poisson/stencil.h"

constexpr int spare_lanes = 2; /* at each end, so that stores are whole sectors */
constexpr int useful_lanes = 32 - 2 * spare_lanes;
constexpr int sweep_threads = 128;
constexpr int rows_in_registers = 4;
constexpr int strip_rows = 14; /* plus two halo rows, a multiple of rows_in_registers */
constexpr int most_grid_rows = 65535;

/* A cell's four neighbours. `beside` is the one in the cell's own pair. */
static __device__ __forceinline__ sides neighbours(real above, real beside, real below, int column)
{
    const real far = column ? __shfl_down_sync(~0u, beside, 1) : __shfl_up_sync(~0u, beside, 1);
    return {column ? beside : far, column ? far : beside, above, below};
}

/* Away from the sides, a level with no medium has one stencil. */
enum class Cells {
    inner,
    plain,
    medium,
};

template <int first, Cells kind>
static __device__ __forceinline__ void sweep_strip(const spate_level &level, real *result,
                                                   real omega, int pair, int top, int bottom)
{
    const real *u = (const real *)level.u, *b = (const real *)level.b;
    const int lane = threadIdx.x % 32;
    const bool is_useful = lane >= spare_lanes && lane < 32 - spare_lanes;
    const auto is_inside = [&](cell c) {
        return kind == Cells::inner ||
               ((unsigned)c.x < level.x.cells && (unsigned)c.y < level.y.cells);
    };
    const auto load = [&](const real *field, int color, int y) {
        const cell c = cell_of(&level, color, pair, y);
        return is_inside(c) ? field[c.at] : 0;
    };
    const stencil usual =
        kind == Cells::inner ? stencil_of(&level, cell_at(&level, 1, 1), false) : stencil{};
    const real factor = kind == Cells::inner ? omega / (total_of(usual.faces) + usual.extra) : 0;
    const auto relax = [&](cell c, real rhs, real old, sides near) -> real {
        if (kind == Cells::inner)
            return old + (rhs - outflow(usual, old, near)) * factor;
        return is_inside(c)
                   ? relaxed(stencil_of(&level, c, kind == Cells::medium), rhs, old, near, omega)
                   : 0;
    };

    /* At row y: the second colour's old values at y - 1 and y, and the first's new ones at y - 2
     * and y - 1. `top` is even, so each row's parity is a constant. */
    real old_above = load(u, !first, top - 2), old_here = load(u, !first, top - 1);
    real new_above = 0, new_here = 0;
    for (int base = top - 1; base <= bottom; base += rows_in_registers) {
        real own[rows_in_registers], below[rows_in_registers], rhs[rows_in_registers],
            rhs_above[rows_in_registers];
#pragma unroll
        for (int i = 0; i < rows_in_registers; i++) {
            own[i] = load(u, first, base + i);
            rhs[i] = load(b, first, base + i);
            below[i] = load(u, !first, base + i + 1);
            rhs_above[i] = load(b, !first, base + i - 1);
        }
#pragma unroll
        for (int i = 0; i < rows_in_registers; i++) {
            const int y = base + i, column = first_column(first, i + 1);
            const cell ahead = cell_of(&level, first, pair, y),
                       behind = cell_of(&level, !first, pair, y - 1);
            const real fresh =
                relax(ahead, rhs[i], own[i], neighbours(old_above, old_here, below[i], column));
            const real second = relax(behind, rhs_above[i], old_above,
                                      neighbours(new_above, new_here, fresh, column));
            if (is_useful && y > top && y <= bottom) {
                if (is_inside(behind))
                    result[behind.at] = second;
                const cell mate = cell_of(&level, first, pair, y - 1);
                if (is_inside(mate))
                    result[mate.at] = new_here;
            }
            old_above = old_here;
            old_here = below[i];
            new_above = new_here;
            new_here = fresh;
        }
    }
}

template <int first, bool has_medium>
static __global__
__launch_bounds__(sweep_threads) void sweep_kernel(const __grid_constant__ spate_level level,
                                                   real *result, real omega)
{
    begin_kernel();
    const int strip = blockIdx.z * gridDim.y + blockIdx.y;
    const int warp = blockIdx.x * (sweep_threads / 32) + threadIdx.x / 32;
    const int first_pair = warp * useful_lanes - spare_lanes, pair = first_pair + threadIdx.x % 32;
    const int top = strip * strip_rows, bottom = min(top + strip_rows, level.y.cells);
    if (2 * (first_pair + spare_lanes) >= level.x.cells || top >= level.y.cells)
        return;
    if (has_medium)
        sweep_strip<first, Cells::medium>(level, result, omega, pair, top, bottom);
    else if (first_pair > 0 && 2 * (first_pair + 32) < level.x.cells && top > 2 &&
             bottom + rows_in_registers < level.y.cells)
        sweep_strip<first, Cells::inner>(level, result, omega, pair, top, bottom);
    else
        sweep_strip<first, Cells::plain>(level, result, omega, pair, top, bottom);
}

static void sweep(spate_solver *solver, const spate_level *level, void *result, int first_color,
                  double omega)
{
    const int strips = spate_divide_up(level->y.cells, strip_rows);
    const int layers = spate_divide_up(strips, most_grid_rows);
    const dim3 grid(spate_divide_up(level->x.cells, 2 * useful_lanes * (sweep_threads / 32)),
                    spate_divide_up(strips, layers), layers);
    const auto kernel = level->left
                            ? (first_color ? sweep_kernel<1, true> : sweep_kernel<0, true>)
                            : (first_color ? sweep_kernel<1, false> : sweep_kernel<0, false>);
    start(solver, kernel, grid, sweep_threads, *level, (real *)result, (real)omega);
}

#define FUSED_SWEEP sweep

/* A thread takes a pair of cells, one of each colour. */
#define PAIR_OF_CELLS(level, first, colors, ...)                         \
    const int pairs = (level.x.cells + 1) / 2;                           \
    const int row = item / pairs, pair = item - row * pairs;             \
    [[maybe_unused]] const bool has_medium = level.left;                 \
    for (int cell_color = 0; cell_color < (colors); cell_color++) {      \
        const cell c = cell_of(&level, (first) + cell_color, pair, row); \
        if (c.x < level.x.cells) {                                       \
            __VA_ARGS__;                                                 \
        }                                                                \
    }

#define PAIRS_IN(level) ((ptrdiff_t)(level.x.cells + 1) / 2 * level.y.cells)

#define FOR_CELLS(solver, level, first, colors, ...) \
    for_each(solver, PAIRS_IN(level),                \
             [=] __device__(unsigned item) { PAIR_OF_CELLS(level, first, colors, __VA_ARGS__) })

#define SUM_CELLS(solver, level, total, ...)                                                 \
    reduce_each(solver, PAIRS_IN(level), total, [=] __device__(unsigned item, double &sum) { \
        PAIR_OF_CELLS(level, 0, 2, __VA_ARGS__)                                              \
    })

#include "solve/poisson/kernels.h"
