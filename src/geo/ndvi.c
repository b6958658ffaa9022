#include "array/array.h"
#include "core/context.h"
#include "geo/options.h"

enum {
    ALPHA = SPATE_INDEX_BANDS,
    MASK,
    INPUTS,
};

/* libspate leaves the CPU's table empty, since it does not have this code. */
static const spate_geo_ops *geo_ops(spate_context *context)
{
    if (!context->geo.ndvi) {
        spate_geo_ops_init_c(&context->geo);
#ifdef __x86_64__
        if (context->has_avx2)
            spate_geo_ops_init_avx2(&context->geo);
#endif
    }
    return &context->geo;
}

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
        const char *role = spate_role_name(index->roles[i]);
        SPATE_TRY(spate_array_check_input(&band->samples, role, dst->width, &output, error));
        SPATE_REQUIRE(band->samples.type == src->bands[index->roles[0]].samples.type, error,
                      "%s and %s differ in type", role, spate_role_name(index->roles[0]));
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
    if (!plan->statistics) {
        SPATE_TRY(
            spate_buffer_reserve(context, &context->between, sizeof(spate_statistics), error));
        plan->statistics = context->between.data;
    }
    return geo_ops(context)->ndvi(context, plan, error);
}

spate_status spate_ndvi(spate_context *context, const spate_bands *src, const spate_array *dst,
                        spate_index index, spate_statistics *statistics, spate_error *error)
{
    const spate_index_info *info = spate_index_describe(index);
    SPATE_REQUIRE(context && src, error, "%s is NULL", context ? "src" : "context");
    SPATE_REQUIRE(info, error, "index is the unknown %d", index);
    SPATE_TRY(spate_array_check(dst, "dst", error));
    SPATE_REQUIRE(dst->type == SPATE_TYPE_FLOAT32 && dst->step <= 1, error,
                  "dst must be float32, with no step");
    SPATE_TRY(check_inputs(src, info, dst, error));

    spate_ndvi_plan plan = {info->formula, dst->width, dst->height, .mask_bits = src->mask_bits,
                            .mask_classes = src->mask_classes};
    const spate_array *inputs[INPUTS] = {[ALPHA] = &src->alpha, [MASK] = &src->mask};
    spate_ndvi_input *samples[INPUTS] = {[ALPHA] = &plan.alpha, [MASK] = &plan.mask};
    for (int i = 0; i < info->band_count; i++) {
        inputs[i] = &src->bands[info->roles[i]].samples;
        samples[i] = &plan.bands[i];
        plan.calibrations[i] = calibrate(&src->bands[info->roles[i]]);
    }

    spate_plane planes[INPUTS + 2] = {
        spate_array_plane(dst),
        spate_bytes_written(statistics, sizeof(*statistics), SPATE_MEMORY_HOST)};
    planes[0].written = true;
    spate_plane *const first_input = planes + (statistics ? 2 : 1), *next = first_input;
    for (int i = 0; i < INPUTS; i++)
        if (inputs[i] && inputs[i]->data)
            *next++ = spate_array_plane(inputs[i]);
    SPATE_TRY(context->backend.begin(context, planes, (int)(next - planes), error));

    plan.dst = planes[0].data;
    plan.dst_stride = planes[0].stride;
    plan.statistics = statistics ? (void *)planes[1].data : NULL;
    next = first_input;
    for (int i = 0; i < INPUTS; i++) {
        if (inputs[i] && inputs[i]->data) {
            *samples[i] = (spate_ndvi_input){next->data, next->stride,
                                             spate_max(inputs[i]->step, 1), inputs[i]->type};
            next++;
        }
    }
    return context->backend.end(context, run(context, &plan, error), error);
}
