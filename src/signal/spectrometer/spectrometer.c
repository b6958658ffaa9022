/* Creates and destroys a spectrometer. */
#include "signal/spectrometer/spectrometer.h"

#include <stdlib.h>

#include "signal/options.h"
#include "signal/spectrometer/details.h"

/* Short integrations are finished together, up to this many bytes of sums. */
#define BATCH_BYTES (8 << 20)
#define ENDLESS ((int64_t)1 << 60)

static spate_status allocate(spate_spectrometer *self, spate_error *error)
{
    spate_context *context = self->context;
    const spate_spectrum_plan *plan = &self->plan;
    const double segments = fmax(round(self->params.integrate * self->rate / plan->hop), 1);
    self->finish.per_integration = segments < (double)ENDLESS ? (int64_t)segments : ENDLESS;

    const int streams = plan->planes * plan->channels;
    const size_t size = (size_t)streams * (size_t)plan->stream_sums * sizeof(double);
    self->capacity = segments > INT32_MAX ? 1 : spate_max((int)(BATCH_BYTES / size), 1);
    SPATE_TRY(spate_buffer_reserve(context, &self->sums, (size_t)self->capacity * size, error));
    SPATE_TRY(spate_buffer_reserve(context, &self->running_report, sizeof(*self->report), error));
    SPATE_TRY(spate_alloc(context, SPATE_MEMORY_HOST, sizeof(*self->report), (void **)&self->report,
                          error));
    *self->report = (spate_spectrum_report){0};
    if (!(self->clean_from = calloc((size_t)plan->planes, sizeof(int64_t))))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %d planes", plan->planes);

    /* Records are downloaded as a row for each stream. Staging adds no padding to aligned rows. */
    const size_t power = (plan->cross_term ? 2 : 1) * sizeof(float) * (size_t)plan->bins;
    const size_t details = spate_details_size(1, plan->bins, plan->square_term);
    self->finish.details_offset = (size_t)streams * spate_align(power, 16);
    self->finish.record_size = (size_t)streams * spate_align(spate_align(power, 16) + details, 64);
    self->finish.spectrum = *plan;
    self->finish.sums = self->sums.data;
    self->finish.report = self->running_report.data;
    return spate_private_spectrometer_set_output(self, SPATE_MEMORY_HOST, error);
}

static spate_status start_accumulator(spate_spectrometer *self, const spate_plane *weights,
                                      spate_error *error)
{
    spate_context *context = self->context;
    spate_plane window = *weights;
    window.data = self->window.data;
    const spate_plane sums = spate_sums_plane(self, 0, self->capacity);
    self->plan.window = self->window.data;
    SPATE_TRY(context->backend.copy(context, weights, &window, error));
    SPATE_TRY(context->backend.fill(context, &sums, 1, 0, error));
    return self->kernels->open(&self->accumulator, context, &self->plan, error);
}

static spate_status start(spate_spectrometer *self, float *weights, size_t size, spate_error *error)
{
    spate_context *context = self->context;
    self->finish.normaliser = spate_spectrum_window(weights, &self->params, self->rate);
    if (self->plan.square_term)
        self->finish.kurtosis_limit =
            self->params.kurtosis * spate_kurtosis_spread(weights, &self->plan);
    spate_plane plane = spate_bytes_read(weights, size, SPATE_MEMORY_HOST);
    SPATE_TRY(spate_buffer_reserve(context, &self->window, size, error));
    SPATE_TRY(context->backend.begin(context, &plane, 1, error));
    SPATE_TRY(context->backend.end(context, start_accumulator(self, &plane, error), error));
    return context->backend.wait(context, 0, error);
}

static bool could_overflow(const spate_spectrometer *self, const spate_signal *signal)
{
    const double sample =
        (ldexp(1, signal->bits) + fabs(signal->zero)) * fabs((double)self->plan.decoder.scale) +
        fabs(signal->outer_level);
    return self->plan.has_floats ||
           sample * self->plan.fft * self->plan.taps / sqrt(fmin(signal->rate, 1)) > 1e15;
}

static spate_status set_up(spate_spectrometer *self, const spate_signal *signal,
                           const spate_spectrum_params *params, spate_error *error)
{
    SPATE_TRY(spate_schema_import(&spate_spectrum_schema, &self->params, params, error));
    SPATE_TRY(spate_spectrum_plan_make(&self->plan, signal, &self->params, error));
    self->rate = signal->rate;
    self->finish.checks_range = could_overflow(self, signal);
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(spectrum, "cuda-signal");
    SPATE_TRY(spate_kernels_find(self->context, &tables, (const void **)&self->kernels, error));
    SPATE_TRY(allocate(self, error));

    const size_t size = (size_t)self->plan.fft * (size_t)self->plan.taps * sizeof(float);
    float *weights = malloc(size);
    const spate_status status =
        weights ? start(self, weights, size, error)
                : SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a window");
    free(weights);
    return status;
}

spate_status spate_spectrometer_create(spate_spectrometer **spectrometer, spate_context *context,
                                       const spate_signal *signal,
                                       const spate_spectrum_params *params,
                                       spate_spectrum_fn *callback, void *data, spate_error *error)
{
    SPATE_REQUIRE(spectrometer, error, "spectrometer is NULL");
    *spectrometer = NULL;
    SPATE_REQUIRE(context && callback, error, "%s is NULL", context ? "callback" : "context");
    spate_spectrometer *self = malloc(sizeof(*self));
    if (!self)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a spectrometer");
    *self = (spate_spectrometer){.context = context, .callback = callback, .callback_data = data};
    const spate_status status = set_up(self, signal, params, error);
    if (status == SPATE_OK)
        *spectrometer = self;
    else
        spate_spectrometer_destroy(self);
    return status;
}

void spate_spectrometer_destroy(spate_spectrometer *spectrometer)
{
    spate_spectrometer *self = spectrometer;
    if (!self)
        return;
    spate_context *context = self->context;
    spate_buffer_release(context, &self->carry);
    spate_buffer_release(context, &self->sums);
    spate_buffer_release(context, &self->running_report);
    spate_buffer_release(context, &self->window);
    if (self->accumulator && context->backend.begin(context, NULL, 0, NULL) == SPATE_OK) {
        self->kernels->close(self->accumulator);
        context->backend.end(context, SPATE_OK, NULL);
    }
    spate_free(context, self->records_memory, self->records);
    spate_free(context, SPATE_MEMORY_HOST, self->report);
    free(self->clean_from);
    free(self);
}
