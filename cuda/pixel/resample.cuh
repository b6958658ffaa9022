/* The GPU's half of pixel/resample.h: a block for each tile of the output, one segment by four
 * rows.
 *
 * Threads first filter the source's columns, four samples each, to all four rows at once, so that a
 * sample is loaded and converted once for four sums. Then each filters along those rows to one
 * column of the output. Weights are computed where they are used, so there is no table. */
#pragma once

#include "core/launch.cuh"
#include "pixel/patch.cuh"
#include "pixel/resample.h"
#include "pixel/samples.h"

constexpr int TILE_COLUMNS = WARP * PATCH_WIDTH, TILE_ROWS = 4;
constexpr int RESAMPLE_WARPS = TILE_COLUMNS / WARP;

/* Source rows whose weights are held at once, and those that are loaded together. */
constexpr int HELD_ROWS = 192, ROWS_IN_FLIGHT = 6;
constexpr int MOST_HELD_SAMPLES = 1792;

/* A value for each row of the tile. */
struct alignas(16) Column {
    float at[TILE_ROWS];

    __device__ __forceinline__ void add(const Column &column, float factor)
    {
        UNROLLED(row, TILE_ROWS)
            at[row] = fmaf(column.at[row], factor, at[row]);
    }
};

struct ResampledTile {
    Column weights[HELD_ROWS], per_total;
    int rows[HELD_ROWS];
    alignas(16) float channels[4][TILE_ROWS][TILE_COLUMNS];
};

/* A gap after every eighth spreads the usual strides over the banks. */
SPATE_INLINE int padded_index(int sample)
{
    return sample + (sample >> 3);
}

/* How many filtered samples of a row the block holds at once: all that the tile needs, if they
 * fit. */
static inline int held_samples(const spate_resampling &plan)
{
    int most = 0;
    for (int i = 0; i < plan.count; i++) {
        const spate_resampled &each = plan.components[i];
        /* They start and end on multiples of four pixels. */
        const int pixels = spate_axis_span(&each.across, TILE_COLUMNS) + 6;
        most = spate_max(most, pixels * each.source.channels);
    }
    return spate_min(most, MOST_HELD_SAMPLES);
}

static inline Launch resample_shape(dim3 grid, int held)
{
    return {grid, dim3(WARP, RESAMPLE_WARPS), (padded_index(held) + 1) * sizeof(Column)};
}

static __device__ __forceinline__ int thread_in_tile()
{
    return threadIdx.y * WARP + threadIdx.x;
}

/* The source rows that a tile draws on. Thread i weighs them for the tile's row i % 4. */
struct SourceRows {
    const spate_axis &axis;
    spate_taps own;
    int first, count;
    bool has_gaps; /* then entry i is a tap of the tile's row i % 4 alone */

    __device__ __forceinline__ SourceRows(const spate_axis &down, int y)
        : axis(down), own(spate_axis_taps(&down, y))
    {
        first = __shfl_sync(ALL_LANES, own.begin, 0);
        count = __shfl_sync(ALL_LANES, own.end, TILE_ROWS - 1) - first;
        has_gaps = count > TILE_ROWS * axis.taps;
        count = min(count, TILE_ROWS * axis.taps);
    }

    /* Fills the tile's list from entry `start` on, to a whole number of flights. */
    __device__ __forceinline__ void list(ResampledTile &tile, int start) const
    {
        const int row = threadIdx.x % TILE_ROWS;
        const int end = min(count - start + ROWS_IN_FLIGHT - 1, HELD_ROWS);
        for (int i = thread_in_tile() / TILE_ROWS; i < end; i += TILE_COLUMNS / TILE_ROWS) {
            const int entry = start + i;
            const int y = has_gaps ? own.begin + entry / TILE_ROWS : first + entry;
            const bool is_mine = !has_gaps || entry % TILE_ROWS == row;
            const float weight =
                spate_axis_weight(&axis, axis.weights, (float)(y - own.begin) - own.center);
            tile.weights[i].at[row] =
                is_mine && y >= own.begin && y < own.end ? weight * SPATE_SAMPLE_LIFT : 0;
            if (entry % TILE_ROWS == row)
                tile.rows[i] = min(y, axis.last);
        }
    }
};

