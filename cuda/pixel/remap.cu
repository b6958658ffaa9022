/* A thread takes a few pixels of one column. A warp is wide where that keeps its taps in few rows
 * of the source, and otherwise tall. For a quarter turn of small pixels, rows and columns change
 * places until the block's tile is stored, so that both loads and stores run along rows. */
#include "pixel/raw.cuh"
#include "pixel/remap.h"

namespace
{

constexpr int WARPS = 4, ROWS = 16;

__device__ __forceinline__ bool is_inside(const spate_component &src, int taps, int x, int y)
{
    return (unsigned)x < (unsigned)max(src.width - taps + 1, 0) &&
           (unsigned)y < (unsigned)max(src.height - taps + 1, 0);
}

template <class R, int taps, bool is_aligned>
__device__ __forceinline__ spate_samples interpolate_inside(const spate_raw_pair &pair,
                                                            spate_footprint at)
{
    spate_samples pixels[taps * taps];
    UNROLLED(j, taps)
        UNROLLED(i, taps)
            pixels[j * taps + i] =
                R::template load<is_aligned>(R::at(pair.src, at.x, at.y + j) + i * R::size);
    return spate_remap_blend(&pair, R::shape(), taps, pixels, at.fraction);
}

template <class R, int taps>
__device__ __forceinline__ spate_samples interpolate_anywhere(const spate_remap_plan &plan,
                                                              spate_footprint at)
{
    const spate_raw_pair &pair = plan.pair;
    if (spate_remap_is_outside(&plan, taps, at.x, at.y) && !R::is_weighted)
        return pair.outside;
    int columns[taps], rows[taps];
    UNROLLED(i, taps) {
        columns[i] = spate_warp_index(plan.locator.border, at.x + i, pair.src.width);
        rows[i] = spate_warp_index(plan.locator.border, at.y + i, pair.src.height);
    }
    spate_samples pixels[taps * taps];
    UNROLLED(j, taps)
        UNROLLED(i, taps)
            pixels[j * taps + i] =
                (columns[i] | rows[j]) < 0
                    ? pair.outside
                    : R::template load<false>(R::at(pair.src, columns[i], rows[j]));
    return spate_remap_blend(&pair, R::shape(), taps, pixels, at.fraction);
}

/* The places of a thread's pixels, one below another. */
template <int count>
__device__ __forceinline__ void locate(spate_point (&places)[count], const spate_locator &locator,
                                       int x, int y, int step, bool is_turned)
{
    const auto fill = [&](spate_locating kind) {
        UNROLLED(i, count)
            places[i] = spate_locate(&locator, kind, (float)x, (float)y + (float)(i * step));
    };
    if (is_turned)
        UNROLLED(i, count)
            places[i] =
                spate_locate(&locator, SPATE_LOCATE_AFFINE, (float)(y + i * step), (float)x);
    else if (locator.kind == SPATE_LOCATE_AFFINE)
        fill(SPATE_LOCATE_AFFINE);
    else if (locator.kind == SPATE_LOCATE_PERSPECTIVE)
        fill(SPATE_LOCATE_PERSPECTIVE);
    else if (locator.kind == SPATE_LOCATE_LENS)
        fill(SPATE_LOCATE_LENS);
    else
        fill(SPATE_LOCATE_MAP);
}

/* The odd pitch keeps a column in different banks. */
using TurnedTile = uint32_t[WARPS * ROWS][WARP + 1];

template <class R>
__device__ __forceinline__ void store_turned(const spate_component &dst, const TurnedTile &tile,
                                             int left, int top)
{
    __syncthreads();
    UNROLLED(half, WARPS * ROWS / WARP) {
        const int column = half * WARP + threadIdx.x, x = left + column;
        const bool is_whole = __all_sync(ALL_LANES, x < dst.width);
#pragma unroll 4
        for (int row = threadIdx.y; row < min(WARP, dst.height - top); row += WARPS) {
            const spate_samples pixel = spate_raw_unpack({tile[column][row]}, R::shape());
            if (is_whole)
                R::store_together(dst, x, top + row, pixel);
            else if (x < dst.width)
                R::store(dst, x, top + row, pixel);
        }
    }
}

template <class R, int taps, bool is_turned = false>
__global__ void __launch_bounds__(WARP *WARPS)
    remap_kernel(const __grid_constant__ spate_remap_plan plan)
{
    /* So many pixels are tested together, and have their loads in flight together. */
    constexpr int GROUP = taps == 4 ? 2 : 4;
    const spate_raw_pair &pair = plan.pair;
    const int x = blockIdx.x * blockDim.x + threadIdx.x, step = blockDim.y;
    const int width = is_turned ? pair.dst.height : pair.dst.width;
    const int top = tile_row() * step * ROWS;
    const int bottom = min(top + step * ROWS, is_turned ? pair.dst.width : pair.dst.height);
    __shared__ TurnedTile turned;
    const auto store = [&](int y, spate_samples pixel, bool is_together) {
        if constexpr (is_turned)
            turned[y - top][threadIdx.x] = spate_raw_pack(pixel, R::shape()).low;
        else if (is_together)
            R::store_together(pair.dst, x, y, pixel);
        else
            R::store(pair.dst, x, y, pixel);
    };
    begin_component(pair);

#pragma unroll 1
    for (int first = top; first < bottom; first += GROUP * step) {
        const int y = first + threadIdx.y;
        spate_point places[GROUP];
        locate(places, plan.locator, x, y, step, is_turned);
        spate_footprint at[GROUP];
        bool is_plain = x < width && y + (GROUP - 1) * step < bottom;
        UNROLLED(i, GROUP) {
            at[i] = spate_footprint_near(places[i], taps);
            is_plain &= is_inside(pair.src, taps, at[i].x, at[i].y);
        }
        if (__all_sync(ALL_LANES, is_plain)) {
            spate_samples pixels[GROUP];
            with_alignment(R::channels == 4 && pair.src.alignment >= R::size, [&](auto is_aligned) {
                UNROLLED(i, GROUP)
                    pixels[i] = interpolate_inside<R, taps, is_aligned>(pair, at[i]);
            });
            UNROLLED(i, GROUP)
                store(y + i * step, pixels[i], true);
            continue;
        }
#pragma unroll 1
        for (int row = y; row < min(y + GROUP * step, bottom) && x < width; row += step) {
            store(row, interpolate_anywhere<R, taps>(plan, spate_footprint_at(places[0], taps)),
                  false);
            UNROLLED(i, GROUP - 1)
                places[i] = places[i + 1];
        }
    }
    if constexpr (is_turned)
        store_turned<R>(pair.dst, turned, top, blockIdx.x * WARP);
}

spate_status remap(spate_context *context, const spate_remap_plan *plan, spate_error *error)
{
    const spate_component &dst = plan->pair.dst;
    const float slope = plan->locator.kind > SPATE_LOCATE_PERSPECTIVE
                            ? 0
                            : fabsf(plan->locator.first[1][0] / plan->locator.first[2][2]);
    const int across = slope < 0.15f ? WARP : 8, down = WARP * WARPS / across;
    const dim3 grid =
        tile_grid(spate_divide_up(dst.width, across), spate_divide_up(dst.height, down * ROWS));
    return with_raw(plan->pair, [&](auto raw) {
        using R = decltype(raw);
        const int taps = plan->locator.taps;
        if constexpr (R::channels < 4)
            if (plan->locator.kind == SPATE_LOCATE_AFFINE && plan->locator.first[0][0] == 0 &&
                taps < 4)
                return launch(context,
                              taps == 1 ? remap_kernel<R, 1, true> : remap_kernel<R, 2, true>,
                              tile_grid(spate_divide_up(dst.height, WARP),
                                        spate_divide_up(dst.width, WARPS * ROWS)),
                              dim3(WARP, WARPS), error, *plan);
        return launch(context,
                      taps == 1   ? remap_kernel<Raw<R::channels, R::bytes, R::step, false>, 1>
                      : taps == 2 ? remap_kernel<R, 2>
                                  : remap_kernel<R, 4>,
                      grid, dim3(across, down), error, *plan);
    });
}

} // namespace

const spate_remap_kernels SPATE_KERNELS(remap) = {remap};
