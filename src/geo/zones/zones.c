#include <spate/zones.h>

#include "geo/raster/header.h"
#include "geo/sandbox/archive.h"
#include "geo/sandbox/input.h"
#include "geo/zones/projection.h"

enum {
    /* A zone buffers its values until they would take more room than its statistics. */
    MAX_PENDING = sizeof(spate_statistics) / sizeof(float),
};

typedef struct zone {
    int number;
    char *name;
    GPtrArray *polygons;
    spate_window bounds;
    GArray *pending;
    spate_statistics *statistics;
    spate_outliers *outliers;
} zone;

struct spate_zones {
    GPtrArray *waiting; /* with the topmost last */
    GPtrArray *active;
    const zone *reported;
    spate_zone_fn *report;
    void *data;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_zones, spate_zones_close)

static void free_zone(gpointer data)
{
    zone *self = data;
    g_free(self->name);
    g_ptr_array_unref(self->polygons);
    spate_outliers_free(self->outliers);
    g_array_unref(self->pending);
    g_free(self->statistics);
    g_free(self);
}

/* Sets `field` to -1 for the feature's own id. */
static spate_status find_name_field(int *field, OGRLayerH layer, const char *wanted,
                                    const char *path, spate_error *error)
{
    OGRFeatureDefnH fields = OGR_L_GetLayerDefn(layer);
    *field = OGR_FD_GetFieldIndex(fields, wanted ? wanted : "name");
    if (*field < 0 && wanted && g_ascii_strcasecmp(wanted, "id") == 0)
        return SPATE_OK;
    SPATE_REQUIRE(!wanted || *field >= 0, error, "%s has no field '%s'", path, wanted);
    if (*field < 0)
        *field = OGR_FD_GetFieldIndex(fields, "id");
    for (int i = 0; *field < 0 && i < OGR_FD_GetFieldCount(fields); i++)
        if (OGR_Fld_GetType(OGR_FD_GetFieldDefn(fields, i)) == OFTString)
            *field = i;
    return SPATE_OK;
}

/* Detects a CSV's WKT that did not parse, for which GDAL gives no shape and no error. */
static bool has_shape_as_text(OGRFeatureH feature)
{
    const int field = OGR_F_GetFieldIndex(feature, "WKT");
    return field >= 0 && *OGR_F_GetFieldAsString(feature, field);
}

static spate_status add_zone(spate_zones *self, OGRFeatureH feature, int field,
                             spate_projection *projection, const char *path, spate_error *error)
{
    zone *added = g_new0(zone, 1);
    added->number = (int)self->waiting->len;
    added->name = field >= 0 ? g_strdup(OGR_F_GetFieldAsString(feature, field))
                             : g_strdup_printf("%lld", (long long)OGR_F_GetFID(feature));
    added->polygons = g_ptr_array_new_with_free_func(spate_polygon_free);
    added->pending = g_array_new(FALSE, FALSE, sizeof(float));
    g_ptr_array_add(self->waiting, added);

    OGRGeometryH shape = OGR_F_GetGeometryRef(feature);
    const char *problem = shape ? spate_project(projection, shape, added->polygons)
                          : has_shape_as_text(feature) ? "has WKT that is not a shape"
                                                       : NULL;
    if (problem)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "feature %d ('%.80s') of %s %s",
                          added->number + 1, added->name, path, problem);
    for (guint i = 0; i < added->polygons->len; i++) {
        const spate_window bounds = spate_polygon_bounds(added->polygons->pdata[i]);
        added->bounds = i ? spate_window_union(added->bounds, bounds) : bounds;
    }
    return SPATE_OK;
}

static int topmost_last(gconstpointer a, gconstpointer b)
{
    return (*(zone *const *)b)->bounds.y - (*(zone *const *)a)->bounds.y;
}

