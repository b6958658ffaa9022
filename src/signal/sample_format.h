/* The names of sample formats: SigMF's, and those of SDR tools. */
#ifndef SPATE_SIGNAL_SAMPLE_FORMAT_H
#define SPATE_SIGNAL_SAMPLE_FORMAT_H

#include <spate/spectrometer.h>

#include "core/error.h"

/* Sets the encoding, bits, byte order, zero and scale. Full scale is 1. `what` names it in errors.
 */
spate_status spate_sample_format_parse(spate_signal *signal, const char *name, const char *what,
                                       spate_error *error);

typedef char spate_sample_format_name[sizeof("cf64_le")];
const char *spate_sample_format_print(spate_sample_format_name name, const spate_signal *signal);

SPATE_INLINE int64_t spate_instant_bits(const spate_signal *signal)
{
    return (int64_t)spate_max(signal->channels, 1) * (signal->is_complex ? 2 : 1) * signal->bits;
}

/* Of one plane. */
SPATE_INLINE double spate_bytes_per_second(const spate_signal *signal)
{
    return signal->rate * (double)spate_instant_bits(signal) / 8;
}

#endif
