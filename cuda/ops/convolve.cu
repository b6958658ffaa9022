/* A pass of a separable filter is a product with a banded matrix, which the tensor cores work out
 * exactly, on bytes. Samples and weights of 16 bits are two bytes each. The band has gaps for the
 * other channels, so interleaved pixels need no unpacking. */
#include "ops/filters/convolve.h"
#include "ops/tiles.cuh"

namespace
{

/* sums += weights * samples, for 16 x 32 weights and 32 x 8 samples. With g = lane / 4 and
 * t = lane % 4, a lane has: of the weights, rows g and g + 8; of the samples, column g; of both,
 * four terms from each half of the 32; and of the sums, columns 2t and 2t + 1 of rows g and g + 8.
 */
__device__ __forceinline__ void multiply(uint32_t (&sums)[4], const uint32_t (&weights)[4],
                                         uint32_t first, uint32_t second)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(weights[0]), "r"(weights[1]), "r"(weights[2]), "r"(weights[3]), "r"(first),
          "r"(second));
#else
    UNROLLED(i, 4)
        asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])
            : "r"(weights[i]), "r"(i < 2 ? first : second));
#endif
}

/* Four samples, as their low bytes and any high ones. */
template <int parts>
struct Quad {
    uint32_t at[parts];
};

/* From the two bytes at `byte` of each word. */
__device__ __forceinline__ Quad<2> quad_of(const uint32_t *words, int byte = 0)
{
    const uint32_t selector = 0x5140 + 0x1111 * byte;
    const uint32_t ab = __byte_perm(words[0], words[1], selector);
    const uint32_t cd = __byte_perm(words[2], words[3], selector);
    return {__byte_perm(ab, cd, 0x5410), __byte_perm(ab, cd, 0x7632)};
}

/* A sum for each place value of the products. */
template <int sample_parts, int weight_parts>
struct Sums {
    static constexpr int places = sample_parts + weight_parts - 1;
    uint32_t at[places][4] = {};

    __device__ __forceinline__ Sums(uint32_t start)
    {
        UNROLLED(i, 4)
            at[0][i] = start;
    }

    __device__ __forceinline__ void add(const uint32_t (&weights)[weight_parts][4],
                                        const Quad<sample_parts> &first,
                                        const Quad<sample_parts> &second)
    {
        UNROLLED(w, weight_parts)
            UNROLLED(s, sample_parts)
                multiply(at[w + s], weights[w], first.at[s], second.at[s]);
    }

    __device__ __forceinline__ uint32_t total(int i) const
    {
        uint32_t sum = at[places - 1][i];
        UNROLLED(place, places - 1)
            sum = sum * 256 + at[places - 2 - place][i];
        return sum;
    }
};

/* spate_divide() for many sums. A Gaussian's divisor is a power of 256, or for P010 64 times that.
 * So if a sum starts from half of it, the quotient is simply at one of its bytes. */
struct Divider {
    float reciprocal;
    uint32_t start;
    int byte;

    __device__ __forceinline__ Divider(spate_divisor by)
        : reciprocal(by.reciprocal), start(1u << by.shift >> 1), byte(by.shift / 8)
    {
    }

    template <int count>
    __device__ __forceinline__ void divide(uint32_t (&sums)[count]) const
    {
        if (reciprocal != 0)
            UNROLLED(i, count)
                sums[i] = spate_divide(sums[i], {0, reciprocal});
    }
};

constexpr int STRIP = 32, SLAB = 16;        /* the samples and the rows that a warp takes at once */
constexpr int MAX_STEPS = 2, MAX_SIDE = 96; /* samples to the side */

/* The rows above and below that so many products of 32 rows cover. */
__host__ __device__ constexpr int rows_reached(int steps)
{
    return SLAB * steps - SLAB / 2;
}

/* A warp goes down a strip, a slab at a time. The first pass leaves each lane the very samples that
 * the second takes from it, because the order of a sum's terms is free. `alpha` is its channel. */
