/* Patches of any format, size and alignment. Every thread takes the same branch for the format, so
 * one kernel serves them all. Pixels outside the image are read as anything, and not written. */
#pragma once

#include <type_traits>

#include "pixel/patch.cuh"

/* One row of a patch in the first plane. `bytes` is how much of it is inside the image. */
template <int count>
struct Words {
    using Vector = std::conditional_t<count % 4 == 0, uint4,
                                      std::conditional_t<count % 2 == 0, uint2, uint32_t>>;
    uint32_t at[count];

    template <class Unit>
    static __device__ bool fits(const uint8_t *address, int bytes)
    {
        return bytes >= 4 * count && (uintptr_t)address % sizeof(Unit) == 0;
    }

    template <class Unit>
    __device__ void load_by(const uint8_t *address)
    {
#pragma unroll
        for (int i = 0; i < 4 * count; i += sizeof(Unit)) {
            const Unit unit = *reinterpret_cast<const Unit *>(address + i);
            memcpy(&at[i / 4], &unit, sizeof(unit));
        }
    }

    template <class Unit>
    __device__ void store_by(uint8_t *address) const
    {
#pragma unroll
        for (int i = 0; i < 4 * count; i += sizeof(Unit)) {
            Unit unit;
            memcpy(&unit, &at[i / 4], sizeof(unit));
            *reinterpret_cast<Unit *>(address + i) = unit;
        }
    }

    __device__ void load(const uint8_t *address, int bytes)
    {
        __builtin_assume(__isGlobal(address));
        if (fits<Vector>(address, bytes))
            return load_by<Vector>(address);
        if (fits<uint32_t>(address, bytes))
            return load_by<uint32_t>(address);
#pragma unroll
        for (int i = 0; i < 4 * count; i++)
            at[i / 4] = (i % 4 ? at[i / 4] : 0) | (i < bytes ? address[i] << 8 * (i % 4) : 0);
    }

    __device__ void store(uint8_t *address, int bytes) const
    {
        __builtin_assume(__isGlobal(address));
        if (fits<Vector>(address, bytes))
            return store_by<Vector>(address);
        if (fits<uint32_t>(address, bytes))
            return store_by<uint32_t>(address);
#pragma unroll
        for (int i = 0; i < 4 * count; i++)
            if (i < bytes)
                address[i] = at[i / 4] >> 8 * (i % 4);
    }
};

struct AnyFormat {
    AnyFormat() = default;

    explicit AnyFormat(const spate_color_view &)
    {
    }

    __device__ void start(const spate_color_view &, int, int)
    {
    }

    __device__ int2 fetch(const spate_color_view &, int x, int y) const
    {
        return {x, y};
    }

    /* Packed 4:2:2 has room for a whole last pair. */
    static __device__ int pixels_from(const spate_color_view &view, int x)
    {
        return (view.pixel == SPATE_PIXEL_2X8 ? (view.width + 1) & ~1 : view.width) - x;
    }

    /* Calls decode(words, column) for each pixel. A pixel has as many bytes as a row has words. */
    template <int count, class Decode>
    static __device__ void load_pixels(Patch &patch, const spate_color_view &view, int x, int y,
                                       Decode decode)
    {
        Words<count> rows[PATCH_HEIGHT];
#pragma unroll
        for (int row = 0; row < PATCH_HEIGHT; row++)
            rows[row].load(spate_color_pixel_at(&view, x, min(y + row, view.height - 1)),
                           count * pixels_from(view, x));
        FOR_EACH_PIXEL(row, column)
            patch.at[row][column] = decode(rows[row].at, column);
    }

    /* Luma and grey come as all three channels. */
    static __device__ Patch load_first_plane(const spate_color_view &view, int x, int y)
    {
        const int *at = view.positions;
        const auto grey = [](float sample) { return spate_rgba{{sample, sample, sample}}; };
        const auto bytes = [&](uint32_t word) {
            return spate_rgba{{byte_as_float(word, at[0]), byte_as_float(word, at[1]),
                               byte_as_float(word, at[2])},
                              byte_as_float(word, at[3])};
        };
        Patch patch;
        if (view.pixel == SPATE_PIXEL_1X8)
            load_pixels<1>(patch, view, x, y,
                           [&](const uint32_t *w, int i) { return grey(byte_as_float(w[0], i)); });
        else if (view.pixel == SPATE_PIXEL_1X16)
            load_pixels<2>(patch, view, x, y, [&](const uint32_t *w, int i) {
                return grey(half_word_as_float(w[i / 2], i % 2));
            });
        else if (view.pixel == SPATE_PIXEL_2X8)
            load_pixels<2>(patch, view, x, y, [&](const uint32_t *w, int i) {
                return grey(byte_as_float(w[i / 2], i % 2 * 2 + at[0]));
            });
        else if (view.pixel == SPATE_PIXEL_3X8)
            load_pixels<3>(patch, view, x, y, [&](const uint32_t *w, int i) {
                return bytes(__funnelshift_r(w[3 * i / 4], w[(3 * i + 2) / 4], 3 * i % 4 * 8));
            });
        else if (view.pixel == SPATE_PIXEL_4X8)
            load_pixels<4>(patch, view, x, y,
                           [&](const uint32_t *w, int i) { return bytes(w[i]); });
        else
            load_pixels<8>(patch, view, x, y, [&](const uint32_t *w, int i) {
                return spate_rgba{{half_word_as_float(w[2 * i], 0), half_word_as_float(w[2 * i], 1),
                                   half_word_as_float(w[2 * i + 1], 0)},
                                  half_word_as_float(w[2 * i + 1], 1)};
            });
        return patch;
    }

