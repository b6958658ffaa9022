/* Evaluates an expression for a run of pixels, in a file of CPU kernels. Each instruction is one
 * vector loop over values that stay in the first-level cache. */
#ifndef SPATE_OPS_EXPRESSION_INTERPRETER_H
#define SPATE_OPS_EXPRESSION_INTERPRETER_H

#include "core/kernels.h"
#include "ops/expression/expression.h"

enum {
    INTERPRETER_RUN = 256, /* the most pixels at a time */
};

typedef float interpreter_register[INTERPRETER_RUN];

typedef struct interpreter {
    const spate_expression *expression;
    /* Of each instruction. The caller fills those of coordinates and reads, or points them at its
     * own memory, which must have room to the next multiple of 8. */
    float *values[SPATE_EXPR_MAX_INSTRUCTIONS];
} interpreter;

/* Each instruction set has its own. */
#define interpreter_start SPATE_KERNELS(interpreter_start)
#define interpreter_run SPATE_KERNELS(interpreter_run)

/* There must be a register for each instruction, though few are used. */
void interpreter_start(interpreter *self, const spate_expression *expression,
                       interpreter_register *registers);

/* Afterwards only the values of leaves and of results are meaningful. */
void interpreter_run(const interpreter *self, int count);

static inline const float *interpreter_result(const interpreter *self, int number)
{
    return self->values[self->expression->results[number]];
}

#endif
