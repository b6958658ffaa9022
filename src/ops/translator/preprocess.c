/* As much of C's preprocessor as one file needs. It opens no other. */
#include <stdlib.h>

#include "ops/translator/tokens.h"

enum {
    MAX_MACROS = 256,
    MAX_ARGUMENTS = 16,
    MAX_STEPS = 4 * C_MAX_TOKENS, /* a macro may expand to nothing, and take for ever to do so */
};

const char *const c_headers[] = {"float.h",   "limits.h", "math.h",   "omp.h",
                                 "stdbool.h", "stddef.h", "stdint.h", "stdio.h",
                                 "stdlib.h",  "string.h", NULL};

typedef struct macro {
    const c_token *name;
    int parameter_count; /* -1 if it has no parentheses */
    c_span body;
} macro;

/* A macro that is being expanded. */
typedef struct expansion {
    const macro *macro;
    const struct expansion *caller;
    c_span arguments[MAX_ARGUMENTS];
} expansion;

typedef struct preprocessor {
    c_file *file;
    macro macros[MAX_MACROS];
    int macro_count, steps, depth;
    const c_token *site; /* the outermost macro's name, whose place its tokens take; or NULL */
    /* Of the open conditions. */
    int conditions, first_false; /* counted from 1; 0 if all hold */
    const c_token *outermost;
} preprocessor;

static void append(preprocessor *self, c_token token)
{
    c_file *file = self->file;
    if (self->site)
        token.line = self->site->line, token.column = self->site->column;
    if (file->count == C_MAX_TOKENS)
        c_fail(file, &token, "the file is past the limit of %d tokens", C_MAX_TOKENS);
    else
        file->tokens[file->count++] = token;
}

static macro *find_macro(preprocessor *self, const c_token *name)
{
    for (int i = 0; i < self->macro_count; i++)
        if (c_is_same(self->macros[i].name, name))
            return &self->macros[i];
    return NULL;
}

static const c_span *find_argument(const expansion *within, const c_token *name)
{
    for (ptrdiff_t i = 0; within && i < within->macro->parameter_count; i++)
        if (c_is_same(within->macro->name + 2 + 2 * i, name))
            return &within->arguments[i];
    return NULL;
}

/* Returns the closing parenthesis. */
static const c_token *take_arguments(preprocessor *self, c_span rest, expansion *call)
{
    const c_token *name = rest.first, *start = name + 2;
    int count = 0, depth = 0;
    for (const c_token *at = start; at < rest.end; at++, self->steps++) {
        depth += c_is(at, "(") - c_is(at, ")");
        if (depth > 0 || (depth == 0 && !c_is(at, ",")))
            continue;
        if (count < MAX_ARGUMENTS)
            call->arguments[count] = (c_span){start, at};
        count += at > name + 2 || depth == 0 || call->macro->parameter_count;
        start = at + 1;
        if (depth < 0 && count == call->macro->parameter_count)
            return at;
        if (depth < 0)
            break;
    }
    c_fail(self->file, name, "the macro %.*s needs %d arguments in parentheses", C_TEXT(name),
           call->macro->parameter_count);
    return name;
}

