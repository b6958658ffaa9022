#include "support/checker.h"

static void mix_with_noise(spate_context *context, const spate_image *src, const spate_image *dst,
                           uint32_t seed)
{
    const spate_format format =
        seed % 2 ? src->format : FIRST_FORMAT + random_below(&seed, LAST_FORMAT);
    canvas second = canvas_new(format, src->width, src->height, LAYOUT_ALIGNED);
    canvas_fill(&second, PATTERN_NOISE, &seed);
    spate_mix_params params = spate_mix_defaults();
    params.amount = (float)random_below(&seed, 101) / 100;
    assert_ok(spate_mix(context, src, &second.image, dst, &params, &error));
    assert_ok(spate_context_wait(context, 0, &error));
    canvas_free(&second);
}

/* So the shared loads and stores round in the same way on every backend. */
Test(mix, every_variant_gives_the_same_bytes_in_every_pair_of_formats)
{
    checker all = checker_new();
    uint32_t seed = 5;
    for (spate_format from = FIRST_FORMAT; from <= LAST_FORMAT; from++)
        for (spate_format to = FIRST_FORMAT; to <= LAST_FORMAT; to++) {
            const int width = awkward_size(&seed, 200), height = awkward_size(&seed, 20);
            checker_run(&all, (check){mix_with_noise, from, to, width, height, seed});
            checker_run(&all, (check){mix_with_noise, from, to, 4 * width, 2 * height, seed + 1});
        }
    checker_free(&all);
}
