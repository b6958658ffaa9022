#include "cli/solve/points.h"

#include "cli/solve/columns.h"

#define PLACE "(point|pos|position|loc|location|coord(inate)?s?|cent(er|re|roid)|utm|world|map)?"
#define UNIT "(m|mm|cm|km|um|nm|ft|feet|px|deg)?"
#define AXIS(names) PLACE "(" names ")" PLACE UNIT
#define ENDS_IN(unit) "[([_ ](" unit ")[])]?$"
#define ELEVATION "z|elev|elevation|alt|altitude|depth"
#define ATTRIBUTES                                                                               \
    "name|label|code|desc|description|type|node|point|pt|no|nr|num|number|n[xyz]|normals?[xyz]|" \
    "(diffuse)?(red|green|blue)|alpha|rgba?|colou?r[rgba]?|(scalar)?intensity|reflect[a-z]*|"    \
    "amplitude|class|classification|category|cluster|(gps)?time|timestamp|curvature|"            \
    "confidence|return[a-z]*|value|weight|mass|radius|size|area|pop|population|temp|temperature"

typedef struct frame {
    const char *axes[3], *patterns[3];
} frame;

static const frame frames[] = {
    {{"x", "y", "z"}, {AXIS("x"), AXIS("y"), AXIS(ELEVATION)}},
    {{"x", "y", "z"},
     {AXIS("e|east|easting"), AXIS("n|north|northing"), AXIS(ELEVATION "|h|height|u|up")}},
    {{"lon", "lat", "z"},
     {AXIS("lon|lng|long|longitude"), AXIS("lat|latitude"), AXIS(ELEVATION "|h|height")}},
};

typedef struct chooser {
    cloud *cloud;
    const spate_table *table;
    const char *const *names; /* or NULL */
    const char *flag;
    GArray *columns;
    bool has_colors; /* as r, g and b */
} chooser;

#define UNCLEAR(self, error, format, ...)                                                  \
    SPATE_FAIL(error, SPATE_ERROR_READ,                                                    \
               "it is unclear which columns are coordinates, since " format ": list them " \
               "with %s, by name or counted from 1",                                       \
               __VA_ARGS__, (self)->flag)

static int chosen(const chooser *self, guint index)
{
    return g_array_index(self->columns, int, index);
}

/* Counts the columns that match, and gives the last. */
static int find_named(const chooser *self, const char *pattern, int *column)
{
    int count = 0;
    for (int i = 0; self->names && i < self->table->columns; i++) {
        if (name_is(self->names[i], pattern)) {
            *column = i;
            count++;
        }
    }
    return count;
}

static bool is_attribute(const chooser *self, int column)
{
    return name_is(self->names[column], self->has_colors ? ATTRIBUTES "|[rgbai]" : ATTRIBUTES);
}

static const frame *find_frame(const chooser *self)
{
    for (const frame *each = frames; each < frames + G_N_ELEMENTS(frames); each++)
        if (find_named(self, each->patterns[0], &(int){0}) &&
            find_named(self, each->patterns[1], &(int){0}))
            return each;
    return NULL;
}

