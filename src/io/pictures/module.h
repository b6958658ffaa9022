/* Each library that PNG, JPEG and TIFF do not need is in a module, lib/spate/picture-NAME.so, so
 * that it is loaded only when a picture needs it. */
#ifndef SPATE_IO_PICTURES_MODULE_H
#define SPATE_IO_PICTURES_MODULE_H

#include "io/pictures/codecs.h"

typedef struct picture_module {
    const char *version; /* must be ours, since the two share private structs */
    picture_reader *read;
    picture_writer *write;

    /* In "webp", as in animation.h. */
    struct webp_frames *(*open_frames)(GBytes *file, GError **error);
    gboolean (*next_frame)(struct webp_frames *self, picture *frame, gint64 *duration_ms,
                           GError **error);
    void (*close_frames)(struct webp_frames *self);

    /* In "icc". A profile without primaries is grey, and a gamma of 0 is sRGB's curve. */
    GBytes *(*make_profile)(const chromaticities *primaries, double gamma);
    /* Converts from the source's profile to the target, where NULL is sRGB. The result must be the
     * source itself, unless that is CMYK. */
    gboolean (*convert)(const picture *result, const picture *source, GBytes *target,
                        GError **error);

    const struct nvjpeg_functions *nvjpeg; /* in "nvjpeg" */
} picture_module;

/* Each module defines it. */
__attribute__((visibility("default"))) extern const picture_module spate_picture_module;

/* It stays loaded. */
const picture_module *picture_module_load(const char *name, GError **error);

#endif
