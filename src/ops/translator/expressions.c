/* NOLINTBEGIN(misc-no-recursion): c_enter() limits the depth. */
#include "ops/translator/library.h"
#include "ops/translator/parser.h"

/* No tree is built, so precedence matters only between these. */
#define ARITHMETIC "* / % + - << >>"
#define OTHER_BINARY "< > <= >= == != & ^ | && ||"
#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>="

static c_value unary(c_parser *self);

/* C++ has no variable-length array, so what stands for one is no pointer. */
static bool is_whole_rows(c_value value, const c_token *last)
{
    return value.symbol && value.symbol->is_parameter && value.symbol->rank > 1 &&
           last->symbol == value.symbol;
}

static void call(c_parser *self, const c_token *name, const c_symbol *function)
{
    if (function && (!self->function || c_is(name, "kernel")))
        C_FAIL(self, name, "%.*s cannot be called here", C_TEXT(name));
    else if (function)
        self->calls[self->function->number] |= 1ul << function->number;
    c_expect(self, "(");
    int i = 0;
    for (; c_goes_on_until(self, ")"); i++) {
        if (i > 0)
            c_expect(self, ",");
        const c_value argument = c_assignment(self);
        if (argument.access && function && i < C_MAX_PARAMETERS)
            argument.access->escapes =
                function->written_parameters >> i & 1 && !argument.access->symbol->pointers;
    }
    if (function && i != function->parameter_count)
        C_FAIL(self, name, "%.*s is declared with %d parameters, and is given %d", C_TEXT(name),
               function->parameter_count, i);
}

static c_value named(c_parser *self)
{
    c_token *name = c_take(self);
    c_symbol *symbol = c_find(self, name);
    name->symbol = symbol;
    name->edit = symbol ? C_KEEP : C_FROM_LIBRARY;
    if (symbol && symbol->kind == C_VARIABLE)
        return c_note_use(self, symbol, name);
    if (symbol ? symbol->kind == C_CONSTANT : c_library_constant(name) != NULL)
        return (c_value){.is_constant = true};
    if (symbol ? symbol->kind == C_FUNCTION : c_library_function(name) != NULL)
        call(self, name, symbol);
    else if (c_is(self->next, "("))
        C_FAIL(self, name,
               "%.*s cannot be called on a GPU: it is not declared above, nor a common function of "
               "<math.h>",
               C_TEXT(name));
    else
        C_FAIL(self, name, "%.*s is not declared", C_TEXT(name));
    return (c_value){0};
}

static c_value primary(c_parser *self)
{
    if (self->next->kind == C_NAME && !c_starts_declaration(self, self->next) &&
        !c_is_among(self->next, "asm extern goto union volatile"))
        return named(self);
    if (self->next->kind == C_NUMBER)
        return (c_value){.is_constant = c_take(self)};
    if (c_accept(self, "(")) {
        const c_value value = c_expression(self);
        c_expect(self, ")");
        /* What follows may reach any part of an array, which has escaped. */
        return value.symbol && value.symbol->rank && c_is(self->next, "[") ? (c_value){0} : value;
    }
    if (self->next->kind == C_STRING)
        C_FAIL(self, self->next, "strings cannot be translated");
    c_fail_expected(self, "an expression");
    return (c_value){0};
}

static c_span subscript(c_parser *self)
{
    c_span span = {self->next};
    c_assignment(self);
    span.end = self->next;
    c_expect(self, "]");
    return span;
}

/* After an array's name. */
static void subscripts(c_parser *self, c_value array)
{
    const c_token *name = self->next - 1;
    c_token *first = self->next;
    int count = 0;
    for (; count < array.symbol->rank && c_is(self->next, "["); count++) {
        c_token *bracket = c_take(self);
        const c_span span = subscript(self);
        if (count == 1 && array.symbol->is_parameter) {
            first->edit = self->next[-1].edit = C_ELEMENT;
            bracket[-1].edit = C_BETWEEN, bracket->edit = C_DROP;
        }
        if (array.access)
            array.access->subscripts[array.access->subscript_count++] = span;
    }
    if (array.access)
        array.access->escapes = count < array.symbol->rank;
    if (is_whole_rows(array, self->next - 1) &&
        !(c_is_among(name - 1, "( ,") && c_is_among(name + 1, ") ,")))
        C_FAIL(self, name, "%.*s must have a subscript here, or be passed to a function",
               C_TEXT(name));
}

/* One that is an array gives its address, unless it has all its subscripts. */
static void member(c_parser *self, c_value whole)
{
    if (self->next->kind != C_NAME)
        c_fail_expected(self, "a member's name");
    const c_token *name = c_take(self);
    const c_source *source = self->source;
    int rank = 0;
    for (const c_symbol *each = source->symbols; each < source->symbols + source->symbol_count;
         each++)
        if (each->kind == C_MEMBER && each->name && c_is_same(each->name, name))
            rank = spate_max(rank, each->rank);
    for (; rank > 0 && c_accept(self, "["); rank--)
        subscript(self);
    if (rank && whole.access && !whole.access->symbol->pointers)
        whole.access->escapes = true;
}

