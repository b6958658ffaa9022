/* Keys a row of blocks at a time, in runs that stay in the first-level cache. */
#include "core/cpu.h"
#include "ops/key/bare.h"
#include "pixel/samples.h"

enum {
    ALIGNED_RUN = 32, /* pixels; the loops over a multiple have no remainder */
    AMENDED_RUN = 64,
    WEIGHT = 4, /* pixels of a light filter that cost as much as one of the keyer's */
};

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));

/* A node for each pixel of a run, with room to overrun. */
typedef struct node_run {
    _Alignas(32) float fields[SPATE_KEY_FIELDS][COLOR_RUN + ALIGNED_RUN];
    color_run tints; /* with the contrast in place of alpha */
    float per_headrooms[COLOR_RUN];
    int skin_start, skin_end; /* no node outside these has any */
} node_run;

/* The stretch from `start` on, of a run at x. */
SPATE_INLINE void find_stretch(stretch *restrict part, const spate_key_node *restrict row,
                               float per_column, int x, int start, int count)
{
    float share = 0;
    const int column = spate_key_locate(x + start, per_column, SPATE_KEY_COLUMNS, &share);
    const int blocks = (int)(((share < 0 ? 0.0f : 1.0f) - share) / (SPATE_KEY_BLOCK * per_column));
    part->start = start;
    part->end = spate_min(count, start + SPATE_KEY_BLOCK * (1 + spate_max(blocks, 0)));
#pragma omp simd
    for (int field = 0; field < SPATE_KEY_FIELDS; field++) {
        const float rise = row[column + 1].fields[field] - row[column].fields[field];
        const float taken = spate_key_field_share(field, share);
        part->step.fields[field] = taken == share ? rise * per_column : 0;
        part->first.fields[field] = row[column].fields[field] + taken * rise;
    }
}

static void spread_nodes(node_run *restrict run, const spate_key_node *restrict row,
                         float per_column, int x, int count)
{
    stretch part;
    run->skin_start = count, run->skin_end = 0;
    for (int start = 0; start < count; start = part.end) {
        find_stretch(&part, row, per_column, x, start, count);
        if (part.first.skin + spate_maxf((float)(part.end - start) * part.step.skin, 0) > 0) {
            run->skin_start = spate_min(run->skin_start, start & -LANES);
            run->skin_end = spate_min((int)spate_align(part.end, LANES), count);
        }
        /* Four vectors at a time, so that a field's values stay in registers. */
        lanes places = {0, 0, 0, 0, 4, 4, 4, 4};
        for (int i = start; i == start || i < part.end; i += ALIGNED_RUN, places += ALIGNED_RUN) {
            for (int field = 0; field < SPATE_KEY_FIELDS; field++) {
                const float step = part.step.fields[field];
                lanes values = part.first.fields[field] + places * step;
                for (int j = 0; j < ALIGNED_RUN; j += LANES, values += LANES * step)
                    memcpy(&run->fields[field][i + j], &values, sizeof(values));
            }
        }
    }
}

SPATE_INLINE spate_rgb node_run_rgb(const node_run *run, size_t offset, int i)
{
    const size_t field = offset / sizeof(float);
    return rgb_of(run->fields[field][i], run->fields[field + 1][i], run->fields[field + 2][i]);
}

SPATE_INLINE spate_key_node node_run_get(const node_run *run, int i)
{
#define COLOR(name) .name = node_run_rgb(run, offsetof(spate_key_node, name), i)
#define NUMBER(name) .name = run->fields[offsetof(spate_key_node, name) / sizeof(float)][i]
    return (spate_key_node){COLOR(screen),     NUMBER(middle.r),     NUMBER(middle.g),
                            NUMBER(aside.r),   NUMBER(aside.g),      COLOR(fitted),
                            NUMBER(per_floor), NUMBER(per_toe),      NUMBER(per_width),
                            NUMBER(offset),    NUMBER(subject_luma), NUMBER(per_contrast)};
#undef COLOR
#undef NUMBER
}

static void find_tints(node_run *run, float despill, int count)
{
    for (int i = 0; i < count; i++) {
        const spate_key_node node = node_run_get(run, i);
        const spate_key_tint tint = spate_key_tint_of(&node, despill);
        run_set_rgb(&run->tints, i, tint.color);
        run->tints.channels[3][i] = tint.contrast;
        run->per_headrooms[i] = tint.per_headroom;
    }
}

