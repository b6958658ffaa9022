#include "core/cpu.h"
#include "ops/tensor/tensor.h"
#include "pixel/resample_rows.h"
#include "pixel/samples.h"

/* The last step */

SPATE_INLINE void store_values(const spate_tensor_output *out, const color_run *restrict run,
                               ptrdiff_t index, int count, spate_tensor_type type, int step)
{
    void *data = out->data;
    for (int c = 0; c < out->channels; c += step, index += out->channel_step) {
        spate_rgba rows[3];
        memcpy(rows, &out->matrix[c], sizeof(*rows) * (size_t)step);
        for (ptrdiff_t i = 0; i < count; i++)
            for (int k = 0; k < step; k++)
                spate_tensor_put(data, type, index + i * step + k,
                                 spate_tensor_value(rows[k], run_get(run, (int)i).rgb));
    }
}

SPATE_INLINE void store_as(const spate_tensor_output *out, const color_run *run, ptrdiff_t index,
                           int count, spate_tensor_type type)
{
    if (out->pixel_step == 1)
        store_values(out, run, index, count, type, 1);
    else
        store_values(out, run, index, count, type, 3);
}

/* Of colours with no alpha. */
static void store_run(const spate_tensor_output *out, const color_run *run, int item, int x, int y,
                      int count)
{
    const ptrdiff_t index = spate_tensor_index(out, item, x, y);
    if (out->type == SPATE_TENSOR_FLOAT32)
        store_as(out, run, index, count, SPATE_TENSOR_FLOAT32);
    else if (out->type == SPATE_TENSOR_FLOAT16)
        store_as(out, run, index, count, SPATE_TENSOR_FLOAT16);
    else
        store_as(out, run, index, count, SPATE_TENSOR_UINT8);
}

/* Resampling */

typedef struct item_target {
    const spate_tensor_output *out;
    int item;
} item_target;

static void store_rows(const void *data, color_rows *pair, int rows, int x, int y, int count)
{
    const item_target *target = data;
    for (int row = 0; row < rows; row++) {
        color_run *run = &pair->runs[row];
        for (int i = 0; i < count; i++)
            run_set_rgb(run, i, rgb_saturate(run_get(run, i).rgb));
        store_run(target->out, run, target->item, x, y + row, count);
    }
}

static spate_status resample(spate_context *context, const spate_tensor_output *out,
                             const spate_resampling *plans, int count, spate_error *error)
{
    for (int i = 0; i < count; i++)
        SPATE_TRY(resample_bands(context, &plans[i], out->width, out->height, store_rows,
                                 &(item_target){out, i}, error));
    return SPATE_OK;
}

/* Sampling */

static void store_padding(const spate_tensor_output *out, int item, int left, int right, int y)
{
    color_run run;
    for (int i = 0; i < spate_min(right - left, COLOR_RUN); i++)
        run_set_rgb(&run, i, out->pad);
    for (int x = left; x < right; x += COLOR_RUN)
        store_run(out, &run, item, x, y, spate_min(COLOR_RUN, right - x));
}

/* The bars of a row. Returns whether there is anything between them. */
static bool pad_row(const spate_tensor_output *out, spate_window to, int item, int y)
{
    const bool has_picture = y >= to.y && y < to.y + to.height;
    store_padding(out, item, 0, has_picture ? to.x : out->width, y);
    if (has_picture)
        store_padding(out, item, to.x + to.width, out->width, y);
    return has_picture;
}

/* For a run of columns, in the channels of one width. */
typedef struct columns {
    int offsets[2][COLOR_RUN]; /* in bytes */
    float shares[COLOR_RUN];
} columns;

static void find_columns(columns *runs, const spate_tensor_plan *plan,
                         const spate_tensor_part *part)
{
    const spate_color_view *view = &plan->sources[part->source];
    for (int x = 0; x < part->to.width; x++) {
        for (int halved = 0; halved <= view->halved_x; halved++) {
            const spate_tap tap = spate_tap_across(part, view, x, halved);
            columns *run = &runs[x / COLOR_RUN * 2 + halved];
            run->offsets[0][x % COLOR_RUN] = tap.first * view->channels[halved].step;
            run->offsets[1][x % COLOR_RUN] = tap.second * view->channels[halved].step;
            run->shares[x % COLOR_RUN] = tap.share;
        }
    }
}

/* Each corner of each pixel of a run, as a word that has a channel in some of its bits. */
typedef struct corner_words {
    uint32_t at[4][COLOR_RUN];
} corner_words;

/* Words of `bytes` from `start`, which is in the top row. This is the one loop that is scalar. */
SPATE_INLINE void gather(corner_words *restrict words, const uint8_t *start, ptrdiff_t stride,
                         const columns *at, spate_tap down, int first, int end, size_t bytes)
{
    const uint8_t *rows[] = {start + down.first * stride, start + down.second * stride};
    for (int i = first; i < end; i++)
        for (int k = 0; k < 4; k++) {
            uint32_t word = 0;
            memcpy(&word, rows[k / 2] + at->offsets[k % 2][i], bytes);
            words->at[k][i] = word;
        }
}

