#include "ops/expression/interpreter.h"

/* Every leaf has a register of its own. Any other value gives its register up at its last use. */
void interpreter_start(interpreter *self, const spate_expression *expression, void *memory,
                       int length)
{
    const spate_instruction *instructions = expression->instructions;
    int last_use[SPATE_EXPR_MAX_INSTRUCTIONS] = {0};
    for (int i = 0; i < expression->count; i++)
        for (int k = 0; k < spate_opcode_describe(instructions[i].opcode)->operands; k++)
            last_use[instructions[i].operands[k]] = i;
    for (int i = 0; i < expression->result_count; i++)
        last_use[expression->results[i]] = expression->count;

    float *fresh = memory, *unused[SPATE_EXPR_MAX_INSTRUCTIONS];
    int unused_count = 0;
    self->expression = expression;
    for (int i = 0; i < expression->count; i++) {
        const spate_instruction *each = &instructions[i];
        const int operands = spate_opcode_describe(each->opcode)->operands;
        for (int k = 0; k < operands; k++) {
            const int operand = each->operands[k];
            if (last_use[operand] == i && instructions[operand].opcode < SPATE_EXPR_NUMBER) {
                unused[unused_count++] = self->values[operand];
                last_use[operand] = 0;
            }
        }
        const bool reuses = operands && unused_count;
        self->values[i] = reuses ? unused[--unused_count] : fresh;
        fresh += reuses ? 0 : length;
        for (int x = 0; each->opcode == SPATE_EXPR_NUMBER && x < length; x++)
            self->values[i][x] = expression->numbers[each->number];
    }
}

/* The result may replace an operand, so only the directive lets these vectorise. */
#define VECTOR_LOOP _Pragma("omp simd")
#define X(opcode, operands, name, function)                                                     \
    static void run_##function(float *out, const float *a, const float *b, const float *c,      \
                               ptrdiff_t count)                                                 \
    {                                                                                           \
        for (ptrdiff_t x = 0; x < count; x += INTERPRETER_STEP) {                               \
            VECTOR_LOOP                                                                         \
            for (ptrdiff_t i = 0; i < INTERPRETER_STEP; i++)                                    \
                out[x + i] = SPATE_EXPR_CALL(operands, function, a[x + i], b[x + i], c[x + i]); \
        }                                                                                       \
    }
SPATE_EXPR_FUNCTIONS(X)
#undef X

void interpreter_run(const interpreter *self, int count)
{
    static void (*const loops[])(float *, const float *, const float *, const float *,
                                 ptrdiff_t) = {
#define X(opcode, operands, name, function) run_##function,
        SPATE_EXPR_FUNCTIONS(X)
#undef X
    };
    float *const *values = self->values;
    for (int i = 0; i < self->expression->count; i++) {
        const spate_instruction *each = &self->expression->instructions[i];
        if (each->opcode < SPATE_EXPR_NUMBER)
            loops[each->opcode](values[i], values[each->operands[0]], values[each->operands[1]],
                                values[each->operands[2]], count);
    }
}
