/* One grid for all of a scene's files, and windows that follow their blocks. */
#include "geo/scene/scene.h"

enum {
    /* Small enough that a window's samples and results stay in cache. */
    WINDOW_PIXELS = 1 << 18,
    /* Above this, a coarse band's blocks are decoded more than once, to keep windows small. */
    LONGEST_FOOTPRINT = 2048,
};

/* In pixels: less than this is taken for rounding in a file's coordinates. */
#define SLACK 0.01

static double pixel_area(const spate_file *file)
{
    double transform[6];
    if (GDALGetGeoTransform(file->dataset, transform) != CE_None)
        return INFINITY;
    return fabs(transform[1] * transform[5] - transform[2] * transform[4]);
}

static bool same_system(GDALDatasetH a, GDALDatasetH b)
{
    return !GDALGetSpatialRef(a) || !GDALGetSpatialRef(b) ||
           spate_same_system(GDALGetSpatialRef(a), GDALGetSpatialRef(b));
}

static bool overlaps(spate_axis axis, int size)
{
    const double first = axis.start + 0.5 * axis.step, last = first + (size - 1) * axis.step;
    return fmax(first, last) >= 0 && fmin(first, last) < axis.size;
}

static bool coincides(spate_axis axis, int size)
{
    return axis.size == size && fabs(axis.start) < SLACK && fabs((axis.step - 1) * size) < SLACK;
}

static spate_status check_axes(spate_scene *scene, spate_file *file, const char *grid_name,
                               spate_error *error)
{
    const int width = scene->info.width, height = scene->info.height;
    SPATE_REQUIRE(overlaps(file->x, width) && overlaps(file->y, height), error,
                  "the grids of %s and %s do not overlap", spate_base_name(file->path), grid_name);
    file->resampled = !coincides(file->x, width) || !coincides(file->y, height);
    if (file->resampled)
        scene->bands.alpha.type = SPATE_TYPE_UINT8; /* to hide what it does not cover */
    return SPATE_OK;
}

static spate_status place_file(spate_scene *scene, spate_file *file, const spate_file *grid,
                               spate_error *error)
{
    const int width = scene->info.width, height = scene->info.height;
    const char *name = spate_base_name(file->path), *grid_name = spate_base_name(grid->path);
    file->x = (spate_axis){0, 1, GDALGetRasterXSize(file->dataset)};
    file->y = (spate_axis){0, 1, GDALGetRasterYSize(file->dataset)};
    if (file == grid)
        return SPATE_OK;

    double to_map[6], own[6], from_map[6], both[6];
    if (GDALGetGeoTransform(grid->dataset, to_map) != CE_None ||
        GDALGetGeoTransform(file->dataset, own) != CE_None || !GDALInvGeoTransform(own, from_map)) {
        SPATE_REQUIRE(file->x.size == width && file->y.size == height, error,
                      "%s is %dx%d and %s is %dx%d, with no geotransform to match them by", name,
                      file->x.size, file->y.size, grid_name, width, height);
        return SPATE_OK;
    }
    SPATE_REQUIRE(same_system(file->dataset, grid->dataset), error,
                  "%s and %s are in different coordinate systems, so their grids do not overlap; "
                  "gdalwarp can bring them into one",
                  name, grid_name);
    GDALComposeGeoTransforms(to_map, from_map, both);
    SPATE_REQUIRE(fabs(both[2] * height) < SLACK && fabs(both[4] * width) < SLACK, error,
                  "the grids of %s and %s are rotated against each other; gdalwarp can align them",
                  name, grid_name);
    file->x = (spate_axis){both[0], both[1], file->x.size};
    file->y = (spate_axis){both[3], both[5], file->y.size};
    return check_axes(scene, file, grid_name, error);
}

static int footprint(int block, const spate_axis *axis, bool resampled)
{
    return resampled ? (int)fmin(ceil(block / fabs(axis->step) - SLACK), LONGEST_FOOTPRINT) : block;
}

