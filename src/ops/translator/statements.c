/* NOLINTBEGIN(misc-no-recursion): c_enter() limits the depth. */
#include "ops/translator/parser.h"

static void condition(c_parser *self)
{
    c_expect(self, "(");
    c_expression(self);
    c_expect(self, ")");
}

static void expression_until(c_parser *self, const char *end)
{
    if (!c_is(self->next, end))
        c_expression(self);
    c_expect(self, end);
}

static void branch(c_parser *self, bool is_breakable)
{
    self->conditions++, self->breakable += is_breakable;
    c_statement(self);
    self->conditions--, self->breakable -= is_breakable;
}

static void for_statement(c_parser *self)
{
    c_symbol *scope = self->scope;
    c_span head = {self->next};
    c_expect(self, "(");
    if (c_starts_declaration(self, self->next))
        c_declaration(self);
    else
        expression_until(self, ";");
    expression_until(self, ";");
    expression_until(self, ")");
    head.end = self->next;
    for (c_symbol *each = self->scope; each != scope; each = each->previous)
        each->body = self->next;

    c_sweep sweep = {.outer = self->sweep};
    if (self->loop && c_match_sweep(self, head, &sweep.range)) {
        self->sweep = &sweep, self->breakable++;
        c_statement(self);
        self->sweep = sweep.outer, self->breakable--;
    } else {
        branch(self, true);
    }
    self->scope = scope;
}

static void items(c_parser *self, bool is_switch)
{
    c_symbol *scope = self->scope;
    const c_token *outer = self->block;
    self->block = self->next;
    c_expect(self, "{");
    while (c_goes_on_until(self, "}")) {
        if (is_switch && c_is_among(self->next, "case default")) {
            if (c_is(c_take(self), "case"))
                c_assignment(self);
            c_expect(self, ":");
        } else if (!c_starts_declaration(self, self->next)) {
            c_statement(self);
        } else if (is_switch) {
            C_FAIL(self, self->next, "a declaration in a switch needs braces around it");
        } else {
            c_declaration(self);
        }
    }
    self->scope = scope, self->block = outer;
}

void c_block(c_parser *self)
{
    items(self, false);
}

static void jump(c_parser *self)
{
    const c_token *word = c_take(self);
    const bool is_return = c_is(word, "return");
    if (self->loop && (is_return || (c_is(word, "break") && !self->breakable)))
        C_FAIL(self, word, "%.*s cannot leave a marked loop, whose iterations run all at once",
               C_TEXT(word));
    self->may_skip = true;
    self->may_have_returned |= is_return && self->is_in_entry;
    if (is_return)
        expression_until(self, ";");
    else
        c_expect(self, ";");
}

static void statement(c_parser *self)
{
    const c_token *first = self->next;
    const int first_access = self->access_count;
    if (first->kind == C_PRAGMA) {
        c_marked_loop(self);
    } else if (c_is(first, "{")) {
        c_block(self);
    } else if (c_is_among(first, "break continue return")) {
        jump(self);
    } else if (c_accept(self, "for")) {
        for_statement(self);
    } else if (c_accept(self, "while")) {
        condition(self);
        branch(self, true);
    } else if (c_accept(self, "do")) {
        branch(self, true);
        c_expect(self, "while");
        condition(self);
        c_expect(self, ";");
    } else if (c_accept(self, "switch")) {
        condition(self);
        self->conditions++, self->breakable++;
        items(self, true);
        self->conditions--, self->breakable--;
    } else if (c_accept(self, "if")) {
        condition(self);
        branch(self, false);
        if (c_accept(self, "else"))
            branch(self, false);
        else
            c_note_statement(self, (c_span){first, self->next}, first_access);
    } else {
        expression_until(self, ";");
        c_note_statement(self, (c_span){first, self->next}, first_access);
    }
}

void c_statement(c_parser *self)
{
    if (!c_enter(self))
        return;
    statement(self);
    c_leave(self);
}
/* NOLINTEND(misc-no-recursion) */
