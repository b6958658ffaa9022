#include "signal/writers/axis.h"

spate_axis spate_axis_of(const spate_spectrum *spectrum, const spate_tuning *tuning)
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
