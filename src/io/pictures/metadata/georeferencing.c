#include "io/pictures/metadata/georeferencing.h"

#include <math.h>

enum {
    PIXEL_SCALE = 33550,
    TIE_POINTS = 33922, /* each is a column, a row and a level, and then x, y and z */
    TRANSFORMATION = 34264,
    KEYS = 34735,
    KEY_DOUBLES = 34736,
    KEY_TEXTS = 34737,
    RPCS = 50844,
};

enum {
    RASTER_TYPE_KEY = 1025,
    PIXEL_IS_POINT = 2,
};

gboolean georeferencing_has_tag(guint16 tag)
{
    return tag == PIXEL_SCALE || tag == TIE_POINTS || tag == TRANSFORMATION || tag == KEYS ||
           tag == KEY_DOUBLES || tag == KEY_TEXTS || tag == RPCS;
}

/* NULL unless the tag has at least so many. */
static double *doubles_of(const ifd *tags, guint16 tag, guint32 count)
{
    const ifd_entry *entry = ifd_find(tags, tag);
    return entry && entry->type == IFD_DOUBLE && entry->count >= count ? entry->value : NULL;
}

/* After a header of four numbers, each key has four: its name, its place, a count and a value. */
static gboolean counts_from_centers(const ifd *tags)
{
    const ifd_entry *entry = ifd_find(tags, KEYS);
    for (size_t i = 4; entry && entry->type == IFD_SHORT && i + 4 <= entry->count; i += 4) {
        const guint16 *key = (const guint16 *)entry->value + i;
        if (key[0] == RASTER_TYPE_KEY)
            return key[3] == PIXEL_IS_POINT;
    }
    return FALSE;
}

static spate_transform between_centers(spate_transform between_corners)
{
    return transform_then(transform_then(transform_shift(0.5, 0.5), between_corners),
                          transform_shift(-0.5, -0.5));
}

/* A grid with north at the top gets a scale and a tie point, which more programs read. */
static void move_grid(ifd *tags, const double old[16], spate_transform to_source)
{
    const spate_transform to_ground = transform_then(
        to_source,
        (spate_transform){{{old[0], old[1], old[3]}, {old[4], old[5], old[7]}, {0, 0, 1}}});
    const double *x = to_ground.at[0], *y = to_ground.at[1];
    const double scale[] = {x[0], -y[1], old[10]}, corner[] = {0, 0, 0, x[2], y[2], old[11]};
    const double matrix[4][4] = {
        {x[0], x[1], 0, x[2]}, {y[0], y[1], 0, y[2]}, {0, 0, old[10], old[11]}, {0, 0, 0, 1}};
    ifd_remove(tags, PIXEL_SCALE);
    ifd_remove(tags, TIE_POINTS);
    ifd_remove(tags, TRANSFORMATION);
    if (x[0] > 0 && x[1] == 0 && y[0] == 0 && y[1] < 0) {
        ifd_set(tags, PIXEL_SCALE, IFD_DOUBLE, 3, scale);
        ifd_set(tags, TIE_POINTS, IFD_DOUBLE, 6, corner);
    } else {
        ifd_set(tags, TRANSFORMATION, IFD_DOUBLE, 16, matrix);
    }
}

static void move_control_points(const ifd_entry *points, spate_transform to_result)
{
    const double *x = to_result.at[0], *y = to_result.at[1];
    for (size_t i = 0; i + 6 <= points->count; i += 6) {
        double *point = (double *)points->value + i;
        const double column = point[0], row = point[1];
        point[0] = x[0] * column + x[1] * row + x[2];
        point[1] = y[0] * column + y[1] * row + y[2];
    }
}

/* Their offsets and scales can follow a crop or a resize, but not a turn. */
static gboolean move_rpcs(ifd *tags, spate_transform to_result)
{
    enum {
        ROW_OFFSET = 2,
        COLUMN_OFFSET,
        ROW_SCALE = 7,
        COLUMN_SCALE,
        COUNT = 92
    };
    double *terms = doubles_of(tags, RPCS, COUNT);
    const double *x = to_result.at[0], *y = to_result.at[1];
    if (!terms)
        return TRUE;
    if (x[1] != 0 || y[0] != 0) {
        ifd_remove(tags, RPCS);
        return FALSE;
    }
    terms[COLUMN_OFFSET] = x[0] * terms[COLUMN_OFFSET] + x[2];
    terms[ROW_OFFSET] = y[1] * terms[ROW_OFFSET] + y[2];
    terms[COLUMN_SCALE] *= x[0];
    terms[ROW_SCALE] *= y[1];
    return TRUE;
}

gboolean georeferencing_move(ifd *tags, spate_transform to_source)
{
    const spate_transform moved =
        counts_from_centers(tags) ? between_centers(to_source) : to_source;
    const double *scale = doubles_of(tags, PIXEL_SCALE, 2), *tie = doubles_of(tags, TIE_POINTS, 6);
    const double *matrix = doubles_of(tags, TRANSFORMATION, 16);
    if (scale && tie && scale[0] != 0 && scale[1] != 0) {
        /* Rows run south whatever the sign, as GDAL reads them. */
        const double x = scale[0], y = -fabs(scale[1]);
        const double z = doubles_of(tags, PIXEL_SCALE, 3) ? scale[2] : 0;
        const double grid[16] = {
            [0] = x,  [3] = tie[3] - x * tie[0], [5] = y, [7] = tie[4] - y * tie[1],
            [10] = z, [11] = tie[5] - z * tie[2]};
        move_grid(tags, grid, moved);
    } else if (matrix) {
        move_grid(tags, matrix, moved);
    } else if (tie) {
        move_control_points(ifd_find(tags, TIE_POINTS), transform_inverse(moved));
    }
    return move_rpcs(tags, transform_inverse(between_centers(to_source)));
}
