/* How a marked loop uses its variables, and whether its iterations can run at once. */
#include "ops/translator/parser.h"

c_variable *c_share(c_parser *self, c_symbol *symbol, const c_token *at)
{
    c_loop *loop = self->loop;
    c_variable *variable = loop->variables;
    while (variable < loop->variables + loop->variable_count && variable->symbol != symbol)
        variable++;
    if (variable == loop->variables + C_MAX_VARIABLES) {
        C_FAIL(self, at, "a marked loop can use at most %d variables from outside it",
               C_MAX_VARIABLES);
        return variable - 1;
    }
    if (!variable->symbol)
        loop->variables[loop->variable_count++].symbol = symbol;
    if (symbol->pointers)
        C_FAIL(self, at, "%.*s is a pointer from outside the loop, which a GPU cannot follow%s",
               C_TEXT(at), symbol->parameter ? "; set a result after the loop" : "");
    return variable;
}

c_value c_note_use(c_parser *self, c_symbol *symbol, const c_token *at)
{
    /* What is set in parts, or through a pointer, is not followed. */
    if (self->loop && (symbol->rank || symbol->type.base == C_STRUCT || c_is(at - 1, "&")))
        symbol->is_unset = false;
    if (symbol->is_unset && !c_is(at + 1, "="))
        C_FAIL(self, at, "%.*s is private to a marked loop, so it has no value here", C_TEXT(at));
    if (!self->loop && c_is_array_parameter(symbol))
        C_FAIL(self, at,
               "%.*s may be in a GPU's memory, so only marked loops can use it; mark this loop, or "
               "put serial code in a marked loop of one iteration, with order(concurrent)",
               C_TEXT(at));
    if (!self->loop || symbol->is_global)
        return (c_value){symbol};
    if (self->access_count == C_MAX_ACCESSES) {
        C_FAIL(self, at, "a marked loop can name variables at most %d times", C_MAX_ACCESSES);
        return (c_value){symbol};
    }
    if (symbol < self->first_local)
        c_share(self, symbol, at);
    c_access *access = &self->accesses[self->access_count++];
    *access = (c_access){at, symbol};
    return (c_value){symbol, access};
}

void c_note_write(c_parser *self, c_value target, const c_token *at)
{
    if (!target.symbol)
        return;
    if (target.symbol->is_side)
        C_FAIL(self, at, "%.*s is the size of an array, so it cannot change",
               C_TEXT(target.symbol->name));
    target.symbol->is_unset = false;
    if (target.access)
        target.access->is_written = true;
}

static bool may_write(const c_access *access)
{
    return access->is_written || (access->escapes && !access->symbol->type.is_const);
}

static c_sharing sharing_of(const c_parser *self, const c_symbol *symbol)
{
    const c_loop *loop = self->loop;
    for (int i = 0; i < loop->depth; i++)
        if (loop->ranges[i].counter == symbol)
            return C_COUNTER;
    for (int i = 0; i < loop->variable_count; i++)
        if (loop->variables[i].symbol == symbol)
            return loop->variables[i].sharing;
    return symbol->is_global || symbol->kind == C_CONSTANT ? C_SHARED : C_PRIVATE;
}

/* Whether the statement is `sum += x;`, `sum = sum + x;`, `sum = x + sum;`, `sum++;` or the like.
 */
static bool adds_to(c_span statement, const c_symbol *sum)
{
    const c_token *at = statement.first;
    if (at->symbol != sum)
        return c_is_among(at, "++ --") && at[1].symbol == sum && c_is(at + 2, ";");
    const bool is_long = c_is(at + 1, "=");
    if (!is_long && !c_is_among(at + 1, "+= -= ++ --"))
        return false;
    int depth = 0, terms = 0;
    for (at += 2; at < statement.end; at++) {
        depth += c_is_among(at, "( [") - c_is_among(at, ") ]");
        const bool is_term = !depth && c_is_among(at - 1, "= +") && c_is_among(at + 1, "+ - ;");
        if (at->symbol == sum
                ? !is_term
                : is_long && !depth && c_is_among(at, "<< >> < > <= >= == != ? | ^ && || ,"))
            return false;
        terms += at->symbol == sum;
    }
    return terms == is_long;
}

