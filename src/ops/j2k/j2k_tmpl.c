/* The encoder's kernels on the CPU. */
#include <omp.h>

#include "ops/j2k/packet.h"
#include "ops/j2k/truncation.h"
#include "ops/j2k/wavelet.h"
#include "pixel/color_rows.h"

/* Each step has its own loop, so that all are vectorised. */
static void convert_to_xyz(color_run *restrict run, const j2k_load_plan *restrict plan, int count)
{
    if (plan->gamma) {
        for (int c = 0; c < 3; c++)
            for (int i = 0; i < count; i++)
                run->channels[c][i] = j2k_gamma(run->channels[c][i], plan->gamma);
    } else if (plan->light.from == SPATE_TRANSFER_SDR) {
        for (int c = 0; c < 3; c++)
            for (int i = 0; i < count; i++)
                run->channels[c][i] = spate_decode_curve(SPATE_TRANSFER_SDR, run->channels[c][i]);
    } else if (plan->maps_tones) {
        recolor_run(run, &plan->light, count);
    }
    for (int i = 0; i < count; i++)
        run_set_rgb(run, i, j2k_xyz(plan->to_xyz, run_get(run, i).rgb));
}

static void make_components(color_run *restrict run, const j2k_load_plan *restrict plan, int count)
{
    for (int c = 0; c < 3 && plan->flattens; c++)
        for (int i = 0; i < count; i++)
            run->channels[c][i] = spate_mul(run->channels[c][i], run->channels[3][i]);
    if (plan->makes_xyz)
        convert_to_xyz(run, plan, count);
    for (int c = 0; c < J2K_COMPONENTS; c++)
        for (int i = 0, end = plan->planes[c] ? count : 0; i < end; i++)
            run->channels[c][i] = j2k_level(run->channels[c][i], plan->top, plan->middle);
    if (!plan->planes[1])
        return;
    for (int i = 0; i < count; i++) {
        const spate_rgb levels = run_get(run, i).rgb;
        run_set_rgb(run, i, plan->is_reversible ? j2k_rct(levels) : j2k_ict(levels));
    }
}

static void load_band(const void *job, int top, int bottom, void *spare)
{
    const j2k_load_plan *plan = job;
    const int width = plan->src.width;
    color_run run;
    for (int y = top; y < bottom; y++)
        for (int x = 0; x < width; x += COLOR_RUN) {
            const int count = spate_min(width - x, COLOR_RUN);
            read_color_run(&run, &plan->src, x, y, count);
            make_components(&run, plan, count);
            for (int c = 0; c < J2K_COMPONENTS; c++)
                if (plan->planes[c])
                    memcpy(plan->planes[c] + (size_t)y * (size_t)width + x, run.channels[c],
                           (size_t)count * sizeof(float));
        }
}

static spate_status load(spate_context *context, const j2k_load_plan *plan, spate_error *error)
{
    return spate_cpu_bands(context, plan->src.width, plan->src.height, 0, load_band, plan, error);
}

SPATE_EACH_KERNEL(load_stored, j2k_stored_plan, j2k_load_stored)

enum {
    STRIP_WIDTH = 1024,
    STRIP_PITCH = STRIP_WIDTH + 16,
    RING_ROWS = 8,
};

/* The rows of a strip that vertical lifting is at, and one row's even and odd samples. */
typedef struct strip {
    float rows[RING_ROWS][STRIP_PITCH];
    float halves[2][STRIP_PITCH / 2];
} strip;

SPATE_INLINE void lift_row(bool is_reversible, int step, float *restrict row, const float *before,
                           const float *after, int count)
{
    for (int i = 0; i < count; i++)
        row[i] = j2k_lift(is_reversible, step, row[i], before[i] + after[i]);
}

/* Columns `left` to `right`, and their halo. */
static void fetch_row(float *restrict row, const float *src, int left, int right, int width)
{
    memcpy(row + J2K_HALO, src + left, (size_t)(right - left) * sizeof(float));
    for (int i = 0; i < J2K_HALO; i++)
        row[i] = src[j2k_mirror(left - J2K_HALO + i, width)];
    for (int i = 0; i <= J2K_HALO; i++)
        row[J2K_HALO + right - left + i] = src[j2k_mirror(right + i, width)];
}