/* In metres, or 0 if the name ends in none. */
static double length_unit(const char *name)
{
    static const struct {
        const char *pattern;
        double size;
    } units[] = {
        {ENDS_IN("m|met(er|re)s?"), 1}, {ENDS_IN("mm"), 1e-3},        {ENDS_IN("cm"), 1e-2},
        {ENDS_IN("km"), 1e3},           {ENDS_IN("ft|feet"), 0.3048},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (text_matches(name, units[i].pattern))
            return units[i].size;
    return 0;
}

static spate_status check_units(const chooser *self, spate_error *error)
{
    const char *first = NULL;
    for (guint i = 0; i < self->columns->len; i++) {
        const char *name = self->names[chosen(self, i)];
        if (length_unit(name) == 0)
            continue;
        first = first ? first : name;
        if (length_unit(name) != length_unit(first))
            return UNCLEAR(self, error, "'%.40s' and '%.40s' are in different units", first, name);
    }
    return SPATE_OK;
}

static spate_status choose_by_axes(chooser *self, const frame *axes, spate_error *error)
{
    int found[3] = {-1, -1, -1};
    for (int i = 0; i < 3; i++) {
        const bool has_z = i == 2 && find_named(self, AXIS("z"), &found[i]) == 1;
        if (!has_z && find_named(self, axes->patterns[i], &found[i]) > 1)
            return UNCLEAR(self, error, "several may be %s", axes->axes[i]);
    }
    if (found[2] >= 0 && g_str_equal(axes->axes[0], "lon"))
        return UNCLEAR(self, error, "'%.40s' is not in degrees, as longitude and latitude are",
                       self->names[found[2]]);
    for (int i = 0; i < self->table->columns; i++) {
        if (i == found[0] || i == found[1] || i == found[2])
            g_array_append_val(self->columns, i);
        else if (is_data_column(self->table, self->names, i) &&
                 (found[2] < 0 ? !is_attribute(self, i) : name_is(self->names[i], AXIS("w"))))
            return UNCLEAR(self, error, "'%.40s' may be one more", self->names[i]);
    }
    return check_units(self, error);
}

static bool lies_within(const spate_table *table, int column, double most)
{
    for (int64_t row = 0; row < table->rows; row++)
        if (!(spate_table_at(table, row, column) >= 0 &&
              spate_table_at(table, row, column) <= most))
            return false;
    return true;
}

static bool has_unit_vectors(const chooser *self, guint first)
{
    for (int64_t row = 0; row < self->table->rows; row++) {
        double squares = 0;
        for (guint i = first; i < first + 3; i++)
            squares += pow(spate_table_at(self->table, row, chosen(self, i)), 2);
        if (squares != 0 && fabs(squares - 1) > 0.05)
            return false;
    }
    return true;
}

static bool may_be_ids(const spate_table *table, int column)
{
    return table->rows > 2 && is_whole_column(table, column) && is_rising_column(table, column);
}

/* When the names do not help, the values may show that a column is not a coordinate. */
static spate_status check_values(const chooser *self, spate_error *error)
{
    const spate_table *table = self->table;
    const guint count = self->columns->len;
    for (guint i = 0; i < count; i++)
        if (table->contents && !table->contents[chosen(self, i)].has_numbers)
            return UNCLEAR(self, error, "%s", table->contents[chosen(self, i)].fault);
    if (count > SPATE_KNN_MAX_DIMENSIONS)
        return UNCLEAR(self, error, "there are %u, and a point must have 2 to %d", count,
                       SPATE_KNN_MAX_DIMENSIONS);
    for (guint i = 0; count > 2 && i < count; i += count - 1)
        if (may_be_ids(table, chosen(self, i)))
            return UNCLEAR(self, error, "column %d counts up as ids do", chosen(self, i) + 1);
    for (guint i = 1; count > 3 && i < count; i++) {
        const int first = chosen(self, 0), column = chosen(self, i);
        const bool is_whole = is_whole_column(table, column);
        const double most = is_whole ? 255 : 1;
        if (is_whole != is_whole_column(table, first) ||
            (i > 2 && lies_within(table, column, most) && !lies_within(table, first, most)))
            return UNCLEAR(self, error,
                           "columns %d and %d hold unlike numbers, as if one were an id, a colour "
                           "or an intensity",
                           first + 1, column + 1);
        if (i > 2 && i + 3 <= count && has_unit_vectors(self, i))
            return UNCLEAR(self, error, "columns %d to %d may be normals", column + 1, column + 3);
    }
    return SPATE_OK;
}

static spate_status choose(chooser *self, const char *path, spate_error *error)
{
    self->has_colors = find_named(self, "[rgb]", &(int){0}) == 3;
    const frame *axes = find_frame(self);
    if (axes)
        return choose_by_axes(self, axes, error);
    if (self->table->columns > 2 * SPATE_KNN_MAX_DIMENSIONS)
        return UNCLEAR(self, error, "there are %d, and a point must have 2 to %d",
                       self->table->columns, SPATE_KNN_MAX_DIMENSIONS);
    for (int i = 0; i < self->table->columns; i++) {
        if (!is_data_column(self->table, self->names, i))
            continue;
        if (self->names && is_attribute(self, i))
            return UNCLEAR(self, error, "it has '%.40s' but no x and y", self->names[i]);
        g_array_append_val(self->columns, i);
    }
    /* These formats have x, y and z first, and then whatever the scanner adds. */
    if (text_matches(path, "\\.(xyz[a-z]*|pts)$") && self->columns->len > 3) {
        /* A land surveyor's file may put point numbers first, in any order. */
        if (is_whole_column(self->table, chosen(self, 0)) &&
            !is_whole_column(self->table, chosen(self, 1)))
            return UNCLEAR(self, error,
                           "column %d has whole numbers as ids do, and the next has not",
                           chosen(self, 0) + 1);
        g_array_set_size(self->columns, 3);
    }
    return check_values(self, error);
}

static void name_axes(const chooser *self)
{
    cloud *points = self->cloud;
    const frame *axes = find_frame(self);
    points->has_known_axes = axes != NULL;
    for (guint i = 0; i < self->columns->len; i++) {
        points->sources[i] = chosen(self, i);
        if (!self->names)
            continue;
        const char *name = self->names[chosen(self, i)];
        for (int axis = 0; axes && axis < 3 && !points->axes[i]; axis++)
            if (name_is(name, axes->patterns[axis]))
                points->axes[i] = g_strdup(axes->axes[axis]);
        if (!points->axes[i])
            points->axes[i] = plain_name(name);
    }
}

static spate_status keep_coordinates(cloud *self, const char *path, const char *flag,
                                     const char *list, spate_error *error)
{
    spate_table *table = &self->table;
    if (table->first_may_be_header)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "its first row counts from 0, so it may be a header, as pandas writes "
                          "for columns with no names: if so, name them x, y and so on, and if it "
                          "is a point, put such names above it");
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(int));
    const char *const *names = best_header(
        table, AXIS("x|y|east|easting|north|northing|lon|lng|long|longitude|lat|latitude|z"));
    chooser state = {self, table, names, flag, columns};
    SPATE_TRY(list ? find_columns(table, list, columns, error) : choose(&state, path, error));
    SPATE_REQUIRE(columns->len >= 2 && columns->len <= SPATE_KNN_MAX_DIMENSIONS, error,
                  "a point has %u coordinate%s, and must have 2 to %d", columns->len,
                  columns->len == 1 ? "" : "s", SPATE_KNN_MAX_DIMENSIONS);
    name_axes(&state);
    return spate_table_keep(table, (const int *)columns->data, (int)columns->len, error);
}

