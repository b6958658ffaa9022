#include "io/pictures/formats/jp2_boxes.h"

#include "ops/j2k/colors.h"

#define CUT_SHORT "the JPEG 2000 is cut short"
#define DAMAGED "the JPEG 2000 is damaged: "

enum {
    UUID_SIZE = 16,
    DISK_BLOCK = 4096, /* more zeros in a row than a code-block has */
};

static const char exif_uuid[] = "JpgTiffExif->JP2";
static const char xmp_uuid[] = "\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8\x9c\x71\x99\x94\x91\xe3\xaf\xac";
static const char iptc_uuid[] = "\x33\xc7\xa4\xd2\xb8\x1d\x47\x23\xa0\xba\xf1\xa3\xe0\x97\xad\x38";
static const char geo_uuid[] = "\xb1\x4b\xf8\xbd\x08\x3d\x4b\x43\xa5\xae\x8c\xd7\xd5\xa6\xce\x03";

static guint read16(const guint8 *bytes)
{
    return (guint)bytes[0] << 8 | bytes[1];
}

static guint32 read32(const guint8 *bytes)
{
    return read16(bytes) << 16 | read16(bytes + 2);
}

static byte_span skip(byte_span span, size_t count)
{
    return (byte_span){span.data + count, span.size - count};
}

/* Takes the next box from `rest`, and returns its type, or NULL if it does not fit. */
static const guint8 *next_box(byte_span *rest, byte_span *contents)
{
    if (rest->size < 8)
        return NULL;
    const guint8 *start = rest->data;
    const guint32 short_size = read32(start);
    const size_t header = short_size == 1 ? 16 : 8;
    if (rest->size < header)
        return NULL;
    const guint64 size = short_size == 1   ? (guint64)read32(start + 8) << 32 | read32(start + 12)
                         : short_size == 0 ? rest->size
                                           : short_size;
    if (size < header || size > rest->size)
        return NULL;
    *contents = (byte_span){start + header, size - header};
    *rest = skip(*rest, size);
    return start + 4;
}

static void note_georeferencing(picture *self)
{
    self->unread = "georeferencing boxes";
    self->holds_unread = FILE_TIFF;
}

static void read_uuid(picture *self, byte_span box)
{
    metadata *kept = &self->metadata;
    byte_span data = skip(box, UUID_SIZE);
    if (!kept->exif && memcmp(box.data, exif_uuid, UUID_SIZE) == 0) {
        if (data.size > 6 && memcmp(data.data, "Exif", 5) == 0)
            data = skip(data, 6);
        kept->exif = exif_parse(data.data, data.size);
    }
    if (!kept->xmp && memcmp(box.data, xmp_uuid, UUID_SIZE) == 0)
        kept->xmp = xmp_new(data.data, data.size);
    if (!kept->iptc && memcmp(box.data, iptc_uuid, UUID_SIZE) == 0)
        kept->iptc = g_bytes_new(data.data, data.size);
    if (memcmp(box.data, geo_uuid, UUID_SIZE) == 0)
        note_georeferencing(self);
}

/* Takes the resolution for display, or else that of the capture. Each is a fraction of points a
 * metre and a power of ten, down and then across. */
static void read_resolution(metadata *self, byte_span header)
{
    byte_span boxes, box;
    for (const guint8 *type; (type = next_box(&header, &boxes));)
        for (const guint8 *kind; memcmp(type, "res ", 4) == 0 && (kind = next_box(&boxes, &box));) {
            if (box.size < 10 || (self->resolution.unit && kind[3] != 'd'))
                continue;
            double density[2];
            for (size_t i = 0; i < 2; i++)
                density[i] = read16(box.data + 4 * i) * pow(10, (gint8)box.data[8 + i]) /
                             MAX(read16(box.data + 4 * i + 2), 1);
            metadata_set_pixels_per_meter(self, density[1], density[0]);
        }
}

gboolean jp2_read_boxes(picture *self, byte_span file, byte_span *codestream, GError **error)
{
    *codestream = (byte_span){0};
    while (file.size) {
        byte_span box;
        const guint8 *type = next_box(&file, &box);
        if (!type)
            return FAIL(error, CUT_SHORT);
        if (memcmp(type, "jp2c", 4) == 0 && !codestream->data)
            *codestream = box;
        else if (memcmp(type, "jp2h", 4) == 0)
            read_resolution(&self->metadata, box);
        else if (memcmp(type, "uuid", 4) == 0 && box.size > UUID_SIZE)
            read_uuid(self, box);
        else if (memcmp(type, "asoc", 4) == 0 && memmem(box.data, box.size, "gml.data", 8))
            note_georeferencing(self);
    }
    return codestream->data || FAIL(error, CUT_SHORT);
}

static void add_uuid(GByteArray *boxes, const char *uuid, const void *data, size_t size)
{
    const guint32 length = GUINT32_TO_BE((guint32)(8 + UUID_SIZE + size));
    g_byte_array_append(boxes, (const guint8 *)&length, sizeof(length));
    g_byte_array_append(boxes, (const guint8 *)"uuid", 4);
    g_byte_array_append(boxes, (const guint8 *)uuid, UUID_SIZE);
    g_byte_array_append(boxes, data, (guint)size);
}

