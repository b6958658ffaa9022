/* A parsed expression: a list of instructions, each of which uses only earlier ones. docs/math.md
 * describes the language. */
#ifndef SPATE_OPS_EXPRESSION_EXPRESSION_H
#define SPATE_OPS_EXPRESSION_EXPRESSION_H

#include "core/error.h"
#include "ops/expression/functions.h"

enum {
    SPATE_EXPR_MAX_LENGTH = 4096, /* bytes, of the text and of its named values */
    SPATE_EXPR_MAX_NESTING = 32,
    SPATE_EXPR_MAX_INSTRUCTIONS = 256,
    SPATE_EXPR_MAX_NUMBERS = 128,
    SPATE_EXPR_MAX_NAME = 32,  /* letters */
    SPATE_EXPR_MAX_NAMES = 64, /* that the user defines */
    SPATE_EXPR_MAX_SYMBOLS = 48,
    SPATE_EXPR_MAX_REACH = 64, /* pixels to a neighbour */
};

typedef enum spate_opcode {
#define X(opcode, operands, name, function) SPATE_EXPR_##opcode,
    SPATE_EXPR_FUNCTIONS(X)
#undef X
    /* The leaves, which have no operands. */
    SPATE_EXPR_NUMBER,
    SPATE_EXPR_X, /* the column and the row in the frame, from 0 */
    SPATE_EXPR_Y,
    SPATE_EXPR_READ,
} spate_opcode;

/* Of the pixel at x + dx, y + dy, or the nearest one in the frame. */
typedef struct spate_read {
    uint8_t input, channel; /* red, green, blue or alpha; of an array, 0 */
    int8_t dx, dy;
} spate_read;

/* What it does not use is 0. */
typedef struct spate_instruction {
    uint8_t opcode;
    union {
        spate_read read;
        uint8_t operands[3];
        uint8_t number; /* its place among the numbers */
    };
} spate_instruction;

/* Every instruction is needed, and no two are alike. What is the same at every pixel is already
 * worked out, as one of the numbers. Nothing before those depends on a named value, the time or the
 * frame's size, and unused bytes are 0, so it can be hashed. */
typedef struct spate_expression {
    int count, result_count;
    uint8_t results[4];
    spate_instruction instructions[SPATE_EXPR_MAX_INSTRUCTIONS];
    int number_count;
    float numbers[SPATE_EXPR_MAX_NUMBERS];
    bool has_time; /* the text names a symbol that is the time */
} spate_expression;

/* As the channel of a symbol: BT.709's weighted sum of the first three. */
#define SPATE_EXPR_LUMA 4

/* A name that the caller gives the language: a leaf with its read or its value. */
typedef struct spate_symbol {
    const char *name;
    spate_opcode opcode;
    uint8_t input, channel;
    float value;
    bool is_time;
} spate_symbol;

typedef struct spate_language {
    const spate_symbol *symbols; /* ends with a NULL name */
    int reach;                   /* the farthest neighbour that may be read */
    /* There may be four results, and not only one. Three get the first input's alpha. */
    bool has_color;
} spate_language;

/* `values` is a list such as "gain=1.5;floor=0.1", or NULL. A message calls the two expr and
 * values, and gives the column of the mistake. */
SPATE_EXTERN spate_status spate_expression_parse(spate_expression *expression, const char *text,
                                                 const char *values, const spate_language *language,
                                                 spate_error *error);

typedef struct spate_opcode_info {
    int operands;
    const char *name, *function; /* in an expression, and in C */
} spate_opcode_info;

/* A leaf has no operands and no names. */
SPATE_EXTERN const spate_opcode_info *spate_opcode_describe(spate_opcode opcode);

/* How many pixels away it reads, along either axis. */
SPATE_EXTERN int spate_expression_reach(const spate_expression *expression);

/* A bit for each input that it reads. */
SPATE_EXTERN uint32_t spate_expression_inputs(const spate_expression *expression);

/* For any opcode but a leaf's. */
SPATE_INLINE float spate_opcode_apply(int opcode, float a, float b, float c)
{
    switch (opcode) {
#define X(opcode, operands, name, function) \
    case SPATE_EXPR_##opcode:               \
        return SPATE_EXPR_CALL(operands, function, a, b, c);
        SPATE_EXPR_FUNCTIONS(X)
#undef X
    default:
        return NAN;
    }
}

/* The value of a number or an operation, from those of the instructions before it. */
SPATE_INLINE float spate_expression_step(const spate_expression *expression, int index,
                                         const float *values)
{
    const spate_instruction each = expression->instructions[index];
    return each.opcode == SPATE_EXPR_NUMBER
               ? expression->numbers[each.number]
               : spate_opcode_apply(each.opcode, values[each.operands[0]], values[each.operands[1]],
                                    values[each.operands[2]]);
}

#endif
