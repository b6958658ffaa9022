#include "ops/translator/tokens.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_NAME_SHOWN = 150,
    LONGEST_LINE_SHOWN = 110,
};

bool c_is_among(const c_token *token, const char *words)
{
    while (*words) {
        const size_t length = strcspn(words, " ");
        if (length == (size_t)token->length && memcmp(words, token->text, length) == 0)
            return token->kind != C_VALUES;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool c_spans_match(c_span a, c_span b)
{
    if (a.end - a.first != b.end - b.first)
        return false;
    for (; a.first < a.end; a.first++, b.first++)
        if (!c_is_same(a.first, b.first) || a.first->symbol != b.first->symbol)
            return false;
    return true;
}

/* The length of the line break that is here, or 0. */
static int line_break(const char *at)
{
    return at[0] == '\r' ? 1 + (at[1] == '\n') : at[0] == '\n';
}

void c_describe(const c_file *file, int line, int column, const char *message, spate_error *error)
{
    const char *text = file->text;
    for (int i = 1; i < line && *text; i++) {
        text += strcspn(text, "\r\n");
        text += line_break(text);
    }
    text += strspn(text, " \t");
    char place[16] = "";
    if (column)
        snprintf(place, sizeof(place), ":%d", column);
    const int excess = spate_max((int)strlen(file->name) - LONGEST_NAME_SHOWN, 0);
    const int length = spate_min((int)strcspn(text, "\r\n"), LONGEST_LINE_SHOWN);
    spate_error_set(error, SPATE_ERROR_READ, "%s%s:%d%s: %s%s%.*s", excess ? "..." : "",
                    file->name + excess, line, place, message, length ? "\n    " : "", length,
                    text);
}

void c_fail(c_file *file, const c_token *at, const char *format, ...)
{
    if (c_has_failed(file))
        return;
    char message[sizeof(file->error.message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    c_describe(file, at->line, at->column, message, &file->error);
}

/* Those of <ctype.h> follow the application's locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_in_name(char c)
{
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || is_digit(c);
}

typedef struct scanner {
    const char *at, *line_start;
    int line;
} scanner;

static bool skip_line_break(scanner *self, int after)
{
    const int length = line_break(self->at + after);
    if (length) {
        self->line_start = self->at += after + length;
        self->line++;
    }
    return length;
}

static bool skip_splice(scanner *self)
{
    return *self->at == '\\' && skip_line_break(self, 1);
}

static c_token token_at(const scanner *self)
{
    return (c_token){self->at, 0, self->line, (int)(self->at - self->line_start) + 1};
}

static void skip_comment(c_file *file, scanner *self)
{
    const c_token start = token_at(self);
    const bool is_block = self->at[1] == '*';
    self->at += 2;
    while (*self->at && (is_block ? strncmp(self->at, "*/", 2) != 0 : !line_break(self->at)))
        if (!skip_splice(self) && !skip_line_break(self, 0))
            self->at++;
    if (is_block && !*self->at)
        c_fail(file, &start, "this comment has no end");
    else if (is_block)
        self->at += 2;
}

/* Returns whether a line ended. */
static bool skip_space(c_file *file, scanner *self)
{
    for (bool has_break = false;;) {
        if (skip_line_break(self, 0))
            has_break = true;
        else if (*self->at && strchr(" \t\f\v", *self->at))
            self->at++;
        else if (*self->at == '/' && (self->at[1] == '/' || self->at[1] == '*'))
            skip_comment(file, self);
        else if (!skip_splice(self))
            return has_break;
    }
}

/* 0 if it does not end on its line. */
static int quoted_length(const char *at)
{
    for (int i = 1; (unsigned char)at[i] >= ' '; i++) {
        if (at[i] == at[0])
            return i + 1;
        i += at[i] == '\\' && at[i + 1] >= ' ';
    }
    return 0;
}

static void measure(c_token *token)
{
    const char *at = token->text;
    int length = 1;
    if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]))) {
        token->kind = C_NUMBER;
        while (is_in_name(at[length]) || at[length] == '.' ||
               ((at[length] == '+' || at[length] == '-') && strchr("eEpP", at[length - 1])))
            length++;
    } else if (is_in_name(at[0])) {
        token->kind = C_NAME;
        while (is_in_name(at[length]))
            length++;
    } else if ((at[0] == '"' || at[0] == '\'') && quoted_length(at)) {
        token->kind = at[0] == '"' ? C_STRING : C_NUMBER;
        length = quoted_length(at);
    } else {
        token->kind = C_SIGN;
        for (token->length = 2; token->length <= 3 && at[token->length - 1]; token->length++)
            if (c_is_among(token, "-> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= <<= "
                                  ">>= ## ..."))
                length = token->length;
        while ((at[length] & 0xc0) == 0x80 && at[0] & 0x80)
            length++;
    }
    token->length = length;
}

void c_scan(c_file *file, c_token *tokens)
{
    scanner self = {file->text, file->text, 1};
    for (c_token *token = tokens;; self.at += token++->length) {
        const bool has_break = skip_space(file, &self);
        *token = token_at(&self);
        token->starts_line = has_break || token == tokens || !*self.at;
        if (!*self.at)
            return;
        measure(token);
    }
}
