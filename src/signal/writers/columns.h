/* Draws a band's total power in a row of columns, for plots and waterfalls. */
#ifndef SPATE_SIGNAL_WRITERS_COLUMNS_H
#define SPATE_SIGNAL_WRITERS_COLUMNS_H

#include "signal/writers/axis.h"

typedef struct spate_column {
    /* The mean of its bins; but their most if that stands out from noise, so that no line is lost.
     * NaN if it has none. */
    float power;
    float flagged; /* the share of its power that is in flagged bins */
    double sum, flagged_sum;
    int count;
} spate_column;

/* Over the streams that were not lost. */
static inline spate_column spate_total_of_bin(const spate_axis *axis,
                                              const spate_spectrum *spectrum, int n)
{
    spate_column total = {0};
    for (int row = 0; row < axis->per_coarse; row += spectrum->is_stokes ? 4 : 1) {
        const ptrdiff_t index = spate_band_index(axis, row, n);
        if (isnan(spectrum->power[index]))
            continue;
        total.sum += spectrum->power[index];
        total.flagged_sum += spate_is_flagged(spectrum, index) ? spectrum->power[index] : 0;
        total.count++;
    }
    return total;
}

/* `seconds` is the time over which the spectrum is a mean, which sets the scatter of its noise. */
static inline void spate_band_columns(spate_column *columns, int count, const spate_axis *axis,
                                      const spate_spectrum *spectrum, double seconds)
{
    memset(columns, 0, sizeof(*columns) * (size_t)count);
    const double per_hertz = count / spate_band_width(axis), per_bin = axis->step * per_hertz;
    for (int n = 0; n < axis->coarse * axis->band_bins; n++) {
        const spate_column bin = spate_total_of_bin(axis, spectrum, n);
        const double middle = (spate_band_offset(axis, n) + axis->step / 2) * per_hertz;
        const int first = (int)(per_bin < 1 ? middle : middle - per_bin / 2 + 0.5),
                  end = per_bin < 1 ? first + 1 : (int)(middle + per_bin / 2 + 0.5);
        for (int x = first; bin.count && x < spate_min(end, count); x++) {
            columns[x].power = bin.sum > columns[x].power ? (float)bin.sum : columns[x].power;
            columns[x].sum += bin.sum;
            columns[x].flagged_sum += bin.flagged_sum;
            columns[x].count++;
        }
    }

    /* A mean of M powers of noise passes 1 + sqrt(2 L / M) + L / M with a chance below exp(-L). */
    const double share = (log(fmax(1 / per_bin, 1)) + 9) / fmax(seconds * axis->step, 1);
    const double outstanding = spectrum->holds_max ? 0 : 1 + sqrt(2 * share) + share;
    for (spate_column *each = columns; each < columns + count; each++) {
        if (each->count == 0)
            each->power = NAN;
        else if (each->power * (double)(each->count - 1) < outstanding * (each->sum - each->power))
            each->power = (float)(each->sum / each->count);
        each->flagged = each->flagged_sum > 0 ? (float)(each->flagged_sum / each->sum) : 0;
    }
}

#endif
