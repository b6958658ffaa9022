#include "io/pictures/metadata/blocks.h"

enum {
    MAX_NAMES = 16,
};

static void drop(gpointer each)
{
    g_clear_pointer(&((kept_block *)each)->bytes, g_byte_array_unref);
}

void blocks_add(GArray **blocks, const char *name, block_tie tie, const void *bytes, size_t size)
{
    if (!*blocks) {
        *blocks = g_array_new(FALSE, FALSE, sizeof(kept_block));
        g_array_set_clear_func(*blocks, drop);
    }
    kept_block added = {.tie = tie};
    g_strlcpy(added.name, name, sizeof(added.name));
    if (tie != TIED_TO_SAMPLES)
        added.bytes = g_byte_array_append(g_byte_array_new(), bytes, (guint)size);
    g_array_append_val(*blocks, added);
}

void blocks_drop(GArray *blocks, block_tie tie)
{
    for (guint i = 0; blocks && i < blocks->len; i++)
        if (g_array_index(blocks, kept_block, i).tie == tie)
            drop(&g_array_index(blocks, kept_block, i));
}

char *blocks_name(const GArray *blocks, const char *kind, gboolean dropped)
{
    const char *names[MAX_NAMES + 1] = {0};
    size_t count = 0;
    for (guint i = 0; blocks && i < blocks->len && count < MAX_NAMES; i++) {
        const kept_block *each = &g_array_index(blocks, kept_block, i);
        if ((each->bytes == NULL) == dropped && !g_strv_contains(names, each->name))
            names[count++] = each->name;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return count ? g_strdup_printf("%s (%s)", kind, list) : NULL;
}
