#include "image/ops.h"

void spate_image_ops_init_c(spate_image_ops *ops)
{
    spate_luma_init_c(ops);
#define X(part) spate_##part##_init_c(ops);
    SPATE_IMAGE_PARTS(X)
#undef X
}

#ifdef __x86_64__
void spate_image_ops_init_avx2(spate_image_ops *ops)
{
    spate_key_init_avx2(ops);
    spate_levels_init_avx2(ops);
    spate_luma_init_avx2(ops);
    spate_mandelbrot_double_init_avx2(ops);
    spate_mandelbrot_float_init_avx2(ops);
    spate_rows_init_avx2(ops);
    spate_sobel_init_avx2(ops);
}
#endif
