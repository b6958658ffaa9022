/* Eight rows of output at a time. They are transposed after the columns are filtered, so that a
 * vector holds one sample of each row, and filtering along the rows needs no shuffles. */
#include "core/cpu.h"
#include "pixel/lanes.h"
#include "pixel/raw_rows.h"
#include "pixel/resample_rows.h"

enum {
    VECTORS = 4, /* of samples that go down the columns together */
    BLOCK = VECTORS * LANES,
    PREFETCH_BYTES = 256,
};

/* One output's taps, and then their weights. */
typedef struct weighted_taps {
    int begin, count;
    float per_total;
    float weights[];
} weighted_taps;

typedef struct axis_table {
    uint8_t *entries;
    size_t entry_size;
} axis_table;

/* One component, with its weights. */
typedef struct weighted_component {
    spate_component source;
    bool is_premultiplied;
    axis_table across, down;
} weighted_component;

SPATE_INLINE weighted_taps *taps_at(const axis_table *table, int output)
{
    return (weighted_taps *)(table->entries + (size_t)output * table->entry_size);
}

/* Outputs before `first` and from `end` on repeat the nearest one. */
static void fill_table(const axis_table *table, const spate_axis *axis, int outputs, int first,
                       int end)
{
    for (int i = 0; i < outputs; i++) {
        const spate_taps taps = spate_axis_taps(axis, spate_clamp(i, first, end - 1));
        weighted_taps *entry = taps_at(table, i);
        float total = 0;
        entry->begin = taps.begin;
        entry->count = taps.end - taps.begin;
        for (int k = 0; k < entry->count; k++) {
            entry->weights[k] = spate_axis_weight(axis, axis->weights, (float)k - taps.center);
            total += entry->weights[k];
        }
        entry->per_total = 1 / total;
    }
}

/* Filters a block of samples down their columns, to one row. `size` is its bytes that exist. */
SPATE_INLINE void filter_block(float *sums, const spate_component *source, const uint8_t *samples,
                               const weighted_taps *taps, size_t size, int step,
                               bool is_premultiplied)
{
    static const float alpha_lanes[] = {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0};
    static const float color_lanes[] = {0, 1, 1, 1, 0, 1, 1, 1, 0, 1, 1};
    const int alpha = source->roles[0] == 3 ? 0 : 3;
    const lanes is_alpha = lanes_load(alpha_lanes + (4 - alpha) % 4);
    const lanes is_color = lanes_load(color_lanes + (4 - alpha) % 4);
    const int shift = 8 * source->offset, mask = source->bytes == 1 ? 0xff : 0xffff;

    lanes totals[VECTORS];
    for (int i = 0; i < VECTORS; i++)
        totals[i] = lanes_of(0);
    uint8_t last[2 * BLOCK];
    if (size < (size_t)BLOCK * step)
        memset(last, 0, sizeof(last));
    samples += taps->begin * source->stride;
    for (int k = 0; k < taps->count; k++) {
        const uint8_t *row = samples + k * source->stride;
        if (size < (size_t)BLOCK * step)
            row = memcpy(last, row, size);
        const lanes weight = lanes_of(taps->weights[k]);
        for (ptrdiff_t i = 0; i < VECTORS; i++) {
            lanes values = step == 1 ? lanes_of_bytes(row + i * LANES)
                                     : lanes_of_halves(row + 2 * i * LANES, shift, mask);
            if (is_premultiplied)
                values =
                    lanes_mul(values, lanes_fma(lanes_spread(values, alpha), is_color, is_alpha));
            totals[i] = lanes_fma(values, weight, totals[i]);
        }
    }
    for (ptrdiff_t i = 0; i < VECTORS; i++)
        lanes_store(sums + i * LANES, totals[i]);
}

SPATE_INLINE void filter_down(float *filtered, const weighted_component *component, int y,
                              int first, int count, int step, bool is_premultiplied)
{
    const spate_component source = component->source;
    const int samples = source.width * source.channels;
    for (int done = 0; done < count; done += BLOCK) {
        const uint8_t *top = source.data + (ptrdiff_t)(first + done) * step;
        const int left = samples - first - done;
        _Alignas(32) float sums[LANES][BLOCK];
        for (int row = 0; row < LANES; row++) {
            const weighted_taps *taps = taps_at(&component->down, y + row);
            /* There are too many rows for the processor to follow, and each output brings new ones.
             */
            for (int k = spate_max(taps->count - 2, 0); k < taps->count; k++)
                __builtin_prefetch(top + (taps->begin + k) * source.stride + PREFETCH_BYTES);
            if (left >= BLOCK)
                filter_block(sums[row], &source, top, taps, SIZE_MAX, step, is_premultiplied);
            else
                filter_block(sums[row], &source, top, taps, (size_t)left * step, step,
                             is_premultiplied);
        }
        for (int i = 0; i < BLOCK; i += LANES)
            lanes_transpose(filtered + (ptrdiff_t)(done + i) * LANES, LANES, &sums[0][i], BLOCK);
    }
}