template <int Bytes, int alpha, bool is_fine, int steps>
struct Convolve {
    using Plan = spate_convolve_plan;
    static constexpr int bytes = Bytes, warps = TILE_SAMPLES / STRIP;
    static constexpr int weight_parts = 1 + is_fine, max_spacing = alpha < 0 && !is_fine ? 2 : 1;
    static constexpr int blocks = steps > 1 || bytes == 2 ? 2 : is_fine ? 3 : 4, pitch = 0;

    /* The matrices are constant along their diagonals, so each is a table by column less row. */
    struct Tables {
        uint32_t across[weight_parts][2 * STRIP + 2 * MAX_SIDE];
        uint32_t down[weight_parts][SLAB + 2 * SLAB * steps];
    };

    static __device__ __forceinline__ Tables &tables_of(const spate_filter_layer &layer)
    {
        __shared__ Tables shared[max_spacing];
        return shared[max_spacing > 1 ? layer.first : 0];
    }

    static __device__ __forceinline__ Reach reach(const Plan &plan, const spate_filter_layer &layer)
    {
        return {plan.taps[layer.scale_x].radius, plan.taps[layer.scale_y].radius, plan.border};
    }

    static __device__ __forceinline__ int side_of(const Plan &plan, const spate_filter_layer &layer)
    {
        return margin_for(layer, plan.taps[layer.scale_x].radius, 1);
    }

    static __device__ __forceinline__ void prepare(const Plan &plan,
                                                   const spate_filter_layer &layer)
    {
        const int side = side_of(plan, layer), across = 2 * (STRIP + side);
        for (int i = thread_index(); i < across + SLAB + 2 * SLAB * steps; i += WARP * warps) {
            const bool is_across = i < across;
            const spate_taps &taps = plan.taps[is_across ? layer.scale_x : layer.scale_y];
            const int first = i - (is_across ? STRIP + side : across + SLAB + rows_reached(steps));
            const int step = is_across ? layer.channels : 1;
            uint32_t weights[4];
            UNROLLED(k, 4) {
                const int distance = abs(first + (is_across ? k : k % 2 + k / 2 * 8));
                const int tap = step == 3 ? distance / 3u : distance >> step / 2;
                weights[k] = tap * step == distance && tap <= taps.radius ? taps.weights[tap] : 0;
            }
            const Quad<2> quad = quad_of(weights);
            Tables &tables = tables_of(layer);
            UNROLLED(part, weight_parts)
                (is_across ? tables.across[part][i] : tables.down[part][i - across]) =
                    quad.at[part];
        }
    }

    /* Pixels of 16 bits are premultiplied already, where they lie. Those of 8 have no room. */
    template <bool weighs>
    static __device__ __forceinline__ auto read_quad(const uint32_t *words, uint32_t significant)
    {
        if constexpr (bytes == 2) {
            return Quad<2>{__byte_perm(words[0], words[1], 0x6420) & significant,
                           __byte_perm(words[0], words[1], 0x7531)};
        } else if constexpr (weighs) {
            /* spate_premultiply(), before its shift. */
            const uint32_t factor = __byte_perm(words[0], 0, 0x4400 + 0x11 * alpha);
            uint32_t products[4];
            UNROLLED(c, 4)
                products[c] = c == alpha ? factor * 255 + 255
                              : c < 2    ? __dp2a_lo(factor << c % 2 * 16, words[0], 255u)
                                         : __dp2a_hi(factor << c % 2 * 16, words[0], 255u);
            return quad_of(products, 1);
        } else {
            return Quad<1>{words[0]};
        }
    }

