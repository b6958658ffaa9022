/* Recursive descent. Each rule returns the instruction that has its value. After a mistake that is
 * any instruction at all, and the rules unwind because the tokens have ended. */
#include "ops/expression/expression.h"
#include "ops/expression/tokens.h"

#define FAIL(self, ...) (spate_tokens_fail(&(self)->tokens, __VA_ARGS__), 0)
#define TEXT_OF(token) (token)->length, (token)->start

typedef struct binding {
    const char *name;
    int length;
    int instruction;     /* or -1 until it is needed */
    spate_symbol symbol; /* without a name, if the text defines it */
} binding;

typedef struct parser {
    spate_tokens tokens;
    const spate_language *language;
    spate_expression *out;
    float values[SPATE_EXPR_MAX_INSTRUCTIONS]; /* of the instructions that are numbers */
    binding bindings[SPATE_EXPR_MAX_SYMBOLS + SPATE_EXPR_MAX_NAMES];
    int binding_count, defined_count, depth;
    bool takes_values;
    int luma_weights[2]; /* the instructions, or 0 */
} parser;

/* Instructions */

static int emit(parser *self, spate_instruction instruction)
{
    spate_expression *out = self->out;
    for (int i = 0; instruction.opcode != SPATE_EXPR_NUMBER && i < out->count; i++)
        if (out->instructions[i].opcode == instruction.opcode &&
            memcmp(&out->instructions[i].read, &instruction.read, sizeof(spate_read)) == 0)
            return i;
    if (out->count == SPATE_EXPR_MAX_INSTRUCTIONS)
        return FAIL(self, &self->tokens.next,
                    "there are more than the limit of %d numbers, samples and operations",
                    SPATE_EXPR_MAX_INSTRUCTIONS);
    out->instructions[out->count] = instruction;
    return out->count++;
}

/* Equal numbers stay apart, so that the instructions do not depend on their values. */
static int emit_number(parser *self, float value)
{
    const int index = emit(self, (spate_instruction){SPATE_EXPR_NUMBER});
    self->values[index] = value;
    return index;
}

static int apply(parser *self, spate_opcode opcode, int a, int b, int c)
{
    spate_instruction instruction = {opcode};
    const int operands[] = {a, b, c};
    bool varies = false;
    for (int i = 0; i < 3 && i < spate_opcode_describe(opcode)->operands; i++) {
        instruction.operands[i] = (uint8_t)operands[i];
        varies |= self->out->instructions[operands[i]].opcode != SPATE_EXPR_NUMBER;
    }
    const float *values = self->values;
    return varies ? emit(self, instruction)
                  : emit_number(self, spate_opcode_apply(opcode, values[a], values[b], values[c]));
}

static int emit_sample(parser *self, spate_read read, uint8_t channel)
{
    read.channel = channel;
    return emit(self, (spate_instruction){SPATE_EXPR_READ, .read = read});
}

/* Luma is green plus shares of the differences from it, which is exact for grey. */
static int emit_read(parser *self, spate_read read)
{
    if (read.channel != SPATE_EXPR_LUMA)
        return emit_sample(self, read, read.channel);
    const int green = emit_sample(self, read, 1);
    int sum = green;
    for (uint8_t channel = 0; channel <= 2; channel += 2) {
        const int difference =
            apply(self, SPATE_EXPR_SUBTRACT, emit_sample(self, read, channel), green, 0);
        int *weight = &self->luma_weights[channel / 2];
        if (!*weight)
            *weight = emit_number(self, channel ? 0.0722f : 0.2126f);
        sum = apply(self, SPATE_EXPR_ADD, sum,
                    apply(self, SPATE_EXPR_MULTIPLY, difference, *weight, 0), 0);
    }
    return sum;
}

