#include "cli/media/levels_nodata.h"

#include "io/pictures/nodata.h"
#include "ops/run.h"

enum {
    EDGE_REACH = 4, /* in pixels: how far from the data an edge filter looks */
};

typedef struct region {
    int left, top, right, bottom;
} region;

/* The distance to the nearest data if nodata_fill() has run; otherwise 0 for data, or large. */
static int distance_at(const picture *source, int x, int y)
{
    return source->nodata.mask[(size_t)y * (size_t)source->image.width + (size_t)x];
}

static gboolean has_data(const picture *source, int x, int y)
{
    return distance_at(source, x, y) == 0;
}

static guint8 *pixel_at(const picture *image, size_t x, size_t y)
{
    return picture_row(image, (guint32)y) + x * picture_pixel_bytes(image);
}

static guint8 *nth_pixel(const picture *packed, size_t index)
{
    const size_t width = (size_t)packed->image.width;
    return pixel_at(packed, index % width, index / width);
}

static size_t count_data(const picture *source, region area)
{
    size_t count = 0;
    for (int y = area.top; y < area.bottom; y++)
        for (int x = area.left; x < area.right; x++)
            count += has_data(source, x, y) ? 1 : 0;
    return count;
}

/* Gathers the area's `count` pixels with data into a picture. Up to a million make one row. With
 * more, up to 300 pixels are repeated to fill the last row. */
static gboolean pack(picture *packed, const picture *source, region area, size_t count,
                     GError **error)
{
    const size_t rows = (count - 1) / SPATE_MAX_SIDE + 1, columns = (count - 1) / rows + 1;
    const size_t bytes = picture_pixel_bytes(source), spare = rows * columns - count;
    if (!picture_init(packed, source->image.format, (guint32)columns, (guint32)rows, error))
        return FALSE;
    size_t index = 0;
    for (int y = area.top; y < area.bottom; y++)
        for (int x = area.left; x < area.right; x++)
            if (has_data(source, x, y))
                memcpy(nth_pixel(packed, index++), pixel_at(source, (size_t)x, (size_t)y), bytes);
    for (size_t i = 0; i < spare; i++)
        memcpy(nth_pixel(packed, count + i), nth_pixel(packed, i * count / spare), bytes);
    return TRUE;
}

/* Maps only the pixels with data. One table serves the whole picture, so positions do not
 * matter. */
static gboolean map_packed(spate_context *context, const picture *source, const picture *result,
                           size_t count, const spate_levels_params *params, GError **error)
{
    const region whole = {0, 0, source->image.width, source->image.height};
    g_auto(picture) packed = {0};
    g_auto(picture) mapped = {0};
    spate_error reason;
    if (!pack(&packed, source, whole, count, error) || !picture_copy(&mapped, &packed, error) ||
        !SUCCEEDS(spate_levels(context, NULL, &packed.image, &mapped.image, params, NULL, &reason),
                  error))
        return FALSE;
    size_t index = 0;
    for (int y = 0; y < whole.bottom; y++)
        for (int x = 0; x < whole.right; x++)
            if (has_data(source, x, y))
                memcpy(pixel_at(result, (size_t)x, (size_t)y), nth_pixel(&mapped, index++),
                       picture_pixel_bytes(source));
    return TRUE;
}

/* Counts a few rows at a time, so that their data packs into one row and no pixel is repeated. */
gboolean count_around_nodata(const spate_op *op, const spate_call *call, const picture *source,
                             GError **error)
{
    const int width = source->image.width, rows = SPATE_MAX_SIDE / width;
    const size_t length = (size_t)call->out.width * (size_t)call->out.height;
    g_autofree int32_t *counts = g_new(int32_t, length);
    for (int top = 0; top < source->image.height; top += rows) {
        const region band = {0, top, width, MIN(top + rows, source->image.height)};
        const size_t count = count_data(source, band);
        g_auto(picture) packed = {0};
        if (count == 0)
            continue;
        if (!pack(&packed, source, band, count, error))
            return FALSE;
        spate_call part = *call;
        part.in[0].image = packed.image;
        part.out.array.data = counts;
        spate_error reason;
        if (!SUCCEEDS(spate_op_run(op, &part, &reason), error))
            return FALSE;
        for (size_t i = 0; i < length; i++)
            ((int32_t *)call->out.array.data)[i] += counts[i];
    }
    return TRUE;
}