    /* Gives the lane rows 2t, 2t + 1, 2t + 8 and 2t + 9 of the columns column + 2q. `corner` is the
     * first sample that it reads. */
    template <bool weighs>
    static __device__ __forceinline__ void filter_across(Quad<2> (&slab)[4], const Tables &tables,
                                                         uint8_t *corner, int pitch, int side,
                                                         uint32_t significant, Divider by)
    {
        using Part = Sums<bytes == 2 || weighs ? 2 : 1, weight_parts>;
        const int g = threadIdx.x / 4, t = threadIdx.x % 4, column = g / 2 * 8 + g % 2;
        /* Eight rows share the weights with the next eight, if there are registers for both. */
        constexpr int octets = Part::places < 3 || (bytes == 2 && steps == 1) ? 2 : 1;
        uint32_t totals[16];
        UNROLLED(turn, 2 / octets) {
            Part sums[2][2] = {{by.start, by.start}, {by.start, by.start}};
            const auto add_terms = [&](int k) {
                uint32_t weights[2][weight_parts][4];
                UNROLLED(half, 2)
                    UNROLLED(part, weight_parts)
                        UNROLLED(i, 4)
                            weights[half][part][i] =
                                tables.across[part][STRIP + k + 8 * t - column + i / 2 * 4 -
                                                    2 * (2 * half + i % 2)];
                UNROLLED(octet, octets) {
                    const auto loaded =
                        as<Vector<8 * bytes>>(corner + 8 * (turn + octet) * pitch + k * bytes);
                    uint32_t words[2 * bytes];
                    memcpy(words, &loaded, sizeof(words));
                    const auto first = read_quad<weighs>(words, significant);
                    const auto second = read_quad<weighs>(words + bytes, significant);
                    UNROLLED(half, 2)
                        sums[octet][half].add(weights[half], first, second);
                }
            };
            add_terms(0);
#pragma unroll 1
            for (int k = 32; k < STRIP + 2 * side; k += 32)
                add_terms(k);
            UNROLLED(octet, octets)
                UNROLLED(q, 4)
                    UNROLLED(i, 2)
                        totals[4 * q + 2 * (turn + octet) + i] =
                            sums[octet][q / 2].total(q % 2 * 2 + i);
        }
        if (Part::places > 1)
            by.divide(totals);
        UNROLLED(q, 4)
            slab[q] = quad_of(totals + 4 * q, by.byte);
    }

    /* Eight neighbouring sums become as many samples. */
    static __device__ __forceinline__ Words<2 * bytes> finish(uint32_t (&sums)[8], Divider by,
                                                              int shift)
    {
        by.divide(sums);
        Words<2 * bytes> words;
        UNROLLED(i, 2 * bytes) {
            if constexpr (bytes == 1) {
                words.at[i] = quad_of(sums + 4 * i, by.byte).at[0];
            } else {
                const uint32_t pair =
                    __byte_perm(sums[2 * i], sums[2 * i + 1], 0x5410 + 0x1111 * by.byte);
                words.at[i] = pair << (by.reciprocal != 0 ? shift : 0) &
                              (0xffffu << shift & 0xffff) * 0x10001;
            }
        }
        return words;
    }

    static __device__ __forceinline__ Words<2 * bytes>
    finish_pixels(uint32_t (&sums)[8], spate_divisor by, uint64_t blank)
    {
        UNROLLED(i, 2) {
            uint32_t *pixel = sums + 4 * i;
            const float gain = spate_alpha_gain(pixel[alpha], bytes);
            pixel[alpha] = spate_divide(pixel[alpha], by);
            UNROLLED(c, 4)
                if (c != alpha)
                    pixel[c] = spate_unpremultiply(pixel[c], pixel[alpha], gain, by, bytes);
        }
        Words<2 *bytes> words = finish(sums, spate_divisor{}, 0);
        UNROLLED(i, 2 * bytes)
            if (sums[i / bytes * 4 + alpha] == 0)
                words.at[i] = blank >> i % 2 * 32;
        return words;
    }