/* Drops what no result needs, and fills the table of numbers. */
static void compact(parser *self)
{
    spate_expression *out = self->out;
    bool is_needed[SPATE_EXPR_MAX_INSTRUCTIONS] = {0};
    for (int i = 0; i < out->result_count; i++)
        is_needed[out->results[i]] = true;
    for (int i = out->count - 1; i >= 0; i--)
        for (int k = 0;
             is_needed[i] && k < spate_opcode_describe(out->instructions[i].opcode)->operands; k++)
            is_needed[out->instructions[i].operands[k]] = true;

    uint8_t places[SPATE_EXPR_MAX_INSTRUCTIONS] = {0};
    int kept = 0;
    for (int i = 0; i < out->count; i++) {
        spate_instruction each = out->instructions[i];
        out->instructions[i] = (spate_instruction){0};
        if (!is_needed[i])
            continue;
        for (int k = 0; k < spate_opcode_describe(each.opcode)->operands; k++)
            each.operands[k] = places[each.operands[k]];
        if (each.opcode == SPATE_EXPR_NUMBER) {
            if (out->number_count == SPATE_EXPR_MAX_NUMBERS) {
                spate_tokens_fail(&self->tokens, &self->tokens.next,
                                  "there are more than the limit of %d numbers",
                                  SPATE_EXPR_MAX_NUMBERS);
                return;
            }
            each.number = (uint8_t)out->number_count;
            out->numbers[out->number_count++] = self->values[i];
        }
        places[i] = (uint8_t)kept;
        out->instructions[kept++] = each;
    }
    out->count = kept;
    for (int i = 0; i < out->result_count; i++)
        out->results[i] = places[out->results[i]];
}

/* Names */

static binding *find_binding(parser *self, const spate_token *name)
{
    for (binding *each = self->bindings; each < self->bindings + self->binding_count; each++)
        if (each->length == name->length &&
            memcmp(each->name, name->start, (size_t)name->length) == 0)
            return each;
    return NULL;
}

/* The opcode, or -1. */
static int find_function(const spate_token *name)
{
    for (int opcode = 0; opcode < SPATE_EXPR_NUMBER; opcode++)
        if (spate_token_is(name, spate_opcode_describe(opcode)->name))
            return opcode;
    return -1;
}

static void add_symbols(parser *self, const spate_symbol *symbols)
{
    for (const spate_symbol *each = symbols; each->name; each++)
        self->bindings[self->binding_count++] =
            (binding){each->name, (int)strlen(each->name), -1, *each};
}

/* With an instruction of -1, it is a named value. */
static void define(parser *self, const spate_token *name, int instruction, float value)
{
    binding *known = find_binding(self, name);
    /* A flag that is given again overrides itself. */
    if (known && instruction < 0 && !known->symbol.name)
        known->symbol.value = value;
    else if (known)
        spate_tokens_fail(&self->tokens, name, "'%.*s' already has a meaning", TEXT_OF(name));
    else if (self->defined_count++ == SPATE_EXPR_MAX_NAMES)
        spate_tokens_fail(&self->tokens, name, "there are more than the limit of %d names",
                          SPATE_EXPR_MAX_NAMES);
    else if (self->tokens.status == SPATE_OK)
        self->bindings[self->binding_count++] = (binding){
            name->start, name->length, instruction, {NULL, SPATE_EXPR_NUMBER, .value = value}};
}

/* Fails if the word is another language's for something that this one has. */
static void refuse_foreign(parser *self, const spate_token *word)
{
    static const char *const words[][2] = {
        {"if", "'condition ? then : otherwise'"},
        {"and", "'&&'"},
        {"or", "'||'"},
        {"not", "'!'"},
        {"clip", "'clamp'"},
        {"lerp", "'mix'"},
        {"ln", "'log'"},
    };
    for (size_t i = 0; i < SPATE_COUNT(words); i++)
        if (spate_token_is(word, words[i][0]))
            spate_tokens_fail(&self->tokens, word, "there is no '%s'; did you mean %s?",
                              words[i][0], words[i][1]);
}

