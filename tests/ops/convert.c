#include "support/checker.h"

static void convert_at_random(spate_context *context, const spate_image *src,
                              const spate_image *dst, uint32_t seed)
{
    spate_convert_params params = spate_convert_defaults();
    params.filter = (spate_filter)random_below(&seed, 5);
    params.no_antialias = params.filter != SPATE_FILTER_AREA &&
                          params.filter != SPATE_FILTER_NEAREST && random_below(&seed, 3) == 0;
    params.mode = (spate_resize_mode)random_below(&seed, 3);
    if (random_below(&seed, 3) == 0) {
        params.crop_left = (int)random_below(&seed, (src->width + 1) / 2);
        params.crop_bottom = (int)random_below(&seed, (src->height + 1) / 2);
        params.pad_top = (int)random_below(&seed, (dst->height + 1) / 2);
        params.pad_right = (int)random_below(&seed, (dst->width + 1) / 2);
        params.background = random_below(&seed, 2) ? 0x20c060 : SPATE_NO_COLOR;
    }
    if (random_below(&seed, 4) == 0) {
        params.rotate = (spate_turn)random_below(&seed, 4);
        params.flip = (spate_flip)random_below(&seed, 4);
    }
    spate_image from = *src, to = *dst;
    if (random_below(&seed, 4) == 0) {
        from.transfer = (spate_transfer)random_below(&seed, 4);
        to.transfer = (spate_transfer)random_below(&seed, 4);
        to.primaries = (spate_primaries)random_below(&seed, 6);
    }
    assert_ok(spate_convert(context, &from, &to, &params, &error));
    assert_ok(spate_context_wait(context, 0, &error));
}

Test(convert, every_variant_gives_the_same_bytes_in_every_pair_of_formats)
{
    checker all = checker_new();
    uint32_t seed = 7;
    for (spate_format from = FIRST_FORMAT; from <= LAST_FORMAT; from++)
        for (spate_format to = FIRST_FORMAT; to <= LAST_FORMAT; to++) {
            const int width = awkward_size(&seed, 520), height = awkward_size(&seed, 35);
            const spate_size result = {awkward_size(&seed, 460), awkward_size(&seed, 20)};
            checker_run(&all, (check){convert_at_random, from, to, width, height, seed});
            checker_run(&all,
                        (check){convert_at_random, from, to, width, height, seed + 1, result});
        }
    checker_free(&all);
}

static void reformat(spate_context *context, const spate_image *src, const spate_image *dst,
                     uint32_t seed)
{
    assert_ok(spate_convert(context, src, dst, NULL, &error));
    assert_ok(spate_context_wait(context, 0, &error));
}

/* These have kernels of their own on the CPU. */
Test(convert, every_variant_gives_the_same_bytes_to_and_from_a_codecs_formats)
{
    static const spate_format decoded[] = {SPATE_FORMAT_NV12, SPATE_FORMAT_I420, SPATE_FORMAT_I422};
    checker all = checker_new();
    uint32_t seed = 6;
    for (spate_format to = SPATE_FORMAT_RGB; to <= SPATE_FORMAT_I420; to++)
        for (int i = 0; i < 30; i++) {
            const int width = awkward_size(&seed, 520), height = awkward_size(&seed, 9);
            checker_run(&all, (check){reformat, decoded[i % 3], to, width, height, seed});
            checker_run(&all, (check){reformat, to, decoded[i % 2], 2 * width, height, seed});
        }
    checker_free(&all);
}

/* Then a GPU takes a tile's samples and its rows in several parts. */
Test(convert, every_variant_gives_the_same_bytes_when_it_shrinks_far)
{
    checker all = checker_new();
    uint32_t seed = 8;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++) {
        const spate_size result = {awkward_size(&seed, 130), awkward_size(&seed, 9)};
        checker_run(&all, (check){convert_at_random, format, format, 2501, 23, seed, result});
        checker_run(&all, (check){convert_at_random, format, format, 150, 611, seed + 1, result});
    }
    checker_free(&all);
}

static void assert_same_samples(const spate_image *a, const spate_image *b, const char *what)
{
    for (const char *channel = "RGBAYUV"; *channel; channel++)
        for (int i = 0; format_has(a->format, *channel) && i < a->width * a->height; i++) {
            const int x = i % a->width, y = i / a->width;
            const int got = sample_at(a, *channel, x, y), wanted = sample_at(b, *channel, x, y);
            if (got != wanted)
                cr_assert_fail("%s, %s: %c at %d, %d is %d, not %d", format_name(a->format), what,
                               *channel, x, y, got, wanted);
        }
}

