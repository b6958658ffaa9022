#include "io/pictures/formats/jpeg_markers.h"

#include <math.h>
#include <stdlib.h>

#include "io/pictures/formats/jpeg_attachments.h"
#include "io/pictures/metadata/extended_xmp.h"
#include "io/pictures/metadata/photoshop.h"

/* In the file, each prefix is followed by a zero byte. */
#define XMP_PREFIX "http://ns.adobe.com/xap/1.0/"
#define EXTENDED_XMP_PREFIX "http://ns.adobe.com/xmp/extension/"
#define PHOTOSHOP_PREFIX "Photoshop 3.0"

enum {
    APP1 = JPEG_APP0 + 1,
    APP2 = JPEG_APP0 + 2,
    APP13 = JPEG_APP0 + 13,
    APP14 = JPEG_APP0 + 14,
    APP15 = JPEG_APP0 + 15,
    MAX_MARKER_BYTES = 65533,
};

/* What precedes each part of an extended XMP packet. Its numbers are big-endian. */
typedef struct __attribute__((packed)) xmp_part {
    char prefix[sizeof(EXTENDED_XMP_PREFIX)];
    char digest[XMP_DIGEST_LENGTH];
    guint32 total, offset;
} xmp_part;

typedef struct marker {
    int code;
    GByteArray *bytes;
} marker;

void jpeg_markers_save(j_decompress_ptr codec)
{
    for (int code = JPEG_APP0; code <= APP15; code++)
        jpeg_save_markers(codec, code, G_MAXUINT16);
    jpeg_save_markers(codec, JPEG_COM, G_MAXUINT16);
}

static gboolean is_marker(jpeg_saved_marker_ptr saved, int code, const char *prefix)
{
    const size_t size = strlen(prefix) + 1;
    return saved->marker == code && saved->data_length > size &&
           memcmp(saved->data, prefix, size) == 0;
}

/* Cameras pad a comment with zeros, and often leave nothing else in it. */
static void read_comment(metadata *self, const guint8 *bytes, size_t size)
{
    while (size && bytes[size - 1] == 0)
        size--;
    if (size)
        metadata_add_text(self, COMMENT_KEY, (const char *)bytes, size);
}

/* Whether a marker need not be copied: it is read, describes only the encoding or a thumbnail, or
 * is padding. */
