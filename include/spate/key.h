/* A chroma keyer that finds the screen by itself. */
#ifndef SPATE_KEY_H
#define SPATE_KEY_H

#include <spate/history.h>
#include <spate/image.h>

/* The first four are those of GStreamer's `alpha`. */
typedef enum spate_key_method {
    SPATE_KEY_METHOD_SET = 0, /* key nothing */
    SPATE_KEY_METHOD_GREEN,
    SPATE_KEY_METHOD_BLUE,
    SPATE_KEY_METHOD_CUSTOM, /* the hue of target_r, target_g and target_b */
    SPATE_KEY_METHOD_AUTO,   /* any hue from yellow-green to blue */
} spate_key_method;

typedef enum spate_key_view {
    SPATE_KEY_VIEW_RESULT = 0,
    SPATE_KEY_VIEW_MATTE,  /* alpha, as opaque grey */
    SPATE_KEY_VIEW_STATUS, /* black if clear, white if solid, and mid grey if neither */
    SPATE_KEY_VIEW_SCREEN, /* the screen that was estimated, which can serve as a clean plate */
} spate_key_view;

typedef enum spate_key_shadows {
    SPATE_KEY_SHADOWS_AUTO = 0, /* dropped where they cannot be dark hair or blur */
    SPATE_KEY_SHADOWS_KEEP,     /* as transparent black */
    SPATE_KEY_SHADOWS_DROP,     /* with anything else that is black and mostly transparent */
} spate_key_shadows;

typedef struct spate_key_params {
    uint32_t struct_size;
    /* Where to look for the screen. Default: SPATE_KEY_METHOD_AUTO. */
    spate_key_method method;
    /* For SPATE_KEY_METHOD_CUSTOM; 0 to 255. Defaults: 0, 255 and 0. */
    int target_r, target_g, target_b;
    /* Look near this colour, whatever the method. Default: SPATE_NO_COLOR. */
    int key_color;
    /* Alpha up to the first becomes 0, and from the second 1. Defaults: 0 and 1. */
    float clip_black, clip_white;
    /* Pixels taken off the matte's edge, and the radius of a softening inside it; 0 to 32.
     * Defaults: 0. */
    int shrink, feather;
    /* How much of the screen's tint is taken from the subject; 0 to 1. Default: 1. */
    float despill;
    /* Pixels at each side that are transparent whatever they show. Defaults: 0. */
    int garbage_left, garbage_top, garbage_right, garbage_bottom;
    /* 1 keeps the screen and removes the subject. Default: 0. */
    int invert;
    /* Default: SPATE_KEY_VIEW_RESULT. */
    spate_key_view view;
    /* An opaque colour behind the subject. Default: SPATE_NO_COLOR. */
    int background_color;
    /* An opaque picture of the frame's size behind the subject, in place of the colour. Default:
     * NULL. Here and below, one in device memory is not uploaded again for each frame. */
    const spate_image *background_image;
    /* The same shot without the subject. Default: NULL, and a smooth one is estimated. */
    const spate_image *clean_plate;
    /* Pictures of the frame's size. Where the first is white the result is transparent, and where
     * the second is, the input is kept as it is. Defaults: NULL. */
    const spate_image *garbage_matte, *holdout_matte;
    /* Those of an earlier report, in place of finding them. Defaults: SPATE_NO_COLOR and 0. */
    int screen_color;
    float screen_noise;
    /* Default: SPATE_KEY_SHADOWS_AUTO. */
    spate_key_shadows shadows;
    /* The deviation in pixels of a Gaussian blur of the background image; 0 to 64. Default: 0. */
    float background_blur;
    /* How much of the background's light falls on the subject's edge, from 0 to 1, and how far in
     * it reaches, from 1 to 128 pixels. Defaults: 0 and 12. */
    float light_wrap;
    int light_wrap_radius;
    /* 1 multiplies the colours by alpha. Default: 0. */
    int premultiply;
    /* 1 keys with the history's last estimate, and leaves the report undefined. So a second call on
     * a frame, with SPATE_KEY_VIEW_MATTE, gives exactly the first call's matte. Default: 0. */
    int reuse_estimate;
} spate_key_params;

static inline spate_key_params spate_key_defaults(void)
{
    const spate_key_params params = {
        sizeof(params),
        SPATE_KEY_METHOD_AUTO,
        0,
        255,
        0,
        SPATE_NO_COLOR,
        0,
        1,
        0,
        0,
        1,
        0,
        0,
        0,
        0,
        0,
        SPATE_KEY_VIEW_RESULT,
        SPATE_NO_COLOR,
        NULL,
        NULL,
        NULL,
        NULL,
        SPATE_NO_COLOR,
        0,
        SPATE_KEY_SHADOWS_AUTO,
        0,
        0,
        12,
        0,
        0,
    };
    return params;
}

typedef struct spate_key_report {
    /* The screen's mean colour, or SPATE_NO_COLOR if there is none and nothing was keyed. */
    int screen_color;
    /* The share of the picture, inside the garbage rectangle, that is bare screen. It is 0 if a
     * colour was named but no such screen was seen, and the colour itself was keyed. */
    float coverage;
    /* The deviation of its noise, as a share of its chroma. */
    float screen_noise;
    uint32_t reserved[5];
} spate_key_report;

/* Keys src into dst, which has the same size, any format and separate memory. Alpha is
 * multiplied by that of src. A dst without alpha gets the subject over the background, or
 * over black. For video, a history keeps the estimate steady. history and params may be NULL. So
 * may report; otherwise it is in host memory and is filled when dst is complete. */
SPATE_API spate_status spate_key(spate_context *context, spate_history *history,
                                 const spate_image *src, const spate_image *dst,
                                 const spate_key_params *params, spate_key_report *report,
                                 spate_error *error);

#endif
