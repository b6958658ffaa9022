#include "io/pictures/metadata/segments.h"

#include <string.h>

enum {
    APP_COUNT = 16,
    MAX_NAMES = 16,
    /* It holds signatures of the old pixels (C2PA), or corrections to them (JPEG XT). */
    BOUND_TO_PIXELS = 11,
};

static void clear_segment(gpointer each)
{
    g_bytes_unref(((app_segment *)each)->bytes);
}

void segments_add(GArray **segments, int number, const void *bytes, size_t size)
{
    if (!*segments) {
        *segments = g_array_new(FALSE, FALSE, sizeof(app_segment));
        g_array_set_clear_func(*segments, clear_segment);
    }
    const app_segment added = {number, g_bytes_new(bytes, size), number == BOUND_TO_PIXELS};
    g_array_append_val(*segments, added);
}

gboolean is_padding(const guint8 *bytes, size_t size)
{
    /* 0xd9 is from a JPEG's end marker that is repeated. strchr() finds 0 too. */
    for (size_t i = 0; i < size; i++)
        if (!strchr("\xff\xd9 \r\n", bytes[i]))
            return FALSE;
    return TRUE;
}

gboolean may_be_view(const void *bytes, size_t size)
{
    return size > MAX_SETTINGS_BYTES ||
           (size && (memmem(bytes, size, "\xff\xd8\xff", 3) || memmem(bytes, size, "\x89PNG", 4)));
}

/* Segments with the same number are judged together, since a picture may span several. */
void segments_drop_views(GArray *segments)
{
    size_t totals[APP_COUNT] = {0};
    gboolean has_view[APP_COUNT] = {0};
    for (guint i = 0; segments && i < segments->len; i++) {
        const app_segment *each = &g_array_index(segments, app_segment, i);
        gsize size = 0;
        const void *bytes = g_bytes_get_data(each->bytes, &size);
        totals[each->number] += size;
        has_view[each->number] |=
            totals[each->number] > MAX_SETTINGS_BYTES || may_be_view(bytes, size);
    }
    for (guint i = 0; segments && i < segments->len; i++) {
        app_segment *each = &g_array_index(segments, app_segment, i);
        each->is_dropped |= has_view[each->number];
    }
}

/* Most segments start with a name. Canon's CIFF has its name after a byte order and a length. */
static char *name_segment(const app_segment *self)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(self->bytes, &size);
    const int number = self->number, most = (int)MIN(size, 24);
    if (most >= 10 && memcmp(text + 6, "HEAP", 4) == 0)
        return g_strdup_printf("APP%d (CIFF)", number);
    int length = 0;
    while (length < most && (g_ascii_isalnum(text[length]) || text[length] == '_'))
        length++;
    return length >= 3 ? g_strdup_printf("APP%d (%.*s)", number, length, text)
                       : g_strdup_printf("APP%d", number);
}

char *segments_name(const GArray *segments, gboolean dropped)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; segments && i < segments->len && names->len < MAX_NAMES; i++) {
        const app_segment *each = &g_array_index(segments, app_segment, i);
        g_autofree char *name = each->is_dropped == dropped ? name_segment(each) : NULL;
        if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    return *list ? g_strconcat("vendor segments ", list, NULL) : NULL;
}
