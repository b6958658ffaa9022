/* Signs that a band's offset is missing, or is about to be applied twice. */
#ifndef SPATE_GEO_SCENE_OFFSETS_H
#define SPATE_GEO_SCENE_OFFSETS_H

#include "geo/scene/scene.h"

typedef struct spate_sampled {
    const spate_chosen *band;
    GArray *sample;
} spate_sampled;

/* Fails if the negative offset from the metadata, which `source` names, seems to be applied
 * already. */
spate_status spate_check_offset_is_due(spate_sampled band, double scale, double offset,
                                       const char *source, spate_error *error);

typedef enum spate_suspect {
    SPATE_SUSPECT_NONE,
    SPATE_SUSPECT_ANY,        /* a raster that could be a satellite's */
    SPATE_SUSPECT_HARMONISED, /* Sentinel-2 whose offset is said to be applied */
    SPATE_SUSPECT_SENTINEL2,
    SPATE_SUSPECT_LANDSAT,
} spate_suspect;

/* Which offset the band could lack, by its names, its tags and the size of its pixels. */
spate_suspect spate_suspect_of(const spate_scene *scene, const spate_chosen *band);

/* Fails if bands with no declared offset seem to need one. `red` is the scene's red, or else its
 * darkest band. */
spate_status spate_check_offset_is_not_due(spate_scene *scene, spate_suspect suspect,
                                           spate_sampled red, spate_sampled nir,
                                           spate_error *error);

#endif
