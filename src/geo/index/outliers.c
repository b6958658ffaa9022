/* What the histogram's even bins cannot resolve: values beyond it, values near 0, and classes. */
#include <glib.h>
#include <spate/ndvi.h>

#include "pixel/power.h"
#include "pixel/statistics.h"

/* The low bits rounded off a float's 23-bit fraction. The relative error stays within 1e-4. */
#define DROPPED_BITS 10
#define BINS_PER_UNIT ((float)SPATE_STATISTICS_BINS / (2 * SPATE_INDEX_SPAN))

enum {
    KEYS = 1 << (32 - DROPPED_BITS),
    PAGE = 1 << 10,
    /* The bins on each side of 0 whose values are counted by key. */
    SMALL_BINS = 32,
    FIRST_SMALL_BIN = SPATE_STATISTICS_BINS / 2 - SMALL_BINS,
    MAX_CLASSES = 64,
    BLOCK = 256,
};

typedef struct level {
    float value;
    uint64_t count;
} level;

/* An expression's values may nearly all be outliers, so counting one must be quick. */
struct spate_outliers {
    uint64_t **pages; /* of counts by key; each is NULL until it is needed, and so is the list */
    uint64_t below, small, above;
    /* Each distinct value in rising order, until there are too many. */
    level classes[MAX_CLASSES];
    int class_count;
    bool is_continuous;
};

/* Keys are in the order of their values. */
static uint32_t key_of(float value)
{
    const uint32_t size =
        (spate_float_bits(fabsf(value)) + (1u << (DROPPED_BITS - 1))) >> DROPPED_BITS;
    return value < 0 ? KEYS / 2 - size : KEYS / 2 + size;
}

