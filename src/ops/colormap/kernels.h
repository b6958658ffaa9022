/* The colour map's kernels, for both backends. */
#include "core/each.h"
#include "ops/colormap/colormap.h"
#include "pixel/point.h"

SPATE_INLINE void clear_bin(const spate_colormap_plan *plan, int bin, int row)
{
    spate_statistics *measured = plan->measured;
    measured->bins[bin] = 0;
    if (bin == 0) {
        measured->valid = 0;
        measured->min = INFINITY;
        measured->max = -INFINITY;
    }
}

SPATE_INLINE int end_of_run(const spate_colormap_plan *plan, int run)
{
    return spate_min((run + 1) * SPATE_MEASURED_RUN, plan->values.width);
}

SPATE_ITEM_INLINE void find_run_extremes(const spate_colormap_plan *plan, int run, int y)
{
    float min = INFINITY, max = -INFINITY;
    uint32_t valid = 0;
    for (int x = run * SPATE_MEASURED_RUN; x < end_of_run(plan, run); x++) {
        const float value = spate_array_value(&plan->values, x, y, plan->nodata);
        if (isfinite(value))
            min = spate_minf(min, value), max = spate_maxf(max, value), valid++;
    }
    spate_atomic_add(&plan->measured->valid, valid);
    spate_atomic_extend(&plan->measured->min, min, -1);
    spate_atomic_extend(&plan->measured->max, max, 1);
}

/* Equal neighbours are added together, since a flat picture would queue for one bin. */
SPATE_ITEM_INLINE void count_run(const spate_colormap_plan *plan, int run, int y)
{
    spate_statistics *measured = plan->measured;
    const bool varies = measured->min < measured->max;
    const float low = varies ? measured->min : 0, high = varies ? measured->max : 1;
    if (run == 0 && y == 0)
        measured->low = low, measured->high = high;
    const float per_unit = SPATE_STATISTICS_BINS / (high - low);
    int last = 0;
    uint32_t repeats = 0;
    for (int x = run * SPATE_MEASURED_RUN; x < end_of_run(plan, run); x++) {
        const float value = spate_array_value(&plan->values, x, y, plan->nodata);
        const int bin = spate_step_of(value, low, per_unit, SPATE_STATISTICS_BINS);
        if (!isfinite(value))
            continue;
        if (bin != last && repeats) {
            spate_atomic_add(&measured->bins[last], repeats);
            repeats = 0;
        }
        last = bin;
        repeats++;
    }
    if (repeats)
        spate_atomic_add(&measured->bins[last], repeats);
}

SPATE_EACH_KERNEL(add_window, spate_overview, spate_overview_add_cell)
SPATE_EACH_KERNEL(finish_overview, spate_overview, spate_overview_finish_cell)
SPATE_EACH_KERNEL(clear, spate_colormap_plan, clear_bin)
SPATE_EACH_KERNEL(find_extremes, spate_colormap_plan, find_run_extremes)
SPATE_EACH_KERNEL(count_bins, spate_colormap_plan, count_run)
SPATE_EACH_KERNEL(sum_chunks, spate_palette_plan, spate_palette_sum_chunk)
SPATE_EACH_KERNEL(rank_chunks, spate_palette_plan, spate_palette_rank_chunk)
SPATE_EACH_KERNEL(fill_palette, spate_palette_plan, spate_palette_fill_entry)
SPATE_POINT_KERNEL(paint, spate_colormap_plan, 0, spate_colormap_stage)

const spate_colormap_kernels SPATE_KERNELS(colormap) = {
    add_window, finish_overview, clear,        find_extremes, count_bins,
    sum_chunks, rank_chunks,     fill_palette, paint,
};
