/* What a subcommand asks of the pictures that are read and written for it. */
#ifndef SPATE_CLI_MEDIA_PICTURE_NEEDS_H
#define SPATE_CLI_MEDIA_PICTURE_NEEDS_H

#include <glib.h>
#include <spate/image.h>

/* What to do about 16-bit samples that may really have fewer bits. */
typedef enum dark_policy {
    DARK_IS_TAKEN,
    DARK_IS_WARNED_OF,
    DARK_IS_REFUSED, /* if it fits in 12 bits; otherwise a warning */
} dark_policy;

typedef struct picture_needs {
    dark_policy dark;
    gboolean finds_edges;      /* so the border of nodata must not look like an edge */
    gboolean reads_neighbours; /* so nodata must not spread */
    gboolean counts_levels;    /* so nodata must be left out */
    gboolean uses_8_bits;      /* the top ones of a deeper sample */
    gboolean makes_matte;
    gboolean makes_jpeg2000;      /* and no other kind of file */
    gboolean keeps_scene;         /* so a photo's gain map, depth map and clip still suit it */
    gboolean mixes_colors;        /* with a second picture's, or with a flag's colour */
    gboolean moves_pixels;        /* or may do so */
    gboolean resamples;           /* as it moves them, so that neighbours mix */
    gboolean follows_pixels;      /* of a single picture, with picture_follow() */
    gboolean could_follow_pixels; /* in convert or warp, given the picture alone */
    gboolean runs_kernel;         /* which may read any pixel */
    gboolean shows_nan;           /* to that kernel, for the nodata of a single picture */
    const char
        *keeps_nan; /* the subcommand that minds a NaN which an element would lose, or NULL */
    /* The largest picture in which it hides nothing, so that an unfiltered view of the scene gives
     * nothing away. */
    spate_size max_unhidden;
    /* Interned paths of the pictures that an element combines with it, pixel by pixel. */
    const char *stills[8];

    /* About light past white. */
    gboolean filters_light;    /* a picture file's, as light.h has it, if the result keeps it */
    const char *light_refusal; /* what would otherwise lose it and what to do, or NULL */
    float peak;                /* to tone-map from, as a multiple of white; 0 to measure it */
} picture_needs;

static inline void needs_add_still(picture_needs *self, const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(self->stills); i++)
        if (!self->stills[i] || g_str_equal(self->stills[i], path)) {
            self->stills[i] = g_intern_string(path);
            return;
        }
}

#define FRAMES_LOSE_LIGHT "would be lost from numbered pictures; give their folder as IN"

#endif
