#include <glib.h>
#include <spate/ndvi.h>

#include "pixel/power.h"

/* The low bits dropped from a float's 23-bit fraction. The relative error stays within 1e-4. */
#define DROPPED_BITS 10

enum {
    KEYS = 1 << (32 - DROPPED_BITS),
    PAGE = 1 << 10,
};

/* An expression's values may nearly all be outliers, so counting one must be quick. */
struct spate_outliers {
    uint64_t **pages; /* of counts by key; each is NULL until it is needed, and so is the list */
    uint64_t below, above;
};

/* Keys are in the order of their values. */
static uint32_t key_of(float value)
{
    const uint32_t bits = spate_float_bits(value);
    return (value < 0 ? ~bits : bits | 1u << 31) >> DROPPED_BITS;
}

static float value_of(uint32_t key)
{
    const uint32_t middle = key << DROPPED_BITS | 1u << (DROPPED_BITS - 1);
    return spate_bits_float(key < KEYS / 2 ? ~middle : middle - (1u << 31));
}

spate_outliers *spate_outliers_new(void)
{
    return g_new0(spate_outliers, 1);
}

void spate_outliers_free(spate_outliers *self)
{
    if (!self)
        return;
    for (int i = 0; self->pages && i < KEYS / PAGE; i++)
        g_free(self->pages[i]);
    g_free(self->pages);
    g_free(self);
}

void spate_outliers_add(spate_outliers *self, const float *values, size_t count,
                        const spate_statistics *statistics)
{
    if (statistics && statistics->min >= -SPATE_INDEX_SPAN && statistics->max <= SPATE_INDEX_SPAN)
        return;
    for (const float *value = values; value < values + count; value++) {
        if (!(fabsf(*value) > SPATE_INDEX_SPAN) || isinf(*value))
            continue;
        const uint32_t key = key_of(*value);
        if (!self->pages)
            self->pages = g_new0(uint64_t *, KEYS / PAGE);
        uint64_t **page = &self->pages[key / PAGE];
        if (!*page)
            *page = g_new0(uint64_t, PAGE);
        (*page)[key % PAGE]++;
        ++*(*value < 0 ? &self->below : &self->above);
    }
}

/* The value that has `rank` others below it. */
static double value_of_rank(const spate_outliers *self, const spate_statistics *all, uint64_t rank)
{
    const uint64_t first_above = all->valid - self->above;
    if (rank == 0 || rank + 1 >= all->valid)
        return rank == 0 ? all->min : all->max;
    if (rank >= self->below && rank < first_above)
        return fmin(
            fmax(spate_statistics_percentile(all, 100 * (double)rank / (double)(all->valid - 1)),
                 -SPATE_INDEX_SPAN),
            SPATE_INDEX_SPAN);

    uint64_t left = rank < self->below ? rank : rank - first_above + self->below;
    for (uint32_t page = 0; page < KEYS / PAGE; page++)
        for (uint32_t i = 0; self->pages[page] && i < PAGE; i++) {
            if (left < self->pages[page][i])
                return fminf(fmaxf(value_of(page * PAGE + i), all->min), all->max);
            left -= self->pages[page][i];
        }
    return all->max;
}

double spate_outliers_percentile(const spate_outliers *self, const spate_statistics *statistics,
                                 double percent)
{
    const uint64_t count = self ? self->below + self->above : 0;
    if (count == 0 || count > statistics->valid)
        return spate_statistics_percentile(statistics, percent);
    const double rank = fmin(fmax(percent, 0), 100) / 100 * (double)(statistics->valid - 1);
    const double below = value_of_rank(self, statistics, (uint64_t)rank);
    return below +
           (rank - floor(rank)) * (value_of_rank(self, statistics, (uint64_t)ceil(rank)) - below);
}
