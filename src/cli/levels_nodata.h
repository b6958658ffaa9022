/* Levels of a picture with nodata, which must not count in the histogram. */
#ifndef SPATE_CLI_LEVELS_NODATA_H
#define SPATE_CLI_LEVELS_NODATA_H

#include <spate/levels.h>

#include "files/picture.h"

gboolean levels_around_nodata(spate_context *context, const picture *source, const picture *result,
                              const spate_levels_params *params, GError **error);

/* The same in two steps, round an element. In `filled`, a copy of the source, the nodata of each
 * tile gets the histogram of its data. What nodata_fill() has put beside the data stays. */
gboolean levels_fill_nodata(const picture *filled, const picture *source, int tiles,
                            GError **error);
void levels_restore_nodata(const picture *result, const picture *source);

#endif
