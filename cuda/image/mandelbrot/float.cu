#define SPATE_WIDE 0
#include "escape.cuh"

void spate_mandelbrot_float_init_cuda(spate_image_ops *ops)
{
    ops->escape[SPATE_WIDE] = escape_cuda;
}
