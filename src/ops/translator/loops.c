/* A marked loop's directive, and the heads of the loops that it collapses. */
#include "ops/translator/parser.h"

static bool is_number(const c_symbol *symbol)
{
    return !symbol->rank && !symbol->pointers && symbol->type.base >= C_SIGNED &&
           symbol->type.base <= C_REAL;
}

static void variable_list(c_parser *self, c_sharing sharing)
{
    do {
        const c_token *name = c_take(self);
        c_symbol *symbol = c_find(self, name);
        if (!symbol || symbol->kind != C_VARIABLE) {
            C_FAIL(self, name, "expected a variable, and not '%.*s'", C_TEXT(name));
            return;
        }
        if (sharing == C_SHARED)
            continue;
        if (sharing >= C_SUM && symbol->rank)
            C_FAIL(self, name, "a reduction must be of one number; " C_COUNTING_ADVICE);
        c_variable *variable = c_share(self, symbol, name);
        if (variable->sharing != C_SHARED)
            C_FAIL(self, name, "%.*s is in two clauses", C_TEXT(name));
        else if (symbol->type.is_const || symbol->is_side ||
                 (sharing == C_PRIVATE ? symbol->parameter != NULL : !is_number(symbol)))
            C_FAIL(self, name, "%.*s must be a local variable%s that is not const", C_TEXT(name),
                   sharing == C_PRIVATE ? "" : " of one number");
        variable->sharing = sharing;
        symbol->is_unset = sharing == C_PRIVATE;
        if (c_is_reduction(variable) && self->loop->reduction_count++ == SPATE_LOOP_REDUCTIONS)
            C_FAIL(self, name, "a loop can have at most %d reductions", SPATE_LOOP_REDUCTIONS);
    } while (c_accept(self, ","));
}

static void reduction(c_parser *self)
{
    const c_token *sign = c_take(self);
    if (!c_is_among(sign, "+ min max"))
        C_FAIL(self, sign, "a reduction must be +, min or max");
    c_expect(self, ":");
    variable_list(self, c_is(sign, "+") ? C_SUM : c_is(sign, "min") ? C_MIN : C_MAX);
}

/* Returns whether the user promises that the iterations are independent. */
static bool clause(c_parser *self)
{
    const c_token *name = c_take(self);
    if (!c_is_among(name, "collapse reduction private firstprivate shared schedule order"))
        C_FAIL(self, name,
               "%.*s cannot be translated; the clauses are collapse, reduction, private, "
               "firstprivate, shared, "
               "schedule and order%s",
               C_TEXT(name), c_is(name, "num_threads") ? ", and --threads sets the threads" : "");
    c_expect(self, "(");
    if (c_is(name, "collapse")) {
        if (c_is_among(self->next, "1 2 3"))
            self->loop->depth = *c_take(self)->text - '0';
        else
            c_fail_expected(self, "1, 2 or 3");
    } else if (c_is(name, "reduction")) {
        reduction(self);
    } else if (c_is(name, "order")) {
        c_expect(self, "concurrent");
    } else if (c_is(name, "schedule")) {
        if (!c_is_among(self->next, "static dynamic guided auto"))
            c_fail_expected(self, "static, dynamic, guided or auto");
        c_take(self);
        if (c_accept(self, ",") && !c_assignment(self).is_constant)
            C_FAIL(self, name, "the size of a chunk must be a constant");
    } else {
        /* A loop can only read what is firstprivate, which is then the same as shared. */
        variable_list(self, c_is(name, "private") ? C_PRIVATE : C_SHARED);
    }
    c_expect(self, ")");
    return c_is(name, "order");
}

static bool directive(c_parser *self)
{
    const c_token *first = c_take(self);
    if (!(c_accept(self, "pragma") && c_accept(self, "omp") && c_accept(self, "parallel") &&
          c_accept(self, "for")))
        C_FAIL(self, first, "of OpenMP, only `#pragma omp parallel for` can be translated");
    c_accept(self, "simd");
    bool is_promised = false;
    while (self->next->kind != C_END && self->next->kind != C_PRAGMA_END) {
        is_promised |= clause(self);
        c_accept(self, ",");
    }
    c_take(self);
    return is_promised;
}

/* The host works it out once, before any iteration. */
static c_span bound(c_parser *self, c_value (*parse)(c_parser *))
{
    const c_token *first = self->next;
    const int first_access = self->access_count;
    parse(self);
    for (int i = first_access; i < self->access_count; i++) {
        const c_access *each = &self->accesses[i];
        if (each->is_written || each->symbol >= self->first_local ||
            c_is_array_parameter(each->symbol) ||
            c_share(self, each->symbol, each->at)->sharing != C_SHARED)
            C_FAIL(self, each->at,
                   "the range of a marked loop must be known before it starts, so it cannot "
                   "depend on %.*s",
                   C_TEXT(each->at));
    }
    return (c_span){first, self->next};
}

