#include "ops/translator/writer.h"

#include <stdarg.h>
#include <stdlib.h>

#include "ops/translator/library.h"

enum {
    MAX_BLANK_LINES = 3,
};

/* Names that C leaves free. */
#define CPP_KEYWORDS                                                                          \
    "alignas alignof and and_eq bitand bitor catch char16_t char32_t class compl const_cast " \
    "constexpr decltype delete dynamic_cast explicit export friend mutable namespace new "    \
    "noexcept "                                                                               \
    "not not_eq nullptr operator or or_eq private protected public reinterpret_cast "         \
    "static_assert static_cast template this thread_local throw try typeid typename using "   \
    "virtual wchar_t xor xor_eq"

char *c_write(const c_source *source, bool is_cuda,
              void (*write)(c_writer *self, const c_source *source))
{
    char *text = NULL;
    size_t size = 0;
    c_writer self = {open_memstream(&text, &size), is_cuda};
    if (!self.stream)
        return NULL;
    write(&self, source);
    const bool is_whole = !ferror(self.stream);
    if (fclose(self.stream) == 0 && is_whole)
        return text;
    free(text);
    return NULL;
}

/* NULL if it stays as it is. */
static const char *cuda_for(const c_token *token)
{
    switch (token->edit) {
    case C_DROP:
        return "";
    case C_FROM_LIBRARY:
        return c_library_constant(token);
    case C_ELEMENT:
        return c_is(token, "[") ? "(" : ")";
    case C_BETWEEN:
        return ",";
    default:
        return c_is_among(token, "restrict __restrict __restrict__") ? ""
               : c_is(token, "_Bool")                                ? "bool"
                                                                     : NULL;
    }
}

static void write_token(c_writer *self, const c_token *token)
{
    const char *other = c_is(token, "register") ? "" : self->is_cuda ? cuda_for(token) : NULL;
    const char *prefix = self->is_cuda && c_is_among(token, CPP_KEYWORDS) ? "spate_" : "";
    self->column += other ? fprintf(self->stream, "%s", other)
                          : fprintf(self->stream, "%s%.*s", prefix, token->length, token->text);
}

/* Tokens that touched in the text are still read as they were. */
static bool touches_last(const c_writer *self, const c_token *token)
{
    return token[-1].text + token[-1].length == token->text &&
           !(self->is_cuda && token[-1].edit == C_DROP);
}

static void write_span(c_writer *self, c_span span, const char *left_out)
{
    bool is_first = true;
    for (const c_token *at = span.first; at < span.end; at++) {
        if (c_is_among(at, left_out))
            continue;
        if (!is_first && !touches_last(self, at))
            fputc(' ', self->stream);
        write_token(self, at);
        is_first = false;
    }
}

void c_print(c_writer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        self->line = *at == '\n' ? 0 : self->line;
        if (*at != '%')
            fputc(*at, self->stream);
        else if (*++at == 'd')
            fprintf(self->stream, "%d", va_arg(arguments, int));
        else if (*at == 's')
            fputs(va_arg(arguments, const char *), self->stream);
        else if (*at == 't')
            write_token(self, va_arg(arguments, const c_token *));
        else if (*at == 'c')
            write_span(self, va_arg(arguments, c_span), "");
        else
            write_span(self, va_arg(arguments, const c_symbol *)->type.words, "static");
    }
    va_end(arguments);
}

void c_write_rows(c_writer *self, const c_symbol *array)
{
    if (array->rank == 1)
        c_print(self, "%y *", array);
    else if (array->rank == 2)
        c_print(self, "spate_rows<%y> ", array);
    else
        c_print(self, "spate_rows<%y[%c]> ", array, array->sides[2]);
}

static void move_to(c_writer *self, const c_token *token, bool is_first)
{
    if (!self->line || token->line - self->line > MAX_BLANK_LINES) {
        fprintf(self->stream, "%s#line %d\n", self->line ? "\n" : "", token->line);
        self->line = token->line, self->column = 1;
    }
    for (; self->line < token->line; self->line++, self->column = 1)
        fputc('\n', self->stream);
    /* Only cc's messages give columns. */
    const bool is_apart = self->column > 1 && (is_first || !touches_last(self, token));
    const bool keeps_column = self->column == 1 || (is_apart && !self->is_cuda);
    const int spaces = spate_max(keeps_column ? token->column - self->column : 0, is_apart);
    self->column += fprintf(self->stream, "%*s", spaces, "");
}

void c_write_code(c_writer *self, c_span code)
{
    for (const c_token *at = code.first; at < code.end; at++) {
        if (at->kind == C_VALUES)
            continue;
        move_to(self, at, at == code.first);
        if (at->kind == C_PRAGMA) {
            const c_token *first = at;
            while (at->kind != C_PRAGMA_END)
                at++;
            c_print(self, "%c\n", (c_span){first, at});
        } else if (self->is_cuda && at->edit == C_ARRAY_PARAMETER) {
            c_write_rows(self, at->symbol);
            if (at->symbol->name)
                write_token(self, at->symbol->name);
            at = at->symbol->end - 1;
        } else {
            if (self->is_cuda && at->edit == C_ON_DEVICE)
                c_print(self, "__device__ ");
            write_token(self, at);
        }
    }
}

spate_status c_explain(const c_source *source, const char *log, spate_error *error)
{
    /* cc begins with "kernel.c:12:5: error: ", and NVRTC with "kernel.cu(12): error: ". */
    const char *message = strstr(log, "error: "), *place = message;
    while (place && place > log && *place != '\n' && strncmp(place, "kernel.c", 8) != 0)
        place--;
    if (!place || strncmp(place, "kernel.c", 8) != 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot compile %s: %.*s", source->file.name,
                          (int)strcspn(log, "\n"), log);
    char *rest = NULL, text[sizeof(error->message)];
    const int line = (int)strtol(place + strcspn(place, ":(") + 1, &rest, 10);
    const int column = *rest == ':' ? (int)strtol(rest + 1, NULL, 10) : 0;
    message += strlen("error: ");
    const char *option = strstr(message, " [-W"), *end = message + strcspn(message, "\n");
    snprintf(text, sizeof(text), "%.*s", (int)((option && option < end ? option : end) - message),
             message);
    c_describe(&source->file, line, column, text, error);
    return SPATE_ERROR_READ;
}
