/* The maths of each operator and function of an expression. Every backend gets the same bits from
 * them, and they vectorise. NaN stands for no data, so every function passes it on, even a
 * comparison. */
#ifndef SPATE_OPS_EXPRESSION_FUNCTIONS_H
#define SPATE_OPS_EXPRESSION_FUNCTIONS_H

#include "ops/expression/elementary.h"

/* Opcode, number of operands, name in an expression, and the C function after "spate_expr_". */
#define SPATE_EXPR_FUNCTIONS(X)                \
    X(ADD, 2, "+", add)                        \
    X(SUBTRACT, 2, "-", subtract)              \
    X(MULTIPLY, 2, "*", multiply)              \
    X(DIVIDE, 2, "/", divide)                  \
    X(NEGATE, 1, "-", negate)                  \
    X(LESS, 2, "<", less)                      \
    X(AT_MOST, 2, "<=", at_most)               \
    X(EQUAL, 2, "==", equal)                   \
    X(UNEQUAL, 2, "!=", unequal)               \
    X(AND, 2, "&&", both)                      \
    X(OR, 2, "||", either)                     \
    X(NOT, 1, "!", is_zero)                    \
    X(WHERE, 3, "where", where)                \
    X(ISNAN, 1, "isnan", is_nan)               \
    X(ABS, 1, "abs", abs)                      \
    X(SIGN, 1, "sign", sign)                   \
    X(MIN, 2, "min", min)                      \
    X(MAX, 2, "max", max)                      \
    X(CLAMP, 3, "clamp", clamp)                \
    X(MIX, 3, "mix", mix)                      \
    X(SMOOTHSTEP, 3, "smoothstep", smoothstep) \
    X(FLOOR, 1, "floor", floor)                \
    X(CEIL, 1, "ceil", ceil)                   \
    X(ROUND, 1, "round", round)                \
    X(TRUNC, 1, "trunc", trunc)                \
    X(MOD, 2, "mod", mod)                      \
    X(SQRT, 1, "sqrt", sqrt)                   \
    X(HYPOT, 2, "hypot", hypot)                \
    X(POW, 2, "pow", pow)                      \
    X(EXP, 1, "exp", exp)                      \
    X(LOG, 1, "log", log)                      \
    X(LOG2, 1, "log2", log2)                   \
    X(LOG10, 1, "log10", log10)                \
    X(SIN, 1, "sin", sin)                      \
    X(COS, 1, "cos", cos)                      \
    X(TAN, 1, "tan", tan)                      \
    X(ASIN, 1, "asin", asin)                   \
    X(ACOS, 1, "acos", acos)                   \
    X(ATAN, 1, "atan", atan)                   \
    X(ATAN2, 2, "atan2", atan2)                \
    X(TANH, 1, "tanh", tanh)

/* Calls a function with as many of three operands as it takes. */
#define SPATE_EXPR_CALL(operands, function, a, b, c) \
    SPATE_EXPR_CALL_##operands(spate_expr_##function, a, b, c)
#define SPATE_EXPR_CALL_1(function, a, b, c) function(a)
#define SPATE_EXPR_CALL_2(function, a, b, c) function(a, b)
#define SPATE_EXPR_CALL_3(function, a, b, c) function(a, b, c)

SPATE_INLINE float spate_expr_add(float a, float b)
{
    return a + b;
}
SPATE_INLINE float spate_expr_subtract(float a, float b)
{
    return a - b;
}
SPATE_INLINE float spate_expr_multiply(float a, float b)
{
    return spate_mul(a, b);
}
SPATE_INLINE float spate_expr_divide(float a, float b)
{
    return a / b;
}
SPATE_INLINE float spate_expr_negate(float a)
{
    return -a;
}

/* 1 or 0, unless either operand is NaN. */
SPATE_INLINE float spate_expr_truth(bool holds, float a, float b)
{
    return spate_choose(isnan(a) | isnan(b), NAN, spate_choose(holds, 1, 0));
}

SPATE_INLINE float spate_expr_less(float a, float b)
{
    return spate_expr_truth(a < b, a, b);
}
SPATE_INLINE float spate_expr_at_most(float a, float b)
{
    return spate_expr_truth(a <= b, a, b);
}
SPATE_INLINE float spate_expr_equal(float a, float b)
{
    return spate_expr_truth(a == b, a, b);
}
SPATE_INLINE float spate_expr_unequal(float a, float b)
{
    return spate_expr_truth(a != b, a, b);
}
SPATE_INLINE float spate_expr_both(float a, float b)
{
    return spate_expr_truth((a != 0) & (b != 0), a, b);
}
SPATE_INLINE float spate_expr_either(float a, float b)
{
    return spate_expr_truth((a != 0) | (b != 0), a, b);
}
SPATE_INLINE float spate_expr_is_zero(float a)
{
    return spate_expr_equal(a, 0);
}

/* These two are the only ways to be rid of a NaN. */
SPATE_INLINE float spate_expr_where(float condition, float then, float otherwise)
{
    return spate_choose(isnan(condition), NAN, spate_choose(condition != 0, then, otherwise));
}

