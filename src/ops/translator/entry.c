/* The parameters of kernel(): what each is for, their values, and the sizes of arrays. */
#include <float.h>
#include <locale.h>
#include <spate/image.h>
#include <stdio.h>
#include <stdlib.h>

#include "ops/translator/parser.h"

typedef struct evaluation {
    const c_source *source;
    const double *values;
    const c_token *next;
} evaluation;

static double sum(evaluation *self);

/* NOLINTBEGIN(misc-no-recursion): the parser has limited the depth. */
static double factor(evaluation *self)
{
    const c_token *at = self->next++;
    if (at->symbol)
        return self->values[at->symbol->parameter - self->source->parameters];
    if (at->kind == C_NUMBER)
        return (double)strtol(at->text, NULL, 0);
    if (c_is_among(at, "+ -"))
        return c_is(at, "-") ? -factor(self) : factor(self);
    const double value = sum(self);
    self->next++;
    return value;
}

/* As an int has it, and NaN where that overflows. */
static double as_int(double value)
{
    return fabs(value) <= INT32_MAX ? trunc(value) : NAN;
}

static double product(evaluation *self)
{
    double value = factor(self);
    while (c_is_among(self->next, "* /"))
        value = as_int(c_is(self->next++, "*") ? value * factor(self) : value / factor(self));
    return value;
}

static double sum(evaluation *self)
{
    double value = product(self);
    while (c_is_among(self->next, "+ -"))
        value = as_int(c_is(self->next++, "+") ? value + product(self) : value - product(self));
    return value;
}
/* NOLINTEND(misc-no-recursion) */

spate_status c_array_sides(const c_source *source, const c_parameter *array, const double *values,
                           int sides[C_MAX_RANK], spate_error *error)
{
    double count = 1;
    for (int i = 0; i < C_MAX_RANK; i++) {
        evaluation side = {source, values, array->symbol->sides[i].first};
        const double length = i < array->symbol->rank ? sum(&side) : 1;
        SPATE_REQUIRE(length >= 1, error, "a side of the array %s comes to %g", array->name,
                      length);
        if ((count *= length) > 4.0 * SPATE_MAX_PIXELS)
            return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                              "the array %s is past the limit of 2^30 elements", array->name);
        sides[i] = (int)length;
    }
    return SPATE_OK;
}

static bool is_int(const c_type *type)
{
    return type->base == C_SIGNED && type->size == 4;
}

/* That sum() can work it out. */
static void check_side(c_parser *self, const c_symbol *array, c_span side)
{
    bool is_good = side.first < side.end;
    for (const c_token *at = side.first; at < side.end; at++) {
        const c_parameter *named = at->symbol ? at->symbol->parameter : NULL;
        const bool follows_operand = at[-1].kind != C_SIGN || c_is(at - 1, ")");
        if (named && named->role <= C_HEIGHT && is_int(&at->symbol->type))
            self->source->symbols[at->symbol - self->source->symbols].is_side = true;
        else if (at->kind == C_NUMBER)
            is_good &= strspn(at->text, "0123456789") == (size_t)at->length;
        else
            is_good &= c_is_among(at, "+ - ( )") ||
                       (c_is_among(at, "* /") && follows_operand && at > side.first);
    }
    if (!is_good)
        C_FAIL(self, array->name,
               "each side of %.*s must be made of whole numbers and int parameters, with + - * /",
               C_TEXT(array->name));
}

static bool is_word(c_span span, const char *words)
{
    return span.first && span.end == span.first + 1 && c_is_among(span.first, words);
}

static void take_array(c_parser *self, c_parameter *parameter)
{
    c_source *source = self->source;
    const c_symbol *array = parameter->symbol;
    const bool is_in = c_is(array->name, "in"), is_out = c_is(array->name, "out");
    const bool is_picture = array->rank == 2 || is_word(array->sides[2], "3 4");
    if (is_in && !(is_picture && array->type.is_const && is_word(array->sides[0], "height") &&
                   is_word(array->sides[1], "width")))
        C_FAIL(
            self, array->name,
            "declare in as `const float in[height][width]`, with [3] or [4] after it for colour");
    else if (is_out && !is_picture)
        C_FAIL(self, array->name,
               "declare out as `float out[height][width]`, with [3] or [4] after it for colour");
    else if (array->type.base < C_SIGNED || array->type.base > C_REAL)
        C_FAIL(self, array->name, "%s must be an array of numbers", parameter->name);
    else if (!is_in && array->type.is_const)
        C_FAIL(self, array->name, "%s cannot be const: the only input is called in",
               parameter->name);
    else if (source->array_count == SPATE_LOOP_ARRAYS)
        C_FAIL(self, array->name, "kernel() can have at most %d arrays", SPATE_LOOP_ARRAYS);
    for (int i = 0; i < array->rank; i++)
        check_side(self, array, array->sides[i]);
    parameter->slot = source->array_count++;
    source->in = is_in ? parameter : source->in;
    source->out = is_out ? parameter : source->out;
}

