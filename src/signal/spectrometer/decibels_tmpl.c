#include "signal/spectrometer/decibels.h"

/* 10 log10(power) to 1e-4 dB, from the exponent and an atanh series. Unlike log10f(), it
 * vectorises. */
SPATE_INLINE float decibels_of(float power)
{
    int32_t bits;
    memcpy(&bits, &power, sizeof(bits));
    const int32_t root_half = 0x3f3504f3, exponent = (bits - root_half) >> 23;
    bits -= exponent * (1 << 23);
    float rest;
    memcpy(&rest, &bits, sizeof(rest));
    const float z = (rest - 1) / (rest + 1), square = z * z;
    return 3.01029996f * (float)exponent +
           8.68588964f * z * (1 + square * (1 / 3.0f + square * 0.2f));
}

static void add_magnitudes(double *restrict magnitudes, const float *spectrum, int bins,
                           float threshold)
{
    for (ptrdiff_t bin = 0; bin < bins; bin++) {
        const float power =
            spectrum[2 * bin] * spectrum[2 * bin] + spectrum[2 * bin + 1] * spectrum[2 * bin + 1];
        magnitudes[bin] += spate_maxf(power > 0 ? decibels_of(power) : threshold, threshold);
    }
}

const spate_decibels_kernels SPATE_KERNELS(decibels) = {add_magnitudes};
