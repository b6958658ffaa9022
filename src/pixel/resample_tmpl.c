/* Eight rows of output at a time. They are transposed after the columns are filtered, so that a
 * vector holds one sample of each row, and filtering along the rows needs no shuffles. */
#include "core/cpu.h"
#include "pixel/lanes.h"
#include "pixel/resample_rows.h"

enum {
    VECTORS = 4, /* of samples that go down the columns together */
    BLOCK = VECTORS * LANES,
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

typedef struct resample_job {
    const spate_resampling *plan;
    int width;
    axis_table across[SPATE_MAX_COMPONENTS], down[SPATE_MAX_COMPONENTS];
    resample_store_fn *store;
    const void *target;
} resample_job;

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

SPATE_INLINE void filter_down(float *filtered, const spate_resampled *component,
                              const axis_table *down, int y, int first, int count, int step,
                              bool is_premultiplied)
{
    const spate_component source = component->source;
    const int samples = source.width * source.channels, repeats = 1 << component->down.shift;
    for (int done = 0; done < count; done += BLOCK) {
        const uint8_t *top = source.data + (ptrdiff_t)(first + done) * step;
        const int left = samples - first - done;
        _Alignas(32) float sums[LANES][BLOCK];
        for (int row = 0; row < LANES; row++) {
            const weighted_taps *taps = taps_at(down, y + row);
            if (row & (repeats - 1))
                memcpy(sums[row], sums[row - 1], sizeof(sums[row]));
            else if (left >= BLOCK)
                filter_block(sums[row], &source, top, taps, SIZE_MAX, step, is_premultiplied);
            else
                filter_block(sums[row], &source, top, taps, (size_t)left * step, step,
                             is_premultiplied);
        }
        for (int i = 0; i < BLOCK; i += LANES)
            lanes_transpose(filtered + (ptrdiff_t)(done + i) * LANES, LANES, &sums[0][i], BLOCK);
    }
}

typedef struct column_run {
    _Alignas(32) float channels[4][COLOR_RUN][LANES];
} column_run;

/* `filtered` starts at the first tap of column x. */
SPATE_INLINE void filter_across(column_run *restrict out, const float *restrict filtered,
                                const axis_table *across, lanes per_row, int x, int count,
                                int shift, int channels)
{
    const int first = taps_at(across, x)->begin;
    for (int i = 0; i < count; i += 1 << shift) {
        const weighted_taps *taps = taps_at(across, x + i);
        const float *columns = filtered + (ptrdiff_t)(taps->begin - first) * channels * LANES;
        lanes sums[4];
        for (int c = 0; c < channels; c++)
            sums[c] = lanes_of(0);
        for (int k = 0; k < taps->count; k++)
            for (int c = 0; c < channels; c++, columns += LANES)
                sums[c] = lanes_fma(lanes_load(columns), lanes_of(taps->weights[k]), sums[c]);
        const lanes scale = lanes_mul(lanes_of(taps->per_total), per_row);
        for (int c = 0; c < channels; c++) {
            lanes_store(out->channels[c][i], lanes_mul(sums[c], scale));
            if (channels <= 2)
                lanes_store(out->channels[c][i + shift], lanes_mul(sums[c], scale));
        }
    }
}

/* Leaves the component's channels in eight runs. */
static void filter_component(color_rows pairs[LANES / 2], float *filtered, const resample_job *job,
                             int index, int x, int y, int count)
{
    const spate_resampled *component = &job->plan->components[index];
    const axis_table *across = &job->across[index], *down = &job->down[index];
    const int channels = component->source.channels, shift = component->across.shift;
    const weighted_taps *last = taps_at(across, x + count - 1);
    const int first = taps_at(across, x)->begin * channels;
    const int samples = (last->begin + last->count) * channels - first;
    if (job->plan->decoding.is_premultiplied && component->source.step == 1)
        filter_down(filtered, component, down, y, first, samples, 1, true);
    else if (job->plan->decoding.is_premultiplied)
        filter_down(filtered, component, down, y, first, samples, 2, true);
    else if (component->source.step == 1)
        filter_down(filtered, component, down, y, first, samples, 1, false);
    else
        filter_down(filtered, component, down, y, first, samples, 2, false);

    float per_total[LANES];
    for (int row = 0; row < LANES; row++)
        per_total[row] = taps_at(down, y + row)->per_total;
    const lanes per_row = lanes_load(per_total);
    column_run columns;
    if (channels == 1)
        filter_across(&columns, filtered, across, per_row, x, count, shift, 1);
    else if (channels == 2)
        filter_across(&columns, filtered, across, per_row, x, count, shift, 2);
    else if (channels == 3)
        filter_across(&columns, filtered, across, per_row, x, count, 0, 3);
    else
        filter_across(&columns, filtered, across, per_row, x, count, 0, 4);

    for (int c = 0; c < channels; c++) {
        for (int i = 0; i < count; i += LANES) {
            _Alignas(32) float rows[LANES][LANES];
            lanes_transpose(rows[0], LANES, columns.channels[c][i], LANES);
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
    const spate_window *place = &plan->place;
    const int begin = spate_clamp(place->x - x, 0, count);
    const int end = spate_window_has(place, x + begin, y)
                        ? spate_min(place->x + place->width - x, count)
                        : begin;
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
                filter_component(pairs, spare, job, i, x, y, count);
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
    const spate_window *place = &plan->place;
    resample_job job = {plan, width, .store = store, .target = target};
    size_t sizes[SPATE_MAX_COMPONENTS][2], samples = 0;
    void *parts[SPATE_MAX_COMPONENTS][2];
    for (int i = 0; i < plan->count; i++) {
        const spate_resampled *each = &plan->components[i];
        job.across[i].entry_size = sizeof(weighted_taps) + sizeof(float) * each->across.taps;
        job.down[i].entry_size = sizeof(weighted_taps) + sizeof(float) * each->down.taps;
        sizes[i][0] = job.across[i].entry_size * (size_t)width;
        sizes[i][1] = job.down[i].entry_size * (size_t)(height + LANES);
        samples += (size_t)spate_axis_span(&each->across, COLOR_RUN) * each->source.channels;
    }
    SPATE_TRY(spate_buffer_divide(context, &context->scratch, 2 * plan->count,
                                  (const size_t *)sizes, (void **)parts, error));
    for (int i = 0; i < plan->count && place->height; i++) {
        const spate_resampled *each = &plan->components[i];
        job.across[i].entries = parts[i][0];
        job.down[i].entries = parts[i][1];
        fill_table(&job.across[i], &each->across, width, place->x, place->x + place->width);
        fill_table(&job.down[i], &each->down, height + LANES, place->y, place->y + place->height);
    }

    /* The work goes by the larger of the two pictures. */
    const spate_component *source = &plan->components[0].source;
    const int effort = spate_max(width, source->width * source->height / height);
    return spate_cpu_bands(context, effort, height, (samples + BLOCK) * sizeof(lanes),
                           resample_band, &job, error);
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

const spate_resample_kernels SPATE_KERNELS(resample) = {resample};
