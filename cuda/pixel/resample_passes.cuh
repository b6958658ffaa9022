/* The two passes of pixel/resample.h, for a block that makes a tile of four rows.
 *
 * Threads first filter the source's columns, four samples each, to all four rows at once, so that a
 * sample is loaded and converted once for four sums. Then each filters along those rows to one
 * column of the output. Weights are computed where they are used, so there is no table. */
#pragma once

#include "core/launch.cuh"
#include "pixel/patch.cuh"
#include "pixel/resample.h"

constexpr int TILE_COLUMNS = WARP * PATCH_WIDTH, TILE_ROWS = 4;
constexpr int RESAMPLE_WARPS = TILE_COLUMNS / WARP;

/* Source rows whose weights are held at once, and those that are loaded together. */
constexpr int HELD_ROWS = 96, ROWS_IN_FLIGHT = 6;

/* A value for each row of the tile. */
struct alignas(16) Column {
    float at[TILE_ROWS];

    __device__ __forceinline__ void add(const Column &column, float factor)
    {
        UNROLLED(row, TILE_ROWS)
            at[row] = fmaf(column.at[row], factor, at[row]);
    }
};

struct RowList {
    Column weights[HELD_ROWS], per_total;
    int rows[HELD_ROWS];
};

/* Filtered samples are held by channel. A gap after every eighth pixel spreads the usual strides
 * over the banks. */
SPATE_INLINE int padded_index(int pixel)
{
    return pixel + (pixel >> 3);
}

SPATE_INLINE int channel_pitch(int held_pixels)
{
    return padded_index(held_pixels) + 2;
}

/* How many filtered pixels of a row the block holds at once: all that the tile needs, if they fit.
 * They start and end on multiples of four. */
static inline int held_pixels(const spate_axis &across, int channels, int most_samples)
{
    return spate_min(spate_axis_span(&across, TILE_COLUMNS) + 6, most_samples / channels) & ~3;
}

static inline Launch resample_shape(dim3 grid, int held_columns)
{
    return {grid, dim3(WARP, RESAMPLE_WARPS), held_columns * sizeof(Column)};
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

    __device__ __forceinline__ SourceRows(const spate_axis &down, const spate_window &place,
                                          int top)
        : axis(down), own(spate_axis_taps(&down, spate_clamp(top + threadIdx.x % TILE_ROWS, place.y,
                                                             place.y + place.height - 1)))
    {
        first = __shfl_sync(ALL_LANES, own.begin, 0);
        count = __shfl_sync(ALL_LANES, own.end, TILE_ROWS - 1) - first;
        has_gaps = count > TILE_ROWS * axis.taps;
        count = min(count, TILE_ROWS * axis.taps);
    }

    /* Fills the list from entry `start` on, to a whole number of flights. */
    __device__ __forceinline__ void fill(RowList &list, int start) const
    {
        const int row = threadIdx.x % TILE_ROWS;
        const int end = min(count - start + ROWS_IN_FLIGHT - 1, HELD_ROWS);
#pragma unroll 1
        for (int i = thread_in_tile() / TILE_ROWS; i < end; i += TILE_COLUMNS / TILE_ROWS) {
            const int y = has_gaps ? own.begin + (start + i) / TILE_ROWS : first + start + i;
            const bool is_mine = i % TILE_ROWS == row;
            const float weight =
                spate_axis_weight(&axis, axis.weights, (float)(y - own.begin) - own.center);
            list.weights[i].at[row] = (is_mine || !has_gaps) && y >= own.begin && y < own.end
                                          ? weight * SPATE_SAMPLE_LIFT
                                          : 0;
            if (is_mine)
                list.rows[i] = min(y, axis.last);
        }
    }
};

/* Adds `entries` of the listed rows to the sums of four samples, which take `words`. */
template <int words, bool is_aligned, bool is_weighted>
static __device__ __forceinline__ void add_rows(Column (&sums)[4], const RowList &list, int entries,
                                                const spate_component &source, int sample)
{
    const int size = source.width * source.channels * source.step;
    const uint32_t lowest = source.bytes == 2 ? 0x4410 : 0x4440 + source.offset;
    const uint32_t upper = lowest + (source.bytes == 2 ? 0x22 : 2);
    const bool leads_with_alpha = words == 1 && source.roles[0] == 3;
    const uint8_t *first = source.data + sample * words;
#pragma unroll 1
    for (int start = 0; start < entries; start += ROWS_IN_FLIGHT) {
        Words<words> loaded[ROWS_IN_FLIGHT];
        UNROLLED(i, ROWS_IN_FLIGHT) {
            const int y = list.rows[start + i];
            loaded[i] = is_aligned
                            ? load_words<words, true>({first, source.stride, y}, 0, 4 * words)
                            : load_words<words, false>({source.data, source.stride, y},
                                                       sample * words, size);
        }
        UNROLLED(i, ROWS_IN_FLIGHT) {
            float values[4];
            UNROLLED(j, 4)
                values[j] = spate_sample_float(__byte_perm(loaded[i].at[j * words / 4], 0,
                                                           words == 1 ? 0x4440 + j
                                                           : j % 2    ? upper
                                                                      : lowest));
            if constexpr (is_weighted) {
                const float alpha = (int)__float_as_uint(leads_with_alpha ? values[0] : values[3]);
                UNROLLED(j, 4)
                    if (j != (leads_with_alpha ? 0 : 3))
                        values[j] = spate_mul(values[j], alpha);
            }
            const Column weights = list.weights[start + i];
            UNROLLED(j, 4)
                sums[j].add(weights, values[j]);
        }
    }
}

