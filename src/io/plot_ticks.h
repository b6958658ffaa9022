#ifndef SPATE_IO_PLOT_TICKS_H
#define SPATE_IO_PLOT_TICKS_H

#include <math.h>

/* 1, 2 or 5 times a power of ten, for about six ticks on an axis. */
static inline double spate_tick_step(double span)
{
    const double power = pow(10, floor(log10(span / 6))), rest = span / 6 / power;
    return power * (rest < 1.5 ? 1 : rest < 3.5 ? 2 : rest < 7.5 ? 5 : 10);
}

#endif
