/* What happens around every operation's kernels. */
#ifndef SPATE_OPS_RUN_H
#define SPATE_OPS_RUN_H

#include "core/context.h"
#include "core/op.h"
#include "pixel/array.h"
#include "pixel/format.h"

/* Imports the parameters, checks the call, makes its memory reachable and runs the operation. */
spate_status spate_op_run(const spate_op *op, const spate_call *call, spate_error *error);

/* Only checks the views, for a call whose parameters have been imported. */
spate_status spate_op_check(const spate_op *op, const spate_call *call, spate_error *error);

/* spate_op_run() for an operation from one picture to another. */
spate_status spate_op_filter(const spate_op *op, spate_context *context, spate_history *history,
                             const spate_image *src, const spate_image *dst, const void *params,
                             void *report, spate_error *error);

/* And from one array to another, whose only mark of no data is NaN. */
spate_status spate_op_filter_array(const spate_op *op, spate_context *context,
                                   const spate_array *src, const spate_array *dst,
                                   const void *params, void *report, spate_error *error);

/* The output that suits the first input, with no memory: its size, and the format or type that
 * loses least. */
spate_view spate_op_output(const spate_op *op, const spate_view *first, const void *params);

/* Fills in the sides of `wanted` that are 0, keeping the shape of a picture whose pixels have this
 * aspect. With neither, it is the picture's size. A side that is filled in is even where the
 * format halves its chroma, as encoders need. */
spate_size spate_size_like(spate_size wanted, spate_size picture, double aspect,
                           const spate_view *out);

/* For the run() of an operation whose kernels are SPATE_POINT_KERNELS(). */
spate_status spate_op_run_point(const spate_call *call, const void *plan, spate_error *error);

#endif