static c_symbol *counter(c_parser *self)
{
    const c_token *first = self->next;
    if (!c_starts_declaration(self, first)) {
        c_symbol *symbol = c_find(self, c_take(self));
        if (!symbol || symbol->kind != C_VARIABLE || symbol->is_global || symbol->parameter)
            return NULL;
        if (symbol < self->first_local)
            c_share(self, symbol, first)->sharing = C_COUNTER;
        symbol->is_unset = false;
        return symbol;
    }
    const c_symbol symbol = c_declared(self);
    return symbol.name ? c_declare(self, &symbol) : NULL;
}

static bool accept_counter(c_parser *self, const c_range *range)
{
    return c_find(self, self->next) == range->counter && c_take(self);
}

static bool step(c_parser *self, c_range *range)
{
    const bool is_named_first = accept_counter(self, range);
    const c_token *sign = c_take(self);
    range->subtracts = *sign->text == '-';
    if (c_is_among(sign, "++ --"))
        return is_named_first || accept_counter(self, range);
    if (!is_named_first || !c_is_among(sign, "+= -="))
        return false;
    range->step = bound(self, c_assignment);
    return true;
}

static bool head(c_parser *self, c_range *range)
{
    if (!c_accept(self, "for") || !c_accept(self, "(") || !(range->counter = counter(self)) ||
        !is_number(range->counter) || range->counter->type.base == C_REAL || !c_accept(self, "="))
        return false;
    range->first = bound(self, c_assignment);
    if (!c_accept(self, ";") || !accept_counter(self, range) ||
        !c_is_among(self->next, "< <= > >="))
        return false;
    range->is_falling = *self->next->text == '>';
    range->is_inclusive = c_take(self)->length == 2;
    range->end = bound(self, c_bound);
    return c_accept(self, ";") && step(self, range) && c_accept(self, ")");
}

static bool is_sweep(const c_range *range)
{
    return range->first.end == range->first.first + 1 && c_is(range->first.first, "0") &&
           !range->is_falling && !range->is_inclusive && !range->subtracts && !range->step.first;
}

bool c_match_sweep(const c_parser *self, c_span head, c_range *range)
{
    const c_token *at = head.first, *end = head.end - 4;
    if (head.end - at < 13 || !c_is(at + 1, "int") || !c_is(at + 3, "=") || !c_is(at + 4, "0") ||
        !c_is(at + 5, ";") || !c_is(at + 7, "<") || !c_is(end, ";"))
        return false;
    *range = (c_range){c_find(self, at + 2), .end = {at + 8, end}};
    return range->counter && at[6].symbol == range->counter &&
           ((end[1].symbol == range->counter && c_is(end + 2, "++")) ||
            (end[2].symbol == range->counter && c_is(end + 1, "++")));
}

static void nest(c_parser *self, c_loop *loop)
{
    c_sweep sweeps[SPATE_LOOP_AXES];
    const int conditions = self->conditions;
    int braces = 0;
    for (int i = 0; i < loop->depth; i++) {
        while (i > 0 && c_accept(self, "{"))
            braces++;
        const c_token *first = self->next;
        if (!head(self, &loop->ranges[i])) {
            C_FAIL(self, first, "expected %s loop such as `for (int i = first; i < end; i++)`",
                   i ? "nothing but the next collapsed" : "a");
            self->sweep = NULL;
            return;
        }
        sweeps[i] = (c_sweep){loop->ranges[i], self->sweep};
        self->sweep = &sweeps[i];
        self->conditions += !is_sweep(&loop->ranges[i]);
    }
    loop->body.first = self->next;
    c_statement(self);
    loop->body.end = self->next;
    for (; braces > 0; braces--)
        if (!c_accept(self, "}"))
            C_FAIL(self, self->next, "nothing can stand between loops that are collapsed");
    self->sweep = NULL;
    self->conditions = conditions;
}

void c_marked_loop(c_parser *self)
{
    c_source *source = self->source;
    if (c_is(self->next + 2, "omp") && c_is_among(self->next + 3, "atomic critical")) {
        C_FAIL(self, self->next,
               "%.*s cannot be translated; use a reduction for one number, or " C_COUNTING_ADVICE,
               C_TEXT(self->next + 3));
        return;
    }
    if (!self->is_in_entry || self->loop || source->loop_count == C_MAX_LOOPS) {
        C_FAIL(self, self->next, "%s",
               !self->is_in_entry ? "a marked loop must be in kernel() itself"
               : self->loop       ? "a directive cannot be inside a marked loop; use collapse or "
                                    "reduction on that"
                                  : "the file is past the limit of 32 marked loops");
        return;
    }
    c_symbol *scope = self->scope;
    const int breakable = self->breakable;
    c_loop *loop = self->loop = &source->loops[source->loop_count++];
    self->first_local = &source->symbols[source->symbol_count];
    self->access_count = self->breakable = 0;
    self->may_skip = false;
    loop->whole.first = self->next;
    loop->depth = 1;
    const bool is_promised = directive(self);
    nest(self, loop);
    loop->whole.end = self->next;
    if (!c_has_failed(&source->file))
        c_check_sharing(self, is_promised);
    for (const c_variable *each = loop->variables; each < loop->variables + loop->variable_count;
         each++)
        each->symbol->is_unset = each->sharing == C_PRIVATE || each->sharing == C_COUNTER;
    self->loop = NULL;
    self->scope = scope;
    self->breakable = breakable;
}
