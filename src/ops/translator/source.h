/* A C file that has been checked, and its translations. docs/kernel.md describes the language.
 *
 * There is no syntax tree. The parser finds what each name stands for and how marked loops use it,
 * and the translations are the file's own tokens with a few changes. Types are left to cc. */
#ifndef SPATE_OPS_TRANSLATOR_SOURCE_H
#define SPATE_OPS_TRANSLATOR_SOURCE_H

#include "ops/translator/loop.h"
#include "ops/translator/tokens.h"

enum {
    C_MAX_SYMBOLS = 2048,
    C_MAX_FUNCTIONS = 64,
    C_MAX_PARAMETERS = 32,
    C_MAX_LOOPS = 32,
    C_MAX_VARIABLES = 64, /* that one marked loop takes from outside it */
    C_MAX_RANK = 3,
    C_MAX_NAME = 32, /* bytes of a parameter's, with its zero */
};

typedef enum c_base {
    C_VOID,
    C_BOOL,
    C_SIGNED,
    C_UNSIGNED,
    C_REAL,
    C_STRUCT,
} c_base;

typedef struct c_type {
    c_base base;
    int size; /* of a number */
    bool is_const;
    c_span words;
} c_type;

typedef enum c_symbol_kind {
    C_VARIABLE,
    C_TYPE,
    C_CONSTANT, /* of an enum */
    C_FUNCTION,
    C_MEMBER, /* of a struct; it is in no scope */
} c_symbol_kind;

typedef struct c_symbol {
    c_symbol_kind kind;
    const c_token *name, *end; /* a prototype's parameter may have no name */
    c_type type;               /* of its elements, or of what it points to or returns */
    int pointers, rank;
    c_span sides[C_MAX_RANK];
    int length; /* from the initialiser, if the first side is empty */
    bool is_parameter, is_global;
    struct c_parameter *parameter; /* if it is one of kernel()'s */

    /* Of a function. */
    int number, parameter_count;
    uint32_t written_parameters; /* a bit for each that points to what is not const */

    /* The parser's own. */
    struct c_symbol *previous; /* in scope */
    bool is_unset;             /* as a private variable is, before and after its loop */
    bool is_side;              /* an array's size depends on it */
    const c_token *body;       /* of the `for` that declares it, or NULL */
} c_symbol;

typedef enum c_role {
    C_VALUE,
    C_WIDTH,
    C_HEIGHT,
    C_TIME,
    C_ARRAY,
    C_RESULT,
} c_role;

typedef struct c_parameter {
    char name[C_MAX_NAME];
    c_role role;
    const c_symbol *symbol;
    double initial; /* of a value, or NaN */
    /* Of an array. */
    int slot;
    bool is_used;
    bool is_filled; /* every element is written before any is read, so it need not be cleared */
} c_parameter;

/* for (counter = first; counter < end; counter += step), or the like. */
typedef struct c_range {
    c_symbol *counter;
    c_span first, end, step; /* the last is empty for 1 */
    bool is_inclusive, is_falling, subtracts;
} c_range;

typedef enum c_sharing {
    C_SHARED,
    C_PRIVATE,
    C_COUNTER,
    C_SUM,
    C_MIN,
    C_MAX,
} c_sharing;

typedef struct c_variable {
    c_symbol *symbol;
    c_sharing sharing;
} c_variable;

typedef struct c_loop {
    c_span whole, body;
    int depth; /* of the loops that it collapses */
    c_range ranges[SPATE_LOOP_AXES];
    int variable_count, reduction_count;
    c_variable variables[C_MAX_VARIABLES];
} c_loop;

typedef struct c_source {
    c_file file;
    c_symbol symbols[C_MAX_SYMBOLS];
    int symbol_count;

    c_span entry; /* the definition of kernel() */
    const c_token *entry_name;
    c_parameter parameters[C_MAX_PARAMETERS];
    int parameter_count, array_count;
    const c_parameter *in, *out;
    c_loop loops[C_MAX_LOOPS];
    int loop_count;
} c_source;

/* Whether it is one of kernel()'s arrays. */
static inline bool c_is_array_parameter(const c_symbol *symbol)
{
    return symbol->parameter && symbol->rank;
}

static inline bool c_is_reduction(const c_variable *variable)
{
    return variable->sharing >= C_SUM;
}

/* Whether the loop's argument holds a copy of it. A least or greatest value starts from that. */
static inline bool c_is_copied(const c_variable *variable)
{
    return variable->sharing >= C_MIN ||
           (variable->sharing == C_SHARED && !c_is_array_parameter(variable->symbol));
}

/* The source starts as zeros. The name and the text must last as long as it does. */
spate_status c_parse(c_source *source, const char *name, const char *text, size_t size,
                     spate_error *error);

/* Gives each of kernel()'s parameters its value from a list such as "gain=1.5;radius=2", which may
 * be NULL, or else from the file. */
spate_status c_take_values(const c_source *source, const char *list,
                           double values[C_MAX_PARAMETERS], spate_error *error);

/* The sides of one of kernel()'s arrays, with 1 for those that it lacks. */
spate_status c_array_sides(const c_source *source, const c_parameter *array, const double *values,
                           int sides[C_MAX_RANK], spate_error *error);

/* Each is from malloc(), or NULL. The first defines spate_entry() of host.h, and the second has a
 * kernel called loop_N for each marked loop, from 0. */
char *c_write_host(const c_source *source);
char *c_write_cuda(const c_source *source);

/* Gives the first error in a compiler's messages about either, in terms of the user's file. */
spate_status c_explain(const c_source *source, const char *log, spate_error *error);

#endif
