#include "ops/mandelbrot/options.h"

#include <stdlib.h>

#define SPACE " \t\r\n"
#define DIGITS "0123456789"
#define ROUNDING 1e-9 /* of a logarithm, so that a limit itself is allowed */

static const char *const precisions[] = {"auto", "single", "double", "mixed", NULL};
static const char *const palettes[] = {"ocean", "fire", "forest", "grey", NULL};

static const spate_option options[] = {
    {"re", "The centre's real part, of any length", SPATE_TEXT(spate_mandelbrot_params, re),
     .unit = "DECIMAL"},
    {"im", "The centre's imaginary part, of any length", SPATE_TEXT(spate_mandelbrot_params, im),
     .unit = "DECIMAL"},
    {"span", "The picture's width, from 1e-10000 to 1000",
     SPATE_TEXT(spate_mandelbrot_params, span), .unit = "DECIMAL"},
    {"precision", "The arithmetic; auto takes the cheapest that is right",
     SPATE_CHOICE(spate_mandelbrot_params, precision, precisions)},
    {"iterations", "The most for a pixel, or 0 for enough for the view",
     SPATE_INT(spate_mandelbrot_params, iterations, 0, 1e9)},
    {"supersample", "Samples each way in a pixel; 0 is 3 for a picture file and 1 for video",
     SPATE_INT(spate_mandelbrot_params, supersample, 0, 8)},
    {"palette", "The cycle of colours", SPATE_CHOICE(spate_mandelbrot_params, palette, palettes)},
    {"color-density", "How fast the colours cycle",
     SPATE_FLOAT(spate_mandelbrot_params, color_density, 0.01f, 100)},
    {"color-offset", "Where in their cycle the colours start",
     SPATE_FLOAT(spate_mandelbrot_params, color_offset, 0, 1)},
    {"relief", "How steeply the picture is lit from the side",
     SPATE_FLOAT(spate_mandelbrot_params, relief, 0, 4)},
    {0},
};

/* log10 of a decimal number's size, at any exponent: -inf for zero, and NaN if it is malformed. */
static double log10_of(const char *text)
{
    text += strspn(text, SPACE);
    text += *text == '-' || *text == '+';
    const size_t whole = strspn(text, DIGITS);
    const size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    const char *end = text + whole + (text[whole] == '.') + fraction;
    double leading = 0, exponent = (double)whole;
    for (const char *digit = text; digit < end && leading < 1e17; digit++) {
        if (*digit != '.') {
            leading = 10 * leading + (*digit - '0');
            exponent--;
        }
    }
    if (*end == 'e' || *end == 'E') {
        const size_t sign = end[1] == '-' || end[1] == '+', digits = strspn(end + 1 + sign, DIGITS);
        exponent += digits ? (double)strtoll(end + 1, NULL, 10) : NAN;
        end += 1 + sign + digits;
    }
    return whole + fraction == 0 || end[strspn(end, SPACE)] ? NAN : log10(leading) + exponent;
}

static spate_status check_number(const char *name, const char *text, spate_error *error)
{
    SPATE_REQUIRE(text, error, "%s is not set", name);
    const char *more = strlen(text) > 60 ? "..." : "";
    SPATE_REQUIRE(!isnan(log10_of(text)), error,
                  "%s is '%.60s%s', not a decimal number such as -0.75 or 1.5e-30", name, text,
                  more);
    if (log10_of(text) > SPATE_MANDELBROT_MAX_LOG10 + ROUNDING)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%s is %.60s%s, past the limit of 1000", name,
                          text, more);
    return SPATE_OK;
}

static spate_status check(const void *data, spate_error *error)
{
    const spate_mandelbrot_params *params = data;
    SPATE_TRY(check_number("re", params->re, error));
    SPATE_TRY(check_number("im", params->im, error));
    SPATE_TRY(check_number("span", params->span, error));
    SPATE_REQUIRE(params->span[strspn(params->span, SPACE)] != '-' &&
                      isfinite(log10_of(params->span)),
                  error, "span is %.60s, and must be above 0", params->span);
    const double span = spate_mandelbrot_log2_span(params) / SPATE_LOG2_10;
    if (!(span >= SPATE_MANDELBROT_MIN_SPAN_LOG10 - ROUNDING &&
          span <= SPATE_MANDELBROT_MAX_LOG10 + ROUNDING))
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "span is about 1e%.0f, past the limits of 1e%d and 1000", floor(span),
                          SPATE_MANDELBROT_MIN_SPAN_LOG10);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(mandelbrot, relief, options, check);

double spate_mandelbrot_log2_span(const spate_mandelbrot_params *params)
{
    return log10_of(params->span) * SPATE_LOG2_10 - params->zoom;
}

static const spate_option zoom_options[] = {
    {"zoom-speed",
     "Magnification in a second, starting at span; with auto, a duration ends at span",
     SPATE_NUMBER(spate_zoom_params, zoom_speed, 1e-100, 1e100)},
    {"duration", "Seconds of video, or 0 for no end in a pipeline and 10 in a file",
     SPATE_NUMBER(spate_zoom_params, duration, 0, 1e6), .unit = "s"},
    {0},
};

SPATE_DEFINE_SCHEMA(zoom, duration, zoom_options);

double spate_zoom_at(const spate_zoom_params *film, const spate_mandelbrot_params *view,
                     double seconds, double last)
{
    const double span = log10_of(view->span);
    double decades = 0;
    if (film->zoom_speed != SPATE_AUTO)
        decades = seconds * log10(film->zoom_speed);
    else if (last > 0)
        decades = (span - log10_of(spate_mandelbrot_defaults().span)) * (1 - seconds / last);
    return SPATE_LOG2_10 * fmin(fmax(decades, span - SPATE_MANDELBROT_MAX_LOG10),
                                span - SPATE_MANDELBROT_MIN_SPAN_LOG10);
}
