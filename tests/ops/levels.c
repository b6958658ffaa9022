/* tests/e2e/test_levels.py holds the comparison with OpenCV. */
#include <stdlib.h>

#include "support/checker.h"

static void filter(spate_context *context, const spate_image *src, const spate_image *dst,
                   uint32_t seed)
{
    spate_levels_params params = spate_levels_defaults();
    seed *= 2654435761u;
    params.mode = (spate_levels_mode)random_below(&seed, 3);
    params.low_percentile = (float)random_below(&seed, 20);
    params.clip_limit = (float)random_below(&seed, 5);
    params.tiles = 1 + (int)random_below(&seed, format_depth(src->format) == 16 ? 3 : 9);
    spate_image same_range = *dst;
    same_range.range = src->range;
    assert_ok(spate_levels(context, NULL, src, &same_range, &params, NULL, &error));
}

Test(levels, every_variant_equals_portable_c)
{
    checker all = checker_new();
    uint32_t seed = 7;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++) {
        for (int round = 0; round < 12; round++) {
            const int width = awkward_size(&seed, 1023), height = awkward_size(&seed, 66);
            checker_run(&all, (check){filter, format, format, width, height, seed});
        }
    }
    for (uint32_t i = 1; i <= 4; i++)
        checker_run(&all,
                    (check){filter, SPATE_FORMAT_NV12, SPATE_FORMAT_NV12, 1283, 721, i * seed});
    checker_free(&all);
}

Test(levels, the_histogram_counts_every_sample_once)
{
    static const spate_format formats[] = {SPATE_FORMAT_GRAY8, SPATE_FORMAT_GRAY16,
                                           SPATE_FORMAT_NV12, SPATE_FORMAT_P010};
    static uint32_t counts[65536], expected[65536];
    spate_context *context = open_context(test_params());
    uint32_t seed = 8;
    for (int round = 0; round < 40; round++) {
        const spate_format format = formats[round % 4];
        const int depth = format_depth(format);
        const int bits = round < 8 ? depth : (int)random_below(&seed, (uint32_t)depth);
        const int width = awkward_size(&seed, 1023), height = awkward_size(&seed, 1023);
        canvas src = canvas_new(format, width, height, (layout)random_below(&seed, LAYOUT_COUNT));
        canvas_fill(&src, (pattern)(round % PATTERN_COUNT), &seed);
        memset(expected, 0, sizeof(expected));
        for (int i = 0; i < width * height; i++)
            expected[sample_at(&src.image, 'Y', i % width, i / width) >> (depth - bits)]++;

        if (test_backend() == SPATE_BACKEND_CUDA)
            canvas_to_device(&src, context);
        assert_ok(
            spate_histogram(context, &src.image, counts, 1 << bits, SPATE_MEMORY_HOST, &error));
        cr_assert_eq(memcmp(counts, expected, sizeof(*counts) << bits), 0, "round %d", round);
        assert_fails(spate_histogram(context, &src.image, counts, 100, SPATE_MEMORY_HOST, &error),
                     SPATE_ERROR_ARGUMENT, "bins is 100");
        canvas_free(&src);
    }
    spate_context_destroy(context);
}

Test(levels, smoothing_moves_the_mapping_by_degrees_until_a_reset)
{
    spate_context *context = open_context(test_params());
    spate_history *history = NULL;
    assert_ok(spate_history_create(context, &history, &error));
    spate_levels_params params = spate_levels_defaults();
    params.smoothing = 0.75f;

    /* The middle pixel's own mapping is 255 * 40 / 200 = 51, and then 255 * 40 / 50 = 204. */
    static const int expected[] = {51, 89, 118, 204};
    for (int frame = 0; frame < 4; frame++) {
        uint8_t in[] = {10, 50, frame ? 60 : 210}, out[3];
        const spate_image src = {SPATE_FORMAT_GRAY8, 3, 1, .data = {in}, .stride = {3}};
        const spate_image dst = {SPATE_FORMAT_GRAY8, 3, 1, .data = {out}, .stride = {3}};
        if (frame == 3)
            spate_history_reset(history);
        assert_ok(spate_levels(context, history, &src, &dst, &params, NULL, &error));
        cr_assert_eq(out[1], expected[frame], "frame %d gave %d", frame, out[1]);
    }
    spate_history_destroy(history);
    spate_context_destroy(context);
}

Test(levels, yuv_keeps_its_chroma_and_fills_its_own_range)
{
    spate_context *context = open_context(test_params());
    uint32_t seed = 9;
    canvas src = canvas_new(SPATE_FORMAT_P010, 31, 17, LAYOUT_TIGHT);
    canvas dst = canvas_new(SPATE_FORMAT_P010, 31, 17, LAYOUT_TIGHT);
    canvas_fill(&src, PATTERN_GENTLE, &seed);
    assert_ok(spate_levels(context, NULL, &src.image, &dst.image, NULL, NULL, &error));
    int lowest = 1023, highest = 0;
    for (int i = 0; i < 31 * 17; i++) {
        const int x = i % 31, y = i / 31;
        lowest = spate_min(lowest, sample_at(&dst.image, 'Y', x, y));
        highest = spate_max(highest, sample_at(&dst.image, 'Y', x, y));
        cr_assert_eq(sample_at(&dst.image, 'V', x, y), sample_at(&src.image, 'V', x, y));
    }
    cr_assert(lowest == 64 && highest == 940);

    dst.image.format = SPATE_FORMAT_GRAY16;
    assert_fails(spate_levels(context, NULL, &src.image, &dst.image, NULL, NULL, &error),
                 SPATE_ERROR_ARGUMENT, "src is P010 but dst is GRAY16");
    canvas_free(&src);
    canvas_free(&dst);
    spate_context_destroy(context);
}