static float value_of(uint32_t key)
{
    return key < KEYS / 2 ? -spate_bits_float((KEYS / 2 - key) << DROPPED_BITS)
                          : spate_bits_float((key - KEYS / 2) << DROPPED_BITS);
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

static void add_to_class(spate_outliers *self, float value, uint64_t count)
{
    int place = 0;
    for (int i = 0; i < self->class_count; i++)
        place += self->classes[i].value < value;
    level *found = &self->classes[place];
    if (place < self->class_count && found->value == value) {
        found->count += count;
    } else if (self->class_count == MAX_CLASSES) {
        self->is_continuous = true;
    } else {
        memmove(found + 1, found, sizeof(*found) * (size_t)(self->class_count++ - place));
        *found = (level){value, count};
    }
}

/* Binned as the statistics bin it, so that the two agree on ranks. */
static bool is_small(float value)
{
    const int bin = spate_step_of(value, -SPATE_INDEX_SPAN, BINS_PER_UNIT, SPATE_STATISTICS_BINS);
    return (unsigned)(bin - FIRST_SMALL_BIN) < 2 * SMALL_BINS;
}

static uint64_t *page_of(spate_outliers *self, uint32_t number)
{
    if (!self->pages)
        self->pages = g_new0(uint64_t *, KEYS / PAGE);
    if (!self->pages[number])
        self->pages[number] = g_new0(uint64_t, PAGE);
    return self->pages[number];
}

static void add_by_key(spate_outliers *self, float value)
{
    const bool is_large = fabsf(value) > SPATE_INDEX_SPAN && !isinf(value);
    if (!is_large && !is_small(value))
        return;
    const uint32_t key = key_of(value);
    page_of(self, key / PAGE)[key % PAGE]++;
    ++*(!is_large ? &self->small : value < 0 ? &self->below : &self->above);
}

/* An ordinary index has few values to count. They are marked in a loop that vectorises, and the
 * marks are searched a word at a time. */
static void add_block(spate_outliers *self, const float *block)
{
    uint8_t marks[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        marks[i] = (fabsf(block[i]) > SPATE_INDEX_SPAN) |
                   (fabsf(block[i]) < (SMALL_BINS + 1) / BINS_PER_UNIT);
    for (int first = 0; first < BLOCK; first += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, marks + first, sizeof(word));
        for (word = GUINT64_FROM_LE(word); word; word &= word - 1)
            add_by_key(self, block[first + __builtin_ctzll(word) / 8]);
    }
}

static uint64_t count_in_bins(const spate_statistics *statistics, int first, int count)
{
    uint64_t total = 0;
    for (int i = 0; i < count; i++)
        total += statistics->bins[first + i];
    return total;
}

static uint64_t count_small(const spate_statistics *statistics)
{
    return count_in_bins(statistics, FIRST_SMALL_BIN, 2 * SMALL_BINS);
}

void spate_outliers_add(spate_outliers *self, const float *values, size_t count,
                        const spate_statistics *statistics)
{
    for (size_t i = 0; i < count && !self->is_continuous; i++)
        if (isfinite(values[i]))
            add_to_class(self, values[i], 1);
    if (statistics && statistics->min >= -SPATE_INDEX_SPAN && statistics->max <= SPATE_INDEX_SPAN &&
        count_small(statistics) == 0)
        return;
    size_t done = 0;
    for (; count - done >= BLOCK; done += BLOCK)
        add_block(self, values + done);
    for (; done < count; done++)
        add_by_key(self, values[done]);
}

void spate_outliers_merge(spate_outliers *self, const spate_outliers *part)
{
    self->below += part->below, self->small += part->small, self->above += part->above;
    self->is_continuous |= part->is_continuous;
    for (int i = 0; i < part->class_count; i++)
        add_to_class(self, part->classes[i].value, part->classes[i].count);
    for (uint32_t page = 0; part->pages && page < KEYS / PAGE; page++)
        for (int i = 0; part->pages[page] && i < PAGE; i++)
            page_of(self, page)[i] += part->pages[page][i];
}

/* Among the values that are counted by key. */
static float keyed_value(const spate_outliers *self, const spate_statistics *all, uint64_t rank)
{
    for (uint32_t page = 0; page < KEYS / PAGE; page++)
        for (uint32_t i = 0; self->pages[page] && i < PAGE; i++) {
            if (rank < self->pages[page][i])
                return fminf(fmaxf(value_of(page * PAGE + i), all->min), all->max);
            rank -= self->pages[page][i];
        }
    return all->max;
}

/* The value that has `rank` others below it. */
static double value_of_rank(const spate_outliers *self, const spate_statistics *all, uint64_t rank)
{
    if (rank == 0 || rank + 1 >= all->valid)
        return rank == 0 ? all->min : all->max;
    for (uint64_t i = 0, passed = 0; !self->is_continuous && i < (uint64_t)self->class_count; i++)
        if (rank < (passed += self->classes[i].count))
            return self->classes[i].value;

    const uint64_t first_small = count_in_bins(all, 0, FIRST_SMALL_BIN);
    const uint64_t first_above = all->valid - self->above;
    if (rank < self->below)
        return keyed_value(self, all, rank);
    if (rank >= first_small && rank - first_small < self->small)
        return keyed_value(self, all, rank - first_small + self->below);
    if (rank >= first_above)
        return keyed_value(self, all, rank - first_above + self->below + self->small);
    const double binned =
        spate_statistics_percentile(all, 100 * (double)rank / (double)(all->valid - 1));
    return fmin(fmax(binned, -SPATE_INDEX_SPAN), SPATE_INDEX_SPAN);
}

double spate_outliers_percentile(const spate_outliers *self, const spate_statistics *statistics,
                                 double percent)
{
    if (!self || statistics->valid == 0 ||
        self->below + self->small + self->above > statistics->valid)
        return spate_statistics_percentile(statistics, percent);
    const double rank = fmin(fmax(percent, 0), 100) / 100 * (double)(statistics->valid - 1);
    const double below = value_of_rank(self, statistics, (uint64_t)rank);
    return below +
           (rank - floor(rank)) * (value_of_rank(self, statistics, (uint64_t)ceil(rank)) - below);
}
