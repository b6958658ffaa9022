/* The filters of this folder in a graph. Each gives the bytes of its kernels, for a frame that is
 * not interlaced and a radius of at most SPATE_MAX_STAGE_REACH. */
#ifndef SPATE_OPS_FILTERS_STAGES_H
#define SPATE_OPS_FILTERS_STAGES_H

#include "graph/picture.h"
#include "ops/filters/combine.h"
#include "ops/filters/convolve.h"
#include "ops/filters/extreme.h"

spate_graph_picture spate_stage_convolve(spate_graph *graph, const spate_graph_picture *in,
                                         spate_smoothing smoothing);

/* It hides and clears, whatever `extreme` says. */
spate_graph_picture spate_stage_extreme(spate_graph *graph, const spate_graph_picture *in,
                                        const spate_extreme *extreme);

/* Of three by three, with no alpha. */
spate_graph_picture spate_stage_median(spate_graph *graph, const spate_graph_picture *in);

spate_graph_picture spate_stage_subtract(spate_graph *graph, const spate_graph_picture *a,
                                         const spate_graph_picture *b);
spate_graph_picture spate_stage_sharpen(spate_graph *graph, const spate_graph_picture *a,
                                        const spate_graph_picture *b, float amount);

#endif