GBytes *jp2_write_boxes(const metadata *kept)
{
    GByteArray *boxes = g_byte_array_new();
    g_autoptr(GBytes) tags = metadata_exif_with_resolution(kept);
    if (tags)
        add_uuid(boxes, exif_uuid, g_bytes_get_data(tags, NULL), g_bytes_get_size(tags));
    if (kept->xmp)
        add_uuid(boxes, xmp_uuid, kept->xmp, strlen(kept->xmp));
    if (kept->iptc)
        add_uuid(boxes, iptc_uuid, g_bytes_get_data(kept->iptc, NULL),
                 g_bytes_get_size(kept->iptc));
    return g_byte_array_free_to_bytes(boxes);
}

enum {
    SIZ = 0xff51,
    COD,
    COM = 0xff64,
    SOT = 0xff90,
    SOP = 0xff91,
    EPH = 0xff92,
    SOD = 0xff93,
    EOC = 0xffd9,
};

static guint marker_at(byte_span span)
{
    return span.size >= 2 ? read16(span.data) : 0;
}

static void read_colors(codestream_facts *facts, byte_span comment)
{
    g_autofree char *text =
        g_strndup((const char *)comment.data, MIN(comment.size, J2K_COLORS_SIZE));
    if (!g_str_has_prefix(text, J2K_COLORS_PREFIX))
        return;
    g_auto(GStrv) codes = g_strsplit(text + strlen(J2K_COLORS_PREFIX), "/", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(facts->colors) && codes[i]; i++)
        facts->colors[i] = (guint8)g_ascii_strtoull(codes[i], NULL, 10);
}

static void read_size(codestream_facts *facts, const guint8 *size)
{
    facts->capabilities = read16(size);
    facts->tile_width = MIN(read32(size + 2), read32(size + 18));
    facts->tile_height = MIN(read32(size + 6), read32(size + 22));
    facts->components = read16(size + 34);
}

static void count_packets(codestream_facts *facts, byte_span style)
{
    const int levels = style.data[5];
    double precincts = 0;
    for (int r = 0; r <= levels; r++) {
        const size_t at = 10 + (size_t)r;
        const int sides = at < style.size ? style.data[at] : 0xff;
        precincts += (ldexp(facts->tile_width, r - levels - (sides & 15)) + 2) *
                     (ldexp(facts->tile_height, r - levels - (sides >> 4)) + 2);
    }
    facts->most_packets =
        MAX(facts->most_packets, precincts * facts->components * read16(style.data + 2));
}

/* Moves to the marker `last`. */
static gboolean read_segments(codestream_facts *facts, byte_span *rest, guint last, GError **error)
{
    for (guint marker; (marker = marker_at(*rest)) != last;) {
        const size_t length = rest->size < 4 ? G_MAXUINT16 : read16(rest->data + 2);
        if (length + 2 > rest->size)
            return FAIL(error, CUT_SHORT);
        if (marker >> 8 != 0xff || length < 2)
            return FAIL(error, DAMAGED "a header has no marker where one must be");
        const byte_span segment = {rest->data + 4, length - 2};
        if (marker == SIZ && segment.size >= 36)
            read_size(facts, segment.data);
        if (marker == COD && segment.size >= 10)
            count_packets(facts, segment);
        if (marker == COM && segment.size >= 2)
            read_colors(facts, skip(segment, 2));
        *rest = skip(*rest, length + 2);
    }
    return TRUE;
}

/* The coders never write 0xff before more than 0x8f. Zeros would decode as empty packets, with no
 * complaint. */
static gboolean check_packets(const codestream_facts *facts, byte_span packets, GError **error)
{
    for (size_t i = 0, zeros = 0; i + 1 < packets.size; i++) {
        const guint pair = read16(packets.data + i);
        zeros = pair ? 0 : zeros + 1;
        if ((double)zeros + 1 >= DISK_BLOCK + facts->most_packets)
            return FAIL(error, DAMAGED "part of its picture is overwritten with zeros");
        if (pair == SOP)
            i += 5;
        else if (pair >= SOT && pair != EPH)
            return FAIL(error, DAMAGED "its packets have bytes that no encoder writes");
    }
    return TRUE;
}

gboolean codestream_inspect(codestream_facts *facts, byte_span codestream, GError **error)
{
    *facts = (codestream_facts){0};
    if (codestream.size < 4 || !is_codestream(codestream.data))
        return FAIL(error, DAMAGED "its codestream has no signature");
    byte_span rest = skip(codestream, 2);
    if (!read_segments(facts, &rest, SOT, error))
        return FALSE;
    while (marker_at(rest) == SOT) {
        const size_t given = rest.size < 16 ? G_MAXUINT32 : read32(rest.data + 6);
        byte_span part = {rest.data, given ? given : rest.size - 2};
        if (part.size > rest.size)
            return FAIL(error, CUT_SHORT);
        rest = skip(rest, part.size);
        /* A tile-part of only its SOT has no SOD. */
        if (part.size != 12 && (!read_segments(facts, &part, SOD, error) ||
                                !check_packets(facts, skip(part, 2), error)))
            return FALSE;
    }
    return marker_at(rest) == EOC ||
           FAIL(error, rest.size <= 2 ? CUT_SHORT : DAMAGED "a tile-part has the wrong length");
}
