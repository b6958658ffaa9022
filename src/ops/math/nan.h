/* Where an expression has no value, which a picture's samples cannot show. */
#ifndef SPATE_OPS_MATH_NAN_H
#define SPATE_OPS_MATH_NAN_H

#include <spate/math.h>

#include "core/op.h"

/* Makes a call of math whose output is white wherever a result is NaN, and otherwise black. */
SPATE_API spate_status spate_private_math_find_nan(const spate_call *call, spate_error *error);

/* False if no operation of the expression makes NaN from finite numbers. */
SPATE_API bool spate_private_math_may_give_nan(const spate_math_params *params);

#endif
