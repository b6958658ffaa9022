#include "ops/math/math.h"

#include <stdio.h>

#include "ops/run.h"
#include "support/checker.h"

static const spate_op *math_op(void)
{
    const spate_op *const *op = spate_private_ops();
    while (strcmp((*op)->name, "math") != 0)
        op++;
    return *op;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth falls. */
static char *append_random(char *end, int depth, int inputs, uint32_t *seed)
{
    static const char *const others[] = {"x / width", "y / height", "t", "gain", "0.4", "3"};
    static const char *const channels[] = {"r", "g", "b", "a", "luma"};
    if (depth == 0 && random_below(seed, 3) == 0)
        return stpcpy(end, others[random_below(seed, SPATE_COUNT(others))]);
    if (depth == 0) {
        const int reach = (int[]){0, 0, 1, 1, 9, SPATE_EXPR_MAX_REACH}[random_below(seed, 6)];
        const char *channel = channels[random_below(seed, SPATE_COUNT(channels))];
        const uint32_t input = 1 + random_below(seed, (uint32_t)inputs);
        const int dx = (int)random_below(seed, 2 * (uint32_t)reach + 1) - reach;
        const int dy = (int)random_below(seed, 2 * (uint32_t)reach + 1) - reach;
        return end + sprintf(end, "%s%u[%d,%d]", channel, input, dx, dy);
    }
    const spate_opcode_info *info = spate_opcode_describe(random_below(seed, SPATE_EXPR_NUMBER));
    const bool is_infix = *info->name < 'a' || *info->name == '|';
    end += sprintf(end, "%s(", is_infix && info->operands == 2 ? "" : info->name);
    for (int i = 0; i < info->operands; i++)
        end = append_random(stpcpy(end, !i         ? ""
                                        : is_infix ? info->name
                                                   : ","),
                            depth - 1, inputs, seed);
    return stpcpy(end, ")");
}

/* The fraction of a multiple, so that the last bits show and little is clipped. */
static spate_math_params random_params(char *text, int inputs, uint32_t *seed)
{
    spate_math_params params = spate_math_defaults();
    params.expr = text;
    strcpy(params.values, "gain=1.7");
    const int results = (int[]){1, 3, 4}[random_below(seed, 3)];
    for (int i = 0; i < results; i++)
        text = stpcpy(append_random(stpcpy(text, i ? ", 9 * " : ""), i ? 1 : 2, inputs, seed),
                      i ? " % 1" : "");
    return params;
}

static void run_random(spate_context *context, const spate_image *src, const spate_image *dst,
                       uint32_t seed)
{
    char text[SPATE_EXPR_MAX_LENGTH];
    spate_math_params params = random_params(text, 3, &seed);
    canvas other = canvas_new(FIRST_FORMAT + random_below(&seed, LAST_FORMAT), src->width,
                              src->height, LAYOUT_TIGHT);
    canvas_fill(&other, PATTERN_NOISE, &seed);
    params.second = &other.image, params.third = src;
    run_on_video("math", context, src, dst, &params, seed);
    assert_ok(spate_context_wait(context, 0, &error));
    canvas_free(&other);
}

/* A GPU compiles each expression, which takes half a second. */
static uint32_t one_in(void)
{
    return test_backend() == SPATE_BACKEND_CUDA && !getenv("SPATE_TEST_FULL") ? 7 : 1;
}

Test(math, every_variant_gives_the_same_bytes_in_every_pair_of_formats)
{
    checker all = checker_new();
    uint32_t seed = 5;
    for (spate_format from = FIRST_FORMAT; from <= LAST_FORMAT; from++)
        for (spate_format to = FIRST_FORMAT; to <= LAST_FORMAT; to++) {
            const int width = awkward_size(&seed, 600), height = awkward_size(&seed, 16);
            if ((from + 2 * to) % one_in() == 0)
                checker_run(&all, (check){run_random, from, to, width, height, seed});
        }
    checker_run(&all, (check){run_random, SPATE_FORMAT_NV12, SPATE_FORMAT_I420, 700, 400, 1});
    checker_free(&all);
}

/* The GPU's interpreter, run on the host against what is already in the output. */
static spate_status compare_pixels(spate_context *context, const spate_color_io *io,
                                   const void *plan, spate_error *error)
{
    for (int y = 0; y < io->dst.height; y++)
        for (int x = 0; x < io->dst.width; x++) {
            const spate_rgba pixel = spate_math_pixel(plan, x, y);
            const float channels[] = {pixel.rgb.r, pixel.rgb.g, pixel.rgb.b, pixel.alpha};
            for (int c = 0; c < 4; c++)
                if (spate_color_sample(&io->dst, c, x, y) != rint(65535.0 * channels[c]))
                    return SPATE_ERROR_ARGUMENT;
        }
    return SPATE_OK;
}

Test(math, a_pixel_at_a_time_gives_the_same_samples)
{
    spate_context *context = open_context(test_params()), *host = open_reference();
    for (uint32_t round = 0; round < 300 / one_in(); round++) {
        uint32_t seed = round;
        const int width = awkward_size(&seed, 600), height = awkward_size(&seed, 5);
        canvas src = canvas_new(FIRST_FORMAT + round % LAST_FORMAT, width, height, LAYOUT_TIGHT);
        canvas dst = canvas_new(SPATE_FORMAT_RGBA64, width, height, LAYOUT_TIGHT);
        src.image.range = (spate_range)random_below(&seed, 3);
        canvas_fill(&src, PATTERN_NOISE, &seed);
        char text[SPATE_EXPR_MAX_LENGTH];
        const spate_math_params params = random_params(text, 1, &seed);
        assert_ok(spate_math(context, &src.image, &dst.image, 0.7, &params, &error));
        assert_ok(spate_context_wait(context, 0, &error));

        const spate_call call = {
            .context = host,
            .params = &params,
            .in = {spate_view_of_image(&src.image)},
            .out = spate_view_of_image(&dst.image),
            .time = 0.7,
            .kernels = &(spate_point_kernels){compare_pixels},
        };
        cr_assert_eq(math_op()->run(&call, NULL), SPATE_OK, "%s, in %s", text,
                     format_name(src.image.format));
        canvas_free(&src), canvas_free(&dst);
    }
    spate_context_destroy(host);
    spate_context_destroy(context);
}

Test(math, a_grey_result_has_the_bytes_of_the_same_colour)
{
    spate_context *context = open_context(test_params());
    for (uint32_t seed = 1, round = 0; round < 8; round++) {
        canvas src = canvas_new(SPATE_FORMAT_RGBA64, 1001, 50, LAYOUT_TIGHT), results[2];
        canvas_fill(&src, PATTERN_NOISE, &seed);
        for (int i = 0; i < 2; i++) {
            results[i] = canvas_new(FIRST_FORMAT + round % 2, 1001, 50, LAYOUT_TIGHT);
            results[i].image.range = round & 2 ? SPATE_RANGE_LIMITED : SPATE_RANGE_FULL;
            results[i].image.matrix = round & 4 ? SPATE_MATRIX_BT601 : SPATE_MATRIX_BT709;
            spate_math_params params = spate_math_defaults();
            params.expr = i ? "v = sqrt(r - 0.1) + g - b; v, v, v" : "sqrt(r - 0.1) + g - b";
            assert_ok(spate_math(context, &src.image, &results[i].image, 0, &params, &error));
        }
        assert_ok(spate_context_wait(context, 0, &error));
        assert_same_canvas(&results[0], &results[1], "grey");
        canvas_free(&src), canvas_free(&results[0]), canvas_free(&results[1]);
    }
    spate_context_destroy(context);
}

Test(math, a_tile_has_the_frames_coordinates_and_size)
{
    spate_context *context = open_context(test_params());
    canvas src = canvas_new(SPATE_FORMAT_GRAY8, 4, 4, LAYOUT_TIGHT);
    canvas dst = canvas_new(SPATE_FORMAT_RGBA, 4, 4, LAYOUT_TIGHT);
    spate_math_params params = spate_math_defaults();
    params.expr = "x / 255, y / 255, width / 255, height / 255 + 0 * r[-2,3]";
    const spate_call call = {context,
                             NULL,
                             &params,
                             {spate_view_of_image(&src.image)},
                             spate_view_of_image(&dst.image),
                             .tile = {10, 20, 50, 60}};
    assert_ok(spate_op_run(math_op(), &call, &error));
    assert_ok(spate_context_wait(context, 0, &error));
    for (int c = 0; c < 4; c++)
        cr_expect_eq(sample_at(&dst.image, "RGBA"[c], 1, 2), ((int[]){11, 22, 50, 60})[c]);
    cr_assert_eq(math_op()->reach(&call), 3);
    params.expr = "r2";
    cr_assert_eq(math_op()->reach(&call), -1);
    canvas_free(&src), canvas_free(&dst);
    spate_context_destroy(context);
}

Test(math, refuses_what_is_missing)
{
    spate_context *context = open_context(test_params());
    canvas src = canvas_new(SPATE_FORMAT_RGB, 4, 4, LAYOUT_TIGHT);
    canvas dst = canvas_new(SPATE_FORMAT_RGB, 4, 4, LAYOUT_TIGHT);
    spate_math_params params = spate_math_defaults();
    const char *const cases[][2] = {
        {NULL, "the text ends"}, {"r2", "second is not set"}, {"luma3", "third is not set"}};
    for (size_t i = 0; i < SPATE_COUNT(cases); i++) {
        params.expr = cases[i][0];
        assert_fails(spate_math(context, &src.image, &dst.image, 0, &params, &error),
                     SPATE_ERROR_ARGUMENT, cases[i][1]);
    }
    memset(params.values, ' ', sizeof(params.values));
    assert_fails(spate_math(context, &src.image, &dst.image, 0, &params, &error),
                 SPATE_ERROR_ARGUMENT, "values does not end");
    canvas_free(&src), canvas_free(&dst);
    spate_context_destroy(context);
}