    /* The result overwrites slabs that every warp has read. */
    template <bool weighs>
    static __device__ __forceinline__ void
    filter(const Plan &plan, const spate_filter_layers &layers, const spate_filter_layer &layer,
           const Tile &tile, spate_divisors by)
    {
        constexpr int slabs = 2 * steps;
        const int g = threadIdx.x / 4, t = threadIdx.x % 4, x = threadIdx.y * STRIP + 8 * t;
        const int side = side_of(plan, layer), shift = alpha < 0 ? layers.shift : 0;
        const Tables &tables = tables_of(layer);
        uint8_t *corner = tile.in + (g - rows_reached(steps)) * tile.pitch + (x - side) * bytes;
        uint8_t *out = tile.out + g * tile.pitch + x * bytes;
        Quad<2> window[slabs][4] = {};
#pragma unroll 1
        for (int y = SLAB * (1 - slabs); y < tile.rows; y += SLAB, corner += SLAB * tile.pitch) {
            UNROLLED(i, slabs - 1)
                UNROLLED(q, 4)
                    window[i][q] = window[i + 1][q];
            filter_across<weighs>(window[slabs - 1], tables, corner, tile.pitch, side,
                                  (0xffu << shift & 0xff) * 0x01010101, by.across);
            if (y < 0)
                continue;

            uint32_t weights[steps][weight_parts][4], rows[2][8];
            UNROLLED(step, steps)
                UNROLLED(part, weight_parts)
                    UNROLLED(i, 4)
                        weights[step][part][i] =
                            tables
                                .down[part][SLAB * (1 + 2 * step + i / 2) + 2 * t - g - i % 2 * 8];
            UNROLLED(q, 4) {
                Sums<2, weight_parts> sums(weighs ? 0 : Divider(by.down).start);
                UNROLLED(step, steps)
                    sums.add(weights[step], window[2 * step][q], window[2 * step + 1][q]);
                UNROLLED(i, 4)
                    rows[i / 2][2 * q + i % 2] = sums.total(i);
            }
            Words<2 * bytes> words[2];
            UNROLLED(i, 2) {
                if constexpr (weighs)
                    words[i] = finish_pixels(rows[i], by.down, layers.blank);
                else
                    words[i] = finish(rows[i], by.down, shift);
            }
            __syncthreads();
            UNROLLED(i, 2)
                write_words<Vector<8 * bytes>>(out + (y + 8 * i) * tile.pitch, words[i]);
        }
    }

    /* Returns whether the tile is opaque. */
    static __device__ __forceinline__ bool survey_alpha(const Tile &tile, Reach around)
    {
        bool is_opaque = true;
        visit_pixels<bytes, WARP * warps>(tile.in, tile, around, [&](auto &pixels, int) {
            auto all = pixels[0];
            UNROLLED(i, SPATE_COUNT(pixels))
                all &= pixels[i];
            constexpr uint32_t top = (1 << 8 * bytes) - 1;
            if ((all >> 8 * bytes * alpha & top) == top)
                return false;
            is_opaque = false;
            if constexpr (bytes == 2) {
                UNROLLED(i, 2) {
                    uint64_t weighed = pixels[i] >> 48 << 48;
                    UNROLLED(c, 3)
                        weighed |= (uint64_t)spate_premultiply(pixels[i] >> 16 * c & top,
                                                               pixels[i] >> 48, 2)
                                   << 16 * c;
                    pixels[i] = weighed;
                }
            }
            return bytes == 2;
        });
        return __syncthreads_and(is_opaque);
    }

    static __device__ __forceinline__ void run(const Plan &plan, const spate_filter_layers &layers,
                                               int index, const Tile &tile)
    {
        const spate_filter_layer &layer = layers.at[index];
        if constexpr (alpha >= 0)
            if (!survey_alpha(tile, reach(plan, layer)) || !plan.may_skip_alpha)
                return filter<true>(plan, layers, layer, tile, plan.weighed[index]);
        filter<false>(plan, layers, layer, tile, plan.plain[index]);
    }
};

/* A filter too wide for a tile takes a kernel for each pass, with 16-bit samples between them. A
 * thread makes RUN results along the pass, so that each sample that it reads serves them all. */
constexpr int RUN = 8, WIDE_THREADS = 256;

