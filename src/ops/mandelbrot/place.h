/* A view's numbers, in as many bits as its depth needs. */
#ifndef SPATE_MANDELBROT_PLACE_H
#define SPATE_MANDELBROT_PLACE_H

#include <mpfr.h>

#include "ops/mandelbrot/options.h"

/* Enough to place a pixel of the widest picture, with 64 to spare. */
mpfr_prec_t spate_place_bits(const spate_mandelbrot_params *params);

/* Initialises the number from checked text. */
void spate_place_parse(mpfr_t number, const char *text, mpfr_prec_t bits);
double spate_place_double(const char *text);

#endif
