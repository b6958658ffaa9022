/* A TIFF's samples, in strips or tiles, at any depth up to 16 bits. */
#include "io/pictures/color/color.h"
#include "io/pictures/depth.h"
#include "io/pictures/formats/tiff/file.h"

enum {
    MAX_SAMPLES = 16,
    INKS = 4,
};

/* How samples are stored. A strip is a block as wide as the picture. */
typedef struct layout {
    guint32 width, height, block_width, block_height;
    guint16 bits, samples, sample_format, photometric, planar;
    int colors;
    gboolean alpha, premultiplied;
    gboolean raw; /* samples are not to be scaled */
    int sparse;   /* the value of a block that GDAL left out */
} layout;

static gboolean read_layout(layout *stored, TIFF *tiff, GError **error)
{
    *stored = (layout){.photometric = PHOTOMETRIC_MINISBLACK};
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &stored->width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &stored->height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &stored->photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &stored->bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &stored->samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &stored->sample_format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &stored->planar);
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &stored->block_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &stored->block_height);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &stored->block_height);
        stored->block_width = stored->width;
        stored->block_height = MIN(stored->block_height, stored->height);
    }

    guint16 extra_count = 0, *extras = NULL;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    /* GDAL stores three 16-bit bands as grey with two extra samples. */
    const gboolean three_bands = stored->photometric == PHOTOMETRIC_MINISBLACK &&
                                 stored->samples == 3 && !(extra_count && extras[0]);
    stored->colors = stored->photometric == PHOTOMETRIC_RGB || three_bands ? 3
                     : stored->photometric == PHOTOMETRIC_SEPARATED && stored->samples == INKS
                         ? INKS
                         : 1;
    const gboolean has_extra = stored->samples > stored->colors;
    /* OpenCV writes RGBA without saying what the fourth sample is. */
    stored->alpha = has_extra && (extra_count ? extras[0] != EXTRASAMPLE_UNSPECIFIED : TRUE);
    stored->premultiplied = stored->alpha && extra_count && extras[0] == EXTRASAMPLE_ASSOCALPHA;

    const guint16 format = stored->sample_format;
    if (stored->bits > 16 || (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID))
        return FAIL(error,
                    "the TIFF has %u-bit %s samples, not unsigned ones of up to 16 bits; a raster "
                    "of numbers goes through a pipeline, such as gst-launch-1.0 spaterastersrc "
                    "location=IN ! spateblur ! spaterastersink location=OUT",
                    stored->bits,
                    format == SAMPLEFORMAT_IEEEFP ? "floating-point"
                    : format == SAMPLEFORMAT_INT  ? "signed"
                                                  : "integer");
    if (stored->samples < stored->colors || stored->samples > MAX_SAMPLES)
        return FAIL(error, "the TIFF has %u samples a pixel, not %d to %d", stored->samples,
                    stored->colors, MAX_SAMPLES);
    return check_picture_size(stored->width, stored->height, error) &&
           check_picture_size(stored->block_width, stored->block_height, error);
}

static guint stored_white(const layout *stored)
{
    return (1u << stored->bits) - 1;
}

static guint scale_sample(const picture *self, const layout *stored, guint value)
{
    return stored->raw ? value : sample_rescale(value, stored_white(stored), picture_white(self));
}

/* Depths other than 8 and 16 are packed from the top bit, whatever the byte order. */
static void unpack_row(const picture *self, const layout *stored, guint8 *samples,
                       const guint8 *packed, size_t count)
{
    guint32 held = 0;
    int held_bits = 0;
    for (size_t i = 0; i < count; i++) {
        for (; held_bits < stored->bits; held_bits += 8)
            held = held << 8 | *packed++;
        held_bits -= stored->bits;
        sample_set(samples, i, picture_sample_bytes(self),
                   scale_sample(self, stored, held >> held_bits & stored_white(stored)));
    }
}

/* Copies a row's samples to their channels. The block has `step` samples a pixel, starting with
 * sample number `first`. */
static void scatter_row(const picture *self, const layout *stored, guint8 *row,
                        const guint8 *samples, size_t width, int first, int step)
{
    const int bytes = picture_sample_bytes(self), channels = picture_channels(self);
    const guint white = picture_white(self);
    for (int channel = 0; channel < channels; channel++) {
        const gboolean is_alpha = channel == 3 && stored->colors != INKS;
        const int sample = (is_alpha ? stored->colors : channel % stored->colors) - first;
        const gboolean opaque = is_alpha && !stored->alpha;
        if (!opaque && (sample < 0 || sample >= step))
            continue;
        const guint invert = !is_alpha && stored->photometric == PHOTOMETRIC_MINISWHITE ? white : 0;
        for (size_t x = 0; x < width; x++)
            sample_set(row, x * (size_t)channels + (size_t)channel, bytes,
                       opaque ? white
                              : invert ^
                                    sample_get(samples, x * (size_t)step + (size_t)sample, bytes));
    }
}

