#include "geo/index/ndvi.h"

#include "core/program.h"
#include "geo/index/compiled.h"
#include "geo/options.h"
#include "pixel/array.h"
#include "pixel/binding.h"

static spate_calibration calibrate(const spate_band *band)
{
    /* 1000 * 0.0001 - 0.1 must be 0, however those two decimals were rounded. */
    double zero = -band->offset / band->scale;
    if (fabs(zero - round(zero)) < 1e-12 * fabs(zero))
        zero = round(zero);
    return (spate_calibration){
        .zero = (float)zero,
        .scale = (float)band->scale,
        .rest = (float)(((float)zero - zero) * band->scale),
        .nodata = {(float)band->nodata[0], (float)band->nodata[1]},
        .wide_zero = zero,
        .wide_scale = band->scale,
        .wide_nodata = {band->nodata[0], band->nodata[1]},
    };
}

static spate_status check_inputs(const spate_bands *src, const spate_index_info *index,
                                 const spate_array *dst, spate_error *error)
{
    const spate_plane output = spate_array_plane(dst);
    for (int i = 0; i < index->band_count; i++) {
        const spate_band *band = &src->bands[index->roles[i]];
        const char *role = spate_index_band_name(index, index->roles[i]);
        SPATE_TRY(spate_array_check_input(&band->samples, role, dst->width, &output, error));
        SPATE_REQUIRE(band->samples.type <= SPATE_TYPE_FLOAT64, error,
                      "%s is %s, which an index does not take", role,
                      spate_type_name(band->samples.type));
        SPATE_REQUIRE(band->samples.type == src->bands[index->roles[0]].samples.type, error,
                      "%s and %s differ in type", role,
                      spate_index_band_name(index, index->roles[0]));
        SPATE_REQUIRE(band->scale >= SPATE_MIN_SCALE && band->scale <= SPATE_MAX_SCALE &&
                          fabs(band->offset) <= SPATE_MAX_SCALE,
                      error, "%s has a scale of %g and an offset of %g, which cannot be used", role,
                      band->scale, band->offset);
    }
    if (src->alpha.data) {
        SPATE_TRY(spate_array_check_input(&src->alpha, "alpha", dst->width, &output, error));
        SPATE_REQUIRE(src->alpha.type == SPATE_TYPE_UINT8, error, "alpha must be uint8");
    }
    if (src->mask.data) {
        SPATE_TRY(spate_array_check_input(&src->mask, "mask", dst->width, &output, error));
        SPATE_REQUIRE(src->mask.type <= SPATE_TYPE_UINT16, error, "mask must be uint8 or uint16");
    }
    return SPATE_OK;
}

static spate_status run(spate_context *context, spate_ndvi_plan *plan, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(ndvi, "cuda");
    const spate_ndvi_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));
    plan->is_uncounted = !plan->statistics;
    if (plan->is_uncounted) {
        SPATE_TRY(
            spate_buffer_reserve(context, &context->between, sizeof(spate_statistics), error));
        plan->statistics = context->between.data;
    }
    bool has_run = false;
    if (plan->formula == SPATE_FORMULA_EXPRESSION && spate_has_programs(context))
        SPATE_TRY(spate_ndvi_run_compiled(context, plan, kernels->multiprocessors(context),
                                          &has_run, error));
    return has_run ? SPATE_OK : kernels->run(context, plan, error);
}

static void bind_input(spate_bindings *bindings, spate_array *input, const spate_array *given)
{
    *input = *given;
    input->step = spate_max(given->step, 1);
    spate_bind_array(bindings, input, SPATE_READ);
}

spate_status spate_private_ndvi_window(spate_context *context, const spate_bands *src,
                                       const spate_array *dst, spate_index index, const char *expr,
                                       spate_running_statistics so_far, spate_error *error)
{
    const spate_index_info *info = spate_index_describe(index);
    SPATE_REQUIRE(context && src, error, "%s is NULL", context ? "src" : "context");
    SPATE_REQUIRE(info, error, "index is the unknown %d", index);
    SPATE_TRY(spate_array_check(dst, "dst", error));
    SPATE_REQUIRE(dst->type == SPATE_TYPE_FLOAT32 && dst->step <= 1, error,
                  "dst must be float32, with no step");

    spate_ndvi_plan plan = {
        .width = dst->width,
        .height = dst->height,
        .mask_bits = src->mask_bits,
        .mask_classes = src->mask_classes,
        .dst = *dst,
        .statistics = so_far.statistics,
        .earlier_pixels = so_far.pixels,
    };
    spate_index_info parsed;
    if (expr) {
        SPATE_TRY(spate_index_parse(&parsed, &plan.expression, expr, error));
        info = &parsed;
    }
    SPATE_TRY(check_inputs(src, info, dst, error));
    plan.formula = info->formula;
    plan.band_count = spate_max(info->band_count, 2);

    spate_bindings bindings = {0};
    for (int i = 0; i < info->band_count; i++) {
        bind_input(&bindings, &plan.bands[i], &src->bands[info->roles[i]].samples);
        plan.calibrations[i] = calibrate(&src->bands[info->roles[i]]);
    }
    bind_input(&bindings, &plan.alpha, &src->alpha);
    bind_input(&bindings, &plan.mask, &src->mask);
    spate_bind_array(&bindings, &plan.dst, SPATE_WRITE);
    spate_bind_bytes(&bindings, &plan.statistics, sizeof(*plan.statistics), so_far.memory,
                     so_far.pixels ? SPATE_READ_WRITE : SPATE_WRITE);
    SPATE_TRY(spate_bindings_begin(&bindings, context, error));
    if (info->band_count == 1)
        plan.bands[1] = plan.bands[0], plan.calibrations[1] = plan.calibrations[0];
    return context->backend.end(context, run(context, &plan, error), error);
}

spate_status spate_ndvi(spate_context *context, const spate_bands *src, const spate_array *dst,
                        spate_index index, spate_statistics *statistics, spate_error *error)
{
    return spate_private_ndvi_window(context, src, dst, index, NULL,
                                     (spate_running_statistics){statistics}, error);
}

spate_status spate_ndvi_expr(spate_context *context, const spate_bands *src, const spate_array *dst,
                             const char *expr, spate_statistics *statistics, spate_error *error)
{
    SPATE_REQUIRE(expr, error, "expr is NULL");
    return spate_private_ndvi_window(context, src, dst, SPATE_INDEX_NDVI, expr,
                                     (spate_running_statistics){statistics}, error);
}
