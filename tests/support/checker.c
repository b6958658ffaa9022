#include "support/checker.h"

#include <stdio.h>

#include "ops/run.h"
#include "support/grid.h"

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
    const spate_size result =
        what.result.width ? what.result : (spate_size){what.width, what.height};
    canvas dst = canvas_new(what.to, result.width, result.height, draw_layout(&seed));
    src.image.range = draw_range(&seed);
    dst.image.range = draw_range(&seed);
    if (what.keeps_range)
        dst.image.range = src.image.range;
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

static grid run_array_once(spate_context *context, checked_array_filter *filter, spate_type from,
                           spate_type to, uint32_t first_seed)
{
    uint32_t seed = first_seed;
    const int width = awkward_size(&seed, 130), height = awkward_size(&seed, 70);
    const int step = random_below(&seed, 3) ? 1 : 3;
    grid src = grid_new(from, width, height, step, draw_layout(&seed));
    grid dst = grid_new(to, width, height, step, draw_layout(&seed));
    const uint32_t holes = 2 + random_below(&seed, 30);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            spate_array_set(&src.host, x, y,
                            random_below(&seed, holes) ? random_below(&seed, 3000) * 0.1 - 40
                                                       : NAN);
    grid_send(&src, context);
    grid_send(&dst, context);
    filter(context, &src.given, &dst.given, first_seed);
    grid_fetch(&dst);
    assert_grid_padding_kept(&dst);
    grid_free(&src);
    return dst;
}

void checker_run_array(const checker *self, checked_array_filter *filter, spate_type from,
                       spate_type to, uint32_t seed)
{
    grid expected = run_array_once(self->reference, filter, from, to, seed);
    for (int i = 0; i < TEST_VARIANTS; i++) {
        grid actual = run_array_once(self->variants[i], filter, from, to, seed);
        for (int y = 0; y < actual.host.height; y++)
            for (int x = 0; x < actual.host.width; x++) {
                const double got = spate_array_at(&actual.host, x, y);
                const double wanted = spate_array_at(&expected.host, x, y);
                if (got != wanted && !(isnan(got) && isnan(wanted)))
                    cr_assert_fail("variant %d, %s, seed %u: %.17g at %d, %d should be %.17g", i,
                                   spate_type_name(from), seed, got, x, y, wanted);
            }
        grid_free(&actual);
    }
    grid_free(&expected);
}

void run_on_video(const char *name, spate_context *context, const spate_image *src,
                  const spate_image *dst, const void *params, uint32_t seed)
{
    const spate_op *const *op = spate_private_ops();
    while (strcmp((*op)->name, name) != 0)
        op++;
    spate_call call = {context, NULL, params, {spate_view_of_image(src)}, spate_view_of_image(dst)};
    call.in[0].is_interlaced = random_below(&seed, 3) == 0;
    if ((*op)->traits & SPATE_KEEPS_FORMAT)
        call.out.image.range = src->range;
    assert_ok(spate_op_run(*op, &call, &error));
}
