/* What spate j2k makes of a picture's depth, colour profile and metadata. */
#ifndef SPATE_CLI_COMMANDS_J2K_PICTURE_H
#define SPATE_CLI_COMMANDS_J2K_PICTURE_H

#include "cli/batch/task.h"
#include "ops/j2k/options.h"

#define J2K_FLATTENED "a cinema frame holds no alpha, so what is transparent is black"
#define J2K_SQUARED "its pixels are not square, which a codestream cannot say"

typedef struct j2k_picture {
    spate_j2k_params params;
    spate_image image;
    GBytes *boxes;     /* to follow a JP2 file's codestream, or NULL */
    picture converted; /* has the pixels, unless the source does */
} j2k_picture;

/* Starts from the parameters that were asked for. The source must outlive it. */
gboolean j2k_picture_prepare(j2k_picture *self, task *job, picture *source, file_type type,
                             GError **error);

void j2k_picture_clear(j2k_picture *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(j2k_picture, j2k_picture_clear)

#endif
