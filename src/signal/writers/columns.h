/* Reduces a band's total power to a row of columns, for plots and waterfalls. */
#ifndef SPATE_SIGNAL_WRITERS_COLUMNS_H
#define SPATE_SIGNAL_WRITERS_COLUMNS_H

#include "signal/writers/axis.h"

typedef struct spate_columns_plan {
    spate_spectrum spectrum;
    spate_axis axis;
    double per_hertz, per_bin; /* columns */
    /* Column x tries the bins from x * bins_per_column + nearest, and `tried` more. */
    double bins_per_column, bins_per_rank, nearest, tried;
    double outstanding; /* times the mean of the other bins, which noise seldom reaches */
} spate_columns_plan;

/* `seconds` is the time over which the spectrum is a mean, which sets the scatter of its noise. */
static inline spate_columns_plan spate_columns_plan_for(const spate_spectrum *spectrum,
                                                        const spate_axis *axis, int columns,
                                                        double seconds)
{
    const double per_hertz = columns / spate_band_width(axis), per_bin = axis->step * per_hertz;
    /* A mean of M powers of noise passes 1 + sqrt(2 L / M) + L / M with a chance below exp(-L). */
    const double share = (log(fmax(1 / per_bin, 1)) + 9) / fmax(seconds * axis->step, 1);
    const double tried = fmax(1 / per_bin, 1) + 1e-3;
    const spate_columns_plan plan = {*spectrum,
                                     *axis,
                                     per_hertz,
                                     per_bin,
                                     1 / per_bin,
                                     fabs(axis->coarse_step) / axis->step,
                                     (1 / per_bin - 1 - tried) / 2,
                                     tried,
                                     spectrum->holds_max ? 0 : 1 + sqrt(2 * share) + share};
    return plan;
}

typedef struct spate_column {
    /* The mean of its bins, or their maximum if that stands out from noise, so that no spectral
     * line is lost. NaN if it has no bins. */
    float power;
    float flagged; /* the share of its power that is in flagged bins */
    double sum, flagged_sum;
    int count;
} spate_column;

/* Adds a bin, summed over the streams that were not lost. */
SPATE_INLINE void spate_column_add(spate_column *column, const spate_columns_plan *plan, int rank,
                                   int bin)
{
    const spate_spectrum *spectrum = &plan->spectrum;
    double sum = 0, flagged_sum = 0;
    bool has_data = false;
    for (int row = 0; row < plan->axis.per_coarse; row += spectrum->is_stokes ? 4 : 1) {
        const ptrdiff_t index = spate_band_index(&plan->axis, rank, row, bin);
        if (isnan(spectrum->power[index]))
            continue;
        sum += spectrum->power[index];
        flagged_sum += spate_is_flagged(spectrum, index) ? spectrum->power[index] : 0;
        has_data = true;
    }
    column->power = sum > column->power ? (float)sum : column->power;
    column->sum += sum;
    column->flagged_sum += flagged_sum;
    column->count += has_data;
}

/* A narrow bin goes to the column under its middle, and a wide one to each that it half covers. */
SPATE_INLINE bool spate_bin_covers(const spate_columns_plan *plan, int rank, int bin, int x)
{
    const double hertz = spate_bin_offset(&plan->axis, rank, bin) + plan->axis.step / 2;
    const double middle = spate_mul64(hertz, plan->per_hertz), half = plan->per_bin / 2;
    return plan->per_bin < 1 ? (int)middle == x
                             : (int)(middle - half + 0.5) <= x && x < (int)(middle + half + 0.5);
}

/* Tries each bin whose middle is near enough, with a margin for rounding. Coarse channels may
 * overlap, so several may have such bins. */
SPATE_INLINE spate_column spate_column_at(const spate_columns_plan *plan, int x)
{
    const spate_axis *axis = &plan->axis;
    const double low = x * plan->bins_per_column + plan->nearest, high = low + plan->tried;
    spate_column column = {0};
    for (int rank = low > axis->band_bins ? (int)((low - axis->band_bins) / plan->bins_per_rank)
                                          : 0;
         rank < axis->coarse && rank * plan->bins_per_rank <= high; rank++) {
        const double start = rank * plan->bins_per_rank;
        const int last = spate_min((int)(high - start), axis->band_bins - 1);
        for (int bin = low > start ? (int)(low - start) + 1 : 0; bin <= last; bin++)
            if (spate_bin_covers(plan, rank, bin, x))
                spate_column_add(&column, plan, rank, bin);
    }

    if (column.count == 0)
        column.power = NAN;
    else if (column.power * (double)(column.count - 1) <
             plan->outstanding * (column.sum - column.power))
        column.power = (float)(column.sum / column.count);
    column.flagged = column.flagged_sum > 0 ? (float)(column.flagged_sum / column.sum) : 0;
    return column;
}

#endif
