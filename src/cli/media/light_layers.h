/* Compositing in linear light, for a result that keeps light past white. */
#ifndef SPATE_CLI_MEDIA_LIGHT_LAYERS_H
#define SPATE_CLI_MEDIA_LIGHT_LAYERS_H

#include <spate/composite.h>

#include "cli/media/light.h"

/* Draws the picture at `path` on a canvas that has this profile. `still` is that picture as
 * picture_read() gave it. */
gboolean light_draw_layer(task *job, const light_picture *canvas, GBytes *profile, const char *path,
                          const picture *still, const spate_layer *options, spate_filter filter,
                          GError **error);

#endif
