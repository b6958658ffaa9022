/* Raw frames of multispectral cameras, and the calibration that their tags give. */
#ifndef SPATE_GEO_CAMERAS_FRAME_H
#define SPATE_GEO_CAMERAS_FRAME_H

#include "geo/cameras/lens.h"
#include "geo/raster/gdal.h"

#define SPATE_MAX_TERMS 32
#define SPATE_MAX_POWER 7

typedef struct spate_frame {
    const char *maker; /* NULL if the file is not a raw frame */
    char capture[64];  /* an id that one shot's bands share, or empty */

    /* Radiance, in the maker's units, is (sample - black) * gain, corrected for the pixel's place.
     */
    double black, gain;
    double saturated, nodata; /* the lowest saturated sample; the nodata sample, or NaN */
    double row_gradient;      /* divides by 1 + row_gradient * y */

    /* Vignetting is 1 + the sum of radial[i] * r^(i + 1), or a polynomial in x and y from 0 to 1.
     */
    double center[2], radial[SPATE_MAX_TERMS];
    int radial_count;
    bool radial_multiplies;
    struct spate_term {
        double factor;
        int x_power, y_power;
    } terms[SPATE_MAX_TERMS];
    int term_count, width, height;

    spate_lens lens;

    double irradiance;   /* by the sun sensor, or 0 */
    bool is_reflectance; /* radiance / irradiance equals it, and is not just proportional */
} spate_frame;

/* The name of the frame's band, or NULL. */
char *spate_frame_band(GDALDatasetH dataset);

/* Whether the file could be a raw frame: one band of integers, not marked as calibrated. */
bool spate_could_be_frame(GDALDatasetH dataset);

/* Fails for a known maker's frame that lacks a tag which its calibration needs. */
spate_status spate_frame_read(spate_frame *frame, GDALDatasetH dataset, const char *path,
                              spate_error *error);

/* Returns the calibrated value, or NaN for a saturated or nodata sample. */
float spate_frame_value(const spate_frame *frame, float sample, int x, int y);

#endif
