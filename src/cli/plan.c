#include "cli/plan.h"

#include <errno.h>
#include <sys/stat.h>

typedef struct file_id {
    guint64 device, inode;
} file_id;

/* The folders above the one being listed, to notice a link that leads back to one. */
typedef struct ancestor {
    file_id id;
    const struct ancestor *parent;
} ancestor;

typedef struct planner {
    plan *made;
    const char *format;
    GArray *inputs; /* of file_id */
} planner;

static file_id id_of(const struct stat *status)
{
    return (file_id){status->st_dev, status->st_ino};
}

static int compare_ids(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(file_id));
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static const char *keep(planner *self, const char *text)
{
    return text ? g_string_chunk_insert(self->made->text, text) : NULL;
}

static void add_input(planner *self, const char *input, const char *output, gboolean video)
{
    plan_item item = {keep(self, input), keep(self, output), .video = video};
    struct stat status;
    if (stat(input, &status) != 0) {
        item.problem = g_strerror(errno);
    } else if (!S_ISREG(status.st_mode)) {
        item.problem = "not a regular file";
    } else {
        const file_id id = id_of(&status);
        g_array_append_val(self->inputs, id);
        item.size = status.st_size;
    }
    g_array_append_val(self->made->items, item);
}

/* Pictures become PNG and videos keep their container, unless --format names another. */
static char *output_in_folder(const planner *self, const char *folder, const char *name)
{
    const char *own = file_extension(name);
    const file_type type = file_type_of(own);
    const char *extension = !file_is_video(type) ? "png" : file_is_writable(type) ? own : "mp4";
    if (self->format && file_is_video(file_type_of(self->format)) == file_is_video(type))
        extension = self->format;

    g_autofree char *stem = own ? g_strndup(name, (gsize)(own - 1 - name)) : g_strdup(name);
    g_autofree char *renamed = g_strconcat(stem, ".", extension, NULL);
    return g_build_filename(folder, renamed, NULL);
}

static void refuse_shared_outputs(planner *self, guint first)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = first; i < self->made->items->len; i++) {
        plan_item *item = &g_array_index(self->made->items, plan_item, i);
        plan_item *rival = g_hash_table_lookup(owners, item->output);
        if (rival) {
            g_autofree char *problem = g_strdup_printf("%s and %s would both be written to %s",
                                                       rival->input, item->input, item->output);
            item->problem = rival->problem = keep(self, problem);
        }
        g_hash_table_insert(owners, (gpointer)item->output, item);
    }
}