SPATE_INLINE spate_key_tint node_run_tint(const node_run *run, int i)
{
    return (spate_key_tint){run_get(&run->tints, i).rgb, run->tints.channels[3][i],
                            run->per_headrooms[i]};
}

/* spate_key_pixel(), in three loops: one would be too long a chain for the CPU to overlap. */
SPATE_INLINE void unmix_run(color_run *restrict out, const color_run *restrict source,
                            const node_run *restrict nodes, bool plain, int count)
{
    _Alignas(32) float ts[COLOR_RUN], spills[COLOR_RUN];
    for (int i = 0; i < count; i++) {
        const spate_key_node node = node_run_get(nodes, i);
        ts[i] = spate_key_share(&node, run_get(source, i).rgb, nodes->per_headrooms[i], true);
        spills[i] = spate_saturate(spate_key_wedge(&node, run_get(source, i).rgb));
    }
    for (int i = 0; i < count; i++) {
        const spate_key_node node = node_run_get(nodes, i);
        const spate_key_shares shares = spate_key_settle(
            &node, run_get(source, i).rgb, ts[i], spills[i], 1, node_run_tint(nodes, i).contrast);
        ts[i] = shares.t;
        spills[i] = shares.spill;
    }
    for (int i = 0; i < count; i++) {
        const spate_key_node node = node_run_get(nodes, i);
        const spate_rgba pixel = run_get(source, i);
        const spate_rgba subject =
            spate_key_unmix(&node, pixel.rgb, node.screen, (spate_key_shares){ts[i], spills[i]},
                            node_run_tint(nodes, i));
        run_set_rgb(out, i, subject.rgb);
        out->channels[3][i] = plain ? subject.alpha * pixel.alpha : subject.alpha;
    }
}

static void despill_skin(color_run *restrict out, const node_run *restrict nodes, float despill)
{
    const float *skins = nodes->fields[offsetof(spate_key_node, skin) / sizeof(float)];
    const int start = nodes->skin_start, end = nodes->skin_end;
    for (int i = start; i < end; i++)
        out->channels[1][i] = spate_key_green_of_skin(run_get(out, i).rgb, skins[i], despill);
}

static void unmix_run_against(color_run *restrict out, const color_run *restrict source,
                              const color_run *restrict clean, const node_run *restrict nodes,
                              int count)
{
    for (int i = 0; i < count; i++) {
        const spate_key_node node = node_run_get(nodes, i);
        const spate_rgba subject = spate_key_pixel_against(
            &node, run_get(source, i).rgb, run_get(clean, i).rgb, node_run_tint(nodes, i));
        run_set_rgb(out, i, subject.rgb);
        out->channels[3][i] = subject.alpha;
    }
}

SPATE_INLINE void shape_run(color_run *restrict out, const void *restrict matte, int bytes,
                            int count)
{
    for (int i = 0; i < count; i++) {
        const int alpha = (int)load_sample(matte, i, bytes) * (bytes == 1 ? 257 : 1);
        const spate_rgba shaped =
            spate_key_shaped(run_get(out, i).rgb, (float)alpha * (1.0f / 65535));
        run_set_rgb(out, i, shaped.rgb);
        out->channels[3][i] = shaped.alpha;
    }
}

SPATE_INLINE void run_set(color_run *run, int i, spate_rgba pixel)
{
    run_set_rgb(run, i, pixel.rgb);
    run->channels[3][i] = pixel.alpha;
}

/* A picture's pixels, or one colour if there is no picture. */
static void read_or_fill(color_run *restrict run, const spate_color_view *picture, spate_rgb color,
                         int x, int y, int count)
{
    if (picture->format)
        read_color_run(run, picture, x, y, count);
    else
        for (int i = 0; i < count; i++)
            run_set_rgb(run, i, color);
}

/* The garbage matte is taken from the source's alpha. */
static void apply_mattes(color_run *restrict out, color_run *restrict source,
                         const spate_key_plan *plan, int x, int y, int count)
{
    color_run matte;
    if (plan->holdout.format) {
        read_color_run(&matte, &plan->holdout, x, y, count);
        for (int i = 0; i < count; i++)
            run_set(out, i,
                    spate_key_hold(run_get(out, i), run_get(source, i).rgb,
                                   spate_key_cover(run_get(&matte, i))));
    }
    if (plan->garbage.format) {
        read_color_run(&matte, &plan->garbage, x, y, count);
        for (int i = 0; i < count; i++)
            source->channels[3][i] *= 1 - spate_key_cover(run_get(&matte, i));
    }
}

