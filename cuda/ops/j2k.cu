/* The JPEG 2000 encoder's kernels.
 *
 * Block coding is in two. Context modelling has no order among a block's columns, so a warp does
 * it, and writes the symbols to memory. The MQ coder is serial, so a thread codes each block's
 * symbols. It treats every symbol alike, which keeps the threads of a warp together. */
#include "ops/j2k/packet.h"
#include "ops/j2k/truncation.h"
#include "ops/j2k/wavelet.h"

namespace
{

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

__device__ __forceinline__ spate_rgb light_of(const j2k_load_plan &plan, spate_rgb x)
{
    if (plan.gamma)
        return rgb_of(j2k_gamma(x.r, plan.gamma), j2k_gamma(x.g, plan.gamma),
                      j2k_gamma(x.b, plan.gamma));
    if (plan.light.from == SPATE_TRANSFER_SDR)
        return spate_light_of(SPATE_TRANSFER_SDR, x);
    return plan.maps_tones ? spate_fit_light(&plan.light, spate_light_of(plan.light.from, x)) : x;
}

__device__ __forceinline__ void load_pixel(const j2k_load_plan *plan, int x, int y)
{
    const spate_rgba pixel = spate_color_read(&plan->src, x, y);
    spate_rgb color = plan->flattens ? rgb_scale(pixel.rgb, pixel.alpha) : pixel.rgb;
    if (plan->makes_xyz)
        color = j2k_xyz(plan->to_xyz, light_of(*plan, color));
    const auto level = [=](float value) { return j2k_level(value, plan->top, plan->middle); };
    color = rgb_of(level(color.r), level(color.g), level(color.b));
    if (plan->planes[1])
        color = plan->is_reversible ? j2k_rct(color) : j2k_ict(color);

    const float samples[] = {color.r, color.g, color.b, level(pixel.alpha)};
#pragma unroll
    for (int c = 0; c < J2K_COMPONENTS; c++)
        if (plan->planes[c])
            plan->planes[c][y * plan->src.width + x] = samples[c];
}

SPATE_EACH_KERNEL(load_pixels, j2k_load_plan, load_pixel)
SPATE_EACH_KERNEL(load_stored, j2k_stored_plan, j2k_load_stored)

spate_status load(spate_context *context, const j2k_load_plan *plan, spate_error *error)
{
    return load_pixels(context, plan, plan->src.width, plan->src.height, error);
}

/* A lane holds two columns of a tile, and its halo, in registers. */
constexpr int TILE_WIDTH = 2 * WARP - 2 * J2K_HALO, TILE_HEIGHT = 16, TILE_WARPS = 4;

template <bool IS_REVERSIBLE>
__global__ void __launch_bounds__(WARP *TILE_WARPS)
    analyse_kernel(const __grid_constant__ j2k_wavelet_plan plan, int tiles_across)
{
    constexpr int ROWS = TILE_HEIGHT + 2 * J2K_HALO - 1, STEPS = IS_REVERSIBLE ? 2 : 4;
    const int tile = blockIdx.x * TILE_WARPS + threadIdx.y, top = tile / tiles_across * TILE_HEIGHT;
    const int offset = 2 * threadIdx.x - J2K_HALO, x = tile % tiles_across * TILE_WIDTH + offset;
    begin_kernel();
    if (top >= plan.height)
        return;

    const float *src = plan.src + blockIdx.y * plan.pitch;
    const int columns[] = {j2k_mirror(x, plan.width), j2k_mirror(x + 1, plan.width)};
    float even[ROWS], odd[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const float *row = src + j2k_mirror(top - J2K_HALO + i, plan.height) * plan.src_stride;
        even[i] = row[columns[0]], odd[i] = row[columns[1]];
    }
#pragma unroll
    for (int step = 0; step < STEPS; step++)
#pragma unroll
        for (int i = step + 1; i < ROWS - 1; i += 2) {
            even[i] = j2k_lift(IS_REVERSIBLE, step, even[i], even[i - 1] + even[i + 1]);
            odd[i] = j2k_lift(IS_REVERSIBLE, step, odd[i], odd[i - 1] + odd[i + 1]);
        }

    float *dst = plan.dst + blockIdx.y * plan.pitch;
#pragma unroll
    for (int i = 0; i < TILE_HEIGHT; i++) {
        float low = even[J2K_HALO + i], high = odd[J2K_HALO + i];
#pragma unroll
        for (int step = 0; step < STEPS; step += 2) {
            high = j2k_lift(IS_REVERSIBLE, step, high, low + __shfl_down_sync(ALL_LANES, low, 1));
            low = j2k_lift(IS_REVERSIBLE, step + 1, low, high + __shfl_up_sync(ALL_LANES, high, 1));
        }
        if (offset < 0 || offset >= TILE_WIDTH || top + i >= plan.height)
            continue;
        float *row = dst + j2k_deinterleave(top + i, plan.height) * plan.width;
        if (x < plan.width)
            row[x / 2] = low;
        if (x + 1 < plan.width)
            row[j2k_deinterleave(x + 1, plan.width)] = high;
    }
}

spate_status analyse(spate_context *context, const j2k_wavelet_plan *plan, spate_error *error)
{
    const int across = spate_divide_up(plan->width, TILE_WIDTH);
    const int tiles = across * spate_divide_up(plan->height, TILE_HEIGHT);
    return launch(context, plan->is_reversible ? analyse_kernel<true> : analyse_kernel<false>,
                  dim3(spate_divide_up(tiles, TILE_WARPS), plan->count), dim3(WARP, TILE_WARPS),
                  error, *plan, across);
}

template <class Number>
__device__ __forceinline__ Number warp_sum(Number value)
{
#pragma unroll
    for (int span = WARP / 2; span; span /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, span);
    return value;
}

/* Of the lanes up to and with this one. */
__device__ __forceinline__ int warp_running_sum(int value)
{
#pragma unroll
    for (int span = 1; span < WARP; span *= 2) {
        const int earlier = __shfl_up_sync(ALL_LANES, value, span);
        value += threadIdx.x >= span ? earlier : 0;
    }
    return value;
}

/* Quantises a block into masks, of which `planes` has 32 rows of `side`, and returns the number
 * of planes. */
__device__ __forceinline__ int slice(j2k_mask *planes, int side, const j2k_frame &frame,
                                     const j2k_block &block)
{
    uint32_t all = 0;
#pragma unroll 1
    for (int square = 0; square < side * side / (32 * 32); square++) {
        const int x = threadIdx.x + (square & 1) * 32, half = square >> 1;
        const int rows = x < block.width ? block.height - 32 * half : 0;
        const float *column = frame.samples + block.first + 32 * half * block.stride + x;
        uint32_t words[32];
#pragma unroll
        for (int y = 0; y < 32; y++)
            all |= words[y] = j2k_quantize(y < rows ? column[y * block.stride] : 0, block.scale);
#pragma unroll
        for (int span = 16; span; span /= 2)
#pragma unroll
            for (int y = 0; y < 32; y++)
                if (!(y & span))
                    j2k_exchange(&words[y], &words[y + span], span);
#pragma unroll
        for (int plane = 0; plane < 32; plane++)
            if (half)
                reinterpret_cast<uint32_t *>(&planes[plane * side + x])[1] = words[plane];
            else
                planes[plane * side + x] = words[plane];
    }
#pragma unroll
    for (int span = WARP / 2; span; span /= 2)
        all |= __shfl_xor_sync(ALL_LANES, all, span);
    __syncwarp();
    return j2k_planes_in(all);
}

__global__ void __launch_bounds__(WARP)
    estimate_kernel(const __grid_constant__ j2k_frame frame, int step, j2k_estimate *estimate)
{
    extern __shared__ j2k_mask masks[];
    begin_kernel();
    const j2k_block block = frame.blocks[blockIdx.x * step];
    j2k_mask significant[2] = {};
    for (int plane = slice(masks, frame.side, frame, block) - 1, known = 0; plane >= 0; plane--) {
        const j2k_mask *bits = masks + (plane + J2K_FRACTION) * frame.side + threadIdx.x;
        significant[0] |= bits[0];
        significant[1] |= frame.side > WARP ? bits[WARP] : 0;
        const int count = warp_sum(j2k_ones(significant[0]) + j2k_ones(significant[1]));
        if (threadIdx.x == 0)
            spate_atomic_add(&estimate->bits[block.component][plane],
                             j2k_estimate_plane(block.width * block.height, known, count - known));
        known = count;
    }
}

spate_status estimate(spate_context *context, const j2k_frame *frame, int step,
                      j2k_estimate *result, spate_error *error)
{
    const Launch shape = {spate_divide_up(frame->block_count, step), WARP,
                          32 * frame->side * sizeof(j2k_mask)};
    return launch(context, estimate_kernel, shape, error, *frame, step, result);
}

/* Symbols are read a word at a time, and the last word of a pass ends with J2K_END_OF_PASS. */
constexpr int WORD = sizeof(uint64_t);

/* Some blocks, and the scratch memory between their two kernels. */
struct Batch {
    int first, count;
    j2k_passes *passes;
    uint8_t *symbols;

