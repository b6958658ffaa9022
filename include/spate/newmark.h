/* A structure's response to ground motion:
 * M u'' + C u' + K u = -M influence ground'', from rest, with C = a M + b K.
 *
 * By default it is a sum of modes, each integrated exactly. With substeps, beta or gamma of your
 * own it is stepped by Newmark's method, whose error depends on those. */
#ifndef SPATE_NEWMARK_H
#define SPATE_NEWMARK_H

#include <spate/sparse.h>

typedef struct spate_newmark_params {
    uint32_t struct_size;
    /* Steps between samples of the ground. Default: 0, modes; or with another beta or gamma,
     * enough for 200 in the longest period. */
    int substeps;
    /* The share of critical damping at the lowest natural frequency, and at three times it.
     * Default: 0.05. */
    double damping;
    /* a and b. If either is given it replaces `damping`, and the other is 0. Default: SPATE_AUTO.
     */
    double rayleigh_mass, rayleigh_stiffness;
    /* 2 beta >= gamma >= 1/2, which is stable at any step. Defaults: 1/4 and 1/2. */
    double beta, gamma;
    /* For spate_newmark_create() and spate_newmark_advance(). Default: none. */
    spate_cancel cancel;
} spate_newmark_params;

static inline spate_newmark_params spate_newmark_defaults(void)
{
    const spate_newmark_params params = {
        sizeof(params), 0, 0.05, SPATE_AUTO, SPATE_AUTO, 0.25, 0.5, {NULL, NULL},
    };
    return params;
}

/* Later versions may append fields. */
typedef struct spate_newmark_report {
    double period; /* the longest natural one, or 0 if no default needed it */
    int substeps;
    int64_t iterations; /* of CG, for the modes or in all the steps so far */
    double residual;    /* the largest of theirs */
    int modes;          /* or 0 if it steps */
    /* The largest displacement of any row so far, between samples too, and its time from the
     * start. */
    double peak, peak_time;
} spate_newmark_report;

/* Destroy it before its context. */
typedef struct spate_newmark spate_newmark;

/* The mass may be singular. `influence` has a double for each row, on the host; NULL is all ones.
 * `interval` is the time between samples of the ground, and `ground` is its first acceleration. */
SPATE_API spate_status spate_newmark_create(spate_newmark **newmark, spate_context *context,
                                            const spate_csr *mass, const spate_csr *stiffness,
                                            const double *influence, spate_type type,
                                            double interval, double ground,
                                            const spate_newmark_params *params, spate_error *error);
SPATE_API void spate_newmark_destroy(spate_newmark *newmark);

/* On to the next sample of the ground's acceleration, which varies linearly in between. */
SPATE_API spate_status spate_newmark_advance(spate_newmark *newmark, double ground,
                                             spate_error *error);

/* Copies out the motion relative to the ground. Any of the three may be NULL. */
SPATE_API spate_status spate_newmark_read(spate_newmark *newmark, void *displacement,
                                          void *velocity, void *acceleration, spate_error *error);

/* Valid as long as the object. */
SPATE_API const spate_newmark_report *spate_newmark_describe(const spate_newmark *newmark);

#endif
