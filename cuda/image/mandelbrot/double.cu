#define SPATE_WIDE 1
#include "escape.cuh"

void spate_mandelbrot_double_init_cuda(spate_image_ops *ops)
{
    ops->escape[SPATE_WIDE] = escape_cuda;
}
