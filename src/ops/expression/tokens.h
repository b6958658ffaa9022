/* The words of an expression, and the message about its first mistake. */
#ifndef SPATE_OPS_EXPRESSION_TOKENS_H
#define SPATE_OPS_EXPRESSION_TOKENS_H

#include "core/error.h"

typedef enum spate_token_kind {
    SPATE_TOKEN_END,
    SPATE_TOKEN_NUMBER,
    SPATE_TOKEN_NAME,
    SPATE_TOKEN_SIGN, /* an operator, a bracket or a separator */
} spate_token_kind;

typedef struct spate_token {
    spate_token_kind kind;
    const char *start;
    int length;
    float value; /* of a number */
} spate_token;

/* After a mistake the next token is always the end, so a parser needs to check only once. */
typedef struct spate_tokens {
    const char *option, *text;
    spate_token next;
    spate_status status;
    spate_error *error;
} spate_tokens;

/* `option` names the text in messages. */
spate_tokens spate_tokens_of(const char *option, const char *text, spate_error *error);

spate_token spate_tokens_take(spate_tokens *tokens);

/* Each takes the next token if it has this text. The second fails if it does not. */
bool spate_tokens_accept(spate_tokens *tokens, const char *text);
void spate_tokens_expect(spate_tokens *tokens, const char *text);

void spate_tokens_fail(spate_tokens *tokens, const spate_token *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails because the next token is not what is `wanted`. */
void spate_tokens_refuse(spate_tokens *tokens, const char *wanted);

static inline bool spate_token_is(const spate_token *token, const char *text)
{
    return *token->start == *text && strncmp(token->start, text, (size_t)token->length) == 0 &&
           !text[token->length];
}

/* How many letters must be added, dropped, changed or swapped, ignoring case. */
int spate_token_distance(const spate_token *token, const char *name, int length);

#endif
