/* One push can stand for hours of work: a gap does, and so do samples under a long overlap. */
#ifndef SPATE_SIGNAL_SPECTROMETER_SPLIT_H
#define SPATE_SIGNAL_SPECTROMETER_SPLIT_H

#include "signal/sample_format.h"

/* Takes from the front of `rest` what a core does in under a second, so that its caller can stop.
 */
static inline spate_samples spate_take_piece(spate_samples *rest, const spate_signal *signal,
                                             const spate_spectrum_params *params)
{
    const double values = (double)params->fft * signal->channels * signal->planes;
    const double hop = params->fft * (1.0 - params->overlap);
    const double instants =
        rest->data ? hop * ceil(0x1p27 / (values * params->taps))
                   : fmax(params->integrate * signal->rate, hop) * ceil(0x1p22 / values);
    const double size = ceil(instants * (double)spate_instant_bits(signal) / 8);
    spate_samples piece = *rest;
    if (size < (double)rest->size)
        piece.size = (size_t)size;
    rest->size -= piece.size;
    if (rest->data)
        rest->data = (const uint8_t *)rest->data + piece.size;
    return piece;
}

#endif
