#include "image/ops.h"

void spate_image_ops_init_cuda(spate_image_ops *ops)
{
    spate_sobel_init_cuda(ops);
}
