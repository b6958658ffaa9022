#include <math.h>

#include "io/pictures/color/color.h"
#include "io/pictures/formats/tiff/file.h"
#include "io/pictures/metadata/georeferencing.h"
#include "io/pictures/metadata/photoshop.h"

enum {
    LARGEST_THUMBNAIL = 256,
    FIRST_PRIVATE_TAG = 33000, /* the few before it describe how samples are stored */
    PADDING_TAG = 0xea1c,
};

static gboolean is_nodata(guint16 tag)
{
    return tag == TIFF_GDAL_NODATA;
}

/* Returns -1 if there is no nodata value that a sample could have. */
static int read_nodata(ifd_reader *reader)
{
    g_autoptr(GArray) tags = ifd_read(reader, reader->first, is_nodata);
    const ifd_entry *text = ifd_find(tags, TIFF_GDAL_NODATA);
    if (!text)
        return -1;
    char *end = NULL;
    const double value = g_ascii_strtod(text->value, &end);
    return value >= 0 && value <= G_MAXUINT16 && value == floor(value) && end != text->value
               ? (int)value
               : -1;
}

static gboolean may_be_unread(guint16 tag)
{
    switch (tag) {
    case TIFFTAG_XPOSITION:
    case TIFFTAG_YPOSITION:
    case TIFFTAG_PAGENUMBER:
        return TRUE;
    case TIFFTAG_RICHTIFFIPTC:
    case TIFFTAG_PHOTOSHOP:
    case TIFFTAG_ICCPROFILE:
    case TIFFTAG_IMAGESOURCEDATA:
    case TIFFTAG_LERC_PARAMETERS:
    case TIFF_GDAL_NODATA:
    case EXIF_PHOTO_POINTER:
    case EXIF_GPS_POINTER:
    case EXIF_INTEROPERABILITY_POINTER:
    case PADDING_TAG:
        return FALSE;
    default:
        return tag >= FIRST_PRIVATE_TAG && !exif_is_descriptive(tag) &&
               !georeferencing_has_tag(tag);
    }
}

/* GDAL writes an item for each band merely to say that it stands for no colour. */
static gboolean is_empty_gdal_metadata(const ifd_entry *entry)
{
    return entry->tag == TIFFTAG_GDAL_METADATA &&
           !g_regex_match_simple("<Item (?![^>]*role=\"colorinterp\">Undefined<)", entry->value, 0,
                                 0);
}

/* Many programs give every file the first page number and a position of 0, which say nothing. */
static char *list_unread_tags(ifd_reader *reader)
{
    g_autoptr(GArray) tags = ifd_read(reader, reader->first, may_be_unread);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < tags->len; i++) {
        const ifd_entry *entry = &g_array_index(tags, ifd_entry, i);
        const guint16 tag = entry->tag;
        if (is_empty_gdal_metadata(entry))
            continue;
        if (tag >= FIRST_PRIVATE_TAG || ifd_get_integer(tags, tag) ||
            ifd_get_rational(tags, tag) > 0)
            g_string_append_printf(list, "%s%u", list->len ? ", " : "", tag);
    }
    return list->len ? g_strdup(list->str) : NULL;
}

/* Reads the tags that libtiff does not know, and returns the nodata value. */
static int read_private_tags(metadata *self, FILE *stream)
{
    ifd_reader reader;
    if (!ifd_reader_init(&reader, stream))
        return -1;
    self->exif = exif_read_tiff(&reader);
    self->georeferencing = ifd_read(&reader, reader.first, georeferencing_has_tag);
    if (self->georeferencing->len == 0)
        g_clear_pointer(&self->georeferencing, g_array_unref);
    const int nodata_value = read_nodata(&reader);
    self->unread_tags = list_unread_tags(&reader);
    return nodata_value;
}

/* Photoshop declares IPTC's bytes to be longs, which libtiff swaps in a big-endian file. */
static GBytes *copy_iptc(const guint8 *bytes, guint32 size)
{
    enum {
        RECORD_MARKER = 0x1c,
    };
    void *copy = g_memdup2(bytes, size);
    if (size >= 4 && bytes[0] != RECORD_MARKER && bytes[3] == RECORD_MARKER)
        TIFFSwabArrayOfLong(copy, size / 4);
    return g_bytes_new_take(copy, size);
}

static void read_tags(picture *self, TIFF *tiff)
{
    guint32 size = 0;
    void *bytes = NULL;
    if (TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &bytes))
        self->profile = g_bytes_new(bytes, size);
    if (TIFFGetField(tiff, TIFFTAG_XMLPACKET, &size, &bytes))
        self->metadata.xmp = xmp_new(bytes, size);
    if (TIFFGetField(tiff, TIFFTAG_RICHTIFFIPTC, &size, &bytes) && size)
        self->metadata.iptc = copy_iptc(bytes, size);

    float x = 0, y = 0;
    guint16 unit = 0;
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &y);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    metadata_set_resolution(&self->metadata, x, y, unit);
}

