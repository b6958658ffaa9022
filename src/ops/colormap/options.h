#ifndef SPATE_COLORMAP_OPTIONS_H
#define SPATE_COLORMAP_OPTIONS_H

#include <spate/colormap.h>

#include "core/options.h"

extern const spate_schema spate_colormap_schema;
extern const spate_schema spate_palette_schema; /* the colour map's, without max-size */
extern const char *const spate_color_names[SPATE_COLORS_DIVERGING + 2];

/* Fills in whichever of the three were left to be found. */
void spate_colormap_suggest(spate_colormap_params *params, spate_colors ramp, double min,
                            double max);

#endif
