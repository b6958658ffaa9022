#include "io/file_type.h"

static const char *const *const extensions[] = {
    [FILE_PNG] = EXTENSIONS("png"),
    [FILE_JPEG] = EXTENSIONS("jfif", "jpe", "jpeg", "jpg"),
    [FILE_TIFF] = EXTENSIONS("tif", "tiff"),
    [FILE_WEBP] = EXTENSIONS("webp"),
    [FILE_EXR] = EXTENSIONS("exr"),
    [FILE_JPEG2000] = EXTENSIONS("j2c", "j2k", "jp2", "jpc"),
    [FILE_OTHER_PICTURE] =
        EXTENSIONS("apng", "avif", "avifs", "bmp", "gif", "heic", "heics", "heif", "heifs", "hif",
                   "jpf", "jpx", "pam", "pbm", "pgm", "pnm", "ppm"),
    [FILE_MP4] = EXTENSIONS("m4v", "mp4"),
    [FILE_MOV] = EXTENSIONS("mov"),
    [FILE_MKV] = EXTENSIONS("mkv"),
    [FILE_WEBM] = EXTENSIONS("webm"),
    [FILE_OTHER_VIDEO] = EXTENSIONS("3g2", "3gp", "asf", "avi", "dv", "flv", "h264", "h265", "hevc",
                                    "ivf", "m2t", "m2ts", "m2v", "mjpeg", "mod", "mpeg", "mpg",
                                    "mts", "mxf", "nut", "ogv", "qt", "tod", "ts", "vob", "wmv"),
    [FILE_Y4M] = EXTENSIONS("y4m"),
};

const char *file_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : NULL;
}

gboolean extension_is_in(const char *extension, const char *const *list)
{
    for (; extension && *list; list++)
        if (g_ascii_strcasecmp(extension, *list) == 0)
            return TRUE;
    return FALSE;
}

file_type file_type_of(const char *extension)
{
    for (file_type type = FILE_PNG; type < G_N_ELEMENTS(extensions); type++)
        if (extension_is_in(extension, extensions[type]))
            return type;
    return FILE_OTHER;
}
