#define SPATE_WIDE 0
#include "image/mandelbrot/paint_rows.h"
#include "image/mandelbrot/tiles.h"

void spate_mandelbrot_float_init_c(spate_image_ops *ops)
{
    ops->escape_tile[SPATE_WIDE] = escape_tile;
    ops->paint_rows = paint_rows;
}
