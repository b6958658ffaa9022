#ifndef SPATE_SIGNAL_OPTIONS_H
#define SPATE_SIGNAL_OPTIONS_H

#include <spate/recording.h>

#include "core/options.h"

extern const spate_schema spate_recording_schema, spate_spectrum_schema;

#endif
