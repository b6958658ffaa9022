#include "image/image.h"
#include "image/options.h"

static spate_histogram_plan whole_histogram(const spate_image *src, int bins, void *counts)
{
    const int bits = 8 * spate_pixel_sample_bytes(spate_format_describe(src->format)->pixel);
    return (spate_histogram_plan){
        1, src->width, src->height, bins, bits - __builtin_ctz((unsigned)bins), counts,
    };
}

spate_status spate_histogram(spate_context *context, const spate_image *src, uint32_t *counts,
                             int bins, spate_memory memory, spate_error *error)
{
    SPATE_REQUIRE(context, error, "context is NULL");
    SPATE_TRY(spate_image_check(src, "src", error));
    SPATE_TRY(spate_luma_check(src, "src", error));
    const int levels = 1 << spate_format_describe(src->format)->depth;
    SPATE_REQUIRE(bins > 0 && levels % bins == 0, error,
                  "bins is %d, not a power of two from 1 to %d", bins, levels);
    spate_image images[] = {spate_without_chroma(src),
                            spate_bytes_as_image(counts, sizeof(*counts) * (size_t)bins, memory)};
    SPATE_TRY(spate_image_check(&images[1], "counts", error));

    SPATE_TRY(spate_image_begin(context, images, 1, 1, error));
    const spate_surface surface = spate_surface_of(&images[0]);
    const spate_histogram_plan plan = whole_histogram(src, bins, images[1].data[0]);
    return context->backend.end(context, context->image.histogram(context, &surface, &plan, error),
                                error);
}

static void divide_into_tiles(spate_histogram_plan *plan, int tiles)
{
    /* When either side needs padding OpenCV pads both, a side that needed none by a whole step. */
    const int padded = plan->tile_width % tiles || plan->tile_height % tiles;
    plan->tiles = tiles;
    plan->tile_width = plan->tile_width / tiles + padded;
    plan->tile_height = plan->tile_height / tiles + padded;
}

void spate_levels_set_ranks(spate_levels_plan *plan, float low_percentile, float high_percentile)
{
    const double area = plan->area;
    const bool stretches = plan->mode == SPATE_LEVELS_STRETCH;
    plan->limit = plan->area;
    plan->low_rank = stretches ? (uint32_t)(low_percentile * area / 100) + 1 : 1;
    plan->high_rank = stretches ? (uint32_t)ceil(high_percentile * area / 100) : plan->area;
}

static spate_levels_plan make_plan(const spate_levels_params *params, const spate_image *src)
{
    const int bins = 1 << spate_format_describe(src->format)->depth;
    spate_levels_plan plan = {
        .histogram = whole_histogram(src, bins, NULL),
        .mode = params->mode,
        .scale = spate_luma_scale(src),
    };
    if (params->mode == SPATE_LEVELS_CLAHE)
        divide_into_tiles(&plan.histogram, params->tiles);
    plan.per_column = 1 / (float)plan.histogram.tile_width;
    plan.per_row = 1 / (float)plan.histogram.tile_height;

    plan.area = (uint32_t)(plan.histogram.tile_width * plan.histogram.tile_height);
    spate_levels_set_ranks(&plan, params->low_percentile, params->high_percentile);
    const double area = plan.area;
    if (params->mode == SPATE_LEVELS_CLAHE && params->clip_limit > 0)
        plan.limit = (uint32_t)fmin(fmax(params->clip_limit * area / bins, 1), area);
    return plan;
}

static spate_status find_memory(spate_context *context, spate_history *history,
                                spate_levels_plan *plan, float smoothing, spate_error *error)
{
    const spate_histogram_plan *grid = &plan->histogram;
    const size_t entries = (size_t)grid->tiles * (size_t)grid->tiles * (size_t)grid->bins;
    void *parts[2], *state = NULL;
    SPATE_TRY(spate_buffer_divide(
        context, &context->between, 2,
        (size_t[]){sizeof(uint32_t) * entries, sizeof(uint16_t) * entries}, parts, error));
    plan->histogram.counts = parts[0];
    plan->tables = parts[1];

    const uint64_t signature = (uint64_t)plan->area << 32 | (uint64_t)plan->scale.span << 16 |
                               (uint64_t)grid->tiles << 8 | 'L';
    bool has_past = false;
    SPATE_TRY(spate_history_state(context, history, signature, sizeof(float) * entries, &state,
                                  &has_past, error));
    plan->smoothed = state;
    plan->kept = has_past ? smoothing : 0;
    return SPATE_OK;
}

static spate_status run(spate_context *context, spate_history *history, const spate_image *src,
                        const spate_image *dst, const spate_levels_params *params, void *counts,
                        spate_error *error)
{
    const spate_image_ops *ops = &context->image;
    const spate_luma_io io = {spate_surface_of(src), spate_surface_of(dst)};
    spate_levels_plan plan = make_plan(params, src);
    SPATE_TRY(find_memory(context, history, &plan, params->smoothing, error));
    SPATE_TRY(ops->histogram(context, &io.src, &plan.histogram, error));
    SPATE_TRY(ops->levels_tables(context, &plan, error));
    SPATE_TRY(ops->levels_apply(context, &io, &plan, error));
    if (counts) {
        const spate_histogram_plan reported = whole_histogram(src, SPATE_LEVELS_BINS, counts);
        SPATE_TRY(ops->histogram(context, &io.src, &reported, error));
    }
    return spate_image_copy_planes(context, src, dst, 1, error);
}

spate_status spate_levels(spate_context *context, spate_history *history, const spate_image *src,
                          const spate_image *dst, const spate_levels_params *params,
                          uint32_t *histogram, spate_error *error)
{
    spate_levels_params checked;
    SPATE_TRY(spate_schema_import(&spate_levels_schema, &checked, params, error));
    SPATE_TRY(spate_image_check_pair(context, src, dst, error));
    SPATE_TRY(spate_luma_check(src, "src", error));
    SPATE_TRY(spate_image_check_same_format(src, dst, error));
    SPATE_REQUIRE(spate_luma_scale(src).span == spate_luma_scale(dst).span, error,
                  "src and dst differ in range");

    spate_image images[] = {
        *src,
        *dst,
        spate_bytes_as_image(histogram, SPATE_LEVELS_BINS * sizeof(*histogram), SPATE_MEMORY_HOST),
    };
    SPATE_TRY(spate_image_begin(context, images, 1, 2, error));
    return context->backend.end(
        context, run(context, history, &images[0], &images[1], &checked, images[2].data[0], error),
        error);
}