SPATE_INLINE void analyse_row(bool is_reversible, strip *restrict self, const float *restrict row,
                              float *dst, int left, int right, int width)
{
    float *even = self->halves[0], *odd = self->halves[1];
    const int pairs = (right - left + 1) / 2 + J2K_HALO;
    for (ptrdiff_t i = 0; i < pairs; i++)
        even[i] = row[2 * i], odd[i] = row[2 * i + 1];
    SPATE_UNROLL
    for (int step = 0; step < j2k_lifting_steps(is_reversible); step += 2) {
        lift_row(is_reversible, step, odd, even, even + 1, pairs - 1);
        lift_row(is_reversible, step + 1, even + 1, odd, odd + 1, pairs - 1);
    }
    for (int half = 0; half < 2; half++)
        memcpy(dst + j2k_deinterleave(left + half, width), self->halves[half] + J2K_HALO / 2,
               (size_t)(right - left + 1 - half) / 2 * sizeof(float));
}

/* Each pair of rows that is fetched lets every step move down by two rows. */
SPATE_INLINE void analyse_strip(bool is_reversible, const j2k_wavelet_plan *plan, strip *self,
                                int component, int left, int top, int bottom)
{
    const float *src = plan->src + (size_t)component * plan->pitch;
    float *dst = plan->dst + (size_t)component * plan->pitch;
    const int steps = j2k_lifting_steps(is_reversible), width = plan->width;
    const int right = spate_min(left + STRIP_WIDTH, width), count = right - left + 2 * J2K_HALO + 1;
#define ROW(y) self->rows[(y) & (RING_ROWS - 1)]
    for (int y = top - steps; y - steps < bottom; y += 2) {
        for (int i = y - 1; i <= y; i++)
            fetch_row(ROW(i), src + (ptrdiff_t)j2k_mirror(i, plan->height) * plan->src_stride, left,
                      right, width);
        SPATE_UNROLL
        for (int step = 0; step < steps; step++)
            if (y - step - 2 >= top - steps + step)
                lift_row(is_reversible, step, ROW(y - step - 1), ROW(y - step - 2), ROW(y - step),
                         count);
        for (int i = y - steps; i >= top && i < spate_min(y - steps + 2, bottom); i++)
            analyse_row(is_reversible, self, ROW(i),
                        dst + (ptrdiff_t)j2k_deinterleave(i, plan->height) * width, left, right,
                        width);
    }
#undef ROW
}

static void analyse_band(const void *job, int top, int bottom, void *spare)
{
    const j2k_wavelet_plan *plan = job;
    for (int c = 0; c < plan->count; c++)
        for (int left = 0; left < plan->width; left += STRIP_WIDTH)
            if (plan->is_reversible)
                analyse_strip(true, plan, spare, c, left, top, bottom);
            else
                analyse_strip(false, plan, spare, c, left, top, bottom);
}

static spate_status analyse(spate_context *context, const j2k_wavelet_plan *plan,
                            spate_error *error)
{
    return spate_cpu_bands(context, plan->width, plan->height, sizeof(strip), analyse_band, plan,
                           error);
}

/* A mask for each column, with an empty column to each side. */
typedef struct padded_masks {
    j2k_mask at[J2K_SIDE + 2];
} padded_masks;

typedef struct block_coder {
    uint32_t words[J2K_SIDE][J2K_SIDE];
    j2k_mask planes[J2K_PLANES + J2K_FRACTION][J2K_SIDE];
    padded_masks signs, before, propagated, after;
    j2k_mask refined[J2K_SIDE], pending[J2K_SIDE];
    j2k_column columns[J2K_SIDE];
    uint8_t symbols[J2K_SIDE * J2K_SIDE / 4 * 10 + 1];
    uint32_t states[J2K_CONTEXTS];
    j2k_mq mq;
    j2k_passes passes;
} block_coder;

/* Fills the words, and returns the number of planes. */
static int quantize(block_coder *restrict self, const j2k_frame *frame, const j2k_block *block)
{
    const int width = block->width, height = block->height;
    if (width % 32 || height % 32)
        memset(self->words, 0, sizeof(self->words));
    uint32_t all = 0;
    for (int y = 0; y < height; y++) {
        const float *row = frame->samples + block->first + (ptrdiff_t)y * block->stride;
        for (int x = 0; x < width; x++)
            all |= self->words[y][x] = j2k_quantize(row[x], block->scale);
    }
    return j2k_planes_in(all);
}

static void transpose(uint32_t words[32][J2K_SIDE], int left)
{
    SPATE_UNROLL
    for (int span = 16; span; span /= 2)
        for (int group = 0; group < 32; group += 2 * span)
            for (int y = group; y < group + span; y++)
#pragma omp simd
                for (int x = left; x < left + 32; x++)
                    j2k_exchange(&words[y][x], &words[y + span][x], span);
}

static void join_halves(j2k_mask *restrict masks, const block_coder *self, const j2k_block *block,
                        int plane)
{
    const uint32_t *upper = self->words[plane], *lower = self->words[32 + plane];
    const j2k_mask rows = j2k_rows(block->height);
    for (int x = 0, width = block->width; x < width; x++)
        masks[x] = (upper[x] | (j2k_mask)lower[x] << 32) & rows;
}