/* Adds `entries` of the listed rows to the sums of four samples, which take `words`. */
template <int words, bool is_aligned, bool is_premultiplied>
static __device__ __forceinline__ void add_rows(Column (&sums)[4], const ResampledTile &tile,
                                                int entries, const spate_component &source,
                                                int sample)
{
    const int size = source.width * source.channels * source.step;
    const uint32_t lowest = source.bytes == 2 ? 0x4410 : 0x4440 + source.offset;
    const uint32_t upper = lowest + (source.bytes == 2 ? 0x22 : 2);
    const bool leads_with_alpha = source.roles[0] == 3;
#pragma unroll 1
    for (int start = 0; start < entries; start += ROWS_IN_FLIGHT) {
        Words<words> loaded[ROWS_IN_FLIGHT];
        UNROLLED(i, ROWS_IN_FLIGHT)
            loaded[i] = load_words<words, is_aligned>(
                {source.data, source.stride, tile.rows[start + i]}, sample * words, size);
        UNROLLED(i, ROWS_IN_FLIGHT) {
            float values[4];
            UNROLLED(j, 4)
                values[j] = spate_sample_float(__byte_perm(loaded[i].at[j * words / 4], 0,
                                                           words == 1 ? 0x4440 + j
                                                           : j % 2    ? upper
                                                                      : lowest));
            if constexpr (is_premultiplied) {
                const uint32_t bits = __float_as_uint(leads_with_alpha ? values[0] : values[3]);
                const float alpha = __uint_as_float(bits | 0x4b000000) - 0x1p23f;
                UNROLLED(j, 4)
                    if (j != (leads_with_alpha ? 0 : 3))
                        values[j] = spate_mul(values[j], alpha);
            }
            const Column weights = tile.weights[start + i];
            UNROLLED(j, 4)
                sums[j].add(weights, values[j]);
        }
    }
}

/* Filters `count` samples from `first` on down the source's columns. Leaves the reciprocal of each
 * row's weights in the tile. */
static __device__ __forceinline__ void filter_down(Column *filtered, ResampledTile &tile,
                                                   const spate_component &source,
                                                   const SourceRows &rows, int first, int count,
                                                   bool is_premultiplied)
{
    for (int done = 0; done < count; done += 4 * TILE_COLUMNS) {
        const int sample = done + 4 * thread_in_tile();
        Column sums[4] = {};
        float total = 0;
        for (int start = 0; start < rows.count; start += HELD_ROWS) {
            const int entries = min(rows.count - start, HELD_ROWS);
            if (done == 0 || rows.count > HELD_ROWS) {
                __syncthreads();
                rows.list(tile, start);
                __syncthreads();
            }
            const auto add = [&](auto known) {
                constexpr int words = known.value;
                with_alignment(source.alignment >= 4 * words, [&](auto is_aligned) {
                    if (is_premultiplied)
                        add_rows<words, is_aligned, true>(sums, tile, entries, source,
                                                          first + sample);
                    else
                        add_rows<words, is_aligned, false>(sums, tile, entries, source,
                                                           first + sample);
                });
            };
            if (sample < count && source.step == 1)
                add(std::integral_constant<int, 1>());
            else if (sample < count)
                add(std::integral_constant<int, 2>());
            /* The last threads are the likeliest to have no samples. */
            if (done == 0 && thread_in_tile() >= TILE_COLUMNS - TILE_ROWS)
                for (int i = 0; i < entries; i++)
                    total += tile.weights[i].at[threadIdx.x % TILE_ROWS];
        }
        if (done == 0 && thread_in_tile() >= TILE_COLUMNS - TILE_ROWS)
            tile.per_total.at[threadIdx.x % TILE_ROWS] =
                spate_reciprocal(total * (1 / SPATE_SAMPLE_LIFT)) * SPATE_SAMPLE_DROP;
        if (sample < count)
            UNROLLED(j, 4)
                filtered[padded_index(sample) + j] = sums[j];
    }
    __syncthreads();
}

/* Adds the taps that are among the `count` filtered pixels from `left` on. */
template <int channels, spate_weights weights>
static __device__ __forceinline__ void add_taps(Column (&sums)[4], float &total,
                                                const Column *filtered, const spate_axis &axis,
                                                spate_taps taps, int left, int count)
{
    const int begin = max(taps.begin, left), end = min(taps.end, left + count);
    float place = (float)(begin - taps.begin);
#pragma unroll 2
    for (int sample = (begin - left) * channels; sample < (end - left) * channels;
         sample += channels) {
        const float weight = spate_axis_weight(&axis, weights, place++ - taps.center);
        total += weight;
        UNROLLED(c, channels)
            sums[c].add(channels == 3 ? filtered[padded_index(sample + c)]
                                      : filtered[padded_index(sample) + c],
                        weight);
    }
}

