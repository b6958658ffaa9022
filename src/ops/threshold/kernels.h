/* The threshold's kernels that both backends share: all those of arrays, and Otsu's search. */
#include <float.h>

#include "core/each.h"
#include "ops/threshold/threshold.h"
#include "pixel/samples.h"

#ifdef __CUDACC__
SPATE_ITEM_INLINE double product(double a, double b)
{
    return __dmul_rn(a, b);
}

SPATE_ITEM_INLINE void add_count(uint32_t *total, uint32_t count)
{
    atomicAdd(total, count);
}

SPATE_ITEM_INLINE void raise_key(uint64_t *highest, uint64_t key)
{
    if (key > *const_cast<volatile uint64_t *>(highest))
        atomicMax(reinterpret_cast<unsigned long long *>(highest), key);
}
#else
SPATE_ITEM_INLINE double product(double a, double b)
{
    return a * b;
}

/* NOLINTBEGIN(readability-non-const-parameter) */
SPATE_ITEM_INLINE void add_count(uint32_t *total, uint32_t count)
{
    __atomic_fetch_add(total, count, __ATOMIC_RELAXED);
}

SPATE_ITEM_INLINE void raise_key(uint64_t *highest, uint64_t key)
{
    uint64_t seen = __atomic_load_n(highest, __ATOMIC_RELAXED);
    while (key > seen && !__atomic_compare_exchange_n(highest, &seen, key, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED))
        ;
}
/* NOLINTEND(readability-non-const-parameter) */
#endif

/* Keys are in the order of their numbers. */
SPATE_ITEM_INLINE uint64_t key_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

SPATE_ITEM_INLINE double value_of(uint64_t key)
{
    const uint64_t bits = key >> 63 ? key << 1 >> 1 : ~key;
    double value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

SPATE_ITEM_INLINE double sample_or_nan(const spate_threshold_plan *plan, int x, int y)
{
    const double value = spate_array_at(&plan->src, x, y);
    return value == plan->nodata ? NAN : value;
}

SPATE_ITEM_INLINE void mark_sample(const spate_threshold_plan *plan, int x, int y)
{
    const double value = sample_or_nan(plan, x, y);
    const double level = plan->level + (plan->otsu         ? plan->otsu->level
                                        : plan->means.data ? spate_array_at(&plan->means, x, y)
                                                           : 0);
    ((float *)spate_array_row(&plan->dst, y))[(ptrdiff_t)x * spate_max(plan->dst.step, 1)] =
        value != value ? NAN : (float)(value > level ? plan->above : plan->below);
}

SPATE_ITEM_INLINE void measure_sample(const spate_threshold_plan *plan, int x, int y)
{
    const double value = sample_or_nan(plan, x, y);
    if (fabs(value) <= DBL_MAX) {
        raise_key(&plan->otsu->highest, key_of(value));
        raise_key(&plan->otsu->lowest, ~key_of(value));
    }
}

/* Bin i holds what is above the top of the one before, up to lowest + i * width. Integers get a bin
 * each if there are enough. */
SPATE_ITEM_INLINE double bin_width(const spate_threshold_plan *plan, double *lowest)
{
    const spate_type type = plan->src.type;
    const bool is_whole =
        type != SPATE_TYPE_FLOAT16 && type != SPATE_TYPE_FLOAT32 && type != SPATE_TYPE_FLOAT64;
    *lowest = value_of(~plan->otsu->lowest);
    const double width =
        value_of(plan->otsu->highest) / (SPATE_OTSU_BINS - 1) - *lowest / (SPATE_OTSU_BINS - 1);
    return width > (is_whole ? 1 : 0) ? width : 1;
}

SPATE_ITEM_INLINE void count_sample(const spate_threshold_plan *plan, int x, int y)
{
    double lowest = 0;
    const double value = sample_or_nan(plan, x, y), width = bin_width(plan, &lowest);
    if (value == value)
        add_count(&plan->otsu->counts[spate_round_within(ceil((value - lowest) / width), 0,
                                                         SPATE_OTSU_BINS - 1)],
                  1);
}

/* Takes transparent pixels out of the histogram. They are mostly of one colour. Items take
 * the pixels of a row in turn, so that a warp reads them side by side. */
SPATE_ITEM_INLINE void uncount_run(const spate_threshold_plan *plan, int item, int y)
{
    const spate_surface *src = &plan->io.src;
    const int bytes = spate_pixel_sample_bytes(src->pixel);
    const int items = spate_divide_up(src->width, SPATE_HIDDEN_RUN);
    const uint8_t *row = spate_surface_row(src, y);
    uint32_t last = 0, repeats = 0;
    for (int x = item; x < src->width; x += items) {
        if (load_sample(row, 4 * x + src->extra, bytes))
            continue;
        uint32_t sum = 0;
        for (int i = 0; i < 4; i++)
            sum += src->weights[i] * load_sample(row, 4 * x + i, bytes);
        if (spate_luma_from_sum(sum) != last && repeats) {
            add_count(&plan->otsu->counts[last], 0 - repeats);
            repeats = 0;
        }
        last = spate_luma_from_sum(sum);
        repeats++;
    }
    if (repeats)
        add_count(&plan->otsu->counts[last], 0 - repeats);
}

/* The bin after which a cut leaves the greatest variance between the two classes. Where two cuts
 * are equally good, rounding decides, so this rounds at the same steps as OpenCV. */
SPATE_ITEM_INLINE int otsu_bin(const uint32_t *counts, int bins)
{
    uint64_t samples = 0, moment = 0;
    for (int i = 0; i < bins; i++)
        samples += counts[i], moment += (uint64_t)i * counts[i];
    const double per_sample = 1 / (double)samples, mean = product((double)moment, per_sample);

    double dark_share = 0, dark_mean = 0, greatest = 0;
    int best = 0, last_used = 0;
    for (int i = 0; samples && i < bins; i++) {
        const double share = product(counts[i], per_sample);
        last_used = counts[i] ? i : last_used;
        dark_mean = product(dark_mean, dark_share);
        dark_share += share;
        const double light_share = 1 - dark_share;
        if (dark_share < FLT_EPSILON || light_share < FLT_EPSILON)
            continue;
        dark_mean = (dark_mean + product(i, share)) / dark_share;
        const double gap = dark_mean - (mean - product(dark_share, dark_mean)) / light_share;
        const double variance = dark_share * light_share * gap * gap;
        if (variance > greatest)
            greatest = variance, best = last_used;
    }
    return best;
}

/* Turns the bin into a level, and reports. */
SPATE_ITEM_INLINE void settle_level(const spate_threshold_plan *plan, int x, int y)
{
    spate_otsu_state *otsu = plan->otsu;
    if (otsu) {
        double lowest = 0;
        const double width = plan->is_measured ? bin_width(plan, &lowest) : 1 << plan->shift;
        otsu->level = lowest + product(otsu->bin, width);
        otsu->whole_level = ((otsu->bin + 1) << plan->shift) - 1;
    }
    if (plan->report)
        plan->report->level = otsu ? (otsu->level - plan->zero) / plan->unit : plan->reported;
}

SPATE_EACH_KERNEL(mark_array, spate_threshold_plan, mark_sample)
SPATE_EACH_KERNEL(measure, spate_threshold_plan, measure_sample)
SPATE_EACH_KERNEL(count_array, spate_threshold_plan, count_sample)
SPATE_EACH_KERNEL(uncount_hidden, spate_threshold_plan, uncount_run)
SPATE_EACH_KERNEL(settle, spate_threshold_plan, settle_level)
