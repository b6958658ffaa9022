#include "support/checker.h"

static spate_sobel_params draw_params(uint32_t seed)
{
    spate_sobel_params params = spate_sobel_defaults();
    seed = seed * 2654435761u + 1;
    if (random_below(&seed, 2))
        return params;
    params.norm = (spate_norm)random_below(&seed, 2);
    params.direction = random_below(&seed, 2) ? 0 : (spate_direction)random_below(&seed, 3);
    params.scale = random_below(&seed, 2) ? 1 : (float)random_below(&seed, 300) / 100;
    params.threshold = random_below(&seed, 3) ? 0 : (float)random_below(&seed, 200) + 0.37f;
    return params;
}

static void filter(spate_context *context, const spate_image *src, const spate_image *dst,
                   uint32_t seed)
{
    const spate_sobel_params params = draw_params(seed);
    assert_ok(spate_sobel(context, src, dst, &params, &error));
}

/* The definition, in double precision. */

static bool is_limited(const spate_image *image)
{
    return image->range == SPATE_RANGE_LIMITED ||
           (image->range == SPATE_RANGE_DEFAULT && format_has(image->format, 'U'));
}

static double black_of(const spate_image *image)
{
    return is_limited(image) ? ldexp(16, format_depth(image->format) - 8) : 0;
}

static double span_of(const spate_image *image)
{
    const int depth = format_depth(image->format);
    return is_limited(image) ? ldexp(219, depth - 8) : ldexp(1, depth) - 1;
}

static int mirror(int index, int size)
{
    return size == 1 ? 0 : index == -1 ? 1 : index == size ? size - 2 : index;
}

static double luma_at(const spate_image *image, int x, int y)
{
    x = mirror(x, image->width);
    y = mirror(y, image->height);
    if (format_has(image->format, 'Y'))
        return sample_at(image, 'Y', x, y);
    return floor((9798.0 * sample_at(image, 'R', x, y) + 19235.0 * sample_at(image, 'G', x, y) +
                  3735.0 * sample_at(image, 'B', x, y) + 16384) /
                 32768);
}

/* From 0 for black to 1 for white. */
static double edge_at(const spate_image *src, const spate_sobel_params *params, int x, int y)
{
    double gx = 0, gy = 0;
    for (int i = -1; i <= 1; i++) {
        gx += (i ? 1 : 2) * (luma_at(src, x + 1, y + i) - luma_at(src, x - 1, y + i));
        gy += (i ? 1 : 2) * (luma_at(src, x + i, y + 1) - luma_at(src, x + i, y - 1));
    }
    const double magnitude = params->direction == SPATE_DIRECTION_X   ? fabs(gx)
                             : params->direction == SPATE_DIRECTION_Y ? fabs(gy)
                             : params->norm == SPATE_NORM_L2          ? hypot(gx, gy)
                                                                      : fabs(gx) + fabs(gy);
    const double level = magnitude * params->scale / span_of(src);
    return params->threshold > 0 ? 255 * level > params->threshold : fmin(level, 1);
}

static double expected_at(const spate_image *src, const spate_image *dst,
                          const spate_sobel_params *params, char channel, int x, int y)
{
    const double white = ldexp(1, format_depth(dst->format)) - 1;
    if (channel == 'U' || channel == 'V')
        return (white + 1) / 2;
    if (channel == 'A' && format_has(src->format, 'A'))
        return sample_at(src, 'A', x, y) * white / (ldexp(1, format_depth(src->format)) - 1);
    if (channel == 'A' || channel == 'X')
        return white;
    return black_of(dst) + span_of(dst) * edge_at(src, params, x, y);
}

static double worst_error(const spate_image *src, const spate_image *dst,
                          const spate_sobel_params *params)
{
    double worst = 0;
    for (const char *channel = "RGBAXYUV"; *channel; channel++)
        for (int y = 0; format_has(dst->format, *channel) && y < dst->height; y++)
            for (int x = 0; x < dst->width; x++)
                worst = fmax(worst, fabs(sample_at(dst, *channel, x, y) -
                                         expected_at(src, dst, params, *channel, x, y)));
    return worst;
}

