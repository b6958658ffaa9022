/* Reads windows. A GDAL dataset serves one thread, so each read borrows a set of its own. */
#include "geo/scene/scene.h"
#include "pixel/array.h"

/* A rectangle of the scene, and where its samples go. */
typedef struct target {
    spate_window area;
    spate_type type;
    uint8_t *data; /* with no padding */
} target;

static size_t pixels_in(spate_window area)
{
    return (size_t)area.width * (size_t)area.height;
}

static size_t place_plane(spate_array *plane, spate_type type, spate_window window, void *memory,
                          size_t offset)
{
    offset = spate_align(offset, spate_type_size(type));
    if (memory)
        *plane = spate_array_tight(type, window.width, window.height, (uint8_t *)memory + offset);
    return offset + pixels_in(window) * spate_type_size(type);
}

/* Places a window's planes in `memory`, which may be NULL, and returns the bytes that they take. */
size_t spate_scene_place(const spate_scene *scene, spate_window window, void *memory,
                         spate_bands *bands)
{
    spate_bands placed = scene->bands;
    size_t size = 0;
    for (int i = 0; i < scene->info.band_count; i++) {
        const spate_role role = g_array_index(scene->layers, spate_scene_layer, i).role;
        size = place_plane(&placed.bands[role].samples, scene->info.type, window, memory, size);
    }
    if (placed.mask.type)
        size = place_plane(&placed.mask, placed.mask.type, window, memory, size);
    if (placed.alpha.type)
        size = place_plane(&placed.alpha, placed.alpha.type, window, memory, size);
    if (bands)
        *bands = placed;
    return size;
}

static void mark_stored_blocks(GDALRasterBandH band, const target *to)
{
    int across = 0, down = 0;
    GDALGetBlockSize(band, &across, &down);
    const spate_window area = to->area;
    for (int y = area.y, bottom; y < area.y + area.height; y = bottom) {
        bottom = MIN((y / down + 1) * down, area.y + area.height);
        for (int x = area.x, right; x < area.x + area.width; x = right) {
            right = MIN((x / across + 1) * across, area.x + area.width);
            const bool stored = spate_block_property(band, "OFFSET", x / across, y / down) != 0;
            for (ptrdiff_t row = y - area.y; row < bottom - area.y; row++)
                memset(to->data + row * area.width + (x - area.x), stored, (size_t)(right - x));
        }
    }
}

/* The target's area is in the file's own pixels. */
static bool read_as_stored(const spate_handle *handle, const spate_scene_layer *layer,
                           const target *to)
{
    GDALRasterBandH band = GDALGetRasterBand(handle->dataset, layer->number);
    const spate_use use = layer->use;
    if (!band)
        return false;
    if (use == SPATE_USE_BLOCKS) {
        mark_stored_blocks(band, to);
        return true;
    }
    const spate_window area = to->area;
    const spate_array samples = spate_array_tight(to->type, area.width, area.height, to->data);
    if (handle->inflater && use != SPATE_USE_GDAL_MASK)
        return spate_inflater_read(handle->inflater, band, area, &samples);
    return GDALRasterIO(use == SPATE_USE_GDAL_MASK ? GDALGetMaskBand(band) : band, GF_Read, area.x,
                        area.y, area.width, area.height, to->data, area.width, area.height,
                        spate_gdal_type(to->type), 0, 0) == CE_None;
}

/* Returns the file's pixel under the centre of a scene pixel. It may be just outside the file. */
static int nearest(const spate_axis *axis, int position)
{
    const double on_the_line = 1e-6; /* a tie goes to the later pixel, despite rounding */
    const double place = floor(axis->start + (position + 0.5) * axis->step + on_the_line);
    return (int)fmin(fmax(place, -1), axis->size);
}

static int nearest_inside(const spate_axis *axis, int position)
{
    return spate_clamp(nearest(axis, position), 0, axis->size - 1);
}

