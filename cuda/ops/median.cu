#include "ops/blur/median.h"
#include "ops/tiles.cuh"

using lanes = uint32_t;

static __device__ __forceinline__ lanes lanes_pick(lanes a, lanes b, int, bool is_max)
{
    return is_max ? __vmaxu2(a, b) : __vminu2(a, b);
}

#define UNROLL _Pragma("unroll")
#include "ops/blur/median_network.h"

namespace
{

/* A thread goes down a column of words, and sorts each row of the window as it enters. */
template <int Bytes, int radius>
struct Network {
    using Plan = int;
    using Samples = Ranked<Bytes>;
    static constexpr int bytes = Bytes, warps = 4 * bytes, threads = WARP * warps, tile_rows = 32;
    /* Results wait in registers, if the loop is short enough to unroll. */
    static constexpr bool is_in_place = radius == 1;
    static constexpr int max_spacing = 2 / bytes, blocks = 8 / bytes;
    static constexpr int width = TILE_SAMPLES * bytes, pitch = width + 2 * CHUNK;

    static __device__ __forceinline__ Reach reach(Plan, const spate_filter_layer &layer)
    {
        return {spate_median_radius(radius, layer.scale_x),
                spate_median_radius(radius, layer.scale_y), SPATE_BORDER_REPEAT};
    }

    static __device__ __forceinline__ void prepare(Plan, const spate_filter_layer &)
    {
    }

    template <int across, int down>
    static __device__ __forceinline__ void filter(const Tile &tile, int pixel)
    {
        constexpr int words = width / 4, rows = tile_rows * words / threads;
        const int x = thread_index() % words * 4, top = thread_index() / words * rows;
        uint8_t *in = tile.in + (top - down / 2) * pitch + x;
        uint8_t *out = tile.out + top * pitch + x;
        uint32_t results[rows];
        lanes lines[Samples::parts][5][5];
        const auto enter = [&](int line, int y) {
            UNROLLED(i, across) {
                const Samples samples =
                    i == across / 2 ? Samples::of(as<uint32_t>(in + y * pitch))
                                    : Samples::near(in + y * pitch, (i - across / 2) * pixel);
                UNROLLED(part, Samples::parts)
                    lines[part][line][i] = samples.at[part];
            }
            UNROLLED(part, Samples::parts)
                sort_lanes(lines[part][line], across, bytes);
        };

        UNROLLED(y, down - 1)
            enter(y + 1, y);
#pragma unroll(is_in_place ? rows : 2)
        for (int y = 0; y < rows; y++) {
            UNROLLED(part, Samples::parts)
                UNROLLED(line, down - 1)
                    UNROLLED(i, across)
                        lines[part][line][i] = lines[part][line + 1][i];
            enter(down - 1, y + down - 1);
            Samples median;
            UNROLLED(part, Samples::parts)
                median.at[part] = median_of_lines(lines[part], down, across, bytes);
            (is_in_place ? results[y] : as<uint32_t>(out + y * pitch)) = median.word();
        }
        if (is_in_place) {
            __syncthreads();
            UNROLLED(y, rows)
                as<uint32_t>(out + y * pitch) = results[y];
        }
    }

    static __device__ __forceinline__ void run(Plan plan, const spate_filter_layers &layers,
                                               int index, const Tile &tile)
    {
        const Reach window = reach(plan, layers.at[index]);
        const int pixel = layers.at[index].channels * bytes;
        const bool has_transparent =
            layers.alpha >= 0 &&
            replace_transparent<bytes, threads>(tile.in, tile, window, layers.alpha_mask,
                                                spate_median_filler(&layers, 0),
                                                spate_median_filler(&layers, 1));
        if (window.x == 1 && window.y == 1)
            filter<3, 3>(tile, pixel);
        else if (window.x == 1)
            filter<3, 5>(tile, pixel);
        else if (window.y == 1)
            filter<5, 3>(tile, pixel);
        else
            filter<5, 5>(tile, pixel);
        if (has_transparent)
            clear_transparent<bytes, threads>(tile, layers);
    }

    static spate_status start(spate_context *context, const spate_filter_layers &layers,
                              spate_error *error)
    {
        return launch_tiles<Network>(
            context, layers, radius,
            {tile_rows, pitch, CHUNK, radius, is_in_place ? 0 : tile_rows + radius}, error);
    }
};

spate_status by_network(spate_context *context, const spate_filter_layers *layers, int radius,
                        spate_error *error)
{
    const auto start = layers->bytes == 1
                           ? radius == 1 ? Network<1, 1>::start : Network<1, 2>::start
                       : radius == 1 ? Network<2, 1>::start
                                     : Network<2, 2>::start;
    return start(context, *layers, error);
}

/* Huang's median. A thread moves the histogram of its window down a column of samples. */
constexpr int COLUMNS = 64;

__global__ void histogram_kernel(const __grid_constant__ spate_filter_layers layers, int index,
                                 int radius, int rows)
{
    /* Two bins to a word, so that a thread has a bank to itself. */
    __shared__ uint32_t pairs[128][COLUMNS];
    const spate_filter_layer &layer = layers.at[index];
    const int radius_x = spate_median_radius(radius, layer.scale_x);
    const int radius_y = spate_median_radius(radius, layer.scale_y);
    const int sample = blockIdx.x * COLUMNS + threadIdx.x, top = tile_row() * rows;
    const int x = sample / layer.channels, channel = sample % layer.channels;
    for (auto &pair : pairs)
        pair[threadIdx.x] = 0;
    begin_kernel();
    if (x >= layer.width || top >= layer.height)
        return;

    int median = 0, below = 0;
    const auto count_of = [&](int bin) {
        return (int)(pairs[bin / 2][threadIdx.x] >> bin % 2 * 16 & 0xffff);
    };
    const auto count_row = [&](int y, int change) {
#pragma unroll 4
        for (int dx = -radius_x; dx <= radius_x; dx++) {
            const unsigned bin = spate_median_sample(&layers, &layer, x + dx, y, channel);
            /* An atomic sum is not waited for. */
            atomicAdd(&pairs[bin / 2][threadIdx.x], (uint32_t)change << bin % 2 * 16);
            below += (int)bin < median ? change : 0;
        }
    };
    const int rank = (2 * radius_x + 1) * (2 * radius_y + 1) / 2;
    for (int y = top - 2 * radius_y; y < min(top + rows, layer.height); y++) {
        count_row(y + radius_y, 1);
        if (y < top)
            continue;
        while (below > rank)
            below -= count_of(--median);
        while (below + count_of(median) <= rank)
            below += count_of(median++);
        spate_layer_put(&layers, &layer, x, y, channel, median);
        count_row(y - radius_y, -1);
    }
}

spate_status by_histogram(spate_context *context, const spate_filter_layers *layers, int radius,
                          spate_error *error)
{
    const int rows = spate_max(2 * radius, 32);
    for (int i = 0; i < layers->count; i++) {
        const spate_filter_layer &layer = layers->at[i];
        const dim3 grid = tile_grid(spate_divide_up(layer.width * layer.channels, COLUMNS),
                                    spate_divide_up(layer.height, rows));
        SPATE_TRY(
            launch(context, histogram_kernel, grid, COLUMNS, error, *layers, i, radius, rows));
    }
    return SPATE_OK;
}

} // namespace

const spate_median_kernels SPATE_KERNELS(median) = {by_network, by_histogram};
