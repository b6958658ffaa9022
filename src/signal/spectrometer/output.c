/* Turns finished integrations into spectra, and calls back with each. */
#include "signal/spectrometer/details.h"
#include "signal/spectrometer/spectrometer.h"

spate_plane spate_sums_plane(const spate_spectrometer *self, int first, int count)
{
    const spate_spectrum_plan *plan = &self->plan;
    const int rows = plan->planes * plan->channels;
    const size_t row_bytes = (size_t)plan->stream_sums * sizeof(double);
    return (spate_plane){(uint8_t *)self->sums.data + (size_t)first * (size_t)rows * row_bytes,
                         (ptrdiff_t)row_bytes, row_bytes, count * rows,
                         self->context->kernel_memory};
}

/* Moves the integration after the first `count` to the front, and zeroes the rest. */
static spate_status shift_sums(spate_spectrometer *self, int count, spate_error *error)
{
    spate_context *context = self->context;
    const bool has_next = count < self->capacity;
    if (has_next) {
        const spate_plane next = spate_sums_plane(self, count, 1),
                          front = spate_sums_plane(self, 0, 1);
        SPATE_TRY(context->backend.copy(context, &next, &front, error));
    }
    const spate_plane stale = spate_sums_plane(self, has_next, count);
    return context->backend.fill(context, &stale, 1, 0, error);
}

static spate_status finish(spate_spectrometer *self, const spate_plane *records, spate_error *error)
{
    spate_context *context = self->context;
    spate_finish_plan plan = self->finish;
    plan.records = records->data;
    const spate_plane running = spate_bytes_written(plan.report, sizeof(*plan.report),
                                                    context->kernel_memory),
                      pinned = spate_bytes_written(self->report, sizeof(*plan.report),
                                                   context->kernel_memory);
    if (self->first_integration == 0)
        SPATE_TRY(context->backend.fill(context, &running, 1, 0, error));
    SPATE_TRY(self->kernels->finish(context, &plan,
                                    spate_divide_up(self->plan.bins, SPATE_FINISHED_RUN),
                                    records->rows, error));
    SPATE_TRY(context->backend.copy(context, &running, &pinned, error));
    return shift_sums(self, records->rows / (self->plan.planes * self->plan.channels), error);
}

/* Leaves one count for each plane unless the channels of one differ. Returns how many there are. */
static int group_counts(const spate_spectrum_plan *plan, int64_t *whole)
{
    const int streams = plan->planes * plan->channels;
    for (int stream = 0; stream < streams; stream++)
        if (whole[stream] != whole[stream - stream % plan->channels])
            return streams;
    for (ptrdiff_t plane = 0; plane < plan->planes; plane++)
        whole[plane] = whole[plane * plan->channels];
    return plan->planes;
}

static void call_back(spate_spectrometer *self, int index)
{
    const spate_spectrum_plan *plan = &self->plan;
    const int streams = plan->planes * plan->channels;
    const int64_t first = (self->first_integration + index) * self->finish.per_integration;
    const int64_t segments = spate_segments_in(&self->finish, index);
    const int below_zero = plan->parts == 2 ? plan->fft / 2 : 0;
    uint8_t *record = (uint8_t *)self->records + (size_t)index * self->finish.record_size;
    void *details = record + self->finish.details_offset;
    spate_spectrum spectrum = {
        .start = (double)first * plan->hop / self->rate,
        .duration = (double)segments * plan->hop / self->rate,
        .bins = plan->bins,
        .first_frequency = -below_zero * self->rate / plan->fft,
        .frequency_step = self->rate / plan->fft,
        .rows = plan->cross_term ? 2 * streams : streams,
        .power = (const float *)record,
        .segments = segments,
        .planes = self->records_memory == SPATE_MEMORY_HOST ? group_counts(plan, details) : streams,
        .scaling = self->params.scaling,
        .holds_max = plan->holds_max,
        .is_stokes = self->params.stokes,
    };
    spate_attach_details(&spectrum, details, plan->square_term);
    self->callback(self->callback_data, &spectrum);
}

spate_status spate_check_overflow(const spate_spectrometer *self, spate_error *error)
{
    if (isinf(self->report->peak))
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "the samples are so large that their power overflows a 32-bit float; "
                          "is the sample format right?");
    return SPATE_OK;
}

spate_status spate_emit_integrations(spate_spectrometer *self, int count, spate_error *error)
{
    spate_context *context = self->context;
    const int streams = self->plan.planes * self->plan.channels;
    const size_t share = self->finish.record_size / (size_t)streams;
    spate_plane records = {self->records,   (ptrdiff_t)share,     share,
                           count * streams, self->records_memory, SPATE_WRITE};
    self->finish.segments =
        self->next_segment - self->first_integration * self->finish.per_integration;
    SPATE_TRY(context->backend.begin(context, &records, 1, error));
    SPATE_TRY(context->backend.end(context, finish(self, &records, error), error));
    if (self->records_memory == SPATE_MEMORY_HOST)
        SPATE_TRY(context->backend.wait(context, 0, error));
    SPATE_TRY(spate_check_overflow(self, error));
    for (int index = 0; index < count; index++)
        call_back(self, index);
    self->first_integration += count;
    return SPATE_OK;
}

spate_status spate_private_spectrometer_set_output(spate_spectrometer *self, spate_memory memory,
                                                   spate_error *error)
{
    if (self->records && self->records_memory == memory)
        return SPATE_OK;
    SPATE_TRY(self->context->backend.wait(self->context, 0, error));
    spate_free(self->context, self->records_memory, self->records);
    self->records = NULL;
    self->records_memory = memory;
    return spate_alloc(self->context, memory, (size_t)self->capacity * self->finish.record_size,
                       &self->records, error);
}

uint64_t spate_private_spectrometer_lost(const spate_spectrometer *self)
{
    return self->report->lost_segments;
}
