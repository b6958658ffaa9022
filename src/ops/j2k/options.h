/* The encoder's options, and what they make of a picture. */
#ifndef SPATE_J2K_OPTIONS_H
#define SPATE_J2K_OPTIONS_H

#include <spate/j2k.h>

#include "core/options.h"
#include "core/view.h"

extern const spate_schema spate_j2k_schema;

static inline bool spate_j2k_is_cinema(spate_j2k_profile profile)
{
    return profile >= SPATE_J2K_CINEMA_2K;
}

static inline bool spate_j2k_takes_deep_planes(const spate_j2k_params *params)
{
    return params->profile == SPATE_J2K_LOSSLESS && !params->depth;
}

/* Rsiz. */
static inline int spate_j2k_capabilities(spate_j2k_profile profile)
{
    return profile == SPATE_J2K_CINEMA_4K ? 4 : profile == SPATE_J2K_CINEMA_2K ? 3 : 0;
}

/* The components of a codestream. */
typedef struct spate_j2k_components {
    int count, depth;
    bool has_alpha;         /* as the last */
    bool is_stored;         /* they are the input's own samples, whatever their range and matrix */
    bool is_yuv;            /* and so stored */
    int halved_x, halved_y; /* 1 if the second and third are subsampled */
} spate_j2k_components;

/* Both take imported parameters, and an image whose description has been checked. */
spate_j2k_components spate_j2k_components_of(const spate_image *src,
                                             const spate_j2k_params *params);
spate_status spate_j2k_check_picture(const spate_image *src, const spate_j2k_params *params,
                                     spate_error *error);

/* The same, for a caller that also knows its fields and the shape of its pixels. */
spate_status spate_j2k_check_frame(const spate_view *frame, const spate_j2k_params *params,
                                   spate_error *error);

#endif
