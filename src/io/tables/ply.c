#include "io/tables/ply.h"

#include "io/lines.h"
#include "io/tables/fields.h"
#include "io/tables/npy.h"

#define DAMAGED(error, ...) SPATE_FAIL(error, SPATE_ERROR_READ, __VA_ARGS__)

enum {
    LONGEST_HEADER = 1 << 20,
};

typedef char type_code[sizeof("<f8")];

typedef struct header {
    char order; /* NumPy's byte order mark, or 0 for text */
    bool has_format;
    int elements;
    gint64 vertices;
    GPtrArray *names;
    GArray *types;
    gsize vertex_size;
} header;

static spate_status add_property(header *self, const char *type, const char *name,
                                 spate_error *error)
{
    static const char *const types[][3] = {
        {"char", "int8", "i1"},     {"uchar", "uint8", "u1"},    {"short", "int16", "i2"},
        {"ushort", "uint16", "u2"}, {"int", "int32", "i4"},      {"uint", "uint32", "u4"},
        {"float", "float32", "f4"}, {"double", "float64", "f8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (!g_str_equal(type, types[i][0]) && !g_str_equal(type, types[i][1]))
            continue;
        const type_code code = {self->order, types[i][2][0], types[i][2][1]};
        g_array_append_vals(self->types, code, 1);
        g_ptr_array_add(self->names, g_strdup(name));
        self->vertex_size += (gsize)(code[2] - '0');
        return SPATE_OK;
    }
    return DAMAGED(error, "its vertices have a property of type '%.40s', which is not supported",
                   type);
}

static spate_status read_header_line(header *self, char *const *words, spate_error *error)
{
    if (g_str_equal(words[0], "format") && !self->elements) {
        self->order = g_str_equal(words[1], "binary_little_endian") ? '<'
                      : g_str_equal(words[1], "binary_big_endian")  ? '>'
                                                                    : '\0';
        self->has_format = self->order || g_str_equal(words[1], "ascii");
    } else if (g_str_equal(words[0], "element") && self->elements++ == 0) {
        if (!g_str_equal(words[1], "vertex") ||
            !g_ascii_string_to_signed(words[2], 10, 1, G_MAXINT64, &self->vertices, NULL))
            return DAMAGED(error, "its first element is '%.40s %.40s', and must be some vertices",
                           words[1], words[2]);
    } else if (g_str_equal(words[0], "property") && self->elements == 1) {
        return add_property(self, words[1], words[2], error);
    }
    return SPATE_OK;
}

static spate_status read_header(header *self, char *text, spate_error *error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    spate_lines lines = {text, text, text + strlen(text)};
    for (char *line; (line = spate_lines_next(&lines));)
        if (spate_split_fields(words, line, ' ') >= 3)
            SPATE_TRY(read_header_line(self, (char **)words->pdata, error));
    if (!self->has_format || !self->names->len)
        return DAMAGED(error, "its header gives no format, or no vertices with properties");
    if (self->vertices > SPATE_MAX_TABLE / self->names->len)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "%lld vertices of %u properties are past the limit of %d numbers",
                          (long long)self->vertices, self->names->len, SPATE_MAX_TABLE);
    return SPATE_OK;
}

static void store(spate_table *table, int64_t row, int column, double value)
{
    spate_column *contents = &table->contents[column];
    table->values[row * table->columns + column] = isfinite(value) ? value : NAN;
    contents->has_numbers |= isfinite(value) != 0;
    if (!isfinite(value) && !contents->fault)
        contents->fault =
            g_strdup_printf("vertex %lld, counted from 0, has no finite number in column %d",
                            (long long)row, column + 1);
}

static spate_status read_text(spate_table *table, const char *path, spate_error *error)
{
    g_auto(spate_lines) lines = {0};
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    SPATE_TRY(spate_lines_open(&lines, path, error));
    for (char *line; (line = spate_lines_next(&lines)) && !g_str_equal(line, "end_header");)
        continue;
    for (int64_t row = 0; row < table->rows; row++) {
        char *line = spate_lines_next(&lines);
        if (!line)
            return DAMAGED(error, "it ends after %lld of its %lld vertices", (long long)row,
                           (long long)table->rows);
        if (spate_split_fields(fields, line, ' ') != (guint)table->columns)
            return SPATE_FAIL_AT(&lines, error, "it has %u fields, but a vertex has %d",
                                 fields->len, table->columns);
        for (int i = 0; i < table->columns; i++) {
            double value = 0;
            store(table, row, i, spate_parse_number(fields->pdata[i], &value) ? value : NAN);
        }
    }
    return SPATE_OK;
}

static void read_binary(spate_table *table, const header *layout, const guint8 *bytes)
{
    for (int64_t row = 0; row < table->rows; row++) {
        for (int i = 0; i < table->columns; i++) {
            const char *type = g_array_index(layout->types, type_code, i);
            store(table, row, i, spate_npy_number(bytes, type));
            bytes += type[2] - '0';
        }
    }
}

spate_status spate_ply_read(spate_table *table, const char *path, spate_error *error)
{
    *table = (spate_table){0};
    g_autoptr(GError) reason = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &reason);
    if (!file)
        return DAMAGED(error, "%s", reason->message);
    const char *bytes = g_mapped_file_get_contents(file);
    const gsize size = g_mapped_file_get_length(file);
    g_autofree char *text = g_strndup(size ? bytes : "", MIN(size, LONGEST_HEADER));
    char *last = strstr(text, "\nend_header"), *end = last ? strchr(last + 1, '\n') : NULL;
    if (!end || !g_str_has_prefix(text + strspn(text, "\xef\xbb\xbf"), "ply"))
        return DAMAGED(error, "it has no PLY header, from 'ply' to 'end_header'");
    *last = '\0';

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(type_code));
    header layout = {.names = names, .types = types};
    SPATE_TRY(read_header(&layout, text, error));
    const gsize start = (gsize)(end + 1 - text), count = (gsize)layout.vertices * names->len;
    if (size - start < (layout.order ? (gsize)layout.vertices * layout.vertex_size : 2 * count - 1))
        return DAMAGED(error, "it is too short for its %lld vertices", (long long)layout.vertices);

    *table = (spate_table){layout.vertices, (int)names->len, g_try_new(double, count),
                           g_new0(spate_column, names->len),
                           g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    g_ptr_array_add(names, NULL);
    g_ptr_array_add(table->headers, g_strdupv((char **)names->pdata));
    if (!table->values)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for its numbers");
    if (!layout.order)
        return read_text(table, path, error);
    read_binary(table, &layout, (const guint8 *)bytes + start);
    return SPATE_OK;
}
