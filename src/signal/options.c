#include "signal/options.h"

static const char *const windows[] = {"hann",    "hamming", "blackman", "blackmanharris",
                                      "nuttall", "flattop", "boxcar",   NULL};
static const char *const scalings[] = {"density", "spectrum", NULL};
static const char *const holds[] = {"mean", "max", NULL};

static const spate_option options[] = {
    {"fft", "The transform's length", SPATE_INT(spate_spectrum_params, fft, 16, 1 << 24)},
    {"window", "The taper of each segment", SPATE_CHOICE(spate_spectrum_params, window, windows)},
    {"overlap", "The share of fft by which segments overlap",
     SPATE_FLOAT(spate_spectrum_params, overlap, 0, 0.99f)},
    {"taps", "More than 1 makes a polyphase filter bank",
     SPATE_INT(spate_spectrum_params, taps, 1, 16)},
    {"scaling", "Power per Hz, or the power of a tone",
     SPATE_CHOICE(spate_spectrum_params, scaling, scalings)},
    {"hold", "How an integration's segments are combined",
     SPATE_CHOICE(spate_spectrum_params, hold, holds)},
    {"stokes", "Turn each pair of polarisations into I, Q, U and V",
     SPATE_SWITCH(spate_spectrum_params, stokes)},
    {"kurtosis", "Flag bins whose spectral kurtosis is this many deviations from 1; 0 is off",
     SPATE_FLOAT(spate_spectrum_params, kurtosis, 0, 1000)},
    {"integrate", "Seconds in each spectrum",
     SPATE_NUMBER(spate_spectrum_params, integrate, 0, 1e9), .unit = "s"},
    {0},
};

static spate_status check(const void *data, spate_error *error)
{
    const spate_spectrum_params *params = data;
    SPATE_REQUIRE(params->hold == SPATE_HOLD_MEAN || !(params->stokes || params->kurtosis > 0),
                  error, "%s is a mean, and does not go with a hold of max",
                  params->stokes ? "stokes" : "kurtosis");
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(spectrum, integrate, options, check);

static const spate_option recording_options[] = {
    {"sample-format", "Such as cu8, cs16, cf32 or ri16_be; or wav, guppi, dada or vdif",
     SPATE_TEXT(spate_recording_params, sample_format)},
    {"rate", "Samples a second, such as 2.4M",
     SPATE_NUMBER(spate_recording_params, rate, 1e-6, 1e15), .unit = "Hz"},
    {"center", "The true frequency of the samples' 0 Hz",
     SPATE_NUMBER(spate_recording_params, center, -1e15, 1e15), .unit = "Hz"},
    {"channels", "How many channels of raw samples are interleaved",
     SPATE_INT(spate_recording_params, channels, 1, 65536)},
    {"iq", "Take a stereo WAV as I and Q", SPATE_SWITCH(spate_recording_params, iq)},
    {"capture", "The one SigMF capture or VDIF tuning to read, from 0, or -1 for all",
     SPATE_INT(spate_recording_params, capture, -1, INT32_MAX)},
    {0},
};

SPATE_DEFINE_SCHEMA(recording, stop_data, recording_options);