/* Whether the statement compares the variable and sets it, but does no arithmetic with it. */
static bool selects(c_span statement, const c_symbol *extreme)
{
    bool is_read = false;
    for (const c_token *at = statement.first; at < statement.end; at++) {
        const bool is_named = at->symbol == extreme;
        if (c_is_among(at, "break continue") ||
            (is_named && (c_is_among(at - 1, "+ - * / ++ --") ||
                          !c_is_among(at + 1, "= < <= > >= ? : , ) ; && ||"))))
            return false;
        is_read |= is_named && !c_is(at + 1, "=");
    }
    return is_read;
}

/* A thread has only its own part of a reduction, so nothing else may depend on that. */
static void note_update(c_parser *self, c_span statement, int first)
{
    const c_symbol *written = NULL;
    for (int i = first; i < self->access_count; i++) {
        const c_access *each = &self->accesses[i];
        if (may_write(each) && written && written != each->symbol)
            return;
        written = may_write(each) ? each->symbol : written;
    }
    if (!written || !(sharing_of(self, written) == C_SUM ? adds_to : selects)(statement, written))
        return;
    for (int i = first; i < self->access_count; i++)
        self->accesses[i].is_update |= self->accesses[i].symbol == written;
}

static int digit_of(c_span span)
{
    return span.end == span.first + 1 && c_is_among(span.first, "0 1 2 3 4 5 6 7 8")
               ? *span.first->text - '0'
               : -1;
}

/* The channels that `array[y][x][c] = ...` sets throughout, with all bits for all of them. */
static uint32_t channels_filled(const c_parser *self, const c_access *access)
{
    const c_symbol *array = access->symbol;
    const int last = array->rank - 1;
    unsigned swept = 0;
    for (const c_sweep *sweep = self->sweep; sweep; sweep = sweep->outer) {
        int i = 0;
        while (i <= last && !(access->subscripts[i].end == access->subscripts[i].first + 1 &&
                              access->subscripts[i].first->symbol == sweep->range.counter &&
                              c_spans_match(sweep->range.end, array->sides[i])))
            i++;
        if (i > last)
            return 0;
        swept |= 1u << i;
    }
    if (swept == (2u << last) - 1)
        return UINT32_MAX;
    const int channel = digit_of(access->subscripts[last]), count = digit_of(array->sides[last]);
    return swept == (1u << last) - 1 && channel >= 0 && count > 0
               ? 1u << channel | UINT32_MAX << count
               : 0;
}

void c_note_statement(c_parser *self, c_span statement, int first_access)
{
    if (!self->loop || first_access == self->access_count || c_has_failed(&self->source->file))
        return;
    note_update(self, statement, first_access);
    c_access *access = &self->accesses[first_access];
    const int rank = access->symbol->rank;
    if (access->at == statement.first && !self->conditions &&
        c_is_array_parameter(access->symbol) && access->subscript_count == rank &&
        c_is(access->subscripts[rank - 1].end + 1, "="))
        access->fills = channels_filled(self, access);
}

/* Whether it is `counter`, `2 * counter + offset` or the like, which no other iteration has. */
static bool is_distinct(const c_parser *self, c_span subscript, const c_symbol *counter)
{
    int count = 0;
    for (const c_token *at = subscript.first; at < subscript.end; at++) {
        const bool is_fixed = at->symbol && at->symbol->kind != C_FUNCTION &&
                              sharing_of(self, at->symbol) == C_SHARED;
        if (at->symbol == counter)
            count++;
        else if (!is_fixed && at->kind != C_NUMBER && !c_is_among(at, "+ - * ( )"))
            return false;
    }
    return count == 1;
}

