#include "ops/key/options.h"
#include "ops/key/key.h"

static const char *const methods[] = {"set", "green", "blue", "custom", "auto", NULL};
static const char *const views[] = {"result", "matte", "status", "screen", NULL};
static const char *const shadows[] = {"auto", "keep", "drop", NULL};

#define GARBAGE(side, axis)                                                                  \
    {                                                                                        \
        "garbage-" #side, "Pixels at the " #side " that are transparent whatever they show", \
            SPATE_INT(spate_key_params, garbage_##side, 0, SPATE_MAX_SIDE), .unit = (axis)   \
    }

static const spate_option options[] = {
    {"method", "Which hue the screen has; custom takes it from target-r/g/b, and set keys nothing",
     SPATE_CHOICE(spate_key_params, method, methods), .when = "key-color=none"},
    {"target-r", "For the custom method: red", SPATE_INT(spate_key_params, target_r, 0, 255),
     .when = "method=custom"},
    {"target-g", "For the custom method: green", SPATE_INT(spate_key_params, target_g, 0, 255),
     .when = "method=custom"},
    {"target-b", "For the custom method: blue", SPATE_INT(spate_key_params, target_b, 0, 255),
     .when = "method=custom"},
    {"key-color", "Roughly the screen's colour, in place of the method",
     SPATE_COLOR_OR_NONE(spate_key_params, key_color)},
    {"screen-color",
     "The screen's colour as it was reported for another take, in place of finding it",
     SPATE_COLOR_OR_NONE(spate_key_params, screen_color), .when = "key-color=none"},
    {"screen-noise", "The screen's noise as it was reported for another take; 0 measures it",
     SPATE_FLOAT(spate_key_params, screen_noise, 0, 1)},
    {"clean-plate", "A picture of the same shot without the subject",
     SPATE_IMAGE(spate_key_params, clean_plate, SPATE_FIT_SAME)},
    {"shadows",
     "Whether shadows on the screen stay, as transparent black; auto drops those that cannot be "
     "hair",
     SPATE_CHOICE(spate_key_params, shadows, shadows)},
    {"clip-black", "Alpha up to this becomes transparent",
     SPATE_FLOAT(spate_key_params, clip_black, 0, 1)},
    {"clip-white", "Alpha from this becomes opaque",
     SPATE_FLOAT(spate_key_params, clip_white, 0, 1)},
    {"shrink", "Pixels taken off the matte's edge", SPATE_INT(spate_key_params, shrink, 0, 32)},
    {"feather", "The radius in pixels of a softening inside the matte's edge",
     SPATE_INT(spate_key_params, feather, 0, 32)},
    {"despill", "How much of the screen's tint is taken from the subject",
     SPATE_FLOAT(spate_key_params, despill, 0, 1), .when = "view=result"},
    GARBAGE(left, SPATE_COLUMNS),
    GARBAGE(top, SPATE_ROWS),
    GARBAGE(right, SPATE_COLUMNS),
    GARBAGE(bottom, SPATE_ROWS),
    {"garbage-matte", "A picture that is white where the result is to be transparent",
     SPATE_IMAGE(spate_key_params, garbage_matte, SPATE_FIT_SAME), .unit = SPATE_MATTE},
    {"holdout-matte", "A picture that is white where nothing is to be keyed",
     SPATE_IMAGE(spate_key_params, holdout_matte, SPATE_FIT_SAME), .unit = SPATE_MATTE},
    {"invert", "Keep the screen and remove the subject", SPATE_SWITCH(spate_key_params, invert)},
    {"view",
     "The keyed picture; its matte as grey; clear, partly transparent and solid as black, grey and "
     "white; or the screen that was found",
     SPATE_CHOICE(spate_key_params, view, views)},
    {"background-color", "A colour behind the subject",
     SPATE_COLOR_OR_NONE(spate_key_params, background_color), .when = "view=result"},
    {"background-image", "A picture behind the subject, scaled to cover the frame",
     SPATE_IMAGE(spate_key_params, background_image, SPATE_FIT_COVER), .when = "view=result"},
    {"background-blur", "The deviation in pixels of a blur of the background picture or video",
     SPATE_FLOAT(spate_key_params, background_blur, 0, 64), .when = "view=result"},
    {"light-wrap", "How much of the background's light falls on the subject's edge",
     SPATE_FLOAT(spate_key_params, light_wrap, 0, 1), .when = "view=result"},
    {"light-wrap-radius", "How many pixels that light reaches into the subject",
     SPATE_INT(spate_key_params, light_wrap_radius, 1, 128), .when = "view=result"},
    {"premultiply", "Multiply the colours by alpha, which is otherwise straight",
     SPATE_SWITCH(spate_key_params, premultiply), .when = "view=result"},
    {0},
};

static spate_status check(const void *data, spate_error *error)
{
    const spate_key_params *params = data;
    SPATE_REQUIRE(params->clip_black < params->clip_white, error,
                  "clip-black is %g, and must be below clip-white, %g", params->clip_black,
                  params->clip_white);
    const int hint = spate_key_hint(params);
    SPATE_REQUIRE(hint == SPATE_NO_COLOR || chroma_length(chroma_of(rgb_from_hex(hint))) >= 0.08f,
                  error, "%s is #%06x, which is too near grey to key",
                  params->key_color == hint      ? "key-color"
                  : params->screen_color == hint ? "screen-color"
                                                 : "target-r/g/b",
                  (unsigned)hint);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(key, reuse_estimate, options, check);
