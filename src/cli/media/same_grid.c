#include "cli/media/same_grid.h"

#include "cli/cli.h"
#include "io/pictures/metadata/georeferencing.h"
#include "io/pictures/nodata.h"

gboolean check_same_grid(const picture *source, const picture *other, const char *path,
                         GError **error)
{
    const ifd *own = source->metadata.georeferencing, *its = other->metadata.georeferencing;
    const char *difference =
        own && its ? georeferencing_compare(own, its, source->image.width, source->image.height)
                   : NULL;
    return !difference ||
           FAIL(error, "%s is on another grid, since %s; bring it onto this one with gdalwarp",
                path, difference);
}

gboolean check_element_still(const picture *source, const char *path, GError **error)
{
    g_auto(picture) other = {0};
    /* The element reports a file that cannot be read. */
    if (!picture_is_raster(source) || !picture_read_unmapped(&other, path, NULL))
        return TRUE;
    return check_same_grid(source, &other, path, error) &&
           (!nodata_exists(&other) ||
            FAIL(error,
                 "the nodata of %s would count as data in a chain or in numbered pictures; give "
                 "the picture or its folder to the subcommand",
                 path));
}
