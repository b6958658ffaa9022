#include <errno.h>
#include <math.h>
#include <png.h>

#include "io/pictures/color/color.h"
#include "io/pictures/depth.h"
#include "io/pictures/formats/png_chunks.h"
#include "io/pictures/formats/png_rows.h"
#include "io/pictures/formats/png_text.h"

typedef struct png_state {
    GError **error;
    char warning[128];
} png_state;

/* Keeps the warning, because libpng's error for a bad header says only that it is invalid. */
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

/* Expands samples without colour conversion. The file's colour chunks become the profile. */
static pixel_layout expand(png_structp png, png_infop info)
{
    const int type = png_get_color_type(png, info);
    const pixel_layout layout = {
        .colors = type & PNG_COLOR_MASK_COLOR ? 3 : 1,
        .alpha = type & PNG_COLOR_MASK_ALPHA || png_get_valid(png, info, PNG_INFO_tRNS),
        .sample_bytes = png_get_bit_depth(png, info) == 16 ? 2 : 1,
    };
    png_set_expand(png);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    if (layout.alpha)
        png_set_gray_to_rgb(png);
    else if (layout.colors == 3 && layout.sample_bytes == 2)
        png_set_add_alpha(png, G_MAXUINT16, PNG_FILLER_AFTER);
    return layout;
}

static void read_metadata(metadata *self, png_structp png, png_infop info)
{
    png_bytep bytes = NULL;
    png_uint_32 size = 0, x = 0, y = 0;
    if (png_get_eXIf_1(png, info, &size, &bytes))
        self->exif = exif_parse(bytes, size);

    int unit = 0;
    png_get_pHYs(png, info, &x, &y, &unit);
    if (unit == PNG_RESOLUTION_METER)
        metadata_set_pixels_per_meter(self, x, y);
    else
        metadata_set_resolution(self, x, y, RESOLUTION_RATIO);
}

/* In the standard's order: cICP, then iCCP, then sRGB, then cHRM and gAMA. */
static gboolean read_color(picture *self, picture_input *input, png_structp png, png_infop info,
                           GError **error)
{
    const png_unknown_chunk *cicp = find_png_chunk(png, info, "cICP");
    if (cicp && cicp->size == 4) {
        g_clear_pointer(&self->profile, g_bytes_unref); /* from a text chunk */
        return color_set_code_points(self, input, cicp->data[0], cicp->data[1], error);
    }

    png_charp name = NULL;
    png_bytep bytes = NULL;
    png_uint_32 size = 0;
    if (png_get_iCCP(png, info, &name, &(int){0}, &bytes, &size)) {
        g_bytes_unref(self->profile);
        self->profile = g_bytes_new(bytes, size);
    }
    if (self->profile || png_get_valid(png, info, PNG_INFO_sRGB))
        return TRUE;

    chromaticities primaries = srgb_primaries;
    double xy[8], encoding = 1 / 2.2;
    if (png_get_cHRM(png, info, xy + 6, xy + 7, xy, xy + 1, xy + 2, xy + 3, xy + 4, xy + 5))
        primaries = (chromaticities){{(float)xy[0], (float)xy[1]},
                                     {(float)xy[2], (float)xy[3]},
                                     {(float)xy[4], (float)xy[5]},
                                     {(float)xy[6], (float)xy[7]}};
    png_get_gAMA(png, info, &encoding);
    /* Programs write a gamma of 2.2 to mean sRGB. */
    return color_set_space(self, &primaries, fabs(1 / encoding - 2.2) < 0.03 ? 0 : 1 / encoding,
                           error);
}

/* What follows a PNG's end is no part of any format, so it is only named. */
static void note_trailer(metadata *self, FILE *file)
{
    guint8 bytes[4096];
    for (size_t size = sizeof(bytes); size == sizeof(bytes);) {
        size = fread(bytes, 1, sizeof(bytes), file);
        if (!is_padding(bytes, size)) {
            attachments_add(&self->attachments, ATTACHED_TRAILER, NULL);
            return;
        }
    }
}

