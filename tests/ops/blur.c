#include "core/context.h"
#include "support/checker.h"

/* Sizes on both sides of those at which a backend changes its method. */
static spate_blur_params draw_params(uint32_t seed)
{
    static const spate_blur_params choices[] = {
        {.sigma = 0.3},
        {.sigma = 1.7},
        {.sigma = 2},
        {.sigma = 3.1},
        {.sigma = 5.9},
        {.sigma = 21},
        {.sigma = 1.2, .unsharp = 1.5f},
        {.sigma = 1.4, .bilateral = 40},
        {.sigma = SPATE_AUTO, .box = 3},
        {.sigma = SPATE_AUTO, .box = 15},
        {.sigma = SPATE_AUTO, .box = 27},
        {.sigma = SPATE_AUTO, .box = 101},
        {.sigma = SPATE_AUTO, .median = 3},
        {.sigma = SPATE_AUTO, .median = 5},
        {.sigma = SPATE_AUTO, .median = 9},
        {.sigma = 0},
    };
    spate_blur_params params = choices[seed % SPATE_COUNT(choices)];
    params.struct_size = sizeof(params);
    return params;
}

enum {
    CHOICES = 16,
};

static void blur(spate_context *context, const spate_image *src, const spate_image *dst,
                 uint32_t seed)
{
    const spate_blur_params params = draw_params(seed);
    run_on_video("blur", context, src, dst, &params, seed);
}

static void blur_array(spate_context *context, const spate_array *src, const spate_array *dst,
                       uint32_t seed)
{
    const spate_blur_params params = draw_params(seed);
    assert_ok(spate_blur_array(context, src, dst, &params, &error));
}

Test(blur, every_variant_gives_the_same_bytes_in_every_format)
{
    checker all = checker_new();
    uint32_t sizes = 1, seed = 0;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++)
        for (int i = 0; i < CHOICES; i++) {
            checker_run(&all, (check){blur, format, format, awkward_size(&sizes, 130),
                                      awkward_size(&sizes, 20), seed + 100000 * CHOICES});
            checker_run(&all, (check){blur, format, format, 250 + awkward_size(&sizes, 70),
                                      awkward_size(&sizes, 70), seed++});
        }
    checker_free(&all);
}

Test(blur, bands_and_tiles_leave_no_seams)
{
    static const spate_format formats[] = {SPATE_FORMAT_ARGB, SPATE_FORMAT_P010, SPATE_FORMAT_UYVY};
    checker all = checker_new();
    for (uint32_t seed = 0; seed < CHOICES * (SANITIZED ? 1 : SPATE_COUNT(formats)); seed++) {
        const spate_format format = formats[seed % SPATE_COUNT(formats)];
        checker_run(&all, (check){blur, format, format, 769, 181, seed});
    }
    checker_free(&all);
}

/* The CPU takes a wide picture in strips. Without its first columns, their edges lie elsewhere. */
static void check_strips(spate_context *context, spate_format format, spate_blur_params params)
{
    enum {
        WIDTH = 4611,
        HEIGHT = 2,
        CUT = 130,
        REACH = 260
    };
    canvas src[2], dst[2];
    for (int i = 0; i < 2; i++) {
        src[i] = canvas_new(format, WIDTH - i * CUT, HEIGHT, LAYOUT_TIGHT);
        dst[i] = canvas_new(format, WIDTH - i * CUT, HEIGHT, LAYOUT_TIGHT);
        canvas_fill(&src[i], PATTERN_EXTREMES, &(uint32_t){1});
    }
    for (const char *c = "RGBAYUV"; *c; c++)
        for (int i = 0; format_has(format, *c) && i < (WIDTH - CUT) * HEIGHT; i++)
            set_sample(&src[1].image, *c, i / HEIGHT, i % HEIGHT,
                       sample_at(&src[0].image, *c, CUT + i / HEIGHT, i % HEIGHT));
    params.struct_size = sizeof(params);
    for (int i = 0; i < 2; i++)
        assert_ok(spate_blur(context, &src[i].image, &dst[i].image, &params, &error));
    assert_ok(spate_context_wait(context, 0, &error));

    int differences = 0;
    for (const char *c = "RGBAYUV"; *c; c++)
        for (int x = REACH; format_has(format, *c) && x < WIDTH - CUT; x++)
            differences +=
                sample_at(&dst[1].image, *c, x, 1) != sample_at(&dst[0].image, *c, CUT + x, 1);
    cr_assert_eq(differences, 0, "%d samples of %s", differences, format_name(format));
    for (int i = 0; i < 2; i++) {
        canvas_free(&src[i]);
        canvas_free(&dst[i]);
    }
}

