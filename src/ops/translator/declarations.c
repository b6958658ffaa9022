/* NOLINTBEGIN(misc-no-recursion): c_enter() limits the depth. */
#include "ops/translator/library.h"
#include "ops/translator/parser.h"

#define QUALIFIERS "const static inline register typedef"
#define NUMBER_WORDS "void char short int long float double signed unsigned"
#define OTHER_KEYWORDS                                                                             \
    "asm auto break case continue default do else enum extern for goto if restrict return sizeof " \
    "struct switch typeof union volatile while"

static const c_type *named_type(const c_parser *self, const c_token *name)
{
    const c_symbol *symbol = c_find(self, name);
    return !symbol ? c_library_type(name) : symbol->kind == C_TYPE ? &symbol->type : NULL;
}

bool c_starts_declaration(const c_parser *self, const c_token *token)
{
    return token->kind == C_NAME &&
           (c_is_among(token, QUALIFIERS " " NUMBER_WORDS " struct enum") ||
            named_type(self, token));
}

static bool is_free_name(const c_token *token)
{
    return token->kind == C_NAME &&
           !c_is_among(token, QUALIFIERS " " NUMBER_WORDS " " OTHER_KEYWORDS);
}

static int count_word(c_span words, const char *word)
{
    int count = 0;
    for (const c_token *at = words.first; at < words.end; at++)
        count += c_is(at, word);
    return count;
}

static c_type specifiers(c_parser *self);
static c_symbol declarator(c_parser *self, c_type type, bool is_parameter);

static void require_file_scope(c_parser *self)
{
    if (self->function)
        C_FAIL(self, self->next, "types and enums must be defined outside functions");
}

static void struct_specifier(c_parser *self)
{
    if (is_free_name(self->next))
        c_take(self);
    if (!c_is(self->next, "{") || !c_enter(self))
        return;
    require_file_scope(self);
    for (c_take(self); c_goes_on_until(self, "}"); c_expect(self, ";")) {
        const c_type type = specifiers(self);
        if (count_word(type.words, "{"))
            C_FAIL(self, type.words.first, "define this type before the struct that holds it");
        do {
            c_symbol member = declarator(self, type, false), *scope = self->scope;
            member.kind = C_MEMBER;
            c_declare(self, &member);
            self->scope = scope;
            if (!member.name)
                c_fail_expected(self, "a name");
            else if (member.pointers)
                C_FAIL(self, member.name, "a struct cannot hold a pointer");
        } while (c_accept(self, ","));
    }
    c_leave(self);
}

/* C++ would not let a variable of an enum's type be given a number. */
static void enum_specifier(c_parser *self)
{
    const c_token *start = self->next - 1;
    if (is_free_name(self->next))
        c_take(self);
    if (c_is(self->next, "{")) {
        require_file_scope(self);
        for (c_take(self); is_free_name(self->next);) {
            const c_symbol constant = {C_CONSTANT, c_take(self)};
            if (c_accept(self, "="))
                c_assignment(self);
            c_declare(self, &constant);
            if (!c_accept(self, ","))
                break;
        }
        c_expect(self, "}");
    }
    if (!c_is(self->next, ";"))
        C_FAIL(self, start, "an enum can only name constants; give variables the type int");
}

static void describe_number(c_parser *self, c_type *type)
{
    const c_span words = type->words;
    const bool is_double = count_word(words, "double"), is_long = count_word(words, "long");
    if (is_double && is_long)
        C_FAIL(self, words.first, "a GPU has no long double");
    type->base = count_word(words, "void")                 ? C_VOID
                 : is_double || count_word(words, "float") ? C_REAL
                 : count_word(words, "unsigned")           ? C_UNSIGNED
                                                           : C_SIGNED;
    type->size = is_double || is_long         ? 8
                 : count_word(words, "short") ? 2
                 : count_word(words, "char")  ? 1
                                              : 4;
}

