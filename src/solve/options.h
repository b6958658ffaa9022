#ifndef SPATE_SOLVE_OPTIONS_H
#define SPATE_SOLVE_OPTIONS_H

#include <spate/solve.h>

#include "core/options.h"

extern const spate_schema spate_blend_schema, spate_convergence_schema, spate_newmark_schema,
    spate_poisson_schema;

/* The element adds its files to these. */
#define SPATE_BLEND_OPTIONS                                                    \
    {"x", "The target's column under the source's left edge",                  \
     SPATE_INT(spate_blend_params, x, -SPATE_MAX_SIDE, SPATE_MAX_SIDE)},       \
        {"y", "The target's row under the source's top edge",                  \
         SPATE_INT(spate_blend_params, y, -SPATE_MAX_SIDE, SPATE_MAX_SIDE)},   \
    {                                                                          \
        "mixed", "Keep the target's gradients wherever they are the stronger", \
            SPATE_SWITCH(spate_blend_params, mixed)                            \
    }

#endif
