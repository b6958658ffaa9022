/* Worklists for files that each give one result of another type, and for generators. */
#include "cli/batch/walk.h"

typedef struct builder {
    worklist *made;
    const char *ending;
} builder;

static void add_to_folder(void *data, const char *input, const char *folder)
{
    const builder *self = data;
    g_autofree char *output = renamed_into(folder, input, self->ending);
    worklist_add_file(self->made, (work_item){input, {output}}, FALSE);
}

static gboolean check_format(const char *out, gboolean into_folder, const flags *options,
                             const char *const *formats, GError **error)
{
    const char *wanted = !into_folder      ? file_extension(out)
                         : options->format ? options->format
                                           : formats[0];
    g_autofree char *known = g_strjoinv(", ", (char **)formats);
    if (!extension_is_in(wanted, formats))
        return FAIL(error, "%s must be one of %s",
                    into_folder ? "--format" : "the extension of OUT", known);
    if (options->format && g_ascii_strcasecmp(options->format, wanted) != 0)
        return FAIL(error, "--format %s contradicts the extension of %s", options->format, out);
    return TRUE;
}

gboolean worklist_of_files(worklist *self, const char *in, const char *out, const flags *options,
                           const file_kinds *kinds, GError **error)
{
    const gboolean is_folder = g_file_test(in, G_FILE_TEST_IS_DIR);
    if (!worklist_init(self, in, out, error) ||
        !check_format(out, is_folder || names_folder(out), options, kinds->formats, error))
        return FALSE;
    if (is_folder && !names_folder(out) && extension_is_in(file_extension(out), kinds->formats))
        return FAIL(error, "%s is a folder, so %s must be one too; end it with / if it is", in,
                    out);
    g_autofree char *ending =
        g_strconcat(".", options->format ? options->format : kinds->formats[0], NULL);
    g_autofree char *output = names_folder(out) ? renamed_into(out, in, ending) : g_strdup(out);
    if (is_folder) {
        if (!walk_folder(&(walker){self, kinds->takes, add_to_folder, &(builder){self, ending}}, in,
                         out, error))
            return FALSE;
    } else if (g_str_equal(in, "-") && !is_root(options)) {
        /* Only the root has standard input, but every process must have the same worklist. */
        worklist_add(self, (work_item){in, {output}});
    } else {
        worklist_add_file(self, (work_item){in, {output}}, TRUE);
    }
    worklist_finish(self, options);
    return TRUE;
}

gboolean worklist_of_generated(worklist *self, const char *out, const flags *options,
                               const char *const *formats, GError **error)
{
    if (!worklist_init(self, "-", out, error) || !check_format(out, FALSE, options, formats, error))
        return FALSE;
    worklist_add(self, (work_item){NULL, {out}, .video = file_is_video(type_of_path(out))});
    worklist_finish(self, options);
    return TRUE;
}
