#include "cli/filter.h"
#include "image/options.h"

static gboolean apply(task *job, spate_context *context, const picture *source,
                      const picture *result, const void *params, GError **error)
{
    spate_key_report screen;
    spate_error reason;
    if (spate_key(context, NULL, &source->image, &result->image, params, &screen, &reason))
        return FAIL(error, "%s", reason.message);

    json_set_text(job->figures, "screen_color",
                  spate_option_print_color((spate_color_text){0}, screen.screen_color));
    json_object_set_double_member(job->figures, "coverage", round(screen.coverage * 1e3) / 1e3);
    const char *warning = spate_key_warning(params, &screen);
    if (warning)
        task_warn(job, warning);
    return TRUE;
}

static picture_needs needs(const void *data)
{
    const spate_key_params *params = data;
    const gboolean mixes = params->background_image || params->clean_plate ||
                           params->background_color != SPATE_NO_COLOR ||
                           params->key_color != SPATE_NO_COLOR;
    return (picture_needs){DARK_IS_WARNED_OF, .mixes_colors = mixes,
                           .makes_matte = params->view == SPATE_KEY_VIEW_MATTE};
}

static spate_format result_format(spate_format source, const void *data)
{
    const spate_key_params *params = data;
    const spate_format grey = grey_result(source, params);
    if (params->view == SPATE_KEY_VIEW_MATTE)
        return grey;
    if (grey == SPATE_FORMAT_GRAY16)
        return SPATE_FORMAT_RGBA64;
    return params->background_image || params->background_color != SPATE_NO_COLOR
               ? SPATE_FORMAT_RGB
               : SPATE_FORMAT_RGBA;
}

static video_alpha alpha(const void *params)
{
    return result_format(SPATE_FORMAT_RGB, params) == SPATE_FORMAT_RGBA ? ALPHA_MADE
                                                                        : ALPHA_REMOVED;
}

static const flag_rule rules[] = {
    {"--method", "--key-color", "none"},        {"--target-r", "--method", "custom"},
    {"--target-g", "--method", "custom"},       {"--target-b", "--method", "custom"},
    {"--despill", "--view", "result"},          {"--background-color", "--view", "result"},
    {"--background-image", "--view", "result"}, {0},
};

static int run(const command *self, int argc, char **argv)
{
    static const filter key = {
        &spate_key_schema, "spatechromakey", result_format, apply, needs, alpha};
    return filter_run(&key, self, argc, argv);
}

const command key_command = {
    .name = "key",
    .operands = "IN OUT",
    .summary = "Removes a green, blue or similar screen, with no settings needed",
    .examples = "  spate key portrait.jpg cutout.png\n"
                "  spate key clip.mp4 beach.mp4 --background-image beach.jpg\n"
                "  spate key clip.mp4 transparent.mov --garbage-left 200\n"
                "  spate key shots/ mattes/ --view matte --key-color '#00b140'",
    .run = run,
    .takes_many = TRUE,
    .rules = rules,
};
