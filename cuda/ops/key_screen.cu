/* One launch for each step of screen.h, with a block for each row and a lane for each column. The
 * time is all latency, so sums are split among warps and loads are issued early. Launch bounds of
 * one block stop the compiler from serialising loads to save registers. */
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "core/launch.cuh"
#include "ops/key/screen.h"

namespace
{

/* A thread for each sample. A warp takes neighbours in a line, to touch the least memory. */
__global__ void __launch_bounds__(32 * KEY_SAMPLES, 1)
    measure_kernel(const __grid_constant__ spate_key_plan plan, key_scratch *scratch)
{
    /* The odd pitch keeps the cells in different banks. */
    __shared__ spate_rgb colors[SPATE_KEY_COLUMNS][KEY_SAMPLES + 1];
    __shared__ spate_rgb grains[SPATE_KEY_COLUMNS][KEY_SAMPLES + 1];
    __shared__ key_cell cells[SPATE_KEY_COLUMNS];
    const int first = blockIdx.x * SPATE_KEY_COLUMNS, warp = threadIdx.y;
    const int cell = (warp % KEY_SIDE * 32 + threadIdx.x) / KEY_SIDE;
    const int sample = warp / KEY_SIDE * KEY_SIDE + threadIdx.x % KEY_SIDE;
    const int column = threadIdx.x, i = first + column;
    begin_kernel();
    key_read_sample(&plan, first + cell, sample, &colors[cell][sample], &grains[cell][sample]);
    __syncthreads();
    key_measurements *measured = &scratch->measured;
    if (warp == 1)
        measured->covariances[i] = key_covariance(colors[column]);
    if (warp == 2)
        measured->grounds[i] = key_find_ground(colors[column], grains[column]);
    if (warp == 3)
        measured->swatches[i] = key_find_swatches(colors[column]);
    if (warp > 0)
        return;
    measured->cells[i] = cells[column] = key_measure(&plan, i, colors[column], grains[column]);
    __syncwarp();
    measured->votes[blockIdx.x][column] = key_vote(&plan, cells, column);
}

/* A warp for each of the row's sums. */
template <key_kernel kernel>
struct Sums {
    struct Shared {
        key_taps taps;
        key_row row;
    };

    Shared &shared;
    float taps[SPATE_KEY_COLUMNS];

    __device__ explicit Sums(Shared &memory) : shared(memory)
    {
        const int i = threadIdx.y * SPATE_KEY_COLUMNS + threadIdx.x;
        if (i <= 2 * KEY_REACH)
            key_set_taps(&shared.taps, kernel, i);
        __syncthreads();
        memcpy(taps, key_taps_along(&shared.taps, kernel, threadIdx.y, threadIdx.x), sizeof(taps));
    }