gboolean cloud_read(cloud *self, const char *flag, const char *path, const char *columns_flag,
                    const char *columns, GError **error)
{
    *self = (cloud){0};
    spate_error reason;
    return read_table(&self->table, flag, path, error) &&
           (keep_coordinates(self, path, columns_flag, columns, &reason) == SPATE_OK ||
            fail_on(flag, path, &reason, error));
}

void cloud_clear(cloud *self)
{
    spate_table_clear(&self->table);
    for (size_t i = 0; i < G_N_ELEMENTS(self->axes); i++)
        g_clear_pointer(&self->axes[i], g_free);
}

static bool starts_with_x(const cloud *self)
{
    return !self->has_known_axes || text_matches(self->axes[0], "^(x|lon)$");
}

gboolean cloud_align(cloud *queries, const cloud *points, GError **error)
{
    const int count = points->table.columns;
    int order[SPATE_KNN_MAX_DIMENSIONS];
    guint matched = 0;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count && points->axes[i]; j++) {
            if (g_strcmp0(points->axes[i], queries->axes[j]) == 0 && !(matched & 1u << j)) {
                order[i] = j;
                matched |= 1u << j;
                break;
            }
        }
    }
    if (matched == (1u << count) - 1) {
        for (int i = 0; i < count; i++) {
            g_free(queries->axes[i]);
            queries->axes[i] = g_strdup(points->axes[i]);
        }
        return spate_table_keep(&queries->table, order, count, NULL) == SPATE_OK;
    }
    if ((points->has_known_axes && queries->has_known_axes) || !starts_with_x(points) ||
        !starts_with_x(queries))
        return FAIL(error, "the names of its columns and of those of --queries do not show which "
                           "belong together: list them in one order with --columns and "
                           "--query-columns");
    return TRUE;
}

static int find_axis(const cloud *self, const char *axis)
{
    for (int i = 0; i < self->table.columns; i++)
        if (g_strcmp0(self->axes[i], axis) == 0)
            return i;
    return -1;
}

int cloud_latitude(const cloud *self)
{
    return self->table.columns == 2 && find_axis(self, "lon") >= 0 ? find_axis(self, "lat") : -1;
}

gboolean cloud_put_on_sphere(cloud *self, int latitude, GError **error)
{
    spate_table *table = &self->table;
    g_autofree double *vectors = g_try_new(double, 3 * (gsize)table->rows);
    if (!vectors)
        return FAIL(error, "out of memory for the points");
    for (int64_t row = 0; row < table->rows; row++) {
        const double north = spate_table_at(table, row, latitude),
                     east = spate_table_at(table, row, 1 - latitude);
        if (fabs(north) > 90 || fabs(east) > 360)
            return FAIL(error,
                        "longitude %.10g and latitude %.10g are no place in degrees: swap the "
                        "columns' names, or for a flat map name them x and y",
                        east, north);
        const double phi = north * G_PI / 180, lambda = east * G_PI / 180;
        vectors[3 * row] = cos(phi) * cos(lambda);
        vectors[3 * row + 1] = cos(phi) * sin(lambda);
        vectors[3 * row + 2] = sin(phi);
    }
    g_free(table->values);
    table->values = g_steal_pointer(&vectors);
    table->columns = 3;
    return TRUE;
}
