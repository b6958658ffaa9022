/* Fused chains against their steps in turn, in portable C. */
#include <stdio.h>
#include <stdlib.h>

#include "core/program.h"
#include "fuse/fusion.h"
#include "ops/run.h"
#include "support/checker.h"
#include "support/simulator.h"

enum {
    MOST_STEPS = 5,
};

typedef union any_params {
    spate_blur_params blur;
    spate_math_params math;
    spate_morph_params morph;
    spate_sobel_params sobel;
    spate_threshold_params threshold;
} any_params;

static const spate_op *op_called(const char *name)
{
    const spate_op *const *op = spate_private_ops();
    while (strcmp((*op)->name, name) != 0)
        op++;
    return *op;
}

static int odd_below(uint32_t *seed, uint32_t limit)
{
    return 2 * (int)random_below(seed, limit / 2) + 1;
}

static const char *draw_blur(spate_blur_params *params, uint32_t *seed)
{
    *params = spate_blur_defaults();
    const uint32_t kind = random_below(seed, 6);
    if (kind == 0)
        params->box = odd_below(seed, 12);
    else if (kind == 1)
        params->median = random_below(seed, 3) ? 3 : odd_below(seed, 8);
    else
        params->sigma = random_below(seed, 14) / 10.0;
    if (kind == 2)
        params->unsharp = (float)random_below(seed, 30) / 10;
    return "blur";
}

static const char *draw_step(any_params *params, uint32_t *seed)
{
    static const char *const expressions[] = {
        "sqrt(r * g) - 0.25 * b",
        "b, r * 1.2, 1 - g",
        "g, g, g",
        "r, g, b, where(luma > 0.4, a, 0)",
        "r[1,0], g[-2,1], b[0,-1], a[1,1]",
        "abs(luma[-1,0] - luma[1,0]) + x / width * t, y / height, pow(b, 2.2)",
        "r / g, log(b - 0.5), sin(20 * r)",
        "0.3",
    };
    static const char *const levels[] = {"90", "127.5", "0", "255", "adaptive", "adaptive", "otsu"};
    switch (random_below(seed, 11)) {
    case 4:
    case 5:
    case 6:
        params->math = spate_math_defaults();
        params->math.expr = expressions[random_below(seed, SPATE_COUNT(expressions))];
        return "math";
    case 0:
    case 1:
        params->morph = spate_morph_defaults();
        params->morph.mode = (spate_morph_mode)random_below(seed, 6);
        params->morph.size = odd_below(seed, random_below(seed, 2) ? 6 : 10);
        params->morph.shape = (spate_morph_shape)random_below(seed, 2);
        return "morph";
    case 2:
        params->sobel = spate_sobel_defaults();
        params->sobel.norm = (spate_norm)random_below(seed, 2);
        params->sobel.direction = (spate_direction)random_below(seed, 3);
        params->sobel.scale = random_below(seed, 2) ? 1 : 0.3f;
        params->sobel.threshold = random_below(seed, 4) ? 0 : 60;
        return "sobel";
    case 3:
        params->threshold = spate_threshold_defaults();
        params->threshold.level = levels[random_below(seed, SPATE_COUNT(levels))];
        params->threshold.invert = (int)random_below(seed, 2);
        if (strcmp(params->threshold.level, "adaptive") == 0)
            params->threshold.size = 2 + odd_below(seed, 8);
        return "threshold";
    default:
        return draw_blur(&params->blur, seed);
    }
}

static canvas draw_canvas(const spate_image *like, bool keeps_format, uint32_t *seed)
{
    const bool keeps = keeps_format || random_below(seed, 2);
    const spate_format format =
        keeps ? like->format : FIRST_FORMAT + random_below(seed, LAST_FORMAT);
    const layout arrangement =
        random_below(seed, 2) ? LAYOUT_ALIGNED : random_below(seed, LAYOUT_COUNT);
    canvas made = canvas_new(format, like->width, like->height, arrangement);
    made.image.range = keeps ? like->range : (spate_range)random_below(seed, 3);
    made.image.chroma_site = keeps ? like->chroma_site : (spate_chroma_site)random_below(seed, 2);
    return made;
}

