#include <errno.h>

#include "io/pictures/formats/tiff/file.h"
#include "io/pictures/metadata/photoshop.h"

enum {
    STRIP_BYTES = 1 << 18,
};

/* Sets a tag, first registering it with libtiff if need be. */
static void set_entry(TIFF *tiff, const ifd_entry *entry)
{
    const gboolean text = entry->type == IFD_ASCII;
    if (!TIFFFindField(tiff, entry->tag, TIFF_ANY)) {
        const short count = text ? TIFF_VARIABLE : TIFF_VARIABLE2;
        const TIFFFieldInfo unknown = {entry->tag,   count, count, (TIFFDataType)entry->type,
                                       FIELD_CUSTOM, TRUE,  !text, "Copied"};
        /* Skip types that TIFF lacks, and rationals, which libtiff wants converted. */
        if (entry->type > TIFF_DOUBLE || entry->type == TIFF_RATIONAL ||
            entry->type == TIFF_SRATIONAL || TIFFMergeFieldInfo(tiff, &unknown, 1) != 0)
            return;
    }
    const TIFFField *field = TIFFFindField(tiff, entry->tag, TIFF_ANY);
    if (TIFFFieldPassCount(field) && TIFFFieldDataType(field) == entry->type)
        TIFFSetField(tiff, entry->tag, entry->count, entry->value);
    else if (!TIFFFieldPassCount(field) && TIFFFieldDataType(field) == TIFF_ASCII)
        TIFFSetField(tiff, entry->tag, entry->value);
}

static void set_bytes(TIFF *tiff, guint32 tag, GBytes *bytes)
{
    if (bytes)
        TIFFSetField(tiff, tag, (guint32)g_bytes_get_size(bytes), g_bytes_get_data(bytes, NULL));
}

static void set_exif(TIFF *tiff, const ifd *tags)
{
    for (guint i = 0; i < tags->len; i++) {
        const ifd_entry *entry = &g_array_index(tags, ifd_entry, i);
        if (entry->tag == EXIF_PHOTO_POINTER || entry->tag == EXIF_GPS_POINTER)
            TIFFSetField(tiff, entry->tag, ifd_get_integer(tags, entry->tag));
        else if (entry->tag == EXIF_ORIENTATION)
            TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
        else if (exif_is_descriptive(entry->tag))
            set_entry(tiff, entry);
    }
}

static void set_metadata(TIFF *tiff, const picture *self)
{
    const metadata *kept = &self->metadata;
    set_bytes(tiff, TIFFTAG_ICCPROFILE, self->profile);
    set_bytes(tiff, TIFFTAG_RICHTIFFIPTC, kept->iptc);
    g_autoptr(GBytes) resources = photoshop_serialize(NULL, kept->resources);
    set_bytes(tiff, TIFFTAG_PHOTOSHOP, resources);
    if (kept->exif)
        set_exif(tiff, kept->exif->main);
    if (kept->xmp)
        TIFFSetField(tiff, TIFFTAG_XMLPACKET, (guint32)strlen(kept->xmp), kept->xmp);
    if (kept->resolution.unit) {
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, kept->resolution.x);
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, kept->resolution.y);
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, kept->resolution.unit);
    }
    for (guint i = 0; kept->georeferencing && i < kept->georeferencing->len; i++)
        set_entry(tiff, &g_array_index(kept->georeferencing, ifd_entry, i));
    if (self->nodata.has_value) {
        g_autofree char *text = g_strdup_printf("%u", self->nodata.value);
        set_entry(tiff, &(ifd_entry){TIFF_GDAL_NODATA, IFD_ASCII, (guint32)strlen(text) + 1,
                                     .value = text});
    }
}

static gboolean encode(const picture *self, pixel_layout layout, TIFF *tiff)
{
    const int samples = layout.colors + layout.alpha;
    const size_t row_bytes = (size_t)(samples * layout.sample_bytes) * (size_t)self->image.width;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, self->image.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, self->image.height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * layout.sample_bytes);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, samples);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 layout.colors == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (guint32)(STRIP_BYTES / row_bytes + 1));
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 1);
    TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    if (layout.alpha)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(guint16){EXTRASAMPLE_UNASSALPHA});
    set_metadata(tiff, self);

    g_autofree guint8 *row = g_malloc_n((size_t)self->image.width, 8);
    for (guint32 y = 0; y < (guint32)self->image.height; y++) {
        /* The predictor works in place. */
        memmove(row, picture_pack_row(self, layout, y, row), row_bytes);
        if (TIFFWriteScanline(tiff, row, y, 0) < 0)
            return FALSE;
    }
    return TIFFFlush(tiff);
}

/* Writes the EXIF, which is itself a TIFF without pixels, at the start, so that its offsets stay
 * valid. libtiff then replaces its header and appends the rest. */
static gboolean start_with_exif(exif *tags, FILE *stream)
{
    if (!tags || (!tags->photo->len && !tags->gps->len && !tags->interoperability->len))
        return TRUE;
    g_autoptr(GBytes) block = exif_serialize(tags);
    return fwrite(g_bytes_get_data(block, NULL), g_bytes_get_size(block), 1, stream) == 1 &&
           fflush(stream) == 0;
}

gboolean write_tiff(const picture *self, const picture_output *output, GError **error)
{
    exif *tags = self->metadata.exif;
    if (!start_with_exif(tags, output->file))
        return FAIL(error, "%s", g_strerror(errno));
    const gboolean big_endian = ftello(output->file) > 0 && tags && tags->big_endian;
    tiff_file file = {0};
    errno = 0;
    const gboolean written = tiff_open(&file, output->file, big_endian ? "wb" : "wl") &&
                             encode(self, output->layout, file.tiff);
    if (file.tiff)
        TIFFCleanup(file.tiff);
    if (written && !*file.message)
        return TRUE;
    return FAIL(error, "%s", file.error_number ? g_strerror(file.error_number) : file.message);
}
