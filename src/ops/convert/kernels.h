#ifndef SPATE_OPS_CONVERT_KERNELS_H
#define SPATE_OPS_CONVERT_KERNELS_H

#include "core/each.h"
#include "ops/convert/convert.h"
#include "ops/store.h"

SPATE_INLINE float *weights_at(const spate_array_axis *self, int output)
{
    return self->weights + (ptrdiff_t)(output - self->first) * self->axis.taps;
}

SPATE_INLINE void weigh_output(const spate_array_axis *self, int index, int unused)
{
    const spate_taps taps = spate_axis_taps(&self->axis, self->first + index);
    for (int k = 0; k < taps.end - taps.begin; k++)
        weights_at(self, self->first + index)[k] =
            spate_axis_weight(&self->axis, self->axis.weights, (float)k - taps.center);
}

SPATE_INLINE double turned_value(const spate_convert_plan *plan, int x, int y)
{
    const int(*m)[3] = plan->orientation;
    const double value = spate_array_at(&plan->src, m[0][0] * x + m[0][1] * y + m[0][2],
                                        m[1][0] * x + m[1][1] * y + m[1][2]);
    return value == plan->nodata ? NAN : value;
}

SPATE_INLINE spate_partial_sum *column_at(const spate_convert_plan *plan, int x, int row)
{
    return plan->columns + (ptrdiff_t)row * (plan->across.axis.last + 1) + x;
}

SPATE_INLINE void filter_column(const spate_convert_plan *plan, int x, int row)
{
    const spate_taps taps = spate_axis_taps(&plan->down.axis, plan->place.y + row);
    const float *weights = weights_at(&plan->down, plan->place.y + row);
    double sum = 0, present = 0, total = 0;
    for (int y = taps.begin; y < taps.end; y++) {
        const double weight = weights[y - taps.begin], value = turned_value(plan, x, y);
        total += weight;
        if (!isnan(value) && weight != 0)
            sum = spate_add_product(weight, value, sum), present += weight;
    }
    const spate_partial_sum result = {sum / total, present / total};
    *column_at(plan, x, row) = result;
}

/* An output has data if at least half of its weight does. */
SPATE_INLINE void filter_row(const spate_convert_plan *plan, int x, int y)
{
    double sum = 0, present = 0, total = 0;
    if (spate_window_has(&plan->place, x, y)) {
        const spate_taps taps = spate_axis_taps(&plan->across.axis, x);
        const float *weights = weights_at(&plan->across, x);
        for (int column = taps.begin; column < taps.end; column++) {
            const spate_partial_sum *each = column_at(plan, column, y - plan->place.y);
            const double weight = weights[column - taps.begin];
            total += weight;
            if (weight != 0)
                sum = spate_add_product(weight, each->sum, sum),
                present = spate_add_product(weight, each->share, present);
        }
    }
    if (present > 0 && present >= 0.499 * total)
        spate_store_data(&plan->dst, x, y, sum / present, plan->nodata);
    else
        spate_array_set(&plan->dst, x, y, plan->nodata);
}

SPATE_EACH_KERNEL(weigh, spate_array_axis, weigh_output)
SPATE_EACH_KERNEL(filter_down, spate_convert_plan, filter_column)
SPATE_EACH_KERNEL(filter_across, spate_convert_plan, filter_row)

const spate_convert_kernels SPATE_KERNELS(convert) = {weigh, filter_down, filter_across};

#endif
