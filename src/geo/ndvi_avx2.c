#include "geo/ndvi_rows.h"

void spate_geo_ops_init_avx2(spate_geo_ops *ops)
{
    ops->ndvi_row = ndvi_row;
}
