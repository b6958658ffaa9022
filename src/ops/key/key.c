#include "ops/filters/convolve.h"
#include "ops/filters/extreme.h"
#include "ops/key/cells.h"
#include "ops/key/options.h"
#include "ops/run.h"
#include "pixel/image.h"

static void plan_search(spate_key_plan *plan, const spate_key_params *params)
{
    const int hint = spate_key_hint(params);
    plan->hinted = hint != SPATE_NO_COLOR;
    plan->is_fixed = params->key_color == SPATE_NO_COLOR && params->screen_color != SPATE_NO_COLOR;
    plan->fixed_noise = params->screen_noise;
    plan->disabled = !plan->hinted && params->method == SPATE_KEY_METHOD_SET;
    plan->hint = rgb_from_hex(plan->hinted ? hint : 0x00ff00);

    /* A real screen may be well off the primary that it is named after. */
    const float hue = chroma_hue(chroma_of(plan->hint));
    const bool exact = params->key_color == hint || params->method == SPATE_KEY_METHOD_CUSTOM;
    const float below = plan->is_fixed                             ? 0
                        : exact                                    ? 15
                        : params->method == SPATE_KEY_METHOD_GREEN ? 58
                                                                   : 45;
    const float above = plan->is_fixed                             ? 0
                        : exact                                    ? 15
                        : params->method == SPATE_KEY_METHOD_GREEN ? 50
                                                                   : 25;
    plan->first_hue = plan->hinted ? hue - below : 50;
    plan->hue_step = (plan->hinted ? below + above : 210) / (KEY_HUES - 1);
}

static spate_color_view reader_of(const spate_image *image)
{
    return image ? spate_color_reader(image) : (spate_color_view){0};
}

static bool is_grey(spate_key_view view)
{
    return view == SPATE_KEY_VIEW_MATTE || view == SPATE_KEY_VIEW_STATUS;
}

static spate_key_plan make_plan(const spate_call *call)
{
    const spate_key_params *params = call->params;
    const spate_image *src = &call->in[0].image;
    const int width = src->width, height = src->height;
    const bool shows_matte = is_grey(params->view);
    const bool colored = params->background_color != SPATE_NO_COLOR && !shows_matte;
    spate_key_plan plan = {
        .src = spate_color_reader(src),
        .dst = spate_color_writer(&call->out.image),
        .clean = reader_of(params->clean_plate),
        .background = reader_of(params->background_image),
        .garbage = reader_of(params->garbage_matte),
        .holdout = reader_of(params->holdout_matte),
        .per_column = (float)SPATE_KEY_COLUMNS / (float)width,
        .per_row = (float)SPATE_KEY_ROWS / (float)height,
        .left = params->garbage_left,
        .top = params->garbage_top,
        .right = width - params->garbage_right,
        .bottom = height - params->garbage_bottom,
        .is_pq = src->transfer == SPATE_TRANSFER_PQ,
        .is_wide = src->transfer != SPATE_TRANSFER_SDR || src->primaries == SPATE_PRIMARIES_BT2020,
        .report = call->report,
        .despill = params->despill,
        .clip_black = params->clip_black,
        .clip_gain = 1 / (params->clip_white - params->clip_black),
        .shadows = params->shadows,
        .view = params->view,
        .premultiplies = params->premultiply,
        .light_wrap = params->light_wrap,
        .inverts = params->invert,
        .shows_matte = shows_matte,
        .backdrop = rgb_from_hex(colored ? params->background_color : 0),
    };
    if (call->field) {
        plan.top = spate_min((params->garbage_top + 2 - call->field) / 2, height - 1);
        plan.bottom =
            spate_max(height - (params->garbage_bottom + call->field - 1) / 2, plan.top + 1);
    }
    plan.flattens = params->view != SPATE_KEY_VIEW_RESULT || colored || plan.background.format ||
                    !plan.dst.has_alpha;
    plan.is_trimmed =
        plan.clip_gain != 1 || plan.right - plan.left < width || plan.bottom - plan.top < height;
    plan.plain = !plan.flattens && !plan.is_trimmed && spate_key_is_usual(&plan);
    plan_search(&plan, params);
    return plan;
}

/* The frames between passes. The first three are for shaping the matte. */
enum {
    SHAPING = 3,
    MATTE = SHAPING,
    HALO,
    GLOW,
    BLURRED,
    FRAMES
};

static bool wraps_light(const spate_key_params *params)
{
    return params->light_wrap > 0 && params->view == SPATE_KEY_VIEW_RESULT &&
           (params->background_image || params->background_color != SPATE_NO_COLOR);
}