Test(blur, strips_leave_no_seams)
{
    static const spate_format formats[] = {SPATE_FORMAT_BGRA, SPATE_FORMAT_RGB, SPATE_FORMAT_P010,
                                           SPATE_FORMAT_UYVY};
    spate_context *context = open_variant(0);
    for (size_t i = 0; i < SPATE_COUNT(formats); i++) {
        check_strips(context, formats[i], (spate_blur_params){.sigma = SPATE_AUTO, .box = 255});
        if (!SANITIZED)
            check_strips(context, formats[i], (spate_blur_params){.sigma = 40});
    }
    spate_context_destroy(context);
}

Test(blur, spare_rows_do_not_grow_with_the_width)
{
    spate_context *context = open_reference();
    canvas src = canvas_new(SPATE_FORMAT_RGB, 20000, 1, LAYOUT_TIGHT);
    canvas dst = canvas_new(SPATE_FORMAT_RGB, 20000, 1, LAYOUT_TIGHT);
    const spate_blur_params params = {sizeof(params), .sigma = SPATE_AUTO, .box = 255};
    assert_ok(spate_blur(context, &src.image, &dst.image, &params, &error));
    cr_assert_lt(context->spare_rows.size, 4 << 20); /* whole rows would take 31 MB */
    canvas_free(&src);
    canvas_free(&dst);
    spate_context_destroy(context);
}

/* Opaque parts of a picture take a shorter way, which must not show. */
static void blur_mostly_opaque(spate_context *context, const spate_image *unused,
                               const spate_image *dst, uint32_t seed)
{
    const spate_blur_params params = draw_params(seed);
    canvas src = canvas_new(dst->format, dst->width, dst->height, LAYOUT_ALIGNED);
    src.image.range = dst->range;
    canvas_fill(&src, PATTERN_NOISE, &seed);
    for (int y = 0; y < dst->height; y++)
        for (int x = 0; x < dst->width; x++)
            if (x < 200 || y < 100)
                set_sample(&src.image, 'A', x, y, (1 << format_depth(dst->format)) - 1);
    assert_ok(spate_blur(context, &src.image, dst, &params, &error));
    canvas_free(&src);
}

Test(blur, every_variant_gives_the_same_bytes_where_a_picture_is_opaque)
{
    checker all = checker_new();
    for (uint32_t seed = 0; seed < 2 * CHOICES; seed++) {
        const spate_format format = seed < CHOICES ? SPATE_FORMAT_BGRA : SPATE_FORMAT_RGBA64;
        checker_run(&all, (check){blur_mostly_opaque, format, format, 230, 140, seed});
    }
    checker_free(&all);
}

Test(blur, every_variant_gives_the_same_numbers_in_every_type)
{
    checker all = checker_new();
    uint32_t seed = 0;
    for (spate_type type = SPATE_TYPE_UINT8; type <= SPATE_TYPE_FLOAT16; type++)
        for (int i = 0; i < CHOICES; i++)
            checker_run_array(&all, blur_array, type, type, seed++);
    checker_free(&all);
}

Test(blur, the_output_must_be_like_the_input)
{
    spate_context *context = open_variant(0);
    canvas src = canvas_new(SPATE_FORMAT_RGB, 8, 8, LAYOUT_TIGHT);
    canvas dst = canvas_new(SPATE_FORMAT_BGR, 8, 8, LAYOUT_TIGHT);
    assert_fails(spate_blur(context, &src.image, &dst.image, NULL, &error), SPATE_ERROR_ARGUMENT,
                 "BGR");
    assert_fails(spate_blur(context, &src.image, &src.image, NULL, &error), SPATE_ERROR_ARGUMENT,
                 "overlap");
    canvas_free(&src);
    canvas_free(&dst);
    spate_context_destroy(context);
}