static gboolean is_accounted_for(jpeg_saved_marker_ptr saved)
{
    static const struct {
        int code;
        const char *prefix;
    } known[] = {{JPEG_APP0, "JFIF"},       {JPEG_APP0, "JFXX"}, {JPEG_APP0, "AVI1"},
                 {APP1, EXIF_PREFIX},       {APP1, XMP_PREFIX},  {APP1, EXTENDED_XMP_PREFIX},
                 {APP2, "ICC_PROFILE"},     {APP14, "Adobe"},    {JPEG_COM, ""},
                 {APP13, PHOTOSHOP_PREFIX}, {APP2, MPF_PREFIX},  {APP2, ISO_GAIN_MAP_PREFIX}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (saved->marker == known[i].code && saved->data_length >= strlen(known[i].prefix) &&
            memcmp(saved->data, known[i].prefix, strlen(known[i].prefix)) == 0)
            return TRUE;
    for (unsigned i = 0; i < saved->data_length; i++)
        if (saved->data[i])
            return FALSE;
    return TRUE;
}

static const xmp_part *as_xmp_part(jpeg_saved_marker_ptr saved, const char *digest)
{
    const xmp_part *part = (const xmp_part *)saved->data;
    return is_marker(saved, APP1, EXTENDED_XMP_PREFIX) && saved->data_length > sizeof(*part) &&
                   strncmp(part->digest, digest, sizeof(part->digest)) == 0
               ? part
               : NULL;
}

/* Returns NULL if a part is missing. The parts may come in any order. */
static char *join_xmp_parts(j_decompress_ptr codec, const char *digest)
{
    size_t total = 0, present = 0;
    for (jpeg_saved_marker_ptr saved = codec->marker_list; saved; saved = saved->next) {
        const xmp_part *part = as_xmp_part(saved, digest);
        total = part ? GUINT32_FROM_BE(part->total) : total;
        present += part ? saved->data_length - sizeof(*part) : 0;
    }
    if (total == 0 || present < total)
        return NULL;
    g_autofree char *joined = g_malloc0(total + 1);
    for (jpeg_saved_marker_ptr saved = codec->marker_list; saved; saved = saved->next) {
        const xmp_part *part = as_xmp_part(saved, digest);
        const size_t offset = part ? GUINT32_FROM_BE(part->offset) : total;
        if (offset < total)
            memcpy(joined + offset, part + 1,
                   MIN(saved->data_length - sizeof(*part), total - offset));
    }
    return strlen(joined) == total ? g_steal_pointer(&joined) : NULL;
}

/* Parts that the standard packet does not name are left over from an earlier version of it. */
static void read_extended_xmp(picture *self, j_decompress_ptr codec)
{
    g_autofree char *digest = xmp_extension_digest(self->metadata.xmp);
    g_autofree char *extension = digest ? join_xmp_parts(codec, digest) : NULL;
    if (digest && !(extension && xmp_merge(&self->metadata.xmp, extension)))
        picture_warn(self, "its extended XMP is damaged or missing, and is left out");
}

/* The resources run on from one marker into the next. */
static void read_photoshop(picture *self, j_decompress_ptr codec)
{
    g_autoptr(GByteArray) joined = g_byte_array_new();
    for (jpeg_saved_marker_ptr saved = codec->marker_list; saved; saved = saved->next)
        if (is_marker(saved, APP13, PHOTOSHOP_PREFIX))
            g_byte_array_append(joined, saved->data + sizeof(PHOTOSHOP_PREFIX),
                                saved->data_length - (guint)sizeof(PHOTOSHOP_PREFIX));
    if (!photoshop_read(&self->metadata, joined->data, joined->len))
        picture_warn(self, PHOTOSHOP_DAMAGE);
}

void jpeg_markers_read(picture *self, j_decompress_ptr codec)
{
    metadata *found = &self->metadata;
    for (jpeg_saved_marker_ptr saved = codec->marker_list; saved; saved = saved->next) {
        const guint8 *bytes = saved->data;
        const size_t size = saved->data_length;
        if (!found->exif && is_marker(saved, APP1, EXIF_PREFIX))
            found->exif = exif_parse(bytes, size);
        if (!found->xmp && is_marker(saved, APP1, XMP_PREFIX))
            found->xmp = xmp_new(bytes + sizeof(XMP_PREFIX), size - sizeof(XMP_PREFIX));
        if (saved->marker == JPEG_COM)
            read_comment(found, bytes, size);
        if (!is_accounted_for(saved))
            segments_add(&found->segments, saved->marker - JPEG_APP0, bytes, size);
    }
    read_photoshop(self, codec);
    if (found->xmp)
        read_extended_xmp(self, codec);
    metadata_set_resolution(found, codec->X_density, codec->Y_density, codec->density_unit + 1);

    JOCTET *profile = NULL;
    unsigned size = 0;
    if (jpeg_read_icc_profile(codec, &profile, &size))
        self->profile = g_bytes_new_with_free_func(profile, size, free, profile);
}

/* JFIF stores densities as 16-bit integers. */
static gboolean fits_jfif(resolution density)
{
    return density.x == round(density.x) && density.y == round(density.y) &&
           MAX(density.x, density.y) <= G_MAXUINT16;
}

static void clear_marker(gpointer each)
{
    g_byte_array_unref(((marker *)each)->bytes);
}

static void add_marker(GArray *markers, const picture *self, const char *name, int code,
                       const void *head, size_t head_size, GBytes *body)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(body, &size);
    if (head_size + size > MAX_MARKER_BYTES) {
        picture_warn(self, "JPEG cannot hold its %s, which is past 64 KB", name);
        return;
    }
    const marker made = {code, g_byte_array_new()};
    g_byte_array_append(made.bytes, head, (guint)head_size);
    g_byte_array_append(made.bytes, data, (guint)size);
    g_array_append_val(markers, made);
}

