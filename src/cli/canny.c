#include "cli/filter.h"
#include "image/options.h"

static spate_status apply(task *job, spate_context *context, const spate_image *src,
                          const spate_image *dst, const void *params, spate_error *error)
{
    return spate_canny(context, src, dst, params, error);
}

static spate_format result_format(spate_format source, const void *params)
{
    return SPATE_FORMAT_GRAY8;
}

static int run(const command *self, int argc, char **argv)
{
    static const filter canny = {&spate_canny_schema, "spatecanny", result_format, apply};
    return filter_run(&canny, self, argc, argv);
}

const command canny_command = {
    .name = "canny",
    .operands = "IN OUT",
    .summary = "Canny edges, exactly as OpenCV finds them",
    .examples = "  spate canny photo.jpg edges.png --low 50 --high 150\n"
                "  spate canny photos/ edges/ --blur 1.4",
    .run = run,
    .takes_many = TRUE,
};
