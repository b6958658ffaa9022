#include "array/array.h"
#include "core/cpu.h"
#include "image/image.h"

static void color_band(const void *job, int top, int bottom, void *spare)
{
    const spate_colormap_plan plan = *(const spate_colormap_plan *)job;
    for (int y = top; y < bottom; y++)
        for (int x = 0; x < plan.width; x++)
            spate_colormap_pixel(&plan, x, y);
}

static spate_status colormap_cpu(spate_context *context, const spate_colormap_plan *plan,
                                 spate_error *error)
{
    return spate_cpu_bands(context, plan->width, plan->dst.rows, 0, color_band, plan, error);
}

void spate_colormap_init_c(spate_image_ops *ops)
{
    ops->colormap = colormap_cpu;
}

spate_status spate_colormap(spate_context *context, const spate_array *src, const spate_image *dst,
                            const spate_palette *palette, spate_error *error)
{
    SPATE_REQUIRE(context, error, "context is NULL");
    SPATE_REQUIRE(palette && palette->low < palette->high, error, "palette is NULL or has no span");
    SPATE_TRY(spate_image_check(dst, "dst", error));
    const spate_plane output = spate_image_plane(dst, 0);
    SPATE_TRY(spate_array_check_input(src, "src", dst->width, &output, error));
    SPATE_REQUIRE(src->type == SPATE_TYPE_FLOAT32 && dst->format == SPATE_FORMAT_RGBA, error,
                  "src must be float32 and dst RGBA");

    spate_plane planes[] = {
        spate_array_plane(src),
        output,
        spate_bytes_read(palette->rgba, sizeof(palette->rgba), SPATE_MEMORY_HOST),
    };
    planes[1].written = true;
    SPATE_TRY(context->backend.begin(context, planes, SPATE_COUNT(planes), error));
    const spate_colormap_plan plan = {
        .src = planes[0],
        .dst = planes[1],
        .width = src->width,
        .step = spate_max(src->step, 1),
        .low = palette->low,
        .steps_per_unit = SPATE_PALETTE_SIZE / (palette->high - palette->low),
        .rgba = (void *)planes[2].data,
    };
    return context->backend.end(context, context->image.colormap(context, &plan, error), error);
}
