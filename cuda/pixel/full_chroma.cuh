/* The layouts of color.cuh whose every pixel has its own samples. */
#pragma once

#include "pixel/patch.cuh"

/* One plane. `Pixels` turns a row of words into four pixels, and back. */
template <class Pixels>
struct Packed {
    static constexpr int bytes = Pixels::bytes, patches_in_flight = bytes < 3 ? 4 / bytes : 1;
    using Fetched = PatchRows<bytes>;

    __device__ void start(const spate_color_view &, int, int)
    {
    }

    static __device__ __forceinline__ Fetched fetch(const spate_color_view &view, int x, int y)
    {
        return with_alignment(view.alignment >= Words<bytes>::vector, [&](auto is_aligned) {
            return Fetched::template load<is_aligned>(view, 0, x, y);
        });
    }

    __device__ __forceinline__ Patch decode(const spate_color_view &view,
                                            const Fetched &fetched) const
    {
        Patch patch;
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] = Pixels::decode(view, fetched.of[row].at, column);
        return patch;
    }

    static __device__ __forceinline__ void store(const spate_color_view &view, int x, int y,
                                                 Patch patch)
    {
        saturate(patch);
        Fetched::store(view, 0, x, y, view.width,
                       [&](int row) { return Pixels::encode(view, patch.at[row]); });
    }
};

template <int sample_bytes>
struct GreyPixels {
    static constexpr int bytes = sample_bytes;

    static __device__ __forceinline__ spate_rgba decode(const spate_color_view &view,
                                                        const uint32_t *words, int i)
    {
        const float grey = light_of<bytes>(view, words[i * bytes / 4], i % (4 / bytes));
        return {{grey, grey, grey}, 1};
    }

    static __device__ __forceinline__ Words<bytes> encode(const spate_color_view &view,
                                                          const spate_rgba *pixels)
    {
        return level_words<bytes>(view, 0, pixels);
    }
};

static __device__ __forceinline__ spate_rgb rgb_of_word(const spate_color_view &view, uint32_t word)
{
    const auto channel = [&](int c) { return light_of<1>(view, word, view.positions[c]); };
    return {channel(0), channel(1), channel(2)};
}

static __device__ __forceinline__ float alpha_of_word(const spate_color_view &view, uint32_t word)
{
    return scaled_sample<1>(word, view.positions[3], view.has_alpha ? view.per_alpha : 0,
                            view.has_alpha ? 0 : 1);
}

static __device__ __forceinline__ uint32_t rgb_bits(const spate_color_view &view, float value)
{
    return spate_color_quantize(value, view.matrix[0].r, view.offset.r);
}

/* The `order` for pack_low_bytes() that puts each channel at its position. */
static __device__ __forceinline__ uint32_t channel_order(const spate_color_view &view)
{
    return 1 << 4 * view.positions[1] | 4 << 4 * view.positions[2] | 5 << 4 * view.positions[3];
}

struct Rgb24Pixels {
    static constexpr int bytes = 3;

    static __device__ __forceinline__ spate_rgba decode(const spate_color_view &view,
                                                        const uint32_t *words, int i)
    {
        return {rgb_of_word(
                    view, __funnelshift_r(words[3 * i / 4], words[(3 * i + 2) / 4], 3 * i % 4 * 8)),
                1};
    }

    static __device__ __forceinline__ Words<3> encode(const spate_color_view &view,
                                                      const spate_rgba *pixels)
    {
        uint32_t word[PATCH_WIDTH];
        UNROLLED(i, PATCH_WIDTH) {
            const spate_rgb color = pixels[i].rgb;
            word[i] =
                __byte_perm(__byte_perm(rgb_bits(view, color.r), rgb_bits(view, color.g), 0x40),
                            rgb_bits(view, color.b), view.positions[0] ? 0x014 : 0x410);
        }
        return {__byte_perm(word[0], word[1], 0x4210), __byte_perm(word[1], word[2], 0x5421),
                __byte_perm(word[2], word[3], 0x6542)};
    }
};

struct Rgb32Pixels {
    static constexpr int bytes = 4;

