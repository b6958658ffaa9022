/* The Mandelbrot set, from the whole of it to a span of 1e-10000. */
#ifndef SPATE_MANDELBROT_H
#define SPATE_MANDELBROT_H

#include <spate/image.h>

typedef enum spate_precision {
    SPATE_PRECISION_AUTO = 0, /* the cheapest that is right for the view */
    SPATE_PRECISION_SINGLE,
    SPATE_PRECISION_DOUBLE,
    SPATE_PRECISION_MIXED, /* one exact orbit, and each pixel as an offset from it */
} spate_precision;

typedef enum spate_mandelbrot_palette {
    SPATE_MANDELBROT_OCEAN = 0,
    SPATE_MANDELBROT_FIRE,
    SPATE_MANDELBROT_FOREST,
    SPATE_MANDELBROT_GREY,
} spate_mandelbrot_palette;

#define SPATE_MANDELBROT_MIN_SPAN_LOG10 (-10000)
#define SPATE_MANDELBROT_MAX_LOG10 3 /* of a span or a coordinate */

typedef struct spate_mandelbrot_params {
    uint32_t struct_size;
    /* Default: SPATE_PRECISION_AUTO. */
    spate_precision precision;
    /* The centre and the width of the picture, as decimal numbers of any length. Pixels are square
     * and are sampled at their centres, and the imaginary axis points up.
     * Defaults: "-0.75", "0" and "4.2". */
    const char *re, *im, *span;
    /* Halves the span this many times, which spares an animation from printing each frame's.
     * Default: 0. */
    double zoom;
    /* Up to 1,000,000,000. Default: 0, enough for the view. */
    int iterations;
    /* A pixel of a picture is the mean of this many samples each way; up to 8. Default: 0, which
     * is 1 here and in video, and 3 in the command's pictures. */
    int supersample;
    /* Default: SPATE_MANDELBROT_OCEAN. */
    spate_mandelbrot_palette palette;
    /* How fast the colours cycle; 0.01 to 100. Default: 1. */
    float color_density;
    /* Where in their cycle they start; 0 to 1. Default: 0. */
    float color_offset;
    /* How steeply the picture is lit from the side; 0 to 4. Default: 1. */
    float relief;
} spate_mandelbrot_params;

static inline spate_mandelbrot_params spate_mandelbrot_defaults(void)
{
    const spate_mandelbrot_params params = {
        sizeof(params),
        SPATE_PRECISION_AUTO,
        "-0.75",
        "0",
        "4.2",
        0,
        0,
        0,
        SPATE_MANDELBROT_OCEAN,
        1,
        0,
        1,
    };
    return params;
}

/* What the last frame was made with. Later versions may append fields. */
typedef struct spate_mandelbrot_report {
    spate_precision precision; /* never SPATE_PRECISION_AUTO */
    int iterations;
    int offset_bits;  /* 32 or 64 in mixed precision, and otherwise 0 */
    int orbit_length; /* likewise 0 unless mixed */
    int orbit_steps;  /* computed for this frame, and so 0 if the orbit in hand served */
} spate_mandelbrot_report;

/* Keeps the reference orbit from frame to frame. Destroy it before its context. */
typedef struct spate_mandelbrot spate_mandelbrot;

SPATE_API spate_status spate_mandelbrot_create(spate_mandelbrot **mandelbrot,
                                               spate_context *context, spate_error *error);
SPATE_API void spate_mandelbrot_destroy(spate_mandelbrot *mandelbrot);

/* Into RGBA, RGB or NV12. params may be NULL. Both this and the next return with the result
 * complete, whatever the context's queue depth. */
SPATE_API spate_status spate_mandelbrot_draw(spate_mandelbrot *mandelbrot, const spate_image *dst,
                                             const spate_mandelbrot_params *params,
                                             spate_error *error);

/* Fills height rows of width counts: the first n at which |z_n| > 2, from z_0 = 0, or 0 if there is
 * none within the iterations. */
SPATE_API spate_status spate_mandelbrot_count(spate_mandelbrot *mandelbrot, uint32_t *counts,
                                              spate_memory memory, int width, int height,
                                              const spate_mandelbrot_params *params,
                                              spate_error *error);

/* Valid as long as the object. */
SPATE_API const spate_mandelbrot_report *
spate_mandelbrot_describe(const spate_mandelbrot *mandelbrot);

/* From any thread or a signal handler. While it is set, a frame in progress and any later one fail
 * promptly with SPATE_ERROR_CANCELLED. */
SPATE_API void spate_mandelbrot_cancel(spate_mandelbrot *mandelbrot, int cancelled);

/* A view's three numbers, which it owns. */
typedef struct spate_mandelbrot_place {
    char *re, *im, *span;
} spate_mandelbrot_place;

/* The view moved right and up by shares of its zoomed width, and then magnified, within limits. */
SPATE_API spate_status spate_mandelbrot_move(spate_mandelbrot_place *place,
                                             const spate_mandelbrot_params *params, double right,
                                             double up, double magnification, spate_error *error);
SPATE_API void spate_mandelbrot_place_clear(spate_mandelbrot_place *place);

#endif
