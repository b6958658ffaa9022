/* The text of a C file, and its tokens after preprocessing. Compilers are given those tokens and
 * never the text, so they see nothing that the parser has not. */
#ifndef SPATE_OPS_TRANSLATOR_TOKENS_H
#define SPATE_OPS_TRANSLATOR_TOKENS_H

#include "core/error.h"

enum {
    C_MAX_TEXT = 1 << 16,   /* bytes */
    C_MAX_TOKENS = 1 << 15, /* with macros expanded */
    C_MAX_NESTING = 100,
};

typedef enum c_token_kind {
    C_END,
    C_NAME,
    C_NUMBER, /* or a character */
    C_STRING,
    C_SIGN,
    C_PRAGMA, /* the # of one of OpenMP's, whose words follow */
    C_PRAGMA_END,
    C_VALUES, /* what follows #pragma spate values */
} c_token_kind;

/* How a token is written in CUDA. */
typedef enum c_edit {
    C_KEEP,
    C_DROP,
    C_FROM_LIBRARY,    /* it names a constant or a function of a standard header */
    C_ON_DEVICE,       /* it begins a function or a constant of the file */
    C_ARRAY_PARAMETER, /* it begins the declaration of its symbol */
    C_ELEMENT,         /* it is the first or last bracket that makes array[y][x] into array(y, x) */
    C_BETWEEN,         /* the second; the third is dropped */
} c_edit;

typedef struct c_token {
    const char *text;
    int length, line, column;
    c_token_kind kind;
    bool starts_line;
    /* The parser sets these. */
    c_edit edit;
    const struct c_symbol *symbol; /* that it names */
} c_token;

typedef struct c_span {
    const c_token *first, *end;
} c_span;

typedef struct c_file {
    const char *name, *text; /* the text ends with a zero */
    spate_error error;       /* the first */
    uint32_t headers;        /* a bit for each of c_headers that it includes */
    int count;
    c_token tokens[C_MAX_TOKENS + 1];
} c_file;

/* The only ones that may be included, and then NULL. */
extern const char *const c_headers[];

/* For "%.*s". */
#define C_TEXT(token) spate_min((token)->length, 64), (token)->text

static inline bool c_is(const c_token *token, const char *text)
{
    return token->kind != C_VALUES && strncmp(token->text, text, (size_t)token->length) == 0 &&
           token->length && !text[token->length];
}

static inline bool c_is_same(const c_token *a, const c_token *b)
{
    return a->length == b->length && memcmp(a->text, b->text, (size_t)a->length) == 0;
}

/* `words` are separated by spaces. */
bool c_is_among(const c_token *token, const char *words);

/* Whether they have the same text and name the same things. */
bool c_spans_match(c_span a, c_span b);

static inline bool c_has_failed(const c_file *file)
{
    return file->error.status != SPATE_OK;
}

/* Describes a mistake as a compiler does, with its line of text. A column of 0 is left out. */
void c_describe(const c_file *file, int line, int column, const char *message, spate_error *error);

/* Records the file's error, unless it has one. */
void c_fail(c_file *file, const c_token *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The tokens of the text as it stands, up to C_END. There must be room for one more than it has
 * bytes. */
void c_scan(c_file *file, c_token *tokens);

/* Fills in the file's tokens, which end with C_END. */
void c_preprocess(c_file *file);

#endif
