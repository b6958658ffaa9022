/* What the filters of layers share. A block copies a tile and its margins to shared memory, has the
 * filter make the result there, and copies that out. So a filter sees neither borders, nor
 * alignment, nor packed 4:2:2. It provides:
 *
 *     Plan, bytes, max_spacing
 *     pitch                              of its Tiling, or 0 if that varies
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

constexpr int TILE_SAMPLES = 256, CHUNK = sizeof(uint4);
/* What every GPU allows a block, less a little for a filter's own tables. */
constexpr int MAX_TILE_MEMORY = 60 << 10;

struct Reach {
    int x, y; /* in pixels of the layer */
    spate_border border;
};

/* How shared memory is laid out: a part for each layer that shares a plane, and then the filter's
 * spare memory. Widths are in bytes. */
struct Tiling {
    int rows, pitch;
    int margin_x, margin_y;
    int out_shift; /* rows from the input to the result, which may overwrite it */
    int spare_size;

    __host__ __device__ int part_size() const
    {
        return (rows + margin_y + max(margin_y, out_shift)) * pitch + CHUNK;
    }

    int size(const spate_filter_layers &layers) const
    {
        return layers.spacing * part_size() + spare_size;
    }
};

struct Tile {
    uint8_t *in, *out, *spare; /* the first two point at the tile's first sample */
    int pitch, rows;           /* the second counts those that are inside the layer */
    int left, top;             /* in bytes, and in rows */
};

static __device__ __forceinline__ int thread_index()
{
    __builtin_assume(threadIdx.x < WARP && threadIdx.y < WARP);
    return threadIdx.y * WARP + threadIdx.x;
}

/* Shares out rows of chunks. A thread has one chunk of every few rows, or has `first` past them. */
struct Share {
    int offset, first, step;

    __device__ __forceinline__ Share(int threads, int width)
    {
        /* Small quotients are quicker in floats. */
        const float per_row = spate_rough_reciprocal(width) * CHUNK;
        step = (threads + 0.5f) * per_row;
        first = (thread_index() + 0.5f) * per_row;
        offset = thread_index() * CHUNK - first * width;
        first = first < step ? first : INT16_MAX;
    }
};

template <class T>
static __device__ __forceinline__ T &as(uint8_t *address)
{
    return *reinterpret_cast<T *>(address);
}

/* The bytes to each side that cover a reach, in whole chunks. */
static __host__ __device__ __forceinline__ int margin_for(const spate_filter_layer &layer,
                                                          int reach, int bytes)
{
    return (reach * layer.channels * bytes + CHUNK - 1) & -CHUNK;
}

static __device__ __forceinline__ uint4 chunk_of(const Words<4> &words, int)
{
    return {words.at[0], words.at[1], words.at[2], words.at[3]};
}

/* Every other byte. */
static __device__ __forceinline__ uint4 chunk_of(const Words<8> &words, int first)
{
    const uint32_t selector = 0x6420 + 0x1111 * first, *w = words.at;
    return {__byte_perm(w[0], w[1], selector), __byte_perm(w[2], w[3], selector),
            __byte_perm(w[4], w[5], selector), __byte_perm(w[6], w[7], selector)};
}

/* Columns outside the layer are left for later. With a spacing of 2, bytes go in turn to the tile
 * and to the part after it. */
template <int bytes, int threads, int spacing>
static __device__ __forceinline__ void request_tile(const Tile &tile,
                                                    const spate_filter_layer &layer, Reach reach,
                                                    int margin, int part_size)
{
    const Share share(threads, TILE_SAMPLES * bytes + 2 * margin);
    const int offset = tile.left + share.offset - margin, step = share.step;
    const int size = layer.width * layer.channels * bytes, end = tile.rows + reach.y;
    uint8_t *column = tile.in + share.offset - margin;
    const bool is_inside = tile.top >= reach.y && tile.top + end <= layer.height;
    const auto source = [&](int y) {
        y += tile.top;
        return Row(layer.src, layer.src_stride,
                   is_inside ? y : spate_border_index(reach.border, y, layer.height));
    };
    /* Several rows are asked for before any is waited for. */
    const auto copy_rows = [&](auto is_aligned) {
        constexpr int batch = 3;
#pragma unroll 1
        for (int y = share.first - reach.y; y < end; y += batch * step) {
            Words<4 * spacing> loaded[batch];
            UNROLLED(i, batch)
                loaded[i] = load_words<4 * spacing, is_aligned>(source(min(y + i * step, end - 1)),
                                                                spacing * offset, spacing * size);
            UNROLLED(i, batch)
                UNROLLED(part, spacing)
                    if (y + i * step < end)
                        as<uint4>(column + (y + i * step) * tile.pitch + part * part_size) =
                            chunk_of(loaded[i], part);
        }
    };

    const unsigned skew = ((uintptr_t)layer.src | layer.src_stride) % CHUNK;
    if (spacing == 1 && skew && skew % 4 == 0) {
        /* A word from each quarter of the row, so that a warp's words are side by side. */
        const int quarter = (TILE_SAMPLES * bytes + 2 * margin) / 4, x = share.offset / 4 - margin;
#pragma unroll 1
        for (int y = share.first - reach.y; y < end; y += step) {
            const uint8_t *row = source(y) + (tile.left + x);
            UNROLLED(i, 4)
                if ((unsigned)(tile.left + x + i * quarter) < (unsigned)size)
                    __pipeline_memcpy_async(tile.in + y * tile.pitch + x + i * quarter,
                                            row + i * quarter, 4);
        }
    } else if ((unsigned)offset >= (unsigned)size) {
        return;
    } else if (skew) {
        copy_rows(std::false_type());
    } else if (spacing == 2) {
        copy_rows(std::true_type());
    } else if (is_inside) {
#pragma unroll 1
        for (int y = share.first - reach.y; y < end; y += step)
            __pipeline_memcpy_async(column + y * tile.pitch,
                                    Row(layer.src, layer.src_stride, tile.top + y) + offset, CHUNK);
    } else {
#pragma unroll 1
        for (int y = share.first - reach.y; y < end; y += step)
            __pipeline_memcpy_async(column + y * tile.pitch, source(y) + offset, CHUNK);
    }
}

