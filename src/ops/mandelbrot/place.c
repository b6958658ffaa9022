#include "ops/mandelbrot/place.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    GUARD_BITS = 20 + 64,
    SPAN_DIGITS = 12,
};

mpfr_prec_t spate_place_bits(const spate_mandelbrot_params *params)
{
    return (mpfr_prec_t)fmax(-spate_mandelbrot_log2_span(params), 0) + GUARD_BITS;
}

void spate_place_parse(mpfr_t number, const char *text, mpfr_prec_t bits)
{
    mpfr_init2(number, bits);
    mpfr_strtofr(number, text, NULL, 10, MPFR_RNDN);
}

double spate_place_double(const char *text)
{
    MPFR_DECL_INIT(number, 53);
    mpfr_strtofr(number, text, NULL, 10, MPFR_RNDN);
    return mpfr_get_d(number, MPFR_RNDN);
}

/* Not mpfr_asprintf(), whose decimal point is the locale's. */
static char *print(const mpfr_t number, size_t digits)
{
    mpfr_exp_t exponent = 0;
    char *signed_digits = mpfr_get_str(NULL, &exponent, 10, digits, number, MPFR_RNDN),
         *text = NULL;
    const int first = 1 + (*signed_digits == '-');
    int length = (int)strlen(signed_digits);
    while (length > first + 1 && signed_digits[length - 1] == '0')
        length--;
    if (asprintf(&text, "%.*s.%.*se%ld", first, signed_digits, length - first,
                 signed_digits + first, mpfr_zero_p(number) ? 0 : (long)exponent - 1) < 0)
        text = NULL;
    mpfr_free_str(signed_digits);
    return text;
}

static size_t count_digits(const char *text)
{
    size_t count = 0;
    for (; *text && *text != 'e' && *text != 'E'; text++)
        count += *text >= '0' && *text <= '9';
    return count;
}

/* A coordinate keeps all the digits that it came with, which a deeper view will need. */
static char *shifted(const char *text, const mpfr_t width, double share, size_t least_digits)
{
    if (share == 0)
        return strdup(text);
    const size_t digits = count_digits(text) > least_digits ? count_digits(text) : least_digits;
    mpfr_t number;
    spate_place_parse(number, text, (mpfr_prec_t)((double)digits * SPATE_LOG2_10) + GUARD_BITS);
    MPFR_DECL_INIT(distance, 64);
    mpfr_mul_d(distance, width, share, MPFR_RNDN);
    mpfr_add(number, number, distance, MPFR_RNDN);
    const double size = mpfr_get_d(number, MPFR_RNDN), most = pow(10, SPATE_MANDELBROT_MAX_LOG10);
    if (fabs(size) > most)
        mpfr_set_d(number, copysign(most, size), MPFR_RNDN);
    char *result = print(number, digits);
    mpfr_clear(number);
    return result;
}

static void multiply_by_exp2(mpfr_t result, const mpfr_t number, double exponent)
{
    mpfr_mul_2si(result, number, (long)floor(exponent), MPFR_RNDN);
    mpfr_mul_d(result, result, exp2(exponent - floor(exponent)), MPFR_RNDN);
}

spate_status spate_mandelbrot_move(spate_mandelbrot_place *place,
                                   const spate_mandelbrot_params *params, double right, double up,
                                   double magnification, spate_error *error)
{
    spate_mandelbrot_params view;
    SPATE_TRY(spate_schema_import(&spate_mandelbrot_schema, &view, params, error));
    SPATE_REQUIRE(place, error, "place is NULL");
    SPATE_REQUIRE(isfinite(right + up + log2(magnification)), error,
                  "a move must be finite, and its magnification above 0");
    const double log2_width = spate_mandelbrot_log2_span(&view), log2_span = log2_width + view.zoom;
    const double halvings =
        fmin(fmax(log2(magnification), log2_span - SPATE_MANDELBROT_MAX_LOG10 * SPATE_LOG2_10),
             log2_span - SPATE_MANDELBROT_MIN_SPAN_LOG10 * SPATE_LOG2_10);
    MPFR_DECL_INIT(span, 64);
    MPFR_DECL_INIT(width, 64);
    mpfr_strtofr(span, view.span, NULL, 10, MPFR_RNDN);
    multiply_by_exp2(width, span, -view.zoom);
    multiply_by_exp2(span, span, -halvings);

    const size_t digits =
        (size_t)(fmax(fmax(halvings, 0) - log2_width, 0) / SPATE_LOG2_10) + SPAN_DIGITS;
    *place =
        (spate_mandelbrot_place){shifted(view.re, width, right, digits),
                                 shifted(view.im, width, up, digits), print(span, SPAN_DIGITS)};
    if (place->re && place->im && place->span)
        return SPATE_OK;
    spate_mandelbrot_place_clear(place);
    return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a view's numbers");
}

void spate_mandelbrot_place_clear(spate_mandelbrot_place *place)
{
    free(place->re);
    free(place->im);
    free(place->span);
    *place = (spate_mandelbrot_place){0};
}