static gboolean decode(picture *self, picture_input *input, png_structp png, png_infop info,
                       GError **error)
{
    if (setjmp(png_jmpbuf(png)))
        return FALSE;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours has a better message */
    save_png_chunks(png);
    png_read_info(png, info);
    const guint32 height = png_get_image_height(png, info);
    if (!picture_init_for(self, expand(png, info), png_get_image_width(png, info), height, error))
        return FALSE;
    if (!self->was_opaque) /* or else it never shows */
        read_png_background(&self->metadata, png, info);

    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (guint32 y = 0; y < height; y++)
            png_read_row(png, picture_row(self, y), NULL);
    png_read_end(png, info);

    png_color_8p bits = NULL;
    if (png_get_sBIT(png, info, &bits))
        picture_declare_bits(self, self->was_grey ? bits->gray
                                                  : MAX(bits->red, MAX(bits->green, bits->blue)));
    read_metadata(&self->metadata, png, info);
    read_png_texts(self, png, info);
    read_png_chunks(self, png, info);
    note_trailer(&self->metadata, input->file);
    return read_color(self, input, png, info, error);
}

gboolean read_png(picture *self, picture_input *input, GError **error)
{
    png_state state = {error};
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, &state, on_read_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, input->file, read_bytes);
    const gboolean read =
        info ? decode(self, input, png, info, error) : FAIL(error, "out of memory");
    png_destroy_read_struct(&png, &info, NULL);
    return read;
}

static void set_resolution(png_structp png, png_infop info, resolution density)
{
    const gboolean ratio = density.unit == RESOLUTION_RATIO;
    const gboolean whole = density.x == round(density.x) && density.y == round(density.y);
    const double scale = !ratio  ? 1 / (resolution_inches(density.unit) * METERS_PER_INCH)
                         : whole ? 1
                                 : 1e6 / MAX(density.x, density.y);
    png_set_pHYs(png, info, (guint32)CLAMP(round(density.x * scale), 1, G_MAXINT32),
                 (guint32)CLAMP(round(density.y * scale), 1, G_MAXINT32),
                 ratio ? PNG_RESOLUTION_UNKNOWN : PNG_RESOLUTION_METER);
}

static void set_metadata(const picture *self, png_structp png, png_infop info, GBytes *exif_block)
{
    png_set_benign_errors(png, TRUE);
    if (self->profile) {
        png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                     g_bytes_get_data(self->profile, NULL),
                     (png_uint_32)g_bytes_get_size(self->profile));
        if (!png_get_valid(png, info, PNG_INFO_iCCP))
            picture_warn(self, "PNG cannot hold its ICC profile: %s",
                         ((const png_state *)png_get_error_ptr(png))->warning);
    }
    if (exif_block)
        png_set_eXIf_1(png, info, (png_uint_32)g_bytes_get_size(exif_block),
                       (png_bytep)g_bytes_get_data(exif_block, NULL));
    set_png_texts(self, png, info);
    if (self->metadata.resolution.unit)
        set_resolution(png, info, self->metadata.resolution);
}

static gboolean encode(const picture *self, const pixel_layout *layout, png_structp png,
                       png_infop info, GBytes *exif_block, png_rows *rows)
{
    if (setjmp(png_jmpbuf(png)))
        return FALSE;
    png_set_IHDR(png, info, (guint32)self->image.width, (guint32)self->image.height,
                 8 * layout->sample_bytes,
                 (layout->colors == 3 ? PNG_COLOR_MASK_COLOR : 0) |
                     (layout->alpha ? PNG_COLOR_MASK_ALPHA : 0),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    set_metadata(self, png, info, exif_block);
    png_write_info(png, info);
    write_png_chunks(self, png, info);
    png_rows_write(rows, png);
    return TRUE;
}

gboolean write_png(const picture *self, const picture_output *output, GError **error)
{
    g_autoptr(GBytes) exif_block = self->metadata.exif ? exif_serialize(self->metadata.exif) : NULL;
    g_autoptr(png_rows) rows = png_rows_new(self, output->layout);
    png_state state = {error};
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, &state, on_write_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, output->file);
    const gboolean written = info ? encode(self, &output->layout, png, info, exif_block, rows)
                                  : FAIL(error, "out of memory");
    png_destroy_write_struct(&png, &info);
    return written;
}
