/* The row loops, compiled again for AVX2. */
#include "signal/decibels_rows.h"
#include "signal/engine_rows.h"

const spate_spectrum_rows spate_spectrum_rows_avx2 = {prepare, detect};

void spate_add_levels_avx2(double *restrict levels, const float *spectrum, int bins,
                           float threshold)
{
    add_levels(levels, spectrum, bins, threshold);
}
