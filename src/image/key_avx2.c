#include "image/key_rows.h"

void spate_key_init_avx2(spate_image_ops *ops)
{
    ops->key_screen = key_screen;
    ops->key_rows = key_rows;
}
