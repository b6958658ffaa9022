#include <spate/sobel.h>

#include "image/options.h"

static const char *const norms[] = {"l1", "l2", NULL};
static const char *const directions[] = {"both", "x", "y", NULL};

static const spate_option options[] = {
    {"norm", "l1 is |gx| + |gy|, and l2 is the gradient's length",
     SPATE_CHOICE(spate_sobel_params, norm, norms)},
    {"direction", "x finds only vertical edges, and y only horizontal ones",
     SPATE_CHOICE(spate_sobel_params, direction, directions)},
    {"scale", "Multiplies the magnitude before it is clipped",
     SPATE_FLOAT(spate_sobel_params, scale, 0, 1000)},
    {"threshold", "White above this 8-bit level and black elsewhere; 0 keeps shades of grey",
     SPATE_FLOAT(spate_sobel_params, threshold, 0, 10000)},
    {0},
};

SPATE_DEFINE_SCHEMA(sobel, threshold, options);