/* Returns how many passes were saved. */
static int check_chain(spate_context *context, spate_size size, uint32_t number)
{
    uint32_t seed = number;
    spate_context *reference = open_reference();
    const int count = 2 + (int)random_below(&seed, MOST_STEPS - 1);
    const spate_image first = {FIRST_FORMAT + number % LAST_FORMAT, size.width, size.height,
                               .range = random_below(&seed, 3),
                               .chroma_site = random_below(&seed, 2)};
    canvas pictures[MOST_STEPS + 1] = {draw_canvas(&first, true, &seed)}, actual = {0};
    canvas_fill(pictures, (pattern)random_below(&seed, PATTERN_COUNT), &seed);

    any_params params[MOST_STEPS];
    spate_link links[MOST_STEPS];
    char name[256];
    int length = sprintf(name, "chain %u, %dx%d %s", number, size.width, size.height,
                         format_name(first.format));
    for (int i = 0; i < count; i++) {
        const spate_op *op = op_called(draw_step(&params[i], &seed));
        const bool keeps_format = op->traits & SPATE_KEEPS_FORMAT;
        if (i == count - 1)
            actual = draw_canvas(&pictures[i].image, keeps_format, &(uint32_t){seed});
        pictures[i + 1] = draw_canvas(&pictures[i].image, keeps_format, &seed);
        links[i] = (spate_link){op,
                                {reference,
                                 NULL,
                                 &params[i],
                                 {spate_view_of_image(&pictures[i].image)},
                                 spate_view_of_image(&pictures[i + 1].image),
                                 .time = 0.25}};
        assert_ok(spate_op_run(op, &links[i].call, &error));
        length +=
            sprintf(name + length, " ! %s %s", op->name, format_name(pictures[i + 1].image.format));
    }

    spate_fusion *fusion = NULL;
    links[count - 1].call.out = spate_view_of_image(&actual.image);
    assert_ok(spate_fusion_create(context, &fusion, &error));
    fusion->ignores_work = number % 4;
    /* The second call launches what the first has kept. */
    for (int call = 0; call < 1 + spate_has_programs(context); call++) {
        canvas_fill(&actual, PATTERN_NOISE, &seed);
        assert_ok(spate_private_fuse(fusion, links, count, &error));
        assert_same_canvas(&actual, &pictures[count], name);
    }
    const int saved = count - 1 - spate_fusion_pass(fusion, count - 1);
    spate_fusion_destroy(fusion);
    spate_context_destroy(reference);
    canvas_free(&actual);
    for (int i = 0; i <= count; i++)
        canvas_free(&pictures[i]);
    return saved;
}

static uint32_t rounds(uint32_t usual, uint32_t in_full)
{
    return getenv("SPATE_TEST_FULL") ? in_full : SANITIZED ? usual / 4 : usual;
}

Test(fuse, tiles_give_the_bytes_of_the_steps)
{
    static const spate_size sizes[] = {{1, 1},    {3, 97},    {67, 293}, {130, 100},
                                       {1030, 5}, {1027, 99}, {4099, 3}};
    spate_context_params settings = spate_context_defaults();
    settings.backend = SPATE_BACKEND_CPU, settings.threads = 4;
    spate_context *context = open_context(settings);
    int saved = 0;
    for (uint32_t number = 0; number < rounds(400, 8000); number++)
        saved += check_chain(context, sizes[number / LAST_FORMAT % SPATE_COUNT(sizes)], number);
    cr_assert_gt(saved, 100);
    spate_context_destroy(context);
}

/* Each takes the simulator seconds to compile. */
Test(fuse, kernels_give_the_bytes_of_the_steps)
{
    spate_context *context = open_with_programs();
    const uint32_t count = test_backend() == SPATE_BACKEND_CUDA ? rounds(42, 420) : rounds(4, 420);
    int saved = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t seed = i;
        const int width = awkward_size(&seed, 451), height = awkward_size(&seed, 130);
        saved += check_chain(context, i % 2 ? (spate_size){width, height} : (spate_size){261, 115},
                             13 * (i + 1));
    }
    cr_assert_gt(saved, 0);
    spate_context_destroy(context);
}

typedef struct edges {
    spate_blur_params blur;
    spate_sobel_params sobel;
    spate_morph_params morph;
    spate_threshold_params threshold;
} edges;

