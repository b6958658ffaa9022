#include "io/pictures/metadata/georeferencing.h"

#include <math.h>
#include <string.h>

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
    MODEL_TYPE_KEY = 1024,
    RASTER_TYPE_KEY = 1025,
    FIRST_VERTICAL_KEY = 4096,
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

/* NaN if it is missing or a text. After a header of four numbers, each key has four: its name, its
 * place, a count, and a value or an index. */
static double key_value(const ifd *tags, int name)
{
    const ifd_entry *entry = ifd_find(tags, KEYS);
    for (size_t i = 4; entry && entry->type == IFD_SHORT && i + 4 <= entry->count; i += 4) {
        const guint16 *key = (const guint16 *)entry->value + i;
        if (key[0] != name)
            continue;
        const double *doubles = doubles_of(tags, KEY_DOUBLES, key[3] + 1u);
        return !key[1] ? key[3] : key[1] == KEY_DOUBLES && doubles ? doubles[key[3]] : (double)NAN;
    }
    return NAN;
}

static gboolean counts_from_centers(const ifd *tags)
{
    return key_value(tags, RASTER_TYPE_KEY) == PIXEL_IS_POINT;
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

/* Gives the matrix from columns and rows to the ground, unless there are only control points. */
static gboolean read_grid(double grid[16], const ifd *tags)
{
    const double *scale = doubles_of(tags, PIXEL_SCALE, 2), *tie = doubles_of(tags, TIE_POINTS, 6);
    const double *matrix = doubles_of(tags, TRANSFORMATION, 16);
    if (!(scale && tie && scale[0] != 0 && scale[1] != 0))
        return matrix && memcpy(grid, matrix, 16 * sizeof(*grid));
    /* Rows run south whatever the sign, as GDAL reads them. */
    const double x = scale[0], y = -fabs(scale[1]);
    const double z = doubles_of(tags, PIXEL_SCALE, 3) ? scale[2] : 0;
    const double tied[16] = {
        [0] = x,  [3] = tie[3] - x * tie[0], [5] = y, [7] = tie[4] - y * tie[1],
        [10] = z, [11] = tie[5] - z * tie[2]};
    memcpy(grid, tied, sizeof(tied));
    return TRUE;
}

gboolean georeferencing_move(ifd *tags, spate_transform to_source)
{
    const spate_transform moved =
        counts_from_centers(tags) ? between_centers(to_source) : to_source;
    double grid[16];
    if (read_grid(grid, tags))
        move_grid(tags, grid, moved);
    else if (doubles_of(tags, TIE_POINTS, 6))
        move_control_points(ifd_find(tags, TIE_POINTS), transform_inverse(moved));
    return move_rpcs(tags, transform_inverse(between_centers(to_source)));
}

static gboolean has_place(const ifd *tags)
{
    return ifd_find(tags, TIE_POINTS) || ifd_find(tags, TRANSFORMATION) || ifd_find(tags, RPCS);
}

/* Names may differ, and a key that only one has is taken to follow from the others. */
gboolean georeferencing_keys_differ(const ifd *first, const ifd *second)
{
    if (!has_place(first) || !has_place(second))
        return FALSE;
    for (int name = MODEL_TYPE_KEY; name < FIRST_VERTICAL_KEY; name++) {
        const double a = key_value(first, name), b = key_value(second, name);
        if (name != RASTER_TYPE_KEY && fabs(a - b) > 1e-9 * fabs(a))
            return TRUE;
    }
    return FALSE;
}

/* Whether a corner is off by more than a hundredth of a pixel, which rounding cannot explain. */
static gboolean grids_differ(const double a[16], const double b[16], double lead_a, double lead_b,
                             int width, int height)
{
    const double limit = 0.01 * fmin(hypot(a[0], a[4]), hypot(a[1], a[5]));
    for (int corner = 0; corner < 4; corner++) {
        const double x = corner & 1 ? width : 0, y = corner & 2 ? height : 0;
        for (int row = 0; row <= 4; row += 4) {
            const double here = a[row] * (x - lead_a) + a[row + 1] * (y - lead_a) + a[row + 3];
            const double there = b[row] * (x - lead_b) + b[row + 1] * (y - lead_b) + b[row + 3];
            if (fabs(here - there) > limit)
                return TRUE;
        }
    }
    return FALSE;
}

static gboolean tags_differ(const ifd *first, const ifd *second, guint16 tag)
{
    const ifd_entry *a = ifd_find(first, tag), *b = ifd_find(second, tag);
    if (!a || !b)
        return a != b;
    return ifd_entry_size(a) != ifd_entry_size(b) ||
           memcmp(a->value, b->value, ifd_entry_size(a)) != 0;
}

const char *georeferencing_compare(const ifd *first, const ifd *second, int width, int height)
{
    if (!has_place(first) || !has_place(second))
        return NULL;
    double a[16], b[16];
    if (read_grid(a, first) && read_grid(b, second))
        return grids_differ(a, b, counts_from_centers(first) ? 0.5 : 0,
                            counts_from_centers(second) ? 0.5 : 0, width, height)
                   ? "its origin or its pixels' size differs"
                   : NULL;
    return tags_differ(first, second, TIE_POINTS) || tags_differ(first, second, TRANSFORMATION) ||
                   tags_differ(first, second, RPCS)
               ? "its control points or RPCs differ"
               : NULL;
}
