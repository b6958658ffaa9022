#include "image/luma_cpu.h"

#include "image/luma_rows.h"

void spate_luma_init_c(spate_image_ops *ops)
{
    ops->read_luma_row = read_luma_row;
    ops->write_grey_row = write_grey_row;
}
