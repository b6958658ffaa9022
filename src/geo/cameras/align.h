/* Brings one band of a capture onto another's pixels. */
#ifndef SPATE_GEO_CAMERAS_ALIGN_H
#define SPATE_GEO_CAMERAS_ALIGN_H

#include "geo/cameras/match.h"

typedef enum spate_alignment {
    SPATE_ALIGNED_BY_TAGS, /* the pictures agree, or have no detail that could be out of place */
    SPATE_ALIGNED_BY_PICTURES,
    SPATE_UNMATCHED,
    SPATE_PARALLAX, /* its parts match, but at shifts that differ */
} spate_alignment;

/* Replaces `moving`, which has the size of `fixed`. What it does not cover, or shows with parallax,
 * becomes NaN. After one of the last two results it is of no use. */
spate_alignment spate_align_frame(const spate_grid *fixed, const spate_lens *fixed_lens,
                                  spate_grid *moving, const spate_lens *moving_lens);

#endif
