/* For kernels that filter arrays with a nodata value. */
#ifndef SPATE_OPS_STORE_H
#define SPATE_OPS_STORE_H

#include "pixel/array.h"

/* An integer that would be rounded or clipped to the nodata value moves by one, as in GDAL. */
SPATE_INLINE void spate_store_data(const spate_array *array, int x, int y, double value,
                                   double nodata)
{
    spate_array_set(array, x, y, value);
    if (array->type == SPATE_TYPE_FLOAT16 || array->type == SPATE_TYPE_FLOAT32 ||
        array->type == SPATE_TYPE_FLOAT64 || spate_array_at(array, x, y) != nodata)
        return;
    const double step = value < nodata ? -1 : 1;
    spate_array_set(array, x, y, nodata + step);
    if (spate_array_at(array, x, y) == nodata)
        spate_array_set(array, x, y, nodata - step);
}

#endif
