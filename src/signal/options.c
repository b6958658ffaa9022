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
    {"kurtosis", "Flag bins whose spectral kurtosis is this many deviations from noise's, unless 0",
     SPATE_FLOAT(spate_spectrum_params, kurtosis, 0, 1000)},
    {"integrate", "Seconds in each spectrum",
     SPATE_NUMBER(spate_spectrum_params, integrate, 0, 1e9)},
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