SPATE_INLINE float spate_expr_is_nan(float a)
{
    return spate_choose(isnan(a), 1, 0);
}
SPATE_INLINE float spate_expr_abs(float a)
{
    return fabsf(a);
}
SPATE_INLINE float spate_expr_sign(float a)
{
    return spate_choose(fabsf(a) > 0, copysignf(1, a), fabsf(a));
}
SPATE_INLINE float spate_expr_min(float a, float b)
{
    return spate_choose((a < b) | isnan(a), a, b);
}
SPATE_INLINE float spate_expr_max(float a, float b)
{
    return spate_choose((a > b) | isnan(a), a, b);
}

SPATE_INLINE float spate_expr_clamp(float a, float low, float high)
{
    return spate_expr_min(spate_expr_max(a, low), high);
}

/* Exact at both ends. */
SPATE_INLINE float spate_expr_mix(float from, float to, float share)
{
    return spate_fma(share, to, spate_fma(-share, from, from));
}

SPATE_INLINE float spate_expr_smoothstep(float from, float to, float a)
{
    const float share = spate_expr_clamp((a - from) / (to - from), 0, 1);
    return spate_mul(spate_mul(share, share), spate_fma(-2, share, 3));
}

SPATE_INLINE float spate_expr_floor(float a)
{
    return floorf(a);
}
SPATE_INLINE float spate_expr_ceil(float a)
{
    return ceilf(a);
}
SPATE_INLINE float spate_expr_round(float a)
{
    return rintf(a);
}
SPATE_INLINE float spate_expr_trunc(float a)
{
    return truncf(a);
}

/* With the sign of b. The second step is for quotients that a float cannot count. From 2^46
 * that fails too, and it is NaN. */
SPATE_INLINE float spate_expr_mod(float a, float b)
{
    const float first = spate_fma(-truncf(a / b), b, a);
    const float rest = spate_fma(-truncf(first / b), b, first);
    const float result = spate_choose((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest);
    return spate_choose(fabsf(a / b) < 0x1p46f, result, NAN);
}

SPATE_INLINE float spate_expr_sqrt(float a)
{
    return sqrtf(a);
}

SPATE_INLINE float spate_expr_hypot(float a, float b)
{
    const float size = fabsf(a) + fabsf(b);
    const float scale =
        spate_choose(size > 0x1p50f, 0x1p-80f, spate_choose(size < 0x1p-50f, 0x1p90f, 1));
    const float x = spate_mul(a, scale), y = spate_mul(b, scale);
    return sqrtf(spate_fma(x, x, spate_mul(y, y))) / scale;
}

SPATE_INLINE float spate_expr_exp(float a)
{
    return spate_exp_of_sum(a, 0);
}

SPATE_INLINE float spate_expr_pow(float base, float exponent)
{
    const spate_float_sum log = spate_log_as_sum(fabsf(base));
    const float high = spate_mul(exponent, log.high);
    const float low = spate_fma(exponent, log.low, spate_fma(exponent, log.high, -high));
    const float size = spate_exp_of_sum(high, spate_choose(fabsf(high) < 128, low, 0));

    const float half = spate_mul(exponent, 0.5f);
    const bool is_whole = truncf(exponent) == exponent, is_odd = is_whole & (truncf(half) != half);
    const float result = spate_choose((exponent == 0) | (fabsf(base) == 1), 1, size);
    return spate_choose(isnan(base) | isnan(exponent) | ((base < 0) & !is_whole), NAN,
                        spate_choose(is_odd, copysignf(result, base), result));
}

SPATE_INLINE float spate_expr_log(float a)
{
    return spate_log_as_sum(a).high;
}
SPATE_INLINE float spate_expr_log2(float a)
{
    return spate_log_times(a, 1.44269502f, 1.92596303e-8f);
}
SPATE_INLINE float spate_expr_log10(float a)
{
    return spate_log_times(a, 0.434294492f, -1.010305e-8f);
}
SPATE_INLINE float spate_expr_sin(float a)
{
    return spate_sine_and_cosine(a).sine;
}
SPATE_INLINE float spate_expr_cos(float a)
{
    return spate_sine_and_cosine(a).cosine;
}

SPATE_INLINE float spate_expr_tan(float a)
{
    const spate_sincos both = spate_sine_and_cosine(a);
    return both.sine / both.cosine;
}

SPATE_INLINE float spate_expr_asin(float a)
{
    return spate_angle_of(a, sqrtf(spate_mul(1 - a, 1 + a)));
}
SPATE_INLINE float spate_expr_acos(float a)
{
    return spate_angle_of(sqrtf(spate_mul(1 - a, 1 + a)), a);
}
SPATE_INLINE float spate_expr_atan(float a)
{
    return spate_angle_of(a, 1);
}
SPATE_INLINE float spate_expr_atan2(float y, float x)
{
    return spate_angle_of(y, x);
}

SPATE_INLINE float spate_expr_tanh(float a)
{
    const spate_exp_parts parts = spate_exp_split(spate_mul(2, spate_expr_min(fabsf(a), 10)), 0);
    const float scale = spate_two_to(parts.exponent);
    const float less_one = spate_fma(parts.excess, scale, scale - 1);
    return copysignf(less_one / (less_one + 2), a);
}

#endif