    /* The four samples of U and of V that a row of a patch draws on. */
    struct ChromaSamples {
        uint32_t of[2][4];
    };

    template <class Sample>
    static __device__ void load_chroma(ChromaSamples (&rows)[3], const spate_color_view &view,
                                       int x, int y)
    {
        const int last = (view.width - 1) >> view.halved_x;
        const int first = view.halved_x ? x / 2 - 1 : x;
        const int bottom = (view.height - 1) >> view.halved_y;
#pragma unroll
        for (int row = 0; row < 3; row++) {
            if (row == 2 && !view.halved_y)
                break;
            const int line = spate_clamp((y >> view.halved_y) - view.halved_y + row, 0, bottom);
#pragma unroll
            for (int c = 0; c < 2; c++) {
                const spate_channel &channel = view.channels[1 + c];
                const uint8_t *start = rows_below(channel.data, channel.stride, line);
#pragma unroll
                for (int i = 0; i < 4; i++)
                    rows[row].of[c][i] = *reinterpret_cast<const Sample *>(
                        start +
                        (unsigned)(spate_clamp(first + i, 0, last) * view.channels[1].step));
            }
        }
    }

    static __device__ ChromaRow spread(const spate_color_view &view, const ChromaSamples &samples)
    {
        const uint32_t shares[] = {view.before ? 1u : 0, view.before ? 1u : 2};
        ChromaRow row;
#pragma unroll
        for (int c = 0; c < 2; c++)
#pragma unroll
            for (int column = 0; column < PATCH_WIDTH; column++) {
                const uint32_t *s = samples.of[c], share = shares[column % 2];
                const int own = 1 + column / 2, other = own + (column % 2 ? 1 : -1);
                const uint32_t sum =
                    view.halved_x ? (4 - share) * s[own] + share * s[other] : 4 * s[column];
                row.of[c][column] = without_bias(sum + CHROMA_BIAS, view.neutral);
            }
        return row;
    }

    static __device__ Patch decode(const spate_color_view &view, int2 place)
    {
        const int x = place.x, y = place.y;
        if (!view.halved_x && view.format != SPATE_FORMAT_I444) {
            Patch patch = load_first_plane(view, x, y);
            FOR_EACH_PIXEL(row, column) {
                spate_rgba &pixel = patch.at[row][column];
                pixel = {spate_color_decode(&view, pixel.rgb),
                         view.has_alpha ? spate_mul(pixel.alpha, view.per_alpha) : 1};
            }
            return patch;
        }

        /* In 4:2:0 these are the patch's own row and one to either side. */
        ChromaSamples samples[3] = {};
        if (view.sample_bytes == 1)
            load_chroma<uint8_t>(samples, view, x, y);
        else
            load_chroma<uint16_t>(samples, view, x, y);
        Patch patch = load_first_plane(view, x, y);
        const ChromaRow first = spread(view, samples[0]), second = spread(view, samples[1]);
        const auto convert = [&](int row, const ChromaRow &near, const ChromaRow &far) {
#pragma unroll
            for (int i = 0; i < PATCH_WIDTH; i++)
                patch.at[row][i] = from_yuv(view, patch.at[row][i].rgb.r, near, far, i);
        };
        if (view.halved_y) {
            convert(0, second, first);
            convert(1, second, spread(view, samples[2]));
        } else {
            convert(0, first, first);
            convert(1, second, second);
        }
        return patch;
    }

    /* Calls encode(words, pixels) for each row. */
    template <int count, class Encode>
    static __device__ void store_rows(const Patch &patch, const spate_color_view &view, int x,
                                      int y, Encode encode)
    {
#pragma unroll
        for (int row = 0; row < PATCH_HEIGHT; row++) {
            Words<count> words;
            encode(words.at, patch.at[row]);
            if (y + row < view.height)
                words.store(spate_color_pixel_at(&view, x, y + row), count * pixels_from(view, x));
        }
    }

