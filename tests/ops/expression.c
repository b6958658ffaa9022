/* The language, and the accuracy of its functions. */
#include "ops/expression/expression.h"

#include <float.h>
#include <stdio.h>

#include "support/canvas.h"

static const spate_symbol symbols[] = {
    {"r", SPATE_EXPR_READ},
    {"nir", SPATE_EXPR_READ, 1},
    {"width", SPATE_EXPR_NUMBER, .value = 640},
    {0},
};
static const spate_language language = {symbols, SPATE_EXPR_MAX_REACH, true};

static spate_status parse(const char *text, const char *values, spate_error *error)
{
    spate_expression expression;
    return spate_expression_parse(&expression, text, values, &language, error);
}

/* Where every read gives 3. */
static float value_of(const char *text)
{
    spate_expression expression;
    assert_ok(spate_expression_parse(&expression, text, "k=2; m=-1e3, k=5", &language, &error));
    float values[SPATE_EXPR_MAX_INSTRUCTIONS] = {0};
    for (int i = 0; i < expression.count; i++)
        values[i] = expression.instructions[i].opcode == SPATE_EXPR_READ
                        ? 3
                        : spate_expression_step(&expression, i, values);
    return values[expression.results[0]];
}

Test(expression, has_the_grammar_of_the_manual)
{
    static const struct {
        const char *text;
        float value;
    } cases[] = {
        {"1 + 2 * r - 8 / 4 / 2", 6},
        {"-r^2", -9},
        {"2^r^2", 512},
        {"r ** -1 * 3", 1},
        {"r^2^0", 3},
        {"r^2 + r^3 + r^4", 117},
        {"r^(2 + 1)", 27},
        {"-7 % r", 2},
        {"1 < r && r <= 3 || 0", 1},
        {"!r + (r > 4) + (r >= 3) + (r != 3) + (r == 3)", 2},
        {"r < 1 ? 10 : r < 4 ? 20 : 30", 20},
        {"min(9, r, 7, 8) + max(1, 2, r)", 6},
        {"d = r - 1; e = d * d; e + d;", 6},
        {"k * m + width", -4360},
        {".5 + 5. + 1e1 + 25E-2", 15.75f},
        {"isnan(nan > 0 ? 1 : 2) + isnan(min(1, nan)) + (1 ? 4 : nan)", 6},
        {"\xef\xbb\xbfr +\r\n\tr[-64, +64]\r\n", 6},
    };
    for (size_t i = 0; i < SPATE_COUNT(cases); i++)
        cr_expect_float_eq(value_of(cases[i].text), cases[i].value, 1e-5, "%s gives %g",
                           cases[i].text, value_of(cases[i].text));
}

Test(expression, a_mistake_has_its_column_and_a_suggestion)
{
    static const char *const cases[][3] = {
        {"1 + nri", NULL, "expr, column 5: there is no name 'nri'; did you mean 'nir'?"},
        {"sqr(r)", NULL, "column 1: there is no function 'sqr'; did you mean 'sqrt'?"},
        {"NIR", NULL, "did you mean 'nir'?"},
        {"R", NULL, "did you mean 'r'?"},
        {"red", NULL, "did you mean 'r'?"},
        {"r * rain", "", "column 5: there is no name 'rain'; give it a number in values"},
        {"if(r, 1, 2)", NULL, "did you mean 'condition ? then : otherwise'?"},
        {"1 if r else 2", NULL, "column 3: there is no 'if'"},
        {"(r and 1)", NULL, "column 4: there is no 'and'; did you mean '&&'?"},
        {"r or 1", NULL, "did you mean '||'?"},
        {"not r", NULL, "did you mean '!'?"},
        {"clip(r, 0, 1)", NULL, "did you mean 'clamp'?"},
        {"lerp(0, 1, r)", NULL, "did you mean 'mix'?"},
        {"ln(r)", NULL, "did you mean 'log'?"},
        {"r * gian", "gain=2", "column 5: there is no name 'gian'; did you mean 'gain'?"},
        {"r +\n  (1", NULL, "line 2, column 5: expected ')', but the text ends"},
        {"r r", NULL, "column 3: expected an operator, not 'r'"},
        {"", NULL, "column 1: expected a number, a name or '('"},
        {"r, r", NULL, "there are 2 results"},
        {"0 < r < 1", NULL, "column 7: join two comparisons with '&&'"},
        {"r & 1", NULL, "did you mean '&&'?"},
        {"clamp(r, 1)", NULL, "clamp takes 3 arguments, not 2"},
        {"sin", NULL, "needs brackets"},
        {"r[65,0]", NULL, "column 3: an offset must be a whole number from -64 to 64"},
        {"width[1,0]", NULL, "the neighbours of 'width' cannot be read"},
        {"r = 1; r", NULL, "'r' already has a meaning"},
        {"1e39", NULL, "too large"},
        {"r \xe2\x88\x92 1", NULL, "column 3: this character is not plain ASCII"},
        {"r\"); evil(\"", NULL, "column 2: '\"' has no meaning here"},
        {"r", "gain=x", "values, column 6: expected a number, not 'x'"},
    };
    for (size_t i = 0; i < SPATE_COUNT(cases); i++)
        assert_fails(parse(cases[i][0], cases[i][1], &error), SPATE_ERROR_ARGUMENT, cases[i][2]);
}