static void take_parameter(c_parser *self, c_symbol *symbol)
{
    c_parameter *parameter = &self->source->parameters[self->source->parameter_count++];
    const c_token *name = symbol->name;
    const c_type *type = &symbol->type;
    symbol->parameter = parameter;
    *parameter = (c_parameter){.symbol = symbol, .initial = NAN};
    memcpy(parameter->name, name->text, (size_t)name->length);
    parameter->role = symbol->rank || c_is_among(name, "in out") ? C_ARRAY
                      : symbol->pointers                         ? C_RESULT
                      : c_is(name, "width")                      ? C_WIDTH
                      : c_is(name, "height")                     ? C_HEIGHT
                      : c_is(name, "time")                       ? C_TIME
                                                                 : C_VALUE;
    if (c_is_among(name, "width height") && (symbol->rank || symbol->pointers || !is_int(type)))
        C_FAIL(self, name, "%s must be an int", parameter->name);
    else if (parameter->role == C_ARRAY)
        take_array(self, parameter);
    else if (parameter->role == C_RESULT &&
             (type->is_const || type->base < C_SIGNED || type->base > C_REAL))
        C_FAIL(self, name, "a pointer is a result, so %s must point to a number that is not const",
               parameter->name);
    else if (parameter->role == C_RESULT &&
             c_is_among(name, "backend duration error input output status timestamp warnings"))
        C_FAIL(self, name, "a result cannot be called %s, which reports have already",
               parameter->name);
    else if (parameter->role != C_RESULT && type->base != C_REAL && !is_int(type))
        C_FAIL(self, name, "%s must be an int, a float or a double", parameter->name);
}

void c_take_parameters(c_parser *self, c_symbol *first)
{
    c_source *source = self->source;
    for (c_symbol *each = first;
         each < source->symbols + source->symbol_count && !c_has_failed(&source->file); each++) {
        if (!each->name || each->name->length >= C_MAX_NAME)
            C_FAIL(self, each->type.words.first, "this parameter needs a name of up to %d letters",
                   C_MAX_NAME - 1);
        else
            take_parameter(self, each);
    }
    if (!source->in || !source->out)
        C_FAIL(self, source->entry_name, "kernel() needs arrays called in and out");
}

static spate_status fail_unknown(const c_source *source, const c_token *name, spate_error *error)
{
    char names[C_MAX_PARAMETERS * (C_MAX_NAME + 2)] = "", *end = names;
    for (int i = 0; i < source->parameter_count; i++)
        if (source->parameters[i].role == C_VALUE)
            end += sprintf(end, end > names ? ", %s" : "%s", source->parameters[i].name);
    return SPATE_FAIL(error, SPATE_ERROR_ARGUMENT, "kernel() has no value called '%.*s'; it has %s",
                      C_TEXT(name), *names ? names : "none");
}

static spate_status take_value(const c_source *source, const char *at, const char *end,
                               double *values, spate_error *error)
{
    const c_token name = {at, spate_min((int)strcspn(at, " \t="), (int)(end - at))};
    int i = 0;
    while (i < source->parameter_count &&
           !(source->parameters[i].role == C_VALUE && c_is(&name, source->parameters[i].name)))
        i++;
    if (i == source->parameter_count)
        return fail_unknown(source, &name, error);
    const c_parameter *parameter = &source->parameters[i];
    const c_type *type = &parameter->symbol->type;

    at += name.length + strspn(at + name.length, " \t");
    char *rest = NULL;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", 0);
    const double value = *at == '=' ? strtod_l(at + 1, &rest, plain) : NAN;
    freelocale(plain);
    SPATE_REQUIRE(rest && rest > at + 1 && rest <= end && rest + strspn(rest, " \t") >= end &&
                      fabs(value) <= (type->size == 8 ? DBL_MAX : FLT_MAX),
                  error, "%s needs a number, as in %s=2", parameter->name, parameter->name);
    SPATE_REQUIRE(!is_int(type) || value == as_int(value), error, "%s is an int, and cannot be %g",
                  parameter->name, value);
    values[i] = value;
    return SPATE_OK;
}

static spate_status take_list(const c_source *source, const char *at, const char *end,
                              double *values, spate_error *error)
{
    while ((at += strspn(at, " \t\r\n;\\")) < end) {
        const char *next = memchr(at, ';', (size_t)(end - at));
        SPATE_TRY(take_value(source, at, next ? next : end, values, error));
        at = next ? next : end;
    }
    return SPATE_OK;
}

void c_take_initial_values(c_parser *self)
{
    c_source *source = self->source;
    double values[C_MAX_PARAMETERS];
    for (int i = 0; i < C_MAX_PARAMETERS; i++)
        values[i] = NAN;
    spate_error reason;
    for (const c_token *at = source->file.tokens; at->kind != C_END; at++)
        if (at->kind == C_VALUES && !c_has_failed(&source->file) &&
            take_list(source, at->text, at->text + at->length, values, &reason) != SPATE_OK)
            C_FAIL(self, at, "%s", reason.message);
    for (int i = 0; i < source->parameter_count; i++)
        source->parameters[i].initial = values[i];
}

spate_status c_take_values(const c_source *source, const char *list,
                           double values[C_MAX_PARAMETERS], spate_error *error)
{
    for (int i = 0; i < source->parameter_count; i++)
        values[i] = source->parameters[i].role == C_VALUE ? source->parameters[i].initial : 0;
    if (list)
        SPATE_TRY(take_list(source, list, list + strlen(list), values, error));
    for (int i = 0; i < source->parameter_count; i++)
        SPATE_REQUIRE(!isnan(values[i]), error,
                      "%s has no value: give one in values, or in the file's #pragma spate values",
                      source->parameters[i].name);
    return SPATE_OK;
}
