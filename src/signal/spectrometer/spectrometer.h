/* The inside of a spectrometer. */
#ifndef SPATE_SIGNAL_SPECTROMETER_SPECTROMETER_H
#define SPATE_SIGNAL_SPECTROMETER_SPECTROMETER_H

#include "signal/spectrometer/kernels.h"
#include "signal/spectrometer/queued.h"

struct spate_spectrometer {
    spate_context *context;
    spate_spectrum_params params;
    double rate;
    spate_spectrum_plan plan;
    spate_buffer window;
    spate_finish_plan finish;
    const spate_spectrum_kernels *kernels;
    void *accumulator;

    /* The stream. Positions are bytes from its start, in any plane. */
    int64_t position, next_segment;
    int64_t *clean_from; /* for each plane: the first segment after all that it has lost */
    /* What later segments need of earlier pushes: each plane from carry_start to the position. */
    spate_buffer carry;
    int64_t carry_start;
    size_t carry_stride;

    /* Integrations gather in `sums`, and are finished several at a time. */
    int64_t first_integration; /* the number of the first there */
    int capacity;              /* of `sums` and of `records` */
    spate_buffer sums, running_report;
    void *records;
    spate_memory records_memory;
    /* A copy of the running report, in pinned memory. It lags until the queue is waited for. */
    spate_spectrum_report *report;
    spate_spectrum_fn *callback;
    void *callback_data;
};

/* plan.c. The first fills in the plan, all but its window; the second gives the normaliser. */
spate_status spate_spectrum_plan_make(spate_spectrum_plan *plan, const spate_signal *signal,
                                      const spate_spectrum_params *params, spate_error *error);
double spate_spectrum_window(float *weights, const spate_spectrum_params *params, double rate);

double spate_kurtosis_spread(const float *weights, const spate_spectrum_plan *plan);

/* output.c. Calls back with the first `count` integrations, and moves the next to the front. */
spate_status spate_emit_integrations(spate_spectrometer *self, int count, spate_error *error);
spate_status spate_check_overflow(const spate_spectrometer *self, spate_error *error);

/* As planes for the backend's copy() and fill(). */
spate_plane spate_sums_plane(const spate_spectrometer *self, int first, int count);

#endif
