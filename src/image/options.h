#ifndef SPATE_IMAGE_OPTIONS_H
#define SPATE_IMAGE_OPTIONS_H

#include <spate/colormap.h>
#include <spate/key.h>

#include "core/options.h"

extern const spate_schema spate_canny_schema, spate_colormap_schema, spate_key_schema,
    spate_levels_schema, spate_sobel_schema;
extern const spate_schema spate_palette_schema; /* the colour map's, without max-size */
extern const char *const spate_color_names[SPATE_COLORS_DIVERGING + 2];

/* What the user should be told about a keyed frame, or NULL. */
const char *spate_key_warning(const spate_key_params *params, const spate_key_report *report);

spate_status spate_check_ends(double min, double max, spate_error *error);
spate_status spate_check_percentiles(float low, float high, spate_error *error);

/* Fills in whichever of the three were left to be found. */
void spate_colormap_suggest(spate_colormap_params *params, spate_colors ramp, double min,
                            double max);

#endif