static int whole_tiles(int length, int limit)
{
    return MIN(spate_divide_up(MIN(length, limit), SPATE_RASTER_TILE) * SPATE_RASTER_TILE, limit);
}

/* For a VRT, uses its first source's blocks, since those decide what reading costs. */
static void find_block_size(GDALRasterBandH band, int *across, int *down)
{
    GDALGetBlockSize(band, across, down);
    g_autoptr(GArray) sources = spate_vrt_sources(band, false);
    g_autoptr(spate_dataset) source = NULL;
    if (sources->len &&
        spate_input_reopen(&source, g_array_index(sources, spate_vrt_source, 0).alias,
                           GDAL_OF_RASTER, NULL) == SPATE_OK &&
        GDALGetRasterCount(source) > 0)
        GDALGetBlockSize(GDALGetRasterBand(source, 1), across, down);
}

static spate_status cut_windows(spate_scene *scene, spate_error *error)
{
    spate_scene_info *info = &scene->info;
    int block_width = 1, block_height = 1;
    for (guint i = 0; i < scene->layers->len; i++) {
        const spate_scene_layer *layer = &g_array_index(scene->layers, spate_scene_layer, i);
        const spate_file *file = spate_scene_file(scene, layer->file);
        int across = 0, down = 0;
        find_block_size(spate_layer_band(scene, layer), &across, &down);
        block_width = MAX(block_width, footprint(across, &file->x, file->resampled));
        block_height = MAX(block_height, footprint(down, &file->y, file->resampled));
    }

    int width = whole_tiles(block_width, info->width),
        height = whole_tiles(block_height, info->height);
    if ((int64_t)width * height > SPATE_MAX_PIXELS)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "its blocks are %dx%d, past the limit of %d pixels; "
                          "gdal_translate -co TILED=YES cuts them smaller",
                          block_width, block_height, SPATE_MAX_PIXELS);
    width = MIN(width * MAX(WINDOW_PIXELS / (width * height), 1), info->width);
    height = MIN(height * MAX(WINDOW_PIXELS / (width * height), 1), info->height);

    info->first_window = (spate_window){0, 0, width, height};
    info->window_size = spate_scene_place(scene, info->first_window, NULL, NULL);
    scene->windows_across = spate_divide_up(info->width, width);
    info->window_count = scene->windows_across * spate_divide_up(info->height, height);
    block_height = MIN(block_height, height);
    scene->chunk_rows = block_height * MAX(WINDOW_PIXELS / (width * block_height), 1);
    return SPATE_OK;
}

spate_status spate_scene_lay_out(spate_scene *scene, int *finest, spate_error *error)
{
    *finest = g_array_index(scene->layers, spate_scene_layer, 0).file;
    for (int file = 0; file < (int)scene->files->len; file++)
        if (pixel_area(spate_scene_file(scene, file)) * (1 + SLACK) <
            pixel_area(spate_scene_file(scene, *finest)))
            *finest = file;

    const spate_file *grid = spate_scene_file(scene, *finest);
    scene->info.width = GDALGetRasterXSize(grid->dataset);
    scene->info.height = GDALGetRasterYSize(grid->dataset);
    bool resamples = false;
    for (int file = 0; file < (int)scene->files->len; file++) {
        SPATE_TRY(place_file(scene, spate_scene_file(scene, file), grid, error));
        resamples |= spate_scene_file(scene, file)->resampled;
    }
    if (resamples)
        spate_scene_note(scene, "grid", spate_base_name(grid->path),
                         "the finest; the others are resampled by nearest neighbour");
    return cut_windows(scene, error);
}

spate_window spate_scene_window(const spate_scene *scene, int number)
{
    const spate_scene_info *info = &scene->info;
    if (number < 0 || number >= info->window_count)
        return (spate_window){0};
    const int x = number % scene->windows_across * info->first_window.width;
    const int y = number / scene->windows_across * info->first_window.height;
    return (spate_window){x, y, MIN(info->first_window.width, info->width - x),
                          MIN(info->first_window.height, info->height - y)};
}
