/* tests/e2e/test_canny.py holds the comparison with OpenCV. */
#include "support/checker.h"

static void filter(spate_context *context, const spate_image *src, const spate_image *dst,
                   uint32_t seed)
{
    spate_canny_params params = spate_canny_defaults();
    params.low = (float)random_below(&seed, 60);
    params.high = (float)random_below(&seed, 160);
    params.blur = random_below(&seed, 3) ? 0 : (float)random_below(&seed, 25) / 10;
    assert_ok(spate_canny(context, src, dst, &params, &error));
}

Test(canny, every_variant_equals_portable_c)
{
    checker all = checker_new();
    uint32_t seed = 6;
    for (spate_format from = FIRST_FORMAT; from <= LAST_FORMAT; from++) {
        for (spate_format to = FIRST_FORMAT; to <= LAST_FORMAT; to++) {
            const int width = awkward_size(&seed, 513), height = awkward_size(&seed, 66);
            checker_run(&all, (check){filter, from, to, width, height, seed});
        }
    }
    for (uint32_t i = 1; i <= 3; i++)
        checker_run(&all,
                    (check){filter, SPATE_FORMAT_NV12, SPATE_FORMAT_GRAY8, 1283, 721, i * seed});
    checker_run(&all,
                (check){filter, SPATE_FORMAT_GRAY8, SPATE_FORMAT_GRAY8, 2, SPATE_MAX_SIDE, 1});
    checker_run(&all,
                (check){filter, SPATE_FORMAT_GRAY8, SPATE_FORMAT_GRAY8, SPATE_MAX_SIDE, 2, 1});
    checker_free(&all);
}

/* Whether a step of `rise` levels, in a picture of this format, is found. */
static bool finds_step(spate_format format, int rise)
{
    canvas src = canvas_new(format, 8, 4, LAYOUT_TIGHT);
    canvas dst = canvas_new(SPATE_FORMAT_NV12, 8, 4, LAYOUT_TIGHT);
    for (int i = 0; i < 32; i++)
        set_sample(&src.image, 'Y', i % 8, i / 8, i % 8 < 4 ? 0 : rise);
    spate_context *context = open_context(test_params());
    assert_ok(spate_canny(context, &src.image, &dst.image, NULL, &error));
    const int at_step = sample_at(&dst.image, 'Y', 3, 1);
    cr_assert_eq(sample_at(&dst.image, 'Y', 4, 1), 16);
    spate_context_destroy(context);
    canvas_free(&src);
    canvas_free(&dst);
    return at_step == 235;
}

Test(canny, thresholds_are_in_8_bit_levels_of_full_range)
{
    /* A step's gradient is four times its rise, and must pass 150 of 255. */
    static const struct {
        spate_format format;
        int missed, found;
    } cases[] = {
        {SPATE_FORMAT_GRAY8, 37, 38},
        {SPATE_FORMAT_GRAY16, 37 * 257, 38 * 257},
        {SPATE_FORMAT_I420, 32, 33},
        {SPATE_FORMAT_P010, 32 * 4, 33 * 4},
    };
    for (size_t i = 0; i < SPATE_COUNT(cases); i++) {
        cr_assert_not(finds_step(cases[i].format, cases[i].missed), "case %zu", i);
        cr_assert(finds_step(cases[i].format, cases[i].found), "case %zu", i);
    }
}
