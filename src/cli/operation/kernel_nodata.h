/* Shows a kernel a GeoTIFF's nodata as NaN, and keeps its NaN as nodata. */
#ifndef SPATE_CLI_OPERATION_KERNEL_NODATA_H
#define SPATE_CLI_OPERATION_KERNEL_NODATA_H

#include "core/op.h"
#include "io/pictures/picture.h"

/* For a kernel whose `in` is float, and whose `out` has the same sides. The source's mask gains the
 * pixels that it makes NaN. */
gboolean run_kernel_around_nodata(const spate_op *op, const spate_call *call, picture *source,
                                  const picture *result, GError **error);

#endif
