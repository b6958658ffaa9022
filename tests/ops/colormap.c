#include "support/checker.h"
#include "support/grid.h"

static spate_palette palette;
static spate_statistics statistics;

static spate_colormap_params grey(spate_contrast contrast)
{
    spate_colormap_params params = spate_colormap_defaults();
    params.colors = SPATE_COLORS_GREY;
    params.contrast = contrast;
    return params;
}

Test(colormap, grey_is_proportional_and_nan_is_clear)
{
    spate_context *context = open_context(test_params());
    spate_colormap_params params = grey(SPATE_CONTRAST_FIXED);
    params.min = -1;
    params.max = 3;
    assert_ok(spate_palette_make(&palette, &params, NULL, &error));
    for (uint32_t seed = 1, state = 3; seed <= 40; seed++) {
        const int width = awkward_size(&state, 513), height = awkward_size(&state, 9);
        grid src = grid_new(SPATE_TYPE_FLOAT32, width, height, 1 + seed % 2,
                            (layout)random_below(&state, LAYOUT_COUNT));
        for (int n = 0; n < width * height; n++)
            grid_set(&src, n % width, n / width,
                     n % 11 == 3   ? NAN
                     : n % 11 == 5 ? -INFINITY
                                   : random_below(&state, 600) / 100.0 - 2);
        canvas dst = canvas_new(SPATE_FORMAT_RGBA, width, height,
                                (layout)random_below(&state, LAYOUT_COUNT));
        if (seed % 3 && test_backend() == SPATE_BACKEND_CUDA) {
            grid_send(&src, context);
            canvas_to_device(&dst, context);
        }
        assert_ok(spate_colormap(context, &src.given, &dst.image, &palette, &error));
        canvas_to_host(&dst);

        for (int n = 0; n < width * height; n++) {
            const double value = grid_get(&src, n % width, n / width);
            const double level = isnan(value) ? 0 : fmin(fmax((value + 1) / 4, 0), 1) * 255;
            const uint8_t *rgba = (uint8_t *)dst.image.data[0] + n / width * dst.image.stride[0] +
                                  (ptrdiff_t)(n % width) * 4;
            if (fabs(rgba[0] - level) > 1.1 || rgba[2] != rgba[0] ||
                rgba[3] != (isnan(value) ? 0 : 255))
                cr_assert_fail("%g became %d with an alpha of %d", value, rgba[0], rgba[3]);
        }
        grid_free(&src);
        canvas_free(&dst);
    }
    spate_context_destroy(context);
}

/* The squares of evenly spread numbers, so that a share s of them lies below s * s. */
static void count_squares(uint64_t weight)
{
    spate_statistics_init(&statistics, -2, 2);
    for (int i = 0; i < 10000; i++)
        spate_statistics_add(&statistics, &(float){powf((float)i / 10000, 2)}, 1);
    statistics.valid *= weight;
    for (int bin = 0; bin < SPATE_STATISTICS_BINS; bin++)
        statistics.bins[bin] *= weight;
}

Test(colormap, contrast_follows_the_histogram_even_past_32_bits)
{
    for (uint64_t weight = 1; weight < 1e8; weight *= 7654321) {
        count_squares(weight);
        spate_colormap_params params = grey(SPATE_CONTRAST_STRETCH);
        params.low_percentile = 10;
        params.high_percentile = 80;
        assert_ok(spate_palette_make(&palette, &params, &statistics, &error));
        cr_assert_float_eq(palette.low, 0.01, 1e-3);
        cr_assert_float_eq(palette.high, 0.64, 1e-3);
        cr_assert_leq(abs(palette.rgba[SPATE_PALETTE_SIZE / 4][0] - 64), 1);

        params = grey(SPATE_CONTRAST_EQUALIZE);
        assert_ok(spate_palette_make(&palette, &params, &statistics, &error));
        cr_assert_leq(abs(palette.rgba[SPATE_PALETTE_SIZE / 4][0] - 125), 2);
    }
}

Test(colormap, flat_or_empty_data_still_has_a_palette)
{
    for (size_t count = 0; count < 2; count++) {
        for (spate_contrast contrast = 0; contrast <= SPATE_CONTRAST_EQUALIZE; contrast++) {
            spate_statistics_init(&statistics, -2, 2);
            spate_statistics_add(&statistics, &(float){0.25f}, count);
            const spate_colormap_params params = grey(contrast);
            assert_ok(spate_palette_make(&palette, &params, &statistics, &error));
            cr_assert(palette.low <= 0.25f && palette.high > 0.25f);
        }
    }
    assert_fails(spate_palette_make(&palette, NULL, NULL, &error), SPATE_ERROR_ARGUMENT,
                 "statistics is NULL");
}
