#include <errno.h>

#include "io/pictures/color/color.h"
#include "io/pictures/color/highlights.h"
#include "io/pictures/color/video.h"
#include "io/pictures/formats/jp2_boxes.h"
#include "io/pictures/module.h"
#include "io/pictures/nodata.h"

enum {
    HEAD_BYTES = 64,
};

/* An MP4 starts with the same box as a HEIF, but lists other brands. */
static gboolean is_heif(const char *head)
{
    static const char brands[][5] = {"mif1", "mif2", "msf1", "heic", "heix", "avif", "avis"};
    const size_t size = (guint8)head[3];
    for (size_t at = 8; memcmp(head + 4, "ftyp", 4) == 0 && at < MIN(size, HEAD_BYTES); at += 4)
        for (size_t i = 0; i < G_N_ELEMENTS(brands); i++)
            if (memcmp(head + at, brands[i], 4) == 0)
                return TRUE;
    return FALSE;
}

static gboolean is_pnm(const char *head)
{
    return head[0] == 'P' && head[1] >= '1' && head[1] <= '7' && g_ascii_isspace(head[2]);
}

static const char *module_for(const char *head)
{
    if (is_heif(head))
        return "heif";
    if (is_webp(head))
        return "webp";
    if (is_jp2(head) || is_codestream(head))
        return "jpeg2000";
    if (memcmp(head, "GIF8", 4) == 0)
        return "gif";
    if (memcmp(head, "\x76\x2f\x31\x01", 4) == 0)
        return "exr";
    return memcmp(head, "BM", 2) == 0 || is_pnm(head) ? "libav" : NULL;
}

static gboolean decode(picture *self, picture_input *input, GError **error)
{
    char head[HEAD_BYTES] = {0};
    const size_t length = fread(head, 1, sizeof(head), input->file);
    if (ferror(input->file))
        return FAIL(error, "%s", g_strerror(errno));
    if (length == 0)
        return FAIL(error, "the file is empty");
    rewind(input->file);

    if (memcmp(head, "\x89PNG", 4) == 0)
        return read_png(self, input, error);
    if (memcmp(head, "\xff\xd8\xff", 3) == 0)
        return read_jpeg(self, input, error);
    if (memcmp(head, "II", 2) == 0 || memcmp(head, "MM\0", 3) == 0)
        return read_tiff(self, input, error);
    const char *name = module_for(head);
    if (!name)
        return FAIL(error, "it does not start with the signature of a PNG, JPEG, TIFF, HEIC, AVIF, "
                           "WebP, JPEG 2000, GIF, BMP, PNM or OpenEXR file");
    const picture_module *module = picture_module_load(name, error);
    return module && module->read(self, input, error);
}

/* Takes the orientation and the resolution from the EXIF, if the format itself gave none. */
static void consult_exif(metadata *self, picture_input *input)
{
    const ifd *tags = self->exif->main;
    if (!input->orientation)
        input->orientation = (guint16)ifd_get_integer(tags, EXIF_ORIENTATION);
    const int unit = (guint16)ifd_get_integer(tags, EXIF_RESOLUTION_UNIT);
    const gboolean is_square_ratio =
        self->resolution.unit == RESOLUTION_RATIO && self->resolution.x == self->resolution.y;
    if (!self->resolution.unit || is_square_ratio)
        metadata_set_resolution(self, ifd_get_rational(tags, EXIF_X_RESOLUTION),
                                ifd_get_rational(tags, EXIF_Y_RESOLUTION),
                                unit ? unit : RESOLUTION_INCH);
}

static void check_xmp(picture *self)
{
    char **xmp = &self->metadata.xmp;
    if (xmp_is_whole(*xmp)) {
        xmp_remove_stale(xmp);
        if (xmp_has_depth_map(*xmp))
            attachments_add(&self->metadata.attachments, ATTACHED_FIXED_MAP, g_bytes_new(NULL, 0));
    } else {
        picture_warn(self, "its XMP is damaged or cut short, and is left out");
        g_clear_pointer(xmp, g_free);
    }
}

static gboolean finish(picture *self, picture_input *input, GError **error)
{
    if (self->metadata.xmp)
        check_xmp(self);
    if (!input->how.keeps_attachments || !attachments_remain(&self->metadata.attachments))
        metadata_detach(&self->metadata);
    if (self->metadata.exif)
        consult_exif(&self->metadata, input);
    if (!turn_upright(self, input->orientation, error))
        return FALSE;
    if (input->orientation >= 1 && input->orientation <= 8)
        metadata_set_upright(&self->metadata, input->orientation);
    metadata_set_size(&self->metadata, self->image.width, self->image.height);

    if (profile_colors(self->profile) == 3 && picture_channels(self) > 1)
        self->was_grey = FALSE;
    if (profile_colors(self->profile) != (self->was_grey ? 1 : 3))
        g_clear_pointer(&self->profile, g_bytes_unref);
    if (file_is_animated(input->file))
        picture_warn(self, "it is animated, and only its first frame was read");
    return (!input->hdr_transfer || color_convert_hdr(self, input->hdr_transfer, error)) &&
           nodata_find(self, error);
}

gboolean picture_read_with(picture *self, const char *path, picture_reading how, GError **error)
{
    picture_input input = {path, fopen(path, "rbe"), how};
    if (!input.file)
        return FAIL(error, "%s", g_strerror(errno));
    const gboolean read = decode(self, &input, error) && finish(self, &input, error);
    fclose(input.file);
    return read;
}

gboolean picture_read_unmapped(picture *self, const char *path, GError **error)
{
    return picture_read_with(self, path, (picture_reading){0}, error);
}

gboolean picture_read(picture *self, const char *path, GError **error)
{
    if (!picture_read_unmapped(self, path, error))
        return FALSE;
    highlights_tone_map(self, highlights_peak(self));
    return TRUE;
}