template <class Read>
__device__ __forceinline__ void weigh_run(uint32_t (&sums)[RUN], const spate_taps &taps, Read read)
{
    __shared__ uint4 table[(2 * SPATE_MAX_RADIUS + 3 * RUN) / 4];
    for (int i = threadIdx.x; i < 2 * taps.radius + 3 * RUN; i += WIDE_THREADS) {
        const int tap = abs(i - RUN - taps.radius);
        reinterpret_cast<uint32_t *>(table)[i] = tap <= taps.radius ? taps.weights[tap] : 0;
    }
    __syncthreads();
    for (int k = 0; k < 2 * taps.radius + RUN; k += RUN) {
        uint32_t weights[2 * RUN], samples[RUN];
        UNROLLED(i, 2 * RUN / 4) {
            const uint4 four = table[k / 4 + i];
            memcpy(weights + 4 * i, &four, sizeof(four));
        }
        read(samples, k - taps.radius);
        UNROLLED(j, RUN)
            UNROLLED(i, RUN)
                sums[i] += weights[RUN + j - i] * samples[j];
    }
}

/* Calls load() with each of RUN places along an axis of `size`, or those that stand in for them. */
template <class Load>
__device__ __forceinline__ void read_run(uint32_t (&samples)[RUN], spate_border border, int start,
                                         int size, Load load)
{
    if (start >= 0 && start + RUN <= size)
        UNROLLED(i, RUN)
            samples[i] = load(start + i);
    else
        UNROLLED(i, RUN)
            samples[i] = load(spate_border_index(border, start + i, size));
}

template <int bytes, bool has_alpha>
__global__ void across_kernel(const __grid_constant__ spate_filter_layers layers,
                              const __grid_constant__ spate_convolve_plan plan, int index,
                              Items items, uint16_t *between)
{
    const spate_filter_layer &layer = layers.at[index];
    int item, y;
    begin_kernel();
    const bool is_mine = items.mine(item, y);
    const int channel = item % layer.channels, x = item / layer.channels * RUN;
    const int step = layer.channels * layers.spacing;
    const uint8_t *row = Row(layer.src, layer.src_stride, is_mine ? y : 0) + 0;
    const uint8_t *own = row + (channel * layers.spacing + layer.first) * bytes;

    uint32_t sums[RUN] = {};
    weigh_run(sums, plan.taps[layer.scale_x], [&](auto &samples, int offset) {
        read_run(samples, plan.border, x + offset, layer.width, [&](int at) {
            const uint32_t sample = load_sample(own, at * step, bytes);
            if (!has_alpha)
                return bytes == 1 ? sample : sample & 0xffff << layers.shift;
            return spate_premultiply(channel == layers.alpha ? (1 << 8 * bytes) - 1 : sample,
                                     load_sample(row, 4 * at + layers.alpha, bytes), bytes);
        });
    });
    UNROLLED(i, RUN)
        if (is_mine && x + i < layer.width)
            between[(y * layer.width + x + i) * layer.channels + channel] =
                spate_divide(sums[i], (has_alpha ? plan.weighed : plan.plain)[index].across);
}

__global__ void down_kernel(const __grid_constant__ spate_filter_layers layers,
                            const __grid_constant__ spate_convolve_plan plan, int index,
                            Items items, const uint16_t *between)
{
    const spate_filter_layer &layer = layers.at[index];
    int sample, run;
    begin_kernel();
    items.mine(sample, run);
    const int x = sample / layer.channels, channel = sample - x * layer.channels, top = run * RUN;

    uint32_t sums[RUN] = {};
    weigh_run(sums, plan.taps[layer.scale_y], [&](auto &samples, int offset) {
        read_run(samples, plan.border, top + offset, layer.height,
                 [&](int at) { return between[at * items.columns + sample]; });
    });
    const spate_divisor by = (layers.alpha >= 0 ? plan.weighed : plan.plain)[index].down;
    UNROLLED(i, RUN) {
        uint32_t level = spate_divide(sums[i], by) << layers.shift;
        if (layers.alpha >= 0) {
            const uint32_t alpha_sum = __shfl_sync(ALL_LANES, sums[i], layers.alpha, 4);
            const uint32_t alpha = spate_divide(alpha_sum, by);
            if (alpha == 0)
                level = layers.blank >> 8 * layers.bytes * channel;
            else if (channel != layers.alpha)
                level = spate_unpremultiply(
                    sums[i], alpha, spate_alpha_gain(alpha_sum, layers.bytes), by, layers.bytes);
        }
        if (top + i < layer.height)
            spate_layer_put(&layers, &layer, x, top + i, channel, level);
    }
}

