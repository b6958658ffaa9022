/* The reference orbit, and the shortcuts along it. */
#ifndef SPATE_MANDELBROT_ORBIT_H
#define SPATE_MANDELBROT_ORBIT_H

#include "ops/mandelbrot/place.h"
#include "ops/mandelbrot/plan.h"

#define SPATE_MAX_ORBIT (1 << 24)

/* Starts as zeros. */
typedef struct spate_orbit {
    spate_orbit_point *points; /* 0 to `length` */
    int length, capacity;
    mpfr_prec_t bits; /* or 0 while the numbers below are not initialised */
    mpfr_t re, im, x, y, xx, yy, spare;
    spate_scaled derivative; /* of the last point, by c */
    /* For Brent's search for a cycle, whose points are then copied. */
    mpfr_t seen_x, seen_y;
    int seen_at, period;
    bool has_escaped;
} spate_orbit;

void spate_orbit_clear(spate_orbit *self);

/* Keeps the orbit if it is in the view and has the bits, and otherwise starts one at the centre.
 * Gives the centre's place from the reference, in spans. */
void spate_orbit_aim(spate_orbit *self, const spate_mandelbrot_params *view, double *right,
                     double *up);

/* Computes as much as a view of this radius needs, and gives its last point. */
spate_status spate_orbit_extend(spate_orbit *self, int iterations, float log2_radius,
                                const int *stop, int *last, spate_error *error);

/* bilinear_approximation.c. Neither depends on the view. There are two BLAs for each block. */
void spate_bla_fill(spate_bla *blas, const spate_orbit *orbit);
void spate_quads_fill(void *plain, const spate_orbit *orbit, bool is_wide);

/* series.c. From a reference in host memory. Returns whether a longer orbit could extend the
 * series. */
bool spate_series_find(spate_series *series, const spate_reference *reference, bool is_wide);

#endif
