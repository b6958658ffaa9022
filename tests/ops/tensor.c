#include <stdlib.h>

#include "support/checker.h"

enum {
    IMAGES = 10, /* these two are more than one launch takes */
    ITEMS = 40,
    GUARD = 64,
};

static spate_tensor_params any_params(uint32_t *seed)
{
    spate_tensor_params params = spate_tensor_defaults();
    params.size.width = awkward_size(seed, 451), params.size.height = awkward_size(seed, 17);
    params.mode = random_below(seed, 3);
    params.background = (int)random_below(seed, 0x1000000);
    params.no_antialias = (int)random_below(seed, 2);
    params.filter = random_below(seed, 2) ? random_below(seed, 5) : SPATE_FILTER_LINEAR;
    params.no_antialias &=
        params.filter != SPATE_FILTER_NEAREST && params.filter != SPATE_FILTER_AREA;
    params.color = random_below(seed, 3), params.layout = random_below(seed, 2);
    params.type = random_below(seed, 3);
    if (params.type != SPATE_TENSOR_UINT8) {
        params.mean = (spate_numbers){spate_tensor_channels(&params), {0.48f, 0.45f, 0.4f}};
        params.std = (spate_numbers){1, {0.22f}};
    }
    return params;
}

static spate_window any_region(uint32_t *seed, const spate_image *image)
{
    const int x = (int)random_below(seed, (uint32_t)image->width);
    const int y = (int)random_below(seed, (uint32_t)image->height);
    const spate_window part = {x, y, 1 + (int)random_below(seed, (uint32_t)(image->width - x)),
                               1 + (int)random_below(seed, (uint32_t)(image->height - y))};
    return random_below(seed, 2) ? part : (spate_window){0};
}

/* Returns the batch and a guard after it. If `is_split`, each item has a call to itself. */
static uint8_t *make_batch(spate_context *context, spate_format format, uint32_t seed,
                           bool is_split, size_t *size)
{
    const bool is_many = seed % 8 == 0;
    const int image_count = is_many ? IMAGES : 1, count = is_many ? ITEMS + IMAGES : 2;
    const spate_tensor_params params = any_params(&seed);
    canvas images[IMAGES];
    for (int i = 0; i < image_count; i++) {
        const int width = awkward_size(&seed, 600), height = awkward_size(&seed, 40);
        images[i] = canvas_new(i ? FIRST_FORMAT + random_below(&seed, LAST_FORMAT) : format, width,
                               height, (layout)random_below(&seed, LAYOUT_COUNT));
        images[i].image.chroma_site = (spate_chroma_site)random_below(&seed, 2);
        canvas_fill(&images[i], (pattern)random_below(&seed, PATTERN_COUNT), &seed);
        if (spate_context_backend(context) == SPATE_BACKEND_CUDA && seed % 4)
            canvas_to_device(&images[i], context);
    }
    spate_tensor_item items[ITEMS + IMAGES];
    for (int i = 0; i < count; i++) {
        const spate_image *image = &images[i < image_count ? i : 0].image;
        items[i] = (spate_tensor_item){image, any_region(&seed, image)};
        if (image->height % 4 == 0)
            items[i].field = random_below(&seed, 3);
    }

    const size_t item_size = spate_tensor_item_size(&params);
    *size = item_size * (size_t)count + GUARD;
    uint8_t *batch = memset(malloc(*size), 0xa5, *size);
    for (int i = 0; i < count; i += is_split ? 1 : count)
        assert_ok(spate_tensor(context, &items[i], is_split ? 1 : count,
                               batch + item_size * (size_t)i, SPATE_MEMORY_HOST, &params, NULL,
                               &error));
    assert_ok(spate_context_wait(context, 0, &error));
    for (int i = 0; i < image_count; i++)
        canvas_free(&images[i]);
    return batch;
}

Test(tensor, every_variant_gives_the_bytes_of_portable_c_one_item_at_a_time)
{
    checker all = checker_new();
    uint32_t seed = 11;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++)
        for (int i = 0; i < (SANITIZED ? 4 : 16); i++) {
            const uint32_t own = random_below(&seed, 1 << 24);
            size_t size = 0;
            uint8_t *expected = make_batch(all.reference, format, own, true, &size);
            for (int variant = 0; variant < TEST_VARIANTS; variant++) {
                uint8_t *actual = make_batch(all.variants[variant], format, own, false, &size);
                cr_assert(memcmp(actual, expected, size) == 0 && actual[size - GUARD] == 0xa5,
                          "variant %d, %s, seed %u", variant, format_name(format), own);
                free(actual);
            }
            free(expected);
        }
    checker_free(&all);
}

Test(tensor, errors_name_the_item_and_the_options)
{
    spate_context *context = open_variant(0);
    canvas picture = canvas_new(SPATE_FORMAT_RGB, 8, 8, LAYOUT_TIGHT);
    spate_tensor_item items[] = {{&picture.image}, {&picture.image, {4, 0, 5, 8}}};
    spate_tensor_params params = spate_tensor_defaults();
    params.size = (spate_size){1, 1};
    float values[6];
#define assert_refused(words)                                                              \
    assert_fails(                                                                          \
        spate_tensor(context, items, 2, values, SPATE_MEMORY_HOST, &params, NULL, &error), \
        SPATE_ERROR_ARGUMENT, words)
    assert_refused("item 1: the region of 5x8 at 4,0 is not inside the 8x8 picture");
    items[1].field = 3;
    assert_refused("item 1: field has the unknown value 3");
    items[1].field = SPATE_TENSOR_TOP_FIELD;
    params.crop_top = 1;
    assert_refused("item 1: a region contradicts the crop options");
    items[0].image = NULL;
    assert_refused("item 0: image is NULL");
    params.std = (spate_numbers){3, {1, 1, 0}};
    assert_refused("std has 0");
    params.mean = (spate_numbers){2, {0}};
    assert_refused("mean has 2 numbers, but color=rgb has 3 channels");
    params.type = SPATE_TENSOR_UINT8, params.scale = 255;
    assert_refused("scale contradicts type=uint8");
    canvas_free(&picture);
    spate_context_destroy(context);
}
