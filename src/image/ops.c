#include "image/ops.h"

#include "image/luma_cpu.h"

void spate_image_ops_init_c(spate_image_ops *ops)
{
    spate_luma_init_c(ops);
    spate_sobel_init_c(ops);
}

#ifdef __x86_64__
void spate_image_ops_init_avx2(spate_image_ops *ops)
{
    spate_luma_init_avx2(ops);
    spate_sobel_init_avx2(ops);
}
#endif
