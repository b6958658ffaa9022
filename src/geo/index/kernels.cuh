/* The GPU's kernels, for nvcc and for NVRTC. As many blocks are launched as fit at once. Each keeps
 * a histogram in shared memory and strides over the scene. A warp takes a stretch of a row at a
 * time, and each lane takes several runs of four pixels from it.
 *
 * A Formula has value(plan, reflectances), and says how many `bands` it has at most, whether the
 * plan `has_every_band` of those, and whether it `is_plain`, with neither alpha nor mask. */
#pragma once

#include "core/kernel.cuh"
#include "geo/index/grid.h"

namespace
{

constexpr int THREADS = NDVI_THREADS, WARPS = THREADS / 32, RUN = NDVI_RUN;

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
            run.at[i] = row[(ptrdiff_t)spate_min(x + i, width - 1) * from.step];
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

template <class T, bool Whole, class Formula>
__device__ void finish_run(const spate_ndvi_plan &plan, int x, int y, const Run<T> &first,
                           const Run<T> &second, Tally &tally)
{
    Run<float> bands[Formula::bands] = {reflectances(first, plan.calibrations[0]),
                                        reflectances(second, plan.calibrations[1])};
#pragma unroll
    for (int k = 2; k < Formula::bands; k++)
        bands[k] = Formula::has_every_band || k < plan.band_count
                       ? reflectances(load<T, Whole>(plan.bands[k], x, y, plan.width),
                                      plan.calibrations[k])
                       : Run<float>{1, 1, 1, 1};
    Run<bool> masked = {};
    if (!Formula::is_plain && plan.mask.data)
        masked = plan.mask.type == SPATE_TYPE_UINT8 ? load_masked<uint8_t, Whole>(plan, x, y)
                                                    : load_masked<uint16_t, Whole>(plan, x, y);
    if (!Formula::is_plain && plan.alpha.data) {
        const Run<uint8_t> alpha = load<uint8_t, Whole>(plan.alpha, x, y, plan.width);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            bands[0].at[i] = alpha.at[i] ? bands[0].at[i] : NAN;
    }

    float *row = static_cast<float *>(spate_array_row(&plan.dst, y));
    Run<float> out;
    Run<int> slots;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        if (!Whole && x + i >= plan.width)
            break;
        float pixel[Formula::bands], rest = 1;
#pragma unroll
        for (int k = 0; k < Formula::bands; k++) {
            pixel[k] = bands[k].at[i];
            rest = k < 2 ? rest : k == 2 ? pixel[k] : spate_join_bands(rest, pixel[k]);
        }
        out.at[i] = spate_ndvi_pixel(Formula::value(plan, pixel), pixel[0], pixel[1], rest,
                                     masked.at[i], &slots.at[i]);
        if (!Whole)
            row[x + i] = out.at[i];
    }
    if (Whole)
        *reinterpret_cast<Run<float> *>(row + x) = out;
    if (plan.is_uncounted)
        return;
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (Whole || x + i < plan.width)
            tally.add(out.at[i], slots.at[i]);
}

/* Processes the columns from `left` to `right` of every row. */
template <class T, bool Whole, class Formula>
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
            const int x = Whole ? spate_min(start + k * 32 * RUN, right - RUN) : start;
            first[k] = load<T, Whole>(plan.bands[0], x, y, plan.width);
            second[k] = load<T, Whole>(plan.bands[1], x, y, plan.width);
        }
#pragma unroll
        for (int k = 0; k < runs; k++)
            if (start + k * 32 * RUN < right)
                finish_run<T, Whole, Formula>(plan, start + k * 32 * RUN, y, first[k], second[k],
                                              tally);
    }
}

/* Sums in a fixed order, so that a rerun gives the same digits. `shared` has room for each thread.
 */
__device__ spate_totals join_block(spate_totals own, spate_totals *shared)
{
    shared[threadIdx.x] = own;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            shared[threadIdx.x] =
                spate_totals_join(shared[threadIdx.x], shared[threadIdx.x + half]);
    }
    __syncthreads();
    return shared[0];
}

/* With a thread for each slot. */
__device__ void clear_slots(const spate_ndvi_job &job)
{
    begin_kernel();
    const int slot = blockIdx.x * THREADS + threadIdx.x;
    if (slot < SPATE_NDVI_SLOTS)
        *spate_slot_count(job.plan.statistics, slot) = 0;
}

template <class T, class Formula>
__device__ __forceinline__ void compute_index(const spate_ndvi_job &job)
{
    union Shared {
        uint32_t counts[SPATE_NDVI_SLOTS];
        spate_totals totals[THREADS];
    };
    __shared__ Shared shared;
    const spate_ndvi_plan &plan = job.plan;
    for (int slot = threadIdx.x; slot < SPATE_NDVI_SLOTS; slot += THREADS)
        shared.counts[slot] = 0;
    __syncthreads();
    begin_kernel();

    Tally tally = {shared.counts};
    walk<T, true, Formula>(plan, 0, job.whole_width, tally);
    walk<T, false, Formula>(plan, job.whole_width, plan.width, tally);
    if (plan.is_uncounted)
        return;
    __syncthreads();

    for (int slot = threadIdx.x; slot < SPATE_NDVI_SLOTS; slot += THREADS)
        if (shared.counts[slot])
            atomicAdd((unsigned long long *)spate_slot_count(plan.statistics, slot),
                      shared.counts[slot]);
    __syncthreads();
    const spate_totals totals = join_block(tally.totals, shared.totals);
    if (threadIdx.x == 0)
        job.partial[blockIdx.x] = totals;
}

/* In one block. */
__device__ void conclude_statistics(const spate_ndvi_job &job)
{
    __shared__ spate_totals shared[THREADS];
    begin_kernel();
    spate_totals own = spate_no_totals();
    for (int block = threadIdx.x; block < job.blocks; block += THREADS)
        own = spate_totals_join(own, job.partial[block]);
    const spate_totals totals = join_block(own, shared);
    if (threadIdx.x == 0)
        spate_ndvi_conclude(&job.plan, totals);
}

} // namespace
