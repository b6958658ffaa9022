#include <spate/convert.h>

#include "core/options.h"
#include "ops/resizing.h"
#include "pixel/format.h"

static const char *const turns[] = {"0", "90", "180", "270", NULL};
static const char *const flips[] = {"none", "horizontal", "vertical", "both", NULL};
static const char *const tone_maps[] = {"roll-off", "clip", NULL};
static const char *const ranges[] = {"auto", "full", "limited", NULL};
static const char *const matrices[] = {"auto", "bt601", "bt709", "bt2020", NULL};
static const char *const primaries[] = {"auto",      "bt709",   "bt2020", "p3",
                                        "smpte170m", "bt470bg", NULL};
static const char *const transfers[] = {"auto", "sdr", "pq", "hlg", "linear", NULL};
static const char *const formats[] = {
    "auto", "gray8", "gray16", "rgb",  "bgr",  "rgba",   "bgra", "argb",
    "abgr", "rgbx",  "bgrx",   "xrgb", "xbgr", "rgba64", "nv12", "i420",
    "p010", "yuy2",  "uyvy",   "ayuv", "i422", "i444",   NULL,
};

#define DISTANCE(field) SPATE_INT(spate_convert_params, field, 0, SPATE_MAX_SIDE)
#define CHOICE(field, names) SPATE_CHOICE(spate_convert_params, field, names)

static const spate_option options[] = {
    {"crop-left", "Columns to cut from the left", DISTANCE(crop_left), .unit = SPATE_COLUMNS},
    {"crop-top", "Rows to cut from the top", DISTANCE(crop_top), .unit = SPATE_ROWS},
    {"crop-right", "Columns to cut from the right", DISTANCE(crop_right), .unit = SPATE_COLUMNS},
    {"crop-bottom", "Rows to cut from the bottom", DISTANCE(crop_bottom), .unit = SPATE_ROWS},
    {"rotate", "Degrees to turn it clockwise, after cropping", CHOICE(rotate, turns)},
    {"flip", "Mirror it, after turning", CHOICE(flip, flips)},
    {"size", "Scale it to this; leave out a side, as in 640x, to keep its shape",
     SPATE_SIZE(spate_convert_params, size)},
    {"mode", "For a size of another shape: stretch it, fit it between bars, or fill and cut edges",
     CHOICE(mode, spate_resize_mode_names), .when = "size"},
    {"filter", "For scaling", CHOICE(filter, spate_filter_names), .when = "size"},
    {"no-antialias", "Do not widen the filter when shrinking, as OpenCV does not",
     SPATE_SWITCH(spate_convert_params, no_antialias), .when = "size"},
    {"pad-left", "Columns to add on the left, after scaling", DISTANCE(pad_left)},
    {"pad-top", "Rows to add on top", DISTANCE(pad_top)},
    {"pad-right", "Columns to add on the right", DISTANCE(pad_right)},
    {"pad-bottom", "Rows to add below", DISTANCE(pad_bottom)},
    {"background",
     "Of padding and bars, and behind what is transparent; without it they are transparent, or "
     "black",
     SPATE_COLOR_OR_NONE(spate_convert_params, background)},
    {"pixel-format", "Of the result", CHOICE(pixel_format, formats)},
    {"range", "Of the result", CHOICE(range, ranges)},
    {"matrix", "Of a YUV result", CHOICE(matrix, matrices)},
    {"primaries", "Of the result", CHOICE(primaries, primaries)},
    {"transfer", "Of the result; auto keeps HDR unless it goes to 8 bits",
     CHOICE(transfer, transfers)},
    {"tone-map", "For highlights that the result cannot hold", CHOICE(tone_map, tone_maps)},
    {"peak", "The brightest highlight to keep, in nits",
     SPATE_FLOAT(spate_convert_params, peak, 203, 10000), .when = "tone-map=roll-off"},
    {0},
};

static spate_status check(const void *given, spate_error *error)
{
    const spate_convert_params *params = given;
    SPATE_REQUIRE(!params->no_antialias || params->filter != SPATE_FILTER_AREA, error,
                  "no-antialias contradicts filter area, which averages all that a pixel covers");
    SPATE_REQUIRE(!params->no_antialias || params->filter != SPATE_FILTER_NEAREST, error,
                  "no-antialias has no effect with filter nearest");
    SPATE_REQUIRE(
        params->mode == SPATE_RESIZE_STRETCH || !params->size.width == !params->size.height, error,
        "mode %s needs a size with both sides", spate_resize_mode_names[params->mode]);
    const spate_format_info *format = spate_format_describe(params->pixel_format);
    SPATE_REQUIRE(
        !params->matrix || !format || format->yuv || params->pixel_format <= SPATE_FORMAT_GRAY16,
        error, "matrix is for YUV, and pixel-format is %s", formats[params->pixel_format]);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(convert, transfer, options, check);
