/* Converts or warps a GeoTIFF without letting its nodata into the filter. */
#ifndef SPATE_CLI_OPERATION_MOVE_NODATA_H
#define SPATE_CLI_OPERATION_MOVE_NODATA_H

#include "core/op.h"
#include "io/pictures/picture.h"

/* Makes the call, whose input is `source`. That must have a mask, and is left with the moved pixels
 * and their mask, from which picture_follow() marks the result. */
gboolean move_around_nodata(const spate_op *op, const spate_call *call, picture *source,
                            GError **error);

#endif