static void step(c_parser *self, c_value target, const c_token *sign)
{
    if (target.symbol && target.symbol->type.base == C_BOOL && !target.symbol->pointers)
        C_FAIL(self, sign, "%.*s on a bool cannot be translated", C_TEXT(sign));
    c_note_write(self, target, sign);
}

static c_value postfix(c_parser *self, c_value value)
{
    for (;; value.is_constant = false) {
        if (c_accept(self, "[")) {
            subscript(self);
        } else if (c_accept(self, ".") || c_accept(self, "->")) {
            member(self, value);
        } else if (c_is_among(self->next, "++ --")) {
            step(self, value, c_take(self));
        } else {
            return value;
        }
    }
}

/* After the parenthesis of a cast or a compound literal. */
static c_value cast(c_parser *self)
{
    c_token *first = self->next - 1;
    const c_symbol type = c_type_name(self);
    c_expect(self, ")");
    if (!c_is(self->next, "{")) {
        const c_value operand = unary(self);
        return (c_value){.is_constant = operand.is_constant};
    }
    if (type.type.base != C_STRUCT || type.rank || type.pointers)
        C_FAIL(self, first, "a compound literal must be of a struct");
    for (c_token *at = first; at < self->next; at++)
        at->edit = c_is_among(at, "( ) struct const") ? C_DROP : C_KEEP;
    c_initializer(self, NULL);
    return postfix(self, (c_value){0});
}

static c_value size_of(c_parser *self)
{
    const c_token *first = self->next;
    if (c_is(first, "(") && c_starts_declaration(self, first + 1)) {
        c_take(self);
        c_type_name(self);
        c_expect(self, ")");
        return (c_value){.is_constant = true};
    }
    const c_value operand = unary(self);
    if (operand.access)
        operand.access->escapes = false;
    /* The size of anything else may differ in C++. */
    if (!operand.symbol || (operand.symbol->is_parameter && operand.symbol->rank))
        C_FAIL(self, first,
               "sizeof must be of a type or a variable, and not of an array parameter");
    return (c_value){.is_constant = true};
}

static c_value prefixed(c_parser *self)
{
    const c_token *sign = self->next;
    if (c_accept(self, "sizeof"))
        return size_of(self);
    if (c_is(sign, "(") && c_starts_declaration(self, sign + 1)) {
        c_take(self);
        return cast(self);
    }
    if (!c_is_among(sign, "+ - ! ~ * & ++ --")) {
        const c_value value = primary(self);
        if (sign->kind == C_NAME && value.symbol && self->next == sign + 1)
            subscripts(self, value);
        return postfix(self, value);
    }
    c_take(self);
    const c_value operand = unary(self);
    if (c_is_among(sign, "++ --"))
        step(self, operand, sign);
    if (c_is(sign, "&") && operand.symbol && operand.symbol->is_side)
        c_note_write(self, operand, sign);
    if (c_is(sign, "&") && operand.access)
        operand.access->escapes = !operand.access->symbol->pointers;
    return c_is_among(sign, "* &") ? operand : (c_value){.is_constant = operand.is_constant};
}

static c_value unary(c_parser *self)
{
    if (!c_enter(self))
        return (c_value){0};
    const c_value value = prefixed(self);
    c_leave(self);
    return value;
}

static c_value binary(c_parser *self, const char *signs)
{
    c_value value = unary(self);
    while (c_is_among(self->next, signs)) {
        /* An address with an offset is still one into its array. */
        const bool is_address =
            c_is_among(c_take(self), "+ - * /") && value.access && value.access->escapes;
        const c_value right = unary(self);
        if (!is_address)
            value = (c_value){.is_constant = value.is_constant && right.is_constant};
    }
    return value;
}

c_value c_bound(c_parser *self)
{
    return binary(self, ARITHMETIC);
}

c_value c_assignment(c_parser *self)
{
    if (!c_enter(self))
        return (c_value){0};
    c_value value = binary(self, ARITHMETIC " " OTHER_BINARY);
    if (c_accept(self, "?")) {
        const c_value first = c_expression(self);
        c_expect(self, ":");
        const c_value second = c_assignment(self);
        value =
            (c_value){.is_constant = value.is_constant && first.is_constant && second.is_constant};
    } else if (c_is_among(self->next, ASSIGNMENTS)) {
        const c_token *sign = c_take(self);
        c_assignment(self);
        c_note_write(self, value, sign);
        value = (c_value){0};
    }
    c_leave(self);
    return value;
}

c_value c_expression(c_parser *self)
{
    c_value value = c_assignment(self);
    for (; c_accept(self, ","); value = (c_value){0})
        c_assignment(self);
    return value;
}
/* NOLINTEND(misc-no-recursion) */
