/* As many blocks are launched as fit at once. Each keeps a histogram in shared memory and strides
 * over the scene. A warp takes a stretch of a row at a time, and each lane takes several runs of
 * four pixels from it. */
#include <cub/block/block_reduce.cuh>

#include "core/launch.cuh"
#include "geo/index/ndvi.h"

namespace
{

constexpr int THREADS = 512, BLOCKS_PER_MULTIPROCESSOR = 2, WARPS = THREADS / 32;
constexpr int RUN = 4;

template <class T>
struct alignas(RUN * sizeof(T)) Run {
    T at[RUN];
};

/* Enough loads in flight to saturate the memory bus. */
template <class T>
constexpr int RUNS = sizeof(T) <= 2 ? 4 : 8 / sizeof(T);

/* `Whole` runs are aligned and inside the row. Others repeat the row's last sample. */
template <class T, bool Whole>
__device__ Run<T> load(const spate_array &from, int x, int y, int width)
{
    const T *row = static_cast<const T *>(spate_array_row(&from, y));
    Run<T> run;
    if constexpr (Whole)
        run = *reinterpret_cast<const Run<T> *>(row + x);
    else
        for (int i = 0; i < RUN; i++)
            run.at[i] = row[(ptrdiff_t)min(x + i, width - 1) * from.step];
    return run;
}

template <class T>
__device__ Run<float> reflectances(const Run<T> &run, const spate_calibration &band)
{
    Run<float> result;
#pragma unroll
    for (int i = 0; i < RUN; i++)
        result.at[i] = sizeof(T) == 8 ? spate_reflectance_wide(&band, run.at[i])
                                      : spate_reflectance(&band, run.at[i]);
    return result;
}

template <class T, bool Whole>
__device__ Run<bool> load_masked(const spate_ndvi_plan &plan, int x, int y)
{
    const Run<T> run = load<T, Whole>(plan.mask, x, y, plan.width);
    Run<bool> masked;
#pragma unroll
    for (int i = 0; i < RUN; i++)
        masked.at[i] = spate_is_masked(run.at[i], plan.mask_bits, plan.mask_classes);
    return masked;
}

struct Tally {
    uint32_t *counts;
    spate_totals totals = spate_no_totals();

    __device__ void add(float value, int slot)
    {
        atomicAdd(&counts[slot], 1);
        const double wide = slot < SPATE_STATISTICS_BINS ? value : 0.0f;
        totals.sum += wide;
        totals.squares = fma(wide, wide, totals.squares);
        totals.min = fminf(totals.min, value);
        totals.max = fmaxf(totals.max, value);
    }
};

/* `Plain` is a normalised difference with neither alpha nor mask. */
template <class T, bool Whole, bool Plain>
__device__ void finish_run(const spate_ndvi_plan &plan, int x, int y, const Run<T> &first,
                           const Run<T> &second, Tally &tally)
{
    Run<float> a = reflectances(first, plan.calibrations[0]);
    const Run<float> b = reflectances(second, plan.calibrations[1]);
    Run<float> c = {1, 1, 1, 1}, out;
    Run<bool> masked = {};
    if (!Plain && plan.bands[2].data)
        c = reflectances(load<T, Whole>(plan.bands[2], x, y, plan.width), plan.calibrations[2]);
    if (!Plain && plan.mask.data)
        masked = plan.mask.type == SPATE_TYPE_UINT8 ? load_masked<uint8_t, Whole>(plan, x, y)
                                                    : load_masked<uint16_t, Whole>(plan, x, y);
    if (!Plain && plan.alpha.data) {
        const Run<uint8_t> alpha = load<uint8_t, Whole>(plan.alpha, x, y, plan.width);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            a.at[i] = alpha.at[i] ? a.at[i] : NAN;
    }

    float *row = static_cast<float *>(spate_array_row(&plan.dst, y));
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        if (!Whole && x + i >= plan.width)
            break;
        int slot;
        out.at[i] = spate_ndvi_pixel(Plain ? SPATE_FORMULA_DIFFERENCE : plan.formula, a.at[i],
                                     b.at[i], c.at[i], masked.at[i], &slot);
        tally.add(out.at[i], slot);
        if (!Whole)
            row[x + i] = out.at[i];
    }
    if (Whole)
        *reinterpret_cast<Run<float> *>(row + x) = out;
}

/* Processes the columns from `left` to `right` of every row. */
template <class T, bool Whole, bool Plain>
__device__ void walk(const spate_ndvi_plan &plan, int left, int right, Tally &tally)
{
    constexpr int runs = Whole ? RUNS<T> : 1, stretch = 32 * RUN * runs;
    const unsigned across = spate_divide_up(right - left, stretch), total = across * plan.height;
    for (unsigned item = blockIdx.x * WARPS + threadIdx.x / 32; item < total;
         item += gridDim.x * WARPS) {
        const int y = item / across,
                  start = left + item % across * stretch + threadIdx.x % 32 * RUN;
        Run<T> first[runs], second[runs];
#pragma unroll
        for (int k = 0; k < runs; k++) {
            const int x = Whole ? min(start + k * 32 * RUN, right - RUN) : start;
            first[k] = load<T, Whole>(plan.bands[0], x, y, plan.width);
            second[k] = load<T, Whole>(plan.bands[1], x, y, plan.width);
        }
#pragma unroll
        for (int k = 0; k < runs; k++)
            if (start + k * 32 * RUN < right)
                finish_run<T, Whole, Plain>(plan, start + k * 32 * RUN, y, first[k], second[k],
                                            tally);
    }
}