/* A run of columns of eight rows. Each sum is to be multiplied by its unit. */
typedef struct column_run {
    _Alignas(32) float sums[4][COLOR_RUN * LANES], units[COLOR_RUN * LANES];
} column_run;

/* `filtered` starts at the first tap of column x. */
SPATE_INLINE void filter_across(column_run *restrict out, const float *restrict filtered,
                                axis_table across, lanes per_row, int x, int count, int channels)
{
    const int first = taps_at(&across, x)->begin;
    for (ptrdiff_t i = 0; i < count; i++) {
        const weighted_taps *taps = taps_at(&across, x + (int)i);
        const float *columns = filtered + (ptrdiff_t)(taps->begin - first) * channels * LANES;
        lanes sums[4];
        for (int c = 0; c < channels; c++)
            sums[c] = lanes_of(0);
        for (int k = 0; k < taps->count; k++)
            for (int c = 0; c < channels; c++, columns += LANES)
                sums[c] = lanes_fma(lanes_load(columns), lanes_of(taps->weights[k]), sums[c]);
        for (int c = 0; c < channels; c++)
            lanes_store(&out->sums[c][i * LANES], sums[c]);
        lanes_store(&out->units[i * LANES], lanes_mul(lanes_of(taps->per_total), per_row));
    }
}

static void filter_run(column_run *out, float *filtered, const weighted_component *component, int x,
                       int y, int count)
{
    const int channels = component->source.channels, step = component->source.step;
    const weighted_taps *last = taps_at(&component->across, x + count - 1);
    const int first = taps_at(&component->across, x)->begin * channels;
    const int samples = (last->begin + last->count) * channels - first;
    if (component->is_premultiplied && step == 1)
        filter_down(filtered, component, y, first, samples, 1, true);
    else if (component->is_premultiplied)
        filter_down(filtered, component, y, first, samples, 2, true);
    else if (step == 1)
        filter_down(filtered, component, y, first, samples, 1, false);
    else
        filter_down(filtered, component, y, first, samples, 2, false);

    float per_total[LANES];
    for (int row = 0; row < LANES; row++)
        per_total[row] = taps_at(&component->down, y + row)->per_total;
    const lanes per_row = lanes_load(per_total);
    if (channels == 1)
        filter_across(out, filtered, component->across, per_row, x, count, 1);
    else if (channels == 2)
        filter_across(out, filtered, component->across, per_row, x, count, 2);
    else if (channels == 3)
        filter_across(out, filtered, component->across, per_row, x, count, 3);
    else
        filter_across(out, filtered, component->across, per_row, x, count, 4);
}

/* Makes the tables of each component for an output of this size, in the context's scratch memory,
 * and runs the bands. */
static spate_status run_bands(spate_context *context, weighted_component *weighted,
                              const spate_resampled *components, int count, spate_window place,
                              spate_size size, spate_band_fn *band, const void *job,
                              spate_error *error)
{
    size_t sizes[2 * SPATE_MAX_COMPONENTS] = {0}, samples = 0;
    void *parts[2 * SPATE_MAX_COMPONENTS];
    for (ptrdiff_t i = 0; i < count; i++) {
        const spate_resampled *each = &components[i];
        weighted[i].source = each->source;
        weighted[i].across.entry_size = sizeof(weighted_taps) + sizeof(float) * each->across.taps;
        weighted[i].down.entry_size = sizeof(weighted_taps) + sizeof(float) * each->down.taps;
        sizes[2 * i] = weighted[i].across.entry_size * (size_t)size.width;
        sizes[2 * i + 1] = weighted[i].down.entry_size * (size_t)(size.height + LANES);
        samples += (size_t)spate_axis_span(&each->across, COLOR_RUN) * each->source.channels;
    }
    SPATE_TRY(spate_buffer_divide(context, &context->scratch, 2 * count, sizes, parts, error));
    for (ptrdiff_t i = 0; i < count && place.height; i++) {
        weighted[i].across.entries = parts[2 * i];
        weighted[i].down.entries = parts[2 * i + 1];
        fill_table(&weighted[i].across, &components[i].across, size.width, place.x,
                   place.x + place.width);
        fill_table(&weighted[i].down, &components[i].down, size.height + LANES, place.y,
                   place.y + place.height);
    }

    /* The work goes by the larger of the two pictures. */
    const spate_component *source = &components[0].source;
    const int effort = spate_max(size.width, source->width * source->height / size.height);
    return spate_cpu_bands(context, effort, size.height, (samples + BLOCK) * sizeof(lanes), band,
                           job, error);
}

