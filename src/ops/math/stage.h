/* An expression as part of a compiled kernel. */
#ifndef SPATE_OPS_MATH_STAGE_H
#define SPATE_OPS_MATH_STAGE_H

#include "core/op.h"
#include "graph/picture.h"
#include "ops/math/math.h"

/* `in` has a picture for each input that it reads. */
void spate_math_stage(spate_graph *graph, const spate_call *call,
                      const spate_expression *expression, const spate_graph_picture *in,
                      spate_graph_picture *out);

/* Within a call: queues a kernel of the expression alone, and sets *has_run, if it can have one. */
spate_status spate_math_run_compiled(const spate_call *call, const spate_expression *expression,
                                     const spate_image *const inputs[SPATE_MATH_INPUTS],
                                     bool *has_run, spate_error *error);

#endif
