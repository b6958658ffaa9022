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

SPATE_EXTERN spate_axis spate_axis_of(const spate_spectrum *spectrum, const spate_tuning *tuning);

/* As spate_mul(), so that a bin on the edge of a column falls the same way on both backends. */
SPATE_INLINE double spate_mul64(double a, double b)
{
#ifdef __CUDA_ARCH__
    return __dmul_rn(a, b);
#else
    return a * b;
#endif
}

/* The index of a row's nth bin in rising true frequency. */
SPATE_INLINE ptrdiff_t spate_axis_index(const spate_axis *axis, int row, int n)
{
    return (ptrdiff_t)row * axis->bins + (axis->inverted ? axis->bins - 1 - n : n);
}

/* The index of a bin of the band. `rank` counts coarse channels in rising frequency, and `row` and
 * `bin` count within one. */
SPATE_INLINE ptrdiff_t spate_band_index(const spate_axis *axis, int rank, int row, int bin)
{
    const int coarse = axis->descends ? axis->coarse - 1 - rank : rank;
    const int skipped = axis->inverted ? axis->bins - axis->band_bins : 0;
    return spate_axis_index(axis, coarse * axis->per_coarse + row, skipped + bin);
}

/* In Hz from the band's lowest bin. */
SPATE_INLINE double spate_bin_offset(const spate_axis *axis, int rank, int bin)
{
    return spate_mul64(rank, fabs(axis->coarse_step)) + spate_mul64(bin, axis->step);
}

SPATE_INLINE double spate_band_offset(const spate_axis *axis, int n)
{
    return spate_bin_offset(axis, n / axis->band_bins, n % axis->band_bins);
}

SPATE_INLINE double spate_band_width(const spate_axis *axis)
{
    return spate_band_offset(axis, axis->coarse * axis->band_bins - 1) + axis->step;
}

SPATE_INLINE double spate_band_frequency(const spate_axis *axis, int n)
{
    const int skipped = axis->inverted ? axis->bins - axis->band_bins : 0;
    return axis->center + (axis->descends ? (axis->coarse - 1) * axis->coarse_step : 0) +
           axis->lowest + skipped * axis->step + spate_band_offset(axis, n);
}

/* Whether kurtosis flags a value of the power, or for Stokes either polarisation that it came from.
 */
SPATE_INLINE bool spate_is_flagged(const spate_spectrum *spectrum, ptrdiff_t index)
{
    if (!spectrum->flags || !spectrum->is_stokes)
        return spectrum->flags && spectrum->flags[index];
    const ptrdiff_t bins = spectrum->bins, x = index / (4 * bins) * 2 * bins + index % bins;
    return spectrum->flags[x] || spectrum->flags[x + bins];
}

#endif
