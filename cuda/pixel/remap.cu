/* A warp takes a few rows of one segment, in small blocks of pixels whose taps share lines of the
 * cache at any angle. The results pass through shared memory, to be stored by rows. */
#include "core/launch.cuh"
#include "pixel/patch.cuh"
#include "pixel/remap.h"

namespace
{

constexpr int WARPS = 4, COLUMNS = WARP * PATCH_WIDTH, ROWS = 4;

template <int channels, int bytes, int step>
__device__ __noinline__ spate_raw_pixel fetch(const spate_remap_plan &plan, int x, int y)
{
    return spate_remap_fetch(&plan, {channels, bytes, step}, x, y);
}

/* Neighbouring pixels of `size` bytes, from the aligned words that hold them. */
template <int size, int taps>
struct TapRow {
    static constexpr int count = (size * taps + 3) / 4;
    static constexpr int loads = (size * taps + 6) / 4;
    uint32_t words[count + 1];

    __device__ __forceinline__ TapRow(const uint8_t *address)
    {
        const auto *whole = reinterpret_cast<const uint32_t *>((uintptr_t)address & ~3ull);
        __builtin_assume(__isGlobal(whole));
        UNROLLED(i, count + 1)
            words[i] = i < loads ? whole[i] : 0;
        UNROLLED(i, count)
            words[i] = __funnelshift_r(words[i], words[i + 1], 8 * (uint32_t)(uintptr_t)address);
    }

    __device__ __forceinline__ spate_raw_pixel at(int i) const
    {
        const int word = i * size / 4;
        return {__funnelshift_r(words[word], words[word + 1], 8 * i * size), words[word + 1]};
    }
};

template <int channels, int bytes, int step, bool has_alpha, int taps>
__device__ __forceinline__ spate_raw_pixel interpolate(const spate_remap_plan &plan,
                                                       spate_point place)
{
    constexpr int size = channels * step;
    const spate_component &src = plan.src;
    const spate_footprint at = spate_footprint_at(place, taps);
    spate_raw_pixel pixels[taps * taps];
    /* Whole words must not pass the end of a row. */
    if ((unsigned)at.x < (unsigned)max(src.width - taps - 3 / size - 1, 0) &&
        (unsigned)at.y < (unsigned)max(src.height - taps + 1, 0)) {
        UNROLLED(j, taps) {
            const TapRow<size, taps> row(Row(src.data, src.stride, at.y + j) +
                                         (at.x * size + (step > bytes ? src.offset : 0)));
            UNROLLED(i, taps)
                pixels[j * taps + i] = row.at(i);
        }
    } else if (spate_remap_is_outside(&plan, taps, at.x, at.y)) {
        UNROLLED(i, taps * taps)
            pixels[i] = plan.outside;
    } else {
        UNROLLED(i, taps * taps)
            pixels[i] = fetch<channels, bytes, step>(plan, at.x + i % taps, at.y + i / taps);
    }
    return spate_remap_blend(&plan, {channels, bytes, step, has_alpha}, taps, pixels, at.fraction);
}

template <int size>
__device__ __forceinline__ void stage(uint8_t *address, spate_raw_pixel pixel)
{
    if constexpr (size == 8)
        *reinterpret_cast<uint2 *>(address) = {pixel.low, pixel.high};
    else if constexpr (size % 2 == 0)
        *reinterpret_cast<Vector<size> *>(address) = pixel.low;
    else
        UNROLLED(i, size)
            address[i] = pixel.low >> 8 * i;
}

template <int channels, int bytes, int step, bool has_alpha, int taps>
__global__ void __launch_bounds__(WARP *WARPS)
    remap_kernel(const __grid_constant__ spate_remap_plan plan, int across_log2)
{
    constexpr int size = channels * step;
    __shared__ uint4 room[WARPS][ROWS][(COLUMNS + 8) * size / 16 + size % 2];
    const spate_component &dst = plan.dst;
    const int left = blockIdx.x * COLUMNS, top = (tile_row() * WARPS + threadIdx.y) * ROWS;
    begin_kernel();
    if (top >= dst.height)
        return;

    const int across = 1 << across_log2;
    const auto fill = [&](auto kind) {
#pragma unroll 1
        for (int row = threadIdx.x >> across_log2; row < ROWS; row += WARP >> across_log2)
#pragma unroll 1
            for (int column = threadIdx.x & (across - 1); column < COLUMNS; column += across) {
                const int x = left + column, y = top + row;
                const spate_raw_pixel pixel = interpolate<channels, bytes, step, has_alpha, taps>(
                    plan, spate_locate(&plan.locator, kind, x, y));
                if constexpr (step == bytes)
                    stage<size>(reinterpret_cast<uint8_t *>(room[threadIdx.y][row]) + column * size,
                                pixel);
                else if (x < dst.width && y < dst.height) {
                    UNROLLED(c, channels)
                        spate_component_at(&dst, x, y)[c * step] = pixel.low >> 8 * c * step;
                }
            }
    };
    if (plan.locator.kind <= SPATE_LOCATE_PERSPECTIVE)
        fill(SPATE_LOCATE_PERSPECTIVE);
    else
        fill(plan.locator.kind);

    __syncwarp();
    if constexpr (step == bytes)
#pragma unroll 1
        for (int row = 0; row < min(ROWS, dst.height - top); row++) {
            using Part = Vector<Words<size>::vector>;
            constexpr int parts = sizeof(Words<size>) / sizeof(Part);
            Words<size> words;
            UNROLLED(i, parts)
                reinterpret_cast<Part *>(words.at)[i] =
                    reinterpret_cast<const Part *>(room[threadIdx.y][row])[threadIdx.x * parts + i];
            store_words<size>({dst.data, dst.stride, top + row},
                              (left + threadIdx.x * PATCH_WIDTH) * size, dst.width * size, words);
        }
}

template <int channels, int bytes, int step, bool has_alpha>
auto kernel_for(int taps)
{
    return taps == 1   ? remap_kernel<channels, bytes, step, false, 1>
           : taps == 2 ? remap_kernel<channels, bytes, step, has_alpha, 2>
                       : remap_kernel<channels, bytes, step, has_alpha, 4>;
}

spate_status remap(spate_context *context, const spate_remap_plan *plan, spate_error *error)
{
    const dim3 grid = tile_grid(spate_divide_up(plan->dst.width, COLUMNS),
                                spate_divide_up(plan->dst.height, WARPS * ROWS));
    static const int across = getenv("ACROSS") ? atoi(getenv("ACROSS")) : 3;
#define LAUNCH(channels, bytes, step, has_alpha)                                                 \
    if (spate_remap_has_shape(plan, {channels, bytes, step, has_alpha}))                         \
        return launch(context, kernel_for<channels, bytes, step, has_alpha>(plan->locator.taps), \
                      grid, dim3(WARP, WARPS), error, *plan, across);
    SPATE_PIXEL_SHAPES(LAUNCH)
    __builtin_unreachable();
}

} // namespace

const spate_remap_kernels SPATE_KERNELS(remap) = {remap};
