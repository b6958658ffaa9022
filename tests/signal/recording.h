/* Random packed samples, and what they stand for. */
#ifndef SPATE_TESTS_RECORDING_H
#define SPATE_TESTS_RECORDING_H

#include <complex.h>
#include <spate/spectrometer.h>

#include "support/canvas.h"

typedef struct recording {
    spate_signal signal;
    size_t instants, size; /* the second is the bytes of a plane, and the stride */
    uint8_t *bytes;
    double complex *values; /* by plane, instant and channel */
} recording;

spate_signal draw_signal(uint32_t *seed);
recording recording_new(spate_signal signal, size_t instants, uint32_t seed);
/* Makes one part of a float sample NaN or infinite. `number` counts the parts of every plane. */
void recording_spoil(recording *self, size_t number, double value);

void recording_free(recording *self);

/* `stream` counts the channels of every plane. */
double complex recording_at(const recording *self, int stream, size_t instant);

#endif
