#include "support/checker.h"

static float random_within(uint32_t *seed, float low, float high)
{
    return low + (high - low) * (float)random_below(seed, 1000) / 1000;
}

static void warp_at_random(spate_context *context, const spate_image *src, const spate_image *dst,
                           uint32_t seed)
{
    const float width = (float)src->width, height = (float)src->height;
    spate_warp_params params = spate_warp_defaults();
    params.size = (spate_size){dst->width, dst->height};
    params.filter = (spate_filter)random_below(&seed, 3);
    params.border = (spate_warp_border)random_below(&seed, 5);
    const int color = src->format <= SPATE_FORMAT_GRAY16 ? 0x606060 : 0xc02060;
    params.border_color = random_below(&seed, 2) ? color : SPATE_NO_COLOR;
    float *places = malloc(sizeof(float) * 2 * dst->width * dst->height);
    const spate_array map = {SPATE_TYPE_FLOAT32, 2 * dst->width, dst->height, .data = places,
                             (ptrdiff_t)sizeof(float) * 2 * dst->width};
    switch (random_below(&seed, 4)) {
    case 0:
        params.rotate = random_below(&seed, 2) ? random_within(&seed, -180, 180) : 90;
        break;
    case 1:
        /* The horizon crosses a wide output. */
        params.matrix =
            (spate_numbers){9, {1.1f, 0.1f, -3, -0.05f, 0.9f, 2, -1 / 256.0f, 0.001f, 1}};
        params.inverse = 1;
        break;
    case 2:
        params.camera = (spate_numbers){4, {width, width, width / 2, height / 2}};
        params.distortion = (spate_numbers){8, {-0.3f, 0.1f, 0.01f, -0.02f, 0.05f, 0.1f, 0, 0.02f}};
        break;
    default:
        for (int i = 0; i < 2 * dst->width * dst->height; i++)
            places[i] = random_below(&seed, 50)
                            ? random_within(&seed, -5, 5 + (i % 2 ? height : width))
                            : (float[]){NAN, INFINITY, -1e30f}[i % 3];
        params.map = &map;
    }
    assert_ok(spate_warp(context, src, dst, &params, &error));
    assert_ok(spate_context_wait(context, 0, &error));
    free(places);
}

Test(warp, every_variant_gives_the_same_bytes_in_every_format)
{
    checker all = checker_new();
    uint32_t seed = 12;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++)
        for (int i = 0; i < 24; i++) {
            const int width = awkward_size(&seed, 460), height = awkward_size(&seed, 66);
            const spate_size result = {awkward_size(&seed, 460), awkward_size(&seed, 35)};
            checker_run(&all, (check){warp_at_random, format, format, width, height, seed,
                                      i % 2 ? result : (spate_size){0}, true});
        }
    checker_free(&all);
}
