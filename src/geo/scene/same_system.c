#include "geo/scene/same_system.h"

#include "geo/raster/header.h"
#include "geo/scene/scene.h"

static OGRSpatialReferenceH system_of(GDALDatasetH *header, const char *path)
{
    g_autoptr(spate_scene) scene = NULL;
    if (spate_scene_open_raster(&scene, path, NULL) ||
        spate_header_open(header, scene->info.header, NULL))
        return NULL;
    return GDALGetGCPCount(*header) ? GDALGetGCPSpatialRef(*header) : GDALGetSpatialRef(*header);
}

bool spate_private_same_system(const char *first, const char *second)
{
    SPATE_GDAL_TRAP(trap);
    g_autoptr(spate_dataset) first_header = NULL;
    g_autoptr(spate_dataset) second_header = NULL;
    OGRSpatialReferenceH a = system_of(&first_header, first), b = system_of(&second_header, second);
    return a && b && spate_same_system(a, b);
}
