/* A raw frame's XMP and EXIF, and each maker's reading of them. */
#ifndef SPATE_GEO_CAMERAS_TAGS_H
#define SPATE_GEO_CAMERAS_TAGS_H

#include "geo/cameras/frame.h"

typedef struct spate_frame_tags {
    GDALDatasetH dataset;
    const char *name; /* the file's */
    CPLXMLNode *xmp;
    char make[32], model[32];
    double black_level; /* DNG's tag, or NaN */
    double full_scale;  /* 2 to the power of the bits in a sample */
} spate_frame_tags;

/* A property's text, with commas between the items of a list, or NULL. The key needs a prefix
 * only where namespaces clash. */
char *spate_xmp_text(const spate_frame_tags *tags, const char *key);

/* These give the count of numbers, or -1 if there are more than `room` or one is no number. */
int spate_xmp_numbers(const spate_frame_tags *tags, const char *key, double *numbers, int room);
int spate_exif_numbers(const spate_frame_tags *tags, const char *key, double *numbers, int room);

double spate_xmp_number(const spate_frame_tags *tags, const char *key, double fallback);
const char *spate_exif_text(const spate_frame_tags *tags, const char *key);

/* sun.c. A MicaSense sensor's irradiance on level ground, in W/m²/nm, or 0. Where the sun's place
 * is needed and is not known, it gives that on the sensor, and clears `is_level`. */
double spate_micasense_irradiance(const spate_frame_tags *tags, bool *is_level);

/* sun.c. In units that are the same for each band, or 0. */
double spate_sequoia_irradiance(const spate_frame_tags *tags);

#endif
