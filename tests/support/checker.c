#include "support/checker.h"

#include <stdio.h>

checker checker_new(void)
{
    return (checker){open_reference(), {open_variant(0), open_variant(1)}};
}

void checker_free(checker *self)
{
    spate_context_destroy(self->reference);
    for (int i = 0; i < TEST_VARIANTS; i++)
        spate_context_destroy(self->variants[i]);
}

int awkward_size(uint32_t *seed, int limit)
{
    static const int sizes[] = {1,  2,  3,  4,  5,  7,  8,   9,   15,  16,  17,  31,  32,
                                33, 34, 35, 64, 65, 66, 127, 130, 451, 512, 513, 1023};
    int size = 0;
    do
        size = sizes[random_below(seed, SPATE_COUNT(sizes))];
    while (size > limit);
    return size;
}

/* Aligned frames take the fastest kernels, so they get half of the draws. */
static layout draw_layout(uint32_t *seed)
{
    return random_below(seed, 3) ? (layout)random_below(seed, LAYOUT_COUNT) : LAYOUT_ALIGNED;
}

static spate_range draw_range(uint32_t *seed)
{
    return random_below(seed, 2) ? SPATE_RANGE_DEFAULT : (spate_range)random_below(seed, 3);
}

static canvas run_once(spate_context *context, check what)
{
    uint32_t seed = what.seed;
    canvas src = canvas_new(what.from, what.width, what.height, draw_layout(&seed));
    canvas dst = canvas_new(what.to, what.width, what.height, draw_layout(&seed));
    src.image.range = draw_range(&seed);
    dst.image.range = draw_range(&seed);
    src.image.chroma_site = (spate_chroma_site)random_below(&seed, 2);
    dst.image.chroma_site = (spate_chroma_site)random_below(&seed, 2);
    canvas_fill(&src, (pattern)random_below(&seed, PATTERN_COUNT), &seed);
    if (spate_context_backend(context) == SPATE_BACKEND_CUDA) {
        if (random_below(&seed, 3))
            canvas_to_device(&src, context);
        if (random_below(&seed, 3))
            canvas_to_device(&dst, context);
    }
    what.filter(context, &src.image, &dst.image, what.seed);
    canvas_free(&src);
    canvas_to_host(&dst);
    return dst;
}

void checker_run(const checker *self, check what)
{
    canvas expected = run_once(self->reference, what);
    for (int i = 0; i < TEST_VARIANTS; i++) {
        char name[128];
        snprintf(name, sizeof(name), "variant %d, %s to %s, %dx%d, seed %u", i,
                 format_name(what.from), format_name(what.to), what.width, what.height, what.seed);
        canvas actual = run_once(self->variants[i], what);
        assert_same_canvas(&actual, &expected, name);
        canvas_free(&actual);
    }
    canvas_free(&expected);
}
