#include "cli/plan.h"

gboolean plan_init(plan *self, const char *in, const char *out, GError **error)
{
    *self = (plan){g_array_new(FALSE, FALSE, sizeof(plan_item)),
                   g_array_new(FALSE, FALSE, sizeof(file_id)), g_string_chunk_new(1 << 16)};
    return (*in && *out) || FAIL(error, "%s is an empty name", *in ? "OUT" : "IN");
}

void plan_clear(plan *self)
{
    g_clear_pointer(&self->items, g_array_unref);
    g_clear_pointer(&self->inputs, g_array_unref);
    g_clear_pointer(&self->text, g_string_chunk_free);
}

static const char *keep(plan *self, const char *text)
{
    return text ? g_string_chunk_insert(self->text, text) : NULL;
}

void plan_add(plan *self, plan_item item)
{
    item.input = keep(self, item.input);
    item.problem = keep(self, item.problem);
    for (int i = 0; i < PLAN_OUTPUTS; i++)
        item.outputs[i] = keep(self, item.outputs[i]);
    g_array_append_val(self->items, item);
}

void plan_protect(plan *self, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0)
        g_array_append_vals(self->inputs, (file_id[]){id_of(&status)}, 1);
}

static int compare_ids(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(file_id));
}

static void claim(plan *self, GHashTable *owners, plan_item *item, const char *output)
{
    plan_item *rival = g_hash_table_lookup(owners, output);
    if (rival) {
        g_autofree char *problem =
            rival == item ? g_strdup_printf("two of its results would be written to %s", output)
                          : g_strdup_printf("%s and %s would both be written to %s", rival->input,
                                            item->input, output);
        item->problem = rival->problem = keep(self, problem);
    }
    g_hash_table_insert(owners, (gpointer)output, item);
}

static void check_output(plan *self, plan_item *item, const char *output)
{
    struct stat status;
    if (stat(output, &status) != 0)
        item->exists = FALSE;
    else if (g_array_binary_search(self->inputs, (file_id[]){id_of(&status)}, compare_ids, NULL))
        item->problem = "its output would overwrite an input";
    else if (!S_ISREG(status.st_mode))
        item->problem = "its output exists and is not a regular file";
}

void plan_settle(plan *self)
{
    g_array_sort(self->inputs, compare_ids);
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->items->len; i++) {
        plan_item *item = &g_array_index(self->items, plan_item, i);
        item->exists = TRUE;
        for (int j = 0; j < PLAN_OUTPUTS; j++) {
            if (item->outputs[j])
                claim(self, owners, item, item->outputs[j]);
            if (item->outputs[j] && !item->problem)
                check_output(self, item, item->outputs[j]);
        }
    }
}