static int fail_unknown(parser *self, const spate_token *name, bool is_function)
{
    refuse_foreign(self, name);
    if (self->tokens.status != SPATE_OK)
        return 0;
    const bool is_channel = spate_token_is(name, "red") || spate_token_is(name, "green") ||
                            spate_token_is(name, "blue") || spate_token_is(name, "alpha");
    spate_token best = {0};
    int least = spate_min(name->length, 2 + (name->length > 4));
    for (int i = 0; i < (is_function ? SPATE_EXPR_NUMBER : self->binding_count); i++) {
        const char *text = is_function ? spate_opcode_describe(i)->name : self->bindings[i].name;
        const int length = is_function ? (int)strlen(text) : self->bindings[i].length;
        /* Failing that, a channel's name suggests its initial. */
        const bool is_short_form = is_channel && *text == *name->start && length == 1;
        const int distance = spate_token_distance(name, text, length);
        if (distance < least || (is_short_form && !best.start))
            best = (spate_token){.start = text, .length = length},
            least = spate_min(least, distance);
    }
    if (!best.start && !is_function && self->takes_values)
        return FAIL(self, name,
                    "there is no name '%.*s'; give it a number in values, as with --values %.*s=1",
                    TEXT_OF(name), TEXT_OF(name));
    const char *kind = is_function ? "function" : "name";
    return best.start ? FAIL(self, name, "there is no %s '%.*s'; did you mean '%.*s'?", kind,
                             TEXT_OF(name), TEXT_OF(&best))
                      : FAIL(self, name, "there is no %s '%.*s'", kind, TEXT_OF(name));
}

/* The grammar, from the tightest rule to the loosest */

static int parse_expression(parser *self);

static float parse_signed_number(spate_tokens *tokens)
{
    const bool is_negative = !spate_tokens_accept(tokens, "+") && spate_tokens_accept(tokens, "-");
    if (tokens->next.kind != SPATE_TOKEN_NUMBER)
        spate_tokens_refuse(tokens, "a number");
    const float size = spate_tokens_take(tokens).value;
    return is_negative ? -size : size;
}

static int8_t parse_offset(parser *self, const char *closing)
{
    const spate_token start = self->tokens.next;
    const float offset = parse_signed_number(&self->tokens);
    const int reach = self->language->reach;
    if (offset != truncf(offset) || fabsf(offset) > (float)reach)
        return FAIL(self, &start, "an offset must be a whole number from -%d to %d", reach, reach);
    spate_tokens_expect(&self->tokens, closing);
    return (int8_t)offset;
}

static int parse_name(parser *self, const spate_token *name)
{
    binding *known = find_binding(self, name);
    if (!known)
        return find_function(name) < 0
                   ? fail_unknown(self, name, false)
                   : FAIL(self, name, "%.*s is a function, and needs brackets", TEXT_OF(name));
    const spate_symbol *symbol = &known->symbol;
    spate_read read = {symbol->input, symbol->channel};
    self->out->has_time |= symbol->is_time;
    if (spate_tokens_accept(&self->tokens, "[")) {
        if (symbol->opcode != SPATE_EXPR_READ || !self->language->reach)
            return FAIL(self, name, "the neighbours of '%.*s' cannot be read", TEXT_OF(name));
        read.dx = parse_offset(self, ",");
        read.dy = parse_offset(self, "]");
        return emit_read(self, read);
    }
    if (known->instruction < 0)
        known->instruction = symbol->opcode == SPATE_EXPR_READ ? emit_read(self, read)
                             : symbol->opcode == SPATE_EXPR_NUMBER
                                 ? emit_number(self, symbol->value)
                                 : emit(self, (spate_instruction){symbol->opcode});
    return known->instruction;
}

static int parse_call(parser *self, const spate_token *name)
{
    const int opcode = find_function(name);
    if (opcode < 0)
        return fail_unknown(self, name, true);
    const bool takes_more = opcode == SPATE_EXPR_MIN || opcode == SPATE_EXPR_MAX;
    const int wanted = spate_opcode_describe(opcode)->operands;
    int operands[3] = {0}, count = 0;
    do {
        if (takes_more && count == 2)
            operands[0] = apply(self, opcode, operands[0], operands[--count], 0);
        operands[spate_min(count++, 2)] = parse_expression(self);
    } while (spate_tokens_accept(&self->tokens, ","));
    spate_tokens_expect(&self->tokens, ")");
    if (count != wanted)
        return FAIL(self, name, "%.*s takes %d argument%s, not %d", TEXT_OF(name), wanted,
                    takes_more   ? "s or more"
                    : wanted > 1 ? "s"
                                 : "",
                    count);
    return apply(self, opcode, operands[0], operands[1], operands[2]);
}

