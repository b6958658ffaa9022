#include <errno.h>
#include <math.h>
#include <png.h>
#include <zlib.h>

#include "files/codecs.h"

enum {
    SAMPLED_ROWS = 48,
    IDAT_BYTES = 1 << 17,
};

typedef struct png_state {
    GError **error;
    char warning[128];
} png_state;

/* libpng says what is wrong with a header in a warning, and then only that it is invalid. */
static void on_warning(png_structp png, const char *message)
{
    png_state *state = png_get_error_ptr(png);
    g_strlcpy(state->warning, message, sizeof(state->warning));
}

static void on_read_error(png_structp png, const char *message)
{
    const png_state *state = png_get_error_ptr(png);
    set_failure(state->error, "corrupt PNG: %s",
                strstr(message, "Invalid IHDR") && *state->warning ? state->warning : message);
    png_longjmp(png, 1);
}

static void on_write_error(png_structp png, const char *message)
{
    const png_state *state = png_get_error_ptr(png);
    set_failure(state->error, "%s", ferror(png_get_io_ptr(png)) ? g_strerror(errno) : message);
    png_longjmp(png, 1);
}

static void read_bytes(png_structp png, png_bytep bytes, size_t count)
{
    FILE *file = png_get_io_ptr(png);
    if (fread(bytes, 1, count, file) != count)
        png_error(png, ferror(file) ? g_strerror(errno) : "the file is cut short");
}

/* Samples are taken as stored, with no gamma or background, as OpenCV takes them. */
static spate_format choose_format(png_structp png, png_infop info)
{
    const int type = png_get_color_type(png, info);
    const gboolean deep = png_get_bit_depth(png, info) == 16;
    const gboolean alpha = type & PNG_COLOR_MASK_ALPHA || png_get_valid(png, info, PNG_INFO_tRNS);
    png_set_expand(png);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    if (type == PNG_COLOR_TYPE_GRAY && !alpha)
        return deep ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8;

    png_set_gray_to_rgb(png);
    if (deep && !alpha)
        png_set_add_alpha(png, G_MAXUINT16, PNG_FILLER_AFTER);
    return deep ? SPATE_FORMAT_RGBA64 : alpha ? SPATE_FORMAT_RGBA : SPATE_FORMAT_RGB;
}

static void read_metadata(picture *self, png_structp png, png_infop info, int *orientation)
{
    png_bytep bytes = NULL;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(png, info, &size, &bytes))
        *orientation = exif_orientation(bytes, size);

    png_charp name = NULL;
    int compression = 0;
    if (png_get_iCCP(png, info, &name, &compression, &bytes, &size) &&
        png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR)
        self->profile = g_bytes_new(bytes, size);
}

static gboolean decode(picture *self, png_structp png, png_infop info, int *orientation,
                       GError **error)
{
    if (setjmp(png_jmpbuf(png)))
        return FALSE;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours has a better message */
    png_read_info(png, info);
    const guint32 height = png_get_image_height(png, info);
    if (!picture_init(self, choose_format(png, info), png_get_image_width(png, info), height,
                      error))
        return FALSE;

    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (guint32 y = 0; y < height; y++)
            png_read_row(png, picture_row(self, y), NULL);
    png_read_end(png, info);
    read_metadata(self, png, info, orientation);
    return TRUE;
}

gboolean read_png(picture *self, FILE *file, int *orientation, GError **error)
{
    png_state state = {error};
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, &state, on_read_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, file, read_bytes);
    const gboolean read =
        info ? decode(self, png, info, orientation, error) : FAIL(error, "out of memory");
    png_destroy_read_struct(&png, &info, NULL);
    return read;
}

/* The bits that Huffman codes would need for sampled rows, less the byte `back` before each.
 * Bytes inside a run are nearly free. */
static double filter_cost(const picture *self, ptrdiff_t back)
{
    const size_t pixel = picture_pixel_bytes(self), row_bytes = pixel * (size_t)self->image.width;
    guint counts[256] = {0};
    for (int y = 1; y < self->image.height; y += self->image.height / SAMPLED_ROWS + 1) {
        const guint8 *row = picture_row(self, (guint32)y);
        guint32 recent = 0;
        for (const guint8 *byte = row + pixel; byte < row + row_bytes; byte++) {
            const guint8 residual = (guint8)(*byte - (back ? byte[-back] : 0));
            counts[residual] += recent != residual * 0x01010101u;
            recent = recent << 8 | residual;
        }
    }
    double total = 0, weighted = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        total += counts[i];
        weighted += counts[i] ? counts[i] * log2(counts[i]) : 0;
    }
    return total ? total * log2(total) - weighted : 0;
}

/* One filter for the whole picture. libpng's own choice tries all five on every row, by a measure
 * that suits photographs but makes edge maps larger. */
static int choose_filter(const picture *self)
{
    const double none = filter_cost(self, 0);
    const double sub = filter_cost(self, (ptrdiff_t)picture_pixel_bytes(self));
    const double up = filter_cost(self, self->image.stride[0]);
    return sub <= MIN(none, up) ? PNG_FILTER_SUB : none <= up ? PNG_FILTER_NONE : PNG_FILTER_UP;
}

static gboolean encode(const picture *self, png_structp png, png_infop info)
{
    static const int types[] = {
        [1] = PNG_COLOR_TYPE_GRAY, [3] = PNG_COLOR_TYPE_RGB, [4] = PNG_COLOR_TYPE_RGBA};
    if (setjmp(png_jmpbuf(png)))
        return FALSE;
    png_set_IHDR(png, info, (guint32)self->image.width, (guint32)self->image.height,
                 8 * picture_sample_bytes(self), types[picture_channels(self)], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_benign_errors(png, TRUE); /* a profile that libpng dislikes is left out */
    if (self->profile)
        png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                     g_bytes_get_data(self->profile, NULL),
                     (png_uint_32)g_bytes_get_size(self->profile));
    png_set_filter(png, PNG_FILTER_TYPE_BASE, choose_filter(self));
    png_set_compression_level(png, Z_BEST_SPEED);
    png_set_compression_strategy(png, Z_RLE);
    png_set_compression_buffer_size(png, IDAT_BYTES);
    png_write_info(png, info);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    for (int y = 0; y < self->image.height; y++)
        png_write_row(png, picture_row(self, (guint32)y));
    png_write_end(png, NULL);
    return TRUE;
}

gboolean write_png(const picture *self, FILE *file, GError **error)
{
    png_state state = {error};
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, &state, on_write_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    const gboolean written = info ? encode(self, png, info) : FAIL(error, "out of memory");
    png_destroy_write_struct(&png, &info);
    return written;
}