    __device__ uint8_t *symbols_of(const j2k_frame &frame, int index) const
    {
        return symbols +
               J2K_SYMBOLS_PER_BYTE * (frame.blocks[index].offset - frame.blocks[first].offset);
    }
};

/* Context modelling by a warp, each of whose lanes has COLUMNS neighbouring columns. */
template <int COLUMNS>
struct Modeller {
    static constexpr int SIDE = COLUMNS * WARP;

    struct Shared {
        j2k_mask planes[32][SIDE];
        /* With an empty column to each side. */
        j2k_mask signs[SIDE + 2], before[SIDE + 2], propagated[SIDE + 2], after[SIDE + 2];
    };

    Shared &shared;
    const j2k_block block;
    uint8_t *next;
    int64_t *gains;
    int below; /* the planes under the one in hand, to the floor's last fraction */
    const int left = COLUMNS * threadIdx.x;
    j2k_column columns[COLUMNS];
    j2k_mask pending[COLUMNS];

    /* Writes the symbols of the pass whose columns have been set. */
    template <int KIND>
    __device__ __forceinline__ void put_pass(const j2k_mask *bits)
    {
        int64_t gain = 0;
        j2k_mask members = 0;
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) {
            gain += j2k_gain(bits + i, SIDE, below, &columns[i], KIND);
            members |= columns[i].members;
        }
#pragma unroll 1
        for (int top = 0; top < block.height; top += 4) {
            if (!__any_sync(ALL_LANES, j2k_stripe(members, top)))
                continue;
            int count = 0;
#pragma unroll
            for (int i = 0; i < COLUMNS; i++)
                count += j2k_count_symbols(&columns[i], top);
            const int end = warp_running_sum(count);
            uint8_t *own = next + (end - count);
#pragma unroll
            for (int i = 0; i < COLUMNS; i++)
                own = j2k_put_symbols(own, &columns[i], KIND, top);
            next += __shfl_sync(ALL_LANES, end, WARP - 1);
        }
        gain = warp_sum(gain);
        const int padding = WORD - reinterpret_cast<uintptr_t>(next) % WORD;
        if (threadIdx.x < padding)
            next[threadIdx.x] = J2K_END_OF_PASS;
        if (threadIdx.x == 0)
            *gains = gain;
        next += padding, gains++;
    }

