#include "cli/filter.h"
#include "cli/levels_nodata.h"
#include "image/options.h"

static gboolean apply(task *job, spate_context *context, const picture *source,
                      const picture *result, const void *params, GError **error)
{
    if (source->nodata.mask)
        return levels_around_nodata(context, source, result, params, error);
    spate_error reason;
    return !spate_levels(context, NULL, &source->image, &result->image, params, NULL, &reason) ||
           FAIL(error, "%s", reason.message);
}

static spate_format result_format(spate_format source, const void *params)
{
    return source;
}

static int run(const command *self, int argc, char **argv)
{
    static const filter levels = {&spate_levels_schema, "spatelevels", result_format, apply};
    return filter_run(&levels, self, argc, argv);
}

static const flag_rule rules[] = {
    {"--low-percentile", "--mode", "stretch"},
    {"--high-percentile", "--mode", "stretch"},
    {"--clip-limit", "--mode", "clahe"},
    {"--tiles", "--mode", "clahe"},
    {0},
};

const command levels_command = {
    .name = "levels",
    .operands = "IN OUT",
    .summary = "Contrast from the histogram: stretch, equalise or CLAHE",
    .examples = "  spate levels hazy.jpg clear.jpg\n"
                "  spate levels scans/ out/ --mode clahe --clip-limit 3\n"
                "  spate levels clip.mp4 out.mp4 --mode equalize --smoothing 0.9",
    .run = run,
    .takes_many = TRUE,
    .rules = rules,
};
