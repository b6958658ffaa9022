#include <errno.h>

#include "files/codecs.h"

gboolean check_picture_size(guint32 width, guint32 height, GError **error)
{
    if (width == 0 || height == 0)
        return FAIL(error, "%ux%u has no pixels", width, height);
    if (width > SPATE_MAX_SIDE || height > SPATE_MAX_SIDE ||
        (guint64)width * height > SPATE_MAX_PIXELS)
        return FAIL(error, "%ux%u is past the limit of %d pixels and %d a side", width, height,
                    SPATE_MAX_PIXELS, SPATE_MAX_SIDE);
    return TRUE;
}

gboolean picture_init(picture *self, spate_format format, guint32 width, guint32 height,
                      GError **error)
{
    if (!check_picture_size(width, height, error))
        return FALSE;
    self->image = (spate_image){.format = format, .width = (int)width, .height = (int)height};
    /* A multiple of four, as GStreamer lays frames out. */
    const size_t stride = (width * picture_pixel_bytes(self) + 3) / 4 * 4;
    self->image.stride[0] = (ptrdiff_t)stride;
    self->image.data[0] = g_try_malloc(stride * height);
    return self->image.data[0] || FAIL(error, "out of memory for %ux%u pixels", width, height);
}

void picture_clear(picture *self)
{
    g_clear_pointer(&self->image.data[0], g_free);
    g_clear_pointer(&self->profile, g_bytes_unref);
}

static gboolean decode(picture *self, FILE *file, int *orientation, GError **error)
{
    char magic[4] = {0};
    const size_t length = fread(magic, 1, sizeof(magic), file);
    if (ferror(file))
        return FAIL(error, "%s", g_strerror(errno));
    if (length == 0)
        return FAIL(error, "the file is empty");
    rewind(file);

    if (memcmp(magic, "\x89PNG", 4) == 0)
        return read_png(self, file, orientation, error);
    if (memcmp(magic, "\xff\xd8\xff", 3) == 0)
        return read_jpeg(self, file, orientation, error);
    if (memcmp(magic, "II", 2) == 0 || memcmp(magic, "MM\0", 3) == 0)
        return read_tiff(self, file, orientation, error);
    return FAIL(error, "it does not start with the signature of a PNG, JPEG or TIFF file");
}

gboolean picture_read(picture *self, const char *path, GError **error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL(error, "%s", g_strerror(errno));
    int orientation = 1;
    const gboolean decoded = decode(self, file, &orientation, error);
    fclose(file);
    return decoded && turn_upright(self, orientation, error);
}

void picture_inherit(picture *result, picture *source)
{
    if (picture_channels(result) > 1)
        result->profile = g_steal_pointer(&source->profile);
}

gboolean picture_write(const picture *self, const char *path, file_type type,
                       const picture_options *options, GError **error)
{
    FILE *file = fopen(path, "w+be");
    gboolean written = file || FAIL(error, "%s", g_strerror(errno));
    if (file) {
        written = type == FILE_PNG ? write_png(self, file, error)
                  : type == FILE_JPEG
                      ? write_jpeg(self, file, options ? options->quality : 0, error)
                  : type == FILE_TIFF ? write_tiff(self, file, error)
                                      : FAIL(error, "it is not a PNG, JPEG or TIFF");
        if (fclose(file) != 0 && written)
            written = FAIL(error, "%s", g_strerror(errno));
    }
    if (!written)
        g_prefix_error(error, "cannot write the result: ");
    return written;
}

static gboolean is_opaque_grey(const picture *self)
{
    const int bytes = picture_sample_bytes(self);
    const size_t channels = (size_t)picture_channels(self);
    const guint opaque = bytes == 1 ? G_MAXUINT8 : G_MAXUINT16;
    for (int y = 0; y < self->image.height; y++) {
        const guint8 *row = picture_row(self, (guint32)y);
        for (size_t i = 0; i < (size_t)self->image.width * channels; i += channels) {
            const guint red = sample_get(row, i, bytes);
            if (red != sample_get(row, i + 1, bytes) || red != sample_get(row, i + 2, bytes) ||
                (channels == 4 && sample_get(row, i + 3, bytes) != opaque))
                return FALSE;
        }
    }
    return TRUE;
}

void picture_collapse_grey(picture *self)
{
    const int bytes = picture_sample_bytes(self);
    const size_t channels = (size_t)picture_channels(self);
    if (channels == 1 || !is_opaque_grey(self))
        return;
    for (int y = 0; y < self->image.height; y++) {
        guint8 *row = picture_row(self, (guint32)y);
        for (size_t x = 0; x < (size_t)self->image.width; x++)
            sample_set(row, x, bytes, sample_get(row, x * channels, bytes));
    }
    self->image.format = bytes == 1 ? SPATE_FORMAT_GRAY8 : SPATE_FORMAT_GRAY16;
    g_clear_pointer(&self->profile, g_bytes_unref);
}