/* Without a profile, they are taken to go with sRGB's curve. */
static gboolean read_primaries(picture *self, TIFF *tiff, GError **error)
{
    const float *colors = NULL, *white = NULL;
    if (self->profile || !TIFFGetField(tiff, TIFFTAG_PRIMARYCHROMATICITIES, &colors) ||
        !TIFFGetField(tiff, TIFFTAG_WHITEPOINT, &white) || !(white[1] > 0))
        return TRUE;
    const chromaticities primaries = {{colors[0], colors[1]},
                                      {colors[2], colors[3]},
                                      {colors[4], colors[5]},
                                      {white[0], white[1]}};
    return color_set_space(self, &primaries, 0, error);
}

static void read_photoshop(picture *self, TIFF *tiff)
{
    guint32 size = 0;
    void *bytes = NULL;
    if (TIFFGetField(tiff, TIFFTAG_PHOTOSHOP, &size, &bytes) &&
        !photoshop_read(&self->metadata, bytes, size))
        picture_warn(self, PHOTOSHOP_DAMAGE);
    if (TIFFGetField(tiff, TIFFTAG_IMAGESOURCEDATA, &size, &bytes))
        blocks_add(&self->metadata.resources, "layers", TIED_TO_SAMPLES, NULL, 0);
}

/* Makes the picture transparent where the current directory's first band has this value. */
static gboolean read_mask(picture *self, tiff_file *file, guint transparent, GError **error)
{
    const guint32 width = (guint32)self->image.width, height = (guint32)self->image.height;
    const pixel_layout layout = {3, TRUE, picture_sample_bytes(self)};
    g_auto(picture) mask = {0};
    g_auto(picture) masked = {0};
    if (!tiff_read_indices(&mask, file, error))
        return FALSE;
    if (mask.image.width != self->image.width || mask.image.height != self->image.height)
        return FAIL(error, "the TIFF's mask is not the size of its picture");
    if (!picture_init_for(&masked, layout, width, height, error))
        return FALSE;
    for (guint32 y = 0; y < height; y++) {
        guint8 *row = picture_row(&masked, y);
        memmove(row, picture_pack_row(self, layout, y, row), width * picture_pixel_bytes(&masked));
        for (size_t x = 0; x < width; x++)
            if (sample_get(picture_row(&mask, y), x, picture_sample_bytes(&mask)) == transparent)
                sample_set(row, 4 * x + 3, layout.sample_bytes, 0);
    }
    picture_take_pixels(self, &masked);
    self->was_opaque = FALSE;
    return TRUE;
}

static guint32 subfile_type(TIFF *tiff)
{
    guint32 kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    return kind;
}

/* Some cameras and scanners do not mark a thumbnail as one. It is small, and has the picture's
 * shape. */
static gboolean is_thumbnail(const picture *self, TIFF *tiff)
{
    guint32 width = 0, height = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    const double scale = (double)width / self->image.width;
    return !(subfile_type(tiff) & FILETYPE_PAGE) && MAX(width, height) <= LARGEST_THUMBNAIL &&
           scale <= 0.25 && fabs(height - scale * self->image.height) <= 0.15 * height;
}

/* Reads any mask, refuses further pages, and skips overviews. */
static gboolean read_later_directories(picture *self, tiff_file *file, GError **error)
{
    for (gboolean masked = FALSE; TIFFReadDirectory(file->tiff);) {
        const guint32 kind = subfile_type(file->tiff);
        if (!(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) && !is_thumbnail(self, file->tiff))
            return FAIL(error, "it has several pages, and a result holds only one; tiffsplit puts "
                               "each in a file of its own");
        if (kind == FILETYPE_MASK && !masked) {
            *file->message = '\0';
            masked = TRUE;
            if (!read_mask(self, file, 0, error))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean decode(picture *self, picture_input *input, tiff_file *file, int nodata_value,
                       GError **error)
{
    TIFF *tiff = file->tiff;
    guint16 orientation = 0, photometric = 0, subfiles = 0;
    void *unused = NULL;
    if (subfile_type(tiff) & FILETYPE_REDUCEDIMAGE &&
        TIFFGetField(tiff, TIFFTAG_SUBIFD, &subfiles, &unused))
        return FAIL(error, "its first picture is only a preview, as in a camera's raw file, which "
                           "must be developed first");
    TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    /* Do not turn a GeoTIFF: its georeferencing refers to the rows as they are stored. */
    input->orientation = self->metadata.georeferencing ? ORIENTATION_TOPLEFT : orientation;
    read_tags(self, tiff);
    *file->message = '\0'; /* a bad tag that libtiff skipped does not affect the pixels */

    /* Mask a palette's nodata by index, since other entries may have the same colour. */
    const gboolean masks_index = photometric == PHOTOMETRIC_PALETTE && nodata_value >= 0;
    if (!tiff_read_pixels(self, file, nodata_value, error) ||
        (photometric == PHOTOMETRIC_RGB && !read_primaries(self, tiff, error)))
        return FALSE;
    read_photoshop(self, tiff);
    return (!masks_index || read_mask(self, file, (guint)nodata_value, error)) &&
           read_later_directories(self, file, error);
}

gboolean read_tiff(picture *self, picture_input *input, GError **error)
{
    const int nodata_value = read_private_tags(&self->metadata, input->file);
    tiff_file file = {0};
    if (!tiff_open(&file, input->file, "rm"))
        return tiff_fail_reading(&file, error);
    const gboolean read = decode(self, input, &file, nodata_value, error);
    TIFFCleanup(file.tiff);
    return read;
}
