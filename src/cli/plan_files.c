/* Lists the files under IN, and names their results. */
#include <errno.h>

#include "cli/plan.h"
#include "support/partial.h"

typedef struct planner {
    plan *made;
    const char *format;
    const file_kinds *kinds; /* NULL for pictures and videos */
    gboolean lacks_stdin;    /* as all of a crew but the first do, whose plans must still agree */
    GHashTable *listed;      /* the folders so far, as file_id */
    GQueue links;            /* to folders, each followed by its place in OUT */
    file_id out;
} planner;

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_input(planner *self, const char *input, const char *output, gboolean video)
{
    plan_item item = {input, {output}, .video = video && !self->kinds};
    struct stat status;
    const gboolean is_stdin = self->kinds && g_str_equal(input, "-");
    if (is_stdin && self->lacks_stdin)
        item.size = 0;
    else if (stat(is_stdin ? "/dev/stdin" : input, &status) != 0)
        item.problem = g_strerror(errno);
    else if (!S_ISREG(status.st_mode) &&
             !(self->kinds && !self->listed && S_ISFIFO(status.st_mode)))
        item.problem = "not a regular file";
    else
        item.size = status.st_size;
    plan_protect(self->made, input);
    plan_add(self->made, item);
}

/* Pictures become PNG and videos keep their container, unless --format names another. */
static char *output_in_folder(const planner *self, const char *folder, const char *name)
{
    const char *own = file_extension(name);
    const file_type type = file_type_of(own);
    const char *extension = !file_is_video(type) ? "png" : file_is_writable(type) ? own : "mp4";
    if (self->kinds)
        extension = self->format ? self->format : self->kinds->formats[0];
    else if (self->format && file_is_video(file_type_of(self->format)) == file_is_video(type))
        extension = self->format;

    g_autofree char *stem = own ? g_strndup(name, (gsize)(own - 1 - name)) : g_strdup(name);
    g_autofree char *renamed = g_strconcat(stem, ".", extension, NULL);
    return g_build_filename(folder, renamed, NULL);
}