/* Turns the words into masks of the planes from `floor` to `planes`, and their fractions. */
static void slice(block_coder *self, const j2k_block *block, int floor, int planes)
{
    for (int top = 0; top < block->height; top += 32)
        for (int left = 0; left < block->width; left += 32)
            transpose(self->words + top, left);
    for (int plane = floor; plane < spate_max(planes, floor) + J2K_FRACTION; plane++)
        join_halves(self->planes[plane], self, block, plane);
    join_halves(self->signs.at + 1, self, block, J2K_SIGN_PLANE);
}

typedef void block_fn(block_coder *self, const j2k_frame *frame, int index, void *job);

/* Blocks differ greatly in their work, so threads take a few at a time. */
static spate_status for_blocks(spate_context *context, const j2k_frame *frame, int step,
                               block_fn *function, void *job, spate_error *error)
{
    const int threads = spate_min(context->params.threads, spate_divide_up(frame->block_count, 16));
    const size_t share = spate_align(sizeof(block_coder), SPATE_CPU_ALIGNMENT);
    SPATE_TRY(spate_buffer_reserve(context, &context->spare_rows, (size_t)threads * share, error));
    uint8_t *spare = context->spare_rows.data;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 4)
    for (int index = 0; index < frame->block_count; index += step)
        function((block_coder *)(spare + (size_t)omp_get_thread_num() * share), frame, index, job);
    return SPATE_OK;
}

static void estimate_block(block_coder *self, const j2k_frame *frame, int index, void *job)
{
    const j2k_block *block = &frame->blocks[index];
    const int planes = quantize(self, frame, block), width = block->width;
    slice(self, block, 0, planes);
    j2k_mask significant[J2K_SIDE] = {0};
    for (int plane = planes - 1, known = 0; plane >= 0; plane--) {
        int count = 0;
        for (int x = 0; x < width; x++)
            count += j2k_ones(significant[x] |= self->planes[plane + J2K_FRACTION][x]);
        spate_atomic_add(&((j2k_estimate *)job)->bits[block->component][plane],
                         j2k_estimate_plane(width * block->height, known, count - known));
        known = count;
    }
}

static spate_status estimate(spate_context *context, const j2k_frame *frame, int step,
                             j2k_estimate *result, spate_error *error)
{
    return for_blocks(context, frame, step, estimate_block, result, error);
}

static const uint32_t mq_table[J2K_MQ_PLACES] = J2K_MQ_TABLE;

static __attribute__((noinline)) void code_symbols(block_coder *self, j2k_bytes bytes, uint8_t *end)
{
    j2k_mq mq = self->mq;
    *end = J2K_END_OF_PASS;
    for (const uint8_t *next = self->symbols; next < end; j2k_mq_put_bytes(&mq, bytes))
        for (int i = 0; i < 2; i++) {
            const uint32_t symbol = *next++;
            uint32_t *state = &self->states[symbol >> 1];
            *state = j2k_mq_code(&mq, mq_table, *state, symbol);
        }
    self->passes.ends[self->passes.count++] = self->mq = mq;
}

/* Codes the pass whose columns have been set. */
SPATE_INLINE void code_pass(block_coder *self, const j2k_frame *frame, int index, int plane,
                            int kind)
{
    const int width = frame->blocks[index].width, height = frame->blocks[index].height;
    const int below = plane - frame->floors[frame->blocks[index].component] + J2K_FRACTION;
    int64_t gain = 0;
    for (int x = 0; x < width && !frame->is_lossless; x++)
        gain += j2k_gain(&self->planes[plane + J2K_FRACTION][x], J2K_SIDE, below, &self->columns[x],
                         kind);
    self->passes.gains[self->passes.count] = gain;

    j2k_mask members[J2K_SIDE];
    for (int x = 0; x < width; x++)
        members[x] = self->columns[x].members;
    uint8_t *next = self->symbols;
    for (int top = 0; top < height; top += 4) {
        uint64_t busy = 0; /* columns with members; listing them first spares a branch for each */
        for (uint64_t x = 0; x < (uint64_t)width; x++)
            busy |= ((members[x] >> top & 15) + 15) >> 4 << x;
        for (; busy; busy &= busy - 1)
            next = j2k_put_symbols(next, &self->columns[__builtin_ctzll(busy)], kind, top);
    }
    code_symbols(self, j2k_bytes_of(frame, index), next);
}

SPATE_INLINE void find_significance(block_coder *self, const j2k_block *block, bool is_cleanup,
                                    const j2k_mask *before, const j2k_mask *after)
{
    for (int x = 0; x < block->width; x++) {
        self->columns[x] =
            j2k_significance_column(is_cleanup, before + x, after + x, self->signs.at + 1 + x,
                                    self->pending[x], block->orientation);
        self->pending[x] &= ~self->columns[x].members;
    }
}