template <int channels, class... Arguments>
static __device__ __forceinline__ void filter_across(spate_weights weights, Arguments &...arguments)
{
    if (weights == SPATE_WEIGHTS_LANCZOS)
        add_taps<channels, SPATE_WEIGHTS_LANCZOS>(arguments...);
    else if (weights == SPATE_WEIGHTS_CUBIC)
        add_taps<channels, SPATE_WEIGHTS_CUBIC>(arguments...);
    else
        add_taps<channels, SPATE_WEIGHTS_TRAPEZOID>(arguments...);
}

/* Leaves the component's channels in the tile, each thread's in its own column. */
static __device__ __forceinline__ void filter_component(ResampledTile &tile,
                                                        const spate_resampling &plan, int index,
                                                        int held, int left, int top)
{
    extern __shared__ Column filtered[];
    const spate_resampled &component = plan.components[index];
    const spate_axis &across = component.across;
    const spate_window &place = plan.place;
    const auto taps_at = [&](int column) {
        return spate_axis_taps(&across,
                               spate_clamp(left + column, place.x, place.x + place.width - 1));
    };
    const spate_taps taps = taps_at(thread_in_tile());
    const spate_taps ends = taps_at(threadIdx.x % 2 * (TILE_COLUMNS - 1));
    const int begin = __shfl_sync(ALL_LANES, ends.begin, 0) & ~3;
    const int end = __shfl_sync(ALL_LANES, ends.end, 1);
    const SourceRows rows(component.down, spate_clamp(top + threadIdx.x % TILE_ROWS, place.y,
                                                      place.y + place.height - 1));

    const int channels = component.source.channels;
    const int most = (channels == 3 ? held / 3 : held >> channels / 2) & ~3;
    Column sums[4] = {};
    float total = 0;
    for (int x = begin; x < end; x += most) {
        const int count = min(most, end - x);
        filter_down(filtered, tile, component.source, rows, x * channels, count * channels,
                    plan.decoding.is_premultiplied);
        const Column *columns = filtered;
        if (channels == 1)
            filter_across<1>(across.weights, sums, total, columns, across, taps, x, count);
        else if (channels == 2)
            filter_across<2>(across.weights, sums, total, columns, across, taps, x, count);
        else if (channels == 3)
            filter_across<3>(across.weights, sums, total, columns, across, taps, x, count);
        else
            filter_across<4>(across.weights, sums, total, columns, across, taps, x, count);
    }

    const float per_total = spate_reciprocal(total);
    const Column per_row = tile.per_total;
    UNROLLED(c, 4)
        if (c < channels)
            UNROLLED(row, TILE_ROWS)
                tile.channels[component.source.roles[c]][row][thread_in_tile()] =
                    spate_mul(sums[c].at[row], spate_mul(per_total, per_row.at[row]));
}

/* A whole block of resample_shape() calls this for the tile at `left` and `top`. Two of its warps
 * then call store(x, y, patch), each for a row of patches. Those may be outside the output. */
template <class Store>
static __device__ __forceinline__ void resample_tile(const spate_resampling &plan, int held,
                                                     int left, int top, Store store)
{
    __shared__ ResampledTile tile;
    const spate_window &place = plan.place;
    const int column = thread_in_tile();
    UNROLLED(c, 4)
        UNROLLED(row, TILE_ROWS)
            tile.channels[c][row][column] = 0;
    if (spate_window_meets(&place, left, top, TILE_COLUMNS, TILE_ROWS))
#pragma unroll 1
        for (int i = 0; i < plan.count; i++)
            filter_component(tile, plan, i, held, left, top);

#pragma unroll 1
    for (int row = 0; row < TILE_ROWS; row++) {
        const auto at = [&](int c) -> float & { return tile.channels[c][row][column]; };
        spate_rgba pixel = spate_decode_samples(&plan.decoding, {{at(0), at(1), at(2)}, at(3)});
        pixel = spate_window_has(&place, left + column, top + row)
                    ? spate_recolor_stage(&plan.recolor, &pixel, 0, 0)
                    : plan.recolor.background;
        at(0) = pixel.rgb.r, at(1) = pixel.rgb.g, at(2) = pixel.rgb.b, at(3) = pixel.alpha;
    }
    __syncthreads();

    const int x = threadIdx.x * PATCH_WIDTH, y = threadIdx.y * PATCH_HEIGHT;
    if (y >= TILE_ROWS)
        return;
    Patch patch;
    UNROLLED(row, PATCH_HEIGHT) {
        Column of[4]; /* here, a row of the patch */
        UNROLLED(c, 4)
            of[c] = *reinterpret_cast<const Column *>(&tile.channels[c][y + row][x]);
        UNROLLED(i, PATCH_WIDTH)
            patch.at[row][i] = {{of[0].at[i], of[1].at[i], of[2].at[i]}, of[3].at[i]};
    }
    store(left + x, top + y, patch);
}
