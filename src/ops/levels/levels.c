#include "ops/levels/levels.h"

#include "ops/run.h"
#include "pixel/image.h"

#define REPORT_SIZE (SPATE_LEVELS_BINS * sizeof(uint32_t))

static const char *const modes[] = {"stretch", "equalize", "clahe", NULL};

static const spate_option options[] = {
    {"mode", "Stretch between percentiles, equalise, or equalise tile by tile",
     SPATE_CHOICE(spate_levels_params, mode, modes)},
    {"low-percentile", "For stretch: the percentile that becomes black",
     SPATE_FLOAT(spate_levels_params, low_percentile, 0, 100), .when = "mode=stretch"},
    {"high-percentile", "For stretch: the percentile that becomes white",
     SPATE_FLOAT(spate_levels_params, high_percentile, 0, 100), .when = "mode=stretch"},
    {"clip-limit", "For clahe: the most that contrast may grow, or 0 for no limit",
     SPATE_FLOAT(spate_levels_params, clip_limit, 0, 1000), .when = "mode=clahe"},
    {"tiles", "For clahe: tiles across and down",
     SPATE_INT(spate_levels_params, tiles, 1, SPATE_LEVELS_MOST_TILES), .when = "mode=clahe"},
    {"smoothing", "For video: the share of the last frame's mapping that is kept",
     SPATE_FLOAT(spate_levels_params, smoothing, 0, 1)},
    {0},
};

static spate_status check(const void *data, spate_error *error)
{
    const spate_levels_params *params = data;
    return spate_check_percentiles(params->low_percentile, params->high_percentile, error);
}

SPATE_DEFINE_SCHEMA(levels, smoothing, options, check);

static void divide_into_tiles(spate_histogram_plan *plan, int tiles)
{
    /* If either side needs padding OpenCV pads both, and the other side gets a whole extra step. */
    const int padded = plan->tile_width % tiles || plan->tile_height % tiles;
    plan->tiles = tiles;
    plan->tile_width = plan->tile_width / tiles + padded;
    plan->tile_height = plan->tile_height / tiles + padded;
}

static spate_levels_plan make_plan(const spate_levels_params *params, const spate_image *src)
{
    const int bins = 1 << spate_format_describe(src->format)->depth;
    spate_levels_plan plan = {
        .histogram = spate_whole_histogram(src, bins, NULL),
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
                                spate_levels_plan *plan, float smoothing, void **report,
                                spate_error *error)
{
    const spate_histogram_plan *grid = &plan->histogram;
    const size_t entries = (size_t)grid->tiles * (size_t)grid->tiles * (size_t)grid->bins;
    void *parts[3], *state = NULL;
    SPATE_TRY(spate_buffer_divide(
        context, &context->between, 3,
        (size_t[]){sizeof(uint32_t) * entries, sizeof(uint16_t) * entries, REPORT_SIZE}, parts,
        error));
    plan->histogram.counts = parts[0];
    plan->tables = parts[1];
    *report = parts[2];

    const uint64_t signature = (uint64_t)plan->area << 32 | (uint64_t)plan->scale.span << 16 |
                               (uint64_t)grid->tiles << 8 | 'L';
    bool has_past = false;
    SPATE_TRY(spate_history_state(context, history, signature, sizeof(float) * entries, &state,
                                  &has_past, error));
    plan->smoothed = state;
    plan->kept = has_past ? smoothing : 0;
    return SPATE_OK;
}

static spate_status run(const spate_call *call, spate_error *error)
{
    static const spate_kernel_tables histogram_tables = SPATE_KERNEL_TABLES(histogram, "cuda");
    const spate_histogram_kernels *histogram = NULL;
    const spate_levels_kernels *kernels = call->kernels;
    const spate_levels_params *params = call->params;
    const spate_image *src = &call->in[0].image, *dst = &call->out.image;
    spate_context *context = call->context;
    SPATE_TRY(spate_kernels_find(context, &histogram_tables, (const void **)&histogram, error));

    const spate_luma_io io = {spate_surface_of(src), spate_surface_of(dst)};
    spate_levels_plan plan = make_plan(params, src);
    void *counts = NULL;
    SPATE_TRY(find_memory(context, call->history, &plan, params->smoothing, &counts, error));
    SPATE_TRY(histogram->count(context, &io.src, &plan.histogram, error));
    SPATE_TRY(kernels->make_tables(context, &plan, error));
    SPATE_TRY(kernels->apply(context, &io, &plan, error));
    if (call->report) {
        const spate_histogram_plan reported = spate_whole_histogram(src, SPATE_LEVELS_BINS, counts);
        const spate_plane from = spate_bytes_read(counts, REPORT_SIZE, context->kernel_memory);
        const spate_plane to = spate_bytes_written(call->report, REPORT_SIZE, from.memory);
        SPATE_TRY(histogram->count(context, &io.src, &reported, error));
        SPATE_TRY(context->backend.copy(context, &from, &to, error));
    }
    return spate_image_copy_planes(context, src, dst, 1, error);
}

static const spate_report_field report_fields[] = {
    {"histogram", SPATE_FIELD_COUNTS, 0, SPATE_LEVELS_BINS},
    {0},
};

const spate_op spate_levels_op = {
    .name = "levels",
    .title = "Levels",
    .summary = "Contrast from the histogram: stretch, equalise or CLAHE",
    .examples = "  spate levels hazy.jpg clear.jpg\n"
                "  spate levels scans/ out/ --mode clahe --clip-limit 3\n"
                "  spate levels clip.mp4 out.mp4 --mode equalize --smoothing 0.9",
    .schema = &spate_levels_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS},
    .traits = SPATE_COUNTS_LEVELS | SPATE_KEEPS_FORMAT | SPATE_KEEPS_SCENE | SPATE_HIDES_NOTHING,
    .kernels = SPATE_KERNEL_TABLES(levels, "cuda"),
    .run = run,
    .report_size = REPORT_SIZE,
    .report_fields = report_fields,
};

spate_status spate_levels(spate_context *context, spate_history *history, const spate_image *src,
                          const spate_image *dst, const spate_levels_params *params,
                          uint32_t *histogram, spate_error *error)
{
    return spate_op_filter(&spate_levels_op, context, history, src, dst, params, histogram, error);
}
