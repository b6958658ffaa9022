/* Fetches finished sums, and turns them into spectra. */
#include "signal/spectrometer/spectrometer.h"

/* Bins 60 dB below this peak are the least that floats hold at full precision. */
#define LEAST_PEAK 1e-32f

spate_plane spate_sums_plane(const spate_spectrometer *self, int first, int count)
{
    const spate_spectrum_plan *plan = &self->plan;
    const int rows = plan->planes * plan->channels;
    const size_t row_bytes = (size_t)plan->stream_sums * sizeof(double);
    return (spate_plane){(uint8_t *)self->sums.data + (size_t)first * (size_t)rows * row_bytes,
                         (ptrdiff_t)row_bytes, row_bytes, count * rows,
                         self->context->kernel_memory};
}

static spate_status move_out(spate_spectrometer *self, int count, const spate_plane *out,
                             spate_error *error)
{
    spate_context *context = self->context;
    const bool has_next = count < self->capacity;
    const spate_plane done = spate_sums_plane(self, 0, count),
                      stale = spate_sums_plane(self, has_next, count);
    SPATE_TRY(context->backend.copy(context, &done, out, error));
    if (has_next) {
        const spate_plane next = spate_sums_plane(self, count, 1),
                          front = spate_sums_plane(self, 0, 1);
        SPATE_TRY(context->backend.copy(context, &next, &front, error));
    }
    return context->backend.fill(context, &stale, 1, 0, error);
}

static spate_status fetch(spate_spectrometer *self, int count, spate_error *error)
{
    spate_context *context = self->context;
    spate_plane out = spate_sums_plane(self, 0, count);
    out.data = (uint8_t *)self->fetched;
    out.memory = SPATE_MEMORY_HOST;
    out.access = SPATE_WRITE;
    SPATE_TRY(context->backend.begin(context, &out, 1, error));
    SPATE_TRY(context->backend.end(context, move_out(self, count, &out, error), error));
    return context->backend.wait(context, 0, error);
}

/* Where a bin of the transform goes in ascending order. */
static int place_of(const spate_spectrum_plan *plan, int bin)
{
    const int shifted = bin + plan->fft / 2;
    return plan->parts == 1 ? bin : shifted < plan->fft ? shifted : shifted - plan->fft;
}

/* Of real samples, the two bins that have no twin at a negative frequency. */
static bool is_real_bin(const spate_spectrum_plan *plan, int bin)
{
    return plan->parts == 1 && (bin == 0 || 2 * bin == plan->fft);
}

static void write_row(float *row, const spate_spectrum_plan *plan, double factor,
                      const double *first, double second_weight, const double *second)
{
    for (int bin = 0; bin < plan->bins; bin++) {
        const double sides = plan->parts == 2 || is_real_bin(plan, bin) ? 1 : 2;
        row[place_of(plan, bin)] =
            (float)(sides * factor * (first[bin] + second_weight * second[bin]));
    }
}

/* Nita and Gary's estimator, for power with two degrees of freedom, or with one in a real bin. */
static void write_kurtosis(spate_spectrometer *self, ptrdiff_t row, const double *sums,
                           double count)
{
    const spate_spectrum_plan *plan = &self->plan;
    const double *squares = sums + (ptrdiff_t)plan->square_term * plan->bins;
    for (int bin = 0; bin < plan->bins; bin++) {
        const double shape = is_real_bin(plan, bin) ? 0.5 : 1, both = count * shape;
        const double estimate = count > 1 ? (both + 1) / (count - 1) *
                                                (count * squares[bin] / (sums[bin] * sums[bin]) - 1)
                                          : NAN;
        const double variance =
            2 * count * both * (1 + shape) / ((count - 1) * (both + 2) * (both + 3));
        self->kurtosis[row + place_of(plan, bin)] = (float)estimate;
        self->flags[row + place_of(plan, bin)] =
            fabs(estimate - 1) > self->params.kurtosis * self->kurtosis_spread * sqrt(variance);
    }
}

static void write_stream(spate_spectrometer *self, int stream, const double *sums, int64_t count)
{
    const spate_spectrum_plan *plan = &self->plan;
    const ptrdiff_t bins = plan->bins, row = stream * bins;
    const double factor = count == 0        ? NAN
                          : plan->holds_max ? self->normaliser
                                            : self->normaliser / (double)count;
    if (plan->square_term)
        write_kurtosis(self, row, sums, (double)count);
    if (!plan->cross_term) {
        write_row(self->power + row, plan, factor, sums, 0, sums);
    } else if (stream % 2 == 0) {
        const double *x = sums, *y = sums + plan->stream_sums;
        const ptrdiff_t cross = plan->cross_term * bins;
        write_row(self->power + 2 * row, plan, factor, x, 1, y);
        write_row(self->power + 2 * row + bins, plan, factor, x, -1, y);
        write_row(self->power + 2 * row + 2 * bins, plan, 2 * factor, x + cross, 0, x);
        write_row(self->power + 2 * row + 3 * bins, plan, -2 * factor, y + cross, 0, y);
    }
}

