/* Keeps an expression's NaN as a GeoTIFF's nodata. */
#ifndef SPATE_CLI_OPERATION_MATH_NODATA_H
#define SPATE_CLI_OPERATION_MATH_NODATA_H

#include "core/op.h"
#include "io/pictures/picture.h"

/* Makes a picture for nodata_join(), whose mask has the pixels for which this call of math gives
 * NaN. It has no mask if there are none. */
gboolean mask_nan_results(picture *found, const spate_call *call, GError **error);

#endif
