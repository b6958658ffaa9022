#include "pixel/statistics.h"

void spate_statistics_init(spate_statistics *self, float low, float high)
{
    *self = (spate_statistics){.min = INFINITY, .max = -INFINITY, .low = low, .high = high};
}

void spate_statistics_add(spate_statistics *self, const float *values, size_t count)
{
    const float per_unit = SPATE_STATISTICS_BINS / (self->high - self->low);
    for (const float *value = values; value < values + count; value++) {
        if (!isfinite(*value)) {
            self->absent[SPATE_ABSENT_NODATA]++;
            continue;
        }
        self->valid++;
        self->sum += *value;
        self->squares += (double)*value * *value;
        self->min = spate_minf(self->min, *value);
        self->max = spate_maxf(self->max, *value);
        self->bins[spate_step_of(*value, self->low, per_unit, SPATE_STATISTICS_BINS)]++;
    }
}

void spate_statistics_merge(spate_statistics *self, const spate_statistics *part)
{
    self->valid += part->valid;
    self->sum += part->sum;
    self->squares += part->squares;
    self->min = spate_minf(self->min, part->min);
    self->max = spate_maxf(self->max, part->max);
    for (int bin = 0; bin < SPATE_STATISTICS_BINS; bin++)
        self->bins[bin] += part->bins[bin];
    for (int reason = 0; reason < SPATE_MAX_ABSENCES; reason++)
        self->absent[reason] += part->absent[reason];
}

double spate_statistics_mean(const spate_statistics *self)
{
    return self->valid ? self->sum / (double)self->valid : NAN;
}

double spate_statistics_deviation(const spate_statistics *self)
{
    if (self->valid == 0)
        return NAN;
    const double mean = spate_statistics_mean(self);
    const double variance = self->squares / (double)self->valid - mean * mean;
    return self->min == self->max ? 0 : sqrt(fmax(variance, 0));
}

/* The value that has `rank` others below it, taking each bin's values as evenly spread. */
static double value_of_rank(const spate_statistics *self, uint64_t rank)
{
    if (rank == 0 || rank + 1 >= self->valid)
        return rank == 0 ? self->min : self->max;
    int bin = 0;
    for (; rank >= self->bins[bin] && bin < SPATE_STATISTICS_BINS - 1; bin++)
        rank -= self->bins[bin];
    const double place = bin + ((double)rank + 0.5) / (double)self->bins[bin];
    const double value = self->low + place * (self->high - self->low) / SPATE_STATISTICS_BINS;
    return fmin(fmax(value, self->min), self->max);
}

double spate_statistics_percentile(const spate_statistics *self, double percent)
{
    if (self->valid == 0)
        return NAN;
    const double rank = fmin(fmax(percent, 0), 100) / 100 * (double)(self->valid - 1);
    const double below = value_of_rank(self, (uint64_t)rank);
    return below + (rank - floor(rank)) * (value_of_rank(self, (uint64_t)ceil(rank)) - below);
}
