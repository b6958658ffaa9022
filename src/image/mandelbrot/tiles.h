/* The CPU's tile function, compiled for each precision and each instruction set. */
#ifndef SPATE_MANDELBROT_TILES_H
#define SPATE_MANDELBROT_TILES_H

#include "image/mandelbrot/direct.h"
#include "image/mandelbrot/mixed.h"
#include "image/ops.h"

static void escape_tile(const spate_escape_plan *plan, int left, int top)
{
    if (plan->reference.points)
        mixed_tile(plan, left, top);
    else
        direct_tile(plan, left, top);
}

#endif