spate_status run_wide(spate_context *context, const spate_filter_layers &layers,
                      const spate_convolve_plan &plan, spate_error *error)
{
    static_assert(WIDE_THREADS == Items::block);
    const auto first = layers.bytes == 1
                           ? layers.alpha < 0 ? across_kernel<1, false> : across_kernel<1, true>
                       : layers.alpha < 0 ? across_kernel<2, false>
                                          : across_kernel<2, true>;
    for (int i = 0; i < layers.count; i++) {
        const spate_filter_layer &layer = layers.at[i];
        const Items across = {spate_divide_up(layer.width, RUN) * layer.channels, layer.height};
        const Items down = {layer.width * layer.channels, spate_divide_up(layer.height, RUN)};
        SPATE_TRY(spate_buffer_reserve(context, &context->scratch,
                                       sizeof(uint16_t) * down.columns * layer.height, error));
        auto *between = static_cast<uint16_t *>(context->scratch.data);
        SPATE_TRY(launch(context, first, across.blocks(), WIDE_THREADS, error, layers, plan, i,
                         across, between));
        SPATE_TRY(launch(context, down_kernel, down.blocks(), WIDE_THREADS, error, layers, plan, i,
                         down, between));
    }
    return SPATE_OK;
}

template <int steps>
spate_status run_tiles(spate_context *context, const spate_filter_layers &layers,
                       const spate_convolve_plan &plan, Tiling tiling, spate_error *error)
{
    const auto start = layers.bytes == 2   ? layers.alpha < 0
                                                 ? launch_tiles<Convolve<2, -1, true, steps>>
                                                 : launch_tiles<Convolve<2, 3, true, steps>>
                         : layers.alpha == 0 ? launch_tiles<Convolve<1, 0, false, steps>>
                       : layers.alpha == 3 ? launch_tiles<Convolve<1, 3, false, steps>>
                       : plan.is_fine      ? launch_tiles<Convolve<1, -1, true, steps>>
                                           : launch_tiles<Convolve<1, -1, false, steps>>;
    return start(context, layers, plan, tiling, error);
}

spate_status run(spate_context *context, const spate_filter_layers *layers,
                 const spate_convolve_plan *plan, spate_error *error)
{
    int side = 0, height = 0;
    for (const spate_filter_layer *layer = layers->at; layer < layers->at + layers->count;
         layer++) {
        side = spate_max(side, margin_for(*layer, plan->taps[layer->scale_x].radius, 1));
        height = spate_max(height, plan->taps[layer->scale_y].radius);
    }
    const int steps = height <= rows_reached(1) ? 1 : MAX_STEPS;
    /* An odd number of strips keeps the rows that a warp reads in different banks. */
    Tiling tiling = {4 * SLAB, (TILE_SAMPLES + 2 * side | STRIP) * layers->bytes,
                     side * layers->bytes, rows_reached(steps), -rows_reached(steps)};
    while (tiling.rows > SLAB && tiling.size(*layers) > MAX_TILE_MEMORY)
        tiling.rows /= 2;
    if (side > MAX_SIDE || height > rows_reached(steps) || tiling.size(*layers) > MAX_TILE_MEMORY)
        return run_wide(context, *layers, *plan, error);
    return (steps == 1 ? run_tiles<1> : run_tiles<MAX_STEPS>)(context, *layers, *plan, tiling,
                                                              error);
}

} // namespace

const spate_convolve_kernels SPATE_KERNELS(convolve) = {run};
