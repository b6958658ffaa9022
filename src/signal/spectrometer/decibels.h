/* The kernel table of <spate/decibels.h>, which only the CPU has. */
#ifndef SPATE_SIGNAL_SPECTROMETER_DECIBELS_H
#define SPATE_SIGNAL_SPECTROMETER_DECIBELS_H

#include "core/kernels.h"

typedef struct spate_decibels_kernels {
    void (*add_magnitudes)(double *magnitudes, const float *spectrum, int bins, float threshold);
} spate_decibels_kernels;

SPATE_DECLARE_KERNELS(decibels, spate_decibels_kernels);

#endif
