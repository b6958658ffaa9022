#include "image/image.h"
#include "image/key_survey.h"
#include "image/options.h"

/* The images of a call, inputs first. */
enum {
    SRC,
    CLEAN,
    BACKGROUND,
    DST,
    REPORT,
    IMAGES
};

enum {
    FEATHER_BITS = 14,
};

static void plan_search(spate_key_plan *plan, const spate_key_params *params)
{
    const int hint = spate_key_hint(params);
    plan->hinted = hint != SPATE_NO_COLOR;
    plan->disabled = !plan->hinted && params->method == SPATE_KEY_METHOD_SET;
    plan->hint = rgb_from_hex(plan->hinted ? hint : 0x00ff00);

    /* A real screen may be well off the primary that it is named after. */
    const float hue = chroma_hue(chroma_of(plan->hint));
    const bool exact = params->key_color == hint || params->method == SPATE_KEY_METHOD_CUSTOM;
    const float below = exact ? 15 : params->method == SPATE_KEY_METHOD_GREEN ? 58 : 45;
    const float above = exact ? 15 : params->method == SPATE_KEY_METHOD_GREEN ? 50 : 25;
    plan->first_hue = plan->hinted ? hue - below : 50;
    plan->hue_step = (plan->hinted ? below + above : 210) / (KEY_HUES - 1);
}

static spate_key_plan make_plan(const spate_key_params *params, const spate_image *images)
{
    const int width = images[SRC].width, height = images[SRC].height;
    const bool shows_matte = params->view == SPATE_KEY_VIEW_MATTE;
    const bool colored = params->background_color != SPATE_NO_COLOR && !shows_matte;
    spate_key_plan plan = {
        .src = spate_color_reader(&images[SRC]),
        .dst = spate_color_writer(&images[DST]),
        .clean = spate_color_reader(&images[CLEAN]),
        .background = spate_color_reader(&images[BACKGROUND]),
        .per_column = (float)SPATE_KEY_COLUMNS / (float)width,
        .per_row = (float)SPATE_KEY_ROWS / (float)height,
        .left = params->garbage_left,
        .top = params->garbage_top,
        .right = width - params->garbage_right,
        .bottom = height - params->garbage_bottom,
        .report = images[REPORT].data[0],
        .despill = params->despill,
        .clip_black = params->clip_black,
        .clip_gain = 1 / (params->clip_white - params->clip_black),
        .inverts = params->invert,
        .shows_matte = shows_matte,
        .backdrop = rgb_from_hex(colored ? params->background_color : 0),
    };
    plan.flattens = shows_matte || colored || plan.background.format || !plan.dst.has_alpha;
    plan.plain = !plan.flattens && !plan.inverts && !plan.clean.format && plan.clip_gain == 1 &&
                 plan.right - plan.left == width && plan.bottom - plan.top == height;
    plan_search(&plan, params);
    return plan;
}

/* Keys once into a plane of alpha, and shapes that. The feather lies inside the edge, because
 * outside it there is no colour to show. */
static spate_status shape_matte(spate_context *context, spate_key_plan *plan,
                                const spate_key_params *params, spate_error *error)
{
    const int width = plan->src.width, height = plan->src.height;
    spate_line_planes planes;
    SPATE_TRY(spate_line_reserve(context, &planes, width, height, error));

    spate_key_plan first = *plan;
    first.dst = spate_color_writer(&(spate_image){SPATE_FORMAT_GRAY16, width, height,
                                                  .data = {planes.samples},
                                                  .stride = {2 * (ptrdiff_t)width}});
    first.src.has_alpha = first.inverts = first.plain = false;
    first.shows_matte = first.flattens = true;
    first.background.format = 0;
    first.backdrop = rgb_of(0, 0, 0);
    SPATE_TRY(context->image.key(context, &first, error));

    plan->matte = planes.samples;
    plan->plain = false;
    SPATE_TRY(spate_line_erode(context, &planes, params->shrink + params->feather, error));
    if (params->feather == 0)
        return SPATE_OK;
    return spate_line_blur(context, &planes, params->feather / 2.0, params->feather, FEATHER_BITS,
                           0, error);
}

static spate_status run(spate_context *context, spate_history *history,
                        const spate_key_params *params, const spate_image *images,
                        spate_error *error)
{
    spate_key_plan plan = make_plan(params, images);
    const uint64_t signature =
        (uint64_t)plan.src.width << 36 | (uint64_t)plan.src.height << 8 | 'K';
    void *state = NULL;
    SPATE_TRY(spate_history_state(context, history, signature, sizeof(*plan.state), &state,
                                  &plan.has_past, error));
    plan.state = state;

    SPATE_TRY(context->image.key_find_screen(context, &plan, error));
    if (params->shrink || params->feather)
        SPATE_TRY(shape_matte(context, &plan, params, error));
    return context->image.key(context, &plan, error);
}

spate_status spate_key(spate_context *context, spate_history *history, const spate_image *src,
                       const spate_image *dst, const spate_key_params *params,
                       spate_key_report *report, spate_error *error)
{
    spate_key_params checked;
    SPATE_TRY(spate_schema_import(&spate_key_schema, &checked, params, error));
    SPATE_TRY(spate_image_check_pair(context, src, dst, error));
    SPATE_REQUIRE(checked.garbage_left + checked.garbage_right < src->width, error,
                  "garbage-left and garbage-right must sum to less than the width, %d", src->width);
    SPATE_REQUIRE(checked.garbage_top + checked.garbage_bottom < src->height, error,
                  "garbage-top and garbage-bottom must sum to less than the height, %d",
                  src->height);

    spate_image images[IMAGES] = {
        [SRC] = *src,
        [DST] = *dst,
        [REPORT] = spate_bytes_as_image(report, sizeof(*report), SPATE_MEMORY_HOST),
    };
    if (checked.clean_plate) {
        SPATE_TRY(spate_image_check_input(checked.clean_plate, "clean-plate", dst, error));
        images[CLEAN] = *checked.clean_plate;
    }
    if (checked.background_image && checked.view != SPATE_KEY_VIEW_MATTE) {
        SPATE_TRY(
            spate_image_check_input(checked.background_image, "background-image", dst, error));
        images[BACKGROUND] = *checked.background_image;
    }
    SPATE_TRY(spate_image_begin(context, images, DST, IMAGES - DST, error));
    return context->backend.end(context, run(context, history, &checked, images, error), error);
}