/* The columns of a run that are in the place. */
static void find_place(const spate_window *place, int x, int y, int count, int *begin, int *end)
{
    *begin = spate_clamp(place->x - x, 0, count);
    *end = spate_window_has(place, x + *begin, y) ? spate_min(place->x + place->width - x, count)
                                                  : *begin;
}

/* To the same format */

typedef struct rescale_job {
    const spate_rescaling *plan;
    weighted_component component;
} rescale_job;

SPATE_INLINE void store_columns(const spate_rescaling *restrict plan,
                                const column_run *restrict run, int x, int y, int rows, int count,
                                spate_raw_shape shape)
{
    const int words = shape.channels * shape.step == 8 ? 2 : 1;
    _Alignas(32) uint32_t columns[2][COLOR_RUN * LANES], pixels[2][LANES][COLOR_RUN];
    const int filtered = spate_window_meets(&plan->place, x, y, count, rows) ? count : 0;
    for (int i = 0; i < filtered * LANES; i++) {
        float sums[4] = {0};
        SPATE_FOR_CHANNELS(c, shape)
            sums[c] = run->sums[c][i];
        const spate_raw_words pixel =
            spate_raw_pack(spate_rescaled(&plan->pair, shape, sums, run->units[i]), shape);
        columns[0][i] = pixel.low;
        if (words == 2)
            columns[1][i] = pixel.high;
    }
    for (int word = 0; word < words; word++)
        for (ptrdiff_t i = 0; i < filtered; i += LANES)
            lanes_transpose(&pixels[word][0][i], COLOR_RUN, &columns[word][i * LANES], LANES);

    const spate_raw_words outside = spate_raw_pack(plan->pair.outside, shape);
    for (int row = 0; row < rows; row++) {
        uint32_t *low = pixels[0][row], *high = pixels[1][row];
        int begin, end;
        find_place(&plan->place, x, y + row, count, &begin, &end);
        for (int i = 0; i < begin; i++)
            low[i] = outside.low, high[i] = outside.high;
        for (int i = end; i < count; i++)
            low[i] = outside.low, high[i] = outside.high;
        store_raw_run(spate_component_at(&plan->pair.dst, x, y + row), low, high, count, shape);
    }
}

static void rescale_band(const void *data, int top, int bottom, void *spare)
{
    const rescale_job *job = data;
    const spate_rescaling *plan = job->plan;
    column_run run;
    for (int y = top; y < bottom; y += LANES) {
        for (int x = 0; x < plan->pair.dst.width; x += COLOR_RUN) {
            const int rows = spate_min(LANES, bottom - y);
            const int count = spate_min(COLOR_RUN, plan->pair.dst.width - x);
            if (spate_window_meets(&plan->place, x, y, count, rows))
                filter_run(&run, spare, &job->component, x, y, count);
#define STORE_COLUMNS(...)                                                \
    if (spate_raw_has_shape(&plan->pair, (spate_raw_shape){__VA_ARGS__})) \
        store_columns(plan, &run, x, y, rows, count, (spate_raw_shape){__VA_ARGS__});
            SPATE_RAW_SHAPES(STORE_COLUMNS)
        }
    }
}

static spate_status rescale(spate_context *context, const spate_rescaling *plan, spate_error *error)
{
    const spate_raw_pair *pair = &plan->pair;
    rescale_job job = {plan, {.is_premultiplied = pair->is_weighted}};
    return run_bands(context, &job.component,
                     &(spate_resampled){pair->src, plan->across, plan->down}, 1, plan->place,
                     (spate_size){pair->dst.width, pair->dst.height}, rescale_band, &job, error);
}

/* To RGBA */

typedef struct resample_job {
    const spate_resampling *plan;
    int width;
    resample_store_fn *store;
    const void *target;
    weighted_component components[SPATE_MAX_COMPONENTS];
} resample_job;

