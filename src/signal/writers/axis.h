/* Where a spectrum's rows and bins lie in true frequency. */
#ifndef SPATE_SIGNAL_WRITERS_AXIS_H
#define SPATE_SIGNAL_WRITERS_AXIS_H

#include <spate/recording.h>

#include "core/common.h"

typedef struct spate_axis {
    int bins, rows;
    int per_coarse, coarse;  /* rows in a coarse channel, and coarse channels */
    bool inverted, descends; /* frequency falls along the bins, and along the coarse channels */
    double lowest, step;     /* of a row, from its coarse channel's centre */
    double center, coarse_step;
    /* Bins that each coarse channel adds to the band. Adjacent real channels share an edge bin,
     * which is counted once. */
    int band_bins;
    bool is_seamless; /* the coarse channels make one even axis */
} spate_axis;

static inline spate_axis spate_axis_of(const spate_spectrum *spectrum, const spate_tuning *tuning)
{
    const int wanted = tuning->per_coarse * (spectrum->is_stokes ? 2 : 1);
    const bool several = tuning->step != 0 && wanted > 0 && spectrum->rows % wanted == 0;
    const double highest =
        spectrum->first_frequency + (spectrum->bins - 1) * spectrum->frequency_step;
    const double spacing = fabs(tuning->step) / spectrum->frequency_step;
    const bool shares_edge = several && spectrum->first_frequency == 0 &&
                             fabs(spacing / (spectrum->bins - 1) - 1) < 1e-6;
    return (spate_axis){
        .bins = spectrum->bins,
        .rows = spectrum->rows,
        .per_coarse = several ? wanted : spectrum->rows,
        .coarse = several ? spectrum->rows / wanted : 1,
        .inverted = tuning->inverted,
        .descends = tuning->step < 0,
        .lowest = tuning->inverted ? -highest : spectrum->first_frequency,
        .step = spectrum->frequency_step,
        .center = tuning->center,
        .coarse_step = tuning->step,
        .band_bins = spectrum->bins - shares_edge,
        .is_seamless = !several || shares_edge || fabs(spacing / spectrum->bins - 1) < 1e-6,
    };
}

/* The index of a row's nth bin in rising true frequency. */
static inline ptrdiff_t spate_axis_index(const spate_axis *axis, int row, int n)
{
    return (ptrdiff_t)row * axis->bins + (axis->inverted ? axis->bins - 1 - n : n);
}

/* The index of the whole band's nth bin. `row` counts within a coarse channel. */
static inline ptrdiff_t spate_band_index(const spate_axis *axis, int row, int n)
{
    const int rank = n / axis->band_bins, coarse = axis->descends ? axis->coarse - 1 - rank : rank;
    const int skipped = axis->inverted ? axis->bins - axis->band_bins : 0;
    return spate_axis_index(axis, coarse * axis->per_coarse + row, skipped + n % axis->band_bins);
}

/* In Hz from the band's lowest bin. */
static inline double spate_band_offset(const spate_axis *axis, int n)
{
    const int rank = n / axis->band_bins;
    return rank * fabs(axis->coarse_step) + n % axis->band_bins * axis->step;
}

static inline double spate_band_width(const spate_axis *axis)
{
    return spate_band_offset(axis, axis->coarse * axis->band_bins - 1) + axis->step;
}

static inline double spate_band_frequency(const spate_axis *axis, int n)
{
    const int skipped = axis->inverted ? axis->bins - axis->band_bins : 0;
    return axis->center + (axis->descends ? (axis->coarse - 1) * axis->coarse_step : 0) +
           axis->lowest + skipped * axis->step + spate_band_offset(axis, n);
}

/* Whether kurtosis flags a value of the power, or for Stokes either polarisation that it came from.
 */
static inline bool spate_is_flagged(const spate_spectrum *spectrum, ptrdiff_t index)
{
    if (!spectrum->flags || !spectrum->is_stokes)
        return spectrum->flags && spectrum->flags[index];
    const ptrdiff_t bins = spectrum->bins, x = index / (4 * bins) * 2 * bins + index % bins;
    return spectrum->flags[x] || spectrum->flags[x + bins];
}

#endif
