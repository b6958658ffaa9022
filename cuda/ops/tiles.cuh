/* What the filters of layers share. A block copies a tile and its margins to shared memory, has the
 * filter make the result there, and copies that out. So a filter sees neither borders, nor
 * alignment, nor packed 4:2:2. It provides:
 *
 *     Plan, bytes, max_spacing
 *     warps, blocks                      in a block; and that a multiprocessor should hold
 *     Reach reach(plan, layer)           what it reads around a sample
 *     void prepare(plan, layer)          runs while the tile arrives
 *     void run(plan, layers, index, tile)
 */
#pragma once

#include <cuda_pipeline.h>

#include "core/launch.cuh"
#include "ops/filters/layers.h"
#include "pixel/words.cuh"

#define FOR_EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

constexpr int TILE_SAMPLES = 256, CHUNK = sizeof(uint4);
/* What every GPU allows a block, less a little for a filter's own tables. */
constexpr int MAX_TILE_MEMORY = 60 << 10;

struct Reach {
    int x, y; /* in pixels of the layer */
    spate_border border;
};

/* How shared memory is laid out. Widths are in bytes. */
struct Tiling {
    int rows;
    int margin_x, margin_y, pitch;
    int spare_size; /* for the filter */

    /* Padded, so that rows start in different banks. */
    static __host__ __device__ constexpr int out_pitch(int bytes)
    {
        return (TILE_SAMPLES + 32) * bytes;
    }

    __host__ __device__ int in_size() const
    {
        return (rows + 2 * margin_y) * pitch + CHUNK;
    }

    int size(const spate_layers &layers) const
    {
        return in_size() + spare_size + layers.spacing * rows * out_pitch(layers.bytes);
    }
};

struct Tile {
    uint8_t *in, *out, *spare; /* the first two point at the tile's first sample */
    int pitch, rows;           /* of `in`; and those that are inside the layer */
    int left, top;             /* in bytes, and in rows */
};

static __device__ __forceinline__ int thread_index()
{
    return threadIdx.y * WARP + threadIdx.x;
}

template <class T>
static __device__ __forceinline__ T &as(uint8_t *address)
{
    return *reinterpret_cast<T *>(address);
}

/* The bytes to each side that cover a reach, in whole chunks. */
static __host__ __device__ __forceinline__ int margin_for(const spate_layer &layer, int reach,
                                                          int bytes)
{
    return (reach * layer.channels * bytes + CHUNK - 1) & -CHUNK;
}

static __device__ __forceinline__ uint4 every_other_byte(const Words<8> &words, int first)
{
    const uint32_t selector = 0x6420 + 0x1111 * first, *w = words.at;
    return {__byte_perm(w[0], w[1], selector), __byte_perm(w[2], w[3], selector),
            __byte_perm(w[4], w[5], selector), __byte_perm(w[6], w[7], selector)};
}

