#include "ops/key/options.h"
#include "ops/key/key.h"

static const char *const methods[] = {"set", "green", "blue", "custom", "auto", NULL};
static const char *const views[] = {"result", "matte", NULL};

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
    {"clean-plate", "A picture of the same shot without the subject",
     SPATE_IMAGE(spate_key_params, clean_plate, SPATE_FIT_SAME)},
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
    {"invert", "Keep the screen and remove the subject", SPATE_SWITCH(spate_key_params, invert)},
    {"view", "The keyed picture, or its matte as grey",
     SPATE_CHOICE(spate_key_params, view, views)},
    {"background-color", "A colour behind the subject",
     SPATE_COLOR_OR_NONE(spate_key_params, background_color), .when = "view=result"},
    {"background-image", "A picture behind the subject, scaled to cover the frame",
     SPATE_IMAGE(spate_key_params, background_image, SPATE_FIT_COVER), .when = "view=result"},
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
                  params->key_color == hint ? "key-color" : "target-r/g/b", (unsigned)hint);
    return SPATE_OK;
}

/* NOLINTNEXTLINE(bugprone-sizeof-expression): the last field is a pointer. */
SPATE_DEFINE_SCHEMA(key, clean_plate, options, check);
