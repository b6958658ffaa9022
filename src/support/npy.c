#include "support/npy.h"

#include <glib.h>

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