/* A thread takes one chunk of every few rows. Columns outside the layer are left for later. */
template <int bytes, int threads, int spacing>
static __device__ __forceinline__ void request_tile(const Tile &tile, const spate_layer &layer,
                                                    Reach reach)
{
    const int margin = margin_for(layer, reach.x, bytes);
    const unsigned chunks = (TILE_SAMPLES * bytes + 2 * margin) / CHUNK;
    /* Small quotients are quicker in floats. */
    const float per_chunk = spate_rough_reciprocal(chunks);
    const int step = (threads + 0.5f) * per_chunk, first = (thread_index() + 0.5f) * per_chunk;
    const int x = (thread_index() - first * chunks) * CHUNK - margin, offset = tile.left + x;
    const int size = layer.width * layer.channels * bytes, end = tile.rows + reach.y;
    if (first >= step || (unsigned)offset >= (unsigned)size)
        return;

    const auto source = [&](int y) {
        y += tile.top;
        if ((unsigned)y >= (unsigned)layer.height)
            y = spate_border_index(reach.border, y, layer.height);
        return Row(layer.src, layer.src_stride, y);
    };
    /* Several rows are asked for before any is waited for. */
    const auto copy_rows = [&](auto load) {
        constexpr int batch = 3;
#pragma unroll 1
        for (int y = first - reach.y; y < end; y += batch * step) {
            uint4 loaded[batch];
            FOR_EACH(i, batch)
                loaded[i] = load(source(min(y + i * step, end - 1)));
            FOR_EACH(i, batch)
                if (y + i * step < end)
                    as<uint4>(tile.in + (y + i * step) * tile.pitch + x) = loaded[i];
        }
    };

    const bool is_aligned = ((uintptr_t)layer.src | layer.src_stride) % CHUNK == 0;
    if constexpr (spacing == 2) {
        with_alignment(is_aligned, [&](auto is_known) {
            copy_rows([&](Row row) {
                return every_other_byte(load_words<8, is_known>(row, 2 * offset, 2 * size),
                                        layer.first);
            });
        });
    } else if (is_aligned) {
#pragma unroll 1
        for (int y = first - reach.y; y < end; y += step)
            __pipeline_memcpy_async(tile.in + y * tile.pitch + x, source(y) + offset, CHUNK);
    } else {
        copy_rows([&](Row row) {
            const Words<4> words = load_words<4, false>(row, offset, size);
            return uint4{words.at[0], words.at[1], words.at[2], words.at[3]};
        });
    }
}

/* Waits for the tile, and fills its columns outside the layer from those inside. */
template <int bytes, int threads>
static __device__ __forceinline__ void receive_tile(const Tile &tile, const spate_layer &layer,
                                                    Reach reach)
{
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    const int left = tile.left / bytes, side = reach.x * layer.channels;
    const int before = left == 0 ? side : 0, samples = layer.width * layer.channels;
    const int outside = before + spate_clamp(left + TILE_SAMPLES + side - samples, 0, side);
    if (outside == 0)
        return;

    using Sample = std::conditional_t<bytes == 1, uint8_t, uint16_t>;
    constexpr int across = 8;
    for (int i = thread_index() % across; i < outside; i += across) {
        const int distance = i < before ? i : i - before, pixels = distance / layer.channels;
        const int x = i < before ? pixels - reach.x : layer.width + pixels;
        const int channel = distance - pixels * layer.channels - left;
        const int to = x * layer.channels + channel;
        /* One that would come from beyond the margin is never read. */
        const int from =
            max(spate_border_index(reach.border, x, layer.width) * layer.channels + channel, -side);
#pragma unroll 2
        for (int y = thread_index() / across - reach.y; y < tile.rows + reach.y;
             y += threads / across) {
            Sample *row = &as<Sample>(tile.in + y * tile.pitch);
            row[to] = row[from];
        }
    }
    __syncthreads();
}

/* Gives transparent pixels the values `even` and `odd`, as on a chessboard whose even squares
 * include the first. The rectangle is in whole chunks. */
template <int bytes, int threads>
static __device__ __forceinline__ void replace_transparent(uint8_t *corner, int pitch, int width,
                                                           int rows, uint64_t alpha_mask,
                                                           uint64_t even, uint64_t odd)
{
    using Pixel = std::conditional_t<bytes == 1, uint32_t, uint64_t>;
    constexpr int pixels = CHUNK / sizeof(Pixel);
    const int chunks = width / CHUNK;
    const float per_chunk = spate_rough_reciprocal(chunks);
    const int step = (threads + 0.5f) * per_chunk, first = (thread_index() + 0.5f) * per_chunk;
    corner += (thread_index() - first * chunks) * CHUNK;
    for (int y = first < step ? first : rows; y < rows; y += step) {
        Pixel chunk[pixels];
        const uint4 before = as<uint4>(corner + y * pitch);
        memcpy(chunk, &before, CHUNK);
        bool is_visible = true;
        FOR_EACH(i, pixels)
            is_visible &= (chunk[i] & (Pixel)alpha_mask) != 0;
        if (is_visible)
            continue;
        FOR_EACH(i, pixels)
            if (!(chunk[i] & (Pixel)alpha_mask))
                chunk[i] = (i + y) % 2 ? odd : even;
        uint4 after;
        memcpy(&after, chunk, CHUNK);
        as<uint4>(corner + y * pitch) = after;
    }
    __syncthreads();
}