    static __device__ __forceinline__ spate_rgba decode(const spate_color_view &view,
                                                        const uint32_t *words, int i)
    {
        return {rgb_of_word(view, words[i]), alpha_of_word(view, words[i])};
    }

    static __device__ __forceinline__ Words<4> encode(const spate_color_view &view,
                                                      const spate_rgba *pixels)
    {
        Words<4> words;
        UNROLLED(i, PATCH_WIDTH) {
            const spate_rgb color = pixels[i].rgb;
            words.at[i] = pack_low_bytes(
                rgb_bits(view, color.r), rgb_bits(view, color.g), rgb_bits(view, color.b),
                spate_color_quantize(pixels[i].alpha, 255, 0), channel_order(view));
        }
        return words;
    }
};

struct Rgba64Pixels {
    static constexpr int bytes = 8;

    static __device__ __forceinline__ spate_rgba decode(const spate_color_view &view,
                                                        const uint32_t *words, int i)
    {
        const uint32_t first = words[2 * i], second = words[2 * i + 1];
        return {{light_of<2>(view, first, 0), light_of<2>(view, first, 1),
                 light_of<2>(view, second, 0)},
                scaled_sample<2>(second, 1, view.has_alpha ? view.per_alpha : 0,
                                 view.has_alpha ? 0 : 1)};
    }

    static __device__ __forceinline__ Words<8> encode(const spate_color_view &view,
                                                      const spate_rgba *pixels)
    {
        Words<8> words;
        UNROLLED(i, PATCH_WIDTH) {
            const spate_rgb color = pixels[i].rgb;
            words.at[2 * i] = pack_low_halves(rgb_bits(view, color.r), rgb_bits(view, color.g));
            words.at[2 * i + 1] = pack_low_halves(rgb_bits(view, color.b),
                                                  spate_color_quantize(pixels[i].alpha, 65535, 0));
        }
        return words;
    }
};

struct AyuvPixels {
    static constexpr int bytes = 4;

    static __device__ __forceinline__ spate_rgba decode(const spate_color_view &view,
                                                        const uint32_t *words, int i)
    {
        return {spate_color_from_yuv(&view, light_of<1>(view, words[i], 1),
                                     chroma_of_byte(words[i], 2), chroma_of_byte(words[i], 3)),
                alpha_of_word(view, words[i])};
    }

    static __device__ __forceinline__ Words<4> encode(const spate_color_view &view,
                                                      const spate_rgba *pixels)
    {
        Words<4> words;
        UNROLLED(i, PATCH_WIDTH) {
            const spate_rgb color = pixels[i].rgb;
            words.at[i] = pack_low_bytes(spate_color_quantize(pixels[i].alpha, 255, 0),
                                         level_bits(view, 0, color), level_bits(view, 1, color),
                                         level_bits(view, 2, color));
        }
        return words;
    }
};

struct Planar444 {
    static constexpr int patches_in_flight = 1;

    struct Fetched {
        PatchRows<1> planes[3];
    };

    __device__ void start(const spate_color_view &, int, int)
    {
    }

    static __device__ __forceinline__ Fetched fetch(const spate_color_view &view, int x, int y)
    {
        return with_alignment(view.alignment >= 4, [&](auto is_aligned) {
            Fetched fetched;
            UNROLLED(plane, 3)
                fetched.planes[plane] = PatchRows<1>::load<is_aligned>(view, plane, x, y);
            return fetched;
        });
    }

    __device__ __forceinline__ Patch decode(const spate_color_view &view,
                                            const Fetched &fetched) const
    {
        Patch patch;
        FOR_EACH_PIXEL(row, i) {
            const auto word = [&](int plane) { return fetched.planes[plane].of[row].at[0]; };
            patch.at[row][i] = {spate_color_from_yuv(&view, light_of<1>(view, word(0), i),
                                                     chroma_of_byte(word(1), i),
                                                     chroma_of_byte(word(2), i)),
                                1};
        }
        return patch;
    }

    static __device__ __forceinline__ void store(const spate_color_view &view, int x, int y,
                                                 Patch patch)
    {
        saturate(patch);
        UNROLLED(plane, 3)
            PatchRows<1>::store(view, plane, x, y, view.width, [&](int row) {
                return level_words<1>(view, plane, patch.at[row]);
            });
    }
};
