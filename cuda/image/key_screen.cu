#include <initializer_list>

#include "image/key_screen.h"
#include "launch.cuh"

namespace
{

constexpr int ROW_SAMPLES = SPATE_KEY_COLUMNS * KEY_SAMPLES;

/* A block reads one row of cells, a thread for each sample. */
__global__ void __launch_bounds__(ROW_SAMPLES)
    survey_kernel(const __grid_constant__ spate_key_plan plan, key_survey *survey)
{
    /* The odd pitch keeps the cells in different banks. */
    __shared__ spate_rgb colors[SPATE_KEY_COLUMNS][KEY_SAMPLES + 1];
    __shared__ spate_rgb grains[SPATE_KEY_COLUMNS][KEY_SAMPLES + 1];
    __shared__ key_cell cells[SPATE_KEY_COLUMNS];
    begin_kernel();
    const int column = threadIdx.x % SPATE_KEY_COLUMNS, sample = threadIdx.x / SPATE_KEY_COLUMNS;
    const int cell = blockIdx.x * SPATE_KEY_COLUMNS + column;
    key_read_sample(&plan, cell, sample, &colors[column][sample], &grains[column][sample]);
    __syncthreads();

    if (sample == 0)
        survey->cells[cell] = cells[column] =
            key_measure(&plan, cell, colors[column], grains[column]);
    __syncthreads();
    if (sample == 0)
        survey->votes[blockIdx.x][column] = key_vote(&plan, cells, column);
}

struct Scratch {
    key_survey survey;
    key_board boards[2]; /* a launch reads one and writes the other */
    key_progress progress[SPATE_KEY_CELLS];
};

__device__ void copy_board(key_board *to, const key_board *from, size_t first, size_t end)
{
#pragma unroll
    for (size_t i = first / sizeof(int2) + threadIdx.x; i < end / sizeof(int2);
         i += SPATE_KEY_CELLS)
        reinterpret_cast<int2 *>(to)[i] = reinterpret_cast<const int2 *>(from)[i];
}

/* A block owns a row of cells, and a launch ends where a row needs the others' sums. Every block
 * holds the election for itself, which is quicker than one more launch. */
template <int First, int End>
__global__ void __launch_bounds__(SPATE_KEY_CELLS)
    steps_kernel(const __grid_constant__ spate_key_plan plan, Scratch *scratch)
{
    __shared__ key_board board;
    begin_kernel();
    const int index = threadIdx.x;
    const bool owned = index / SPATE_KEY_COLUMNS == blockIdx.x;
    key_progress own;
    if (First > 0) {
        if (owned)
            own = scratch->progress[index];
        copy_board(&board, &scratch->boards[First / 2 % 2], 0, offsetof(key_board, values));
        __syncthreads();
    }

#pragma unroll
    for (int step = First; step < End; step++) {
        if (owned || step < KEY_FIT_WIDE)
            key_step(step, &plan, &scratch->survey, &board, &own, index);
        __syncthreads();
    }

    if (End == KEY_STEPS)
        return;
    key_board *next = &scratch->boards[End / 2 % 2];
    if (owned) {
        scratch->progress[index] = own;
        next->rows[index] = board.rows[index];
    }
    if (blockIdx.x == 0)
        copy_board(next, &board, offsetof(key_board, kernels), offsetof(key_board, values));
}

spate_status key_find_screen_cuda(spate_context *context, const spate_key_plan *plan,
                                  spate_error *error)
{
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch, sizeof(Scratch), error));
    auto *scratch = static_cast<Scratch *>(context->scratch.data);
    SPATE_TRY(launch(context, survey_kernel, SPATE_KEY_ROWS, ROW_SAMPLES, error, *plan,
                     &scratch->survey));
    for (auto kernel :
         {steps_kernel<0, 7>, steps_kernel<7, 9>, steps_kernel<9, 11>, steps_kernel<11, KEY_STEPS>})
        SPATE_TRY(launch(context, kernel, SPATE_KEY_ROWS, SPATE_KEY_CELLS, error, *plan, scratch));
    return SPATE_OK;
}

} // namespace

void spate_key_screen_init_cuda(spate_image_ops *ops)
{
    ops->key_find_screen = key_find_screen_cuda;
}
