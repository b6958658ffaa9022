#ifndef SPATE_GEO_OPTIONS_H
#define SPATE_GEO_OPTIONS_H

#include <spate/geotiff.h>

#include "core/options.h"
#include "geo/index/index.h"

/* So that a calibration fits in float. */
#define SPATE_MIN_SCALE 1e-18
#define SPATE_MAX_SCALE 1e18

extern const spate_schema spate_geotiff_schema, spate_ndvi_schema;

/* The built-in index or the expression of checked parameters. */
spate_index_info spate_index_of(const spate_ndvi_params *params);

/* Whether a band is SCL or QA_PIXEL, whose numbers are read as they are stored. Those come after
 * the index's reflectances, which are counted by the second. */
bool spate_index_reads_classes(const spate_index_info *index, spate_role role);
int spate_index_reflectances(const spate_index_info *index);

/* Such a band's sample outside the imaged area. */
double spate_index_class_fill(const spate_index_info *index, spate_role role);

/* A role's name is also that of its option. */
const char *spate_role_name(spate_role role);

/* Returns the user's choice of band for this role, or NULL. */
const char *spate_role_given(const spate_ndvi_params *params, spate_role role);

#endif
