/* For a caller that wants a recording's samples as the spectrometer decodes them. */
#ifndef SPATE_SIGNAL_SPECTROMETER_DECODER_H
#define SPATE_SIGNAL_SPECTROMETER_DECODER_H

#include <spate/spectrometer.h>

#include "signal/spectrometer/decode.h"

SPATE_API spate_status spate_private_decoder_make(spate_decoder *decoder,
                                                  const spate_signal *signal, spate_error *error);

#endif