static void code_plane(block_coder *self, const j2k_frame *frame, int index, int plane)
{
    const j2k_block *block = &frame->blocks[index];
    const int width = block->width;
    const j2k_mask *bits = self->planes[plane + J2K_FRACTION];
    j2k_mask *before = self->before.at + 1, *propagated = self->propagated.at + 1;
    j2k_mask *after = self->after.at + 1;
    for (int x = 0; x < width; x++) {
        self->refined[x] = before[x];
        before[x] = propagated[x] = after[x];
        after[x] |= bits[x];
        self->pending[x] = j2k_rows(block->height) & ~before[x];
    }

    if (self->passes.count) {
        for (j2k_mask changed = 1; changed;) {
            changed = 0;
            for (int x = 0; x < width; x++) {
                const j2k_mask more = j2k_propagate(before + x, propagated + x, bits[x]);
                changed |= more ^ propagated[x];
                propagated[x] = more;
            }
        }
        find_significance(self, block, false, before, propagated);
        code_pass(self, frame, index, plane, J2K_PROPAGATION);
        for (int x = 0; x < width; x++)
            self->columns[x] =
                j2k_refinement_column(propagated + x, before[x], self->refined[x], bits[x]);
        code_pass(self, frame, index, plane, J2K_REFINEMENT);
    }
    find_significance(self, block, true, propagated, after);
    code_pass(self, frame, index, plane, J2K_CLEANUP);
}

static void code_block(block_coder *self, const j2k_frame *frame, int index, void *job)
{
    const j2k_block *block = &frame->blocks[index];
    const int planes = quantize(self, frame, block), floor = frame->floors[block->component];
    self->signs = self->before = self->propagated = self->after = (padded_masks){0};
    slice(self, block, floor, planes);
    for (int i = 0; i < J2K_CONTEXTS; i++)
        self->states[i] = j2k_mq_first_state(mq_table, i);
    self->mq = j2k_mq_start();

    j2k_passes *passes = &self->passes;
    passes->planes = planes, passes->count = passes->residue = 0;
    for (int plane = planes - 1; plane >= floor; plane--)
        code_plane(self, frame, index, plane);
    for (int x = 0; x < block->width; x++)
        passes->residue +=
            j2k_residue(&self->planes[floor + J2K_FRACTION][x], J2K_SIDE, self->after.at[1 + x]);
    j2k_truncate(frame, index, passes);
}

static spate_status code(spate_context *context, const j2k_frame *frame, spate_error *error)
{
    return for_blocks(context, frame, 1, code_block, NULL, error);
}

static void cut_packet(j2k_share *shares, const j2k_frame *frame, int index, const j2k_cut *cut)
{
    for (int place = 0; place < J2K_PACKET_BLOCKS; place++)
        shares[place] = j2k_cut_block(frame, &frame->packets[index], place, cut);
}

static spate_status measure(spate_context *context, const j2k_measure_plan *plan, int cuts,
                            spate_error *error)
{
    const int packets = plan->frame.packet_count;
#pragma omp parallel for num_threads(spate_min(context->params.threads, 1 + packets / 64)) \
    schedule(static, 8)
    for (int index = 0; index < packets; index++)
        for (int cut = 0; cut < cuts; cut++) {
            j2k_share shares[J2K_PACKET_BLOCKS];
            cut_packet(shares, &plan->frame, index, &plan->cuts[cut]);
            j2k_add_packet(plan, cut, index, shares);
        }
    return SPATE_OK;
}

static spate_status write_packets(spate_context *context, const j2k_write_plan *plan,
                                  spate_error *error)
{
    const j2k_frame *frame = &plan->frame;
    for (int index = 0; index < frame->packet_count; index++) {
        const j2k_packet *packet = &frame->packets[index];
        j2k_share shares[J2K_PACKET_BLOCKS];
        cut_packet(shares, frame, index, &plan->cut);
        uint8_t *next = plan->output + plan->positions[index];
        next += j2k_form_packet(packet, shares, next).header;
        for (int place = 0; place < J2K_PACKET_BLOCKS; next += shares[place++].length)
            if (shares[place].length)
                memcpy(next, j2k_bytes_of(frame, j2k_block_at(packet, place)).data,
                       shares[place].length);
    }
    return SPATE_OK;
}

static bool is_pageable(const void *data)
{
    return false;
}

const j2k_kernels SPATE_KERNELS(j2k) = {
    load,    load_stored,   analyse,     estimate,         code,
    measure, write_packets, is_pageable, .search_bits = 1,
};