/* The same for a tile's input, whose first sample is on an even square. */
template <int bytes, int threads>
static __device__ __forceinline__ void hide_transparent(const Tile &tile,
                                                        const spate_layers &layers, Reach reach,
                                                        uint64_t even, uint64_t odd)
{
    const int margin = margin_for(layers.at[0], reach.x, bytes);
    replace_transparent<bytes, threads>(tile.in - reach.y * tile.pitch - margin, tile.pitch,
                                        TILE_SAMPLES * bytes + 2 * margin, tile.rows + 2 * reach.y,
                                        layers.alpha_mask, reach.y % 2 ? odd : even,
                                        reach.y % 2 ? even : odd);
}

template <int bytes, int threads>
static __device__ __forceinline__ void clear_transparent(const Tile &tile,
                                                         const spate_layers &layers)
{
    __syncthreads();
    replace_transparent<bytes, threads>(tile.out, Tiling::out_pitch(bytes), TILE_SAMPLES * bytes,
                                        tile.rows, layers.alpha_mask, layers.blank, layers.blank);
}

/* Sixteen bytes from any place, or fewer if `count` is below 4. */
template <int count>
static __device__ __forceinline__ Words<count> read_shared(uint8_t *row, int offset)
{
    Words<count> words;
    if (offset % (4 * count) == 0) {
        const Vector<4 *count> vector = as<Vector<4 * count>>(row + offset);
        memcpy(&words, &vector, sizeof(words));
        return words;
    }
    const uint32_t *whole = &as<uint32_t>(row + (offset & -4));
    FOR_EACH(i, count)
        words.at[i] = __funnelshift_r(whole[i], whole[i + 1], 8 * offset);
    return words;
}

/* Writes aligned chunks, and the bytes before and after them singly. With a spacing of 2, bytes
 * come in turn from `out` and from the result after it. */
template <int bytes, int threads, int spacing>
static __device__ __forceinline__ void store_tile(const Tile &tile, const spate_layer &layer,
                                                  int size, int result_size)
{
    constexpr int chunks = TILE_SAMPLES * bytes * spacing / CHUNK;
    const int chunk = thread_index() % chunks;
#pragma unroll 2
    for (int y = thread_index() / chunks; y < tile.rows; y += threads / chunks) {
        uint8_t *row = tile.out + y * Tiling::out_pitch(bytes);
        uint8_t *address = Row(layer.dst, layer.dst_stride, tile.top + y) + tile.left * spacing;
        const int head = -(uintptr_t)address % CHUNK, offset = head + chunk * CHUNK;
        if (offset + CHUNK <= size) {
            Words<4> words;
            if constexpr (spacing == 1) {
                words = read_shared<4>(row, offset);
            } else {
                const Words<2> a = read_shared<2>(row + offset % 2 * result_size, offset / 2);
                const Words<2> b =
                    read_shared<2>(row + (offset + 1) % 2 * result_size, (offset + 1) / 2);
                FOR_EACH(i, 4)
                    words.at[i] = __byte_perm(a.at[i / 2], b.at[i / 2], i % 2 ? 0x7362 : 0x5140);
            }
            write_words<uint4>(address + offset, words);
        }
        if ((head | size) % CHUNK == 0)
            continue;
        const int whole = max(size - head, 0) & -CHUNK;
#pragma unroll 1
        for (int i = chunk; i < size - whole; i += chunks) {
            const int at = i < head ? i : i + whole;
            address[at] = row[at % spacing * result_size + at / spacing];
        }
    }
}

