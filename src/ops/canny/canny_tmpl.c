/* Hysteresis floods 64 pixels at a time. A word is looked at again only when a neighbour gains a
 * pixel, so the work is bounded by the pixels whatever shape the edges have. */
#include "core/cpu.h"
#include "ops/canny/canny_rows.h"
#include "pixel/luma_rows.h"

typedef struct canny_job {
    const spate_luma_io *io;
    const spate_canny_plan *plan;
    int words, pitch;       /* in a row; the pitch adds an empty word, which both sides share */
    uint64_t *weak, *edges; /* edges start as the strong ridges */
    int *stack;
    bool *stacked;
} canny_job;

/* Words [first, end) of the planes, which no other thread is flooding. */
typedef struct flood {
    const canny_job *job;
    int first, end, top;
} flood;

static uint64_t widened(const uint64_t *word)
{
    return word[0] | word[0] << 1 | word[0] >> 1 | word[-1] >> 63 | word[1] << 63;
}

/* Every run of `mask` that holds a seed. A carry goes upwards, and doubling steps go down. */
static uint64_t fill_runs(uint64_t seeds, uint64_t mask)
{
    seeds |= ((mask + seeds) ^ mask) & mask;
    for (int step = 1; step < 64; step *= 2) {
        seeds |= seeds >> step & mask;
        mask &= mask >> step;
    }
    return seeds;
}

static void push(flood *self, int index)
{
    const canny_job *job = self->job;
    if (index < self->first || index >= self->end || job->stacked[index] ||
        job->weak[index] == job->edges[index])
        return;
    job->stacked[index] = true;
    job->stack[self->top++] = index;
}

static void grow_word(flood *self, int index)
{
    const canny_job *job = self->job;
    uint64_t *word = job->edges + index, touched = widened(word);
    if (index - job->pitch >= self->first)
        touched |= widened(word - job->pitch);
    if (index + job->pitch < self->end)
        touched |= widened(word + job->pitch);
    touched &= job->weak[index] & ~*word;
    if (!touched)
        return;

    const uint64_t gained = fill_runs(touched, job->weak[index] & ~*word);
    *word |= gained;
    for (int side = -(int)(gained & 1); side <= (int)(gained >> 63); side++)
        for (int row = -1; row <= 1; row++)
            if (side || row)
                push(self, index + row * job->pitch + side);
}

static void flood_rows(const canny_job *job, int top, int bottom)
{
    flood self = {job, top * job->pitch, bottom * job->pitch, top * job->pitch};
    for (int index = self.first; index < self.end; index++) {
        if (job->weak[index] == job->edges[index])
            continue;
        grow_word(&self, index);
        while (self.top > self.first) {
            const int next = job->stack[--self.top];
            job->stacked[next] = false;
            grow_word(&self, next);
        }
    }
}

static size_t row_size(const canny_job *job)
{
    return spate_luma_row_size(64 * job->words + 2);
}

/* The luma of row y with its ends repeated. */
static void load_row(uint8_t *restrict padded, const canny_job *job, int y, void *spare)
{
    const spate_surface *luma = &job->plan->luma;
    const int width = luma->width;
    y = spate_clamp(y, 0, luma->height - 1);
    memcpy(padded + 1, spate_luma8_row(luma, y, spare), (size_t)width);
    padded[0] = padded[1];
    padded[width + 1] = padded[width];
}

static void find_edges(const void *data, int top, int bottom, void *memory)
{
    const canny_job *job = data;
    const int width = job->plan->luma.width, height = job->plan->luma.height;
    const size_t size = row_size(job);
    uint8_t *spare = memset(memory, 0, 6 * size);
    const uint8_t *luma[3] = {spare, spare, spare};
    const int16_t *gradients[3] = {memory, memory, memory};

    /* Each step loads row y + 2, takes the gradient of y + 1 and marks the ridges of y. */
    for (int y = top - 4; y < bottom; y++) {
        const size_t turn = (size_t)((y + 6) % 3) * size;
        load_row(spare + turn, job, y + 2, spare + 6 * size);
        luma[0] = luma[1], luma[1] = luma[2], luma[2] = spare + turn;
        if (y < top - 2)
            continue;

        int16_t *row = (int16_t *)(spare + 3 * size + turn) + 1;
        if (y + 1 >= 0 && y + 1 < height)
            canny_gradient_row(row, luma, width);
        else
            memset(row, 0, sizeof(*row) * (size_t)width);
        gradients[0] = gradients[1], gradients[1] = gradients[2], gradients[2] = row;
        if (y < top)
            continue;

        const int start = y * job->pitch;
        canny_ridge_row(job->weak + start, job->edges + start, gradients, job->words, job->plan);
    }
    flood_rows(job, top, bottom);
}

static void expand_bits(void *grey, const uint8_t *bits, int width, int bytes,
                        const spate_canny_plan *plan)
{
    const uint64_t ones = 0x0101010101010101, black = plan->black, step = plan->white - black;
    int x = 0;
    for (; bytes == 1 && x + 8 <= width; x += 8) {
        const uint64_t own_bits = bits[x / 8] * ones & 0x8040201008040201;
        const uint64_t eight = black * ones + ((own_bits + 0x7f * ones) >> 7 & ones) * step;
        memcpy((uint8_t *)grey + x, &eight, sizeof(eight));
    }
    for (; x < width; x++)
        store_sample(grey, x, bytes, (uint32_t)(black + (bits[x / 8] >> x % 8 & 1) * step));
}

static void paint_edges(const void *data, int top, int bottom, void *spare)
{
    const canny_job *job = data;
    const spate_surface *dst = &job->io->dst;
    for (int y = top; y < bottom; y++) {
        void *grey = spate_grey_row(dst, y, spare);
        expand_bits(grey, (const uint8_t *)(job->edges + (ptrdiff_t)y * job->pitch), dst->width,
                    spate_pixel_sample_bytes(dst->pixel), job->plan);
        spate_grey_row_finish(job->io, y, grey);
    }
}

static spate_status filter(spate_context *context, const spate_luma_io *io,
                           const spate_canny_plan *plan, spate_error *error)
{
    const int width = io->src.width, height = io->src.height, words = spate_divide_up(width, 64);
    const size_t count = (size_t)(words + 1) * (size_t)height + 1;
    const size_t sizes[] = {8 * count, 8 * count, sizeof(int) * count, count};
    void *parts[SPATE_COUNT(sizes)];
    SPATE_TRY(
        spate_buffer_divide(context, &context->scratch, SPATE_COUNT(sizes), sizes, parts, error));
    const canny_job job = {
        io,
        plan,
        words,
        words + 1,
        .weak = (uint64_t *)memset(parts[0], 0, sizes[0]) + 1,
        .edges = (uint64_t *)memset(parts[1], 0, sizes[1]) + 1,
        .stack = parts[2],
        .stacked = memset(parts[3], 0, sizes[3]),
    };

    SPATE_TRY(spate_cpu_bands(context, width, height, 8 * row_size(&job), find_edges, &job, error));
    flood_rows(&job, 0, height); /* across the seams between bands */
    return spate_cpu_bands(context, width, height, row_size(&job), paint_edges, &job, error);
}

const spate_canny_kernels SPATE_KERNELS(canny) = {filter};
