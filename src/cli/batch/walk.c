#include "cli/batch/walk.h"

#include "io/partial.h"

typedef struct walk {
    const walker *visitor;
    GHashTable *listed; /* of file_id: the folders visited so far */
    GQueue links;       /* links to folders, each followed by its place in OUT */
    file_id out;
} walk;

char *renamed_into(const char *folder, const char *input, const char *ending)
{
    g_autofree char *name = g_path_get_basename(input);
    const char *own = file_extension(name);
    g_autofree char *renamed =
        g_strdup_printf("%.*s%s", own ? (int)(own - 1 - name) : (int)strlen(name), name, ending);
    return g_build_filename(folder, renamed, NULL);
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_folder(worklist *made, const char *path)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &error);
    if (!folder) {
        worklist_add(made, (work_item){path, .problem = error->message});
        return names;
    }
    for (const char *name; (name = g_dir_read_name(folder));)
        if (!g_str_has_prefix(name, SPATE_HIDDEN_PREFIX))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

/* False for a folder that was already visited, and for OUT, so that a rerun does not take its own
 * results as input. */
static gboolean is_new_folder(walk *self, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return FALSE;
    const file_id id = id_of(&status);
    const gboolean is_out = id.device == self->out.device && id.inode == self->out.inode;
    self->visitor->made->holds_out |= is_out;
    return (!is_out || g_hash_table_size(self->listed) == 0) &&
           g_hash_table_add(self->listed, g_bytes_new(&id, sizeof(id)));
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which PATH_MAX bounds. */
static void add_folder(walk *self, const char *in, const char *out)
{
    const walker *visitor = self->visitor;
    if (interrupted() || !is_new_folder(self, in))
        return;
    g_autoptr(GPtrArray) names = list_folder(visitor->made, in);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        g_autofree char *input = g_build_filename(in, name, NULL);
        if (g_file_test(input, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(folders, name);
        /* Names that start with "._" are macOS's resource forks. */
        else if (!visitor->takes(file_extension(name)) || g_str_has_prefix(name, "._"))
            worklist_ignore(visitor->made, name);
        else
            visitor->add(visitor->data, input, out);
    }

    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *input = g_build_filename(in, folders->pdata[i], NULL);
        g_autofree char *output = g_build_filename(out, folders->pdata[i], NULL);
        if (g_file_test(input, G_FILE_TEST_IS_SYMLINK)) {
            g_queue_push_tail(&self->links, g_steal_pointer(&input));
            g_queue_push_tail(&self->links, g_steal_pointer(&output));
        } else {
            add_folder(self, input, output);
        }
    }
}

gboolean walk_folder(const walker *self, const char *in, const char *out, GError **error)
{
    g_autoptr(GHashTable) listed =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    walk state = {self, listed};
    struct stat status;
    if (stat(self->results ? self->results : out, &status) == 0) {
        if (!S_ISDIR(status.st_mode))
            return FAIL(error, "%s is a folder, so %s must be one too", in, out);
        state.out = id_of(&status);
    }
    const guint before = self->made->items->len;
    add_folder(&state, in, out);
    /* Follow links last, so that a folder that is also under IN keeps its own name. */
    while (!g_queue_is_empty(&state.links)) {
        g_autofree char *input = g_queue_pop_head(&state.links);
        g_autofree char *output = g_queue_pop_head(&state.links);
        add_folder(&state, input, output);
    }
    if (self->made->items->len == before && !interrupted()) {
        g_autofree char *ignored = worklist_describe_ignored(self->made);
        g_autofree char *problem =
            ignored ? g_strconcat("it holds no file of a supported type: ", ignored, NULL)
                    : g_strdup("it holds no files");
        worklist_add(self->made, (work_item){in, .problem = problem});
    }
    return TRUE;
}
