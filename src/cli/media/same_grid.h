/* Pictures that are combined pixel by pixel must show the same ground. */
#ifndef SPATE_CLI_MEDIA_SAME_GRID_H
#define SPATE_CLI_MEDIA_SAME_GRID_H

#include "io/pictures/picture.h"

/* Fails if both are georeferenced, and differently. `path` names the other in the message. */
gboolean check_same_grid(const picture *source, const char *source_path, const picture *other,
                         const char *path, GError **error);

/* The same for a picture that an element will read. That sees no nodata, so it must have none. */
gboolean check_element_still(const picture *source, const char *source_path, const char *path,
                             GError **error);

#endif
