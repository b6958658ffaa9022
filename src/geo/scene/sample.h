/* Samples a band's valid values from blocks all over it, to judge its scale and offset. */
#ifndef SPATE_GEO_SCENE_SAMPLE_H
#define SPATE_GEO_SCENE_SAMPLE_H

#include "geo/raster/gdal.h"

/* Returns sorted floats, leaving out `nodata`, 0 and other usual fills. */
GArray *spate_sample(GDALRasterBandH band, double nodata);

/* NaN for an empty sample. */
double spate_sample_percentile(const GArray *sample, double percent);
double spate_sample_share_below(const GArray *sample, double limit);

#endif