static const char *repeat(char *text, const char *before, int count, const char *after)
{
    char *end = text;
    for (int i = 0; i < 2 * count + 1; i++)
        end = stpcpy(end, i < count ? before : i == count ? "r" : after);
    return text;
}

Test(expression, the_limits_are_as_stated)
{
    static char text[1 << 15];
    assert_ok(parse(repeat(text, " ", 4095, ""), NULL, &error));
    assert_fails(parse(repeat(text, " ", 4096, ""), NULL, &error), SPATE_ERROR_ARGUMENT, "4096");
    assert_ok(parse(repeat(text, "(", 32, ")"), NULL, &error));
    assert_ok(parse(repeat(text, "", 255, "+r"), NULL, &error));
    assert_fails(parse(repeat(text, "", 256, "+r"), NULL, &error), SPATE_ERROR_ARGUMENT, "256");
    static const char *const nests[][2] = {{"(", ")"}, {"-", ""},    {"abs(", ")"},
                                           {"r^", ""}, {"r?r:", ""}, {"r?", ":r"}};
    for (size_t i = 0; i < SPATE_COUNT(nests); i++)
        for (int depth = 33; depth < 800; depth *= 20)
            assert_fails(parse(repeat(text, nests[i][0], depth, nests[i][1]), NULL, &error),
                         SPATE_ERROR_ARGUMENT, "deeper than the limit of 32");
}

/* So a compiled kernel serves for all of them. */
Test(expression, named_values_change_only_the_numbers)
{
    static const char text[] = "r ^ k + (k > 1 ? nir : 0) * sin(m) + k * 0";
    spate_expression first, other;
    assert_ok(spate_expression_parse(&first, text, "k=2;m=2", &language, &error));
    assert_ok(spate_expression_parse(&other, text, "m=1;unused=4;k=0", &language, &error));
    cr_assert_arr_eq(&first, &other, offsetof(spate_expression, numbers));
    cr_assert_arr_neq(first.numbers, other.numbers, sizeof(first.numbers));
}

static double floored_mod(double a, double b)
{
    const double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static float draw(uint32_t *seed, int octaves)
{
    const int exponent = (int)random_below(seed, 2 * (uint32_t)octaves) - octaves;
    const float size = ldexpf(1 + (float)random_below(seed, 1 << 23) * 0x1p-23f, exponent);
    return random_below(seed, 2) ? size : -size;
}

Test(expression, functions_are_within_four_last_places_of_the_c_library)
{
    static const struct {
        spate_opcode opcode;
        int octaves;
        double (*of_one)(double), (*of_two)(double, double);
    } functions[] = {
        {SPATE_EXPR_EXP, 8, exp},
        {SPATE_EXPR_LOG, 127, log},
        {SPATE_EXPR_LOG2, 127, log2},
        {SPATE_EXPR_LOG10, 127, log10},
        {SPATE_EXPR_SIN, 20, sin},
        {SPATE_EXPR_COS, 20, cos},
        {SPATE_EXPR_TAN, 20, tan},
        {SPATE_EXPR_ASIN, 3, asin},
        {SPATE_EXPR_ACOS, 3, acos},
        {SPATE_EXPR_ATAN, 30, atan},
        {SPATE_EXPR_TANH, 30, tanh},
        {SPATE_EXPR_ATAN2, 10, NULL, atan2},
        {SPATE_EXPR_POW, 5, NULL, pow},
        {SPATE_EXPR_HYPOT, 126, NULL, hypot},
        {SPATE_EXPR_MOD, 20, NULL, floored_mod},
    };
    static const float specials[] = {0, 1, -1, 2, -3, 0.5f};
    uint32_t seed = 1;
    for (size_t f = 0; f < SPATE_COUNT(functions); f++) {
        double worst = 0;
        for (size_t i = 0; i < 30000; i++) {
            const float a = i < 36 ? specials[i % 6] : draw(&seed, functions[f].octaves);
            const float b = i < 36 ? specials[i / 6] : draw(&seed, functions[f].octaves);
            const double exact =
                functions[f].of_one ? functions[f].of_one(a) : functions[f].of_two(a, b);
            const float actual = spate_opcode_apply((int)functions[f].opcode, a, b, 0);
            if (isnan(exact) ? isnan(actual) : fabs(exact) > FLT_MAX && actual * exact > FLT_MAX)
                continue;
            const double places =
                fabs(actual - exact) / fmax(ldexp(1, ilogb(exact + 1e-300) - 23), 0x1p-149);
            worst = isnan(places) ? INFINITY : fmax(worst, places);
        }
        cr_expect_leq(worst, 4, "%s is out by %g", spate_opcode_describe(functions[f].opcode)->name,
                      worst);
    }
}

Test(expression, every_function_passes_on_no_data)
{
    for (int opcode = 0; opcode < SPATE_EXPR_NUMBER; opcode++) {
        const spate_opcode_info *info = spate_opcode_describe(opcode);
        const int operands = opcode == SPATE_EXPR_WHERE ? 1 : info->operands;
        for (int i = 0; opcode != SPATE_EXPR_ISNAN && i < 2 * operands; i++) {
            float given[] = {(float)(i % 2), (float)(i % 2), 1};
            given[i / 2] = NAN;
            cr_expect(isnan(spate_opcode_apply(opcode, given[0], given[1], given[2])), "%s",
                      info->name);
        }
    }
}
