/* Splits a push into chunks, so that its caller can stop between them. A gap, or samples with a
 * large overlap, can be hours of work. */
#ifndef SPATE_SIGNAL_SPECTROMETER_CHUNK_H
#define SPATE_SIGNAL_SPECTROMETER_CHUNK_H

#include "signal/sample_format.h"

/* Takes from the front of `rest` as much as one core processes in under a second. */
static inline spate_samples spate_take_chunk(spate_samples *rest, const spate_signal *signal,
                                             const spate_spectrum_params *params)
{
    const double values = (double)params->fft * signal->channels * signal->planes;
    const double hop = params->fft * (1.0 - params->overlap);
    const double instants =
        rest->data ? hop * ceil(0x1p27 / (values * params->taps))
                   : fmax(params->integrate * signal->rate, hop) * ceil(0x1p22 / values);
    const double size = ceil(instants * (double)spate_instant_bits(signal) / 8);
    spate_samples chunk = *rest;
    if (size < (double)rest->size)
        chunk.size = (size_t)size;
    rest->size -= chunk.size;
    if (rest->data)
        rest->data = (const uint8_t *)rest->data + chunk.size;
    return chunk;
}

#endif
