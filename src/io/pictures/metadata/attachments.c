#include "io/pictures/metadata/attachments.h"

void attachments_clear(attachments *self)
{
    attachments_drop(self, 0);
    g_clear_pointer(&self->parts, g_array_unref);
    g_clear_pointer(&self->announcer, g_bytes_unref);
}

void attachments_add(attachments *self, attachment_kind kind, GBytes *bytes)
{
    if (!self->parts)
        self->parts = g_array_new(FALSE, FALSE, sizeof(attachment));
    g_array_append_vals(self->parts, &(attachment){kind, bytes}, 1);
}

gboolean attachments_remain(const attachments *self)
{
    for (guint i = 0; self->parts && i < self->parts->len; i++)
        if (g_array_index(self->parts, attachment, i).bytes)
            return TRUE;
    return FALSE;
}

void attachments_drop(attachments *self, attachment_kind first)
{
    for (guint i = 0; self->parts && i < self->parts->len; i++) {
        attachment *part = &g_array_index(self->parts, attachment, i);
        if (part->kind >= first)
            g_clear_pointer(&part->bytes, g_bytes_unref);
    }
}

char *attachments_name_dropped(const attachments *self)
{
    static const char *const names[ATTACHED_KINDS] = {"HDR gain map",
                                                      "depth map or mattes",
                                                      "other pictures",
                                                      "motion clip",
                                                      "trailer (data after the picture's end)",
                                                      "depth map"};
    gboolean is_named[ATTACHED_KINDS] = {0};
    GString *list = g_string_new(NULL);
    for (guint i = 0; self->parts && i < self->parts->len; i++) {
        const attachment *part = &g_array_index(self->parts, attachment, i);
        if (!part->bytes && !is_named[part->kind])
            g_string_append_printf(list, "%s%s", list->len ? " and " : "", names[part->kind]);
        is_named[part->kind] |= !part->bytes;
    }
    return g_string_free(list, list->len == 0);
}