SPATE_INLINE void gather(uint8_t *to, const uint8_t *from, const int *columns, int count,
                         size_t bytes)
{
    for (int x = 0; x < count; x++)
        memcpy(to + (size_t)x * bytes, from + (size_t)columns[x] * bytes, bytes);
}

static bool read_resampled(const spate_handle *handle, const spate_scene_layer *layer,
                           const spate_file *file, const target *to)
{
    const spate_window area = to->area;
    const int x[] = {nearest_inside(&file->x, area.x),
                     nearest_inside(&file->x, area.x + area.width - 1)};
    const int y[] = {nearest_inside(&file->y, area.y),
                     nearest_inside(&file->y, area.y + area.height - 1)};
    const spate_window source = {MIN(x[0], x[1]), MIN(y[0], y[1]), abs(x[1] - x[0]) + 1,
                                 abs(y[1] - y[0]) + 1};
    const size_t bytes = spate_type_size(to->type);
    g_autofree uint8_t *stored = g_try_malloc(pixels_in(source) * bytes);
    if (!stored || !read_as_stored(handle, layer, &(target){source, to->type, stored}))
        return false;

    g_autofree int *columns = g_new(int, area.width);
    for (int i = 0; i < area.width; i++)
        columns[i] = nearest_inside(&file->x, area.x + i) - source.x;
    for (int i = 0; i < area.height; i++) {
        const size_t row = (size_t)(nearest_inside(&file->y, area.y + i) - source.y);
        const uint8_t *from = stored + row * (size_t)source.width * bytes;
        uint8_t *out = to->data + (size_t)i * (size_t)area.width * bytes;
        if (bytes == 1)
            gather(out, from, columns, area.width, 1);
        else if (bytes == 2)
            gather(out, from, columns, area.width, 2);
        else
            gather(out, from, columns, area.width, bytes);
    }
    return true;
}

static bool covers(const spate_axis *axis, int position)
{
    return nearest(axis, position) == nearest_inside(axis, position);
}

static void hide_uncovered(const spate_file *file, const target *alpha)
{
    const spate_window area = alpha->area;
    int left = 0, right = area.width;
    while (left < right && !covers(&file->x, area.x + left))
        left++;
    while (left < right && !covers(&file->x, area.x + right - 1))
        right--;
    for (int y = 0; y < area.height; y++) {
        uint8_t *row = alpha->data + (ptrdiff_t)y * area.width;
        memset(row, 0, (size_t)(covers(&file->y, area.y + y) ? left : right));
        memset(row + right, 0, (size_t)(area.width - right));
    }
}

static void calibrate(const spate_file *file, const target *to)
{
    float *sample = (float *)to->data;
    for (int y = to->area.y; y < to->area.y + to->area.height; y++) {
        const int row = nearest_inside(&file->y, y);
        for (int x = to->area.x; x < to->area.x + to->area.width; x++, sample++)
            *sample = spate_frame_value(file->frame, *sample,
                                        file->resampled ? nearest_inside(&file->x, x) : x, row);
    }
}

/* Whether 64-bit integers, which are read as doubles, may have been rounded. */
static bool is_rounded(GDALRasterBandH band, const target *to)
{
    const GDALDataType own = GDALGetRasterDataType(band);
    if (to->type != SPATE_TYPE_FLOAT64 || !GDALDataTypeIsInteger(own) ||
        GDALGetDataTypeSizeBits(own) < 64)
        return false;
    int has_nodata = 0;
    const double nodata = GDALGetRasterNoDataValue(band, &has_nodata);
    const double *samples = (const double *)to->data;
    for (size_t i = 0; i < pixels_in(to->area); i++)
        if (fabs(samples[i]) >= 0x1p53 && !(has_nodata && samples[i] == nodata))
            return true;
    return false;
}

