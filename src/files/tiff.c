#include <errno.h>
#include <tiffio.h>

#include "files/codecs.h"

enum {
    MESSAGE_SIZE = 1024, /* what TIFFRGBAImageOK() writes into */
    MAX_SAMPLES = 16,
    STRIP_BYTES = 1 << 18,
};

typedef struct tiff_file {
    TIFF *tiff;
    char message[MESSAGE_SIZE]; /* libtiff's first error */
    int error_number;
} tiff_file;

/* How samples are stored. A strip is a block as wide as the picture. */
typedef struct layout {
    guint32 width, height, block_width, block_height;
    guint16 bits, samples, sample_format, photometric, planar;
    int colours;
    gboolean alpha, premultiplied;
} layout;

G_GNUC_PRINTF(4, 0)
static int on_error(TIFF *tiff, void *data, const char *module, const char *format,
                    va_list arguments)
{
    tiff_file *file = data;
    if (!*file->message) {
        file->error_number = errno;
        vsnprintf(file->message, sizeof(file->message), format, arguments);
    }
    return TRUE;
}

/* The JPEG codec only warns of lost pixels. Other warnings are about unknown tags and the like. */
G_GNUC_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *data, const char *module, const char *format,
                      va_list arguments)
{
    return g_strcmp0(module, "JPEGLib") == 0 ? on_error(tiff, data, module, format, arguments)
                                             : TRUE;
}

static gboolean open_tiff(tiff_file *file, FILE *stream, const char *mode)
{
    fflush(stream); /* puts the descriptor where the stream is */
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    file->tiff = TIFFFdOpenExt(fileno(stream), "TIFF", mode, options);
    TIFFOpenOptionsFree(options);
    return file->tiff != NULL;
}

static gboolean fail_reading(const tiff_file *file, GError **error)
{
    return FAIL(error, "cannot decode the TIFF: %s",
                *file->message ? file->message : "its data is cut short");
}

static layout read_layout(TIFF *tiff)
{
    layout stored = {.photometric = PHOTOMETRIC_MINISBLACK};
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &stored.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &stored.height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &stored.photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &stored.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &stored.samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &stored.sample_format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &stored.planar);
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &stored.block_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &stored.block_height);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &stored.block_height);
        stored.block_width = stored.width;
        stored.block_height = MIN(stored.block_height, stored.height);
    }

    guint16 extra_count = 0, *extras = NULL;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    stored.colours = stored.photometric == PHOTOMETRIC_RGB ? 3 : 1;
    const gboolean has_extra = stored.samples > stored.colours;
    /* OpenCV writes RGBA without saying what the fourth sample is. */
    stored.alpha = has_extra && (extra_count ? extras[0] != EXTRASAMPLE_UNSPECIFIED : TRUE);
    stored.premultiplied = stored.alpha && extra_count && extras[0] == EXTRASAMPLE_ASSOCALPHA;
    return stored;
}

/* Copies the samples from `first` on that a block holds, to the channels that they feed. */
static void scatter_block(const picture *self, const layout *stored, const guint8 *block,
                          guint32 left, guint32 top, int first)
{
    const int bytes = picture_sample_bytes(self), channels = picture_channels(self);
    const int step = stored->planar == PLANARCONFIG_SEPARATE ? 1 : stored->samples;
    const guint white = bytes == 1 ? G_MAXUINT8 : G_MAXUINT16;
    const size_t width = MIN(stored->block_width, stored->width - left);
    const size_t row_bytes = (size_t)stored->block_width * (size_t)step * (size_t)bytes;

    for (guint32 y = 0; y < MIN(stored->block_height, stored->height - top); y++) {
        guint8 *row = picture_row(self, top + y) + left * picture_pixel_bytes(self);
        for (int channel = 0; channel < channels; channel++) {
            const gboolean is_alpha = channel == 3;
            const int sample = (is_alpha ? stored->colours : channel % stored->colours) - first;
            const gboolean opaque = is_alpha && !stored->alpha;
            if (!opaque && (sample < 0 || sample >= step))
                continue;
            const guint invert =
                !is_alpha && stored->photometric == PHOTOMETRIC_MINISWHITE ? white : 0;
            for (size_t x = 0; x < width; x++)
                sample_set(row, x * (size_t)channels + (size_t)channel, bytes,
                           opaque ? white
                                  : invert ^ sample_get(block + y * row_bytes,
                                                        x * (size_t)step + (size_t)sample, bytes));
        }
    }
}

static void unpremultiply(const picture *self)
{
    const int bytes = picture_sample_bytes(self);
    const guint white = bytes == 1 ? G_MAXUINT8 : G_MAXUINT16;
    for (int y = 0; y < self->image.height; y++) {
        guint8 *row = picture_row(self, (guint32)y);
        for (size_t i = 0; i < 4 * (size_t)self->image.width; i += 4) {
            const guint alpha = sample_get(row, i + 3, bytes);
            for (size_t c = i; alpha && c < i + 3; c++)
                sample_set(row, c, bytes,
                           (MIN(sample_get(row, c, bytes), alpha) * white + alpha / 2) / alpha);
        }
    }
}

