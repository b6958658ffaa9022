/* The histogram of a picture's luma. */
#ifndef SPATE_HISTOGRAM_H
#define SPATE_HISTOGRAM_H

#include <spate/image.h>

/* Counts the luma samples of src, as they are stored, into `bins` equal bins: a power of two up to
 * the number of levels that the format has. `memory` says where `counts` is. */
SPATE_API spate_status spate_histogram(spate_context *context, const spate_image *src,
                                       uint32_t *counts, int bins, spate_memory memory,
                                       spate_error *error);

#endif