/* Finds the one vector file in an archive. */
static spate_status find_file(char **found, const char *folder, const char *shown,
                              spate_error *error)
{
    char **names = VSIReadDirRecursive(folder);
    int count = 0;
    for (char **name = names; name && *name; name++)
        if (!spate_matches("(.*/)?(\\.|__MACOSX).*", *name) &&
            spate_matches(".*\\.(shp|geojson|gpkg|fgb|km[lz]|gml|tab|mif|gdb/)", *name) &&
            count++ == 0)
            *found = g_strdup_printf("%s/%.*s", folder,
                                     (int)strlen(*name) - g_str_has_suffix(*name, "/"), *name);
    CSLDestroy(names);
    SPATE_REQUIRE(count == 1, error, "%s holds %d files of shapes, and must hold one", shown,
                  count);
    return SPATE_OK;
}

static spate_status open_file(GDALDatasetH *dataset, spate_sandbox *sandbox, const char *path,
                              spate_error *error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot open %s: there is no such file", path);
    g_autofree char *file = spate_absolute_path(path);
    g_autofree char *root = NULL, *inner = NULL;
    if (spate_is_archive(file)) {
        const char *problem = spate_archive_problem(file);
        if (problem)
            return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot open %s: %s", path, problem);
        root = spate_archive_root(file);
        SPATE_TRY(find_file(&inner, root, path, error));
    }
    return spate_input_open(dataset, NULL, sandbox,
                            (spate_input){inner ? inner : file, root, GDAL_OF_VECTOR}, error);
}

static spate_status load(spate_zones *self, const char *path, const char *name_field,
                         GDALDatasetH scene, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    g_autoptr(spate_sandbox) sandbox = spate_sandbox_new();
    g_autoptr(spate_dataset) source = NULL;
    SPATE_TRY(open_file(&source, sandbox, path, error));
    OGRLayerH layer = NULL;
    int layers = 0;
    for (int i = 0; i < GDALDatasetGetLayerCount(source); i++)
        if (OGR_L_GetGeomType(GDALDatasetGetLayer(source, i)) != wkbNone && layers++ == 0)
            layer = GDALDatasetGetLayer(source, i);
    SPATE_REQUIRE(layers == 1, error, "%s has %d layers of shapes, and must have one", path,
                  layers);
    int field = -1;
    SPATE_TRY(find_name_field(&field, layer, name_field, path, error));
    g_autoptr(spate_projection) projection = NULL;
    OGRSpatialReferenceH system = OGR_L_GetSpatialRef(layer);
    SPATE_TRY(spate_sandbox_check(sandbox, error));
    SPATE_TRY(spate_projection_new(&projection, system, scene, error));

    spate_status status = SPATE_OK;
    for (OGRFeatureH feature; status == SPATE_OK && (feature = OGR_L_GetNextFeature(layer));
         OGR_F_Destroy(feature))
        status = add_zone(self, feature, field, projection, path, error);
    SPATE_TRY(spate_sandbox_check(sandbox, error));
    if (*trap.failure)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot read %s: %s", path, trap.failure);
    g_ptr_array_sort(self->waiting, topmost_last);
    return status;
}

spate_status spate_zones_open(spate_zones **zones, const char *path, const char *name_field,
                              const char *header, spate_zone_fn *report, void *data,
                              spate_error *error)
{
    SPATE_REQUIRE(zones, error, "zones is NULL");
    *zones = NULL;
    SPATE_REQUIRE(path && report, error, "%s is NULL", path ? "report" : "path");
    SPATE_GDAL_TRAP(trap);
    g_autoptr(spate_dataset) scene = NULL;
    SPATE_TRY(spate_header_open(&scene, header, error));

    g_autoptr(spate_zones) self = g_new(spate_zones, 1);
    *self = (spate_zones){
        .waiting = g_ptr_array_new_with_free_func(free_zone),
        .active = g_ptr_array_new_with_free_func(free_zone),
        .report = report,
        .data = data,
    };
    SPATE_TRY(load(self, path, name_field, scene, error));
    *zones = g_steal_pointer(&self);
    return SPATE_OK;
}

