#include "io/pictures/formats/jpeg_attachments.h"

#include <errno.h>

#include "io/pictures/map.h"

enum {
    APP0 = 0xe0,
    APP2 = 0xe2,
    APP15 = 0xef,
    FIRST_RESTART = 0xd0,
    START_OF_IMAGE = 0xd8,
    END_OF_IMAGE = 0xd9,
    SEGMENT_HEAD = 4, /* a marker and a length */
    MAX_PICTURES = 256,
    /* Of an ISO 21496-1 gain map. The photo has only the versions, with which the parameters start.
     */
    VERSION_BYTES = 4,
    MAX_PARAMETER_BYTES = 4096,
};

enum {
    MPF_VERSION = 0xb000,
    MPF_COUNT,
    MPF_ENTRIES,
    MPF_THUMBNAIL_CLASS = 1,
    MPF_PRIMARY = 0x030000,
};

/* In the byte order of its directory. */
typedef struct mpf_entry {
    guint32 type, size, offset, dependents;
} mpf_entry;

typedef struct span {
    const guint8 *data;
    size_t size;
} span;

static span span_of(GBytes *bytes)
{
    return (span){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

static gboolean contains(span whole, const char *text)
{
    return memmem(whole.data, whole.size, text, strlen(text)) != NULL;
}

static size_t segment_size(const guint8 *marker)
{
    return 2 + (size_t)(marker[2] << 8 | marker[3]);
}

/* The size of the JPEG that starts here, or 0 if it has no end. */
static size_t measure(span rest)
{
    for (size_t at = 2; at + 2 <= rest.size;) {
        const guint8 *marker = memchr(rest.data + at, 0xff, rest.size - at - 1);
        if (!marker)
            break;
        at = (size_t)(marker - rest.data);
        if (marker[1] == END_OF_IMAGE)
            return at + 2;
        const gboolean has_length = marker[1] > 1 && marker[1] < 0xff &&
                                    (marker[1] < FIRST_RESTART || marker[1] > START_OF_IMAGE);
        at += has_length && at + SEGMENT_HEAD <= rest.size ? segment_size(marker) : 1;
    }
    return 0;
}

/* Finds an APP2 segment ahead of the first scan. */
static span find_segment(span file, const char *prefix)
{
    const size_t least = SEGMENT_HEAD + strlen(prefix) + 1;
    for (size_t at = 2; at + least <= file.size && file.data[at] == 0xff;) {
        const span found = {file.data + at, segment_size(file.data + at)};
        if (found.data[1] == APP2 && found.size >= least && at + found.size <= file.size &&
            memcmp(found.data + SEGMENT_HEAD, prefix, least - SEGMENT_HEAD) == 0)
            return found;
        at += found.size;
    }
    return (span){0};
}

/* Whether MPF lists the picture of this number as a thumbnail. The primary one is 0. */
static gboolean is_thumbnail(span file, size_t number)
{
    const span segment = find_segment(file, MPF_PREFIX);
    const size_t head = SEGMENT_HEAD + sizeof(MPF_PREFIX);
    FILE *tiff = segment.size > head
                     ? fmemopen((void *)(segment.data + head), segment.size - head, "rb")
                     : NULL;
    if (!tiff)
        return FALSE;
    ifd_reader reader;
    g_autoptr(GArray) index =
        ifd_reader_init(&reader, tiff) ? ifd_read(&reader, reader.first, NULL) : NULL;
    fclose(tiff);
    const ifd_entry *entries = index ? ifd_find(index, MPF_ENTRIES) : NULL;
    if (!entries || ifd_entry_size(entries) < (number + 1) * sizeof(mpf_entry))
        return FALSE;
    const guint32 type = ((const mpf_entry *)entries->value)[number].type;
    return (guint8)((reader.big_endian ? GUINT32_FROM_BE(type) : GUINT32_FROM_LE(type)) >> 16) ==
           MPF_THUMBNAIL_CLASS;
}

static void add_picture(metadata *self, GBytes *file, span found, size_t number)
{
    attachment_kind kind = ATTACHED_PICTURE;
    if (contains(found, "ns.adobe.com/hdr-gain-map/") || contains(found, "aux:hdrgainmap") ||
        contains(found, "ns.apple.com/HDRGainMap/") || contains(found, ISO_GAIN_MAP_PREFIX))
        kind = ATTACHED_GAIN_MAP;
    else if (contains(found, "ns.apple.com/pixeldatainfo/") ||
             (self->xmp && strstr(self->xmp, "ns.google.com/photos/dd/")))
        kind = ATTACHED_MAP;
    else if (is_thumbnail(span_of(file), number))
        return;
    attachments_add(&self->attachments, kind, g_bytes_new(found.data, found.size));
}

/* Skips any padding. Returns whether a JPEG follows it. */
static gboolean find_picture(span *rest)
{
    for (size_t at = 0; at + 3 <= rest->size && is_padding(rest->data + at, 1); at++) {
        if (memcmp(rest->data + at, "\xff\xd8\xff", 3) == 0) {
            *rest = (span){rest->data + at, rest->size - at};
            return TRUE;
        }
    }
    return FALSE;
}

void jpeg_attachments_read(picture *self, GBytes *file)
{
    attachments *found = &self->metadata.attachments;
    span rest = span_of(file);
    const span announcer = find_segment(rest, ISO_GAIN_MAP_PREFIX);
    found->announcer = announcer.size ? g_bytes_new(announcer.data, announcer.size) : NULL;
    for (size_t number = 0; number < MAX_PICTURES && find_picture(&rest); number++) {
        const size_t size = measure(rest);
        if (size == 0 && number > 0)
            picture_warn(self, "a map or picture after it is cut short, and is left out");
        if (size == 0)
            return;
        if (number > 0)
            add_picture(&self->metadata, file, (span){rest.data, size}, number);
        rest = (span){rest.data + size, rest.size - size};
    }
    /* The rest stays in one piece, since XMP and Samsung's index count from the file's end. */
    const gboolean has_clip = contains(rest, "ftypmp4") || contains(rest, "ftypiso") ||
                              contains(rest, "ftypqt") || contains(rest, "MotionPhoto_Data");
    const attachment_kind kind = has_clip                     ? ATTACHED_CLIP
                                 : contains(rest, "DepthMap") ? ATTACHED_FIXED_MAP
                                                              : ATTACHED_TRAILER;
    if (!is_padding(rest.data, rest.size))
        attachments_add(found, kind, g_bytes_new(rest.data, rest.size));
}

/* Where a segment may be added to a JPEG that we encoded: after its metadata. */
static size_t end_of_metadata(span file)
{
    size_t at = 2;
    while (file.data[at + 1] >= APP0 && file.data[at + 1] <= APP15)
        at += segment_size(file.data + at);
    return at;
}

static GBytes *insert_segment(GBytes *file, span segment)
{
    const span old = span_of(file);
    const size_t at = end_of_metadata(old);
    GByteArray *made = g_byte_array_new();
    g_byte_array_append(made, old.data, (guint)at);
    g_byte_array_append(made, segment.data, (guint)segment.size);
    g_byte_array_append(made, old.data + at, (guint)(old.size - at));
    return g_byte_array_free_to_bytes(made);
}

static GBytes *make_gain_map_segment(span content)
{
    const size_t size = 2 + sizeof(ISO_GAIN_MAP_PREFIX) + content.size;
    GByteArray *made = g_byte_array_new();
    g_byte_array_append(made, (guint8[]){0xff, APP2, (guint8)(size >> 8), (guint8)size},
                        SEGMENT_HEAD);
    g_byte_array_append(made, (const guint8 *)ISO_GAIN_MAP_PREFIX, sizeof(ISO_GAIN_MAP_PREFIX));
    g_byte_array_append(made, content.data, (guint)content.size);
    return g_byte_array_free_to_bytes(made);
}

gboolean jpeg_attach_gain_map(attachments *self, GBytes *map, GBytes *parameters, GError **error)
{
    const span all = span_of(parameters);
    if (all.size < VERSION_BYTES || all.size > MAX_PARAMETER_BYTES)
        return FAIL(error, "its parameters are damaged");
    g_autoptr(GBytes) segment = make_gain_map_segment(all);
    attachments_add(self, ATTACHED_GAIN_MAP, insert_segment(map, span_of(segment)));
    self->announcer = make_gain_map_segment((span){all.data, VERSION_BYTES});
    return TRUE;
}

static GBytes *move_map(GBytes *file, const picture *photo, GError **error)
{
    g_auto(picture) map = {0};
    if (!jpeg_decode(&map, file, error) || !map_follow(&map, photo, error)) {
        g_prefix_error(error, "in the photo's gain or depth map, ");
        return NULL;
    }
    g_clear_pointer(&map.metadata.exif, exif_free);
    g_autoptr(GBytes) moved = jpeg_encode(&map, 0, error);
    return moved ? insert_segment(moved, find_segment(span_of(file), ISO_GAIN_MAP_PREFIX)) : NULL;
}

/* Makes the MPF segment for `primary`, which the pictures will follow. */
static GBytes *make_index(span primary, const GPtrArray *pictures)
{
    static const char head[] = "\xff\xe2\0\0" MPF_PREFIX;
    const guint32 count = pictures->len + 1;
    g_autofree mpf_entry *entries = g_new0(mpf_entry, count);
    /* A TIFF header, and a directory of three tags. */
    const size_t size = sizeof(head) + IFD_HEADER_BYTES + 42 + count * sizeof(mpf_entry);
    entries[0].type = GUINT32_TO_BE(MPF_PRIMARY);
    entries[0].size = GUINT32_TO_BE((guint32)(primary.size + size));
    /* Offsets count from the TIFF header. */
    size_t offset = primary.size + size - end_of_metadata(primary) - sizeof(head);
    for (guint i = 1; i < count; i++) {
        const size_t own = g_bytes_get_size(pictures->pdata[i - 1]);
        entries[i] = (mpf_entry){0, GUINT32_TO_BE((guint32)own), GUINT32_TO_BE((guint32)offset)};
        offset += own;
    }
    g_autoptr(GArray) index = ifd_new();
    ifd_set(index, MPF_VERSION, IFD_UNDEFINED, 4, "0100");
    ifd_set(index, MPF_COUNT, IFD_LONG, 1, &count);
    ifd_set(index, MPF_ENTRIES, IFD_UNDEFINED, count * sizeof(mpf_entry), entries);
    ifd_writer writer;
    ifd_writer_init(&writer, TRUE, NULL);
    GByteArray *segment =
        g_bytes_unref_to_array(ifd_writer_finish(&writer, ifd_write(&writer, index)));
    g_byte_array_prepend(segment, (const guint8 *)head, sizeof(head));
    g_assert(segment->len == size);
    segment->data[2] = (guint8)((size - 2) >> 8);
    segment->data[3] = (guint8)(size - 2);
    return g_byte_array_free_to_bytes(segment);
}

/* Lists the JPEGs as they will be written, and updates their lengths in the XMP. */
static GPtrArray *list_pictures(const picture *self, char **xmp, GError **error)
{
    const attachments *kept = &self->metadata.attachments;
    g_autoptr(GPtrArray) pictures = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < kept->parts->len && pictures->len < MAX_PICTURES; i++) {
        const attachment *part = &g_array_index(kept->parts, attachment, i);
        if (!part->bytes || part->kind > ATTACHED_PICTURE)
            continue;
        GBytes *made = kept->have_moved && part->kind != ATTACHED_PICTURE
                           ? move_map(part->bytes, self, error)
                           : g_bytes_ref(part->bytes);
        if (!made)
            return NULL;
        if (*xmp)
            xmp_change_item_length(xmp, g_bytes_get_size(part->bytes), g_bytes_get_size(made));
        g_ptr_array_add(pictures, made);
    }
    return g_steal_pointer(&pictures);
}

static gboolean put(GBytes *bytes, FILE *file)
{
    const span all = span_of(bytes);
    return all.size == 0 || fwrite(all.data, all.size, 1, file) == 1;
}

/* In a HEIC, Samsung's index gives the clip's place in the file. Returns the part as it must be at
 * `offset`. */
static GBytes *point_to_clip(GBytes *part, size_t offset)
{
    static const char entry[] = "MotionPhoto_Datampv2";
    gsize size = 0;
    guint8 *bytes = g_bytes_unref_to_data(g_bytes_ref(part), &size);
    const guint8 *type = memmem(bytes, size, "ftyp", 4);
    guint8 *found = memmem(bytes, size, entry, strlen(entry));
    if (type && found && (size_t)(found - bytes) + strlen(entry) + 4 <= size) {
        const guint32 start = GUINT32_TO_BE((guint32)(offset + (size_t)(type - bytes) - 4));
        memcpy(found + strlen(entry), &start, sizeof(start));
    }
    return g_bytes_new_take(bytes, size);
}

gboolean jpeg_attachments_write(const picture *self, const picture_output *output, GError **error)
{
    const attachments *kept = &self->metadata.attachments;
    g_autofree char *xmp = g_strdup(self->metadata.xmp);
    g_autoptr(GPtrArray) pictures = list_pictures(self, &xmp, error);
    picture view = *self;
    view.metadata.xmp = xmp;
    g_autoptr(GBytes) plain = pictures ? jpeg_encode(&view, output->quality, error) : NULL;
    if (!plain)
        return FALSE;
    g_autoptr(GBytes) announced =
        kept->announcer ? insert_segment(plain, span_of(kept->announcer)) : g_bytes_ref(plain);
    g_autoptr(GBytes) index = pictures->len ? make_index(span_of(announced), pictures) : NULL;
    g_autoptr(GBytes) primary =
        index ? insert_segment(announced, span_of(index)) : g_bytes_ref(announced);

    gboolean written = put(primary, output->file);
    size_t offset = g_bytes_get_size(primary);
    for (guint i = 0; written && i < pictures->len; i++) {
        written = put(pictures->pdata[i], output->file);
        offset += g_bytes_get_size(pictures->pdata[i]);
    }
    for (guint i = 0; written && i < kept->parts->len; i++) {
        const attachment *part = &g_array_index(kept->parts, attachment, i);
        if (part->kind <= ATTACHED_PICTURE || !part->bytes)
            continue;
        g_autoptr(GBytes) placed = point_to_clip(part->bytes, offset);
        written = put(placed, output->file);
        offset += g_bytes_get_size(placed);
    }
    return written || FAIL(error, "%s", g_strerror(errno));
}