template <class Filter, int spacing>
static __global__ void __launch_bounds__(WARP *Filter::warps, Filter::blocks)
    tile_kernel(const __grid_constant__ spate_layers layers,
                const __grid_constant__ typename Filter::Plan plan, const Tiling tiling)
{
    constexpr int bytes = Filter::bytes, threads = WARP * Filter::warps;
    extern __shared__ uint4 tile_memory[];
    int index = 0, top = tile_row() * tiling.rows;
    for (; index < layers.count && top >= layers.at[index].height; index += spacing)
        top -= (layers.at[index].height + tiling.rows - 1) & -tiling.rows;
    const spate_layer &last = layers.at[min(index + spacing, layers.count) - 1];
    const int left = blockIdx.x * TILE_SAMPLES * bytes;
    const int size = min(last.width * last.channels * bytes - left, TILE_SAMPLES * bytes);
    begin_kernel();
    if (index == layers.count || size <= 0)
        return;

    uint8_t *memory = reinterpret_cast<uint8_t *>(tile_memory);
    uint8_t *results = memory + tiling.in_size() + tiling.spare_size;
    const int result_size = tiling.rows * Tiling::out_pitch(bytes);
    Tile tile = {memory + tiling.margin_y * tiling.pitch + tiling.margin_x,
                 results,
                 memory + tiling.in_size(),
                 tiling.pitch,
                 min(tiling.rows, last.height - top),
                 left,
                 top};
#pragma unroll 1
    for (int i = index; i < index + spacing; i++) {
        const spate_layer &layer = layers.at[i];
        const Reach reach = Filter::reach(plan, layer);
        tile.out = results + layer.first * result_size;
        request_tile<bytes, threads, spacing>(tile, layer, reach);
        Filter::prepare(plan, layer);
        receive_tile<bytes, threads>(tile, layer, reach);
        Filter::run(plan, layers, i, tile);
        __syncthreads();
        const int end = layer.width - left;
        if (spacing == 2 && spate_layer_repeats_last(&layers, &layer) && end < TILE_SAMPLES &&
            thread_index() < tile.rows) {
            uint8_t *row = tile.out + thread_index() * Tiling::out_pitch(bytes);
            row[end] = row[end - 1];
        }
    }
    tile.out = results;
    store_tile<bytes, threads, spacing>(tile, last, spacing * size, result_size);
}

/* The rows of a tile are a power of two. */
template <class Filter>
static spate_status launch_tiles(spate_context *context, const spate_layers &layers,
                                 const typename Filter::Plan &plan, Tiling tiling,
                                 spate_error *error)
{
    int columns = 0, rows = 0;
    for (int i = 0; i < layers.count; i += layers.spacing) {
        const spate_layer &layer = layers.at[i];
        columns = spate_max(columns, spate_divide_up(layer.width * layer.channels, TILE_SAMPLES));
        rows += spate_divide_up(layer.height, tiling.rows);
    }
    const auto kernel =
        layers.spacing == 1 ? tile_kernel<Filter, 1> : tile_kernel<Filter, Filter::max_spacing>;
    /* If this fails, so does the launch. */
    if (tiling.size(layers) > 40 << 10)
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, MAX_TILE_MEMORY);
    const Launch shape = {tile_grid(columns, rows), dim3(WARP, Filter::warps),
                          (size_t)tiling.size(layers)};
    return launch(context, kernel, shape, error, layers, plan, tiling);
}

/* A word of samples, as pairs of 16 bits that compare in one instruction. A byte lies at the top of
 * its 16, and whatever is below it cannot change which is the greater. */
template <int bytes>
struct Ranked {
    static constexpr int parts = bytes == 1 ? 2 : 1;
    uint32_t at[parts];

    static __device__ __forceinline__ Ranked of(uint32_t word)
    {
        if constexpr (bytes == 1)
            return {word, word << 8};
        else
            return {word};
    }

    /* The word that starts `offset` bytes from an aligned place. */
    static __device__ __forceinline__ Ranked near(uint8_t *place, int offset)
    {
        const uint32_t *words = &as<uint32_t>(place + (offset & -4)), skew = 0x1111 * (offset & 3);
        Ranked ranked;
        FOR_EACH(i, parts)
            ranked.at[i] = __byte_perm(words[0], words[1], (i ? 0x2200 : 0x3210) + skew);
        return ranked;
    }

    __device__ __forceinline__ uint32_t word() const
    {
        return bytes == 1 ? __byte_perm(at[parts - 1], at[0], 0x7351) : at[0];
    }
};