    /* Pixels of three or four samples. */
    static __device__ void store_packed(const spate_color_view &view, int x, int y, Patch &patch)
    {
        const float span = view.is_rgb ? view.matrix[0].r : 1;
        const float black = view.is_rgb ? view.offset.r : 0;
        if (!view.is_rgb)
            FOR_EACH_PIXEL(row, column) {
                const spate_rgb levels = spate_color_convert(&view, patch.at[row][column].rgb);
                patch.at[row][column].rgb = {levels.r, fminf(levels.g, 255), fminf(levels.b, 255)};
            }
        const auto bits = [&](float value) { return spate_color_quantize(value, span, black); };
        const auto alpha = [&](float value) { return spate_color_quantize(value, view.top, 0); };
        const auto word = [&](spate_rgba pixel, uint32_t order) {
            return pack_low_bytes(bits(pixel.rgb.r), bits(pixel.rgb.g), bits(pixel.rgb.b),
                                  alpha(pixel.alpha), order);
        };
        if (view.pixel == SPATE_PIXEL_3X8)
            store_rows<3>(patch, view, x, y, [&](uint32_t *w, const spate_rgba *pixels) {
                const uint32_t order = view.positions[0] ? 0x0014 : 0x0410;
#pragma unroll
                for (int i = 0; i < 3; i++)
                    w[i] = __byte_perm(word(pixels[i], order), word(pixels[i + 1], order),
                                       i == 0   ? 0x4210
                                       : i == 1 ? 0x5421
                                                : 0x6542);
            });
        else if (view.pixel == SPATE_PIXEL_4X8)
            store_rows<4>(patch, view, x, y, [&](uint32_t *w, const spate_rgba *pixels) {
#pragma unroll
                for (int i = 0; i < PATCH_WIDTH; i++)
                    w[i] = word(pixels[i], order_for(view.positions));
            });
        else
            store_rows<8>(patch, view, x, y, [&](uint32_t *w, const spate_rgba *pixels) {
#pragma unroll
                for (int i = 0; i < PATCH_WIDTH; i++) {
                    w[2 * i] = __byte_perm(bits(pixels[i].rgb.r), bits(pixels[i].rgb.g), 0x5410);
                    w[2 * i + 1] =
                        __byte_perm(bits(pixels[i].rgb.b), alpha(pixels[i].alpha), 0x5410);
                }
            });
    }

    static __device__ void store_chroma(const spate_color_view &view, int x, int y, spate_rgb color)
    {
        if (x << view.halved_x >= view.width || y << view.halved_y >= view.height)
            return;
#pragma unroll
        for (int c = 1; c <= 2; c++) {
            uint8_t *address = spate_channel_at(&view.channels[c], x, y);
            __builtin_assume(__isGlobal(address));
            const uint32_t sample = level_bits(view, c, color) << view.shift;
            if (view.sample_bytes == 1)
                *address = sample;
            else
                *reinterpret_cast<uint16_t *>(address) = sample;
        }
    }

    static __device__ void store(const spate_color_view &view, int x, int y, Patch patch)
    {
        saturate(patch);
        if (spate_pixel_samples(view.pixel) >= 3)
            return store_packed(view, x, y, patch);

        /* So that chroma takes nothing from outside the image. */
        if ((view.width | view.height) & 1)
            FOR_EACH_PIXEL(row, column) {
                if (column % 2 && x + column == view.width)
                    patch.at[row][column] = patch.at[row][column & ~1];
                if (row && y + row == view.height)
                    patch.at[row][column] = patch.at[0][column];
            }
        const auto luma = [&](spate_rgba pixel) { return level_bits(view, 0, pixel.rgb); };
        if (view.pixel == SPATE_PIXEL_2X8)
            return store_rows<2>(patch, view, x, y, [&](uint32_t *w, const spate_rgba *pixels) {
#pragma unroll
                for (int i = 0; i < 2; i++) {
                    const spate_rgb mean = mean_of(pixels, pixels, i);
                    w[i] = pack_low_bytes(luma(pixels[2 * i]), level_bits(view, 1, mean),
                                          luma(pixels[2 * i + 1]), level_bits(view, 2, mean),
                                          view.positions[0] ? 0x4501 : 0x5410);
                }
            });
        if (view.pixel == SPATE_PIXEL_1X8)
            store_rows<1>(patch, view, x, y, [&](uint32_t *w, const spate_rgba *p) {
                w[0] = pack_low_bytes(luma(p[0]), luma(p[1]), luma(p[2]), luma(p[3]));
            });
        else
            store_rows<2>(patch, view, x, y, [&](uint32_t *w, const spate_rgba *p) {
                w[0] = __byte_perm(luma(p[0]), luma(p[1]), 0x5410) << view.shift;
                w[1] = __byte_perm(luma(p[2]), luma(p[3]), 0x5410) << view.shift;
            });

        if (view.halved_y) {
#pragma unroll
            for (int i = 0; i < 2; i++)
                store_chroma(view, x / 2 + i, y / 2, mean_of(patch.at[0], patch.at[1], i));
        } else if (view.format == SPATE_FORMAT_I422) {
            FOR_EACH_PIXEL(row, i)
                if (i < 2)
                    store_chroma(view, x / 2 + i, y + row,
                                 mean_of(patch.at[row], patch.at[row], i));
        } else if (view.format == SPATE_FORMAT_I444) {
            FOR_EACH_PIXEL(row, column)
                store_chroma(view, x + column, y + row, patch.at[row][column].rgb);
        }
    }
};