/* Leaves the component's channels in eight runs. */
static void filter_component(color_rows pairs[LANES / 2], float *filtered,
                             const weighted_component *component, int x, int y, int count)
{
    column_run run;
    filter_run(&run, filtered, component, x, y, count);
    for (int c = 0; c < component->source.channels; c++) {
        for (int i = 0; i < count * LANES; i++)
            run.sums[c][i] *= run.units[i];
        for (ptrdiff_t i = 0; i < count; i += LANES) {
            _Alignas(32) float rows[LANES][LANES];
            lanes_transpose(rows, LANES, &run.sums[c][i * LANES], LANES);
            for (int row = 0; row < LANES; row++)
                memcpy(&pairs[row / 2].runs[row % 2].channels[component->source.roles[c]][i],
                       rows[row], sizeof(rows[row]));
        }
    }
}

SPATE_INLINE void decode_run(color_run *restrict run, const spate_resampling *given, int count,
                             bool has_color, bool has_alpha, bool is_premultiplied)
{
    spate_sample_decoding decoding = given->decoding;
    decoding.has_alpha = has_alpha;
    decoding.is_premultiplied = is_premultiplied;
    for (int i = 0; i < count; i++) {
        const spate_rgba samples = {{run->channels[0][i], has_color ? run->channels[1][i] : 0,
                                     has_color ? run->channels[2][i] : 0},
                                    has_alpha ? run->channels[3][i] : 0};
        const spate_rgba pixel = spate_decode_samples(&decoding, samples);
        run_set_rgb(run, i, pixel.rgb);
        run->channels[3][i] = pixel.alpha;
    }
}

static void fill_background(color_run *run, const spate_resampling *plan, int begin, int end)
{
    for (int i = begin; i < end; i++) {
        run_set_rgb(run, i, plan->recolor.background.rgb);
        run->channels[3][i] = plan->recolor.background.alpha;
    }
}

static void finish_run(color_run *run, const spate_resampling *plan, int x, int y, int count)
{
    int begin, end;
    find_place(&plan->place, x, y, count, &begin, &end);
    if (begin < end) {
        if (plan->decoding.is_premultiplied)
            decode_run(run, plan, count, true, true, true);
        else if (plan->decoding.has_alpha)
            decode_run(run, plan, count, true, true, false);
        else if (plan->count > 1 || plan->components[0].source.channels > 1)
            decode_run(run, plan, count, true, false, false);
        else
            decode_run(run, plan, count, false, false, false);
        recolor_run(run, &plan->recolor, count);
    }
    fill_background(run, plan, 0, begin);
    fill_background(run, plan, end, count);
}

static void resample_band(const void *data, int top, int bottom, void *spare)
{
    const resample_job *job = data;
    const spate_window *place = &job->plan->place;
    color_rows pairs[LANES / 2];
    for (int y = top; y < bottom; y += LANES) {
        const int rows = spate_min(LANES, bottom - y);
        for (int x = 0; x < job->width; x += COLOR_RUN) {
            const int count = spate_min(COLOR_RUN, job->width - x);
            for (int i = 0; i < job->plan->count && spate_window_meets(place, x, y, count, rows);
                 i++)
                filter_component(pairs, spare, &job->components[i], x, y, count);
            for (int row = 0; row < rows; row++)
                finish_run(&pairs[row / 2].runs[row % 2], job->plan, x, y + row, count);
            for (int row = 0; row < rows; row += 2)
                job->store(job->target, &pairs[row / 2], spate_min(2, rows - row), x, y + row,
                           count);
        }
    }
}

spate_status resample_bands(spate_context *context, const spate_resampling *plan, int width,
                            int height, resample_store_fn *store, const void *target,
                            spate_error *error)
{
    resample_job job = {plan, width, store, target};
    job.components[0].is_premultiplied = plan->decoding.is_premultiplied;
    return run_bands(context, job.components, plan->components, plan->count, plan->place,
                     (spate_size){width, height}, resample_band, &job, error);
}

static void write_rows(const void *view, color_rows *pair, int rows, int x, int y, int count)
{
    write_color_runs(pair, rows, view, x, y, count);
}

static spate_status resample(spate_context *context, const spate_resampling *plan,
                             const spate_color_view *dst, spate_error *error)
{
    return resample_bands(context, plan, dst->width, dst->height, write_rows, dst, error);
}

const spate_resample_kernels SPATE_KERNELS(resample) = {resample, rescale};
