/* What a file's extension says that it is. */
#ifndef SPATE_IO_FILE_TYPE_H
#define SPATE_IO_FILE_TYPE_H

#include "io/failure.h"

typedef enum file_type {
    FILE_OTHER,
    FILE_PNG,
    FILE_JPEG,
    FILE_TIFF,
    FILE_WEBP,
    FILE_EXR,
    FILE_JPEG2000,      /* written only by spate j2k */
    FILE_OTHER_PICTURE, /* read, but not written */
    FILE_MP4,
    FILE_MOV,
    FILE_MKV,
    FILE_WEBM,
    FILE_Y4M,
    FILE_OTHER_VIDEO, /* read, but not written */
} file_type;

#define WRITABLE_PICTURES "png, jpg, tif, webp or exr"
#define JPEG2000_ENDINGS "j2c, j2k, jpc or jp2"
#define WRITABLE_VIDEOS "mp4, mov, mkv, webm or y4m"

/* What follows the last dot of the path's last part, or NULL. */
const char *file_extension(const char *path);

/* These ignore case, and take NULL as no extension. `list` ends with NULL. */
gboolean extension_is_in(const char *extension, const char *const *list);
file_type file_type_of(const char *extension);

#define EXTENSIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline gboolean has_extension(const char *path, const char *extension)
{
    return extension_is_in(file_extension(path), EXTENSIONS(extension));
}

static inline file_type type_of_path(const char *path)
{
    return file_type_of(file_extension(path));
}

static inline gboolean file_is_video(file_type type)
{
    return type >= FILE_MP4;
}

static inline gboolean file_is_writable(file_type type)
{
    return type != FILE_OTHER && type != FILE_JPEG2000 && type != FILE_OTHER_PICTURE &&
           type != FILE_OTHER_VIDEO;
}

/* Whether a picture of this type takes a quality. */
static inline gboolean file_is_lossy(file_type type)
{
    return type == FILE_JPEG || type == FILE_WEBP;
}

#endif
