/* The kernels of samples.h, for the file of each backend, which has defined fetch(). */
#include "core/each.h"
#include "ops/kernel/samples.h"
#include "pixel/point.h"

SPATE_ITEM_INLINE void unpack_pixel(const spate_samples_plan *plan, int x, int y)
{
    const spate_rgba pixel = spate_color_read(&plan->src, x, y);
    float values[4] = {pixel.rgb.r, pixel.rgb.g, pixel.rgb.b, pixel.alpha};
    if (plan->channels == 1 && plan->src.format > SPATE_FORMAT_GRAY16)
        values[0] = spate_samples_luma(pixel.rgb);
    uint8_t *row = plan->data + y * plan->stride;
    SPATE_UNROLL
    for (int c = 0; c < 4; c++) {
        if (c < plan->channels && plan->has_bytes)
            row[x * plan->channels + c] =
                (uint8_t)spate_color_quantize(spate_saturate(values[c]), 255, 0);
        else if (c < plan->channels)
            ((float *)row)[x * plan->channels + c] = values[c];
    }
}

SPATE_INLINE float sample_at(const spate_samples_plan *plan, int x, int y, int channel)
{
    const uint8_t *row = plan->data + y * plan->stride;
    const int place = x * plan->channels + spate_min(channel, plan->channels - 1);
    return plan->has_bytes ? spate_mul(row[place], 1.0f / 255)
                           : spate_saturate(((const float *)row)[place]);
}

SPATE_INLINE spate_rgba pack_stage(const spate_samples_plan *plan, const spate_rgba *in, int x,
                                   int y)
{
    const spate_rgba pixel = {
        rgb_of(sample_at(plan, x, y, 0), sample_at(plan, x, y, 1), sample_at(plan, x, y, 2)),
        plan->channels == 4 ? sample_at(plan, x, y, 3)
        : plan->src.has_alpha
            ? spate_mul(spate_color_sample(&plan->src, 3, x, y), plan->src.per_alpha)
            : 1};
    return pixel;
}

SPATE_ITEM_INLINE void copy_sample(const spate_samples_copy *plan, int x, int y)
{
    const double value = spate_array_at(&plan->src, x, y);
    spate_array_set(&plan->dst, x, y, value == plan->nodata ? NAN : value);
}

SPATE_ITEM_INLINE void report_value(const spate_samples_reporting *plan, int x, int y)
{
    plan->report->at[x] = plan->values.at[x];
}

SPATE_EACH_KERNEL(unpack, spate_samples_plan, unpack_pixel)
SPATE_EACH_KERNEL(copy, spate_samples_copy, copy_sample)
SPATE_EACH_KERNEL(report, spate_samples_reporting, report_value)
SPATE_POINT_KERNEL(pack, spate_samples_plan, 0, pack_stage)

const spate_samples_kernels SPATE_KERNELS(samples) = {unpack, copy, report, pack, fetch};
