#include "geo/zones/projection.h"

#include <ogr_srs_api.h>

/* In pixels: how far a chord may be from its curve, and how long it may be. A longer one could
 * cross an S-shaped curve at its middle, and so look exact. */
#define TOLERANCE 0.002
#define LONGEST_CHORD 512

enum {
    MAX_HALVINGS = 20,
    PROBES = 9, /* along each side of a grid over the scene */
};

struct spate_projection {
    int width, height;
    double to_map[6], to_pixels[6];
    OGRCoordinateTransformationH to_scene; /* NULL if the systems are the same */
    double turn, scene_turn;               /* 360 degrees in each one's units, or 0 if projected */
    bool clips;
    double box[2][2]; /* the scene with a margin: min and max of the shapes' x and y */
};

static double turn_of(OGRSpatialReferenceH system)
{
    return system && OSRIsGeographic(system) ? 2 * G_PI / OSRGetAngularUnits(system, NULL) : 0;
}

static spate_point apply(const double *transform, spate_point point)
{
    GDALApplyGeoTransform((double *)transform, point.x, point.y, &point.x, &point.y);
    return point;
}

static bool to_pixel(const spate_projection *self, spate_point point, spate_point *pixel)
{
    if (self->to_scene && !OCTTransform(self->to_scene, 1, &point.x, &point.y, NULL))
        return false;
    /* A map of longitudes may run past 180. */
    const double middle = apply(self->to_map, (spate_point){self->width / 2.0, 0}).x;
    if (self->to_scene && self->scene_turn)
        point.x = middle + remainder(point.x - middle, self->scene_turn);
    *pixel = apply(self->to_pixels, point);
    return isfinite(pixel->x) && isfinite(pixel->y);
}

/* Returns false if part of the scene lies outside the shapes' system, as in a map of the world. */
static bool find_box(spate_projection *self, OGRCoordinateTransformationH from_scene)
{
    double map[2][2] = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
    for (int row = 0; row < PROBES; row++) {
        for (int column = 0; column < PROBES; column++) {
            const spate_point pixel = {column * self->width / (PROBES - 1.0),
                                       row * self->height / (PROBES - 1.0)};
            spate_point point = apply(self->to_map, pixel), back;
            for (int axis = 0; axis < 2; axis++) {
                map[axis][0] = fmin(map[axis][0], axis ? point.y : point.x);
                map[axis][1] = fmax(map[axis][1], axis ? point.y : point.x);
            }
            if (from_scene &&
                !(OCTTransform(from_scene, 1, &point.x, &point.y, NULL) &&
                  to_pixel(self, point, &back) &&
                  hypot(back.x - pixel.x, back.y - pixel.y) < 1 + self->width / 100.0))
                return false;
        }
    }
    memcpy(self->box, map, sizeof(map));
    if (from_scene && !OCTTransformBounds(from_scene, map[0][0], map[1][0], map[0][1], map[1][1],
                                          &self->box[0][0], &self->box[1][0], &self->box[0][1],
                                          &self->box[1][1], 64))
        return false;
    if (self->box[0][1] < self->box[0][0]) /* across the antimeridian */
        self->box[0][1] += self->turn;
    for (int axis = 0; axis < 2; axis++) {
        const double margin = (self->box[axis][1] - self->box[axis][0]) / 32;
        self->box[axis][0] -= margin;
        self->box[axis][1] += margin;
    }
    return true;
}

static bool names_grid_file(OGRSpatialReferenceH system)
{
    g_autoptr(spate_document) text = NULL;
    OSRExportToWktEx(system, &text, (const char *[]){"FORMAT=WKT2", NULL});
    return spate_names_grid_file(text);
}

spate_status spate_projection_new(spate_projection **projection, OGRSpatialReferenceH system,
                                  GDALDatasetH scene, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    OGRSpatialReferenceH own = GDALGetSpatialRef(scene);
    g_autoptr(spate_projection) self = g_new(spate_projection, 1);
    *self = (spate_projection){GDALGetRasterXSize(scene), GDALGetRasterYSize(scene),
                               .turn = own ? turn_of(system ? system : own) : 0,
                               .scene_turn = turn_of(own)};
    SPATE_REQUIRE(GDALGetGeoTransform(scene, self->to_map) == CE_None &&
                      GDALInvGeoTransform(self->to_map, self->to_pixels),
                  error, "the scene has no geotransform, so polygons cannot be placed on it");

    OGRCoordinateTransformationH from_scene = NULL;
    if (own && system && !spate_same_system(own, system)) {
        if (names_grid_file(own) || names_grid_file(system))
            return SPATE_FAIL(error, SPATE_ERROR_READ,
                              "the coordinate system of the %s refers to another file or a server",
                              names_grid_file(own) ? "scene" : "zones");
        if (!(self->to_scene = OCTNewCoordinateTransformation(system, own)))
            return SPATE_FAIL(error, SPATE_ERROR_READ,
                              "cannot project the zones onto the scene: %s",
                              spate_gdal_reason(&trap));
        from_scene = OCTNewCoordinateTransformation(own, system);
    }
    self->clips = (from_scene || !self->to_scene) && find_box(self, from_scene);
    g_clear_pointer(&from_scene, OCTDestroyCoordinateTransformation);
    *projection = g_steal_pointer(&self);
    return SPATE_OK;
}

void spate_projection_free(spate_projection *self)
{
    if (self)
        g_clear_pointer(&self->to_scene, OCTDestroyCoordinateTransformation);
    g_free(self);
}

static GArray *new_ring(void)
{
    return g_array_new(FALSE, FALSE, sizeof(spate_point));
}

