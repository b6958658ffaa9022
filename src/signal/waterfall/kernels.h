/* The waterfall's kernel, for both backends. */
#include "core/each.h"
#include "signal/waterfall/waterfall.h"

SPATE_INLINE void write_column(const spate_waterfall_plan *plan, int x, int row)
{
    const spate_column column = spate_column_at(&plan->columns, x);
    plan->line[x] = plan->copy[x] = column.flagged > 0.5f ? NAN : 10 * log10f(column.power);
}

SPATE_EACH_KERNEL(add_line, spate_waterfall_plan, write_column)

const spate_waterfall_kernels SPATE_KERNELS(waterfall) = {add_line};