/* Returns the number of passes. */
static int check_edges(spate_fusion *fusion, const edges *chain)
{
    spate_context *reference = open_reference();
    canvas src = canvas_new(SPATE_FORMAT_GRAY8, 200, 70, LAYOUT_ALIGNED), made[3];
    canvas_fill(&src, PATTERN_NOISE, &(uint32_t){1});
    for (int i = 0; i < 3; i++)
        made[i] = canvas_new(SPATE_FORMAT_GRAY8, 200, 70, LAYOUT_ALIGNED);
    const spate_image *a = &made[0].image, *b = &made[1].image;
    assert_ok(spate_blur(reference, &src.image, a, &chain->blur, &error));
    assert_ok(spate_sobel(reference, a, b, &chain->sobel, &error));
    assert_ok(spate_morph(reference, b, a, &chain->morph, &error));
    assert_ok(spate_threshold(reference, a, b, &chain->threshold, NULL, &error));

    const spate_step steps[] = {{"blur", &chain->blur},
                                {"sobel", &chain->sobel},
                                {"morph", &chain->morph},
                                {"threshold", &chain->threshold}};
    assert_ok(spate_fuse(fusion, steps, 4, &src.image, &made[2].image, 0, &error));
    assert_same_canvas(&made[2], &made[1], "edges");
    spate_context_destroy(reference);
    canvas_free(&src);
    for (int i = 0; i < 3; i++)
        canvas_free(&made[i]);
    return spate_fusion_pass(fusion, 3) + 1;
}

static edges usual_edges(void)
{
    edges chain = {spate_blur_defaults(), spate_sobel_defaults(), spate_morph_defaults(),
                   spate_threshold_defaults()};
    chain.blur.sigma = 0.8, chain.sobel.norm = SPATE_NORM_L2, chain.threshold.level = "200";
    chain.morph.mode = SPATE_MORPH_DILATE, chain.morph.size = 3;
    return chain;
}

static int count_programs(const spate_context *context)
{
    return context->cuda ? 0 : simulated_builds();
}

Test(fuse, a_new_value_compiles_nothing)
{
    spate_context *context = open_with_programs();
    spate_fusion *fusion = NULL;
    assert_ok(spate_fusion_create(context, &fusion, &error));
    edges chain = usual_edges();
    cr_assert_eq(check_edges(fusion, &chain), 1);
    const int built = count_programs(context);

    chain.blur.sigma = 0.85, chain.sobel.scale = 0.5f;
    chain.threshold.level = "120", chain.threshold.invert = 1;
    cr_assert_eq(check_edges(fusion, &chain), 1);
    chain.morph.size = 5;
    cr_assert_eq(check_edges(fusion, &chain), 4);
    chain.morph.size = 3;
    cr_assert_eq(check_edges(fusion, &chain), 1);
    cr_assert_eq(count_programs(context), built);
    spate_fusion_destroy(fusion);
    spate_context_destroy(context);
}

Test(fuse, a_kernel_that_would_be_slower_than_its_steps_is_not_made)
{
    spate_context *context = open_with_programs();
    canvas src = canvas_new(SPATE_FORMAT_RGBA, 40, 30, LAYOUT_ALIGNED);
    canvas dst = canvas_new(SPATE_FORMAT_RGBA, 40, 30, LAYOUT_ALIGNED);
    edges chain = usual_edges();
    chain.blur.sigma = 1.3, chain.morph.size = 9;
    const spate_step steps[] = {{"blur", &chain.blur}, {"morph", &chain.morph}};
    spate_fusion *fusion = NULL;
    assert_ok(spate_fusion_create(context, &fusion, &error));
    assert_ok(spate_fuse(fusion, steps, 2, &src.image, &dst.image, 0, &error));
    cr_assert_eq(spate_fusion_pass(fusion, 1), 1);
    cr_assert_eq(count_programs(context), 0);
    spate_fusion_destroy(fusion);
    spate_context_destroy(context);
    canvas_free(&src), canvas_free(&dst);
}

Test(fuse, an_expression_follows_the_time)
{
    spate_context *context = open_with_programs();
    canvas src = canvas_new(SPATE_FORMAT_GRAY8, 8, 2, LAYOUT_ALIGNED);
    canvas dst = canvas_new(SPATE_FORMAT_GRAY8, 8, 2, LAYOUT_ALIGNED);
    spate_math_params clock = spate_math_defaults(), invert = clock;
    clock.expr = "floor(t / 10) / 255", invert.expr = "1 - r";
    const spate_step steps[] = {{"math", &clock}, {"math", &invert}};
    spate_fusion *fusion = NULL;
    assert_ok(spate_fusion_create(context, &fusion, &error));
    for (int time = 0; time < 30; time += 5) {
        assert_ok(spate_fuse(fusion, steps, 2, &src.image, &dst.image, time, &error));
        cr_assert_eq(spate_fusion_pass(fusion, 1), 0);
        cr_assert_eq(*(const uint8_t *)dst.image.data[0], 255 - time / 10);
    }
    spate_fusion_destroy(fusion);
    spate_context_destroy(context);
    canvas_free(&src), canvas_free(&dst);
}