static GPtrArray *list_folder(planner *self, const char *path)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &error);
    if (!folder) {
        plan_add(self->made, (plan_item){path, .problem = error->message});
        return names;
    }
    for (const char *name; (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

static gboolean is_same(file_id a, file_id b)
{
    return a.device == b.device && a.inode == b.inode;
}

/* Leaving OUT out keeps a rerun from taking its own results as input. */
static gboolean is_new_folder(planner *self, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return FALSE;
    const file_id id = id_of(&status);
    self->made->holds_out |= is_same(id, self->out);
    return (!is_same(id, self->out) || g_hash_table_size(self->listed) == 0) &&
           g_hash_table_add(self->listed, g_bytes_new(&id, sizeof(id)));
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which PATH_MAX bounds. */
static void add_folder(planner *self, const char *in, const char *out)
{
    if (interrupted() || !is_new_folder(self, in))
        return;
    g_autoptr(GPtrArray) names = list_folder(self, in);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        g_autofree char *input = g_build_filename(in, name, NULL);
        const file_type type = file_type_of(file_extension(name));
        const gboolean taken =
            self->kinds ? self->kinds->takes(file_extension(name)) : type != FILE_OTHER;
        if (g_file_test(input, G_FILE_TEST_IS_DIR)) {
            g_ptr_array_add(folders, name);
        } else if (g_str_has_prefix(name, SPATE_HIDDEN_PREFIX)) {
            continue;
        } else if (!taken || g_str_has_prefix(name, "._")) {
            plan_ignore(self->made,
                        name); /* "._" marks macOS's notes about the file of that name */
        } else {
            g_autofree char *output = output_in_folder(self, out, name);
            add_input(self, input, output, file_is_video(type));
        }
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

static gboolean plan_folder(planner *self, const char *in, const char *out, GError **error)
{
    struct stat status;
    if (stat(out, &status) == 0) {
        if (!S_ISDIR(status.st_mode))
            return FAIL(error, "%s is a folder, so %s must be one too", in, out);
        self->out = id_of(&status);
    }
    g_autoptr(GHashTable) listed =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    self->listed = listed;
    add_folder(self, in, out);
    /* Links come last, so that a folder keeps its own name if it has one under IN. */
    while (!g_queue_is_empty(&self->links)) {
        g_autofree char *input = g_queue_pop_head(&self->links);
        g_autofree char *output = g_queue_pop_head(&self->links);
        add_folder(self, input, output);
    }
    self->listed = NULL;

    if (self->made->items->len == 0) {
        g_autofree char *ignored = plan_describe_ignored(self->made);
        g_autofree char *problem =
            ignored ? g_strconcat("it holds no file of a kind that is taken: ", ignored, NULL)
                    : g_strdup("it holds no files");
        plan_add(self->made, (plan_item){in, .problem = problem});
    }
    return TRUE;
}

static gboolean plan_file(planner *self, const char *in, const char *out, GError **error)
{
    const file_type from = file_type_of(file_extension(in));
    if (names_folder(out)) {
        g_autofree char *name = g_path_get_basename(in);
        g_autofree char *output = output_in_folder(self, out, name);
        add_input(self, in, output, file_is_video(from));
        return TRUE;
    }

    const file_type to = file_type_of(file_extension(out));
    const gboolean video = file_is_video(from == FILE_OTHER ? to : from);
    /* A missing input is the thing to report, whatever OUT looks like. */
    if (!self->kinds && g_file_test(in, G_FILE_TEST_EXISTS)) {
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

static gboolean plan_either(planner *self, const char *in, const char *out, const flags *options,
                            GError **error)
{
    if (!(g_file_test(in, G_FILE_TEST_IS_DIR) ? plan_folder : plan_file)(self, in, out, error))
        return FALSE;
    plan_settle(self->made, options);
    return TRUE;
}

gboolean plan_media(plan *self, const char *in, const char *out, const flags *options,
                    GError **error)
{
    if (!plan_init(self, in, out, error))
        return FALSE;
    if (options->format && !file_is_writable(file_type_of(options->format)))
        return FAIL(error, "--format is '%s', not " WRITABLE_PICTURES ", nor " WRITABLE_VIDEOS,
                    options->format);
    return plan_either(&(planner){self, options->format}, in, out, options, error);
}

static gboolean check_format(const char *out, gboolean into_folder, const flags *options,
                             const char *const *formats, GError **error)
{
    const char *wanted = !into_folder      ? file_extension(out)
                         : options->format ? options->format
                                           : formats[0];
    g_autofree char *format = g_ascii_strdown(wanted ? wanted : "", -1),
                    *known = g_strjoinv(", ", (char **)formats);
    if (!g_strv_contains(formats, format))
        return FAIL(error, "%s must be one of %s",
                    into_folder ? "--format" : "the extension of OUT", known);
    if (options->format && g_ascii_strcasecmp(options->format, format) != 0)
        return FAIL(error, "--format %s contradicts the extension of %s", options->format, out);
    return TRUE;
}

gboolean plan_files(plan *self, const char *in, const char *out, const flags *options,
                    const file_kinds *kinds, GError **error)
{
    const gboolean into_folder = names_folder(out) || g_file_test(in, G_FILE_TEST_IS_DIR);
    return plan_init(self, in, out, error) &&
           check_format(out, into_folder, options, kinds->formats, error) &&
           plan_either(&(planner){self, options->format, kinds, !speaks(options)}, in, out, options,
                       error);
}

gboolean plan_generated(plan *self, const char *out, const flags *options,
                        const char *const *formats, GError **error)
{
    if (!plan_init(self, "-", out, error) || !check_format(out, FALSE, options, formats, error))
        return FALSE;
    plan_add(self,
             (plan_item){NULL, {out}, .video = file_is_video(file_type_of(file_extension(out)))});
    plan_settle(self, options);
    return TRUE;
}