static c_type specifiers(c_parser *self)
{
    const c_token *first = self->next;
    c_type type = {0};
    bool has_base = false, is_number = false, is_const = false;
    for (const c_type *named = NULL;;) {
        if (c_is_among(self->next, QUALIFIERS)) {
            is_const |= c_is(c_take(self), "const");
            continue;
        }
        if (c_is_among(self->next, NUMBER_WORDS)) {
            is_number = c_take(self);
        } else if (!has_base && c_accept(self, "struct")) {
            type.base = C_STRUCT;
            struct_specifier(self);
        } else if (!has_base && c_accept(self, "enum")) {
            enum_specifier(self);
        } else if (!has_base && (named = named_type(self, self->next))) {
            type = *named;
            c_take(self);
        } else {
            break;
        }
        has_base = true;
    }
    type.is_const |= is_const;
    type.words = (c_span){first, self->next};
    if (is_number)
        describe_number(self, &type);
    else if (!has_base && is_free_name(self->next))
        C_FAIL(self, self->next, "%.*s is not a type that can be translated", C_TEXT(self->next));
    else if (!has_base)
        c_fail_expected(self, "a type");
    return type;
}

static void skip_qualifiers(c_parser *self)
{
    while (c_is_among(self->next, "const static restrict __restrict __restrict__"))
        c_take(self);
}

static void side(c_parser *self, c_symbol *array)
{
    skip_qualifiers(self);
    const c_token *first = self->next;
    const bool is_constant = c_is(first, "]") || c_assignment(self).is_constant;
    if (array->rank == C_MAX_RANK)
        C_FAIL(self, first, "an array can have at most %d dimensions", C_MAX_RANK);
    else if (!is_constant && (!array->is_parameter || array->rank > 1))
        C_FAIL(self, first,
               "this size must be a constant; only the first two of a parameter's may vary");
    else
        array->sides[array->rank++] = (c_span){first, self->next};
    c_expect(self, "]");
}

static c_symbol declarator(c_parser *self, c_type type, bool is_parameter)
{
    c_symbol symbol = {.type = type, .is_parameter = is_parameter};
    for (; c_accept(self, "*"); skip_qualifiers(self))
        symbol.pointers++;
    if (c_is(self->next, "("))
        C_FAIL(self, self->next, "pointers to arrays and to functions cannot be translated");
    if (is_free_name(self->next))
        symbol.name = c_take(self);
    while (c_accept(self, "["))
        side(self, &symbol);
    if (symbol.pointers && (type.base == C_VOID || symbol.pointers > 1 || symbol.rank))
        C_FAIL(self, type.words.first, "only pointers to numbers and structs can be translated");
    symbol.end = self->next;
    return symbol;
}

c_symbol c_declared(c_parser *self)
{
    return declarator(self, specifiers(self), false);
}

c_symbol c_type_name(c_parser *self)
{
    const c_symbol symbol = c_declared(self);
    if (symbol.name)
        C_FAIL(self, symbol.name, "expected ')' before '%.*s'", C_TEXT(symbol.name));
    return symbol;
}

int c_initializer(c_parser *self, const c_symbol *target)
{
    if (!c_accept(self, "{")) {
        const c_value value = c_assignment(self);
        if (value.access && target && target->type.is_const)
            value.access->escapes = false;
        return 0;
    }
    if (!c_enter(self))
        return 0;
    int count = 0;
    for (; c_goes_on_until(self, "}"); count++) {
        if (c_is_among(self->next, ". ["))
            C_FAIL(self, self->next, "designated initialisers cannot be translated");
        c_initializer(self, NULL);
        if (!c_is(self->next, "}"))
            c_expect(self, ",");
    }
    c_leave(self);
    return count;
}

