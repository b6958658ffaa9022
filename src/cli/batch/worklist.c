#include "cli/batch/worklist.h"

#include <errno.h>

#include "cli/batch/provenance.h"
#include "io/partial.h"

enum {
    MAX_KINDS_NAMED = 8,
};

gboolean worklist_init(worklist *self, const char *in, const char *out, GError **error)
{
    *self = (worklist){g_array_new(FALSE, FALSE, sizeof(work_item)),
                       g_array_new(FALSE, FALSE, sizeof(file_id)),
                       g_string_chunk_new(1 << 16),
                       g_tree_new((GCompareFunc)strcmp),
                       g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                       g_ptr_array_new_with_free_func(free)};
    worklist_note_folder(self, in);
    return (*in && *out) || FAIL(error, "%s is an empty name", *in ? "OUT" : "IN");
}

void worklist_clear(worklist *self)
{
    g_clear_pointer(&self->items, g_array_unref);
    g_clear_pointer(&self->inputs, g_array_unref);
    g_clear_pointer(&self->text, g_string_chunk_free);
    g_clear_pointer(&self->ignored, g_tree_unref);
    g_clear_pointer(&self->lists, g_ptr_array_unref);
    g_clear_pointer(&self->folders, g_ptr_array_unref);
}

static const char *keep(worklist *self, const char *text)
{
    return text ? g_string_chunk_insert(self->text, text) : NULL;
}

void worklist_add(worklist *self, work_item item)
{
    item.input = keep(self, item.input);
    item.problem = keep(self, item.problem);
    for (int i = 0; i < ITEM_OUTPUTS; i++)
        item.outputs[i] = keep(self, item.outputs[i]);
    g_array_append_val(self->items, item);
}

void worklist_protect(worklist *self, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0)
        g_array_append_vals(self->inputs, (file_id[]){id_of(&status)}, 1);
}

void worklist_add_file(worklist *self, work_item item, gboolean may_be_pipe)
{
    struct stat status;
    if (stat(g_str_equal(item.input, "-") ? "/dev/stdin" : item.input, &status) != 0)
        item.problem = g_strerror(errno);
    else if (!S_ISREG(status.st_mode) && !(may_be_pipe && S_ISFIFO(status.st_mode)))
        item.problem = "not a regular file";
    else
        item.size = status.st_size;
    worklist_protect(self, item.input);
    worklist_add(self, item);
}

void worklist_note_folder(worklist *self, const char *path)
{
    char *real = g_file_test(path, G_FILE_TEST_IS_DIR) ? realpath(path, NULL) : NULL;
    if (real)
        g_ptr_array_add(self->folders, real);
}

gboolean worklist_is_among_inputs(const worklist *self, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    gboolean found = self->holds_out;
    for (guint i = 0; real && i < self->folders->len; i++) {
        const char *folder = self->folders->pdata[i];
        found |= g_str_has_prefix(real, folder) && real[strlen(folder)] == '/';
    }
    return found;
}

void worklist_ignore(worklist *self, const char *name)
{
    const char *extension = file_extension(name + 1);
    g_autofree char *lower = g_ascii_strdown(extension ? extension - 1 : "with no extension", -1);
    char *kind = g_string_chunk_insert_const(self->text, *name == '.' ? "hidden" : lower);
    g_tree_insert(self->ignored, kind,
                  GUINT_TO_POINTER(GPOINTER_TO_UINT(g_tree_lookup(self->ignored, kind)) + 1));
}

char *worklist_describe_ignored(const worklist *self)
{
    g_autoptr(GString) kinds = g_string_new(NULL);
    guint total = 0, named = 0;
    for (GTreeNode *node = g_tree_node_first(self->ignored); node; node = g_tree_node_next(node)) {
        const guint count = GPOINTER_TO_UINT(g_tree_node_value(node));
        total += count;
        if (named++ < MAX_KINDS_NAMED)
            g_string_append_printf(kinds, ", %u %s", count, (char *)g_tree_node_key(node));
    }
    return total ? g_strdup_printf("%u ignored (%s%s)", total, kinds->str + 2,
                                   named > MAX_KINDS_NAMED ? " and others" : "")
                 : NULL;
}

static int compare_ids(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(file_id));
}

static void claim(worklist *self, GHashTable *owners, work_item *item, const char *output)
{
    char *target = spate_output_target(output);
    work_item *rival = g_hash_table_lookup(owners, target);
    if (rival) {
        g_autofree char *problem =
            rival == item ? g_strdup_printf("two of its results would be written to %s", output)
                          : g_strdup_printf("%s and %s would both be written to %s", rival->input,
                                            item->input, output);
        item->problem = rival->problem = keep(self, problem);
    }
    g_hash_table_insert(owners, target, item);
}

static void check_output(worklist *self, work_item *item, const char *output)
{
    struct stat status;
    if (stat(output, &status) != 0)
        item->exists = FALSE;
    else if (g_array_binary_search(self->inputs, (file_id[]){id_of(&status)}, compare_ids, NULL))
        item->problem = "its output would overwrite an input";
    else if (!S_ISREG(status.st_mode))
        item->problem = "its output exists and is not a regular file";
}

static gboolean has_id(const char *path, GArray *ids, file_id *id)
{
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return FALSE;
    *id = id_of(&status);
    return g_array_binary_search(ids, id, compare_ids, NULL);
}

/* Drops the inputs that an earlier run or another shard made, which happens if OUT overlaps IN. */
static void drop_own_results(worklist *self, const flags *options)
{
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(file_id));
    file_id id;
    for (guint i = 0; self->folders->len && i < self->items->len; i++) {
        const work_item *item = &g_array_index(self->items, work_item, i);
        if (has_id(item->outputs[0], self->inputs, &id) &&
            !g_str_equal(item->input, item->outputs[0]) &&
            provenance_is_result(item->outputs[0], options->subcommand, item->input))
            g_array_append_val(results, id);
    }
    if (results->len == 0)
        return;
    g_array_sort(results, compare_ids);
    guint kept = 0;
    for (guint i = 0; i < self->items->len; i++)
        if (!has_id(g_array_index(self->items, work_item, i).input, results, &id))
            g_array_index(self->items, work_item, kept++) =
                g_array_index(self->items, work_item, i);
    g_array_set_size(self->items, kept);
    kept = 0;
    for (guint i = 0; i < self->inputs->len; i++)
        if (!g_array_binary_search(results, &g_array_index(self->inputs, file_id, i), compare_ids,
                                   NULL))
            g_array_index(self->inputs, file_id, kept++) = g_array_index(self->inputs, file_id, i);
    g_array_set_size(self->inputs, kept);
}

static void protect_file(gpointer flag, gpointer path, gpointer self)
{
    worklist_protect(self, path);
}

void worklist_finish(worklist *self, const flags *options)
{
    g_array_sort(self->inputs, compare_ids);
    drop_own_results(self, options);
    g_hash_table_foreach(options->files, protect_file, self);
    g_array_sort(self->inputs, compare_ids);
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < self->items->len; i++) {
        work_item *item = &g_array_index(self->items, work_item, i);
        item->exists = TRUE;
        for (int j = 0; j < ITEM_OUTPUTS; j++) {
            if (item->outputs[j])
                claim(self, owners, item, item->outputs[j]);
            if (item->outputs[j] && !item->problem && !is_standard_output(item->outputs[j]))
                check_output(self, item, item->outputs[j]);
        }
        for (const char *const *path = item->series; path && *path && !item->problem; path++)
            check_output(self, item, *path);
    }
}
