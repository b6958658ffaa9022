#include <gdal_alg.h>
#include <ogr_api.h>
#include <ogr_srs_api.h>
#include <spate/zones.h>

#include "geo/header.h"

enum {
    /* A zone keeps its bare values until they would take more room than its statistics. */
    MAX_PENDING = sizeof(spate_statistics) / sizeof(float),
};

typedef struct zone {
    int number;
    char *name;
    OGRGeometryH shape;           /* on the scene's map */
    int left, top, right, bottom; /* the scene's pixels that it could hold */
    GArray *pending;
    spate_statistics *statistics;
} zone;

struct spate_zones {
    int width, height;
    double to_map[6], to_pixels[6];
    GPtrArray *waiting; /* with the topmost last */
    GPtrArray *active;
    spate_zone_fn *report;
    void *data;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_zones, spate_zones_close)

static void free_zone(gpointer data)
{
    zone *self = data;
    g_free(self->name);
    g_clear_pointer(&self->shape, OGR_G_DestroyGeometry);
    g_array_unref(self->pending);
    g_free(self->statistics);
    g_free(self);
}

/* -1 stands for the feature's own id. */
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

static void find_bounds(const spate_zones *self, zone *each)
{
    OGREnvelope box;
    OGR_G_GetEnvelope(each->shape, &box);
    double left = INFINITY, top = INFINITY, right = -INFINITY, bottom = -INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        double x = 0, y = 0;
        GDALApplyGeoTransform((double *)self->to_pixels, corner & 1 ? box.MaxX : box.MinX,
                              corner & 2 ? box.MaxY : box.MinY, &x, &y);
        left = fmin(left, x);
        right = fmax(right, x);
        top = fmin(top, y);
        bottom = fmax(bottom, y);
    }
    each->left = (int)fmin(fmax(floor(left), 0), self->width);
    each->right = (int)fmin(fmax(ceil(right), 0), self->width);
    each->top = (int)fmin(fmax(floor(top), 0), self->height);
    each->bottom = (int)fmin(fmax(ceil(bottom), 0), self->height);
}

/* A feature that is no polygon, or that has no place on the scene's map, holds no pixels. */
static void add_zone(spate_zones *self, OGRFeatureH feature, int field,
                     OGRCoordinateTransformationH to_scene)
{
    zone *added = g_new0(zone, 1);
    added->number = (int)self->waiting->len;
    added->name = field >= 0 ? g_strdup(OGR_F_GetFieldAsString(feature, field))
                             : g_strdup_printf("%lld", (long long)OGR_F_GetFID(feature));
    added->pending = g_array_new(FALSE, FALSE, sizeof(float));
    OGRGeometryH shape = OGR_F_GetGeometryRef(feature);
    added->shape = shape ? OGR_G_GetLinearGeometry(shape, 1, NULL) : NULL; /* arcs, by the degree */
    if (added->shape && OGR_G_GetDimension(added->shape) == 2 &&
        (!to_scene || OGR_G_Transform(added->shape, to_scene) == OGRERR_NONE))
        find_bounds(self, added);
    g_ptr_array_add(self->waiting, added);
}

static int topmost_last(gconstpointer a, gconstpointer b)
{
    return (*(zone *const *)b)->top - (*(zone *const *)a)->top;
}

static spate_status load(spate_zones *self, const char *path, const char *name_field,
                         OGRSpatialReferenceH system, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    g_autofree char *file = spate_absolute_path(path);
    g_autofree char *absolute =
        g_strconcat(g_str_has_suffix(path, ".zip") ? "/vsizip/" : "", file, NULL);
    /* Otherwise a name that looks like a date is rewritten as one. */
    const char *const options[] = {"@DATE_AS_STRING=YES", NULL};
    g_autoptr(spate_dataset) source =
        GDALOpenEx(absolute, GDAL_OF_VECTOR | GDAL_OF_VERBOSE_ERROR, NULL, options, NULL);
    if (!source)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot open %s: %s", path,
                          spate_gdal_reason(&trap));
    OGRLayerH layer = NULL;
    int layers = 0;
    for (int i = 0; i < GDALDatasetGetLayerCount(source); i++)
        if (OGR_L_GetGeomType(GDALDatasetGetLayer(source, i)) != wkbNone && layers++ == 0)
            layer = GDALDatasetGetLayer(source, i);
    SPATE_REQUIRE(layers == 1, error, "%s has %d layers of shapes, and must have one", path,
                  layers);
    int field = -1;
    SPATE_TRY(find_name_field(&field, layer, name_field, path, error));

    OGRCoordinateTransformationH to_scene = NULL;
    if (system && OGR_L_GetSpatialRef(layer) &&
        !(to_scene = OCTNewCoordinateTransformation(OGR_L_GetSpatialRef(layer), system)))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot project %s onto the scene: %s", path,
                          spate_gdal_reason(&trap));
    for (OGRFeatureH feature; (feature = OGR_L_GetNextFeature(layer)); OGR_F_Destroy(feature)) {
        SPATE_GDAL_TRAP(far_away);
        add_zone(self, feature, field, to_scene);
    }
    g_clear_pointer(&to_scene, OCTDestroyCoordinateTransformation);
    if (*trap.failure)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot read %s: %s", path, trap.failure);
    g_ptr_array_sort(self->waiting, topmost_last);
    return SPATE_OK;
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
        .width = GDALGetRasterXSize(scene),
        .height = GDALGetRasterYSize(scene),
        .waiting = g_ptr_array_new_with_free_func(free_zone),
        .active = g_ptr_array_new_with_free_func(free_zone),
        .report = report,
        .data = data,
    };
    SPATE_REQUIRE(GDALGetGeoTransform(scene, self->to_map) == CE_None &&
                      GDALInvGeoTransform(self->to_map, self->to_pixels),
                  error, "the scene has no geotransform, so polygons cannot be placed on it");
    SPATE_TRY(load(self, path, name_field, GDALGetSpatialRef(scene), error));
    *zones = g_steal_pointer(&self);
    return SPATE_OK;
}