    template <int KIND>
    __device__ __forceinline__ void significance_pass(const j2k_mask *before, const j2k_mask *after,
                                                      const j2k_mask *bits)
    {
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) {
            columns[i] =
                j2k_significance_column(KIND == J2K_CLEANUP, before + i, after + i,
                                        shared.signs + 1 + left + i, pending[i], block.orientation);
            pending[i] &= ~columns[i].members;
        }
        put_pass<KIND>(bits);
    }

    __device__ __forceinline__ void propagate(const j2k_mask *before, j2k_mask *propagated,
                                              const j2k_mask *bits)
    {
        for (bool has_changed = true; has_changed;) {
            j2k_mask more[COLUMNS], changes = 0;
#pragma unroll
            for (int i = 0; i < COLUMNS; i++) {
                more[i] = j2k_propagate(before + i, propagated + i, bits[i]);
                changes |= more[i] ^ propagated[i];
            }
            has_changed = __any_sync(ALL_LANES, changes != 0);
            __syncwarp();
#pragma unroll
            for (int i = 0; i < COLUMNS; i++)
                propagated[i] = more[i];
            __syncwarp();
        }
    }

    __device__ __forceinline__ void put_plane(int plane, int floor, bool is_first)
    {
        below = plane - floor + J2K_FRACTION;
        const j2k_mask *bits = &shared.planes[plane + J2K_FRACTION][left];
        j2k_mask *before = shared.before + 1 + left, *propagated = shared.propagated + 1 + left;
        j2k_mask *after = shared.after + 1 + left, refined[COLUMNS];
        __syncwarp();
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) {
            refined[i] = before[i];
            before[i] = propagated[i] = after[i];
            after[i] |= bits[i];
            pending[i] = left + i < block.width ? j2k_rows(block.height) & ~before[i] : 0;
        }
        __syncwarp();

        if (!is_first) {
            propagate(before, propagated, bits);
            significance_pass<J2K_PROPAGATION>(before, propagated, bits);
#pragma unroll
            for (int i = 0; i < COLUMNS; i++)
                columns[i] = j2k_refinement_column(propagated + i, before[i], refined[i], bits[i]);
            put_pass<J2K_REFINEMENT>(bits);
        }
        significance_pass<J2K_CLEANUP>(propagated, after, bits);
    }
};

