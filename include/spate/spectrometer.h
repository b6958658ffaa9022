/* Power spectra of a stream of packed samples. In libspate-signal, which links FFTW (GPL). */
#ifndef SPATE_SPECTROMETER_H
#define SPATE_SPECTROMETER_H

#include <spate/core.h>

typedef enum spate_encoding {
    SPATE_ENCODING_SIGNED = 0, /* two's complement */
    SPATE_ENCODING_UNSIGNED,
    SPATE_ENCODING_FLOAT,
} spate_encoding;

/* Samples come in one or more planes, each a stream of bytes of its own. Within a plane, each
 * instant has a sample of every channel in turn; a complex one is real and then imaginary. Numbers
 * of fewer than 8 bits fill a byte from its lowest bit. Set it with designated initialisers. */
typedef struct spate_signal {
    double rate; /* of instants, in Hz */
    spate_encoding encoding;
    int bits; /* of a number: 1, 2, 4, 8, 16, 24 or 32 for integers, and 32 or 64 for floats */
    int is_complex, is_big_endian;
    int channels, planes; /* 0 is the same as 1 */
    /* An integer stands for (integer - zero) * scale. A scale of 0 is the same as 1. */
    double zero, scale;
    /* For 2 bits: the lowest and highest integers stand for minus and plus this instead, unless it
     * is 0. */
    double outer_level;
    uint32_t reserved[8]; /* must be zero */
} spate_signal;

/* Each is periodic, as SciPy's are for spectra. */
typedef enum spate_taper {
    SPATE_TAPER_HANN = 0,
    SPATE_TAPER_HAMMING,
    SPATE_TAPER_BLACKMAN,
    SPATE_TAPER_BLACKMANHARRIS,
    SPATE_TAPER_NUTTALL,
    SPATE_TAPER_FLATTOP,
    SPATE_TAPER_BOXCAR,
} spate_taper;

typedef enum spate_scaling {
    SPATE_SCALING_DENSITY = 0, /* power per Hz: noise is the same under every window */
    SPATE_SCALING_SPECTRUM,    /* power: a tone is the same under every window */
} spate_scaling;

typedef enum spate_hold {
    SPATE_HOLD_MEAN = 0,
    SPATE_HOLD_MAX,
} spate_hold;

/* The most that fft * taps * channels * planes may be. */
#define SPATE_MAX_SEGMENT_SAMPLES 268435456

typedef struct spate_spectrum_params {
    uint32_t struct_size;
    /* The transform's length; any from 16 to 2^24. Default: 1024. */
    int fft;
    /* Default: SPATE_TAPER_HANN. */
    spate_taper window;
    /* The share of fft by which segments overlap; 0 to 0.99. Default: 0.5. */
    float overlap;
    /* 2 to 16 make a polyphase filter bank, whose segments are this many fft long. Default: 1. */
    int taps;
    /* Default: SPATE_SCALING_DENSITY. */
    spate_scaling scaling;
    /* Default: SPATE_HOLD_MEAN, which stokes and kurtosis need. */
    spate_hold hold;
    /* 1 turns each pair of channels, as X and Y, into I, Q, U and V. Default: 0. */
    int stokes;
    /* Above 0: measure spectral kurtosis, and flag a bin where it is this many deviations from that
     * of noise. Default: 0. */
    float kurtosis;
    /* Seconds in each spectrum, rounded to one or more segments. Default: SPATE_AUTO, all. */
    double integrate;
} spate_spectrum_params;

static inline spate_spectrum_params spate_spectrum_defaults(void)
{
    const spate_spectrum_params params = {
        sizeof(params),
        1024,
        SPATE_TAPER_HANN,
        0.5f,
        1,
        SPATE_SCALING_DENSITY,
        SPATE_HOLD_MEAN,
        0,
        0,
        SPATE_AUTO,
    };
    return params;
}

/* One integration. It is valid until the callback returns, and may gain fields. */
typedef struct spate_spectrum {
    double start, duration; /* in seconds, from the first sample */
    /* Bin n is at first_frequency + n * frequency_step Hz: from 0 for real samples, and from about
     * minus half the rate for complex ones. */
    int bins;
    double first_frequency, frequency_step;
    /* A row of bins for each channel of each plane, or four for each pair with stokes. NaN where a
     * channel had no whole segment. */
    int rows;
    const float *power;
    /* With kurtosis, a row for each channel of each plane; otherwise NULL. Noise gives 1. */
    const float *kurtosis;
    const uint8_t *flags;
    /* The segments that it spans, and for each plane how many of them were whole: not lost, and
     * with no NaN or infinity. If the channels of a plane have different counts, `planes` counts
     * channels instead. */
    int64_t segments;
    const int64_t *whole_segments;
    int planes;
    /* As in the params. */
    spate_scaling scaling;
    int holds_max, is_stokes;
} spate_spectrum;

typedef void spate_spectrum_fn(void *data, const spate_spectrum *spectrum);

typedef struct spate_spectrometer spate_spectrometer;

/* The context must outlive it. A queue_depth of 3 or more lets uploads overlap the transforms.
 * params may be NULL. */
SPATE_API spate_status spate_spectrometer_create(spate_spectrometer **spectrometer,
                                                 spate_context *context, const spate_signal *signal,
                                                 const spate_spectrum_params *params,
                                                 spate_spectrum_fn *callback, void *data,
                                                 spate_error *error);
SPATE_API void spate_spectrometer_destroy(spate_spectrometer *spectrometer);

/* The next bytes of every plane. They may end anywhere, even within a sample. */
typedef struct spate_samples {
    const void
        *data;   /* NULL if they were lost: time passes, and no segment that touches them counts */
    size_t size; /* of each plane */
    size_t stride; /* from a plane to the next */
    spate_memory memory;
    const uint8_t *lost; /* NULL, or for each plane whether its bytes are to be taken as lost */
} spate_samples;

/* Calls back with every integration that the samples complete. Host memory is free again on return,
 * and is fastest pinned and in chunks of several MiB. Device memory follows the context's queue.
 * After a failure the spectrometer can only be destroyed. It fails with SPATE_ERROR_LIMIT if power
 * overflows a float. */
SPATE_API spate_status spate_spectrometer_push(spate_spectrometer *spectrometer,
                                               const spate_samples *samples, spate_error *error);

/* Calls back with the unfinished integration if it has a segment, and starts a new stream at time
 * 0. Fails with SPATE_ERROR_LIMIT if float samples were not silent, but no bin's power reached
 * 1e-32. */
SPATE_API spate_status spate_spectrometer_finish(spate_spectrometer *spectrometer,
                                                 spate_error *error);

#endif
