#include "ops/translator/parser.h"

#include <stdlib.h>
#include <strings.h>

c_token *c_take(c_parser *self)
{
    return self->next->kind == C_END ? self->next : self->next++;
}

bool c_accept(c_parser *self, const char *text)
{
    return c_is(self->next, text) && c_take(self);
}

void c_fail_expected(c_parser *self, const char *wanted)
{
    const c_token *next = self->next;
    if (next->kind == C_END || next->kind == C_PRAGMA_END)
        C_FAIL(self, next, "expected %s before the end of the %s", wanted,
               next->kind == C_END ? "file" : "line");
    else if (next->kind == C_VALUES)
        C_FAIL(self, next, "#pragma spate must stand outside functions");
    else if (c_is_among(next, "asm extern goto union volatile _Atomic _Complex _Generic"))
        C_FAIL(self, next, "%.*s cannot be translated", C_TEXT(next));
    else
        C_FAIL(self, next, "expected %s before '%.*s'", wanted, C_TEXT(next));
}

void c_expect(c_parser *self, const char *text)
{
    const c_token *next = self->next;
    if (c_accept(self, text))
        return;
    if (*text == ';' && next > self->source->file.tokens && next[-1].line < next->line)
        C_FAIL(self, next - 1, "expected ';' after '%.*s'", C_TEXT(next - 1));
    else
        c_fail_expected(self, text[1] ? text : (char[]){'\'', *text, '\'', 0});
}

bool c_goes_on_until(c_parser *self, const char *text)
{
    if (self->next->kind != C_END && !c_is(self->next, text))
        return true;
    c_expect(self, text);
    return false;
}

bool c_enter(c_parser *self)
{
    if (self->depth == C_MAX_NESTING) {
        C_FAIL(self, self->next, "this is past the limit of %d levels of nesting", C_MAX_NESTING);
        return false;
    }
    self->depth++;
    return true;
}

void c_leave(c_parser *self)
{
    self->depth--;
}

c_symbol *c_find(const c_parser *self, const c_token *name)
{
    c_symbol *symbol = self->scope;
    while (symbol && !(symbol->name && c_is_same(symbol->name, name)))
        symbol = symbol->previous;
    return symbol;
}

c_symbol *c_declare(c_parser *self, const c_symbol *symbol)
{
    c_source *source = self->source;
    c_symbol *copy = &source->symbols[source->symbol_count];
    *copy = *symbol;
    if (source->symbol_count == C_MAX_SYMBOLS - 1) {
        C_FAIL(self, self->next, "the file is past the limit of %d names", C_MAX_SYMBOLS - 1);
        return copy;
    }
    source->symbol_count++;
    copy->previous = self->scope;
    return self->scope = copy;
}

/* A GPU's stack is small, and its size must be known. */
static void check_calls(c_parser *self)
{
    uint64_t called = 0;
    for (int via = 0; via < self->function_count; via++) {
        called |= self->calls[via];
        for (int from = 0; from < self->function_count; from++)
            self->calls[from] |= self->calls[from] >> via & 1 ? self->calls[via] : 0;
    }
    for (const c_symbol *each = self->scope; each; each = each->previous) {
        if (each->kind != C_FUNCTION)
            continue;
        if ((called & ~self->defined) >> each->number & 1)
            C_FAIL(self, each->name, "%.*s is called, but the file does not define it",
                   C_TEXT(each->name));
        if (self->calls[each->number] >> each->number & 1)
            C_FAIL(self, each->name, "%.*s calls itself, and recursion cannot be translated",
                   C_TEXT(each->name));
    }
}

/* Ours begin with the first, and the compilers' own with the second. */
static void check_names(c_parser *self)
{
    for (const c_token *at = self->next; at->kind != C_END; at++)
        if (at->kind == C_NAME && !c_is_among(at, "_Bool __restrict __restrict__") &&
            (strncasecmp(at->text, "spate_", 6) == 0 ||
             (at->text[0] == '_' && at->length > 1 && at->text[1] >= 'A' && at->text[1] <= '_')))
            C_FAIL(self, at, "the name %.*s is reserved", C_TEXT(at));
}

static void parse_file(c_parser *self)
{
    check_names(self);
    while (self->next->kind != C_END) {
        if (self->next->kind == C_VALUES || c_is(self->next, ";"))
            c_take(self);
        else if (self->next->kind == C_PRAGMA)
            C_FAIL(self, self->next, "a marked loop must be in kernel() itself");
        else
            c_declaration(self);
    }
    check_calls(self);
    if (!self->source->entry_name)
        C_FAIL(self, self->next, "the file has no function called kernel");
    else if (!self->source->loop_count)
        C_FAIL(self, self->source->entry_name, "no loop is marked with #pragma omp parallel for");
    c_take_initial_values(self);
}

spate_status c_parse(c_source *source, const char *name, const char *text, size_t size,
                     spate_error *error)
{
    if (size > C_MAX_TEXT)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%s is past the limit of %d bytes", name,
                          C_MAX_TEXT);
    if (strlen(text) != size)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s is not text in ASCII or UTF-8", name);
    c_parser *self = calloc(1, sizeof(*self));
    if (!self)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %s", name);

    c_file *file = &source->file;
    file->name = name;
    file->text = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    c_preprocess(file);
    self->source = source;
    self->next = file->tokens;
    if (!c_has_failed(file))
        parse_file(self);
    free(self);
    return c_has_failed(file) ? SPATE_FAIL(error, file->error.status, "%s", file->error.message)
                              : SPATE_OK;
}
