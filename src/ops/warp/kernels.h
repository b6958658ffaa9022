#ifndef SPATE_OPS_WARP_KERNELS_H
#define SPATE_OPS_WARP_KERNELS_H

#include "core/each.h"
#include "ops/store.h"
#include "ops/warp/warp.h"

/* An output has data if at least half of its weight does. */
SPATE_INLINE void interpolate_sample(const spate_warp_plan *plan, int x, int y)
{
    const spate_locator *locator = &plan->locator;
    const int taps = locator->taps;
    const spate_footprint at =
        spate_footprint_at(spate_locate(locator, locator->kind, (float)x, (float)y), taps);
    double sum = 0, present = 0;
    for (int j = 0; j < taps; j++) {
        const int row = spate_warp_index(locator->border, at.y + j, plan->src.height);
        for (int i = 0; i < taps; i++) {
            const int column = spate_warp_index(locator->border, at.x + i, plan->src.width);
            const double value =
                row < 0 || column < 0 ? NAN : spate_array_at(&plan->src, column, row);
            const double weight = spate_mul(spate_tap_weight(taps, i, at.fraction.x),
                                            spate_tap_weight(taps, j, at.fraction.y));
            if (!isnan(value) && value != plan->nodata && weight != 0)
                sum = spate_add_product(weight, value, sum), present += weight;
        }
    }
    if (present >= 0.499)
        spate_store_data(&plan->dst, x, y, sum / present, plan->nodata);
    else
        spate_array_set(&plan->dst, x, y, plan->nodata);
}

SPATE_EACH_KERNEL(interpolate, spate_warp_plan, interpolate_sample)

const spate_warp_kernels SPATE_KERNELS(warp) = {interpolate};

#endif