template <int COLUMNS>
__global__ void __launch_bounds__(WARP)
    model_kernel(const __grid_constant__ j2k_frame frame, const Batch batch)
{
    constexpr int SIDE = Modeller<COLUMNS>::SIDE;
    __shared__ typename Modeller<COLUMNS>::Shared shared;
    begin_kernel();
    const int index = batch.first + blockIdx.x;
    j2k_passes *passes = &batch.passes[blockIdx.x];
    Modeller<COLUMNS> self = {shared, frame.blocks[index], batch.symbols_of(frame, index),
                              passes->gains};
    const int planes = slice(shared.planes[0], SIDE, frame, self.block);
    const int floor = frame.floors[self.block.component];
    for (int i = threadIdx.x; i < SIDE + 2; i += WARP) {
        shared.signs[i] = i && i <= SIDE ? shared.planes[J2K_SIGN_PLANE][i - 1] : 0;
        shared.before[i] = shared.propagated[i] = shared.after[i] = 0;
    }
    for (int plane = planes - 1; plane >= floor; plane--)
        self.put_plane(plane, floor, plane == planes - 1);

    __syncwarp();
    int residue = 0;
    for (int x = threadIdx.x; x < SIDE; x += WARP)
        residue += j2k_residue(&shared.planes[floor + J2K_FRACTION][x], SIDE, shared.after[1 + x]);
    residue = warp_sum(residue);
    if (threadIdx.x == 0) {
        passes->planes = planes;
        passes->count = j2k_pass_count(planes, floor);
        passes->residue = residue;
    }
}

__constant__ const uint32_t mq_table[J2K_MQ_PLACES] = J2K_MQ_TABLE;

/* The longest block sets the time, and its warp is faster with few others to wait for. So a warp's
 * blocks lie far apart, and the long ones, which come first, are each in a different warp. */
__global__ void __launch_bounds__(WARP)
    mq_kernel(const __grid_constant__ j2k_frame frame, const Batch batch)
{
    __shared__ uint32_t table[J2K_MQ_PLACES], states[J2K_CONTEXTS][WARP];
    for (int i = threadIdx.x; i < J2K_MQ_PLACES; i += WARP)
        table[i] = mq_table[i];
    for (int i = 0; i < J2K_CONTEXTS; i++)
        states[i][threadIdx.x] = j2k_mq_first_state(mq_table, i);
    __syncthreads();
    begin_kernel();
    const int place = threadIdx.x * gridDim.x + blockIdx.x, index = batch.first + place;
    if (place >= batch.count)
        return;

    j2k_passes *passes = &batch.passes[place];
    const j2k_bytes bytes = j2k_bytes_of(&frame, index);
    const uint64_t *words = reinterpret_cast<const uint64_t *>(batch.symbols_of(frame, index));
    j2k_mq mq = j2k_mq_start(), *end = passes->ends;
    const j2k_mq *last = end + passes->count;
    for (uint64_t ahead = *words; end < last;) {
        const uint64_t word = ahead;
        ahead = *++words;
        const auto state_of = [&](int i) {
            return &states[word >> (8 * i + 1) & 0x7f][threadIdx.x];
        };
        /* Each state is loaded a symbol early, so that the coder does not wait for it. */
        uint32_t state = *state_of(0);
#pragma unroll
        for (int i = 0; i < WORD; i++) {
            const uint32_t *following = state_of(min(i + 1, WORD - 1)), loaded = *following;
            *state_of(i) = state = j2k_mq_code(&mq, table, state, word >> 8 * i);
            state = following == state_of(i) ? state : loaded;
            if (i & 1)
                j2k_mq_put_bytes(&mq, bytes);
        }
        if (word >> 8 * (WORD - 1) == J2K_END_OF_PASS)
            *end++ = mq;
    }
    j2k_truncate(&frame, index, passes);
}

/* Symbols take six times the room of bytes, so a large picture is coded in batches. */
constexpr size_t BATCH_BYTES = (size_t)1 << 27;

