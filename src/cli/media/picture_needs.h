/* What a subcommand asks of the pictures that are read and written for it. */
#ifndef SPATE_CLI_MEDIA_PICTURE_NEEDS_H
#define SPATE_CLI_MEDIA_PICTURE_NEEDS_H

#include <glib.h>

/* What to do about 16-bit samples that may really have fewer bits. */
typedef enum dark_policy {
    DARK_IS_TAKEN,
    DARK_IS_WARNED_OF,
    DARK_IS_REFUSED, /* if it has 12 bits at most, and otherwise warned of */
} dark_policy;

typedef struct picture_needs {
    dark_policy dark;
    gboolean finds_edges; /* so the border of nodata must not be one */
    gboolean uses_8_bits; /* the top ones of a deeper sample */
    gboolean makes_matte;
    gboolean mixes_colors; /* of a still or of a flag */
    gboolean moves_pixels; /* or may */
} picture_needs;

#endif
