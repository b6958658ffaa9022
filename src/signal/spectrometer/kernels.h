/* The spectrometer's plan and kernel table. A backend adds the power of segments to rows of sums.
 */
#ifndef SPATE_SIGNAL_SPECTROMETER_KERNELS_H
#define SPATE_SIGNAL_SPECTROMETER_KERNELS_H

#include <spate/spectrometer.h>

#include "core/context.h"
#include "signal/spectrometer/decode.h"

/* These follow each stream's sums. */
enum {
    SPATE_COUNTER_WHOLE,   /* segments that were added: not lost, and with no NaN or infinity */
    SPATE_COUNTER_NONZERO, /* above 0 if a segment of floats was not all zeros */
    SPATE_COUNTERS = 8,    /* with room to keep the next stream's sums aligned */
};

typedef struct spate_spectrum_plan {
    spate_decoder decoder;
    int parts; /* numbers in a sample: 1 or 2 */
    int channels, planes;
    int fft, taps, hop;
    int bins; /* in the transform's order */
    bool holds_max;
    /* Sums are indexed by integration, plane, channel, term and bin. Term 0 is power, and
     * square_term is its square. cross_term is X times the conjugate of Y: the real part in X's
     * sums, and the imaginary part in Y's. An index of 0 means that the term is absent. */
    int terms, square_term, cross_term;
    bool has_floats;
    int stream_sums;     /* the stride from one stream's sums to the next */
    const float *window; /* fft * taps */
} spate_spectrum_plan;

/* A run of consecutive segments in one or more planes. Pointers are in the kernels' memory. */
typedef struct spate_segments {
    const uint8_t *data;
    ptrdiff_t stride;
    int64_t first_number; /* of the first segment, in `data` */
    int planes, count;
    /* The first `head` segments belong to the integration at `sums`. Each later integration gets
     * `per_integration` of them. */
    int head, per_integration;
    double *sums;
} spate_segments;

/* Each integration's segments are cut into slices, which run in parallel. */
typedef struct spate_slicing {
    int length, per_integration, count;
} spate_slicing;

typedef struct spate_slice {
    int first, end; /* of its segments, which may be none */
    int integration;
} spate_slice;

SPATE_INLINE spate_slicing spate_slice_into(const spate_segments *run, int length)
{
    const int later = run->count - run->head;
    const int longest = spate_max(run->head, spate_min(later, run->per_integration));
    const int per_integration = spate_divide_up(longest, length);
    const spate_slicing slicing = {spate_divide_up(longest, per_integration), per_integration,
                                   per_integration *
                                       (1 + spate_divide_up(later, run->per_integration))};
    return slicing;
}

SPATE_INLINE spate_slice spate_slice_at(const spate_segments *run, spate_slicing slicing, int index)
{
    const int integration = index / slicing.per_integration;
    const int end = run->head + integration * run->per_integration;
    const int first = (integration ? end - run->per_integration : 0) +
                      index % slicing.per_integration * slicing.length;
    const spate_slice slice = {first, spate_min(first + slicing.length, spate_min(end, run->count)),
                               integration};
    return slice;
}

/* `stream` counts the channels of the run's planes. */
SPATE_INLINE double *spate_sums_of(const spate_spectrum_plan *plan, const spate_segments *run,
                                   int integration, int stream)
{
    return run->sums +
           ((ptrdiff_t)integration * plan->planes * plan->channels + stream) * plan->stream_sums;
}

/* A counter's index among a stream's sums. */
SPATE_INLINE int spate_counter(const spate_spectrum_plan *plan, int which)
{
    return plan->terms * plan->bins + which;
}

/* Where a segment of a stream starts. Its samples are channels * parts numbers apart. */
typedef struct spate_cursor {
    const uint8_t *data;
    int64_t number;
} spate_cursor;

SPATE_INLINE spate_cursor spate_cursor_at(const spate_spectrum_plan *plan,
                                          const spate_segments *run, int stream, int segment)
{
    const int64_t sample = (int64_t)segment * plan->hop * plan->channels + stream % plan->channels;
    const spate_cursor cursor = {run->data + stream / plan->channels * run->stride,
                                 run->first_number + sample * plan->parts};
    return cursor;
}

/* Whether float samples from `first` up to `end`, `step` apart, are all finite. */
SPATE_INLINE bool spate_samples_are_finite(const spate_spectrum_plan *plan, spate_cursor at,
                                           int first, int end, int step)
{
    for (ptrdiff_t n = first; n < end; n += step)
        for (int part = 0; part < plan->parts; part++)
            if (!spate_is_finite_number(&plan->decoder, at.data,
                                        at.number + n * plan->channels * plan->parts + part))
                return false;
    return true;
}

/* What the finished spectra of a stream have shown. Aligned so that a kernel copies it. */
typedef struct __attribute__((aligned(16))) spate_spectrum_report {
    uint64_t lost_segments;
    uint64_t nonzero_rows; /* whose float samples were not all zeros, though their power may be */
    float peak;            /* if checks_range; infinity after an overflow */
} spate_spectrum_report;

enum {
    SPATE_FINISHED_RUN = 32, /* bins in an item of finish() */
};

/* Each integration becomes a record: its power, and then its details (details.h). */
typedef struct spate_finish_plan {
    spate_spectrum_plan spectrum;
    double normaliser;                 /* the factor that gives power its scaling */
    double kurtosis_limit;             /* in deviations of the kurtosis of independent segments */
    bool checks_range;                 /* of the power, which ordinary integers cannot overflow */
    int64_t per_integration, segments; /* the second from the start of `sums` */
    size_t record_size, details_offset;
    const double *sums;
    uint8_t *records;
    spate_spectrum_report *report;
} spate_finish_plan;

SPATE_INLINE int64_t spate_segments_in(const spate_finish_plan *plan, int integration)
{
    const int64_t left = plan->segments - integration * plan->per_integration;
    return left < plan->per_integration ? left : plan->per_integration;
}

/* An accumulator is a backend's state for one plan, such as its FFT. Call these between the
 * backend's begin() and end(). */
typedef struct spate_spectrum_kernels {
    /* The plan outlives the accumulator. Even if this fails, close() must follow. */
    spate_status (*open)(void **accumulator, spate_context *context,
                         const spate_spectrum_plan *plan, spate_error *error);
    spate_status (*add)(void *accumulator, const spate_segments *run, spate_error *error);
    void (*close)(void *accumulator);
    spate_each_fn *finish; /* on a spate_finish_plan: runs of bins by streams of integrations */
} spate_spectrum_kernels;

SPATE_DECLARE_KERNELS(spectrum, spate_spectrum_kernels);

#endif