Test(sobel, every_pair_of_formats_rounds_the_definition)
{
    spate_context *context = open_context(test_params());
    uint32_t seed = 3;
    for (spate_format from = FIRST_FORMAT; from <= LAST_FORMAT; from++) {
        for (spate_format to = FIRST_FORMAT; to <= LAST_FORMAT; to++) {
            for (uint32_t round = 0; round < 4; round++) {
                const int width = awkward_size(&seed, 70), height = awkward_size(&seed, 9);
                canvas src = canvas_new(from, width, height, LAYOUT_TIGHT);
                canvas dst = canvas_new(to, width, height, LAYOUT_TIGHT);
                src.image.range = (spate_range)(round % 3);
                dst.image.range = (spate_range)random_below(&seed, 3);
                canvas_fill(&src, round ? PATTERN_GENTLE : PATTERN_NOISE, &seed);
                filter(context, &src.image, &dst.image, seed);

                /* Half a level for rounding, and float's share of 65535. */
                const spate_sobel_params params = draw_params(seed);
                const double worst = worst_error(&src.image, &dst.image, &params);
                cr_assert_leq(worst, 0.52, "%s to %s, %dx%d, is off by %g", format_name(from),
                              format_name(to), width, height, worst);
                canvas_free(&src);
                canvas_free(&dst);
            }
        }
    }
    spate_context_destroy(context);
}

Test(sobel, every_variant_equals_portable_c)
{
    checker all = checker_new();
    uint32_t seed = 4;
    for (spate_format from = FIRST_FORMAT; from <= LAST_FORMAT; from++)
        for (spate_format to = FIRST_FORMAT; to <= LAST_FORMAT; to++)
            for (int round = 0; round < (from == to ? 24 : 3); round++) {
                const int width = awkward_size(&seed, 1023), height = awkward_size(&seed, 35);
                checker_run(&all, (check){filter, from, to, width, height, seed});
            }
    checker_free(&all);
}

Test(sobel, large_and_extreme_shapes_equal_portable_c)
{
    static const check shapes[] = {
        {filter, SPATE_FORMAT_NV12, SPATE_FORMAT_NV12, 1918, 1081},
        {filter, SPATE_FORMAT_RGBA, SPATE_FORMAT_RGBA, 1280, 720},
        {filter, SPATE_FORMAT_GRAY8, SPATE_FORMAT_GRAY8, SPATE_MAX_SIDE, 2},
        {filter, SPATE_FORMAT_GRAY8, SPATE_FORMAT_GRAY16, 1, SPATE_MAX_SIDE},
    };
    checker all = checker_new();
    for (uint32_t i = 0; i < 2 * SPATE_COUNT(shapes); i++) {
        check shape = shapes[i / 2];
        shape.seed = i * 0x9e3779b9;
        checker_run(&all, shape);
    }
    checker_free(&all);
}

static int step_response(spate_sobel_params params)
{
    uint8_t step[3][3] = {{10, 10, 30}, {10, 10, 30}, {10, 10, 30}}, edges[3][3];
    const spate_image src = {SPATE_FORMAT_GRAY8, 3, 3, .data = {step}, .stride = {3}};
    const spate_image dst = {SPATE_FORMAT_GRAY8, 3, 3, .data = {edges}, .stride = {3}};
    spate_context *context = open_context(test_params());
    const spate_status status = spate_sobel(context, &src, &dst, &params, NULL);
    spate_context_destroy(context);
    return status == SPATE_OK ? edges[1][1] : -1;
}

Test(sobel, the_threshold_is_strict_and_follows_the_scale)
{
    spate_sobel_params params = spate_sobel_defaults();
    cr_assert_eq(step_response(params), 80);
    params.threshold = 80;
    cr_assert_eq(step_response(params), 0);
    params.threshold = 79;
    cr_assert_eq(step_response(params), 255);
    params.scale = 0.5f;
    cr_assert_eq(step_response(params), 0);
    params.scale = 0;
    cr_assert_eq(step_response(params), 0);
    params.scale = NAN;
    cr_assert_eq(step_response(params), -1);
}
