#include "io/file_type.h"

static const struct {
    const char *extension;
    file_type type;
} extensions[] = {
    {"png", FILE_PNG},
    {"jpg", FILE_JPEG},
    {"jpeg", FILE_JPEG},
    {"jpe", FILE_JPEG},
    {"jfif", FILE_JPEG},
    {"tif", FILE_TIFF},
    {"tiff", FILE_TIFF},
    {"webp", FILE_WEBP},
    {"exr", FILE_EXR},
    {"heic", FILE_OTHER_PICTURE},
    {"heif", FILE_OTHER_PICTURE},
    {"hif", FILE_OTHER_PICTURE},
    {"avif", FILE_OTHER_PICTURE},
    {"gif", FILE_OTHER_PICTURE},
    {"bmp", FILE_OTHER_PICTURE},
    {"pbm", FILE_OTHER_PICTURE},
    {"pgm", FILE_OTHER_PICTURE},
    {"ppm", FILE_OTHER_PICTURE},
    {"pnm", FILE_OTHER_PICTURE},
    {"pam", FILE_OTHER_PICTURE},
    {"apng", FILE_OTHER_PICTURE},
    {"mp4", FILE_MP4},
    {"m4v", FILE_MP4},
    {"mov", FILE_MOV},
    {"mkv", FILE_MKV},
    {"webm", FILE_WEBM},
    {"avi", FILE_OTHER_VIDEO},
    {"mts", FILE_OTHER_VIDEO},
    {"m2ts", FILE_OTHER_VIDEO},
    {"mpg", FILE_OTHER_VIDEO},
    {"mpeg", FILE_OTHER_VIDEO},
    {"ogv", FILE_OTHER_VIDEO},
    {"flv", FILE_OTHER_VIDEO},
    {"wmv", FILE_OTHER_VIDEO},
    {"3gp", FILE_OTHER_VIDEO},
    {"mxf", FILE_OTHER_VIDEO},
    {"y4m", FILE_Y4M},
    {"asf", FILE_OTHER_VIDEO},
    {"dv", FILE_OTHER_VIDEO},
    {"h264", FILE_OTHER_VIDEO},
    {"h265", FILE_OTHER_VIDEO},
    {"hevc", FILE_OTHER_VIDEO},
    {"ivf", FILE_OTHER_VIDEO},
    {"m2t", FILE_OTHER_VIDEO},
    {"m2v", FILE_OTHER_VIDEO},
    {"mjpeg", FILE_OTHER_VIDEO},
    {"mod", FILE_OTHER_VIDEO},
    {"tod", FILE_OTHER_VIDEO},
    {"nut", FILE_OTHER_VIDEO},
    {"qt", FILE_OTHER_VIDEO},
    {"vob", FILE_OTHER_VIDEO},
    {"3g2", FILE_OTHER_VIDEO},
    {"ts", FILE_OTHER_VIDEO},
};

const char *file_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : NULL;
}

file_type file_type_of(const char *extension)
{
    for (size_t i = 0; extension && i < G_N_ELEMENTS(extensions); i++)
        if (g_ascii_strcasecmp(extension, extensions[i].extension) == 0)
            return extensions[i].type;
    return FILE_OTHER;
}