/* Grey and RGB at 8 and 16 bits, with every bit kept. */
static gboolean read_samples(picture *self, tiff_file *file, const layout *stored, GError **error)
{
    const gboolean deep = stored->bits == 16, grey = stored->colours == 1 && !stored->alpha;
    const spate_format format = grey            ? (deep ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8)
                                : deep          ? SPATE_FORMAT_RGBA64
                                : stored->alpha ? SPATE_FORMAT_RGBA
                                                : SPATE_FORMAT_RGB;
    if (!picture_init(self, format, stored->width, stored->height, error))
        return FALSE;

    TIFF *tiff = file->tiff;
    const gboolean tiled = TIFFIsTiled(tiff);
    const tmsize_t size = tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    g_autofree guint8 *block = g_try_malloc0((gsize)size);
    if (!block)
        return FAIL(error, "out of memory for a TIFF block");

    const int planes =
        stored->planar == PLANARCONFIG_SEPARATE ? stored->colours + stored->alpha : 1;
    for (guint16 plane = 0; plane < planes; plane++) {
        for (guint32 top = 0; top < stored->height; top += stored->block_height) {
            for (guint32 left = 0; left < stored->width; left += stored->block_width) {
                const tmsize_t read =
                    tiled ? TIFFReadTile(tiff, block, left, top, 0, plane)
                          : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block,
                                                 size);
                if (read < 0 || *file->message)
                    return fail_reading(file, error);
                scatter_block(self, stored, block, left, top, plane);
            }
        }
    }
    return TRUE;
}

/* Palettes, YCbCr, CMYK and fewer than 8 bits, which libtiff converts. */
static gboolean read_converted(picture *self, tiff_file *file, const layout *stored,
                               int orientation, GError **error)
{
    if (!TIFFRGBAImageOK(file->tiff, file->message))
        return fail_reading(file, error);
    if (!picture_init(self, SPATE_FORMAT_RGBA, stored->width, stored->height, error))
        return FALSE;
    /* Asking for the file's own orientation leaves the rows as they are stored. */
    if (!TIFFReadRGBAImageOriented(file->tiff, stored->width, stored->height, self->image.data[0],
                                   orientation, TRUE) ||
        *file->message)
        return fail_reading(file, error);
    picture_collapse_grey(self);
    return TRUE;
}

static gboolean has_another_page(TIFF *tiff)
{
    while (TIFFReadDirectory(tiff)) {
        guint32 kind = 0;
        TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
        if (!(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)))
            return TRUE;
    }
    return FALSE;
}

static gboolean decode(picture *self, tiff_file *file, int *orientation, GError **error)
{
    const layout stored = read_layout(file->tiff);
    if (!check_picture_size(stored.width, stored.height, error) ||
        !check_picture_size(stored.block_width, stored.block_height, error))
        return FALSE;
    if (stored.bits > 16 ||
        (stored.sample_format != SAMPLEFORMAT_UINT && stored.sample_format != SAMPLEFORMAT_VOID))
        return FAIL(error, "the TIFF has %u-bit %s samples, not unsigned ones of up to 16 bits",
                    stored.bits,
                    stored.sample_format == SAMPLEFORMAT_IEEEFP ? "floating-point"
                    : stored.sample_format == SAMPLEFORMAT_INT  ? "signed"
                                                                : "integer");
    if (stored.samples < stored.colours || stored.samples > MAX_SAMPLES)
        return FAIL(error, "the TIFF has %u samples a pixel, not %d to %d", stored.samples,
                    stored.colours, MAX_SAMPLES);

    guint16 tag = ORIENTATION_TOPLEFT;
    TIFFGetField(file->tiff, TIFFTAG_ORIENTATION, &tag);
    *orientation = tag;
    *file->message = '\0'; /* a bad tag that libtiff got past does not spoil the pixels */

    const gboolean direct =
        (stored.bits == 8 || stored.bits == 16) && stored.photometric <= PHOTOMETRIC_RGB;
    if (!(direct ? read_samples(self, file, &stored, error)
                 : read_converted(self, file, &stored, tag, error)))
        return FALSE;
    if (picture_channels(self) == 4 && (stored.premultiplied || !direct))
        unpremultiply(self);

    guint32 size = 0;
    void *profile = NULL;
    if ((stored.colours == 3 || stored.photometric == PHOTOMETRIC_YCBCR) &&
        TIFFGetField(file->tiff, TIFFTAG_ICCPROFILE, &size, &profile))
        self->profile = g_bytes_new(profile, size);
    if (has_another_page(file->tiff))
        self->warning = "only the first of its pages was read";
    else if (direct && stored.samples > stored.colours + 1)
        self->warning = "its extra bands were not read";
    return TRUE;
}

gboolean read_tiff(picture *self, FILE *stream, int *orientation, GError **error)
{
    tiff_file file = {0};
    if (!open_tiff(&file, stream, "rm"))
        return fail_reading(&file, error);
    const gboolean read = decode(self, &file, orientation, error);
    TIFFCleanup(file.tiff);
    return read;
}

static gboolean encode(const picture *self, TIFF *tiff)
{
    const int channels = picture_channels(self);
    const size_t row_bytes = picture_pixel_bytes(self) * (size_t)self->image.width;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, self->image.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, self->image.height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * picture_sample_bytes(self));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 channels == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (guint32)(STRIP_BYTES / row_bytes + 1));
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 1);
    TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    if (channels == 4)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(guint16){EXTRASAMPLE_UNASSALPHA});
    if (self->profile)
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (guint32)g_bytes_get_size(self->profile),
                     g_bytes_get_data(self->profile, NULL));

    g_autofree guint8 *row = g_malloc(row_bytes); /* the predictor works in place */
    for (guint32 y = 0; y < (guint32)self->image.height; y++) {
        memcpy(row, picture_row(self, y), row_bytes);
        if (TIFFWriteScanline(tiff, row, y, 0) < 0)
            return FALSE;
    }
    return TIFFFlush(tiff);
}

gboolean write_tiff(const picture *self, FILE *stream, GError **error)
{
    tiff_file file = {0};
    errno = 0;
    const gboolean written = open_tiff(&file, stream, "w") && encode(self, file.tiff);
    if (file.tiff)
        TIFFCleanup(file.tiff);
    if (written && !*file.message)
        return TRUE;
    return FAIL(error, "%s", file.error_number ? g_strerror(file.error_number) : file.message);
}
