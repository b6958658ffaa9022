#include "support/checker.h"

static const char *const levels[] = {"otsu", "adaptive", "99.5"};

static spate_threshold_params draw_params(uint32_t seed)
{
    spate_threshold_params params = spate_threshold_defaults();
    params.level = levels[seed % SPATE_COUNT(levels)];
    params.invert = (int)random_below(&seed, 2);
    if (params.level == levels[1]) {
        params.size = 3 + 2 * (int)random_below(&seed, 30);
        params.offset = random_below(&seed, 20) * 0.5 - 3;
        params.weights = (spate_threshold_weights)random_below(&seed, 2);
    }
    return params;
}

static void threshold(spate_context *context, const spate_image *src, const spate_image *dst,
                      uint32_t seed)
{
    const spate_threshold_params params = draw_params(seed);
    run_on_video("threshold", context, src, dst, &params, seed + 1);
}

static void threshold_array(spate_context *context, const spate_array *src, const spate_array *dst,
                            uint32_t seed)
{
    const spate_threshold_params params = draw_params(seed);
    assert_ok(spate_threshold_array(context, src, dst, &params, NULL, &error));
}

Test(threshold, every_variant_gives_the_same_bytes_in_every_pair_of_formats)
{
    checker all = checker_new();
    uint32_t sizes = 3, seed = 0;
    for (spate_format from = FIRST_FORMAT; from <= LAST_FORMAT; from++, seed++)
        for (spate_format to = FIRST_FORMAT; to <= LAST_FORMAT; to++)
            checker_run(&all, (check){threshold, from, to, awkward_size(&sizes, 1023),
                                      awkward_size(&sizes, 40), seed++});
    checker_free(&all);
}

Test(threshold, every_variant_gives_the_same_numbers_in_every_type)
{
    checker all = checker_new();
    uint32_t seed = 0;
    for (spate_type type = SPATE_TYPE_UINT8; type <= SPATE_TYPE_FLOAT16; type++)
        for (size_t i = 0; i < 3 * SPATE_COUNT(levels); i++)
            checker_run_array(&all, threshold_array, type, SPATE_TYPE_FLOAT32, seed++);
    checker_free(&all);
}

/* Three levels at equal distances and in equal numbers have two best cuts. */
Test(threshold, every_variant_settles_a_tie_in_the_same_way)
{
    checker all = checker_new();
    canvas src = canvas_new(SPATE_FORMAT_GRAY8, 3, 1, LAYOUT_TIGHT);
    canvas dst = canvas_new(SPATE_FORMAT_GRAY8, 3, 1, LAYOUT_TIGHT);
    for (int gap = 1; gap < 60; gap++) {
        for (int x = 0; x < 3; x++)
            set_sample(&src.image, 'Y', x, 0, 7 + x * gap);
        spate_threshold_report expected, actual;
        assert_ok(spate_threshold(all.reference, &src.image, &dst.image, NULL, &expected, &error));
        assert_ok(spate_threshold(all.variants[1], &src.image, &dst.image, NULL, &actual, &error));
        cr_assert(expected.level == 7 || expected.level == 7 + gap);
        cr_assert_eq(actual.level, expected.level);
    }
    canvas_free(&src);
    canvas_free(&dst);
    checker_free(&all);
}