/* Returns CLAHE's tile, grown by `margin` tiles each way. If either side needs padding, both get
 * it. */
static region tile_region(const spate_image *image, int tiles, int tile, int margin)
{
    const int padded = image->width % tiles || image->height % tiles;
    const int width = image->width / tiles + padded, height = image->height / tiles + padded;
    const int column = tile % tiles, row = tile / tiles;
    return (region){MAX(column - margin, 0) * width, MAX(row - margin, 0) * height,
                    MIN((column + margin + 1) * width, image->width),
                    MIN((row + margin + 1) * height, image->height)};
}

/* Fills a tile's nodata with an even sample of its data, which keeps the shape of its histogram. A
 * tile with no data samples its neighbours, since their pixels blend its table in. */
static gboolean fill_tile(const picture *filled, const picture *source, int tiles, int tile,
                          GError **error)
{
    const region own = tile_region(&source->image, tiles, tile, 0);
    if (own.left >= own.right || own.top >= own.bottom)
        return TRUE;
    size_t count = count_data(source, own);
    const size_t gaps = (size_t)(own.right - own.left) * (size_t)(own.bottom - own.top) - count;
    const region sampled = tile_region(&source->image, tiles, tile, count == 0);
    if (count == 0)
        count = count_data(source, sampled);
    if (gaps == 0 || count == 0)
        return TRUE;

    g_auto(picture) packed = {0};
    if (!pack(&packed, source, sampled, count, error))
        return FALSE;
    size_t gap = 0;
    for (int y = own.top; y < own.bottom; y++)
        for (int x = own.left; x < own.right; x++)
            if (distance_at(source, x, y) > EDGE_REACH)
                memcpy(pixel_at(filled, (size_t)x, (size_t)y),
                       nth_pixel(&packed, gap++ * count / gaps), picture_pixel_bytes(source));
    return TRUE;
}

gboolean levels_fill_nodata(const picture *filled, const picture *source, int tiles, GError **error)
{
    for (int tile = 0; tile < tiles * tiles; tile++)
        if (!fill_tile(filled, source, tiles, tile, error))
            return FALSE;
    return TRUE;
}

void levels_restore_nodata(const picture *result, const picture *source)
{
    for (int y = 0; y < source->image.height; y++)
        for (int x = 0; x < source->image.width; x++)
            if (!has_data(source, x, y))
                memcpy(pixel_at(result, (size_t)x, (size_t)y),
                       pixel_at(source, (size_t)x, (size_t)y), picture_pixel_bytes(source));
    nodata_restore(result, source);
}

static gboolean map_tiles(spate_context *context, const picture *source, const picture *result,
                          const spate_levels_params *params, GError **error)
{
    g_auto(picture) filled = {0};
    if (!picture_copy(&filled, source, error) ||
        !levels_fill_nodata(&filled, source, params->tiles, error))
        return FALSE;
    spate_error reason;
    return SUCCEEDS(
        spate_levels(context, NULL, &filled.image, &result->image, params, NULL, &reason), error);
}

gboolean levels_around_nodata(spate_context *context, const picture *source, const picture *result,
                              const spate_levels_params *params, GError **error)
{
    const region whole = {0, 0, source->image.width, source->image.height};
    const size_t count = count_data(source, whole);
    if (count > 0 && !(params->mode == SPATE_LEVELS_CLAHE
                           ? map_tiles(context, source, result, params, error)
                           : map_packed(context, source, result, count, params, error)))
        return FALSE;
    levels_restore_nodata(result, source);
    return TRUE;
}
