/* Lists the files under IN, and names their results. */
#include <errno.h>

#include "cli/plan.h"

/* The folders above the one being listed, to notice a link that leads back to one. */
typedef struct ancestor {
    file_id id;
    const struct ancestor *parent;
} ancestor;

typedef struct planner {
    plan *made;
    const char *format;
    const file_kinds *kinds; /* NULL for pictures and videos */
    gboolean lacks_stdin;    /* as all of a crew but the first do, whose plans must still agree */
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
    else if (!S_ISREG(status.st_mode) && !(self->kinds && S_ISFIFO(status.st_mode)))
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

static gboolean is_among(file_id id, const ancestor *folders)
{
    for (; folders; folders = folders->parent)
        if (id.device == folders->id.device && id.inode == folders->id.inode)
            return TRUE;
    return FALSE;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which PATH_MAX bounds. */
static void add_folder(planner *self, const char *in, const char *out, const ancestor *above)
{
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
        } else if (!taken || g_str_has_prefix(name, "._")) {
            self->made->ignored++; /* "._" marks macOS's notes about the file of that name */
        } else {
            g_autofree char *output = output_in_folder(self, out, name);
            add_input(self, input, output, file_is_video(type));
        }
    }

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

static void protect_file(gpointer option, gpointer path, gpointer made)
{
    plan_protect(made, path);
}

static gboolean plan_either(planner *self, const char *in, const char *out, const flags *options,
                            GError **error)
{
    struct stat status;
    const gboolean folder = stat(in, &status) == 0 && S_ISDIR(status.st_mode);
    if (!(folder ? plan_folder(self, in, &status, out, error) : plan_file(self, in, out, error)))
        return FALSE;
    g_hash_table_foreach(options->files, protect_file, self->made);
    plan_settle(self->made);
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
    g_hash_table_foreach(options->files, protect_file, self);
    plan_settle(self);
    return TRUE;
}