    __device__ const key_row *take(const key_term_grid *grid) const
    {
        const int column = threadIdx.x, sum = threadIdx.y;
        if (sum < key_down_count(kernel))
            shared.row.down[sum][column] =
                key_sum_down(&shared.taps, kernel, grid, sum, blockIdx.x, column);
        __syncthreads();
        if (sum < key_sum_count(kernel))
            shared.row.sums[sum][column] = key_sum_along(taps, kernel, &shared.row, sum);
        __syncthreads();
        return &shared.row;
    }
};

static_assert((int)KEY_MORE <= SPATE_KEY_ROWS, "a warp for each sum of the first fit");

/* A thread for each cell. Every block counts the hue votes itself, which is quicker than one more
 * launch. */
__global__ void __launch_bounds__(SPATE_KEY_CELLS, 1)
    detect_kernel(const __grid_constant__ spate_key_plan plan, key_scratch *scratch)
{
    namespace cg = cooperative_groups;
    __shared__ Sums<KEY_FIRST>::Shared shared;
    __shared__ key_term_grid grid[KEY_TOTALS];
    __shared__ float totals[KEY_TOTALS];
    __shared__ key_detection detection;
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    const int column = threadIdx.x, row = threadIdx.y, i = row * SPATE_KEY_COLUMNS + column;
    const Sums<KEY_FIRST> sums(shared);
    begin_kernel();
    const key_cell cell = scratch->measured.cells[i];
    key_ground ground = scratch->measured.grounds[i];
    const spate_key_memory before = key_recall(&plan);
    /* Positive floats are ordered as their bits are. */
    const int votes = __float_as_int(key_count_votes(&plan, &scratch->measured, before, column));
    const int winner = __ffs(warp.ballot(votes == cg::reduce(warp, votes, cg::greater<int>()))) - 1;
    key_terms terms = key_terms_for_hue(&cell, &ground, i, key_hue_at(&plan, winner));
    key_put_terms(grid, KEY_TOTALS, i, terms);
    __syncthreads();
    if (row < KEY_TOTALS) {
        const float total =
            cg::reduce(warp, key_column_total(grid, row, column), cg::plus<float>());
        if (column == 0)
            totals[row] = total;
    }
    __syncthreads();
    if (i == 0)
        detection = key_decide(&plan, before, totals);
    __syncthreads();

    float weight = terms.of[0];
    key_put_terms(grid, KEY_BY_Y, i, key_terms_if_smooth(&detection, &ground, i, &weight));
    __syncthreads();
    const key_row *about = sums.take(grid);
    if (row == blockIdx.x) {
        const spate_rgb screen = key_fit_plate(about, column).screen;
        terms = key_terms_if_pure(&plan, &detection, &ground, i, weight, screen);
        scratch->evidence[i] = key_vote_on_sheer(&detection, &scratch->measured, i, screen, &terms);
        key_put_terms(scratch->pure, KEY_SECOND_TERMS, i, terms);
    }
    if (blockIdx.x == 0 && i == SPATE_KEY_CELLS - 1)
        scratch->detection = detection;
}

__global__ void __launch_bounds__(32 * KEY_SUMS, 1)
    refine_kernel(const __grid_constant__ spate_key_plan plan, key_scratch *scratch)
{
    __shared__ Sums<KEY_SECOND>::Shared shared;
    const int column = threadIdx.x, i = blockIdx.x * SPATE_KEY_COLUMNS + column;
    const Sums<KEY_SECOND> sums(shared);
    begin_kernel();
    const bool is_last = threadIdx.y == KEY_SUMS - 1;
    key_detection detection;
    key_cell cell;
    float evidence;
    spate_moments covariance;
    key_swatches swatches;
    if (is_last) {
        detection = scratch->detection;
        cell = scratch->measured.cells[i];
        evidence = scratch->evidence[i];
        covariance = scratch->measured.covariances[i];
        swatches = scratch->measured.swatches[i];
    }
    const key_row *about = sums.take(scratch->pure);
    if (!is_last)
        return;
    const key_plate plate = scratch->plates[i] = key_fit_plate(about, column);
    key_put_terms(scratch->subject, KEY_TERMS, i,
                  key_terms_of_subject(&plan, &detection, plate.screen, &cell, covariance,
                                       &swatches, evidence, about, column));
}

__global__ void __launch_bounds__(32 * (KEY_TERMS + 1), 1)
    learn_kernel(const __grid_constant__ spate_key_plan plan, const key_scratch *scratch)
{
    __shared__ Sums<KEY_NEAR>::Shared shared;
    const int column = threadIdx.x, i = blockIdx.x * SPATE_KEY_COLUMNS + column;
    const Sums<KEY_NEAR> sums(shared);
    begin_kernel();
    const bool is_last = threadIdx.y == KEY_TERMS;
    key_detection detection;
    key_plate plate;
    spate_key_node last;
    if (is_last) {
        detection = scratch->detection;
        plate = scratch->plates[i];
        last = plan.state->nodes[i];
    }
    const key_row *about = sums.take(scratch->subject);
    if (!is_last)
        return;
    plan.state->nodes[i] =
        key_steady(&detection, key_learn_subject(&plan, &detection, plate, about, column), &last);
    if (i == 0)
        key_record(&plan, &detection);
}

spate_status find_screen(spate_context *context, const spate_key_plan *plan, spate_error *error)
{
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch, sizeof(key_scratch), error));
    auto *scratch = static_cast<key_scratch *>(context->scratch.data);
    const auto stage = [&](auto kernel, int warps, const auto &...arguments) {
        return launch(context, kernel, SPATE_KEY_ROWS, dim3(32, warps), error, arguments...);
    };
    SPATE_TRY(stage(measure_kernel, KEY_SAMPLES, *plan, scratch));
    SPATE_TRY(stage(detect_kernel, SPATE_KEY_ROWS, *plan, scratch));
    SPATE_TRY(stage(refine_kernel, KEY_SUMS, *plan, scratch));
    return stage(learn_kernel, KEY_TERMS + 1, *plan, scratch);
}

} // namespace

const spate_key_kernels SPATE_KERNELS(key_screen) = {find_screen};
