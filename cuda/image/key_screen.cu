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
        survey->cells[cell] = cells[column] = key_measure(&plan, colors[column], grains[column]);
    __syncthreads();
    if (sample == 0)
        survey->votes[blockIdx.x][column] = key_vote(&plan, cells, column);
}

__global__ void __launch_bounds__(SPATE_KEY_CELLS)
    fit_kernel(const __grid_constant__ spate_key_plan plan, const key_survey *survey)
{
    __shared__ key_board board;
    begin_kernel();
    key_progress own;
#pragma unroll
    for (int step = 0; step < KEY_STEPS; step++) {
        key_step(step, &plan, survey, &board, &own, threadIdx.x);
        __syncthreads();
    }
}

spate_status key_find_screen_cuda(spate_context *context, const spate_key_plan *plan,
                                  spate_error *error)
{
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch, sizeof(key_survey), error));
    auto *survey = static_cast<key_survey *>(context->scratch.data);
    SPATE_TRY(launch(context, survey_kernel, SPATE_KEY_ROWS, ROW_SAMPLES, error, *plan, survey));
    return launch(context, fit_kernel, 1, SPATE_KEY_CELLS, error, *plan, survey);
}

} // namespace

void spate_key_screen_init_cuda(spate_image_ops *ops)
{
    ops->key_find_screen = key_find_screen_cuda;
}