static int parse_primary(parser *self)
{
    spate_tokens *tokens = &self->tokens;
    if (tokens->next.kind == SPATE_TOKEN_NUMBER)
        return emit_number(self, spate_tokens_take(tokens).value);
    if (tokens->next.kind == SPATE_TOKEN_NAME) {
        const spate_token name = spate_tokens_take(tokens);
        return spate_tokens_accept(tokens, "(") ? parse_call(self, &name) : parse_name(self, &name);
    }
    if (!spate_tokens_accept(tokens, "("))
        spate_tokens_refuse(tokens, "a number, a name or '('");
    const int inner = tokens->status == SPATE_OK ? parse_expression(self) : 0;
    spate_tokens_expect(tokens, ")");
    return inner;
}

/* Every cycle of rules passes through here, which bounds the stack. */
static int nested(parser *self, int (*rule)(parser *))
{
    if (self->depth == SPATE_EXPR_MAX_NESTING)
        return FAIL(self, &self->tokens.next, "this is nested deeper than the limit of %d",
                    SPATE_EXPR_MAX_NESTING);
    self->depth++;
    const int result = rule(self);
    self->depth--;
    return result;
}

/* A power binds tighter than a sign before it, so -x^2 is negative. */
static int parse_unary(parser *self)
{
    spate_tokens *tokens = &self->tokens;
    if (spate_tokens_accept(tokens, "-"))
        return apply(self, SPATE_EXPR_NEGATE, nested(self, parse_unary), 0, 0);
    if (spate_tokens_accept(tokens, "!"))
        return apply(self, SPATE_EXPR_NOT, nested(self, parse_unary), 0, 0);
    if (spate_tokens_accept(tokens, "+"))
        return nested(self, parse_unary);
    const int base = parse_primary(self);
    if (!spate_tokens_accept(tokens, "^") && !spate_tokens_accept(tokens, "**"))
        return base;

    /* A written 2, 3 or 4 needs no logarithm. */
    const spate_token first = tokens->next;
    const int literal = self->out->count, exponent = nested(self, parse_unary);
    if (exponent != literal || (first.value != 2 && first.value != 3 && first.value != 4))
        return apply(self, SPATE_EXPR_POW, base, exponent, 0);
    const int square = apply(self, SPATE_EXPR_MULTIPLY, base, base, 0);
    return first.value == 2
               ? square
               : apply(self, SPATE_EXPR_MULTIPLY, square, first.value == 3 ? base : square, 0);
}

typedef enum precedence {
    EITHER,
    BOTH,
    COMPARISON,
    SUM,
    PRODUCT,
} precedence;

static const struct infix {
    const char *sign;
    int precedence;
    spate_opcode opcode;
    bool swaps;
} infixes[] = {
    {"||", EITHER, SPATE_EXPR_OR},
    {"&&", BOTH, SPATE_EXPR_AND},
    {"<", COMPARISON, SPATE_EXPR_LESS},
    {"<=", COMPARISON, SPATE_EXPR_AT_MOST},
    {">", COMPARISON, SPATE_EXPR_LESS, true},
    {">=", COMPARISON, SPATE_EXPR_AT_MOST, true},
    {"==", COMPARISON, SPATE_EXPR_EQUAL},
    {"!=", COMPARISON, SPATE_EXPR_UNEQUAL},
    {"+", SUM, SPATE_EXPR_ADD},
    {"-", SUM, SPATE_EXPR_SUBTRACT},
    {"*", PRODUCT, SPATE_EXPR_MULTIPLY},
    {"/", PRODUCT, SPATE_EXPR_DIVIDE},
    {"%", PRODUCT, SPATE_EXPR_MOD},
};