static GPtrArray *list_folder(planner *self, const char *path)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &error);
    if (!folder) {
        const plan_item item = {keep(self, path), .problem = keep(self, error->message)};
        g_array_append_val(self->made->items, item);
        return names;
    }
    for (const char *name; (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

static gboolean is_among(file_id id, const ancestor *folders)
{
    for (; folders; folders = folders->parent)
        if (compare_ids(&id, &folders->id) == 0)
            return TRUE;
    return FALSE;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which PATH_MAX bounds. */
static void add_folder(planner *self, const char *in, const char *out, const ancestor *above)
{
    g_autoptr(GPtrArray) names = list_folder(self, in);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    const guint first = self->made->items->len;
    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        g_autofree char *input = g_build_filename(in, name, NULL);
        const file_type type = file_type_of(file_extension(name));
        if (g_file_test(input, G_FILE_TEST_IS_DIR)) {
            g_ptr_array_add(folders, name);
        } else if (type == FILE_OTHER || g_str_has_prefix(name, "._")) {
            self->made->ignored++; /* "._" marks macOS's notes about the file of that name */
        } else {
            g_autofree char *output = output_in_folder(self, out, name);
            add_input(self, input, output, file_is_video(type));
        }
    }
    refuse_shared_outputs(self, first);

    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *input = g_build_filename(in, folders->pdata[i], NULL);
        g_autofree char *output = g_build_filename(out, folders->pdata[i], NULL);
        struct stat status;
        if (stat(input, &status) == 0 && !is_among(id_of(&status), above))
            add_folder(self, input, output, &(ancestor){id_of(&status), above});
    }
}

static gboolean plan_folder(planner *self, const char *in, const struct stat *in_status,
                            const char *out, GError **error)
{
    struct stat status;
    const gboolean out_exists = stat(out, &status) == 0;
    if (out_exists && !S_ISDIR(status.st_mode))
        return FAIL(error, "%s is a folder, so %s must be one too", in, out);

    /* Counting OUT as an ancestor keeps a rerun from taking its own results as input. */
    const ancestor results = {id_of(out_exists ? &status : in_status)};
    add_folder(self, in, out, &(ancestor){id_of(in_status), &results});
    return TRUE;
}

static gboolean plan_file(planner *self, const char *in, const char *out, GError **error)
{
    const file_type from = file_type_of(file_extension(in));
    if (g_str_has_suffix(out, "/") || g_file_test(out, G_FILE_TEST_IS_DIR)) {
        g_autofree char *name = g_path_get_basename(in);
        g_autofree char *output = output_in_folder(self, out, name);
        add_input(self, in, output, file_is_video(from));
        return TRUE;
    }

    const file_type to = file_type_of(file_extension(out));
    const gboolean video = file_is_video(from == FILE_OTHER ? to : from);
    /* A missing input is the thing to report, whatever OUT looks like. */
    if (g_file_test(in, G_FILE_TEST_EXISTS)) {
        if (!file_is_writable(to) || file_is_video(to) != video)
            return FAIL(error, "the extension of %s must be %s", out,
                        video ? WRITABLE_VIDEOS " for a video"
                              : WRITABLE_PICTURES " for a picture");
        if (self->format && file_type_of(self->format) != to)
            return FAIL(error, "--format %s contradicts the extension of %s", self->format, out);
    }
    add_input(self, in, out, video);
    return TRUE;
}

static void protect_file(gpointer option, gpointer path, gpointer inputs)
{
    struct stat status;
    if (stat(path, &status) == 0)
        g_array_append_vals(inputs, (file_id[]){id_of(&status)}, 1);
}

static void check_outputs(planner *self)
{
    g_array_sort(self->inputs, compare_ids);
    for (guint i = 0; i < self->made->items->len; i++) {
        plan_item *item = &g_array_index(self->made->items, plan_item, i);
        struct stat status;
        if (item->problem || stat(item->output, &status) != 0)
            continue;
        const file_id id = id_of(&status);
        if (g_array_binary_search(self->inputs, &id, compare_ids, NULL))
            item->problem = "its output would overwrite an input";
        else if (!S_ISREG(status.st_mode))
            item->problem = "its output exists and is not a regular file";
        item->exists = TRUE;
    }
}

gboolean plan_make(plan *made, const char *in, const char *out, const flags *options,
                   GError **error)
{
    *made = (plan){g_array_new(FALSE, FALSE, sizeof(plan_item)), g_string_chunk_new(1 << 16)};
    if (!*in || !*out)
        return FAIL(error, "%s is an empty name", *in ? "OUT" : "IN");
    if (options->format && !file_is_writable(file_type_of(options->format)))
        return FAIL(error, "--format is '%s', not " WRITABLE_PICTURES ", nor " WRITABLE_VIDEOS,
                    options->format);

    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(file_id));
    planner self = {made, options->format, inputs};
    struct stat status;
    const gboolean folder = stat(in, &status) == 0 && S_ISDIR(status.st_mode);
    if (!(folder ? plan_folder(&self, in, &status, out, error) : plan_file(&self, in, out, error)))
        return FALSE;
    g_hash_table_foreach(options->files, protect_file, inputs);
    check_outputs(&self);
    return TRUE;
}

void plan_clear(plan *made)
{
    g_clear_pointer(&made->items, g_array_unref);
    g_clear_pointer(&made->text, g_string_chunk_free);
}