/* Fills the columns outside the layer from those inside. */
template <int bytes, int threads>
static __device__ __forceinline__ void fill_border(const Tile &tile,
                                                   const spate_filter_layer &layer, Reach reach)
{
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

/* Calls visit() with each of the thread's chunks of the tile and its margins, as an array of pixels
 * of four samples, and with its row. If that returns true, the chunk has changed. */
template <int bytes, int threads, class Visit>
static __device__ __forceinline__ void visit_pixels(uint8_t *first, const Tile &tile, Reach reach,
                                                    Visit visit)
{
    using Pixel = std::conditional_t<bytes == 1, uint32_t, uint64_t>;
    const int margin = (4 * bytes * reach.x + CHUNK - 1) & -CHUNK;
    const Share share(threads, TILE_SAMPLES * bytes + 2 * margin);
#pragma unroll 2
    for (int y = share.first - reach.y; y < tile.rows + reach.y; y += share.step) {
        uint4 &place = as<uint4>(first + y * tile.pitch + share.offset - margin), chunk = place;
        Pixel pixels[CHUNK / sizeof(Pixel)];
        memcpy(pixels, &chunk, CHUNK);
        if (visit(pixels, y)) {
            memcpy(&chunk, pixels, CHUNK);
            place = chunk;
        }
    }
}

/* Gives transparent pixels one value in even rows and another in odd ones. Returns whether there
 * were any. */
template <int bytes, int threads>
static __device__ __forceinline__ bool replace_transparent(uint8_t *first, const Tile &tile,
                                                           Reach reach, uint64_t alpha_mask,
                                                           uint64_t even, uint64_t odd)
{
    bool has_any = false;
    visit_pixels<bytes, threads>(first, tile, reach, [&](auto &pixels, int y) {
        using Pixel = std::decay_t<decltype(pixels[0])>;
        bool is_visible = true;
        UNROLLED(i, SPATE_COUNT(pixels))
            is_visible &= (pixels[i] & (Pixel)alpha_mask) != 0;
        if (is_visible)
            return false;
        UNROLLED(i, SPATE_COUNT(pixels))
            if (!(pixels[i] & (Pixel)alpha_mask))
                pixels[i] = y & 1 ? odd : even;
        return has_any = true;
    });
    return __syncthreads_or(has_any);
}

template <int bytes, int threads>
static __device__ __forceinline__ void clear_transparent(const Tile &tile,
                                                         const spate_filter_layers &layers)
{
    __syncthreads();
    replace_transparent<bytes, threads>(tile.out, tile, {}, layers.alpha_mask, layers.blank,
                                        layers.blank);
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
    UNROLLED(i, count)
        words.at[i] = __funnelshift_r(whole[i], whole[i + 1], 8 * offset);
    return words;
}

/* Bytes from any place in a row of the result. With a spacing of 2, they come in turn from the tile
 * and from the part after it. */
template <int spacing>
static __device__ __forceinline__ Words<4> result_chunk(uint8_t *row, int offset, int part_size)
{
    if constexpr (spacing == 1)
        return read_shared<4>(row, offset);
    const Words<2> a = read_shared<2>(row + (offset & 1) * part_size, offset >> 1);
    const Words<2> b = read_shared<2>(row + (~offset & 1) * part_size, (offset + 1) >> 1);
    Words<4> words;
    UNROLLED(i, 4)
        words.at[i] = __byte_perm(a.at[i / 2], b.at[i / 2], i % 2 ? 0x7362 : 0x5140);
    return words;
}

/* Writes aligned chunks, and any bytes before and after them singly. */
template <int bytes, int threads, int spacing>
static __device__ __forceinline__ void store_tile(const Tile &tile, const spate_filter_layer &layer,
                                                  int size, int part_size)
{
    constexpr int chunks = TILE_SAMPLES * bytes * spacing / CHUNK, step = threads / chunks;
    const int chunk = thread_index() % chunks, first = thread_index() / chunks;
    uint8_t *row = tile.out + first * tile.pitch;
    uint8_t *address = Row(layer.dst, layer.dst_stride, tile.top + first) + tile.left * spacing;
    if (((uintptr_t)layer.dst | layer.dst_stride | size) % CHUNK == 0) {
#pragma unroll 4
        for (int y = first; y < tile.rows && chunk * CHUNK < size; y += step) {
            write_words<uint4>(address + chunk * CHUNK,
                               result_chunk<spacing>(row, chunk * CHUNK, part_size));
            row += step * tile.pitch, address += step * layer.dst_stride;
        }
        return;
    }
#pragma unroll 1
    for (int y = first; y < tile.rows; y += step) {
        const int head = -(uintptr_t)address % CHUNK, offset = head + chunk * CHUNK;
        if (offset + CHUNK <= size)
            write_words<uint4>(address + offset, result_chunk<spacing>(row, offset, part_size));
        const int whole = max(size - head, 0) & -CHUNK;
#pragma unroll 1
        for (int i = chunk; i < size - whole; i += chunks) {
            const unsigned at = i < head ? i : i + whole;
            address[at] = row[at % spacing * part_size + at / spacing];
        }
        row += step * tile.pitch, address += step * layer.dst_stride;
    }
}

template <class Filter, int spacing>
static __global__ void __launch_bounds__(WARP *Filter::warps, Filter::blocks)
    tile_kernel(const __grid_constant__ spate_filter_layers layers,
                const __grid_constant__ typename Filter::Plan plan, const Tiling tiling)
{
    constexpr int bytes = Filter::bytes, threads = WARP * Filter::warps;
    extern __shared__ uint4 tile_memory[];
    int index = 0, top = tile_row() * tiling.rows;
    for (; index < layers.count && top >= layers.at[index].height; index += spacing)
        top -= (layers.at[index].height + tiling.rows - 1) & -tiling.rows;
    const spate_filter_layer &last = layers.at[min(index + spacing, layers.count) - 1];
    const int left = blockIdx.x * TILE_SAMPLES * bytes;
    const int size = min(last.width * last.channels * bytes - left, TILE_SAMPLES * bytes);
    if (index == layers.count || size <= 0)
        return begin_kernel();

    const int part_size = tiling.part_size(), pitch = Filter::pitch ? Filter::pitch : tiling.pitch;
    const auto part = [&](int which) {
        uint8_t *memory = reinterpret_cast<uint8_t *>(tile_memory);
        uint8_t *in = memory + which * part_size + tiling.margin_y * pitch + tiling.margin_x;
        return Tile{in,    in + tiling.out_shift * pitch,       memory + spacing * part_size,
                    pitch, min(tiling.rows, last.height - top), left,
                    top};
    };
    /* Of a pair, luma reaches as far down as chroma, which has as many samples or one more. */
    const spate_filter_layer &first = layers.at[index];
    const int margin = max(margin_for(first, Filter::reach(plan, first).x, bytes),
                           margin_for(last, Filter::reach(plan, last).x, bytes));
    begin_kernel();
    request_tile<bytes, threads, spacing>(part(0), last, Filter::reach(plan, first), margin,
                                          part_size);
    UNROLLED(i, spacing)
        Filter::prepare(plan, layers.at[index + i]);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();

#pragma unroll 1
    for (int i = index; i < index + spacing; i++) {
        const spate_filter_layer &layer = layers.at[i];
        const Tile tile = part(spacing == 1 ? 0 : layer.first);
        fill_border<bytes, threads>(tile, layer, Filter::reach(plan, layer));
        Filter::run(plan, layers, i, tile);
        __syncthreads();
    }
    const int end = first.width - left;
    if (spacing == 2 && end % 2 && end < TILE_SAMPLES) {
        uint8_t *row = part(first.first).out + thread_index() * pitch;
        if (thread_index() < tiling.rows)
            row[end] = row[end - 1];
        __syncthreads();
    }
    store_tile<bytes, threads, spacing>(part(0), last, spacing * size, part_size);
}

/* The rows of a tile are a power of two. */
template <class Filter>
static spate_status launch_tiles(spate_context *context, const spate_filter_layers &layers,
                                 const typename Filter::Plan &plan, Tiling tiling,
                                 spate_error *error)
{
    int columns = 0, rows = 0;
    for (int i = 0; i < layers.count; i += layers.spacing) {
        const spate_filter_layer &layer = layers.at[i];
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
        UNROLLED(i, parts)
            ranked.at[i] = __byte_perm(words[0], words[1], (i ? 0x2200 : 0x3210) + skew);
        return ranked;
    }

    __device__ __forceinline__ uint32_t word() const
    {
        return bytes == 1 ? __byte_perm(at[parts - 1], at[0], 0x7351) : at[0];
    }
};
