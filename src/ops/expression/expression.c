#include "ops/expression/expression.h"

#include <stdlib.h>

const spate_opcode_info *spate_opcode_describe(spate_opcode opcode)
{
    static const spate_opcode_info opcodes[SPATE_EXPR_READ + 1] = {
#define X(opcode, operands, name, function) {operands, name, "spate_expr_" #function},
        SPATE_EXPR_FUNCTIONS(X)
#undef X
    };
    return &opcodes[opcode];
}

int spate_expression_reach(const spate_expression *expression)
{
    int reach = 0;
    for (int i = 0; i < expression->count; i++) {
        const spate_instruction *each = &expression->instructions[i];
        if (each->opcode == SPATE_EXPR_READ)
            reach = spate_max(reach, spate_max(abs(each->read.dx), abs(each->read.dy)));
    }
    return reach;
}

uint32_t spate_expression_inputs(const spate_expression *expression)
{
    uint32_t inputs = 0;
    for (int i = 0; i < expression->count; i++)
        if (expression->instructions[i].opcode == SPATE_EXPR_READ)
            inputs |= 1u << expression->instructions[i].read.input;
    return inputs;
}
