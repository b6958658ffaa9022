/* The build makes ops/list.h from <spate/ops.h>. */
#include "core/op.h"

#define OP(name) extern const spate_op spate_##name##_op;
#include "ops/list.h"
#undef OP

const spate_op *const *spate_private_ops(void)
{
    static const spate_op *const ops[] = {
#define OP(name) &spate_##name##_op,
#include "ops/list.h"
        NULL,
    };
    return ops;
}
