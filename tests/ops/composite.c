#include "support/checker.h"

enum {
    MOST_LAYERS = 11, /* more than one pass takes */
};

static spate_format any_format(uint32_t *seed)
{
    return FIRST_FORMAT + random_below(seed, LAST_FORMAT);
}

static int any_place(uint32_t *seed, int size)
{
    return random_below(seed, 3) ? (int)random_below(seed, (uint32_t)size + 8) - size / 2 - 4 : 0;
}

/* Of the formats that are read as they are, with runs of transparent and of opaque pixels. */
static canvas any_picture(uint32_t *seed, const spate_image *dst)
{
    const spate_format formats[] = {dst->format, dst->format, SPATE_FORMAT_RGBA, any_format(seed)};
    const spate_format format = formats[random_below(seed, SPATE_COUNT(formats))];
    const int width = random_below(seed, 3) ? awkward_size(seed, 600) : dst->width;
    const int height = random_below(seed, 3) ? awkward_size(seed, 20) : dst->height;
    canvas picture = canvas_new(format, width, height,
                                random_below(seed, 2) ? LAYOUT_ALIGNED
                                                      : (layout)random_below(seed, LAYOUT_COUNT));
    canvas_fill(&picture, (pattern)random_below(seed, PATTERN_COUNT), seed);
    for (int y = 0; format_has(format, 'A') && y < height; y++)
        for (int x = 0; y % 8 > 2 && x < width; x++)
            set_sample(&picture.image, 'A', x, y, y % 8 > 5 ? (1 << format_depth(format)) - 1 : 0);
    if (format == dst->format)
        picture.image.range = dst->range, picture.image.chroma_site = dst->chroma_site;
    return picture;
}

static void lay_at_random(spate_context *context, const spate_image *src, const spate_image *dst,
                          uint32_t seed)
{
    canvas pictures[MOST_LAYERS];
    spate_layer layers[MOST_LAYERS];
    const int count = seed % 7 ? 1 + (int)random_below(&seed, 3) : MOST_LAYERS;
    for (int i = 0; i < count; i++) {
        spate_layer *layer = &layers[i];
        pictures[i] = any_picture(&seed, dst);
        if (spate_context_backend(context) == SPATE_BACKEND_CUDA && seed % 4)
            canvas_to_device(&pictures[i], context);
        *layer = spate_layer_defaults();
        layer->image = i ? &pictures[i].image : src;
        layer->xpos = any_place(&seed, dst->width), layer->ypos = any_place(&seed, dst->height);
        layer->alpha = random_below(&seed, 2) ? (float)random_below(&seed, 101) / 100 : 1;
        layer->blend = random_below(&seed, 2) ? SPATE_OPERATOR_OVER : random_below(&seed, 3);
        if (random_below(&seed, 6) == 0)
            layer->width = awkward_size(&seed, 200), layer->height = awkward_size(&seed, 20);
    }
    spate_composite_params params = spate_composite_defaults();
    params.background = random_below(&seed, 4);
    assert_ok(spate_composite(context, layers, count, dst, &params, &error));
    assert_ok(spate_context_wait(context, 0, &error));
    for (int i = 0; i < count; i++)
        canvas_free(&pictures[i]);
}

Test(composite, every_variant_gives_the_same_bytes)
{
    checker all = checker_new();
    uint32_t seed = 3;
    for (spate_format to = FIRST_FORMAT; to <= LAST_FORMAT; to++)
        for (int i = 0; i < (SANITIZED ? 10 : 42); i++) {
            const spate_format from = i % 2 ? to : FIRST_FORMAT + (spate_format)i / 2;
            const int width = awkward_size(&seed, 600), height = awkward_size(&seed, 20);
            checker_run(&all, (check){lay_at_random, from, to, width, height, seed});
        }
    checker_free(&all);
}

static canvas flat(spate_context *context, spate_format format, int width, int height, int color)
{
    canvas picture = canvas_new(format, width, height, LAYOUT_TIGHT);
    spate_composite_params params = spate_composite_defaults();
    params.background_color = color;
    assert_ok(spate_composite(context, NULL, 0, &picture.image, &params, &error));
    return picture;
}

/* The layer has the background's colour, except where it is transparent, and there it is black. */
Test(composite, no_edge_has_a_fringe_in_any_pair_of_formats)
{
    spate_context *context = open_variant(0);
    spate_composite_params params = spate_composite_defaults();
    params.background_color = 0xe0a030;
    for (spate_format from = SPATE_FORMAT_RGB; from <= LAST_FORMAT; from++)
        for (spate_format to = FIRST_FORMAT; to <= LAST_FORMAT; to++) {
            canvas picture = flat(context, from, 9, 7, params.background_color);
            canvas expected = flat(context, to, 32, 20, params.background_color);
            canvas actual = flat(context, to, 32, 20, 0);
            for (const char *c = "RGBYA"; *c && format_has(from, 'A'); c++)
                for (int i = 0; format_has(from, *c) && i < 9 * 7; i += 4)
                    set_sample(&picture.image, *c, i % 9, i / 9, 0);
            spate_layer layers[] = {spate_layer_defaults(), spate_layer_defaults()};
            layers[0].image = layers[1].image = &picture.image;
            layers[0].xpos = 1, layers[0].ypos = 3;
            layers[1].xpos = 13, layers[1].ypos = -2, layers[1].width = 16, layers[1].height = 19;
            assert_ok(spate_composite(context, layers, 2, &actual.image, &params, &error));

            for (const char *c = "RGBAYUV"; *c; c++)
                for (int i = 0; format_has(to, *c) && i < 32 * 20; i++) {
                    const int miss = sample_at(&actual.image, *c, i % 32, i / 32) -
                                     sample_at(&expected.image, *c, i % 32, i / 32);
                    cr_assert_leq(abs(miss), 3 << (format_depth(to) - 8) >> 1,
                                  "%s to %s: %c is %d out", format_name(from), format_name(to), *c,
                                  miss);
                }
            canvas_free(&picture), canvas_free(&expected), canvas_free(&actual);
        }
    spate_context_destroy(context);
}

