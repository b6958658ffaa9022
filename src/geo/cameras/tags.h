/* A raw frame's XMP and EXIF, and the sun sensor's readings in them. */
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

/* Each returns the count of numbers, or -1 if there are more than `room` or one does not parse. */
int spate_parse_numbers(const char *text, double *numbers, int room);
int spate_xmp_numbers(const spate_frame_tags *tags, const char *key, double *numbers, int room);
int spate_exif_numbers(const spate_frame_tags *tags, const char *key, double *numbers, int room);

double spate_xmp_number(const spate_frame_tags *tags, const char *key, double fallback);
const char *spate_exif_text(const spate_frame_tags *tags, const char *key);

/* sun.c. Returns a MicaSense sensor's irradiance on horizontal ground, in W/m²/nm, or 0. If the
 * sun's position is needed but unknown, it returns that on the sensor, and clears
 * `is_horizontal`. */
double spate_micasense_irradiance(const spate_frame_tags *tags, bool *is_horizontal);

/* sun.c. In units that are the same for each band, or 0. */
double spate_sequoia_irradiance(const spate_frame_tags *tags);

#endif
