/* Creates and destroys a spectrometer. */
#include "signal/spectrometer/spectrometer.h"

#include <stdlib.h>

#include "signal/options.h"

/* Short integrations are fetched together, up to this many bytes of sums. */
#define FETCHED_BYTES (8 << 20)
#define ENDLESS ((int64_t)1 << 60)

static spate_status allocate(spate_spectrometer *self, spate_error *error)
{
    const spate_spectrum_plan *plan = &self->plan;
    const double segments = fmax(round(self->params.integrate * self->rate / plan->hop), 1);
    self->per_integration = segments < (double)ENDLESS ? (int64_t)segments : ENDLESS;

    const size_t streams = (size_t)plan->planes * (size_t)plan->channels;
    const size_t values = streams * (size_t)plan->bins;
    const size_t size = streams * (size_t)plan->stream_sums * sizeof(double);
    self->capacity = segments > INT32_MAX ? 1 : spate_max((int)(FETCHED_BYTES / size), 1);
    SPATE_TRY(
        spate_buffer_reserve(self->context, &self->sums, (size_t)self->capacity * size, error));
    SPATE_TRY(spate_alloc(self->context, SPATE_MEMORY_HOST, self->sums.size,
                          (void **)&self->fetched, error));

    self->clean_from = calloc((size_t)plan->planes, sizeof(int64_t));
    self->whole_segments = calloc((size_t)self->capacity * (size_t)plan->planes, sizeof(int64_t));
    self->counted = calloc(streams, sizeof(int64_t));
    self->power = malloc((plan->cross_term ? 2 : 1) * values * sizeof(float));
    self->kurtosis = plan->square_term ? malloc(values * sizeof(float)) : NULL;
    self->flags = plan->square_term ? malloc(values) : NULL;
    if (!self->clean_from || !self->whole_segments || !self->counted || !self->power ||
        (plan->square_term && !(self->kurtosis && self->flags)))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %zu bins", values);
    return SPATE_OK;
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
    self->normaliser = spate_spectrum_window(weights, &self->params, self->rate);
    if (self->plan.square_term)
        self->kurtosis_spread = spate_kurtosis_spread(weights, &self->plan);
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
    self->checks_range = could_overflow(self, signal);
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
    spate_buffer_release(context, &self->window);
    if (self->accumulator && context->backend.begin(context, NULL, 0, NULL) == SPATE_OK) {
        self->kernels->close(self->accumulator);
        context->backend.end(context, SPATE_OK, NULL);
    }
    spate_free(context, SPATE_MEMORY_HOST, self->fetched);
    free(self->clean_from);
    free(self->whole_segments);
    free(self->counted);
    free(self->power);
    free(self->kurtosis);
    free(self->flags);
    free(self);
}
