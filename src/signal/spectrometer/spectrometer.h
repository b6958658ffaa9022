/* The inside of a spectrometer. */
#ifndef SPATE_SIGNAL_SPECTROMETER_SPECTROMETER_H
#define SPATE_SIGNAL_SPECTROMETER_SPECTROMETER_H

#include "signal/spectrometer/kernels.h"

struct spate_spectrometer {
    spate_context *context;
    spate_spectrum_params params;
    double rate;
    spate_spectrum_plan plan;
    spate_buffer window;
    double normaliser; /* the factor that gives power its scaling */
    double
        kurtosis_spread; /* the factor by which overlap widens the deviation of noise's kurtosis */
    const spate_spectrum_kernels *kernels;
    void *accumulator;

    /* The stream. Positions are bytes from its start, in any plane. */
    int64_t position, next_segment;
    int64_t *clean_from; /* for each plane: the first segment after all that it has lost */
    /* What later segments need of earlier pushes: each plane from carry_start to the position. */
    spate_buffer carry;
    int64_t carry_start;
    size_t carry_stride;

    /* Integrations gather in `sums`, and are fetched several at a time. */
    int64_t per_integration;   /* segments */
    int64_t first_integration; /* the number of the first there */
    int capacity;
    spate_buffer sums;
    int64_t *whole_segments; /* by integration there, and plane */

    double *fetched;
    int64_t *counted;  /* by stream: the whole segments that were finite too */
    bool checks_range; /* of the power, which ordinary integers cannot pass */
    float peak;        /* of the stream's spectra so far */
    bool has_nonzero_floats;
    float *power, *kurtosis;
    uint8_t *flags;
    spate_spectrum_fn *callback;
    void *callback_data;
};

/* plan.c. The first fills in the plan, all but its window; the second gives the normaliser. */
spate_status spate_spectrum_plan_make(spate_spectrum_plan *plan, const spate_signal *signal,
                                      const spate_spectrum_params *params, spate_error *error);
double spate_spectrum_window(float *weights, const spate_spectrum_params *params, double rate);

double spate_kurtosis_spread(const float *weights, const spate_spectrum_plan *plan);

/* output.c. Delivers the first `count` integrations in hand, and moves the next to the front. */
spate_status spate_emit_integrations(spate_spectrometer *self, int count, spate_error *error);

/* Delivers integrations that have no whole segment, without touching the sums. */
void spate_emit_lost(spate_spectrometer *self, int64_t count);

/* At the end of a stream. Fails if its power was too small for floats. */
spate_status spate_check_underflow(const spate_spectrometer *self, spate_error *error);

/* As planes for the backend's copy() and fill(). */
spate_plane spate_sums_plane(const spate_spectrometer *self, int first, int count);

#endif
