/* The row loops that need no intrinsics, compiled again for AVX2. */
#include "image/canny_rows.h"
#include "image/line_rows.h"

void spate_rows_init_avx2(spate_image_ops *ops)
{
    ops->canny_gradient_row = canny_gradient_row;
    ops->canny_ridge_row = canny_ridge_row;
    ops->line_row = line_row;
}