static const struct infix *find_infix(const spate_token *token)
{
    for (size_t i = 0; i < SPATE_COUNT(infixes); i++)
        if (spate_token_is(token, infixes[i].sign))
            return &infixes[i];
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call is for a tighter precedence. */
static int parse_infixes(parser *self, int loosest)
{
    int left = parse_unary(self), last = -1;
    for (const struct infix *infix;
         (infix = find_infix(&self->tokens.next)) && infix->precedence >= loosest;) {
        /* C and Python give 0 < x < 1 different meanings. */
        if (infix->precedence == COMPARISON && last == COMPARISON)
            return FAIL(self, &self->tokens.next, "join two comparisons with '&&'");
        last = infix->precedence;
        spate_tokens_take(&self->tokens);
        const int right = parse_infixes(self, last + 1);
        left =
            apply(self, infix->opcode, infix->swaps ? right : left, infix->swaps ? left : right, 0);
    }
    refuse_foreign(self, &self->tokens.next);
    return left;
}

static int parse_conditional(parser *self)
{
    const int condition = parse_infixes(self, EITHER);
    if (!spate_tokens_accept(&self->tokens, "?"))
        return condition;
    const int then = parse_expression(self);
    spate_tokens_expect(&self->tokens, ":");
    return apply(self, SPATE_EXPR_WHERE, condition, then, parse_expression(self));
}

static int parse_expression(parser *self)
{
    return nested(self, parse_conditional);
}

/* Definitions and results. */
static void parse_statements(parser *self)
{
    spate_tokens *tokens = &self->tokens;
    int results = 0;
    do {
        spate_tokens ahead = *tokens;
        const spate_token name = spate_tokens_take(&ahead);
        if (name.kind == SPATE_TOKEN_NAME && spate_tokens_accept(&ahead, "=")) {
            *tokens = ahead;
            define(self, &name, parse_conditional(self), 0);
        } else {
            self->out->results[results++ % 4] = (uint8_t)parse_conditional(self);
        }
    } while (spate_tokens_accept(tokens, ",") ||
             (spate_tokens_accept(tokens, ";") && tokens->next.kind != SPATE_TOKEN_END));

    const bool has_color = self->language->has_color;
    if (tokens->next.kind != SPATE_TOKEN_END)
        spate_tokens_refuse(tokens, "an operator");
    else if (results != 1 && !(has_color && (results == 3 || results == 4)))
        spate_tokens_fail(tokens, &tokens->next, "there are %d results, and must be %s", results,
                          has_color ? "1 for grey, 3 for colour or 4 with alpha" : "1");
    if (results == 3)
        self->out->results[results++] = (uint8_t)emit_sample(self, (spate_read){0}, 3);
    self->out->result_count = results;
}

static void parse_values(parser *self)
{
    spate_tokens *tokens = &self->tokens;
    while (tokens->next.kind != SPATE_TOKEN_END) {
        if (spate_tokens_accept(tokens, ";") || spate_tokens_accept(tokens, ","))
            continue;
        if (tokens->next.kind != SPATE_TOKEN_NAME)
            spate_tokens_refuse(tokens, "a name, as in gain=1.5");
        const spate_token name = spate_tokens_take(tokens);
        spate_tokens_expect(tokens, "=");
        define(self, &name, -1, parse_signed_number(tokens));
    }
}

spate_status spate_expression_parse(spate_expression *expression, const char *text,
                                    const char *values, const spate_language *language,
                                    spate_error *error)
{
    static const spate_symbol constants[] = {
        {"pi", SPATE_EXPR_NUMBER, .value = 2 * SPATE_HALF_PI},
        {"nan", SPATE_EXPR_NUMBER, .value = NAN},
        {0},
    };
    memset(expression, 0, sizeof(*expression));
    parser self = {spate_tokens_of("values", values ? values : "", error), language, expression};
    self.takes_values = values != NULL;
    add_symbols(&self, language->symbols);
    add_symbols(&self, constants);
    parse_values(&self);
    SPATE_TRY(self.tokens.status);

    self.tokens = spate_tokens_of("expr", text, error);
    parse_statements(&self);
    if (self.tokens.status == SPATE_OK)
        compact(&self);
    return self.tokens.status;
}
