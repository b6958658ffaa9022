/* Levels of a picture with nodata, which must not count in the histogram. */
#ifndef SPATE_CLI_MEDIA_LEVELS_NODATA_H
#define SPATE_CLI_MEDIA_LEVELS_NODATA_H

#include <spate/levels.h>

#include "core/op.h"
#include "io/pictures/picture.h"

gboolean levels_around_nodata(spate_context *context, const picture *source, const picture *result,
                              const spate_levels_params *params, GError **error);

/* Runs an operation that counts pixels into a tight INT32 output, leaving nodata out. */
gboolean count_around_nodata(const spate_op *op, const spate_call *call, const picture *source,
                             GError **error);

/* The steps before and after a levels element. The first fills the nodata of each tile in `filled`,
 * a copy of the source, with samples of that tile's data. It keeps the pixels that nodata_fill()
 * put next to the data. */
gboolean levels_fill_nodata(const picture *filled, const picture *source, int tiles,
                            GError **error);
void levels_restore_nodata(const picture *result, const picture *source);

#endif