/* Whole pixels of three or four bytes. The last of a row of three has no byte after it. */
static void gather_pixels(corner_words *words, const spate_color_view *view, const columns *at,
                          spate_tap down, int count)
{
    const uint8_t *start = spate_color_pixel_at(view, 0, 0);
    int safe = count;
    while (view->pixel == SPATE_PIXEL_3X8 && safe > 0 &&
           at->offsets[1][safe - 1] == 3 * (view->width - 1))
        safe--;
    gather(words, start, view->channels[0].stride, at, down, 0, safe, 4);
    gather(words, start, view->channels[0].stride, at, down, safe, count, 3);
}

static void gather_channel(corner_words *words, const spate_color_view *view, int c,
                           const columns *at, spate_tap down, int count)
{
    const spate_channel *channel = &view->channels[c];
    if (view->sample_bytes == 1)
        gather(words, channel->data, channel->stride, at, down, 0, count, 1);
    else
        gather(words, channel->data, channel->stride, at, down, 0, count, 2);
}

SPATE_INLINE void sample_run(color_run *restrict run, const spate_color_view *given,
                             const spate_tensor_part *part, const columns *at, int row,
                             spate_rgb pad, int count, bool has_alpha)
{
    const spate_color_view view = *given;
    const bool is_grey = view.format <= SPATE_FORMAT_GRAY16;
    const bool is_packed = view.pixel == SPATE_PIXEL_3X8 || view.pixel == SPATE_PIXEL_4X8;
    const uint32_t mask = is_packed ? 0xff : 0xffff;
    corner_words words;
    float alphas[4][COLOR_RUN];
    if (is_packed)
        gather_pixels(&words, given, at, spate_tap_down(part, given, row, false), count);
    for (int c = is_grey ? 0 : 2 + has_alpha; c >= 0; c--) {
        const columns *across = &at[c > 0 && view.halved_x];
        const spate_tap down = spate_tap_down(part, given, row, c > 0);
        const int shift = is_packed ? 8 * given->positions[c] : 0;
        if (!is_packed)
            gather_channel(&words, given, c, across, down, count);
        for (int k = 0; has_alpha && c == 3 && k < 4; k++)
            for (int i = 0; i < count; i++)
                alphas[k][i] = 1;
        for (int i = 0; i < count; i++) {
            float corners[4];
            for (int k = 0; k < 4; k++)
                corners[k] = spate_mul((float)(int)(words.at[k][i] >> shift & mask),
                                       has_alpha ? alphas[k][i] : 1);
            run->channels[c][i] = spate_bilinear(corners, across->shares[i], down.share);
        }
        for (int k = 0; has_alpha && c == 3 && k < 4; k++)
            for (int i = 0; i < count; i++)
                alphas[k][i] = (float)(int)(words.at[k][i] >> shift & mask);
    }
    for (int c = 1; is_grey && c < 3; c++)
        memcpy(run->channels[c], run->channels[0], sizeof(float) * (size_t)count);
    for (int i = 0; i < count; i++)
        run_set_rgb(
            run, i,
            spate_tensor_flatten(pad, spate_tensor_decode(&view, has_alpha, run_get(run, i))));
}

/* The rows of all the items, one below another. */
static void sample_band(const void *job, int top, int bottom, void *spare)
{
    const spate_tensor_plan *plan = job;
    const spate_tensor_output *out = &plan->out;
    columns *runs = spare;
    for (int line = top; line < bottom; line++) {
        const int item = line / out->height, y = line % out->height;
        const spate_tensor_part *part = &plan->parts[item];
        const spate_color_view *view = &plan->sources[part->source];
        if (line == top || y == 0)
            find_columns(runs, plan, part);
        if (!pad_row(out, part->to, item, y))
            continue;
        for (int x = 0; x < part->to.width; x += COLOR_RUN) {
            const int count = spate_min(COLOR_RUN, part->to.width - x);
            const columns *at = runs + (ptrdiff_t)(x / COLOR_RUN) * 2;
            color_run run;
            if (view->has_alpha)
                sample_run(&run, view, part, at, y - part->to.y, out->pad, count, true);
            else
                sample_run(&run, view, part, at, y - part->to.y, out->pad, count, false);
            store_run(out, &run, item, part->to.x + x, y, count);
        }
    }
}

static spate_status sample(spate_context *context, const spate_tensor_plan *plan,
                           spate_error *error)
{
    const int rows = plan->count * plan->out.height;
    const size_t spare = 2 * sizeof(columns) * (size_t)spate_divide_up(plan->out.width, COLOR_RUN);
    /* A pixel costs about four of a filter's. */
    const int work = spate_min(4 * plan->out.width, SPATE_MAX_PIXELS / rows);
    return spate_cpu_bands(context, work, rows, spare, sample_band, plan, error);
}

const spate_tensor_kernels SPATE_KERNELS(tensor) = {resample, sample};
