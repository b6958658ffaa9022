#include "ops/colormap/colormap.h"

#include "ops/colormap/options.h"
#include "ops/run.h"
#include "pixel/image.h"

static spate_overview overview_of(const spate_view *src, const spate_colormap_params *params)
{
    return spate_overview_of(src->notes.whole_width, src->notes.whole_height, params->max_size);
}

static void shape(spate_view *out, const spate_view *src, const void *params)
{
    const spate_array means = overview_of(src, params).means;
    out->width = means.width;
    out->height = means.height;
}

/* Adds the window to the history's overview. After the last, `means` has the result. */
static spate_status gather(const spate_call *call, spate_array *means, spate_error *error)
{
    const spate_colormap_kernels *kernels = call->kernels;
    const spate_view *src = &call->in[0];
    spate_context *context = call->context;
    spate_overview overview = overview_of(src, call->params);
    const int width = overview.means.width, height = overview.means.height;
    const size_t row = sizeof(float) * (size_t)width;
    const uint64_t signature = (uint64_t)src->notes.whole_width << 43 |
                               (uint64_t)src->notes.whole_height << 23 | (uint64_t)width << 8 | 'C';
    bool has_past = false;
    SPATE_TRY(spate_history_state(context, call->history, signature, 2 * row * (size_t)height,
                                  &overview.means.data, &has_past, error));
    overview.counts = spate_array_row(&overview.means, height);
    const spate_plane both = {overview.means.data, (ptrdiff_t)row, row, 2 * height,
                              context->kernel_memory};
    if (!has_past || spate_view_is_first(src))
        SPATE_TRY(context->backend.fill(context, &both, 1, 0, error));

    overview.window = src->array;
    overview.x = src->notes.x, overview.y = src->notes.y;
    overview.nodata = (float)src->notes.nodata;
    SPATE_TRY(kernels->add_window(context, &overview,
                                  spate_overview_reach(&overview, overview.x, src->width),
                                  spate_overview_reach(&overview, overview.y, src->height), error));
    *means = overview.means;
    return spate_view_is_last(src)
               ? kernels->finish_overview(context, &overview, width, height, error)
               : SPATE_OK;
}

static spate_status measure(const spate_call *call, spate_colormap_plan plan, bool counts,
                            spate_error *error)
{
    const spate_colormap_kernels *kernels = call->kernels;
    const int runs = spate_divide_up(plan.values.width, SPATE_MEASURED_RUN);
    const int step = 1 + call->in[0].notes.rows_to_skip;
    const int rows = spate_divide_up(plan.values.height, step);
    plan.values.stride *= step;
    SPATE_TRY(kernels->clear(call->context, &plan, SPATE_STATISTICS_BINS, 1, error));
    SPATE_TRY(kernels->find_extremes(call->context, &plan, runs, rows, error));
    return counts ? kernels->count_bins(call->context, &plan, runs, rows, error) : SPATE_OK;
}

static spate_status make_palette(const spate_call *call, spate_colormap_plan *plan,
                                 spate_error *error)
{
    const spate_colormap_kernels *kernels = call->kernels;
    const spate_array_notes *notes = &call->in[0].notes;
    spate_context *context = call->context;
    spate_colormap_params params = *(const spate_colormap_params *)call->params;
    spate_colormap_suggest(&params, notes->colors, notes->min, notes->max);

    const size_t sizes[] = {sizeof(spate_palette), sizeof(spate_ranks), sizeof(spate_statistics)};
    void *parts[3];
    SPATE_TRY(spate_buffer_divide(context, &context->between, 3, sizes, parts, error));
    spate_palette_plan making = spate_palette_plan_for(&params);
    plan->palette = making.palette = parts[0];
    making.ranks = params.contrast == SPATE_CONTRAST_FIXED ? NULL : parts[1];
    making.statistics = notes->statistics;
    if (!making.statistics &&
        (making.ranks || params.min == SPATE_AUTO || params.max == SPATE_AUTO)) {
        making.statistics = plan->measured = parts[2];
        SPATE_TRY(measure(call, *plan, making.ranks, error));
    }
    if (making.ranks) {
        SPATE_TRY(kernels->sum_chunks(context, &making, SPATE_CHUNKS, 1, error));
        SPATE_TRY(kernels->rank_chunks(context, &making, SPATE_CHUNKS, 1, error));
    }
    return kernels->fill_palette(context, &making, SPATE_PALETTE_SIZE, 1, error);
}

static spate_status paint(spate_context *context, const spate_colormap_kernels *kernels,
                          const spate_colormap_plan *plan, const spate_image *dst,
                          spate_error *error)
{
    return kernels->paint(context, &(spate_color_io){.dst = spate_color_writer(dst)}, plan, error);
}

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_view *src = &call->in[0];
    spate_colormap_plan plan = {src->array, (float)src->notes.nodata};
    if (!spate_view_is_first(src) || !spate_view_is_last(src) ||
        overview_of(src, call->params).factor > 1) {
        SPATE_TRY(gather(call, &plan.values, error));
        plan.nodata = NAN;
    }
    if (!spate_view_is_last(src))
        return SPATE_OK;
    SPATE_TRY(make_palette(call, &plan, error));
    return paint(call->context, call->kernels, &plan, &call->out.image, error);
}

const spate_op spate_colormap_op = {
    .name = "colormap",
    .title = "Colour map",
    .summary = "Draws a grid of numbers in colours",
    .examples = "  spate colormap temperatures.csv map.png --colors magma\n"
                "  spate colormap grids/ maps/ --contrast stretch",
    .schema = &spate_colormap_schema,
    .inputs = {{"src", SPATE_ARRAY, SPATE_ALL_TYPES}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS},
    .traits = SPATE_READS_WINDOWS,
    .kernels = SPATE_KERNEL_TABLES(colormap, "cuda"),
    .run = run,
    .shape = shape,
};

/* With the caller's palette there are no options, and only the last kernel runs. */
spate_status spate_colormap(spate_context *context, const spate_array *src, const spate_image *dst,
                            const spate_palette *palette, spate_error *error)
{
    SPATE_REQUIRE(context, error, "context is NULL");
    SPATE_REQUIRE(palette && palette->low < palette->high, error, "palette is NULL or has no span");
    SPATE_TRY(spate_image_check(dst, "dst", error));
    const spate_plane output = spate_image_plane(dst, 0);
    SPATE_TRY(spate_array_check_input(src, "src", dst->width, &output, error));
    const void *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &spate_colormap_op.kernels, &kernels, error));

    spate_colormap_plan plan = {*src, NAN, palette};
    spate_image picture = *dst;
    spate_bindings bindings = {0};
    spate_bind_array(&bindings, &plan.values, SPATE_READ);
    spate_bind_bytes(&bindings, &plan.palette, sizeof(*palette), SPATE_MEMORY_HOST, SPATE_READ);
    spate_bind_image(&bindings, &picture, SPATE_MAX_PLANES, SPATE_WRITE);
    SPATE_TRY(spate_bindings_begin(&bindings, context, error));
    return context->backend.end(context, paint(context, kernels, &plan, &picture, error), error);
}