/* One step of Sutherland-Hodgman clipping: keeps what lies above the limit, or with `upper`,
 * below. */
static GArray *clip(GArray *ring, int axis, bool upper, double limit)
{
    GArray *kept = new_ring();
    const spate_point *points = (const spate_point *)ring->data;
    for (guint i = 0; i < ring->len; i++) {
        const spate_point a = points[i], b = points[(i + 1) % ring->len];
        const double from = (axis ? a.y : a.x) - limit, to = (axis ? b.y : b.x) - limit;
        if ((from > 0) != upper)
            g_array_append_val(kept, a);
        if ((from > 0) == (to > 0))
            continue;
        const double part = from / (from - to);
        const spate_point crossing = {axis ? a.x + part * (b.x - a.x) : limit,
                                      axis ? limit : a.y + part * (b.y - a.y)};
        g_array_append_val(kept, crossing);
    }
    g_array_unref(ring);
    return kept;
}

typedef struct vertex {
    spate_point given, pixel;
} vertex;

/* Adds the pixels of the curve after `from`, up to and with `to`.
 * NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it. */
static bool follow(const spate_projection *self, vertex from, vertex to, GArray *pixels, int depth)
{
    const spate_point chord = {to.pixel.x - from.pixel.x, to.pixel.y - from.pixel.y};
    const double length = hypot(chord.x, chord.y);
    vertex middle = {{(from.given.x + to.given.x) / 2, (from.given.y + to.given.y) / 2}};
    if (self->to_scene && depth < MAX_HALVINGS) {
        if (!to_pixel(self, middle.given, &middle.pixel))
            return false;
        const spate_point off = {middle.pixel.x - from.pixel.x - chord.x / 2,
                                 middle.pixel.y - from.pixel.y - chord.y / 2};
        /* Far from the scene, a chord need only stay outside it. */
        const double away = fmax(fmax(-middle.pixel.x, middle.pixel.x - self->width),
                                 fmax(-middle.pixel.y, middle.pixel.y - self->height));
        const double error = hypot(off.x, off.y);
        if (away < length + error && (length > LONGEST_CHORD || error > TOLERANCE))
            return follow(self, from, middle, pixels, depth + 1) &&
                   follow(self, middle, to, pixels, depth + 1);
    }
    g_array_append_val(pixels, to.pixel);
    return true;
}

/* `shift` is whole turns of longitude. */
static const char *add_ring(const spate_projection *self, OGRGeometryH given, double shift,
                            spate_polygon *polygon)
{
    g_autoptr(GArray) ring = g_array_set_size(new_ring(), (guint)OGR_G_GetPointCount(given));
    spate_point *points = (spate_point *)ring->data;
    for (guint i = 0; i < ring->len; i++) {
        points[i] = (spate_point){OGR_G_GetX(given, (int)i) + shift, OGR_G_GetY(given, (int)i)};
        if (!isfinite(points[i].x) || !isfinite(points[i].y))
            return "has a vertex that is not a number";
        if (self->turn && fabs(points[i].y) > self->turn / 4 * 1.001)
            return "has a latitude beyond the poles, so the file's coordinate system is not the "
                   "one that it states or implies";
    }
    for (int side = 0; self->clips && side < 4; side++)
        ring = clip(ring, side / 2, side % 2, self->box[side / 2][side % 2]);

    g_autoptr(GArray) pixels = new_ring();
    vertex last = {0};
    for (guint i = 0; ring->len && i <= ring->len; i++) {
        vertex next = {g_array_index(ring, spate_point, i % ring->len)};
        if (!to_pixel(self, next.given, &next.pixel) || (i && !follow(self, last, next, pixels, 0)))
            return "reaches where the scene's coordinate system does not";
        last = next;
    }
    spate_polygon_add_ring(polygon, (const spate_point *)pixels->data, pixels->len);
    return NULL;
}

static const char *add_polygon(const spate_projection *self, OGRGeometryH shape,
                               GPtrArray *polygons)
{
    const int turns = self->turn && self->clips;
    for (int turn = -turns; turn <= turns; turn++) {
        spate_polygon *polygon = spate_polygon_new(self->width, self->height);
        g_ptr_array_add(polygons, polygon);
        for (int i = 0; i < OGR_G_GetGeometryCount(shape); i++) {
            const char *problem =
                add_ring(self, OGR_G_GetGeometryRef(shape, i), turn * self->turn, polygon);
            if (problem)
                return problem;
        }
        const spate_window bounds = spate_polygon_bounds(polygon);
        if (bounds.width == 0 || bounds.height == 0)
            g_ptr_array_remove_index(polygons, polygons->len - 1);
    }
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): GDAL's readers limit how deeply collections nest. */
static const char *add_parts(const spate_projection *self, OGRGeometryH shape, GPtrArray *polygons)
{
    if (OGR_GT_IsSubClassOf(wkbFlatten(OGR_G_GetGeometryType(shape)), wkbPolygon))
        return add_polygon(self, shape, polygons);
    const char *problem = NULL;
    for (int i = 0; !problem && i < OGR_G_GetGeometryCount(shape); i++)
        problem = add_parts(self, OGR_G_GetGeometryRef(shape, i), polygons);
    return problem;
}

const char *spate_project(spate_projection *self, OGRGeometryH shape, GPtrArray *polygons)
{
    SPATE_GDAL_TRAP(trap);
    OGRGeometryH straight = OGR_G_GetLinearGeometry(shape, 1, NULL); /* arcs, by the degree */
    const char *problem =
        straight ? add_parts(self, straight, polygons) : "has arcs that are invalid";
    g_clear_pointer(&straight, OGR_G_DestroyGeometry);
    return problem;
}