/* Magnitudes are ordered as their bits are, with NaN above infinity. */
static float peak_of(const float *values, ptrdiff_t count)
{
    int32_t most = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof(bits));
        most = spate_max(most, bits & INT32_MAX);
    }
    float peak;
    memcpy(&peak, &most, sizeof(peak));
    return peak;
}

static spate_status write_streams(spate_spectrometer *self, int index, spate_error *error)
{
    const spate_spectrum_plan *plan = &self->plan;
    const int streams = plan->planes * plan->channels;
    const int64_t *whole = self->whole_segments + (ptrdiff_t)index * plan->planes;
    const ptrdiff_t values = (ptrdiff_t)(plan->cross_term ? 2 : 1) * plan->bins;
    for (int stream = 0; stream < streams; stream++) {
        const double *sums =
            self->fetched + ((ptrdiff_t)index * streams + stream) * plan->stream_sums;
        int64_t count = whole[stream / plan->channels];
        if (plan->has_floats) {
            count -= (int64_t)sums[spate_counter(plan, SPATE_COUNTER_SKIPPED)];
            self->has_nonzero_floats |=
                count > 0 && sums[spate_counter(plan, SPATE_COUNTER_NONZERO)] > 0;
        }
        self->counted[stream] = count;
        write_stream(self, stream, sums, count);
        const float peak =
            count && self->checks_range ? peak_of(self->power + stream * values, values) : 0;
        if (!isfinite(peak))
            return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                              "the samples are so large that their power overflows a 32-bit float; "
                              "is the sample format right?");
        self->peak = fmaxf(self->peak, peak);
    }
    return SPATE_OK;
}

/* Leaves one count for each plane, unless the channels of one differ. Returns how many there are.
 */
static int group_counts(spate_spectrometer *self)
{
    const spate_spectrum_plan *plan = &self->plan;
    const int streams = plan->planes * plan->channels;
    for (int stream = 0; stream < streams; stream++)
        if (self->counted[stream] != self->counted[stream - stream % plan->channels])
            return streams;
    for (ptrdiff_t plane = 0; plane < plan->planes; plane++)
        self->counted[plane] = self->counted[plane * plan->channels];
    return plan->planes;
}

static void emit(spate_spectrometer *self, int64_t integration, int counts)
{
    const spate_spectrum_plan *plan = &self->plan;
    const int streams = plan->planes * plan->channels;
    const int64_t first = integration * self->per_integration;
    const int64_t left = self->next_segment - first;
    const int64_t segments = left < self->per_integration ? left : self->per_integration;
    const int below_zero = plan->parts == 2 ? plan->fft / 2 : 0;
    const spate_spectrum spectrum = {
        .start = (double)first * plan->hop / self->rate,
        .duration = (double)segments * plan->hop / self->rate,
        .bins = plan->bins,
        .first_frequency = -below_zero * self->rate / plan->fft,
        .frequency_step = self->rate / plan->fft,
        .rows = plan->cross_term ? 2 * streams : streams,
        .power = self->power,
        .kurtosis = self->kurtosis,
        .flags = self->flags,
        .segments = segments,
        .whole_segments = self->counted,
        .planes = counts,
        .scaling = self->params.scaling,
        .holds_max = plan->holds_max,
        .is_stokes = self->params.stokes,
    };
    self->callback(self->callback_data, &spectrum);
}

spate_status spate_emit_integrations(spate_spectrometer *self, int count, spate_error *error)
{
    if (count == 0)
        return SPATE_OK;
    SPATE_TRY(fetch(self, count, error));
    for (int index = 0; index < count; index++) {
        SPATE_TRY(write_streams(self, index, error));
        emit(self, self->first_integration + index, group_counts(self));
    }

    const size_t planes = (size_t)self->plan.planes, kept = count < self->capacity ? planes : 0;
    memmove(self->whole_segments, self->whole_segments + (size_t)count * planes,
            kept * sizeof(int64_t));
    memset(self->whole_segments + kept, 0, (size_t)count * planes * sizeof(int64_t));
    self->first_integration += count;
    return SPATE_OK;
}

void spate_emit_lost(spate_spectrometer *self, int64_t count)
{
    const spate_spectrum_plan *plan = &self->plan;
    for (int stream = 0; count > 0 && stream < plan->planes * plan->channels; stream++) {
        self->counted[stream] = 0;
        write_stream(self, stream, self->fetched + (ptrdiff_t)stream * plan->stream_sums, 0);
    }
    for (; count > 0; count--)
        emit(self, self->first_integration++, plan->planes);
}

spate_status spate_check_underflow(const spate_spectrometer *self, spate_error *error)
{
    if (self->has_nonzero_floats && self->peak < LEAST_PEAK)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "the samples are so small that their power underflows a 32-bit float; "
                          "is the sample format right?");
    return SPATE_OK;
}
