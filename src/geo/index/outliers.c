#include <glib.h>
#include <spate/ndvi.h>

#include "core/common.h"

/* The low bits dropped from a float's 23-bit fraction. The relative error stays within 1e-4. */
#define DROPPED_BITS 10

struct spate_outliers {
    GTree *counts; /* by rounded value */
    uint64_t below, above;
};

static float value_of(gconstpointer key)
{
    const uint32_t bits = GPOINTER_TO_UINT(key) | 1u << (DROPPED_BITS - 1);
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

static int compare_keys(gconstpointer a, gconstpointer b)
{
    return (value_of(a) > value_of(b)) - (value_of(a) < value_of(b));
}

spate_outliers *spate_outliers_new(void)
{
    spate_outliers *self = g_new0(spate_outliers, 1);
    self->counts = g_tree_new(compare_keys);
    return self;
}

void spate_outliers_free(spate_outliers *self)
{
    if (self)
        g_tree_unref(self->counts);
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
        uint32_t bits;
        memcpy(&bits, value, sizeof(bits));
        gpointer key = GUINT_TO_POINTER(bits >> DROPPED_BITS << DROPPED_BITS);
        g_tree_insert(self->counts, key,
                      GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_tree_lookup(self->counts, key)) + 1));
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
    GTreeNode *node = g_tree_node_first(self->counts);
    for (; left >= GPOINTER_TO_SIZE(g_tree_node_value(node)); node = g_tree_node_next(node))
        left -= GPOINTER_TO_SIZE(g_tree_node_value(node));
    return fminf(fmaxf(value_of(g_tree_node_key(node)), all->min), all->max);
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
