/* Everything in libspate-signal. */
#ifndef SPATE_SIGNAL_H
#define SPATE_SIGNAL_H

#include <spate/decibels.h>
#include <spate/recording.h>
#include <spate/spate.h>
#include <spate/spectrometer.h>
#include <spate/spectrum_file.h>

#endif
