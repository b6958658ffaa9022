/* The kernel that turns sums into spectra, for both backends. */
#ifndef SPATE_SIGNAL_SPECTROMETER_FINISH_H
#define SPATE_SIGNAL_SPECTROMETER_FINISH_H

#include "core/each.h"
#include "signal/spectrometer/details.h"
#include "signal/spectrometer/kernels.h"

/* The transform's bin that goes at this place in ascending order. */
SPATE_INLINE int bin_at(const spate_spectrum_plan *plan, int place)
{
    const int bin = place - (plan->parts == 2 ? plan->fft / 2 : 0);
    return bin < 0 ? bin + plan->fft : bin;
}

/* Of real samples, the two bins that have no twin at a negative frequency. */
SPATE_INLINE bool is_real_bin(const spate_spectrum_plan *plan, int bin)
{
    return plan->parts == 1 && (bin == 0 || 2 * bin == plan->fft);
}

/* Writes factor * (a + weight * b) at the places from `first` up to `end`. */
SPATE_INLINE void write_power(float *row, const spate_spectrum_plan *plan, int first, int end,
                              double factor, const double *a, double weight, const double *b)
{
    for (int place = first; place < end; place++) {
        const int bin = bin_at(plan, place);
        const double sides = plan->parts == 2 || is_real_bin(plan, bin) ? 1 : 2;
        row[place] = (float)(sides * factor * (a[bin] + weight * b[bin]));
    }
}

/* Nita and Gary's estimator, for power with two degrees of freedom, or with one in a real bin. */
SPATE_INLINE void write_kurtosis(float *kurtosis, uint8_t *flags, const spate_finish_plan *self,
                                 int first, int end, const double *sums, double count)
{
    const spate_spectrum_plan *plan = &self->spectrum;
    const double *squares = sums + (ptrdiff_t)plan->square_term * plan->bins;
    for (int place = first; place < end; place++) {
        const int bin = bin_at(plan, place);
        const double shape = is_real_bin(plan, bin) ? 0.5 : 1, both = count * shape;
        const double estimate = count > 1 ? (both + 1) / (count - 1) *
                                                (count * squares[bin] / (sums[bin] * sums[bin]) - 1)
                                          : NAN;
        const double variance =
            2 * count * both * (1 + shape) / ((count - 1) * (both + 2) * (both + 3));
        kurtosis[place] = (float)estimate;
        flags[place] = fabs(estimate - 1) > self->kurtosis_limit * sqrt(variance);
    }
}

/* The largest magnitude, or infinity if there is a NaN. Magnitudes are ordered as their bits are.
 */
SPATE_INLINE float peak_of(const float *row, int first, int end)
{
    int32_t most = 0;
    for (int place = first; place < end; place++) {
        int32_t bits;
        memcpy(&bits, row + place, sizeof(bits));
        most = spate_max(most, bits & INT32_MAX);
    }
    float peak;
    memcpy(&peak, &most, sizeof(peak));
    return isnan(peak) ? INFINITY : peak;
}

/* A plane's losses count once, unless NaNs left its channels with different counts. */
SPATE_INLINE int64_t lost_in_plane(const spate_spectrum_plan *plan, const double *sums,
                                   int64_t segments)
{
    const double *whole = sums + spate_counter(plan, SPATE_COUNTER_WHOLE);
    int64_t total = 0;
    bool differ = false;
    for (ptrdiff_t channel = 0; plan->has_floats && channel < plan->channels; channel++) {
        total += segments - (int64_t)whole[channel * plan->stream_sums];
        differ |= whole[channel * plan->stream_sums] != *whole;
    }
    return differ ? total : segments - (int64_t)*whole;
}

SPATE_ITEM_INLINE void add_to_report(const spate_finish_plan *self, int integration, int stream,
                                     const double *sums)
{
    const spate_spectrum_plan *plan = &self->spectrum;
    const int64_t whole = (int64_t)sums[spate_counter(plan, SPATE_COUNTER_WHOLE)];
    if (whole > 0 && sums[spate_counter(plan, SPATE_COUNTER_NONZERO)] > 0)
        spate_atomic_add(&self->report->nonzero_rows, 1);
    const int64_t segments = spate_segments_in(self, integration);
    const bool may_have_lost = plan->has_floats || whole < segments;
    if (may_have_lost && stream % plan->channels == 0)
        spate_atomic_add(&self->report->lost_segments,
                         (uint64_t)lost_in_plane(plan, sums, segments));
}

/* One run of bins of one stream. With Stokes, X's item writes all four rows of the pair. */
SPATE_ITEM_INLINE void finish_run(const spate_finish_plan *self, int run, int y)
{
    const spate_spectrum_plan *plan = &self->spectrum;
    const int streams = plan->planes * plan->channels, stream = y % streams;
    const int first = run * SPATE_FINISHED_RUN,
              end = spate_min(first + SPATE_FINISHED_RUN, plan->bins);
    const ptrdiff_t bins = plan->bins;
    const double *sums = self->sums + (ptrdiff_t)y * plan->stream_sums;
    const double count = sums[spate_counter(plan, SPATE_COUNTER_WHOLE)];
    uint8_t *record = self->records + (size_t)(y / streams) * self->record_size;
    const spate_details details =
        spate_details_at(record + self->details_offset, streams, plan->bins, plan->square_term);
    if (run == 0) {
        details.whole_segments[stream] = (int64_t)count;
        add_to_report(self, y / streams, stream, sums);
    }
    if (plan->square_term)
        write_kurtosis(details.kurtosis + stream * bins, details.flags + stream * bins, self, first,
                       end, sums, count);

    const double factor = count == 0 ? NAN : self->normaliser / (plan->holds_max ? 1 : count);
    const int rows = !plan->cross_term ? 1 : stream % 2 == 0 ? 4 : 0;
    float *power = (float *)record + (plan->cross_term ? 2 : 1) * bins * stream;
    if (rows == 1) {
        write_power(power, plan, first, end, factor, sums, 0, sums);
    } else if (rows == 4) {
        const double *xx = sums, *yy = sums + plan->stream_sums;
        const ptrdiff_t cross = plan->cross_term * bins;
        write_power(power, plan, first, end, factor, xx, 1, yy);
        write_power(power + bins, plan, first, end, factor, xx, -1, yy);
        write_power(power + 2 * bins, plan, first, end, 2 * factor, xx + cross, 0, xx);
        write_power(power + 3 * bins, plan, first, end, -2 * factor, yy + cross, 0, yy);
    }
    for (int row = 0; self->checks_range && count > 0 && row < rows; row++)
        spate_atomic_extend(&self->report->peak, peak_of(power + row * bins, first, end), 1);
}

SPATE_EACH_KERNEL(finish, spate_finish_plan, finish_run)

#endif