/* A frame that is not needed has no format. */
static spate_status reserve_frames(const spate_call *call, const spate_key_plan *plan,
                                   spate_image *frames, spate_error *error)
{
    const spate_key_params *params = call->params;
    const spate_image *background = params->background_image;
    const spate_image grey = {plan->dst.sample_bytes == 1 ? SPATE_FORMAT_GRAY8
                                                          : SPATE_FORMAT_GRAY16,
                              plan->src.width, plan->src.height};
    for (int i = 0; i < SHAPING && (params->shrink || params->feather); i++)
        frames[i] = grey;
    if (wraps_light(params))
        frames[MATTE] = frames[HALO] = grey;
    if (background && wraps_light(params))
        frames[GLOW] = *background;
    if (background && params->background_blur > 0)
        frames[BLURRED] = *background;

    size_t sizes[FRAMES];
    void *parts[FRAMES];
    for (int i = 0; i < FRAMES; i++)
        sizes[i] = frames[i].format ? spate_image_lay_out(&frames[i], NULL) : 0;
    spate_context *context = call->context;
    SPATE_TRY(spate_buffer_divide(context, &context->between, FRAMES, sizes, parts, error));
    for (int i = 0; i < FRAMES; i++) {
        frames[i].memory = context->kernel_memory;
        if (frames[i].format)
            spate_image_lay_out(&frames[i], parts[i]);
    }
    return SPATE_OK;
}

static spate_status blur(spate_context *context, const spate_image *src, const spate_image *dst,
                         spate_smoothing smoothing, spate_error *error)
{
    const spate_filter_layers layers = spate_layers_of(src, dst, false);
    return spate_convolve(context, &layers, smoothing, error);
}

/* The plan of a pass that writes only the matte. */
static spate_key_plan matte_pass(const spate_key_plan *plan, const spate_image *matte)
{
    spate_key_plan pass = *plan;
    pass.dst = spate_color_writer(matte);
    pass.view = SPATE_KEY_VIEW_MATTE;
    pass.shows_matte = pass.flattens = true;
    pass.plain = pass.premultiplies = false;
    pass.background.format = 0;
    pass.backdrop = rgb_of(0, 0, 0);
    return pass;
}

/* The feather lies inside the edge, because outside it there is no colour to show. Takes the first
 * of the frames, and gives the second or the third, which is also the erosion's spare. */
static spate_status shape_matte(const spate_call *call, spate_key_plan *plan,
                                const spate_image *frames, spate_error *error)
{
    const spate_key_params *params = call->params;
    const int radius = params->feather;
    const spate_extreme erosion = {spate_shape_of(params->shrink + radius, false, false)};
    plan->matte = frames[radius ? 2 : 1].data[0];
    SPATE_TRY(
        spate_take_extreme(call->context, &erosion, &frames[0], &frames[1], frames + 2, error));
    const spate_smoothing feather = {radius / 2.0, radius, .is_fine = true};
    return radius ? blur(call->context, &frames[1], &frames[2], feather, error) : SPATE_OK;
}

static spate_status prepare_light_wrap(const spate_call *call, spate_key_plan *plan,
                                       const spate_image *frames, spate_error *error)
{
    const spate_key_kernels *kernels = call->kernels;
    const spate_key_params *params = call->params;
    const spate_key_plan pass = matte_pass(plan, &frames[MATTE]);
    const spate_smoothing reach = {params->light_wrap_radius / 2.5, params->light_wrap_radius};
    SPATE_TRY(kernels->run(call->context, &pass, error));
    SPATE_TRY(blur(call->context, &frames[MATTE], &frames[HALO], reach, error));
    plan->halo = spate_color_reader(&frames[HALO]);
    plan->glow = spate_color_reader(&frames[GLOW]);
    return frames[GLOW].format
               ? blur(call->context, params->background_image, &frames[GLOW], reach, error)
               : SPATE_OK;
}

static spate_status key_in_passes(const spate_call *call, spate_key_plan *plan, spate_error *error)
{
    const spate_key_kernels *kernels = call->kernels;
    const spate_key_params *params = call->params;
    spate_context *context = call->context;
    spate_image frames[FRAMES] = {{0}};
    SPATE_TRY(reserve_frames(call, plan, frames, error));
    plan->matte_stride = (int)frames[0].stride[0];

    /* Plain RGBA is keyed once, and then changed only where the matte has. */
    if (frames[0].format && plan->plain && plan->dst.is_rgb && plan->dst.sample_bytes == 1) {
        plan->raw_matte = frames[0].data[0];
        SPATE_TRY(kernels->run(context, plan, error));
        SPATE_TRY(shape_matte(call, plan, frames, error));
        return kernels->amend(context, plan, error);
    }

    plan->plain = false;
    if (frames[0].format) {
        spate_key_plan first = matte_pass(plan, &frames[0]);
        first.src.has_alpha = first.inverts = false;
        first.garbage.format = first.holdout.format = 0;
        SPATE_TRY(kernels->run(context, &first, error));
        SPATE_TRY(shape_matte(call, plan, frames, error));
    }
    if (frames[HALO].format)
        SPATE_TRY(prepare_light_wrap(call, plan, frames, error));
    if (frames[BLURRED].format) {
        SPATE_TRY(blur(context, params->background_image, &frames[BLURRED],
                       spate_gaussian(params->background_blur, plan->background.sample_bytes),
                       error));
        plan->background = spate_color_reader(&frames[BLURRED]);
    }
    return kernels->run(context, plan, error);
}