/* Leaves them in scope. */
static void parameters(c_parser *self, c_symbol *function)
{
    function->written_parameters = 0, function->parameter_count = 0;
    if (c_is(self->next, "void") && c_is(self->next + 1, ")"))
        c_take(self);
    while (c_goes_on_until(self, ")")) {
        const int i = function->parameter_count++;
        if (i > 0)
            c_expect(self, ",");
        c_token *first = self->next;
        const c_symbol parameter = declarator(self, specifiers(self), true);
        const c_symbol *declared = c_declare(self, &parameter);
        if (i == C_MAX_PARAMETERS)
            C_FAIL(self, first, "a function can have at most %d parameters", C_MAX_PARAMETERS);
        else if ((parameter.rank || parameter.pointers) && !parameter.type.is_const)
            function->written_parameters |= 1u << i;
        if (parameter.rank)
            first->edit = C_ARRAY_PARAMETER, first->symbol = declared;
    }
}

/* Returns whether it has a body. */
static bool function(c_parser *self, c_symbol *declared)
{
    c_source *source = self->source;
    c_symbol *symbol = c_find(self, declared->name);
    if (self->function || self->function_count == C_MAX_FUNCTIONS) {
        C_FAIL(self, declared->name, "a file can have up to %d functions, none inside another",
               C_MAX_FUNCTIONS);
        return false;
    }
    if (!symbol || symbol->kind != C_FUNCTION) {
        declared->kind = C_FUNCTION;
        declared->number = self->function_count++;
        symbol = c_declare(self, declared);
    }
    c_symbol *scope = self->scope, *first = &source->symbols[source->symbol_count];
    self->function = symbol;
    parameters(self, symbol);
    const bool has_body = c_is(self->next, "{");
    self->is_in_entry = has_body && c_is(declared->name, "kernel");
    if (has_body && self->defined >> symbol->number & 1)
        C_FAIL(self, declared->name, "%.*s is defined twice", C_TEXT(declared->name));
    if (self->is_in_entry) {
        source->entry_name = declared->name;
        if (declared->type.base != C_VOID)
            C_FAIL(self, declared->name,
                   "kernel() must return void; a parameter such as `double *sum` gives a result");
        c_take_parameters(self, first);
    }
    if (has_body) {
        self->defined |= 1ul << symbol->number;
        c_block(self);
    }
    if (self->is_in_entry)
        source->entry = (c_span){declared->type.words.first, self->next};
    self->function = NULL;
    self->is_in_entry = false;
    self->scope = scope;
    return has_body;
}

static void variable(c_parser *self, c_symbol *declared)
{
    const c_span words = declared->type.words;
    declared->is_global = !self->function;
    if (count_word(words, "typedef")) {
        declared->kind = C_TYPE;
        require_file_scope(self);
        if (declared->pointers || declared->rank)
            C_FAIL(self, declared->name, "a typedef must be of a number or a struct");
    } else if ((declared->is_global || count_word(words, "static")) &&
               (!declared->type.is_const || declared->pointers || !c_is(self->next, "="))) {
        C_FAIL(self, declared->name,
               "%.*s would be shared between calls, so it must be const and have a value",
               C_TEXT(declared->name));
    }
    /* C allows these two, and C++ does not. */
    const c_symbol *hidden = c_find(self, declared->name);
    if (hidden && hidden->body && hidden->body == self->block)
        C_FAIL(self, declared->name, "%.*s is already this loop's own", C_TEXT(declared->name));
    if (declared->kind == C_VARIABLE && declared->type.is_const && !declared->pointers &&
        !c_is(self->next, "="))
        C_FAIL(self, declared->name, "%.*s is const, so it needs a value", C_TEXT(declared->name));

    c_symbol *symbol = c_declare(self, declared);
    if (c_accept(self, "="))
        symbol->length = c_initializer(self, symbol);
}

void c_declaration(c_parser *self)
{
    c_token *first = self->next;
    const c_type type = specifiers(self);
    if (c_accept(self, ";"))
        return;
    if (!self->function && !count_word(type.words, "typedef"))
        first->edit = C_ON_DEVICE;
    do {
        c_symbol symbol = declarator(self, type, false);
        if (!symbol.name)
            c_fail_expected(self, "a name");
        else if (!c_accept(self, "("))
            variable(self, &symbol);
        else if (function(self, &symbol))
            return;
    } while (c_accept(self, ","));
    c_expect(self, ";");
}
/* NOLINTEND(misc-no-recursion) */
