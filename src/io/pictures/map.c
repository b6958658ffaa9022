#include "io/pictures/map.h"

#include <math.h>

#include "io/pictures/codecs.h"

enum {
    MAX_TAPS = 16, /* along each axis */
};

/* Adds the map's bilinear value at this place to each channel's sum. */
static void add_sample(double *sums, const picture *map, double x, double y)
{
    const int width = map->image.width, height = map->image.height;
    if (!(x >= 0 && x <= width && y >= 0 && y <= height))
        return;
    x = CLAMP(x - 0.5, 0, width - 1);
    y = CLAMP(y - 0.5, 0, height - 1);
    const int channels = picture_channels(map), column = (int)x, row = (int)y;
    const int left = column * channels, right = MIN(column + 1, width - 1) * channels;
    const guint8 *above = picture_row(map, (guint32)row);
    const guint8 *below = picture_row(map, (guint32)MIN(row + 1, height - 1));
    for (int i = 0; i < channels; i++) {
        const double top = above[left + i] + (x - column) * (above[right + i] - above[left + i]);
        const double bottom = below[left + i] + (x - column) * (below[right + i] - below[left + i]);
        sums[i] += top + (y - row) * (bottom - top);
    }
}

/* Averages several samples for each pixel, where the map shrinks. */
static void resample(const picture *moved, const picture *map, const spate_transform *to_map)
{
    const double(*at)[3] = to_map->at;
    const double reach = MAX(hypot(at[0][0], at[1][0]), hypot(at[0][1], at[1][1]));
    const int taps = (int)fmax(fmin(round(reach), MAX_TAPS), 1), channels = picture_channels(map);
    for (int y = 0; y < moved->image.height; y++) {
        guint8 *pixel = picture_row(moved, (guint32)y);
        for (int x = 0; x < moved->image.width; x++) {
            double sums[4] = {0};
            for (int down = 0; down < taps; down++) {
                for (int across = 0; across < taps; across++) {
                    const double u = x + (across + 0.5) / taps, v = y + (down + 0.5) / taps;
                    add_sample(sums, map, at[0][0] * u + at[0][1] * v + at[0][2],
                               at[1][0] * u + at[1][1] * v + at[1][2]);
                }
            }
            for (int i = 0; i < channels; i++)
                *pixel++ = (guint8)(sums[i] / (taps * taps) + 0.5);
        }
    }
}

static void clear_bars(const picture *map, const picture *photo)
{
    const margins bars = photo->metadata.attachments.bars;
    const int width = photo->image.width, height = photo->image.height;
    const size_t channels = (size_t)picture_channels(map);
    for (int y = 0; y < map->image.height; y++) {
        guint8 *pixel = picture_row(map, (guint32)y);
        const double v = (y + 0.5) * height / map->image.height;
        for (int x = 0; x < map->image.width; x++, pixel += channels) {
            const double u = (x + 0.5) * width / map->image.width;
            if (u < bars.left || u > width - bars.right || v < bars.top || v > height - bars.bottom)
                memset(pixel, 0, channels);
        }
    }
}

gboolean map_follow(picture *map, const picture *photo, GError **error)
{
    const spate_transform from_photo =
        transform_then(photo->metadata.attachments.to_maps,
                       transform_scaling(map->image.width, map->image.height, 0, 0));
    /* The map keeps its detail, but never has more pixels than the photo. */
    const double scale = fmin(sqrt(fabs(transform_determinant(&from_photo))), 1);
    const double width = fmax(round(photo->image.width * scale), 1);
    const double height = fmax(round(photo->image.height * scale), 1);
    g_auto(picture) moved = {0};
    if (!picture_init(&moved, map->image.format, (guint32)width, (guint32)height, error))
        return FALSE;
    const spate_transform to_map = transform_then(
        transform_scaling(photo->image.width / width, photo->image.height / height, 0, 0),
        from_photo);
    resample(&moved, map, &to_map);
    clear_bars(&moved, photo);
    picture_take_pixels(map, &moved);
    return TRUE;
}
