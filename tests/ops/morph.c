#include "support/checker.h"

/* Sizes on both sides of those at which a backend changes its method. */
static const int sizes[] = {1, 3, 5, 9, 19, 33, 35, 71};

static spate_morph_params draw_params(uint32_t seed)
{
    spate_morph_params params = spate_morph_defaults();
    params.size = sizes[seed % SPATE_COUNT(sizes)];
    params.mode = (spate_morph_mode)random_below(&seed, SPATE_MORPH_TOP_HAT + 1);
    params.shape = (spate_morph_shape)random_below(&seed, 2);
    return params;
}

static void morph(spate_context *context, const spate_image *src, const spate_image *dst,
                  uint32_t seed)
{
    const spate_morph_params params = draw_params(seed);
    run_on_video("morph", context, src, dst, &params, seed + 1);
}

static void morph_array(spate_context *context, const spate_array *src, const spate_array *dst,
                        uint32_t seed)
{
    const spate_morph_params params = draw_params(seed);
    assert_ok(spate_morph_array(context, src, dst, &params, &error));
}

Test(morph, every_variant_gives_the_same_bytes_in_every_format)
{
    checker all = checker_new();
    uint32_t shapes = 2, seed = 0;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++)
        for (size_t i = 0; i < 2 * SPATE_COUNT(sizes); i++) {
            const int width = awkward_size(&shapes, 130) + (i < SPATE_COUNT(sizes) ? 0 : 250);
            checker_run(&all,
                        (check){morph, format, format, width, awkward_size(&shapes, 70), seed++});
        }
    for (seed = 0; seed < SPATE_COUNT(sizes); seed++)
        checker_run(&all, (check){morph, SPATE_FORMAT_RGBA, SPATE_FORMAT_RGBA, 769, 181, seed});
    checker_free(&all);
}

Test(morph, every_variant_gives_the_same_numbers_in_every_type)
{
    checker all = checker_new();
    uint32_t seed = 0;
    for (spate_type type = SPATE_TYPE_UINT8; type <= SPATE_TYPE_FLOAT16; type++)
        for (size_t i = 0; i < 2 * SPATE_COUNT(sizes); i++)
            checker_run_array(&all, morph_array, type, type, seed++);
    checker_free(&all);
}