static void wrap_run(color_run *restrict out, const spate_key_plan *given, int x, int y, int count)
{
    const spate_key_plan plan = *given;
    color_run halo, glow;
    read_color_run(&halo, &given->halo, x, y, count);
    read_or_fill(&glow, &given->glow, plan.backdrop, x, y, count);
    for (int i = 0; i < count; i++)
        run_set_rgb(
            out, i,
            spate_key_wrap(&plan, run_get(out, i).rgb, run_get(&glow, i).rgb, halo.channels[0][i]));
}

static void present_run(color_run *restrict out, color_run *restrict source,
                        const spate_key_plan *given, int x, int y, int count)
{
    const spate_key_plan plan = *given;
    for (int i = 0; plan.shadows == SPATE_KEY_SHADOWS_DROP && i < count; i++)
        out->channels[3][i] = spate_key_drop_shadow(run_get(out, i));
    if (plan.matte) {
        const uint8_t *matte = plan.matte + (ptrdiff_t)y * plan.matte_stride;
        if (plan.dst.sample_bytes == 1)
            shape_run(out, matte + x, 1, count);
        else
            shape_run(out, matte + 2 * (ptrdiff_t)x, 2, count);
    } else {
        for (int i = 0; i < count; i++)
            out->channels[3][i] = spate_key_clip(&plan, out->channels[3][i]);
    }

    apply_mattes(out, source, given, x, y, count);
    for (int i = 0; i < count; i++)
        run_set(out, i, spate_key_choose(&plan, run_get(out, i), run_get(source, i).rgb));
    if (plan.halo.format)
        wrap_run(out, given, x, y, count);

    color_run behind;
    read_or_fill(&behind, &given->background, plan.backdrop, x, y, count);
    for (int i = 0; i < count; i++)
        run_set(out, i,
                spate_key_present(&plan, run_get(out, i), source->channels[3][i],
                                  run_get(&behind, i).rgb, x + i, y));
}

static void save_matte(uint8_t *restrict matte, color_run *restrict out,
                       const color_run *restrict source, int count)
{
    for (int i = 0; i < count; i++) {
        matte[i] = (uint8_t)spate_color_quantize(out->channels[3][i], 255, 0);
        out->channels[3][i] *= source->channels[3][i];
    }
}

static void key_run(color_run *out, const node_run *nodes, const spate_key_plan *plan, int x, int y,
                    int count)
{
    color_run source, clean;
    read_color_run(&source, &plan->src, x, y, count);
    if (plan->plain && !plan->raw_matte) {
        unmix_run(out, &source, nodes, true, count);
    } else if (plan->clean.format) {
        read_color_run(&clean, &plan->clean, x, y, count);
        unmix_run_against(out, &source, &clean, nodes, count);
    } else {
        unmix_run(out, &source, nodes, false, count);
    }
    despill_skin(out, nodes, plan->despill);
    if (plan->raw_matte)
        save_matte(plan->raw_matte + (ptrdiff_t)y * plan->matte_stride + x, out, &source, count);
    if (plan->plain)
        return;
    present_run(out, &source, plan, x, y, count);
    for (int i = 0; spate_key_needs_finish(plan) && i < count; i++)
        run_set_rgb(out, i, spate_key_finish(plan, run_get(out, i), node_run_get(nodes, i).screen));
}

static void key_blocks(color_rows *results, const spate_key_plan *plan, const spate_key_node *row,
                       int x, int y, int count)
{
    const int rows = spate_min(SPATE_KEY_BLOCK, plan->src.height - y);
    node_run nodes;
    spread_nodes(&nodes, row, plan->per_column, x, count);
    find_tints(&nodes, plan->despill, count);
    for (int i = 0; i < rows; i++) {
        /* Only halved chroma carries over from run to run. Otherwise one pair stays in cache. */
        color_rows *pair = &results[plan->dst.halved_x ? i / 2 : 0];
        key_run(&pair->runs[i % 2], &nodes, plan, x, y + i, count);
        if (i % 2 || i == rows - 1)
            write_color_runs(pair, 1 + i % 2, &plan->dst, x, y + (i & ~1), count);
    }
}

/* Transparent black, in any format of four bytes. */
static uint32_t clear_pixel(color_rows *spare, const spate_color_view *dst, int y)
{
    uint32_t pixel = 0;
    run_set(spare->runs, 0, (spate_rgba){0});
    write_color_runs(spare, 1, dst, 0, y, 1);
    memcpy(&pixel, spate_color_pixel_at(dst, 0, y), sizeof(pixel));
    return pixel;
}

