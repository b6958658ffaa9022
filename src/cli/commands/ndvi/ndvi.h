/* The parts of `spate ndvi`. */
#ifndef SPATE_CLI_COMMANDS_NDVI_NDVI_H
#define SPATE_CLI_COMMANDS_NDVI_NDVI_H

#include <spate/geo.h>

#include "cli/batch/batch.h"
#include "geo/options.h"
#include "ops/colormap/overview.h"

/* A scene's outputs. */
typedef enum result {
    RESULT_RASTER,
    RESULT_PREVIEW,
    RESULT_TABLE,
    RESULT_COUNT,
} result;

typedef struct ndvi_request {
    spate_ndvi_params ndvi;
    spate_index_info index; /* that those ask for */
    spate_geotiff_params geotiff;
    spate_colormap_params colormap;
    struct ndvi_extras {
        const char *preview, *zones, *zone_name;
    } extras;
    const char *in;
    spate_catalog *catalog;
} ndvi_request;

/* By its extension, or RESULT_COUNT. */
result result_of(const char *path);

/* scene.c: processes one scene, from its files to its results. */
task_fn ndvi_scene;

/* figures.c */
void report_choices(task *job, const spate_scene_info *scene, const char *index);
void report_statistics(task *job, const spate_statistics *statistics,
                       const spate_outliers *outliers);
void report_unfit(task *job, uint64_t count);

/* The zones' CSV, with a row for each zone. */
GPtrArray *table_new(void);
void table_add_row(GPtrArray *table, int number, const char *name,
                   const spate_statistics *statistics, const spate_outliers *outliers);
gboolean table_has_pixels(const GPtrArray *table);
spate_status table_write(const GPtrArray *table, const char *index, const char *path,
                         spate_error *error);

/* preview.c. Windows are averaged into an overview, whose `means.data` the caller frees. */
spate_status preview_begin(spate_overview *overview, const spate_scene_info *scene, int max_size,
                           spate_error *error);
void preview_add(const spate_overview *overview, const spate_array *values, spate_window window);
spate_status preview_write(const spate_overview *overview, const spate_statistics *statistics,
                           const spate_outliers *outliers, const ndvi_request *request,
                           const char *path, spate_error *error);

#endif
