/* The inside of a spate_mandelbrot. */
#ifndef SPATE_MANDELBROT_RENDERER_H
#define SPATE_MANDELBROT_RENDERER_H

#include "core/context.h"
#include "ops/mandelbrot/orbit.h"

enum {
    SPATE_PREVIEW_SAMPLES = 64 * 36,
};

/* In memory that the context gave, which a GPU can reach. */
typedef struct spate_mandelbrot_shared {
    int stop;
    float previews[3][SPATE_PREVIEW_SAMPLES];
    uint32_t cycle[SPATE_CYCLE_COLORS];
} spate_mandelbrot_shared;

struct spate_mandelbrot {
    spate_context *context;
    spate_mandelbrot_shared *shared;
    spate_buffer stop_seen, smooth;
    int launches, palette;

    /* The frame in hand. */
    spate_mandelbrot_params view;
    int width, height; /* in pixels */
    double log2_span;
    spate_mandelbrot_report report;

    spate_orbit orbit;
    double right, up; /* the view's centre from the reference, in spans */
    /* Made from the orbit, which had `tabled_length`, or 0 if they are stale. */
    void *plain[2];
    spate_bla *blas;
    int tabled_length;
    spate_buffer device_tables;
    spate_reference reference; /* in the kernels' memory */
    bool series_is_final;
};

/* reference.c. Points the plan at the orbit and its tables, and puts its grid in their terms. */
spate_status spate_mandelbrot_refer(spate_mandelbrot *self, spate_escape_plan *plan,
                                    spate_error *error);
void spate_mandelbrot_drop_tables(spate_mandelbrot *self);

/* escape.c. The first starts a frame, and chooses its precision. The second fills `results`, a
 * tight plane of counts or of smooth counts less `base`, with the view at its own size. */
void spate_mandelbrot_aim(spate_mandelbrot *self, int width, int height);
spate_status spate_mandelbrot_escape(spate_mandelbrot *self, spate_plane results, bool is_smooth,
                                     int base, spate_error *error);

/* preview.c. Settles the report's iterations and offsets, and finds the counts that the colours
 * should span. */
typedef struct spate_preview {
    float least, scale; /* the lowest smooth counts' mean, and the usual distance from it */
} spate_preview;

spate_status spate_mandelbrot_preview(spate_mandelbrot *self, spate_preview *preview,
                                      spate_error *error);

#endif