/* Some neighbouring pixels of the filtered rows: all that the tile draws on, or the next part. */
struct FilteredPart {
    int left, count, pitch;

    static __device__ __forceinline__ Column *samples()
    {
        extern __shared__ Column filtered[];
        return filtered;
    }
};

/* Fills the part, and leaves the reciprocal of each row's weights in the list. */
static __device__ __forceinline__ void filter_down(FilteredPart part, RowList &list,
                                                   const SourceRows &rows,
                                                   const spate_component &source,
                                                   spate_raw_shape shape)
{
    const int count = part.count * shape.channels, first = part.left * shape.channels;
    const bool sums_weights =
        thread_in_tile() >= TILE_COLUMNS - TILE_ROWS; /* the likeliest to idle */
#pragma unroll 1
    for (int done = 0; done < count; done += 4 * TILE_COLUMNS) {
        const int sample = done + 4 * thread_in_tile();
        Column sums[4] = {};
        float total = 0;
#pragma unroll 1
        for (int start = 0; start < rows.count; start += HELD_ROWS) {
            const int entries = min(rows.count - start, HELD_ROWS);
            if (done == 0 || rows.count > HELD_ROWS) {
                __syncthreads();
                rows.fill(list, start);
                __syncthreads();
            }
            const auto add = [&](auto known) {
                constexpr int words = known.value;
                with_alignment(source.alignment >= 4 * words, [&](auto is_aligned) {
                    if (shape.is_weighted)
                        add_rows<words, is_aligned, true>(sums, list, entries, source,
                                                          first + sample);
                    else
                        add_rows<words, is_aligned, false>(sums, list, entries, source,
                                                           first + sample);
                });
            };
            if (sample < count && shape.step == 1)
                add(std::integral_constant<int, 1>());
            else if (sample < count)
                add(std::integral_constant<int, 2>());
            if (done == 0 && sums_weights)
#pragma unroll 1
                for (int i = 0; i < entries; i += ROWS_IN_FLIGHT)
                    UNROLLED(j, ROWS_IN_FLIGHT)
                        total += list.weights[i + j].at[threadIdx.x % TILE_ROWS];
        }
        if (done == 0 && sums_weights)
            list.per_total.at[threadIdx.x % TILE_ROWS] =
                spate_reciprocal(total * (1 / SPATE_SAMPLE_LIFT)) * SPATE_SAMPLE_DROP;
        if (sample < count)
            UNROLLED(j, 4) {
                const unsigned index = sample + j;
                const int pixel = shape.channels == 3 ? index / 3 : index >> shape.channels / 2;
                part.samples()[(index - pixel * shape.channels) * part.pitch +
                               padded_index(pixel)] = sums[j];
            }
    }
    __syncthreads();
}

template <int channels, spate_weights weights>
static __device__ __forceinline__ void add_taps(Column (&sums)[channels], float &total,
                                                const spate_axis &axis, spate_taps taps,
                                                FilteredPart part)
{
    const int begin = max(taps.begin - part.left, 0), end = min(taps.end - part.left, part.count);
    float place = (float)(begin + part.left - taps.begin);
#pragma unroll 2
    for (int pixel = begin; pixel < end; pixel++) {
        const float weight = spate_axis_weight(&axis, weights, place++ - taps.center);
        total += weight;
        UNROLLED(c, channels)
            sums[c].add((part.samples() + c * part.pitch)[padded_index(pixel)], weight);
    }
}

/* Adds the taps that are in the part to the sums of one column of the output. */
template <int channels>
static __device__ __forceinline__ void filter_across(Column (&sums)[channels], float &total,
                                                     const spate_axis &axis, spate_taps taps,
                                                     FilteredPart part)
{
    if (axis.weights == SPATE_WEIGHTS_LANCZOS)
        add_taps<channels, SPATE_WEIGHTS_LANCZOS>(sums, total, axis, taps, part);
    else if (axis.weights == SPATE_WEIGHTS_CUBIC)
        add_taps<channels, SPATE_WEIGHTS_CUBIC>(sums, total, axis, taps, part);
    else
        add_taps<channels, SPATE_WEIGHTS_TRAPEZOID>(sums, total, axis, taps, part);
}

/* Of a column of the output. One outside the place has the nearest's. */
static __device__ __forceinline__ spate_taps column_taps(const spate_axis &across,
                                                         const spate_window &place, int x)
{
    return spate_axis_taps(&across, spate_clamp(x, place.x, place.x + place.width - 1));
}

/* The source's columns that the tile at `left` draws on, from a multiple of four. */
static __device__ __forceinline__ int2 source_columns(const spate_axis &across,
                                                      const spate_window &place, int left)
{
    const spate_taps ends = column_taps(across, place, left + threadIdx.x % 2 * (TILE_COLUMNS - 1));
    return {__shfl_sync(ALL_LANES, ends.begin, 0) & ~3, __shfl_sync(ALL_LANES, ends.end, 1)};
}
