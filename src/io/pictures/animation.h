/* The frames of an animated WebP, which libavcodec does not decode. */
#ifndef SPATE_IO_PICTURES_ANIMATION_H
#define SPATE_IO_PICTURES_ANIMATION_H

#include "io/pictures/picture.h"

typedef struct animation animation;

animation *animation_open(const char *path, GError **error);

/* Replaces `frame`, which may be empty, with the whole canvas as RGBA. At the end it returns FALSE
 * and no error. */
gboolean animation_next(animation *self, picture *frame, gint64 *duration_ms, GError **error);

void animation_close(animation *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(animation, animation_close)

#endif
