/* The Mandelbrot set by its definition: each pixel iterated in MPFR, with no shortcut. */
#ifndef SPATE_TESTS_EXACT_H
#define SPATE_TESTS_EXACT_H

#include <spate/mandelbrot.h>

typedef struct exact_score {
    int stable; /* samples whose exact count survives a move of a hundredth of a pixel */
    int right;  /* those of them that are within one iteration or 0.1% */
} exact_score;

/* x and y count pixels from the centre of the top left one. */
uint32_t exact_count(const spate_mandelbrot_params *view, int width, int height, double x,
                     double y);

/* Over pixels that are scattered evenly, and the same for every call. */
exact_score exact_compare(const spate_mandelbrot_params *view, int width, int height,
                          const uint32_t *counts, int samples);

#endif