/* NULL if the counter keeps the array's accesses apart, and otherwise one that is to blame. */
static const c_access *find_conflict(const c_parser *self, const c_access *write,
                                     const c_symbol *counter)
{
    const c_access *end = self->accesses + self->access_count, *blamed = write;
    for (int i = 0; i < write->subscript_count; i++) {
        if (!is_distinct(self, write->subscripts[i], counter))
            continue;
        for (blamed = self->accesses; blamed < end; blamed++)
            if (blamed->symbol == write->symbol &&
                (i >= blamed->subscript_count ||
                 !c_spans_match(blamed->subscripts[i], write->subscripts[i])))
                break;
        if (blamed == end)
            return NULL;
    }
    return blamed;
}

static void check_array(c_parser *self, const c_access *write)
{
    for (int i = 0; i < self->loop->depth; i++) {
        const c_symbol *counter = self->loop->ranges[i].counter;
        const c_access *blamed = find_conflict(self, write, counter);
        if (blamed)
            C_FAIL(
                self, blamed->at,
                "the iteration for another %.*s may %s this element of %.*s%s; if the "
                "iterations are independent, say so with order(concurrent)",
                C_TEXT(counter->name), blamed == write ? "also write" : "write", C_TEXT(blamed->at),
                blamed->is_written || !may_write(blamed) ? ""
                                                         : ", through a pointer that is not const");
    }
}

static void note_filled(c_parser *self, const c_symbol *array)
{
    uint32_t channels = 0;
    bool is_sure = !self->may_skip && !self->may_have_returned && !array->parameter->is_used;
    for (const c_access *each = self->accesses; each < self->accesses + self->access_count; each++)
        if (each->symbol == array)
            channels |= each->fills, is_sure &= each->fills != 0;
    array->parameter->is_filled |= is_sure && channels == UINT32_MAX;
    array->parameter->is_used = true;
}

void c_check_sharing(c_parser *self, bool trusts_arrays)
{
    unsigned checked = trusts_arrays ? ~0u : 0; /* a bit for each array */
    for (const c_access *each = self->accesses; each < self->accesses + self->access_count;
         each++) {
        const c_symbol *symbol = each->symbol;
        const c_sharing sharing = sharing_of(self, symbol);
        if (sharing >= C_SUM && (!each->is_update || each->escapes))
            C_FAIL(self, each->at,
                   "%.*s is a reduction, so the loop can use it only in a statement such as `%s`",
                   C_TEXT(each->at),
                   sharing == C_SUM   ? "sum += x;"
                   : sharing == C_MIN ? "if (x < low) low = x;"
                                      : "if (x > high) high = x;");
        if (!may_write(each))
            continue;
        self->may_skip |= symbol->body && each->at >= symbol->body;
        if (sharing == C_COUNTER) {
            C_FAIL(self, each->at, "a marked loop cannot change its counter %.*s",
                   C_TEXT(each->at));
        } else if (sharing == C_SHARED && !c_is_array_parameter(symbol) && symbol->rank &&
                   each->is_written) {
            C_FAIL(
                self, each->at,
                "%.*s is a local array from outside the loop, which can only read it; fill it in "
                "a loop that is not marked, make it a parameter of kernel(), or make it private",
                C_TEXT(each->at));
        } else if (sharing == C_SHARED && !c_is_array_parameter(symbol)) {
            C_FAIL(self, each->at, "every iteration may write the same %.*s; %s", C_TEXT(each->at),
                   each->is_written
                       ? "declare it inside the loop, or make it private or a reduction"
                       : "pass it only as const");
        } else if (sharing == C_SHARED && !(checked >> symbol->parameter->slot & 1)) {
            checked |= 1u << symbol->parameter->slot;
            check_array(self, each);
        }
    }
    for (int i = 0; i < self->loop->variable_count; i++)
        if (c_is_array_parameter(self->loop->variables[i].symbol))
            note_filled(self, self->loop->variables[i].symbol);
}
