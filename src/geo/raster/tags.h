/* What a raster's own metadata says about its bands. */
#ifndef SPATE_GEO_RASTER_TAGS_H
#define SPATE_GEO_RASTER_TAGS_H

#include "geo/products/product.h"

/* Returns the band's description, or a tag that some programs write instead. Never NULL. */
char *spate_band_name(GDALRasterBandH band);

/* Returns the number of the only band whose name matches, 0 for none, or -1 for several. */
int spate_described_as(GDALDatasetH dataset, const char *pattern);

/* Returns the file's name and each band's, a line for each. */
char *spate_stack_names(GDALDatasetH dataset);

/* In nm, or 0. */
double spate_band_wavelength(GDALRasterBandH band);

/* Whether its name or wavelength shows a spectral band. */
bool spate_is_spectral(GDALRasterBandH band);

/* ENVI's list of bad bands, by their numbers from 1. */
bool *spate_bad_bands(GDALDatasetH dataset);

/* Copies to the bands the names and scales that SNAP keeps in a GeoTIFF tag of its own. */
void spate_import_snap_labels(GDALDatasetH dataset, const char *path);

/* Reads a scale and an offset from metadata tags, as opposed to GDAL's own fields. */
void spate_read_tags(GDALRasterBandH band, spate_declared *declared);

#endif