static gboolean read_block(const picture *self, tiff_file *file, const layout *stored,
                           guint8 *block, guint8 *spare, guint32 left, guint32 top, guint16 plane)
{
    TIFF *tiff = file->tiff;
    const gboolean tiled = TIFFIsTiled(tiff);
    const guint32 index =
        tiled ? TIFFComputeTile(tiff, left, top, 0, plane) : TIFFComputeStrip(tiff, top, plane);
    int missing = FALSE;
    const gboolean sparse = TIFFGetStrileOffsetWithErr(tiff, index, &missing) == 0 && !missing &&
                            TIFFGetStrileByteCount(tiff, index) == 0 && stored->sparse >= 0;
    if (!sparse && (tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, block, -1) < 0)
        return FALSE;

    const int step = stored->planar == PLANARCONFIG_SEPARATE ? 1 : stored->samples;
    const size_t width = MIN(stored->block_width, stored->width - left);
    const size_t row_bytes = ((size_t)stored->block_width * (size_t)step * stored->bits + 7) / 8;
    for (size_t i = 0; sparse && i < width * (size_t)step; i++)
        sample_set(spare, i, picture_sample_bytes(self),
                   scale_sample(self, stored, (guint)stored->sparse));
    for (guint32 y = 0; y < MIN(stored->block_height, stored->height - top); y++) {
        const gboolean packed = !sparse && stored->bits % 8;
        if (packed)
            unpack_row(self, stored, spare, block + y * row_bytes, width * (size_t)step);
        scatter_row(self, stored, picture_row(self, top + y) + left * picture_pixel_bytes(self),
                    sparse || packed ? spare : block + y * row_bytes, width, plane, step);
    }
    return !*file->message;
}

/* Reads grey, RGB and CMYK, keeping every bit. */
static gboolean read_samples(picture *self, tiff_file *file, const layout *stored, GError **error)
{
    const pixel_layout pixel = {MIN(stored->colors, 3), stored->alpha || stored->colors == INKS,
                                stored->bits > 8 ? 2 : 1};
    if (!picture_init_for(self, pixel, stored->width, stored->height, error))
        return FALSE;
    TIFF *tiff = file->tiff;
    g_autofree guint8 *block =
        g_try_malloc0((gsize)(TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff)));
    g_autofree guint8 *spare =
        g_try_malloc_n(stored->block_width, sizeof(guint16) * stored->samples);
    if (!block || !spare)
        return FAIL(error, "out of memory for a TIFF block");

    const int planes = stored->planar == PLANARCONFIG_SEPARATE ? stored->colors + stored->alpha : 1;
    for (guint16 plane = 0; plane < planes; plane++)
        for (guint32 top = 0; top < stored->height; top += stored->block_height)
            for (guint32 left = 0; left < stored->width; left += stored->block_width)
                if (!read_block(self, file, stored, block, spare, left, top, plane))
                    return tiff_fail_reading(file, error);
    return TRUE;
}

/* Reads palettes, YCbCr and Lab, which libtiff converts. */
static gboolean read_converted(picture *self, tiff_file *file, const layout *stored, GError **error)
{
    if (!TIFFRGBAImageOK(file->tiff, file->message))
        return tiff_fail_reading(file, error);
    if (!picture_init(self, SPATE_FORMAT_RGBA, stored->width, stored->height, error))
        return FALSE;
    /* Asking for the file's own orientation leaves the rows as they are stored. */
    guint16 orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(file->tiff, TIFFTAG_ORIENTATION, &orientation);
    if (!TIFFReadRGBAImageOriented(file->tiff, stored->width, stored->height, self->image.data[0],
                                   orientation, TRUE) ||
        *file->message)
        return tiff_fail_reading(file, error);
    self->was_opaque = picture_is_opaque(self);
    if (!self->was_opaque)
        picture_unpremultiply(self);
    picture_collapse_grey(self);
    return TRUE;
}

/* A camera may say with MaxSampleValue that it fills only some of the 16 bits. */
static void read_depth(picture *self, TIFF *tiff, const layout *stored)
{
    guint16 most = 0;
    if (stored->bits > 8 && stored->bits < 16)
        self->bits = stored->bits;
    else if (TIFFGetField(tiff, TIFFTAG_MAXSAMPLEVALUE, &most) && most > G_MAXUINT8 &&
             (most & (most + 1)) == 0)
        picture_declare_bits(self, (int)g_bit_storage(most));
}

gboolean tiff_read_pixels(picture *self, tiff_file *file, int nodata_value, GError **error)
{
    layout stored;
    if (!read_layout(&stored, file->tiff, error))
        return FALSE;
    const gboolean has_nodata = nodata_value >= 0 && (guint)nodata_value <= stored_white(&stored);
    stored.sparse = has_nodata ? nodata_value : self->metadata.georeferencing ? 0 : -1;
    const gboolean direct = stored.photometric <= PHOTOMETRIC_RGB || stored.colors == INKS;
    if (!(direct ? read_samples : read_converted)(self, file, &stored, error))
        return FALSE;

    if (has_nodata && stored.photometric != PHOTOMETRIC_PALETTE) {
        const guint value = scale_sample(self, &stored, (guint)nodata_value);
        const gboolean inverted = stored.photometric == PHOTOMETRIC_MINISWHITE;
        self->nodata = (nodata){NULL, TRUE, inverted ? picture_white(self) - value : value};
    }
    if (!direct)
        return TRUE;
    if (stored.samples > stored.colors + stored.alpha) {
        picture_warn(self, "its extra bands were not read");
        self->unread = "extra bands";
        self->holds_unread = FILE_TIFF;
    }
    if (stored.premultiplied)
        picture_unpremultiply(self);
    read_depth(self, file->tiff, &stored);
    return stored.colors != INKS || color_convert_inks(self, error);
}

gboolean tiff_read_indices(picture *self, tiff_file *file, GError **error)
{
    layout stored;
    if (!read_layout(&stored, file->tiff, error))
        return FALSE;
    stored.colors = 1;
    stored.alpha = FALSE;
    stored.raw = TRUE;
    return read_samples(self, file, &stored, error);
}
