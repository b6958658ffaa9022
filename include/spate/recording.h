/* Reads raw IQ, SigMF, WAV, .sdriq, GUPPI RAW, DADA and VDIF. In libspate-signal. */
#ifndef SPATE_RECORDING_H
#define SPATE_RECORDING_H

#include <spate/spectrometer.h>

typedef struct spate_recording_params {
    uint32_t struct_size;
    /* Of raw samples: how many are interleaved. Default: 1. */
    int channels;
    /* 1 takes each pair of a WAV's channels as I and Q. Default: 0, only if its chunks or its name
     * say so. */
    int iq;
    /* The one SigMF capture or VDIF tuning to read, from 0. Default: -1, all. */
    int capture;
    /* Such as "cu8" or "ri16_be", or "wav", "guppi", "dada" or "vdif". Default: NULL, by the name.
     */
    const char *sample_format;
    /* In Hz; each overrides the file's. Default: SPATE_AUTO. */
    double rate, center;
    /* Unless it is NULL, the thread that opens or reads calls this often, also while it waits. Once
     * it returns nonzero, a pipe ends after what it holds, and a file fails with
     * SPATE_ERROR_CANCELLED. Default: NULL. */
    int (*should_stop)(void *data);
    void *stop_data;
} spate_recording_params;

static inline spate_recording_params spate_recording_defaults(void)
{
    const spate_recording_params params = {sizeof(params), 1,          0,    -1,  NULL,
                                           SPATE_AUTO,     SPATE_AUTO, NULL, NULL};
    return params;
}

/* Where a signal lies in frequency and time. Streams are the channels of each plane in turn. */
typedef struct spate_tuning {
    double center;  /* the true frequency of the first stream's 0 Hz */
    double step;    /* to that of the next coarse channel; 0 if all streams share one */
    int per_coarse; /* streams in a coarse channel, if step is not 0 */
    int inverted;   /* lower sideband: true frequency falls as the samples' rises */
    double start;   /* MJD in UTC, or 0 */
    char source[64];
    double right_ascension, declination; /* of the source, in degrees; both 0 if unknown */
    int telescope;        /* SIGPROC's number for it, 0 for none, or -1 if it has no number */
    uint32_t reserved[3]; /* must be zero */
} spate_tuning;

/* It lasts as long as the recording, and may gain fields. */
typedef struct spate_recording_info {
    const char *format; /* for people to read */
    spate_signal signal;
    spate_tuning tuning;
    size_t read_size; /* the bytes that spate_recording_read() needs */
    double duration;  /* roughly, in seconds with its gaps, or 0 if that is not known */
    /* Empty, or what was wrong with the file. Final once the end has been read. */
    char warning[256];
    /* The path that was opened, every other file that is read for it, and NULL. */
    const char *const *files;
    int is_pipe; /* or a device: it cannot be read again */
} spate_recording_info;

typedef struct spate_recording spate_recording;

/* Whether a file with this extension, which may be NULL, stands for a recording. */
SPATE_API int spate_is_recording(const char *extension);

/* "-" is standard input. params may be NULL. */
SPATE_API spate_status spate_recording_open(spate_recording **recording, const char *path,
                                            const spate_recording_params *params,
                                            spate_error *error);
SPATE_API void spate_recording_close(spate_recording *recording);
SPATE_API const spate_recording_info *spate_recording_describe(const spate_recording *recording);

/* The next samples, which point into `memory`. Their size is 0 at the end. */
SPATE_API spate_status spate_recording_read(spate_recording *recording, void *memory,
                                            spate_samples *samples, spate_error *error);

#endif