/* Moved by one pixel, a ramp of chroma must move by half a sample. */
Test(composite, chroma_follows_an_odd_position)
{
    spate_context *context = open_variant(0);
    canvas ramp = flat(context, SPATE_FORMAT_NV12, 16, 16, 0);
    canvas dst = flat(context, SPATE_FORMAT_NV12, 16, 16, 0);
    for (int i = 0; i < 16 * 16; i++) {
        set_sample(&ramp.image, 'U', i % 16, i / 16, 20 * (i % 16 / 2));
        set_sample(&ramp.image, 'V', i % 16, i / 16, 20 * (i / 16 / 2));
    }
    for (int i = 0; i < 4; i++) {
        spate_layer layer = spate_layer_defaults();
        layer.image = &ramp.image, layer.xpos = i % 2, layer.ypos = i / 2;
        assert_ok(spate_composite(context, &layer, 1, &dst.image, NULL, &error));
        cr_assert_eq(sample_at(&dst.image, 'U', 8, 8), 80 - 10 * layer.xpos);
        cr_assert_eq(sample_at(&dst.image, 'V', 8, 8), 80 - 10 * layer.ypos);
    }
    canvas_free(&ramp), canvas_free(&dst);
    spate_context_destroy(context);
}

Test(composite, a_hundred_layers_keep_their_order)
{
    spate_context *context = open_variant(0);
    canvas pictures[100], dst = flat(context, SPATE_FORMAT_RGBA, 101, 1, 0);
    spate_layer layers[100];
    for (int i = 0; i < 100; i++) {
        pictures[i] = flat(context, SPATE_FORMAT_RGB, 100 - i, 1, i + 1);
        layers[i] = spate_layer_defaults();
        layers[i].image = &pictures[i].image;
    }
    spate_composite_params params = spate_composite_defaults();
    params.background = SPATE_BACKGROUND_TRANSPARENT;
    assert_ok(spate_composite(context, layers, 100, &dst.image, &params, &error));
    for (int x = 0; x <= 100; x++) {
        cr_assert_eq(sample_at(&dst.image, 'B', x, 0), 100 - x);
        cr_assert_eq(sample_at(&dst.image, 'A', x, 0), x < 100 ? 255 : 0);
    }
    for (int i = 0; i < 100; i++)
        canvas_free(&pictures[i]);
    canvas_free(&dst);
    spate_context_destroy(context);
}

Test(composite, a_layer_may_be_of_any_size)
{
    spate_context *context = open_variant(0);
    canvas picture = flat(context, SPATE_FORMAT_RGB, 4000, 2, 0x000040);
    canvas dst = flat(context, SPATE_FORMAT_RGB, 4, 4, 0);
    for (int side = 1; side <= SPATE_MAX_SIDE; side *= 1000) {
        spate_layer layer = spate_layer_defaults();
        layer.image = &picture.image, layer.width = layer.height = side;
        layer.xpos = layer.ypos = -side / 2;
        assert_ok(spate_composite(context, &layer, 1, &dst.image, NULL, &error));
        cr_assert_eq(sample_at(&dst.image, 'B', 0, 0), 0x40);
    }
    canvas_free(&picture), canvas_free(&dst);
    spate_context_destroy(context);
}

Test(composite, errors_name_the_layer_and_the_option)
{
    spate_context *context = open_variant(0);
    canvas picture = flat(context, SPATE_FORMAT_RGB, 4, 4, 0);
    canvas dst = flat(context, SPATE_FORMAT_RGB, 4, 4, 0);
    spate_layer layers[] = {spate_layer_defaults(), spate_layer_defaults()};
    spate_composite_params params = spate_composite_defaults();
#define assert_refused(words)                                                      \
    assert_fails(spate_composite(context, layers, 2, &dst.image, &params, &error), \
                 SPATE_ERROR_ARGUMENT, words)
    layers[0].image = &picture.image;
    assert_refused("layer 1: its image is NULL");
    layers[1].image = &dst.image;
    assert_refused("layer 1: its image and dst overlap");
    layers[0].alpha = 1.5f;
    assert_refused("layer 0: alpha");
    params.background = SPATE_BACKGROUND_WHITE, params.background_color = 0;
    assert_refused("background=white contradicts background-color");
    canvas_free(&picture), canvas_free(&dst);
    spate_context_destroy(context);
}
