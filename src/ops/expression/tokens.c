#include "ops/expression/tokens.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "ops/expression/expression.h"

/* Those of <ctype.h>, and strtod(), follow the application's locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_';
}

static const char *scan_number(const char *at, float *value)
{
    double digits = 0;
    int exponent = 0;
    for (bool is_fraction = false; is_digit(*at) || (*at == '.' && !is_fraction); at++) {
        if (*at == '.') {
            is_fraction = true;
        } else if (digits < 1e18) {
            digits = 10 * digits + (*at - '0');
            exponent -= is_fraction;
        } else {
            exponent += !is_fraction;
        }
    }
    if ((*at | 32) == 'e' && is_digit(at[1 + (at[1] == '+' || at[1] == '-')])) {
        const int sign = at[1] == '-' ? -1 : 1;
        int power = 0;
        for (at += 1 + !is_digit(at[1]); is_digit(*at); at++)
            power = spate_min(10 * power + (*at - '0'), 99999);
        exponent += sign * power;
    }
    *value = (float)(exponent < 0 || !digits ? digits / pow(10, abs(exponent))
                                             : digits * pow(10, exponent));
    return at;
}

static int sign_length(const char *at)
{
    const bool is_pair = strchr("<>=!", *at) ? at[1] == '=' : strchr("&|*", *at) && at[1] == *at;
    return is_pair ? 2 : strchr("+-*/%^<>=!?:,;()[]", *at) != NULL;
}

static void scan(spate_tokens *tokens, const char *at)
{
    spate_token *token = &tokens->next;
    while (*at == ' ' || (*at >= '\t' && *at <= '\r'))
        at++;
    *token = (spate_token){SPATE_TOKEN_END, at};
    if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        token->kind = SPATE_TOKEN_NUMBER;
        token->length = (int)(scan_number(at, &token->value) - at);
        if (isinf(token->value))
            spate_tokens_fail(tokens, token, "this number is too large for a float");
    } else if (is_letter(*at)) {
        token->kind = SPATE_TOKEN_NAME;
        while (is_letter(at[token->length]) || is_digit(at[token->length]))
            token->length++;
        if (token->length > SPATE_EXPR_MAX_NAME)
            spate_tokens_fail(tokens, token, "a name may have %d letters at most",
                              SPATE_EXPR_MAX_NAME);
    } else if (*at && (token->length = sign_length(at))) {
        token->kind = SPATE_TOKEN_SIGN;
    } else if (*at == '&' || *at == '|') {
        spate_tokens_fail(tokens, token, "'%c' is not an operator; did you mean '%c%c'?", *at, *at,
                          *at);
    } else if (*at > ' ' && *at <= '~') {
        spate_tokens_fail(tokens, token, "'%c' has no meaning here", *at);
    } else if (*at) {
        spate_tokens_fail(tokens, token, "this character is not plain ASCII, so type it again");
    }
}

spate_tokens spate_tokens_of(const char *option, const char *text, spate_error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    text += strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    spate_tokens tokens = {option, text, {SPATE_TOKEN_END, ""}, SPATE_OK, error};
    if (strnlen(text, SPATE_EXPR_MAX_LENGTH + 1) > SPATE_EXPR_MAX_LENGTH)
        tokens.status =
            SPATE_FAIL(error, SPATE_ERROR_ARGUMENT, "%s is longer than the limit of %d characters",
                       option, SPATE_EXPR_MAX_LENGTH);
    else
        scan(&tokens, text);
    return tokens;
}

spate_token spate_tokens_take(spate_tokens *tokens)
{
    const spate_token token = tokens->next;
    scan(tokens, token.start + token.length);
    return token;
}

bool spate_tokens_accept(spate_tokens *tokens, const char *text)
{
    if (!spate_token_is(&tokens->next, text))
        return false;
    spate_tokens_take(tokens);
    return true;
}

void spate_tokens_expect(spate_tokens *tokens, const char *text)
{
    if (spate_tokens_accept(tokens, text))
        return;
    char quoted[8];
    snprintf(quoted, sizeof(quoted), "'%s'", text);
    spate_tokens_refuse(tokens, quoted);
}

void spate_tokens_fail(spate_tokens *tokens, const spate_token *at, const char *format, ...)
{
    if (tokens->status != SPATE_OK)
        return;
    char cause[256], line[32] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);

    int lines = 1, column = 1;
    for (const char *each = tokens->text; each < at->start; each++) {
        lines += *each == '\n';
        column = *each == '\n' ? 1 : column + 1;
    }
    if (lines > 1)
        snprintf(line, sizeof(line), "line %d, ", lines);
    tokens->status = SPATE_FAIL(tokens->error, SPATE_ERROR_ARGUMENT, "%s, %scolumn %d: %s",
                                tokens->option, line, column, cause);
    tokens->next = (spate_token){SPATE_TOKEN_END, ""};
}

void spate_tokens_refuse(spate_tokens *tokens, const char *wanted)
{
    const spate_token *found = &tokens->next;
    if (found->kind == SPATE_TOKEN_END)
        spate_tokens_fail(tokens, found, "expected %s, but the text ends", wanted);
    else
        spate_tokens_fail(tokens, found, "expected %s, not '%.*s'", wanted,
                          spate_min(found->length, SPATE_EXPR_MAX_NAME), found->start);
}

int spate_token_distance(const spate_token *token, const char *name, int length)
{
    const char *word = token->start;
    int edits[SPATE_EXPR_MAX_NAME + 1]
             [SPATE_EXPR_MAX_NAME + 1]; /* between the first i and the first j letters */
    for (int i = 0; i <= token->length; i++) {
        for (int j = 0; j <= length; j++) {
            if (!i || !j) {
                edits[i][j] = i + j;
                continue;
            }
            int least = spate_min(edits[i - 1][j], edits[i][j - 1]) + 1;
            least =
                spate_min(least, edits[i - 1][j - 1] + ((word[i - 1] | 32) != (name[j - 1] | 32)));
            if (i > 1 && j > 1 && word[i - 1] == name[j - 2] && word[i - 2] == name[j - 1])
                least = spate_min(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[token->length][length];
}
