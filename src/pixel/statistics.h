/* The binning that kernels share with the host. */
#ifndef SPATE_PIXEL_STATISTICS_H
#define SPATE_PIXEL_STATISTICS_H

#include <spate/statistics.h>

#include "core/common.h"

/* Which of `count` equal steps from `low` holds the value. NaN gives the first. */
SPATE_INLINE int spate_step_of(float value, float low, float steps_per_unit, int count)
{
    return (int)spate_minf(spate_maxf(spate_mul(value - low, steps_per_unit), 0),
                           (float)(count - 1));
}

#endif
