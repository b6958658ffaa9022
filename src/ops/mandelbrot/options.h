#ifndef SPATE_MANDELBROT_OPTIONS_H
#define SPATE_MANDELBROT_OPTIONS_H

#include <spate/mandelbrot.h>

#include "core/options.h"

#define SPATE_LOG2_10 3.321928094887362

/* What the element and the command add, to make a film of a view. */
typedef struct spate_zoom_params {
    double zoom_speed, duration;
} spate_zoom_params;

static inline spate_zoom_params spate_zoom_defaults(void)
{
    return (spate_zoom_params){SPATE_AUTO, 0};
}

extern const spate_schema spate_mandelbrot_schema, spate_zoom_schema;

/* Of checked parameters: log2 of the picture's width. */
double spate_mandelbrot_log2_span(const spate_mandelbrot_params *params);

/* The `zoom` of the frame at `seconds`, in a film whose last frame is at `last`. It stops at the
 * limits of the span. */
double spate_zoom_at(const spate_zoom_params *film, const spate_mandelbrot_params *view,
                     double seconds, double last);

#endif