static spate_status read_layer(const spate_scene *scene, const spate_handle *handle,
                               const spate_scene_layer *layer, const target *to, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    const spate_file *file = spate_scene_file(scene, layer->file);
    const bool read = file->resampled ? read_resampled(handle, layer, file, to)
                                      : read_as_stored(handle, layer, to);
    if (!read || *trap.failure)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s is damaged or cut short: %s",
                          spate_base_name(file->path), spate_gdal_reason(&trap));
    if (is_rounded(GDALGetRasterBand(handle->dataset, layer->number), to))
        return SPATE_FAIL(
            error, SPATE_ERROR_READ,
            "%s holds 64-bit integers of 2^53 or more in size, which float64 would round",
            spate_base_name(file->path));
    if (file->frame && layer->use == SPATE_USE_BAND)
        calibrate(file, to);
    return SPATE_OK;
}

spate_status spate_scene_load_frame(spate_scene *scene, int file, spate_error *error)
{
    spate_file *frame = spate_scene_file(scene, file);
    const spate_window whole = {0, 0, frame->x.size, frame->y.size};
    const spate_handle handle = {frame->dataset, spate_inflater_new(frame->dataset, frame->path)};
    frame->aligned = spate_grid_new(whole.width, whole.height);
    g_autofree uint8_t *shown = g_malloc(pixels_in(whole));
    spate_status status = SPATE_OK;
    for (guint i = 0; status == SPATE_OK && i < scene->layers->len; i++) {
        const spate_scene_layer *layer = &g_array_index(scene->layers, spate_scene_layer, i);
        const bool hides = layer->use >= SPATE_USE_ALPHA;
        if (layer->file != file)
            continue;
        const target to = {whole, hides ? SPATE_TYPE_UINT8 : SPATE_TYPE_FLOAT32,
                           hides ? shown : (uint8_t *)frame->aligned.data};
        status = read_layer(scene, &handle, layer, &to, error);
        for (size_t pixel = 0; status == SPATE_OK && hides && pixel < pixels_in(whole); pixel++)
            frame->aligned.data[pixel] = shown[pixel] ? frame->aligned.data[pixel] : NAN;
    }
    spate_inflater_free(handle.inflater);
    return status;
}

static void copy_aligned(const spate_grid *aligned, const target *to)
{
    const size_t bytes = (size_t)to->area.width * sizeof(float);
    for (int y = 0; y < to->area.height; y++)
        memcpy(to->data + (size_t)y * bytes, spate_grid_row(aligned, to->area.y + y) + to->area.x,
               bytes);
}

static target rows_of(const spate_array *plane, spate_window area, int first_row)
{
    return (target){area, plane->type, plane->data ? spate_array_row(plane, first_row) : NULL};
}

static bool is_on_device(const spate_scene_layer *layer, const spate_bands *planes)
{
    return layer->use == SPATE_USE_BAND &&
           planes->bands[layer->role].samples.memory == SPATE_MEMORY_DEVICE;
}

/* Reads every layer of some rows, while the blocks that they share are in GDAL's cache. */
static spate_status read_chunk(const spate_scene *scene, spate_handle *handles,
                               const spate_array *first_band, const spate_bands *planes,
                               spate_window area, int first_row, spate_error *error)
{
    const target alpha = rows_of(&planes->alpha, area, first_row);
    if (alpha.data)
        memset(alpha.data, 1, pixels_in(area));
    g_autofree uint8_t *spare = NULL;
    for (guint i = 0; i < scene->layers->len; i++) {
        const spate_scene_layer *layer = &g_array_index(scene->layers, spate_scene_layer, i);
        target to = rows_of(&planes->mask, area, first_row);
        if (layer->use == SPATE_USE_BAND)
            to = rows_of(first_band, area, (int)i * first_band->height + first_row);
        if (is_on_device(layer, planes))
            continue;
        const spate_file *file = spate_scene_file(scene, layer->file);
        if (file->aligned.data) {
            if (layer->use == SPATE_USE_BAND)
                copy_aligned(&file->aligned, &to);
            continue;
        }
        if (layer->use >= SPATE_USE_ALPHA)
            to = (target){area, SPATE_TYPE_UINT8, spare = g_realloc(spare, pixels_in(area))};
        SPATE_TRY(read_layer(scene, &handles[layer->file], layer, &to, error));

        for (size_t pixel = 0; alpha.data && to.data == spare && pixel < pixels_in(area); pixel++)
            alpha.data[pixel] &= spare[pixel] != 0;
        if (alpha.data && file->resampled)
            hide_uncovered(file, &alpha);
    }
    return SPATE_OK;
}

