/* The kernels between a blend's pictures and its Poisson problem. */
#ifndef SPATE_SOLVE_BLEND_TABLE_H
#define SPATE_SOLVE_BLEND_TABLE_H

#include "pixel/color.h"
#include "solve/solver.h"

/* The part of the target that a blend can change or read, and its arrays. */
typedef struct spate_blend_plan {
    spate_window window;
    int source_x, source_y; /* the source's pixel at the window's corner */
    bool is_mixed;
    bool covers_all;   /* then the result takes the target's mean */
    spate_rgb *source; /* NaN where there is none */
    uint8_t *mask;
    double *f[3], *u[3];
    double *totals; /* of the target's channels */
} spate_blend_plan;

typedef struct spate_blend_kernels {
    void (*read_source)(spate_solver *solver, const spate_blend_plan *plan,
                        const spate_color_view *source, const spate_color_view *mask,
                        double *cloned);
    void (*read_target)(spate_solver *solver, const spate_blend_plan *plan,
                        const spate_color_view *target, int channel);
    void (*write_channel)(spate_solver *solver, const spate_blend_plan *plan,
                          const spate_color_view *dst, int channel);
} spate_blend_kernels;

SPATE_DECLARE_KERNELS(blend, spate_blend_kernels);

#endif
