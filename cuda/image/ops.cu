#include "image/ops.h"

void spate_image_ops_init_cuda(spate_image_ops *ops)
{
    spate_canny_init_cuda(ops);
    spate_colormap_init_cuda(ops);
    spate_histogram_init_cuda(ops);
    spate_key_init_cuda(ops);
    spate_key_screen_init_cuda(ops);
    spate_levels_init_cuda(ops);
    spate_line_init_cuda(ops);
    spate_mandelbrot_init_cuda(ops);
    spate_sobel_init_cuda(ops);
}
