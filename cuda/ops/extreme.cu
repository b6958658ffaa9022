/* For each corner of the shape, from the widest to the tallest, a tile of extremes down the columns
 * grows to that height, and the result takes it in at the distances that have that height. */
#include "ops/filters/extreme.h"
#include "ops/tiles.cuh"

namespace
{

template <int Bytes, bool is_max, int margin>
struct Extreme {
    using Plan = spate_extreme;
    using Samples = Ranked<Bytes>;
    static constexpr int bytes = Bytes, warps = 4 * bytes, threads = WARP * warps;
    static constexpr int width = TILE_SAMPLES * bytes, pitch = width + 2 * margin;
    static constexpr int tile_rows = margin > 64 ? 16 : 32, max_spacing = 2 / bytes,
                         blocks = 8 / bytes;

    static Tiling tiling(const Plan &plan)
    {
        return {tile_rows, pitch, margin, plan.shape.heights[0], 0, tile_rows * pitch + CHUNK};
    }

    static __device__ __forceinline__ Reach reach(const Plan &plan, const spate_filter_layer &layer)
    {
        return {layer.is_chroma ? 0 : plan.shape.radius,
                layer.is_chroma ? 0 : plan.shape.heights[0], SPATE_BORDER_REPEAT};
    }

    static __device__ __forceinline__ void prepare(const Plan &, const spate_filter_layer &)
    {
    }

    static __device__ __forceinline__ void take(Samples &best, Samples a, Samples b)
    {
        UNROLLED(i, Samples::parts)
            best.at[i] = is_max ? __vimax3_u16x2(best.at[i], a.at[i], b.at[i])
                                : __vimin3_u16x2(best.at[i], a.at[i], b.at[i]);
    }

    /* Takes in the rows from `from` + 1 to `to` above and below. The rows lie end to end. */
    static __device__ __forceinline__ void grow_columns(uint8_t *columns, uint8_t *in, int from,
                                                        int to)
    {
#pragma unroll 1
        for (int at = thread_index() * CHUNK; at < tile_rows * pitch; at += threads * CHUNK) {
            const uint4 own = as<uint4>((from ? columns : in) + at);
            Samples best[] = {Samples::of(own.x), Samples::of(own.y), Samples::of(own.z),
                              Samples::of(own.w)};
#pragma unroll 1
            for (int dy = from + 1; dy <= to; dy++) {
                const uint4 a = as<uint4>(in + at - dy * pitch),
                            b = as<uint4>(in + at + dy * pitch);
                take(best[0], Samples::of(a.x), Samples::of(b.x));
                take(best[1], Samples::of(a.y), Samples::of(b.y));
                take(best[2], Samples::of(a.z), Samples::of(b.z));
                take(best[3], Samples::of(a.w), Samples::of(b.w));
            }
            as<uint4>(columns + at) = {best[0].word(), best[1].word(), best[2].word(),
                                       best[3].word()};
        }
    }

    static __device__ __forceinline__ void run(const Plan &plan, const spate_filter_layers &layers,
                                               int index, const Tile &tile)
    {
        constexpr int words = width / 4, rows = tile_rows * words / threads;
        const spate_filter_layer &layer = layers.at[index];
        const int x = thread_index() % words * 4, top = thread_index() / words * rows;
        uint8_t *in = tile.in + top * pitch + x, *columns = tile.spare + margin + top * pitch + x;
        if (layer.is_chroma)
            return;
        /* If the input has no transparent pixel, neither has the result. */
        bool may_be_transparent = layers.alpha >= 0;
        if (may_be_transparent && plan.hides) {
            const uint64_t loser = spate_extreme_loser(&layers, is_max);
            may_be_transparent = replace_transparent<bytes, threads>(
                tile.in, tile, reach(plan, layer), layers.alpha_mask, loser, loser);
        }

        Samples best[rows];
        UNROLLED(y, rows)
            best[y] = Samples::of(is_max ? 0 : ~0u);
        for (int dx = plan.shape.radius, height = 0; dx >= 0;) {
            if (dx < plan.shape.radius)
                __syncthreads();
            grow_columns(tile.spare, tile.in - margin, height, plan.shape.heights[dx]);
            height = plan.shape.heights[dx];
            __syncthreads();
#pragma unroll 1
            for (; dx >= 0 && plan.shape.heights[dx] == height; dx--) {
                const int offset = dx * layer.channels * bytes;
                if (offset % 4 == 0)
                    UNROLLED(y, rows)
                        take(best[y], Samples::of(as<uint32_t>(columns + y * pitch - offset)),
                             Samples::of(as<uint32_t>(columns + y * pitch + offset)));
                else
                    UNROLLED(y, rows)
                        take(best[y], Samples::near(columns + y * pitch, -offset),
                             Samples::near(columns + y * pitch, offset));
            }
        }

        const uint32_t kept = spate_extreme_kept(&layers, &plan) >> x % 8 * 8;
        if (kept)
            UNROLLED(y, rows)
                as<uint32_t>(in + y * pitch) =
                    (best[y].word() & ~kept) | (as<uint32_t>(in + y * pitch) & kept);
        else
            UNROLLED(y, rows)
                as<uint32_t>(in + y * pitch) = best[y].word();
        if (may_be_transparent && plan.clears)
            clear_transparent<bytes, threads>(tile, layers);
    }
};

template <int bytes, int margin>
spate_status run_with(spate_context *context, const spate_filter_layers &layers,
                      const spate_extreme &plan, spate_error *error)
{
    using Greatest = Extreme<bytes, true, margin>;
    using Least = Extreme<bytes, false, margin>;
    return (plan.is_max ? launch_tiles<Greatest> : launch_tiles<Least>)(context, layers, plan,
                                                                        Least::tiling(plan), error);
}

spate_status run(spate_context *context, const spate_filter_layers *layers,
                 const spate_extreme *plan, spate_error *error)
{
    constexpr int most = 4 * SPATE_PASS_RADIUS;
    const bool is_narrow = margin_for(layers->at[0], plan->shape.radius, layers->bytes) <= CHUNK;
    const auto start = layers->bytes == 1 ? is_narrow ? run_with<1, CHUNK> : run_with<1, most>
                       : is_narrow ? run_with<2, CHUNK>
                                          : run_with<2, 2 * most>;
    return start(context, *layers, *plan, error);
}

} // namespace

const spate_extreme_kernels SPATE_KERNELS(extreme) = {run};
