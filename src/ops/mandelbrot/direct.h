/* z <- z^2 + c in the plain way. */
#ifndef SPATE_MANDELBROT_DIRECT_H
#define SPATE_MANDELBROT_DIRECT_H

#include "ops/mandelbrot/lanes.h"

typedef struct direct_lanes {
    real cx[LANES], cy[LANES], x[LANES], y[LANES];
    int steps[LANES]; /* or -1 for a pixel that will never escape */
} direct_lanes;

TILE_INLINE int is_in_cardioid_or_bulb(real x, real y)
{
    const real shifted = x - 0.25f, q = shifted * shifted + y * y;
    return (4 * q * (q + shifted) < y * y) | ((x + 1) * (x + 1) + y * y < 0.0625f);
}

/* Runs whole blocks with no escape test, and undoes the block in which a pixel escapes. A pixel
 * that comes back to the very same z is in a cycle; Brent's doubling finds one of any length. */
TILE_INLINE void run_blocks(const spate_escape_plan *plan, direct_lanes *z)
{
    const real bailout = bailout_of(plan);
    real seen_x[LANES], seen_y[LANES];
    FOR_LANES(i) {
        seen_x[i] = z->x[i];
        seen_y[i] = z->y[i];
    }
    for (int block = 2, steps = SPATE_BLOCK; steps < plan->iterations;
         block++, steps += SPATE_BLOCK) {
        real x[LANES], y[LANES];
        FOR_LANES(i) {
            x[i] = z->x[i];
            y[i] = z->y[i];
        }
        UNROLL
        for (int step = 0; step < SPATE_BLOCK; step++) {
            FOR_LANES(i) {
                const real next_x = x[i] * x[i] + z->cx[i] - y[i] * y[i];
                y[i] = 2 * x[i] * y[i] + z->cy[i];
                x[i] = next_x;
            }
        }

        int any = 0;
        FOR_LANES(i) {
            const int goes = (z->steps[i] == steps) & (x[i] * x[i] + y[i] * y[i] <= bailout);
            const int cycles = goes & (x[i] == seen_x[i]) & (y[i] == seen_y[i]);
            z->x[i] = choose(goes, x[i], z->x[i]);
            z->y[i] = choose(goes, y[i], z->y[i]);
            z->steps[i] = (z->steps[i] + (goes ? SPATE_BLOCK : 0)) | -cycles;
            any |= goes & ~cycles;
        }
        if (!across_lanes_any(any))
            return;
        if ((block & (block - 1)) == 0) {
            FOR_LANES(i) {
                seen_x[i] = x[i];
                seen_y[i] = y[i];
            }
        }
        if (block % STOP_INTERVAL == 0 && should_stop(&plan->stop, true))
            return;
    }
}

/* One block, with a test at each step. Returns whether any pixel went all the way. */
TILE_INLINE bool find_escapes(const spate_escape_plan *plan, direct_lanes *z)
{
    const real bailout = bailout_of(plan);
    for (int step = 0; step < SPATE_BLOCK; step++) {
        int any = 0;
        FOR_LANES(i) {
            const real x = z->x[i], y = z->y[i];
            const int goes = (z->steps[i] >= 0) & (x * x + y * y <= bailout);
            z->x[i] = choose(goes, x * x + z->cx[i] - y * y, x);
            z->y[i] = choose(goes, 2 * x * y + z->cy[i], y);
            z->steps[i] += goes;
            any |= goes;
        }
        if (!across_lanes_any(any))
            return false;
    }
    return true;
}

TILE_INLINE void direct_tile(const spate_escape_plan *plan, int left, int top)
{
    tile_result result;
    result.left = left;
    result.top = top;
    direct_lanes z;
    float cx[LANES], cy[LANES];
    FOR_LANES(i) {
        z.cx[i] = (real)(plan->re + (column_of(&result, i) - plan->column) * plan->step_x);
        z.cy[i] = (real)(plan->im + (plan->row - row_of(&result, i)) * plan->step_y);
        cx[i] = (float)z.cx[i];
        cy[i] = (float)z.cy[i];
        z.x[i] = z.y[i] = 0;
        const int runs =
            is_in_picture(plan, &result, i) & ~is_in_cardioid_or_bulb(z.cx[i], z.cy[i]);
        z.steps[i] = runs - 1;
    }
    if (find_escapes(plan, &z)) {
        run_blocks(plan, &z);
        find_escapes(plan, &z);
    }
    FOR_LANES(i) {
        result.count[i] = spate_max(z.steps[i], 0);
        result.x[i] = (float)z.x[i];
        result.y[i] = (float)z.y[i];
    }
    store_tile(plan, &result, cx, cy);
}

#endif
