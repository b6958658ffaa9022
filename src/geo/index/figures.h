/* The statistics that JSON, CSV and bus messages give, under the same names. */
#ifndef SPATE_GEO_INDEX_FIGURES_H
#define SPATE_GEO_INDEX_FIGURES_H

#include <spate/ndvi.h>
#include <stdlib.h>

#include "core/common.h"

static const char *const spate_absence_names[] = {"nodata", "masked", "nonpositive", "undefined"};
static const char *const spate_figure_names[] = {"mean", "min", "max", "deviation", "p2", "p10",
                                                 "p25",  "p50", "p75", "p90",       "p98"};

#define SPATE_ABSENCE_COUNT ((int)SPATE_COUNT(spate_absence_names))
#define SPATE_FIGURE_COUNT ((int)SPATE_COUNT(spate_figure_names))

static inline double spate_figure(const spate_statistics *statistics,
                                  const spate_outliers *outliers, int figure)
{
    const char *name = spate_figure_names[figure];
    if (*name == 'p')
        return spate_outliers_percentile(outliers, statistics, (double)strtol(name + 1, NULL, 10));
    return (double[]){spate_statistics_mean(statistics), statistics->min, statistics->max,
                      spate_statistics_deviation(statistics)}[figure];
}

#endif
