/* What a raster's own metadata says about its bands. */
#ifndef SPATE_GEO_RASTER_TAGS_H
#define SPATE_GEO_RASTER_TAGS_H

#include "geo/products/product.h"

/* Its description, or a tag that some programs write instead. Never NULL. */
char *spate_band_name(GDALRasterBandH band);

/* The only band whose name matches, or 0 for none, or -1 for several. */
int spate_described_as(GDALDatasetH dataset, const char *pattern);

/* The file's name and each band's, each ending a line. */
char *spate_stack_names(GDALDatasetH dataset);

/* In nm, or 0. */
double spate_band_wavelength(GDALRasterBandH band);

/* By its name or wavelength. */
bool spate_is_spectral(GDALRasterBandH band);

/* ENVI's list of bad bands, by their numbers from 1. */
bool *spate_bad_bands(GDALDatasetH dataset);

/* SNAP keeps a GeoTIFF's names and scales in a tag of its own. This gives them to the bands. */
void spate_import_snap_labels(GDALDatasetH dataset, const char *path);

/* A scale and offset that are tags, rather than GDAL's own. */
void spate_read_tags(GDALRasterBandH band, spate_declared *declared);

#endif
