#include "cli/filter.h"
#include "image/options.h"

static gboolean apply(task *job, spate_context *context, const picture *source,
                      const picture *result, const void *params, GError **error)
{
    spate_error reason;
    return !spate_sobel(context, &source->image, &result->image, params, &reason) ||
           FAIL(error, "%s", reason.message);
}

static picture_needs needs(const void *params)
{
    return (picture_needs){DARK_IS_WARNED_OF, .finds_edges = TRUE};
}

static int run(const command *self, int argc, char **argv)
{
    static const filter sobel = {&spate_sobel_schema, "spatesobel", grey_result, apply, needs};
    return filter_run(&sobel, self, argc, argv);
}

const command sobel_command = {
    .name = "sobel",
    .operands = "IN OUT",
    .summary = "Sobel edges of a picture, a video or a folder of them",
    .examples = "  spate sobel photo.jpg edges.png\n"
                "  spate sobel photos/ edges/ --norm l2 --scale 0.5\n"
                "  spate sobel clip.mp4 edges.mp4 --threshold 80",
    .run = run,
    .takes_many = TRUE,
};
