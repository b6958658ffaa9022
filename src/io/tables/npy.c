#include "io/tables/npy.h"

#include "pixel/array.h"

enum {
    HEADER_SIZE = 128,
};

void spate_npy_write_header(FILE *stream, const char *type, int dimensions, const int64_t *shape)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    g_string_printf(fields, "{'descr': '%s', 'fortran_order': False, 'shape': (", type);
    for (int i = 0; i < dimensions; i++)
        g_string_append_printf(fields, "%" G_GINT64_FORMAT ", ", shape[i]);
    g_string_append(fields, ")}");
    const char start[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - 10, 0};
    fwrite(start, sizeof(start), 1, stream);
    fprintf(stream, "%-*s\n", HEADER_SIZE - (int)sizeof(start) - 1, fields->str);
}

#define DAMAGED(error, ...) SPATE_FAIL(error, SPATE_ERROR_READ, __VA_ARGS__)

static char *field_of(const char *header, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, header, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

double spate_npy_number(const guint8 *bytes, const char *type)
{
    const int size = type[2] - '0';
    guint64 bits = 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | bytes[type[0] == '>' ? i : size - 1 - i];
    const union {
        guint64 bits;
        double wide;
        float narrow;
    } real = {bits};
    const guint64 sign = (guint64)(type[1] == 'i') << (8 * size - 1);
    if (type[1] == 'f')
        return size == 8   ? real.wide
               : size == 4 ? real.narrow
                           : spate_half_to_float((uint16_t)bits);
    return sign ? (double)(gint64)((bits ^ sign) - sign) : (double)bits;
}

/* A `depth` above 1 is the third side, whose numbers become neighbouring columns. */
static spate_status read_shape(spate_table *table, const char *shape, int depth, spate_error *error)
{
    char *rest = NULL;
    const gint64 rows = g_ascii_strtoll(shape, &rest, 10);
    rest += strspn(rest, "L, ");
    const gint64 columns = *rest ? g_ascii_strtoll(rest, &rest, 10) : 1;
    rest += strspn(rest, "L, ");
    if (depth > 1 && g_ascii_strtoll(rest, &rest, 10) != depth)
        return DAMAGED(error, "its shape is (%.40s), and must be (height, width, %d)", shape,
                       depth);
    if (rest[strspn(rest, "L, ")])
        return DAMAGED(error,
                       "its shape is (%.40s), which has too many axes; save each channel or band "
                       "as a file of its own",
                       shape);
    if (rows < 1 || columns < 1)
        return DAMAGED(error,
                       "its shape is (%.40s), and must have one or two axes, neither of them empty",
                       shape);
    if (rows > SPATE_MAX_TABLE / depth / columns)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "its shape of (%.60s) is past the limit of %d numbers", shape,
                          SPATE_MAX_TABLE);
    *table = (spate_table){rows, (int)columns * depth};
    return SPATE_OK;
}

static spate_status read_numbers(spate_table *table, const char *path, bool keeps_nan, int depth,
                                 spate_error *error)
{
    *table = (spate_table){0};
    g_autoptr(GError) reason = NULL;
    /* Map the file, so that the header is checked before the numbers are read. */
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &reason);
    if (!file)
        return DAMAGED(error, "%s", reason->message);
    const guint8 *bytes = (const guint8 *)g_mapped_file_get_contents(file);
    const gsize size = g_mapped_file_get_length(file);
    if (size < 12 || memcmp(bytes, "\x93NUMPY", 6) != 0)
        return DAMAGED(error, "it is not a .npy file");
    const gsize start = bytes[6] == 1 ? 10 : 12;
    const gsize data = start + (gsize)spate_npy_number(bytes + 8, bytes[6] == 1 ? "<u2" : "<u4");
    g_autofree char *header =
        g_strndup((const char *)bytes + start, MIN(MIN(data, size) - start, 1 << 16));
    g_autofree char *type = field_of(header, "'descr': *'([<>|](f[248]|[iu][1248]|b1))'");
    g_autofree char *shape = field_of(header, "'shape': *\\(([^)]*)\\)");
    g_autofree char *by_columns = field_of(header, "'fortran_order': *(True)");
    if (!type || !shape)
        return DAMAGED(error, "its header does not describe float16, float32, float64 or integers");
    SPATE_TRY(read_shape(table, shape, depth, error));
    g_strlcpy(table->npy_type, type + 1, sizeof(table->npy_type));

    const gsize rows = (gsize)table->rows, columns = (gsize)table->columns;
    const gsize each = (gsize)(type[2] - '0');
    if (data + rows * columns * each > size)
        return DAMAGED(error, "it is too short for its shape of (%.60s)", shape);
    if (!(table->values = g_try_new(double, rows *columns)))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for its numbers");
    for (gsize i = 0; i < rows * columns; i++) {
        const gsize column = i % depth * (columns / depth) + i % columns / depth;
        const gsize at = by_columns ? column * rows + i / columns : i;
        table->values[i] = spate_npy_number(bytes + data + at * each, type);
        if (!keeps_nan && !isfinite(table->values[i]))
            return DAMAGED(error, "its row %zu, counted from 0, has %g", i / columns,
                           table->values[i]);
    }
    return SPATE_OK;
}

spate_status spate_npy_read(spate_table *table, const char *path, bool keeps_nan,
                            spate_error *error)
{
    return read_numbers(table, path, keeps_nan, 1, error);
}

spate_status spate_npy_read_points(spate_array *points, const char *path, spate_error *error)
{
    g_auto(spate_table) table = {0};
    SPATE_TRY(read_numbers(&table, path, true, 2, error));
    const gsize count = (gsize)table.rows * (gsize)table.columns;
    float *values = g_try_new(float, count);
    if (!values)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for its numbers");
    for (gsize i = 0; i < count; i++)
        values[i] = fabs(table.values[i]) <= FLT_MAX ? (float)table.values[i] : NAN;
    *points = spate_array_tight(SPATE_TYPE_FLOAT32, table.columns, (int)table.rows, values);
    return SPATE_OK;
}