static void convert_by(spate_context *context, const canvas *src, const canvas *dst,
                       spate_convert_params params)
{
    assert_ok(spate_convert(context, &src->image, &dst->image, &params, &error));
    assert_ok(spate_context_wait(context, 0, &error));
}

Test(convert, padding_and_cropping_it_off_loses_nothing)
{
    spate_context *context = open_variant(0);
    uint32_t seed = 9;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++) {
        canvas src = canvas_new(format, 66, 18, LAYOUT_TIGHT);
        canvas padded = canvas_new(format, 74, 24, LAYOUT_SKEWED);
        canvas back = canvas_new(format, 66, 18, LAYOUT_TIGHT);
        canvas_fill(&src, PATTERN_NOISE, &seed);
        spate_convert_params pad = spate_convert_defaults(), crop = pad;
        crop.crop_left = pad.pad_left = 6, crop.crop_right = pad.pad_right = 2;
        crop.crop_top = pad.pad_top = 2, crop.crop_bottom = pad.pad_bottom = 4;
        convert_by(context, &src, &padded, pad);
        convert_by(context, &padded, &back, crop);
        assert_same_samples(&back.image, &src.image, "padded and cropped");
        canvas_free(&src), canvas_free(&padded), canvas_free(&back);
    }
    spate_context_destroy(context);
}

Test(convert, a_flat_picture_stays_flat)
{
    spate_context *context = open_variant(0);
    uint32_t seed = 10;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++)
        for (spate_filter filter = 0; filter <= SPATE_FILTER_LANCZOS; filter++) {
            const int width = awkward_size(&seed, 130), height = awkward_size(&seed, 35);
            canvas all[] = {canvas_new(format, 67, 29, LAYOUT_TIGHT),
                            canvas_new(format, width, height, LAYOUT_TIGHT),
                            canvas_new(format, width, height, LAYOUT_TIGHT)};
            for (const char *channel = "RGBAYUV"; *channel; channel++) {
                const int level = 1 + (int)random_below(&seed, (1u << format_depth(format)) - 1);
                for (int i = 0; i < 2 && format_has(format, *channel); i++)
                    for (int at = 0; at < all[i].image.width * all[i].image.height; at++)
                        set_sample(&all[i].image, *channel, at % all[i].image.width,
                                   at / all[i].image.width, level);
            }
            spate_convert_params params = spate_convert_defaults();
            params.filter = filter;
            convert_by(context, &all[0], &all[2], params);
            assert_same_samples(&all[2].image, &all[1].image, "resized");
            for (int i = 0; i < 3; i++)
                canvas_free(&all[i]);
        }
    spate_context_destroy(context);
}

Test(convert, arrays_are_the_same_on_every_variant)
{
    enum {
        WIDTH = 53,
        HEIGHT = 31,
        SIZE = 40
    };
    static float values[HEIGHT][WIDTH];
    static double results[1 + TEST_VARIANTS][SIZE][SIZE];
    uint32_t seed = 11;
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        values[i / WIDTH][i % WIDTH] =
            random_below(&seed, 9) ? (float)random_below(&seed, 999) : NAN;
    const spate_array src = {SPATE_TYPE_FLOAT32, WIDTH, HEIGHT, .data = values, sizeof(values[0])};
    spate_convert_params params = spate_convert_defaults();
    params.rotate = SPATE_TURN_270;
    params.mode = SPATE_RESIZE_FIT;
    for (int i = 0; i <= TEST_VARIANTS; i++) {
        spate_context *context = i ? open_variant(i - 1) : open_reference();
        const spate_array dst = {SPATE_TYPE_FLOAT64, SIZE, SIZE, .data = results[i],
                                 sizeof(results[i][0])};
        assert_ok(spate_convert_array(context, &src, &dst, &params, &error));
        assert_ok(spate_context_wait(context, 0, &error));
        spate_context_destroy(context);
        cr_assert(isnan(results[i][0][0]) && results[i][SIZE / 2][SIZE / 2] > 0);
        for (int at = 0; at < SIZE * SIZE; at++)
            cr_assert(fmax(results[i][at / SIZE][at % SIZE], -1e9) ==
                      fmax(results[0][at / SIZE][at % SIZE], -1e9));
    }
}
