#include "cli/media/same_grid.h"

#include "cli/cli.h"
#include "geo/scene/same_system.h"
#include "io/modules.h"
#include "io/pictures/metadata/georeferencing.h"
#include "io/pictures/nodata.h"

/* Only PROJ knows what an EPSG code stands for. It is slow to load, so this is the last resort. */
static gboolean name_one_system(const char *first, const char *second)
{
    spate_same_system_fn *compare =
        (spate_same_system_fn *)module_symbol("ndvi", "spate_private_same_system", NULL);
    return compare && compare(first, second);
}

gboolean check_same_grid(const picture *source, const char *source_path, const picture *other,
                         const char *path, GError **error)
{
    const ifd *own = source->metadata.georeferencing, *its = other->metadata.georeferencing;
    if (!own || !its)
        return TRUE;
    const char *difference =
        georeferencing_keys_differ(own, its) && !name_one_system(source_path, path)
            ? "its coordinate system differs"
            : georeferencing_compare(own, its, source->image.width, source->image.height);
    return !difference ||
           FAIL(error, "%s is on another grid, since %s; bring it onto this one with gdalwarp",
                path, difference);
}

gboolean check_element_still(const picture *source, const char *source_path, const char *path,
                             GError **error)
{
    g_auto(picture) other = {0};
    /* The element reports a file that cannot be read. */
    if (!picture_is_raster(source) || !picture_read_unmapped(&other, path, NULL))
        return TRUE;
    return check_same_grid(source, source_path, &other, path, error) &&
           (!nodata_exists(&other) ||
            FAIL(error,
                 "the nodata of %s would count as data in a chain or in numbered pictures; give "
                 "the picture or its folder to the subcommand",
                 path));
}