/* Thread 0 gets the block's totals. */
__device__ spate_totals join_block(spate_totals own)
{
    using Reduce = cub::BlockReduce<spate_totals, THREADS>;
    __shared__ Reduce::TempStorage storage;
    return Reduce(storage).Reduce(
        own, [](spate_totals a, spate_totals b) { return spate_totals_join(a, b); });
}

__global__ void clear_kernel(Items slots, spate_statistics *statistics)
{
    begin_kernel();
    int slot, row;
    if (slots.mine(slot, row))
        *spate_slot_count(statistics, slot) = 0;
}

template <class T, bool Plain>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    ndvi_kernel(const __grid_constant__ spate_ndvi_plan plan, int whole_width,
                spate_totals *partial)
{
    __shared__ uint32_t counts[SPATE_NDVI_SLOTS];
    for (int slot = threadIdx.x; slot < SPATE_NDVI_SLOTS; slot += THREADS)
        counts[slot] = 0;
    __syncthreads();
    begin_kernel();

    Tally tally = {counts};
    walk<T, true, Plain>(plan, 0, whole_width, tally);
    walk<T, false, Plain>(plan, whole_width, plan.width, tally);
    __syncthreads();

    for (int slot = threadIdx.x; slot < SPATE_NDVI_SLOTS; slot += THREADS)
        if (counts[slot])
            atomicAdd((unsigned long long *)spate_slot_count(plan.statistics, slot), counts[slot]);
    const spate_totals totals = join_block(tally.totals);
    if (threadIdx.x == 0)
        partial[blockIdx.x] = totals;
}

/* Sums in a fixed order, so that a rerun gives the same digits. */
__global__ void __launch_bounds__(THREADS)
    conclude_kernel(spate_ndvi_plan plan, const spate_totals *partial, int blocks)
{
    begin_kernel();
    spate_totals own = spate_no_totals();
    for (int block = threadIdx.x; block < blocks; block += THREADS)
        own = spate_totals_join(own, partial[block]);
    const spate_totals totals = join_block(own);
    if (threadIdx.x == 0)
        spate_ndvi_conclude(&plan, totals);
}

bool holds_whole_runs(const spate_array &samples)
{
    const uintptr_t bytes = RUN * spate_type_size(samples.type);
    return !samples.data ||
           (samples.step <= 1 && ((uintptr_t)samples.data | samples.stride) % bytes == 0);
}

int whole_width(const spate_ndvi_plan &plan)
{
    bool aligned =
        holds_whole_runs(plan.dst) && holds_whole_runs(plan.alpha) && holds_whole_runs(plan.mask);
    for (const spate_array &band : plan.bands)
        aligned &= holds_whole_runs(band);
    return aligned ? plan.width / RUN * RUN : 0;
}

template <bool Plain>
auto kernel_for(spate_type type)
{
    switch (type) {
    case SPATE_TYPE_UINT8:
        return ndvi_kernel<uint8_t, Plain>;
    case SPATE_TYPE_UINT16:
        return ndvi_kernel<uint16_t, Plain>;
    case SPATE_TYPE_INT16:
        return ndvi_kernel<int16_t, Plain>;
    case SPATE_TYPE_FLOAT32:
        return ndvi_kernel<float, Plain>;
    default:
        return ndvi_kernel<double, Plain>;
    }
}

spate_status run(spate_context *context, const spate_ndvi_plan *plan, spate_error *error)
{
    constexpr int pixels_per_block = 4 * SPATE_NDVI_SLOTS; /* to pay for its histogram */
    const int blocks = spate_min(BLOCKS_PER_MULTIPROCESSOR * context->cuda->multiprocessors,
                                 spate_divide_up(plan->width * plan->height, pixels_per_block));
    SPATE_TRY(
        spate_buffer_reserve(context, &context->scratch, blocks * sizeof(spate_totals), error));
    spate_totals *partial = static_cast<spate_totals *>(context->scratch.data);

    const Items slots = {SPATE_NDVI_SLOTS, 1};
    const spate_type type = plan->bands[0].type;
    const bool plain =
        plan->formula == SPATE_FORMULA_DIFFERENCE && !plan->alpha.data && !plan->mask.data;
    if (!plan->earlier_pixels)
        SPATE_TRY(launch(context, clear_kernel, slots.blocks(), Items::block, error, slots,
                         plan->statistics));
    SPATE_TRY(launch(context, plain ? kernel_for<true>(type) : kernel_for<false>(type), blocks,
                     THREADS, error, *plan, whole_width(*plan), partial));
    return launch(context, conclude_kernel, 1, THREADS, error, *plan, partial, blocks);
}

} // namespace

const spate_ndvi_kernels SPATE_KERNELS(ndvi) = {run};
