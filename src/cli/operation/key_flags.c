#include "cli/operation/key_flags.h"

#include "cli/media/media.h"

static const spate_option options_of_key[] = {
    {"background-video",
     "A video behind the subject, scaled to cover the frame and looped if it is short",
     SPATE_TEXT(key_flags, background_video), .unit = SPATE_FILE},
    {"matte", "A second output, for the matte as grey", SPATE_TEXT(key_flags, matte),
     .unit = "OUT"},
    {0},
};

static void set_defaults(void *params)
{
    *(key_flags *)params = (key_flags){0};
}

const spate_schema key_flags_schema = {"key", sizeof(key_flags), set_defaults, options_of_key};

static gboolean check_video(const char *path, const spate_key_params *params, GError **error)
{
    if (params->view != SPATE_KEY_VIEW_RESULT)
        return FAIL(error, "--background-video has no effect without --view result");
    if (params->background_image || params->background_color != SPATE_NO_COLOR)
        return FAIL(error, "--background-%s has no effect together with --background-video",
                    params->background_image ? "image" : "color");
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return FAIL(error, "--background-video %s: %s", path,
                    g_file_test(path, G_FILE_TEST_EXISTS) ? "it must be a file, so that it can loop"
                                                          : g_strerror(ENOENT));
    return media_is_video(path) ||
           FAIL(error,
                "--background-video %s: it is not a video; --background-image takes a picture",
                path);
}

static gboolean is_same_path(const char *a, const char *b)
{
    g_autofree char *first = g_canonicalize_filename(a, NULL),
                    *second = g_canonicalize_filename(b, NULL);
    return g_str_equal(first, second);
}

static gboolean check_matte(const char *path, const flags *options, GError **error)
{
    for (guint i = 0; i + 1 < options->operand_count; i++)
        if (g_str_equal(options->operands[i], "-"))
            return FAIL(error, "--matte needs a second pass; use files instead of pipes");
    /* The second pass would only say so once the first is done. */
    const char *extension = file_extension(path);
    if (extension && *extension && file_type_of(extension) == FILE_OTHER &&
        !g_file_test(path, G_FILE_TEST_IS_DIR))
        return FAIL(error, "--matte %s: its extension is not that of a picture or a video", path);
    return !is_same_path(path, options->operands[options->operand_count - 1]) ||
           FAIL(error, "--matte must differ from OUT");
}

gboolean key_flags_check(const key_flags *given, const spate_key_params *params,
                         const flags *options, GError **error)
{
    const gboolean has_picture = params->background_image || given->background_video;
    const gboolean has_background = has_picture || params->background_color != SPATE_NO_COLOR;
    if (params->background_blur > 0 && !has_picture)
        return FAIL(
            error,
            "--background-blur has no effect without --background-image or --background-video");
    if (params->light_wrap > 0 && !has_background)
        return FAIL(error, "--light-wrap has no effect without a background");
    if (params->light_wrap == 0 && g_hash_table_contains(options->given, "--light-wrap-radius"))
        return FAIL(error, "--light-wrap-radius has no effect without --light-wrap");
    if (params->premultiply && has_background)
        return FAIL(error, "--premultiply has no effect together with a background");
    const char *out = options->operands[options->operand_count - 1];
    if (params->premultiply &&
        file_type_of(options->format ? options->format : file_extension(out)) == FILE_EXR)
        return FAIL(error, "--premultiply has no effect on EXR, which is always premultiplied");
    return (!given->background_video || check_video(given->background_video, params, error)) &&
           (!given->matte || check_matte(given->matte, options, error));
}
