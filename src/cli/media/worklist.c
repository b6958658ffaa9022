/* The worklist for pictures, videos and numbered sequences. */
#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>

#include "cli/batch/walk.h"
#include "cli/media/media.h"
#include "cli/media/sequence.h"
#include "io/pictures/picture.h"

#define KEEP "keep"
#define STANDARD_INPUT "/dev/stdin"

typedef struct builder {
    worklist *made;
    const flags *options;
    const char *format;
    gboolean has_used_format;
} builder;

static int is_media(const char *extension)
{
    return file_type_of(extension) != FILE_OTHER;
}

gboolean media_is_video(const char *path)
{
    const file_type type = type_of_path(path);
    return file_is_video(type) ||
           (type != FILE_JPEG && type != FILE_TIFF && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            picture_is_animated(path));
}

static const char *ending_with_alpha(video_codec codec)
{
    const gboolean is_for_the_web = codec == CODEC_VP8 || codec == CODEC_VP9 || codec == CODEC_AV1;
    return is_for_the_web ? ".webm" : codec == CODEC_FFV1 ? ".mkv" : ".mov";
}

/* Pictures become PNG and videos keep their container, unless --format names another. Animated and
 * numbered pictures get one that holds alpha. For a folder,
 * a picture format applies only to its pictures. For a single video, it asks for numbered
 * pictures. */
static char *choose_ending(builder *self, work_item *item, gboolean is_alone)
{
    const char *own = file_extension(item->input);
    const gboolean video = item->video;
    if (self->options->needs.makes_jpeg2000) {
        self->has_used_format = TRUE;
        return g_strconcat(video ? "_%06d." : ".", self->format ? self->format : "j2c", NULL);
    }
    const file_type type = file_type_of(own), asked = file_type_of(self->format);
    const gboolean keeps = self->format && g_str_equal(self->format, KEEP);
    const gboolean applies = asked != FILE_OTHER && file_is_video(asked) == video;
    self->has_used_format |= keeps || applies;
    if (applies)
        return g_strconcat(".", self->format, NULL);
    if (video && is_alone && asked != FILE_OTHER) {
        self->has_used_format = TRUE;
        return g_strconcat("_%04d.", self->format, NULL);
    }
    if (video && !file_is_video(type) && type != FILE_OTHER)
        return g_strdup(ending_with_alpha(self->options->media.encoding.codec));
    if (video) {
        item->is_mp4_by_default = !file_is_writable(type);
        return g_strconcat(".", item->is_mp4_by_default ? "mp4" : own, NULL);
    }
    const gboolean is_photo = extension_is_in(own, EXTENSIONS("heic", "heif", "hif", "avif"));
    item->is_jpeg_by_default = keeps && is_photo;
    return g_strconcat(".",
                       item->is_jpeg_by_default          ? "jpg"
                       : keeps && file_is_writable(type) ? own
                                                         : "png",
                       NULL);
}

static const char *const *keep_list(worklist *made, GPtrArray *list)
{
    g_ptr_array_add(made->lists, list);
    return (const char *const *)list->pdata;
}

static void find_series(builder *self, work_item *item)
{
    if ((item->is_numbered = item->video && is_sequence(item->outputs[0])))
        item->series = keep_list(self->made, sequence_list(item->outputs[0], &(int){0}, &(int){0}));
}

static void add_to_folder(void *data, const char *input, const char *folder)
{
    builder *self = data;
    work_item item = {input, .video = media_is_video(input), .first_number = 1};
    g_autofree char *ending = choose_ending(self, &item, FALSE);
    g_autofree char *output = renamed_into(folder, input, ending);
    item.outputs[0] = output;
    find_series(self, &item);
    worklist_add_file(self->made, item, FALSE);
}

static void add_sequence(builder *self, work_item item)
{
    int gap = -1;
    GPtrArray *frames = sequence_list(item.input, &item.first_number, &gap);
    item.frames = keep_list(self->made, frames);
    g_autofree char *missing = gap >= 0 ? sequence_path(item.input, gap) : NULL;
    g_autofree char *problem = missing ? g_strconcat(missing, " is missing from it", NULL) : NULL;
    item.problem = frames->len ? problem : "no file has that name, or fits it as a pattern";
    for (guint i = 0; i < frames->len; i++) {
        worklist_protect(self->made, frames->pdata[i]);
        if (!g_file_test(frames->pdata[i], G_FILE_TEST_IS_REGULAR))
            item.problem = "one of its pictures is not a regular file";
    }
    worklist_add(self->made, item);
}

