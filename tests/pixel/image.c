#include "support/checker.h"

static spate_context *context;
static uint8_t pixels[2][4096];
static spate_image src, dst;

static void set_up(void)
{
    context = open_context(test_params());
    src = (spate_image){SPATE_FORMAT_GRAY8, 16, 8, .data = {pixels[0]}, .stride = {64}};
    dst = src;
    dst.data[0] = pixels[1];
}

static void tear_down(void)
{
    spate_context_destroy(context);
}

TestSuite(image, .init = set_up, .fini = tear_down);

#define assert_refused(words) \
    assert_fails(spate_sobel(context, &src, &dst, NULL, &error), SPATE_ERROR_ARGUMENT, words)

Test(image, each_broken_rule_has_its_own_message)
{
    const spate_image good = src;
#define BREAK(change, words) \
    (change);                \
    assert_refused(words);   \
    src = good
    BREAK(src.format = 0, "src has the unknown format 0");
    BREAK(src.format = 99, "src has the unknown format 99");
    BREAK(src.memory = 7, "unknown memory");
    BREAK(src.range = 7, "unknown range");
    BREAK(src.matrix = 7, "unknown matrix");
    BREAK(src.reserved[3] = 1, "reserved");
    BREAK(src.width = 0, "src is 0x8");
    BREAK(src.height = 9, "src is 16x9 but dst is 16x8");
    BREAK(src.data[0] = NULL, "plane 0 of src is NULL");
    BREAK(src.format = SPATE_FORMAT_NV12, "plane 1 of src is NULL");
    BREAK(src.stride[0] = -15, "shorter than its rows of 16 bytes");
    BREAK(src.stride[0] = PTRDIFF_MIN, "past the limit");
    BREAK((src.format = SPATE_FORMAT_GRAY16, src.stride[0] = 33), "odd address or stride");
    assert_fails(spate_sobel(context, NULL, &dst, NULL, &error), SPATE_ERROR_ARGUMENT,
                 "src is NULL");
    assert_fails(spate_sobel(NULL, &src, &dst, NULL, &error), SPATE_ERROR_ARGUMENT, "context");
}

Test(image, a_size_past_the_limit_is_refused)
{
    src.width = 16384;
    src.height = 16385;
    assert_fails(spate_image_alloc(context, &src, &error), SPATE_ERROR_LIMIT, "268435456");
    src.width = 1;
    src.height = SPATE_MAX_SIDE + 1;
    assert_fails(spate_sobel(context, &src, &dst, NULL, &error), SPATE_ERROR_LIMIT, "1000000");
}

Test(image, overlap_is_refused_but_windows_side_by_side_are_not)
{
    static const struct {
        int offset;
        bool overlaps;
    } cases[] = {{0, true},  {15, true},     {16, false},         {48, false},
                 {49, true}, {7 * 64, true}, {7 * 64 + 16, false}};
    for (size_t i = 0; i < SPATE_COUNT(cases); i++) {
        dst.data[0] = pixels[0] + cases[i].offset;
        const spate_status expected = cases[i].overlaps ? SPATE_ERROR_ARGUMENT : SPATE_OK;
        cr_assert_eq(spate_sobel(context, &src, &dst, NULL, NULL), expected, "case %zu", i);
        cr_assert_eq(spate_sobel(context, &dst, &src, NULL, NULL), expected, "case %zu", i);
    }
}

Test(image, the_cpu_refuses_device_memory)
{
    spate_context *cpu = open_reference();
    dst.memory = SPATE_MEMORY_DEVICE;
    assert_fails(spate_sobel(cpu, &src, &dst, NULL, &error), SPATE_ERROR_ARGUMENT, "CUDA backend");
    assert_fails(spate_image_alloc(cpu, &dst, &error), SPATE_ERROR_ARGUMENT, "CUDA backend");
    spate_context_destroy(cpu);
}

Test(image, a_copy_through_any_layout_and_back_changes_nothing)
{
    uint32_t seed = 2;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++) {
        for (layout arrangement = 0; arrangement < LAYOUT_COUNT; arrangement++) {
            const int width = awkward_size(&seed, 70), height = awkward_size(&seed, 20);
            canvas first = canvas_new(format, width, height, LAYOUT_SKEWED);
            canvas middle = canvas_new(format, width, height, arrangement);
            canvas last = canvas_new(format, width, height, LAYOUT_SKEWED);
            canvas_fill(&first, PATTERN_NOISE, &seed);
            if (test_backend() == SPATE_BACKEND_CUDA)
                canvas_to_device(&middle, context);
            assert_ok(spate_image_copy(context, &first.image, &middle.image, &error));
            assert_ok(spate_image_copy(context, &middle.image, &last.image, &error));
            assert_same_canvas(&last, &first, format_name(format));
            canvas_free(&first);
            canvas_free(&middle);
            canvas_free(&last);
        }
    }
}
