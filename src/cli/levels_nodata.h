/* Levels of a picture with nodata, which must not count in the histogram. */
#ifndef SPATE_CLI_LEVELS_NODATA_H
#define SPATE_CLI_LEVELS_NODATA_H

#include <spate/levels.h>

#include "files/picture.h"

gboolean levels_around_nodata(spate_context *context, const picture *source, const picture *result,
                              const spate_levels_params *params, GError **error);

#endif
