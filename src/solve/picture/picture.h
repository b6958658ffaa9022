/* What drawing any scene takes. */
#ifndef SPATE_SOLVE_PICTURE_PICTURE_H
#define SPATE_SOLVE_PICTURE_PICTURE_H

#include "pixel/image.h"
#include "solve/solver.h"

typedef struct spate_renderer {
    spate_colors ramp;
    void *colors; /* of that ramp, in the kernels' memory */
} spate_renderer;

/* Begins a call that writes `dst`, and gives the scene its picture, its colours, and the largest
 * box whose width is `aspect` times its height. If this succeeds, spate_solver_end() must follow.
 */
spate_status spate_renderer_begin(spate_renderer *self, spate_solver *solver,
                                  spate_render_plan *scene, const spate_image *dst, double aspect,
                                  spate_colors ramp, spate_error *error);

#endif
