#include "cli/filter.h"
#include "image/options.h"

static spate_status apply(task *job, spate_context *context, const spate_image *src,
                          const spate_image *dst, const void *params, spate_error *error)
{
    return spate_sobel(context, src, dst, params, error);
}

static int run(const command *self, int argc, char **argv)
{
    static const filter sobel = {&spate_sobel_schema, "spatesobel", grey_result, apply};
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
