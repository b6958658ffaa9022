#include "image/ops.h"

void spate_image_ops_init_cuda(spate_image_ops *ops)
{
#define X(part) spate_##part##_init_cuda(ops);
    SPATE_IMAGE_PARTS(X)
#undef X
    spate_key_screen_init_cuda(ops);
}
