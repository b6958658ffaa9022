/* What the parts of the parser share. After a mistake every token is C_END, so each part returns.
 */
#ifndef SPATE_OPS_TRANSLATOR_PARSER_H
#define SPATE_OPS_TRANSLATOR_PARSER_H

#include "ops/translator/source.h"

enum {
    C_MAX_ACCESSES = 4096, /* in one marked loop */
};

/* One use of a variable in a marked loop. */
typedef struct c_access {
    const c_token *at;
    c_symbol *symbol;
    int subscript_count;
    c_span subscripts[C_MAX_RANK];
    bool is_written;
    bool escapes;   /* its address goes where it could be written through */
    bool is_update; /* it is in a statement that a reduction allows */
    uint32_t fills; /* a bit for each channel of which it sets every element */
} c_access;

/* What an expression is, as far as the checks need to know. */
typedef struct c_value {
    c_symbol *symbol; /* the variable that it is, is part of or is the address of; or NULL */
    c_access *access; /* of that, in a marked loop */
    bool is_constant;
} c_value;

/* A loop from 0 by ones, around the statement that is being read. */
typedef struct c_sweep {
    c_range range;
    const struct c_sweep *outer;
} c_sweep;

typedef struct c_parser {
    c_source *source;
    c_token *next;
    int depth;
    c_symbol *scope; /* the latest that is visible */

    const c_token *block; /* the brace of the innermost */
    c_symbol *function;   /* that is being read */
    bool is_in_entry, may_have_returned;
    int function_count;
    uint64_t defined, calls[C_MAX_FUNCTIONS]; /* a bit for each function */
    const c_sweep *sweep;
    int conditions; /* around the statement, with the loops that are no sweeps */

    c_loop *loop;                /* the marked one that is being read, or NULL */
    const c_symbol *first_local; /* of that */
    int breakable;               /* statements within it */
    bool may_skip;               /* some turns of it, or of a loop within it */
    int access_count;
    c_access accesses[C_MAX_ACCESSES];
} c_parser;

#define C_FAIL(parser, ...)                        \
    (c_fail(&(parser)->source->file, __VA_ARGS__), \
     (void)((parser)->next = (parser)->source->file.tokens + (parser)->source->file.count))

/* parser.c */

c_token *c_take(c_parser *self);
bool c_accept(c_parser *self, const char *text);
void c_expect(c_parser *self, const char *text);
void c_fail_expected(c_parser *self, const char *wanted);
/* False at the end of the file, or if this comes next, which it then takes. */
bool c_goes_on_until(c_parser *self, const char *text);
/* Around anything that may hold another of its kind. The first returns false if that is too deep.
 */
bool c_enter(c_parser *self);
void c_leave(c_parser *self);
c_symbol *c_find(const c_parser *self, const c_token *name);
/* Puts a copy in scope. */
c_symbol *c_declare(c_parser *self, const c_symbol *symbol);

/* declarations.c */

bool c_starts_declaration(const c_parser *self, const c_token *token);
void c_declaration(c_parser *self);
/* Specifiers and one declarator, which may have no name. */
c_symbol c_declared(c_parser *self);
c_symbol c_type_name(c_parser *self);
/* Returns the number of its items, if it has braces. `target` may be NULL. */
int c_initializer(c_parser *self, const c_symbol *target);

/* expressions.c */

c_value c_expression(c_parser *self);
c_value c_assignment(c_parser *self);
/* One with no comparison outside parentheses. */
c_value c_bound(c_parser *self);

/* statements.c */

void c_statement(c_parser *self);
void c_block(c_parser *self);

/* loops.c */

void c_marked_loop(c_parser *self);
/* Whether the tokens from here are `(int i = 0; i < end; i++)`, which must have been parsed. */
bool c_match_sweep(const c_parser *self, c_span head, c_range *range);

/* sharing.c */

/* The loop's entry for a variable from outside it, which is added if it is new. */
c_variable *c_share(c_parser *self, c_symbol *symbol, const c_token *at);
c_value c_note_use(c_parser *self, c_symbol *symbol, const c_token *at);
void c_note_write(c_parser *self, c_value target, const c_token *at);
/* After an expression statement or an `if`, whose accesses start with this one. */
void c_note_statement(c_parser *self, c_span statement, int first_access);
/* Refuses a loop whose iterations depend on each other, as far as that can be told. */
void c_check_sharing(c_parser *self, bool trusts_arrays);

/* entry.c */

/* The parameters of kernel() are the symbols from this one on. */
void c_take_parameters(c_parser *self, c_symbol *first);
/* Once the file is read. */
void c_take_initial_values(c_parser *self);

#define C_COUNTING_ADVICE                                                                       \
    "to count into an array, give kernel() a parameter such as `int rows[height][256]`, count " \
    "each row into its own, and add the rows in a second marked loop"

#endif
