/* Some of a band's valid samples, from blocks all over it, for judging what they stand for. */
#ifndef SPATE_GEO_SCENE_SAMPLE_H
#define SPATE_GEO_SCENE_SAMPLE_H

#include "geo/raster/gdal.h"

/* Of float, in rising order. It leaves out `nodata`, and 0 and other usual fills. */
GArray *spate_sample(GDALRasterBandH band, double nodata);

/* NaN for an empty sample. */
double spate_sample_percentile(const GArray *sample, double percent);
double spate_sample_share_below(const GArray *sample, double limit);

#endif