static spate_status have_no_compiler(spate_context *context, const char *source, void **module,
                                     spate_error *error)
{
    return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, "there is no NVRTC");
}

Test(fuse, with_no_compiler_the_steps_run_one_by_one)
{
    spate_context *context = open_with_programs();
    context->backend.load = have_no_compiler;
    spate_fusion *fusion = NULL;
    assert_ok(spate_fusion_create(context, &fusion, &error));
    const edges chain = usual_edges();
    cr_assert_eq(check_edges(fusion, &chain), 4);
    spate_fusion_destroy(fusion);
    spate_context_destroy(context);
}

Test(fuse, a_wide_blur_and_a_histogram_end_a_pass)
{
    spate_context *context = open_reference();
    spate_fusion *fusion = NULL;
    assert_ok(spate_fusion_create(context, &fusion, &error));
    edges chain = usual_edges();
    chain.blur.sigma = 5, chain.threshold.level = "otsu";
    cr_assert_eq(check_edges(fusion, &chain), 3);
    cr_assert_eq(spate_fusion_pass(fusion, 1), spate_fusion_pass(fusion, 2));
    cr_assert_eq(spate_fusion_pass(fusion, 4), -1);
    spate_fusion_destroy(fusion);
    spate_context_destroy(context);
}

Test(fuse, steps_may_resize_report_and_change_the_format)
{
    spate_context *context = open_context(test_params());
    canvas src = canvas_new(SPATE_FORMAT_NV12, 96, 64, LAYOUT_ALIGNED), small[2], grey[3];
    canvas_fill(&src, PATTERN_NOISE, &(uint32_t){2});
    for (int i = 0; i < 3; i++)
        grey[i] = canvas_new(SPATE_FORMAT_GRAY16, 48, 32, LAYOUT_ALIGNED);
    for (int i = 0; i < 2; i++)
        small[i] = canvas_new(SPATE_FORMAT_NV12, 48, 32, LAYOUT_ALIGNED);
    spate_convert_params convert = spate_convert_defaults();
    convert.size = (spate_size){48, 32};
    spate_threshold_report wanted, got;
    assert_ok(spate_convert(context, &src.image, &small[0].image, &convert, &error));
    assert_ok(spate_blur(context, &small[0].image, &small[1].image, NULL, &error));
    assert_ok(spate_threshold(context, &small[1].image, &grey[0].image, NULL, &wanted, &error));
    assert_ok(spate_morph(context, &grey[0].image, &grey[1].image, NULL, &error));

    spate_fusion *fusion = NULL;
    const spate_step steps[] = {
        {"convert", &convert}, {"blur"}, {"threshold", NULL, &got}, {"morph"}};
    assert_ok(spate_fusion_create(context, &fusion, &error));
    assert_ok(spate_fuse(fusion, steps, 4, &src.image, &grey[2].image, 0, &error));
    assert_same_canvas(&grey[2], &grey[1], "mask");
    cr_assert_eq(got.level, wanted.level);

    const spate_image *a = &small[0].image, *b = &small[1].image;
    const spate_morph_params even = {sizeof(even), .size = 4};
    assert_fails(spate_fuse(fusion, (spate_step[]){{"blur"}, {"mix"}}, 2, a, b, 0, &error),
                 SPATE_ERROR_ARGUMENT, "step 1 is 'mix'");
    assert_fails(spate_fuse(fusion, (spate_step[]){{"blur"}, {"morph", &even}}, 2, a, b, 0, &error),
                 SPATE_ERROR_ARGUMENT, "morph: size is 4");
    assert_fails(spate_fuse(fusion, (spate_step[]){{"sobel"}, {"sobel"}}, 2, a, a, 0, &error),
                 SPATE_ERROR_ARGUMENT, "overlap");
    assert_fails(spate_fuse(fusion, steps, 0, a, b, 0, &error), SPATE_ERROR_ARGUMENT, "count is 0");
    spate_fusion_destroy(fusion);
    spate_context_destroy(context);
    canvas *all[] = {&src, &small[0], &small[1], &grey[0], &grey[1], &grey[2]};
    for (size_t i = 0; i < SPATE_COUNT(all); i++)
        canvas_free(all[i]);
}