static spate_status run(const spate_call *call, spate_error *error)
{
    static const spate_kernel_tables screen_tables = SPATE_KERNEL_TABLES(key_screen, "cuda");
    const spate_key_kernels *kernels = call->kernels, *screen = NULL;
    const spate_key_params *params = call->params;
    spate_context *context = call->context;
    SPATE_TRY(spate_kernels_find(context, &screen_tables, (const void **)&screen, error));

    spate_key_plan plan = make_plan(call);
    const uint64_t signature =
        (uint64_t)plan.src.width << 36 | (uint64_t)plan.src.height << 8 | 'K';
    void *state = NULL;
    SPATE_TRY(spate_history_state(context, call->history, signature, sizeof(*plan.state), &state,
                                  &plan.has_past, error));
    plan.state = state;

    if (!params->reuse_estimate || !plan.has_past)
        SPATE_TRY(screen->run(context, &plan, error));
    if (params->shrink || params->feather || params->background_blur > 0 || wraps_light(params))
        return key_in_passes(call, &plan, error);
    return kernels->run(context, &plan, error);
}

static unsigned more_traits(const void *data)
{
    const spate_key_params *params = data;
    if (is_grey(params->view))
        return SPATE_MAKES_MATTE | SPATE_MAKES_OPAQUE;
    return params->view == SPATE_KEY_VIEW_SCREEN || params->background_image ||
                   params->background_color != SPATE_NO_COLOR
               ? SPATE_MAKES_OPAQUE
               : SPATE_MAKES_ALPHA;
}

static spate_status check(const spate_view *src, const void *data, spate_error *error)
{
    const spate_key_params *params = data;
    SPATE_REQUIRE(params->garbage_left + params->garbage_right < src->width, error,
                  "garbage-left and garbage-right must sum to less than the width, %d", src->width);
    SPATE_REQUIRE(params->garbage_top + params->garbage_bottom < src->height, error,
                  "garbage-top and garbage-bottom must sum to less than the height, %d",
                  src->height);
    return SPATE_OK;
}

static const char *warning(const void *data, const void *params)
{
    const spate_key_report *report = data;
    if (report->screen_color != SPATE_NO_COLOR)
        return report->coverage > 0
                   ? NULL
                   : "no screen of that hue was found, so only the colour itself is keyed";
    return ((const spate_key_params *)params)->method == SPATE_KEY_METHOD_SET
               ? NULL
               : "no screen was found, so nothing is keyed; the key-color option names one";
}

static const spate_report_field report_fields[] = {
    {"screen-color", SPATE_FIELD_COLOR, offsetof(spate_key_report, screen_color)},
    {"coverage", SPATE_FIELD_SHARE, offsetof(spate_key_report, coverage)},
    {"screen-noise", SPATE_FIELD_SHARE, offsetof(spate_key_report, screen_noise)},
    {0},
};

const spate_op spate_key_op = {
    .name = "key",
    .element = "spatechromakey",
    .title = "Chroma key",
    .summary = "Removes a green, blue or similar screen, with no settings needed",
    .examples = "  spate key portrait.jpg cutout.png\n"
                "  spate key clip.mp4 beach.mp4 --background-image beach.jpg\n"
                "  spate key clip.mp4 out.mp4 --background-video beach.mp4 --background-blur 4\n"
                "  spate key clip.mp4 transparent.mov --garbage-left 200\n"
                "  spate key shots/ mattes/ --view matte --key-color '#00b140'",
    .schema = &spate_key_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS},
    .traits = SPATE_READS_FIELDS | SPATE_HAS_THRESHOLDS,
    .kernels = SPATE_KERNEL_TABLES(key, "cuda"),
    .run = run,
    .more_traits = more_traits,
    .check = check,
    .report_size = sizeof(spate_key_report),
    .report_fields = report_fields,
    .warning = warning,
};

spate_status spate_key(spate_context *context, spate_history *history, const spate_image *src,
                       const spate_image *dst, const spate_key_params *params,
                       spate_key_report *report, spate_error *error)
{
    return spate_op_filter(&spate_key_op, context, history, src, dst, params, report, error);
}
