#define SPATE_WIDE 1
#include "image/mandelbrot/tiles.h"

void spate_mandelbrot_double_init_c(spate_image_ops *ops)
{
    ops->escape_tile[SPATE_WIDE] = escape_tile;
}
