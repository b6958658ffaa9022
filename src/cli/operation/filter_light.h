/* Blur, morph, convert and warp for a result that keeps light past white. They run on each channel
 * of linear light as an array. */
#ifndef SPATE_CLI_OPERATION_FILTER_LIGHT_H
#define SPATE_CLI_OPERATION_FILTER_LIGHT_H

#include "cli/media/light.h"
#include "cli/operation/operand.h"

/* Sets what `options->needs` says about light past white. */
void describe_light(flags *options, const spate_op *op, const void *params);

/* Allocates the result. It is for a source of which task_filters_light() is true. */
gboolean filter_light(task *job, const spate_op *op, const void *params, const operand *source,
                      light_picture *result, GError **error);

#endif
