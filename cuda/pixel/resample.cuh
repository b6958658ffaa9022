/* Resizing to RGBA on the GPU: a block for each tile of the output, one segment by four rows. */
#pragma once

#include "pixel/resample_passes.cuh"

constexpr int MOST_HELD_SAMPLES = 1440; /* for 48 KB of shared memory, with a store's */

struct ResampledTile {
    RowList list;
    alignas(16) float channels[4][TILE_ROWS][TILE_COLUMNS];
};

/* For resample_shape(): the most that any component needs. */
static inline int held_samples(const spate_resampling &plan)
{
    int most = 0;
    for (int i = 0; i < plan.count; i++) {
        const int channels = plan.components[i].source.channels;
        most = spate_max(most, channels * channel_pitch(held_pixels(plan.components[i].across,
                                                                    channels, MOST_HELD_SAMPLES)));
    }
    return most;
}

/* The sums wait in the tile between parts, where they take no registers. */
template <int channels>
static __device__ __forceinline__ void
filter_into_tile(ResampledTile &tile, float &total, const spate_resampled &component,
                 spate_taps taps, FilteredPart part, bool is_last)
{
    const auto at = [&](int c, int row) -> float & {
        return tile.channels[component.source.roles[c]][row][thread_in_tile()];
    };
    Column sums[channels];
    UNROLLED(c, channels)
        UNROLLED(row, TILE_ROWS)
            sums[c].at[row] = at(c, row);
    filter_across(sums, total, component.across, taps, part);

    const float per_total = spate_reciprocal(total);
    const Column per_row = tile.list.per_total;
    UNROLLED(row, TILE_ROWS) {
        const float scale = is_last ? spate_mul(per_total, per_row.at[row]) : 1;
        UNROLLED(c, channels)
            at(c, row) = spate_mul(sums[c].at[row], scale);
    }
}

/* Leaves the component's channels in the tile, each thread's in its own column. */
static __device__ __forceinline__ void filter_component(ResampledTile &tile,
                                                        const spate_resampling &plan, int index,
                                                        int held, int left, int top)
{
    const spate_resampled &component = plan.components[index];
    const spate_component &source = component.source;
    const int2 span = source_columns(component.across, plan.place, left);
    const SourceRows rows(component.down, plan.place, top);
    const int channels = source.channels, pitch = channels == 3 ? held / 3 : held >> channels / 2;
    const int most = ((pitch - 2) * 8 + 7) / 9 & ~3; /* the inverse of channel_pitch() */
    float total = 0;
    for (int x = span.x; x < span.y; x += most) {
        const FilteredPart part = {x, min(most, span.y - x), pitch};
        filter_down(part, tile.list, rows, source,
                    {channels, source.bytes, source.step, plan.decoding.is_premultiplied});
        const spate_taps taps = column_taps(component.across, plan.place, left + thread_in_tile());
        const bool is_last = x + most >= span.y;
        if (channels == 1)
            filter_into_tile<1>(tile, total, component, taps, part, is_last);
        else if (channels == 2)
            filter_into_tile<2>(tile, total, component, taps, part, is_last);
        else if (channels == 3)
            filter_into_tile<3>(tile, total, component, taps, part, is_last);
        else
            filter_into_tile<4>(tile, total, component, taps, part, is_last);
    }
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