static void count_pending(zone *self)
{
    if (!self->statistics) {
        self->statistics = g_new(spate_statistics, 1);
        spate_statistics_init(self->statistics, -SPATE_INDEX_SPAN, SPATE_INDEX_SPAN);
        self->outliers = spate_outliers_new();
    }
    if (self->pending->len) {
        const float *values = (const float *)self->pending->data;
        spate_statistics_add(self->statistics, values, self->pending->len);
        spate_outliers_add(self->outliers, values, self->pending->len, self->statistics);
    }
    g_array_set_size(self->pending, 0);
}

static void gather(zone *each, spate_window window, const float *values)
{
    const spate_window area = spate_window_intersect(each->bounds, window);
    if (area.width == 0 || area.height == 0)
        return;
    g_autofree uint8_t *inside = g_malloc0_n((gsize)area.width, (gsize)area.height);
    for (guint i = 0; i < each->polygons->len; i++)
        spate_polygon_fill(each->polygons->pdata[i], area, inside);

    for (ptrdiff_t y = 0; y < area.height; y++) {
        const uint8_t *marks = inside + y * area.width;
        const float *row = values + (area.y - window.y + y) * window.width + (area.x - window.x);
        for (int x = 0, end; x < area.width; x = end) {
            for (end = x + 1; end < area.width && marks[end] == marks[x];)
                end++;
            if (marks[x])
                g_array_append_vals(each->pending, row + x, (guint)(end - x));
        }
        if (each->pending->len > MAX_PENDING)
            count_pending(each);
    }
}

spate_status spate_zones_add(spate_zones *zones, spate_window window, const float *values,
                             spate_error *error)
{
    SPATE_REQUIRE(zones && values, error, "%s is NULL", zones ? "values" : "zones");
    const int bottom = window.y + window.height, right = window.x + window.width;
    GPtrArray *waiting = zones->waiting, *active = zones->active;
    while (waiting->len && ((zone *)waiting->pdata[waiting->len - 1])->bounds.y <= bottom)
        g_ptr_array_add(active, g_ptr_array_steal_index(waiting, waiting->len - 1));

    for (guint i = active->len; i-- > 0;) {
        zone *each = active->pdata[i];
        gather(each, window, values);
        if (each->bounds.y + each->bounds.height <= bottom &&
            each->bounds.x + each->bounds.width <= right) {
            count_pending(each);
            zones->reported = each;
            zones->report(zones->data, each->number, each->name, each->statistics);
            zones->reported = NULL;
            g_ptr_array_remove_index_fast(active, i);
        }
    }
    return SPATE_OK;
}

const spate_outliers *spate_zones_outliers(const spate_zones *zones)
{
    return zones->reported ? zones->reported->outliers : NULL;
}

char **spate_zones_files(const char *path)
{
    /* GeoJSON has no sidecars, and opening it would parse all of it. */
    if (spate_matches(".*\\.(geo)?json", path))
        return g_strdupv((char *[]){(char *)path, NULL});
    SPATE_GDAL_TRAP(trap);
    g_autoptr(spate_sandbox) sandbox = spate_sandbox_new();
    g_autoptr(spate_dataset) source = NULL;
    if (!path || open_file(&source, sandbox, path, NULL) != SPATE_OK)
        return NULL;
    /* Make GDAL open the sidecars that it reads only on demand. */
    for (int i = 0; i < GDALDatasetGetLayerCount(source); i++)
        OGR_L_GetSpatialRef(GDALDatasetGetLayer(source, i));
    return spate_sandbox_files(sandbox);
}

void spate_zones_free_files(char **files)
{
    g_strfreev(files);
}

void spate_zones_close(spate_zones *zones)
{
    if (!zones)
        return;
    g_ptr_array_unref(zones->waiting);
    g_ptr_array_unref(zones->active);
    g_free(zones);
}