/* Drops blocks that are never needed again. GDAL would keep them, up to 5% of all memory. */
static void drop_blocks(const spate_scene *scene, spate_handle *handles)
{
    for (guint i = 0; i < scene->layers->len; i++) {
        const spate_scene_layer *layer = &g_array_index(scene->layers, spate_scene_layer, i);
        if (layer->use == SPATE_USE_GDAL_MASK)
            GDALFlushRasterCache(
                GDALGetMaskBand(GDALGetRasterBand(handles[layer->file].dataset, layer->number)));
    }
    for (const spate_handle *handle = handles; handle->dataset; handle++) {
        spate_inflater_forget(handle->inflater);
        for (int number = 1; number <= GDALGetRasterCount(handle->dataset); number++)
            GDALFlushRasterCache(GDALGetRasterBand(handle->dataset, number));
    }
}

void spate_close_handles(gpointer handles)
{
    for (spate_handle *handle = handles; handle->dataset; handle++) {
        spate_inflater_free(handle->inflater);
        GDALClose(handle->dataset);
    }
    g_free(handles);
}

static spate_status read_window(spate_scene *scene, spate_handle *handles, spate_window window,
                                void *memory, const spate_bands *planes, spate_error *error)
{
    for (int file = 0; file < (int)scene->files->len; file++) {
        const spate_file *each = spate_scene_file(scene, file);
        if (handles[file].dataset)
            continue;
        SPATE_TRY(spate_input_reopen(&handles[file].dataset, each->alias, GDAL_OF_RASTER, error));
        handles[file].inflater = spate_inflater_new(handles[file].dataset, each->path);
    }

    const spate_array first_band =
        spate_array_tight(scene->info.type, window.width, window.height, memory);
    for (int row = 0; row < window.height; row += scene->chunk_rows) {
        const spate_window area = {window.x, window.y + row, window.width,
                                   MIN(scene->chunk_rows, window.height - row)};
        SPATE_TRY(read_chunk(scene, handles, &first_band, planes, area, row, error));
        drop_blocks(scene, handles);
    }
    return SPATE_OK;
}

spate_status spate_private_scene_read(spate_scene *scene, spate_gpu_bands *gpu, int number,
                                      void *memory, spate_bands *bands, spate_error *error)
{
    SPATE_REQUIRE(scene && memory, error, "%s is NULL", scene ? "memory" : "scene");
    SPATE_REQUIRE(number >= 0 && number < scene->info.window_count, error,
                  "the scene has no window %d", number);
    SPATE_REQUIRE(!bands || scene->index, error, "a raster's bands have no roles");
    const spate_window window = spate_scene_window(scene, number);
    spate_bands planes;
    spate_scene_place(scene, window, memory, &planes);
    if (gpu)
        spate_gpu_bands_decode(gpu, window, &planes);

    SPATE_GDAL_TRAP(trap);
    spate_handle *handles = g_async_queue_try_pop(scene->idle);
    if (!handles)
        handles = g_new0(spate_handle, scene->files->len + 1);
    SPATE_GDAL_ONE_THREAD(single);
    const spate_status status = read_window(scene, handles, window, memory, &planes, error);
    if (status == SPATE_OK)
        g_async_queue_push(scene->idle, handles);
    else
        spate_close_handles(handles);
    if (bands)
        *bands = planes;
    return status;
}

spate_status spate_scene_read(spate_scene *scene, int number, void *memory, spate_bands *bands,
                              spate_error *error)
{
    return spate_private_scene_read(scene, NULL, number, memory, bands, error);
}
