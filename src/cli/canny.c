#include "cli/filter.h"
#include "image/options.h"

static gboolean apply(task *job, spate_context *context, const picture *source,
                      const picture *result, const void *params, GError **error)
{
    spate_error reason;
    return !spate_canny(context, &source->image, &result->image, params, &reason) ||
           FAIL(error, "%s", reason.message);
}

static picture_needs needs(const void *data)
{
    const spate_canny_params *params = data;
    const gboolean is_tuned = params->high != spate_canny_defaults().high;
    return (picture_needs){is_tuned ? DARK_IS_WARNED_OF : DARK_IS_REFUSED, .finds_edges = TRUE,
                           .uses_8_bits = TRUE};
}

static spate_format result_format(spate_format source, const void *params)
{
    return SPATE_FORMAT_GRAY8;
}

static int run(const command *self, int argc, char **argv)
{
    static const filter canny = {&spate_canny_schema, "spatecanny", result_format, apply, needs};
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