static void count_pending(zone *self)
{
    if (!self->statistics) {
        self->statistics = g_new(spate_statistics, 1);
        spate_statistics_init(self->statistics, -SPATE_INDEX_SPAN, SPATE_INDEX_SPAN);
    }
    if (self->pending->len)
        spate_statistics_add(self->statistics, (float *)self->pending->data, self->pending->len);
    g_array_set_size(self->pending, 0);
}

static bool rasterise(const spate_zones *self, zone *each, spate_window area, uint8_t *inside)
{
    g_autoptr(spate_dataset) canvas =
        GDALCreate(GDALGetDriverByName("MEM"), "", area.width, area.height, 1, GDT_Byte, NULL);
    double transform[6];
    memcpy(transform, self->to_map, sizeof(transform));
    GDALApplyGeoTransform((double *)self->to_map, area.x, area.y, &transform[0], &transform[3]);
    return canvas && GDALSetGeoTransform(canvas, transform) == CE_None &&
           GDALRasterizeGeometries(canvas, 1, (int[]){1}, 1, &each->shape, NULL, NULL,
                                   (double[]){1}, NULL, NULL, NULL) == CE_None &&
           GDALRasterIO(GDALGetRasterBand(canvas, 1), GF_Read, 0, 0, area.width, area.height,
                        inside, area.width, area.height, GDT_Byte, 0, 0) == CE_None;
}

static bool gather(const spate_zones *self, zone *each, spate_window window, const float *values)
{
    const int left = MAX(each->left, window.x), top = MAX(each->top, window.y);
    const spate_window area = {left, top, MIN(each->right, window.x + window.width) - left,
                               MIN(each->bottom, window.y + window.height) - top};
    if (area.width <= 0 || area.height <= 0)
        return true;
    g_autofree uint8_t *inside = g_malloc_n((gsize)area.width, (gsize)area.height);
    if (!rasterise(self, each, area, inside))
        return false;

    for (ptrdiff_t y = 0; y < area.height; y++) {
        const uint8_t *marks = inside + y * area.width;
        const float *row = values + (top - window.y + y) * window.width + (left - window.x);
        for (int x = 0, end; x < area.width; x = end) {
            for (end = x + 1; end < area.width && marks[end] == marks[x];)
                end++;
            if (marks[x])
                g_array_append_vals(each->pending, row + x, (guint)(end - x));
        }
        if (each->pending->len > MAX_PENDING)
            count_pending(each);
    }
    return true;
}

spate_status spate_zones_add(spate_zones *zones, spate_window window, const float *values,
                             spate_error *error)
{
    SPATE_REQUIRE(zones && values, error, "%s is NULL", zones ? "values" : "zones");
    const int bottom = window.y + window.height, right = window.x + window.width;
    GPtrArray *waiting = zones->waiting, *active = zones->active;
    while (waiting->len && ((zone *)waiting->pdata[waiting->len - 1])->top <= bottom)
        g_ptr_array_add(active, g_ptr_array_steal_index(waiting, waiting->len - 1));

    SPATE_GDAL_TRAP(trap);
    for (guint i = active->len; i-- > 0;) {
        zone *each = active->pdata[i];
        if (!gather(zones, each, window, values))
            return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot draw the polygon '%s': %s",
                              each->name, spate_gdal_reason(&trap));
        if (each->bottom <= bottom && each->right <= right) {
            count_pending(each);
            zones->report(zones->data, each->number, each->name, each->statistics);
            g_ptr_array_remove_index_fast(active, i);
        }
    }
    return SPATE_OK;
}

void spate_zones_close(spate_zones *zones)
{
    if (!zones)
        return;
    g_ptr_array_unref(zones->waiting);
    g_ptr_array_unref(zones->active);
    g_free(zones);
}
