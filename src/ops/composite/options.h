#ifndef SPATE_OPS_COMPOSITE_OPTIONS_H
#define SPATE_OPS_COMPOSITE_OPTIONS_H

#include <spate/array.h>
#include <spate/composite.h>

#include "core/options.h"
#include "ops/resizing.h"

static const char *const spate_backgrounds[] = {"checker", "black", "white", "transparent", NULL};

/* For the table of any struct that starts with a spate_composite_params. */
/* clang-format off */
#define SPATE_COMPOSITE_OPTIONS                                            \
    {"background", "What shows where no layer does",                       \
     SPATE_CHOICE(spate_composite_params, background, spate_backgrounds)}, \
    {"background-color", "A colour in place of the background",            \
     SPATE_COLOR_OR_NONE(spate_composite_params, background_color)},       \
    {"filter", "For layers that are scaled",                               \
     SPATE_CHOICE(spate_composite_params, filter, spate_filter_names)}
/* clang-format on */

extern const spate_schema spate_composite_schema, spate_layer_schema;
spate_status spate_composite_check(const void *data, spate_error *error);

/* Where the layer lies in the frame, if its own size is this. */
spate_window spate_layer_place(const spate_layer *layer, int width, int height);

#endif