/* Copies standard input to a temporary file, because readers seek. Y4M needs no copy. */
static gboolean spool_standard_input(gboolean *is_y4m, GError **error)
{
    if (isatty(STDIN_FILENO))
        return FAIL(error, "IN is -, but nothing is piped in");
    if ((*is_y4m = ungetc(getc(stdin), stdin) == 'Y'))
        return TRUE;
    FILE *copy = tmpfile();
    char chunk[1 << 16];
    for (size_t size; copy && (size = fread(chunk, 1, sizeof(chunk), stdin));)
        fwrite(chunk, 1, size, copy);
    const gboolean is_whole = copy && fflush(copy) == 0 && !ferror(copy) && !ferror(stdin) &&
                              dup2(fileno(copy), STDIN_FILENO) >= 0;
    if (!is_whole)
        set_failure(error, "cannot read standard input: %s", g_strerror(errno));
    if (copy)
        fclose(copy);
    return is_whole;
}

static gboolean describe_input(builder *self, work_item *item, const char *out, GError **error)
{
    const char *in = item->input;
    const gboolean wants_video = file_is_video(type_of_path(out)) || is_sequence(out) ||
                                 file_is_video(file_type_of(self->format));
    if (!(item->is_standard_input = g_str_equal(in, "-"))) {
        item->video = is_sequence(in) || media_is_video(in) ||
                      (type_of_path(in) == FILE_OTHER && wants_video);
        return TRUE;
    }
    gboolean is_y4m = FALSE;
    /* Only the root has standard input. */
    if (is_root(self->options) && !spool_standard_input(&is_y4m, error))
        return FALSE;
    item->input = is_y4m ? "-" : STANDARD_INPUT;
    item->video = is_y4m || wants_video;
    return TRUE;
}

static gboolean check_standard_output(builder *self, work_item *item, GError **error)
{
    self->has_used_format = TRUE;
    item->output_type = self->options->needs.makes_jpeg2000 ? FILE_JPEG2000
                        : self->format                      ? file_type_of(self->format)
                        : item->video                       ? FILE_Y4M
                                                            : FILE_PNG;
    if (self->options->json)
        return FAIL(error, "--json and the result cannot share standard output");
    if (isatty(STDOUT_FILENO))
        return FAIL(error, "OUT is -, but standard output is a terminal");
    if (item->output_type == FILE_OTHER ||
        (file_is_video(item->output_type) && (item->output_type != FILE_Y4M || !item->video)))
        return FAIL(error, "standard output takes " WRITABLE_PICTURES ", or y4m for a video");
    return TRUE;
}

static gboolean check_jpeg2000(const builder *self, const char *out, GError **error)
{
    if (type_of_path(out) != FILE_JPEG2000)
        return FAIL(error, "the extension of %s must be " JPEG2000_ENDINGS, out);
    return !self->format || has_extension(out, self->format) ||
           FAIL(error, "--format %s contradicts the extension of %s", self->format, out);
}

static gboolean check_file(builder *self, const work_item *item, const char *out, GError **error)
{
    const file_type to = type_of_path(out);
    self->has_used_format = TRUE;
    /* A missing input is the thing to report, whatever OUT looks like. */
    if (!item->is_standard_input && !is_sequence(item->input) &&
        !g_file_test(item->input, G_FILE_TEST_EXISTS))
        return TRUE;
    if (self->options->needs.makes_jpeg2000)
        return check_jpeg2000(self, out, error);
    if (to == FILE_JPEG2000)
        return FAIL(error, "%s is JPEG 2000, which only spate j2k writes", out);
    if (!file_is_writable(to) || (file_is_video(to) && !item->video))
        return FAIL(error, "the extension of %s must be %s", out,
                    item->video ? WRITABLE_VIDEOS " for a video, or " WRITABLE_PICTURES
                                                  " for a frame of it"
                                : WRITABLE_PICTURES " for a picture");
    const file_type asked =
        g_strcmp0(self->format, KEEP) == 0 ? type_of_path(item->input) : file_type_of(self->format);
    return !self->format || asked == to ||
           FAIL(error, "--format %s contradicts the extension of %s", self->format, out);
}

