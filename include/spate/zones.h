/* Statistics inside polygons, gathered as a scene's windows go by. In libspate-geo. */
#ifndef SPATE_ZONES_H
#define SPATE_ZONES_H

#include <spate/scene.h>

/* Called once for each feature, in no set order; `number` counts from 0 in the file's order. A
 * pixel is inside if its centre is. Every pixel with no value counts as nodata. */
typedef void spate_zone_fn(void *data, int number, const char *name,
                           const spate_statistics *statistics);

typedef struct spate_zones spate_zones;

/* `path` is a vector file with one layer, in any coordinate system, and `header` is a scene's.
 * name_field may be NULL for "name", "id" or else the first text field. */
SPATE_API spate_status spate_zones_open(spate_zones **zones, const char *path,
                                        const char *name_field, const char *header,
                                        spate_zone_fn *report, void *data, spate_error *error);

/* Takes the values of each of the scene's windows in order, with no padding. A polygon is reported
 * as soon as it is complete, and all have been by the last window. */
SPATE_API spate_status spate_zones_add(spate_zones *zones, spate_window window, const float *values,
                                       spate_error *error);

/* Those of the polygon that is being reported, for the duration of that call. */
SPATE_API const spate_outliers *spate_zones_outliers(const spate_zones *zones);

/* The files that spate_zones_open() would read, such as a shapefile's several, ending with NULL.
 * It may be NULL if they do not open. */
SPATE_API char **spate_zones_files(const char *path);
SPATE_API void spate_zones_free_files(char **files);

/* Accepts NULL. */
SPATE_API void spate_zones_close(spate_zones *zones);

#endif
