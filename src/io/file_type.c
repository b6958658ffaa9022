#include "io/file_type.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const *const extensions[] = {
    [FILE_PNG] = LIST("png"),
    [FILE_JPEG] = LIST("jfif", "jpe", "jpeg", "jpg"),
    [FILE_TIFF] = LIST("tif", "tiff"),
    [FILE_WEBP] = LIST("webp"),
    [FILE_EXR] = LIST("exr"),
    [FILE_OTHER_PICTURE] = LIST("apng", "avif", "avifs", "bmp", "gif", "heic", "heics", "heif",
                                "heifs", "hif", "pam", "pbm", "pgm", "pnm", "ppm"),
    [FILE_MP4] = LIST("m4v", "mp4"),
    [FILE_MOV] = LIST("mov"),
    [FILE_MKV] = LIST("mkv"),
    [FILE_WEBM] = LIST("webm"),
    [FILE_OTHER_VIDEO] = LIST("3g2", "3gp", "asf", "avi", "dv", "flv", "h264", "h265", "hevc",
                              "ivf", "m2t", "m2ts", "m2v", "mjpeg", "mod", "mpeg", "mpg", "mts",
                              "mxf", "nut", "ogv", "qt", "tod", "ts", "vob", "wmv"),
    [FILE_Y4M] = LIST("y4m"),
};

const char *file_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : NULL;
}

file_type file_type_of(const char *extension)
{
    for (file_type type = FILE_PNG; extension && type < G_N_ELEMENTS(extensions); type++)
        for (const char *const *each = extensions[type]; *each; each++)
            if (g_ascii_strcasecmp(extension, *each) == 0)
                return type;
    return FILE_OTHER;
}