static gboolean add_file(builder *self, const char *in, const char *out, GError **error)
{
    work_item item = {in, {out}, .first_number = 1};
    if (!describe_input(self, &item, out, error))
        return FALSE;
    g_autofree char *inside = NULL;
    if (g_str_equal(out, "-")) {
        if (!check_standard_output(self, &item, error))
            return FALSE;
    } else if (names_folder(out)) {
        if (item.is_standard_input)
            return FAIL(error, "standard input has no name, so OUT must be a file");
        g_autofree char *stem = is_sequence(in) ? sequence_stem(in) : NULL;
        g_autofree char *name = stem ? g_strconcat(stem, ".", NULL) : g_strdup(in);
        g_autofree char *ending = choose_ending(self, &item, TRUE);
        inside = renamed_into(out, name, ending);
        item.outputs[0] = inside;
    } else if (!check_file(self, &item, out, error)) {
        return FALSE;
    }
    find_series(self, &item);
    if (is_sequence(in))
        add_sequence(self, item);
    else if (item.is_standard_input)
        worklist_add(self->made, item);
    else
        worklist_add_file(self->made, item, FALSE);
    return TRUE;
}

static gboolean add_folder(builder *self, const char *in, const char *out, const char *results,
                           GError **error)
{
    if (g_str_equal(out, "-") || (!names_folder(out) && type_of_path(out) != FILE_OTHER))
        return FAIL(error, "%s is a folder, so %s must be one too%s", in, out,
                    file_is_video(type_of_path(out))
                        ? "; to make a video of numbered pictures, give IN as in f_%04d.png"
                        : "");
    return walk_folder(&(walker){self->made, is_media, add_to_folder, self, results}, in, out,
                       error);
}

/* Among several inputs, a folder keeps its name in OUT, as with cp. */
static gboolean add_inputs(builder *self, const char *const *inputs, guint count, const char *out,
                           GError **error)
{
    if (count > 1 && !names_folder(out))
        return FAIL(error, "several inputs need a folder as OUT; end %s with / if it is one", out);
    for (guint i = 0; i < count; i++) {
        const char *in = inputs[i];
        if (!*in)
            return FAIL(error, "IN is an empty name");
        g_autofree char *whole = g_canonicalize_filename(in, NULL);
        g_autofree char *name = g_path_get_basename(whole);
        g_autofree char *inside = g_build_filename(out, name, "/", NULL);
        const gboolean is_folder = g_file_test(in, G_FILE_TEST_IS_DIR);
        if (is_folder && i > 0)
            worklist_note_folder(self->made, in);
        if (!(is_folder ? add_folder(self, in, count > 1 ? inside : out, out, error)
                        : add_file(self, in, out, error)))
            return FALSE;
    }
    return TRUE;
}

static gboolean build_worklist(worklist *work, const char *const *inputs, guint count,
                               const char *out, const flags *options, GError **error)
{
    builder self = {work, options, options->format};
    if (!worklist_init(work, inputs[0], out, error))
        return FALSE;
    const gboolean is_j2k = options->needs.makes_jpeg2000;
    if (is_j2k && self.format && file_type_of(self.format) != FILE_JPEG2000)
        return FAIL(error, "--format is '%s', not " JPEG2000_ENDINGS, self.format);
    if (!is_j2k && self.format && !g_str_equal(self.format, KEEP) &&
        !file_is_writable(file_type_of(self.format)))
        return FAIL(error,
                    "--format is '%s', not " WRITABLE_PICTURES ", nor " WRITABLE_VIDEOS
                    ", nor " KEEP,
                    self.format);
    if (!add_inputs(&self, inputs, count, out, error))
        return FALSE;
    worklist_finish(work, options);
    if (self.format && !self.has_used_format && !g_array_index(work->items, work_item, 0).problem)
        return FAIL(error, "--format %s has no effect, since no input is a %s", self.format,
                    file_is_video(file_type_of(self.format)) ? "video" : "picture");
    return media_check_flags(options, work, error);
}

int media_run(const command *self, const flags *options, const char *const *inputs, guint count,
              const char *out, const batch *steps)
{
    g_auto(worklist) work = {0};
    g_autoptr(GError) error = NULL;
    if (!build_worklist(&work, inputs, count, out, options, &error))
        return usage_error(self, "%s", error->message);
    return batch_execute(options, &work, steps);
}
