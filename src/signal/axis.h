/* Where a spectrum's rows and bins lie in true frequency. */
#ifndef SPATE_SIGNAL_AXIS_H
#define SPATE_SIGNAL_AXIS_H

#include <spate/recording.h>

#include "core/common.h"

typedef struct spate_axis_plan {
    int bins, rows;
    int per_coarse, coarse;  /* rows that share their frequencies, and sets of those */
    bool inverted, descends; /* bins, and coarse channels */
    double lowest, step;     /* of a row, from its coarse channel's centre */
    double center, coarse_step;
    bool is_seamless; /* the coarse channels make one even axis */
} spate_axis_plan;

static inline spate_axis_plan spate_axis_of(const spate_spectrum *spectrum,
                                            const spate_tuning *tuning)
{
    const int wanted = tuning->per_coarse * (spectrum->is_stokes ? 2 : 1);
    const bool several = tuning->step != 0 && wanted > 0 && spectrum->rows % wanted == 0;
    const double highest =
        spectrum->first_frequency + (spectrum->bins - 1) * spectrum->frequency_step;
    const double width = spectrum->bins * spectrum->frequency_step;
    return (spate_axis_plan){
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
        .is_seamless = !several || fabs(fabs(tuning->step) - width) < 1e-6 * width,
    };
}

/* The index of a row's nth bin in rising true frequency. */
static inline ptrdiff_t spate_axis_index(const spate_axis_plan *axis, int row, int n)
{
    return (ptrdiff_t)row * axis->bins + (axis->inverted ? axis->bins - 1 - n : n);
}

/* The same along all the coarse channels, for one of the rows that each has. */
static inline ptrdiff_t spate_band_index(const spate_axis_plan *axis, int row, int n)
{
    const int coarse = axis->descends ? axis->coarse - 1 - n / axis->bins : n / axis->bins;
    return spate_axis_index(axis, coarse * axis->per_coarse + row, n % axis->bins);
}

static inline double spate_band_frequency(const spate_axis_plan *axis, int n)
{
    const int coarse = axis->descends ? axis->coarse - 1 - n / axis->bins : n / axis->bins;
    return axis->center + coarse * axis->coarse_step + axis->lowest + n % axis->bins * axis->step;
}

/* The band's total power in `columns` columns, each the most of its bins so that no line is lost.
 */
static inline void spate_band_columns(float *out, int columns, const spate_axis_plan *axis,
                                      const float *power, bool is_stokes)
{
    const int64_t length = (int64_t)axis->coarse * axis->bins;
    for (int column = 0; column < columns; column++) {
        const int first = (int)(column * length / columns),
                  end = spate_max((int)((column + 1) * length / columns), first + 1);
        out[column] = NAN;
        for (int n = first; n < end; n++) {
            float sum = 0;
            for (int row = 0; row < axis->per_coarse; row += is_stokes ? 4 : 1)
                sum += power[spate_band_index(axis, row, n)];
            out[column] = fmaxf(out[column], sum);
        }
    }
}

#endif
