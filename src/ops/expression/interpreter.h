/* Evaluates an expression for a run of pixels, in a file of CPU kernels. Each instruction is one
 * vector loop over values that stay in the first-level cache. */
#ifndef SPATE_OPS_EXPRESSION_INTERPRETER_H
#define SPATE_OPS_EXPRESSION_INTERPRETER_H

#include "core/kernels.h"
#include "ops/expression/expression.h"

enum {
    INTERPRETER_STEP = 32, /* pixels in a turn of a loop */
};

typedef struct interpreter {
    const spate_expression *expression;
    /* Of each instruction. The caller fills those of coordinates and reads, or points them at its
     * own memory, which is read up to the end of a whole step. */
    float *values[SPATE_EXPR_MAX_INSTRUCTIONS];
} interpreter;

/* Each instruction set has its own. */
#define interpreter_start SPATE_KERNELS(interpreter_start)
#define interpreter_run SPATE_KERNELS(interpreter_run)

/* For runs of up to `length`, which is a multiple of the step. Little of it is used. */
static inline size_t interpreter_size(const spate_expression *expression, int length)
{
    return sizeof(float) * (size_t)expression->count * (size_t)length;
}

void interpreter_start(interpreter *self, const spate_expression *expression, void *memory,
                       int length);

/* Afterwards only the values of leaves and of results are meaningful. */
void interpreter_run(const interpreter *self, int count);

static inline const float *interpreter_result(const interpreter *self, int number)
{
    return self->values[self->expression->results[number]];
}

#endif