static void add_xmp(GArray *markers, const picture *self)
{
    const char *xmp = self->metadata.xmp;
    const size_t room = MAX_MARKER_BYTES - sizeof(XMP_PREFIX);
    g_autofree char *extension = NULL;
    g_autofree char *standard = strlen(xmp) > room ? xmp_split(xmp, room, &extension) : NULL;
    xmp = standard ? standard : xmp;
    g_autoptr(GBytes) packet = g_bytes_new_static(xmp, strlen(xmp));
    add_marker(markers, self, "XMP", APP1, XMP_PREFIX, sizeof(XMP_PREFIX), packet);
    if (!standard)
        return;

    const size_t total = strlen(extension), most = MAX_MARKER_BYTES - sizeof(xmp_part);
    xmp_part part = {EXTENDED_XMP_PREFIX, .total = GUINT32_TO_BE((guint32)total)};
    g_autofree char *digest = xmp_extension_digest(standard);
    memcpy(part.digest, digest, sizeof(part.digest));
    for (size_t offset = 0; offset < total; offset += most) {
        g_autoptr(GBytes) body = g_bytes_new_static(extension + offset, MIN(total - offset, most));
        part.offset = GUINT32_TO_BE((guint32)offset);
        add_marker(markers, self, "XMP", APP1, &part, sizeof(part), body);
    }
}

static void add_photoshop(GArray *markers, const picture *self)
{
    g_autoptr(GBytes) all = photoshop_serialize(self->metadata.iptc, self->metadata.resources);
    const size_t total = all ? g_bytes_get_size(all) : 0;
    const size_t most = MAX_MARKER_BYTES - sizeof(PHOTOSHOP_PREFIX);
    for (size_t offset = 0; offset < total; offset += most) {
        g_autoptr(GBytes) body = g_bytes_new_from_bytes(all, offset, MIN(total - offset, most));
        add_marker(markers, self, PHOTOSHOP_KIND, APP13, PHOTOSHOP_PREFIX, sizeof(PHOTOSHOP_PREFIX),
                   body);
    }
}

GArray *jpeg_markers_make(const picture *self)
{
    const metadata *kept = &self->metadata;
    GArray *markers = g_array_new(FALSE, FALSE, sizeof(marker));
    g_array_set_clear_func(markers, clear_marker);
    g_autoptr(GBytes) tags = !fits_jfif(kept->resolution) ? metadata_exif_with_resolution(kept)
                             : kept->exif                 ? exif_serialize(kept->exif)
                                                          : NULL;
    if (tags)
        add_marker(markers, self, "EXIF", APP1, EXIF_PREFIX, sizeof(EXIF_PREFIX), tags);
    if (kept->xmp)
        add_xmp(markers, self);
    add_photoshop(markers, self);
    for (guint i = 0; kept->segments && i < kept->segments->len; i++) {
        const app_segment *each = &g_array_index(kept->segments, app_segment, i);
        if (!each->is_dropped)
            add_marker(markers, self, "vendor segment", JPEG_APP0 + each->number, "", 0,
                       each->bytes);
    }
    for (guint i = 0; kept->texts && i < kept->texts->len; i++) {
        const keyed_text *text = &g_array_index(kept->texts, keyed_text, i);
        g_autoptr(GBytes) value = g_bytes_new_static(text->value->str, text->value->len);
        if (text_is_comment(text))
            add_marker(markers, self, "comment", JPEG_COM, "", 0, value);
    }
    return markers;
}

void jpeg_markers_start(const picture *self, j_compress_ptr codec, const GArray *markers)
{
    const resolution density = self->metadata.resolution;
    if (density.unit && fits_jfif(density)) {
        codec->density_unit = (UINT8)(density.unit - 1);
        codec->X_density = (UINT16)density.x;
        codec->Y_density = (UINT16)density.y;
    }
    jpeg_start_compress(codec, TRUE);
    for (guint i = 0; i < markers->len; i++) {
        const marker *each = &g_array_index(markers, marker, i);
        jpeg_write_marker(codec, each->code, each->bytes->data, each->bytes->len);
    }
    if (self->profile)
        jpeg_write_icc_profile(codec, g_bytes_get_data(self->profile, NULL),
                               (unsigned)g_bytes_get_size(self->profile));
}