spate_status code(spate_context *context, const j2k_frame *frame, spate_error *error)
{
    const j2k_block *blocks = frame->host_blocks;
    for (Batch batch = {}; (batch.first += batch.count) < frame->block_count;) {
        const auto size_of = [&](int count) {
            return blocks[batch.first + count].offset - blocks[batch.first].offset;
        };
        batch.count = frame->block_count - batch.first;
        while (size_of(batch.count) > BATCH_BYTES)
            batch.count /= 2;
        const size_t sizes[] = {batch.count * sizeof(j2k_passes),
                                J2K_SYMBOLS_PER_BYTE * size_of(batch.count)};
        void *parts[2];
        SPATE_TRY(spate_buffer_divide(context, &context->scratch, 2, sizes, parts, error));
        batch.passes = static_cast<j2k_passes *>(parts[0]);
        batch.symbols = static_cast<uint8_t *>(parts[1]);

        SPATE_TRY(launch(context, frame->side == WARP ? model_kernel<1> : model_kernel<2>,
                         batch.count, WARP, error, *frame, batch));
        SPATE_TRY(launch(context, mq_kernel, spate_divide_up(batch.count, WARP), WARP, error,
                         *frame, batch));
    }
    return SPATE_OK;
}

constexpr int PACKET_WARPS = 8;

/* A packet's blocks are cut all at once, and then a thread forms its header for each cut. */
__global__ void __launch_bounds__(WARP *PACKET_WARPS)
    measure_kernel(const __grid_constant__ j2k_measure_plan plan, int cuts)
{
    __shared__ j2k_share shares[J2K_CANDIDATES][J2K_PACKET_BLOCKS + 1];
    begin_kernel();
    const j2k_packet *packet = &plan.frame.packets[blockIdx.x];
    for (int i = threadIdx.x; i < cuts * J2K_PACKET_BLOCKS; i += blockDim.x)
        shares[i % cuts][i / cuts] =
            j2k_cut_block(&plan.frame, packet, i / cuts, &plan.cuts[i % cuts]);
    __syncthreads();
    if (threadIdx.x < cuts)
        j2k_add_packet(&plan, threadIdx.x, blockIdx.x, shares[threadIdx.x]);
}

spate_status measure(spate_context *context, const j2k_measure_plan *plan, int cuts,
                     spate_error *error)
{
    return launch(context, measure_kernel, plan->frame.packet_count, WARP * PACKET_WARPS, error,
                  *plan, cuts);
}

/* One thread writes a packet's header, and then each warp copies some of its blocks. */
__global__ void __launch_bounds__(WARP *PACKET_WARPS)
    write_kernel(const __grid_constant__ j2k_write_plan plan)
{
    __shared__ j2k_share shares[J2K_PACKET_BLOCKS];
    __shared__ uint32_t header_length;
    begin_kernel();
    const j2k_packet *packet = &plan.frame.packets[blockIdx.x];
    uint8_t *next = plan.output + plan.positions[blockIdx.x];
    if (threadIdx.x < J2K_PACKET_BLOCKS)
        shares[threadIdx.x] = j2k_cut_block(&plan.frame, packet, threadIdx.x, &plan.cut);
    __syncthreads();
    if (threadIdx.x == 0)
        header_length = j2k_form_packet(packet, shares, next).header;
    __syncthreads();
    next += header_length;
    for (int place = 0; place < J2K_PACKET_BLOCKS; next += shares[place++].length) {
        if (place % PACKET_WARPS != threadIdx.x / WARP || !shares[place].length)
            continue;
        const uint8_t *bytes = j2k_bytes_of(&plan.frame, j2k_block_at(packet, place)).data;
        for (int i = threadIdx.x % WARP; i < shares[place].length; i += WARP)
            next[i] = bytes[i];
    }
}

spate_status write_packets(spate_context *context, const j2k_write_plan *plan, spate_error *error)
{
    return launch(context, write_kernel, plan->frame.packet_count, WARP * PACKET_WARPS, error,
                  *plan);
}

bool is_pageable(const void *data)
{
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0; /* which it stays for memory that the driver does not know */
    void *results = &type;
    cuPointerGetAttributes(1, &attribute, &results, reinterpret_cast<CUdeviceptr>(data));
    return type == 0;
}

} // namespace

const j2k_kernels SPATE_KERNELS(j2k) = {
    load, load_stored, analyse, estimate, code, measure, write_packets, is_pageable, 5,
};
