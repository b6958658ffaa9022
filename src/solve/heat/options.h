#ifndef SPATE_SOLVE_HEAT_OPTIONS_H
#define SPATE_SOLVE_HEAT_OPTIONS_H

#include <spate/chain.h>
#include <spate/plate.h>

#include "ops/colormap/options.h"

#define SPATE_CHAIN_MAX_PARTICLES 100000000 /* in all the replicas */
#define SPATE_CHAIN_MAX_STEPS 1e15

extern const spate_schema spate_chain_schema, spate_plate_schema;

/* Replaces each automatic setting with its value. */
void spate_chain_resolve(spate_chain_params *params);
bool spate_chain_is_coarse(const spate_chain_params *resolved);

/* The element adds its own to these. */
#define SPATE_PLATE_EDGE(side)                                                                    \
    {                                                                                             \
        "t-" #side, "The temperature of the " #side " edge, where white is 1; auto insulates it", \
            SPATE_NUMBER(spate_plate_params, t_##side, -1e15, 1e15)                               \
    }
#define SPATE_PLATE_OPTIONS                                                           \
    {"colors", "The colour ramp; auto is magma",                                      \
     SPATE_CHOICE(spate_plate_params, colors, spate_color_names)},                    \
        {"diffusivity", "In square pixels a second, where the conductivity is white", \
         SPATE_NUMBER(spate_plate_params, diffusivity, 1e-15, 1e15)},                 \
        SPATE_PLATE_EDGE(left), SPATE_PLATE_EDGE(right), SPATE_PLATE_EDGE(top),       \
        SPATE_PLATE_EDGE(bottom)

#endif
