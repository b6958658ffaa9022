#include "ops/threshold/kernels.h"
#include "pixel/luma_rows.h"

/* The compiler keeps to narrow lanes only if the types say that it may. */
SPATE_INLINE bool is_above(uint32_t sample, uint32_t mean, int level, int bytes)
{
    return bytes == 1 ? (int16_t)(sample - mean) > (int16_t)level : (int)(sample - mean) > level;
}

static __attribute__((noinline)) void mark_bytes(uint8_t *restrict grey,
                                                 const uint8_t *restrict luma, int width,
                                                 uint8_t level, uint8_t above, uint8_t below)
{
    for (int x = 0; x < width; x++)
        grey[x] = luma[x] > level ? above : below;
}

SPATE_INLINE void mark_row(void *restrict grey, const void *restrict luma,
                           const spate_threshold_plan *plan, int y, int from, int to)
{
    const spate_surface *src = &plan->io.src;
    const int width = src->width;
    const int level = plan->otsu ? plan->otsu->whole_level : plan->whole_level;
    const uint16_t above = (uint16_t)plan->above, below = (uint16_t)plan->below;
    if (plan->means.data) {
        const void *restrict means = spate_array_row(&plan->means, y);
        for (int x = 0; x < width; x++) {
            const bool is_marked =
                is_above(load_sample(luma, x, from), load_sample(means, x, from), level, from);
            store_sample(grey, x, to, is_marked ? above : below);
        }
    } else if (from == 1 && to == 1) {
        mark_bytes(grey, luma, width, (uint8_t)level, (uint8_t)above, (uint8_t)below);
    } else {
        for (int x = 0; x < width; x++)
            store_sample(grey, x, to,
                         is_above(load_sample(luma, x, from), 0, level, from) ? above : below);
    }
    if (!plan->has_alpha)
        return;
    const uint8_t *restrict row = spate_surface_row(src, y);
    const uint32_t mask = from == 1 ? 0xffu << 8 * src->extra : 0xffff0000, black = plan->black;
    for (ptrdiff_t x = 0; x < width; x++) {
        uint32_t word;
        memcpy(&word, row + 4 * ((x + 1) * from - 1), sizeof(word));
        const uint32_t marked = load_sample(grey, (int)x, to);
        store_sample(grey, (int)x, to, word & mask ? marked : black);
    }
}

static void mark_band(const void *data, int top, int bottom, void *memory)
{
    const spate_threshold_plan *plan = data;
    const spate_luma_io *io = &plan->io;
    const int from = spate_pixel_sample_bytes(io->src.pixel);
    const int to = spate_pixel_sample_bytes(io->dst.pixel);
    uint8_t *spare = memory;
    for (int y = top; y < bottom; y++) {
        const void *luma = spate_luma_row(&io->src, y, spare);
        void *grey = spate_grey_row(&io->dst, y, spare + spate_luma_row_size(io->src.width));
        if (from == 1 && to == 1)
            mark_row(grey, luma, plan, y, 1, 1);
        else if (from == 1)
            mark_row(grey, luma, plan, y, 1, 2);
        else if (to == 1)
            mark_row(grey, luma, plan, y, 2, 1);
        else
            mark_row(grey, luma, plan, y, 2, 2);
        spate_grey_row_finish(io, y, grey);
    }
}

static spate_status mark_picture(spate_context *context, const spate_threshold_plan *plan,
                                 spate_error *error)
{
    const spate_surface *src = &plan->io.src;
    return spate_cpu_bands(context, src->width, src->height, 2 * spate_luma_row_size(src->width),
                           mark_band, plan, error);
}

static spate_status choose_bin(spate_context *context, const spate_threshold_plan *plan,
                               spate_error *error)
{
    plan->otsu->bin = otsu_bin(plan->otsu->counts, plan->bins);
    return SPATE_OK;
}

const spate_threshold_kernels SPATE_KERNELS(threshold) = {
    mark_picture, choose_bin, mark_array, measure, count_array, uncount_hidden, settle,
};