SPATE_INLINE void fill_pixels(uint8_t *row, uint32_t pixel, ptrdiff_t start, ptrdiff_t end)
{
    for (ptrdiff_t i = start; i < end; i++)
        memcpy(row + 4 * i, &pixel, sizeof(pixel));
}

/* The same for a plain key to four bytes. The bare screen at either end is only filled in. */
static void key_sparse_blocks(color_rows *results, const spate_key_plan *plan,
                              const spate_key_node *row, uint32_t clear, int x, int y, int count)
{
    block_samples samples;
    read_block_samples(&samples, &plan->src, x, y, count);
    stretch stretches[COLOR_RUN / SPATE_KEY_BLOCK];
    int first = 0, last = -1;
    for (int start = 0; start < count; start = stretches[last].end)
        find_stretch(&stretches[++last], row, plan->per_column, x, start, count);
    while (first <= last && is_bare(&samples, &stretches[first], &plan->src))
        first++;
    while (first < last && is_bare(&samples, &stretches[last], &plan->src))
        last--;
    int start = 0, end = 0;
    if (first <= last) {
        start = stretches[first].start & -ALIGNED_RUN;
        end = spate_min((int)spate_align(stretches[last].end, ALIGNED_RUN), count);
        key_blocks(results, plan, row, x + start, y, end - start);
    }
    for (int i = 0; i < SPATE_KEY_BLOCK; i++) {
        uint8_t *pixels = spate_color_pixel_at(&plan->dst, x, y + i);
        fill_pixels(pixels, clear, 0, start);
        fill_pixels(pixels, clear, end, count);
    }
}

static void key_rows(const spate_key_plan *plan, int y)
{
    float share = 0;
    const ptrdiff_t upper = spate_key_locate(y, plan->per_row, SPATE_KEY_ROWS, &share);
    const spate_key_node *above = &plan->state->nodes[upper * SPATE_KEY_COLUMNS];
    const spate_key_node *below = above + SPATE_KEY_COLUMNS;
    spate_key_node row[SPATE_KEY_COLUMNS];
    /* spate_key_between(), in a form that the compiler vectorises. */
    for (int column = 0; column < SPATE_KEY_COLUMNS; column++)
#pragma omp simd
        for (int i = 0; i < SPATE_KEY_FIELDS; i++)
            row[column].fields[i] = spate_fma(spate_key_field_share(i, share),
                                              below[column].fields[i] - above[column].fields[i],
                                              above[column].fields[i]);

    color_rows results[SPATE_KEY_BLOCK / 2];
    const bool is_sparse = plan->plain && !plan->raw_matte && plan->dst.pixel == SPATE_PIXEL_4X8 &&
                           y + SPATE_KEY_BLOCK <= plan->src.height && has_block_samples(&plan->src);
    const uint32_t clear = is_sparse ? clear_pixel(results, &plan->dst, y) : 0;
    for (int x = 0; x < plan->src.width; x += COLOR_RUN) {
        const int count = spate_min(COLOR_RUN, plan->src.width - x);
        if (is_sparse)
            key_sparse_blocks(results, plan, row, clear, x, y, count);
        else
            key_blocks(results, plan, row, x, y, count);
    }
}

static void key_band(const void *plan, int top, int bottom, void *spare)
{
    for (int y = top; y < bottom; y += SPATE_KEY_BLOCK)
        key_rows(plan, y);
}

static spate_status key(spate_context *context, const spate_key_plan *plan, spate_error *error)
{
    return spate_cpu_bands(context, WEIGHT * plan->src.width, plan->src.height, 0, key_band, plan,
                           error);
}

static void amend_band(const void *data, int top, int bottom, void *spare)
{
    const spate_key_plan plan = *(const spate_key_plan *)data;
    for (int y = top; y < bottom; y++) {
        const ptrdiff_t row = (ptrdiff_t)y * plan.matte_stride;
        for (int left = 0; left < plan.src.width; left += AMENDED_RUN) {
            const int count = spate_min(AMENDED_RUN, plan.src.width - left);
            if (memcmp(plan.matte + row + left, plan.raw_matte + row + left, (size_t)count) == 0)
                continue;
            for (int x = left; x < left + count; x++)
                spate_key_amend(&plan, x, y);
        }
    }
}

static spate_status amend(spate_context *context, const spate_key_plan *plan, spate_error *error)
{
    return spate_cpu_bands(context, plan->src.width, plan->src.height, 0, amend_band, plan, error);
}

const spate_key_kernels SPATE_KERNELS(key) = {key, amend};