static bool is_expanding(const expansion *within, const macro *wanted)
{
    while (within && within->macro != wanted)
        within = within->caller;
    return within != NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited. */
static void expand(preprocessor *self, c_span span, const expansion *within)
{
    self->depth++;
    for (const c_token *at = span.first; at < span.end && !c_has_failed(self->file); at++) {
        const c_token *site = self->site;
        const c_span *argument = find_argument(within, at);
        expansion call = {at->kind == C_NAME ? find_macro(self, at) : NULL, within};
        if (++self->steps > MAX_STEPS || self->depth > C_MAX_NESTING) {
            c_fail(self->file, site ? site : at, "the macros expand too far");
        } else if (argument) {
            expand(self, *argument, within->caller);
        } else if (!call.macro || is_expanding(within, call.macro) ||
                   (call.macro->parameter_count >= 0 &&
                    !(at + 1 < span.end && c_is(at + 1, "(")))) {
            append(self, *at);
        } else {
            self->site = site ? site : at;
            if (call.macro->parameter_count >= 0)
                at = take_arguments(self, (c_span){at, span.end}, &call);
            expand(self, call.macro->body, &call);
            self->site = site;
        }
    }
    self->depth--;
}

static void undefine(preprocessor *self, const c_token *name)
{
    macro *old = find_macro(self, name);
    if (old)
        *old = self->macros[--self->macro_count];
}

static void define(preprocessor *self, c_span words)
{
    const c_token *name = words.first, *at = name + 1;
    macro defined = {name, -1};
    if (at < words.end && c_is(at, "(") && at->text == name->text + name->length) {
        defined.parameter_count = 0;
        for (at++; at + 1 < words.end && at->kind == C_NAME && c_is_among(at + 1, ", )");) {
            defined.parameter_count++;
            if (c_is(++at, ")"))
                break;
            at++;
        }
        if (at == words.end || !c_is(at++, ")") || defined.parameter_count > MAX_ARGUMENTS)
            c_fail(self->file, name, "a macro's parameters must be up to %d names", MAX_ARGUMENTS);
    }
    defined.body = (c_span){at, words.end};
    for (; at < words.end; at++)
        if (c_is_among(at, "# ##"))
            c_fail(self->file, at, "a macro cannot use %.*s", C_TEXT(at));
    undefine(self, name);
    if (self->macro_count == MAX_MACROS)
        c_fail(self->file, name, "the file is past the limit of %d macros", MAX_MACROS);
    else
        self->macros[self->macro_count++] = defined;
}

static c_token joined(c_span words)
{
    c_token whole = *words.first;
    whole.length = (int)(words.end[-1].text + words.end[-1].length - whole.text);
    return whole;
}

static void include(preprocessor *self, const c_token *directive, c_span words)
{
    if (words.end - words.first > 2 && c_is(words.first, "<") && c_is(words.end - 1, ">")) {
        const c_token name = joined((c_span){words.first + 1, words.end - 1});
        for (int i = 0; c_headers[i]; i++)
            if (c_is(&name, c_headers[i])) {
                self->file->headers |= 1u << i;
                return;
            }
    }
    c_fail(self->file, directive,
           "only the file that was named is compiled, so it can include no more than standard "
           "headers, such as <math.h> and <stdint.h>");
}

/* Those of other tools change no result, and are left out. So is `omp simd`. */
static void pragma(preprocessor *self, c_span line)
{
    const c_token *owner = line.first + 2;
    if (owner + 1 < line.end && c_is(owner, "omp") && c_is(owner + 1, "simd"))
        return;
    if (owner < line.end && c_is(owner, "omp")) {
        c_token mark = *line.first;
        mark.kind = C_PRAGMA;
        append(self, mark);
        append(self, line.first[1]);
        expand(self, (c_span){owner, line.end}, NULL);
        append(self, (c_token){mark.text, 0, line.end[-1].line, 0, C_PRAGMA_END});
    } else if (owner + 2 < line.end && c_is(owner, "spate") && c_is(owner + 1, "values")) {
        c_token values = joined((c_span){owner + 2, line.end});
        values.kind = C_VALUES;
        append(self, values);
    } else if (owner < line.end && c_is(owner, "spate")) {
        c_fail(self->file, owner, "this should read: #pragma spate values NAME=NUMBER; ...");
    }
}

/* Returns false if the directive is not about a condition. */
static bool condition(preprocessor *self, const c_token *directive, c_span words)
{
    const bool is_one_word = words.end - words.first == 1;
    if (c_is_among(directive, "if ifdef ifndef")) {
        self->outermost = self->conditions++ ? self->outermost : directive;
        if (self->first_false)
            return true;
        if (!is_one_word || (c_is(directive, "if") && !c_is_among(words.first, "0 1")))
            c_fail(self->file, directive, "a condition must be #ifdef, #ifndef, #if 0 or #if 1");
        else if (c_is(directive, "if") ? c_is(words.first, "0")
                                       : !find_macro(self, words.first) == c_is(directive, "ifdef"))
            self->first_false = self->conditions;
        return true;
    }
    if (!c_is_among(directive, "elif else endif"))
        return false;
    const bool is_ours = !self->first_false || self->first_false == self->conditions;
    if (!self->conditions)
        c_fail(self->file, directive, "there is no #if for this");
    else if (c_is(directive, "elif") && is_ours)
        c_fail(self->file, directive, "#elif is not supported; use #else");
    else if (is_ours)
        self->first_false = c_is(directive, "else") && !self->first_false ? self->conditions : 0;
    self->conditions -= c_is(directive, "endif");
    return true;
}

static void obey(preprocessor *self, c_span line)
{
    const c_token *directive = line.first + 1;
    const c_span words = {directive + 1, line.end};
    if (directive == line.end || condition(self, directive, words) || self->first_false)
        return;
    const bool has_name = words.first < words.end && words.first->kind == C_NAME;
    if (c_is(directive, "define") && has_name)
        define(self, words);
    else if (c_is(directive, "undef") && has_name)
        undefine(self, words.first);
    else if (c_is(directive, "include"))
        include(self, directive, words);
    else if (c_is(directive, "pragma"))
        pragma(self, line);
    else
        c_fail(self->file, directive, "this #%.*s is not supported", C_TEXT(directive));
}

static bool is_directive(const c_token *token)
{
    return token->starts_line && c_is(token, "#");
}

void c_preprocess(c_file *file)
{
    c_token *raw = malloc((strlen(file->text) + 1) * sizeof(*raw));
    if (!raw) {
        spate_error_set(&file->error, SPATE_ERROR_MEMORY, "out of memory for %s", file->name);
        return;
    }
    c_scan(file, raw);
    preprocessor self = {file};
    const c_token *at = raw;
    while (at->kind != C_END && !c_has_failed(file)) {
        const c_token *first = at++;
        while (at->kind != C_END && !(is_directive(first) ? at->starts_line : is_directive(at)))
            at++;
        if (is_directive(first))
            obey(&self, (c_span){first, at});
        else if (!self.first_false)
            expand(&self, (c_span){first, at}, NULL);
    }
    if (self.conditions > 0)
        c_fail(file, self.outermost, "this has no #endif");
    file->tokens[file->count] = (c_token){"", 0, at > raw ? at[-1].line : 1};
    free(raw);
}
