#include "ops/translator/library.h"

const c_type *c_library_type(const c_token *name)
{
    static const struct {
        const char *names;
        c_type type;
    } types[] = {
        {"bool _Bool", {C_BOOL, 1}},          {"int8_t", {C_SIGNED, 1}},
        {"int16_t", {C_SIGNED, 2}},           {"int32_t", {C_SIGNED, 4}},
        {"int64_t ptrdiff_t", {C_SIGNED, 8}}, {"uint8_t", {C_UNSIGNED, 1}},
        {"uint16_t", {C_UNSIGNED, 2}},        {"uint32_t", {C_UNSIGNED, 4}},
        {"uint64_t size_t", {C_UNSIGNED, 8}},
    };
    for (size_t i = 0; i < SPATE_COUNT(types); i++)
        if (c_is_among(name, types[i].names))
            return &types[i].type;
    return NULL;
}

const char *c_library_constant(const c_token *name)
{
    static const char *const constants[][2] = {
        {"true", "1"},
        {"false", "0"},
        {"NULL", "nullptr"},
        {"INFINITY HUGE_VALF", "(1.0f / 0.0f)"},
        {"HUGE_VAL", "(1.0 / 0.0)"},
        {"NAN", "(0.0f / 0.0f)"},
        {"M_E", "2.7182818284590452354"},
        {"M_LN2", "0.69314718055994530942"},
        {"M_LN10", "2.30258509299404568402"},
        {"M_PI", "3.14159265358979323846"},
        {"M_PI_2", "1.57079632679489661923"},
        {"M_PI_4", "0.78539816339744830962"},
        {"M_SQRT2", "1.41421356237309504880"},
        {"M_SQRT1_2", "0.70710678118654752440"},
        {"FLT_MAX", "0x1.fffffep127f"},
        {"FLT_MIN", "0x1p-126f"},
        {"FLT_EPSILON", "0x1p-23f"},
        {"DBL_MAX", "0x1.fffffffffffffp1023"},
        {"DBL_MIN", "0x1p-1022"},
        {"DBL_EPSILON", "0x1p-52"},
        {"UCHAR_MAX UINT8_MAX", "255"},
        {"USHRT_MAX UINT16_MAX", "65535"},
        {"SHRT_MAX INT16_MAX", "32767"},
        {"SHRT_MIN INT16_MIN", "(-32768)"},
        {"INT_MAX INT32_MAX", "2147483647"},
        {"INT_MIN INT32_MIN", "(-2147483647 - 1)"},
        {"UINT_MAX UINT32_MAX", "4294967295u"},
        {"LONG_MAX INT64_MAX", "9223372036854775807l"},
        {"LONG_MIN INT64_MIN", "(-9223372036854775807l - 1)"},
    };
    for (size_t i = 0; i < SPATE_COUNT(constants); i++)
        if (c_is_among(name, constants[i][0]))
            return constants[i][1];
    return NULL;
}

const char *c_library_function(const c_token *name)
{
    static const char *const reals[][2] = {
        {"acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor "
         "log log10 log1p log2 lrint lround nearbyint rint round sin sinh sqrt tan tanh tgamma "
         "trunc",
         "double a"},
        {"atan2 copysign fdim fmax fmin fmod hypot pow remainder", "double a, double b"},
        {"fma", "double a, double b, double c"},
        {"ldexp", "double a, int b"},
    };
    c_token stem = *name;
    stem.length -= name->length && name->text[name->length - 1] == 'f';
    for (size_t i = 0; i < SPATE_COUNT(reals); i++) {
        if (c_is_among(name, reals[i][0]))
            return reals[i][1];
        if (c_is_among(&stem, reals[i][0]))
            return "";
    }
    return c_is(name, "abs")                                       ? "int a"
           : c_is_among(name, "labs isfinite isinf isnan signbit") ? ""
                                                                   : NULL;
}
