#include "io/pictures/metadata/photoshop.h"

#include <math.h>
#include <string.h>

/* A resource is a signature, an ID, a counted name, a length and the data. The name and the data
 * are padded to even sizes. Numbers are big-endian. */
enum {
    ID_AT = 4,
    NAME_AT = 6,
    SHORTEST_HEAD = 12,
};

enum {
    ID_WORKING_PATH = 1025,
    ID_IPTC = 1028,
    ID_GUIDES = 1032,
    ID_SLICES = 1050,
    ID_EXIF = 1058,
    ID_XMP = 1060,
    ID_PIXEL_ASPECT = 1064,
    ID_FIRST_PATH = 2000,
    ID_LAST_PATH = 2997,
};

/* A path is a list of records, each of which starts with a 16-bit selector. A knot's has three
 * points, with y before x. */
enum {
    RECORD_BYTES = 26,
    POINT_BYTES = 8,
    PATH_ONE = 1 << 24,
    PATH_LIMIT = 16,
};

/* With no name, they only describe how the old file was stored, and go without a warning. */
static const struct kind {
    const char *name;
    block_tie tie;
    guint16 ids[24];
} kinds[] = {
    /* Thumbnails, JPEG's quality and the writer's version. */
    {NULL, TIED_TO_SAMPLES, {1033, 1036, 1030, 1057}},
    /* What each format has its own place for: resolution, the profile, IPTC, EXIF and XMP. */
    {NULL, TIED_TO_SAMPLES, {1005, 1039, 1041, ID_IPTC, ID_EXIF, 1059, ID_XMP}},
    /* The editor's state for layers, channels and palettes, which a result does not have. */
    {NULL, TIED_TO_SAMPLES, {1000, 1003, 1006, 1007, 1022, 1024, 1026, 1042, 1043, 1044, 1045,
                             1046, 1047, 1053, 1065, 1067, 1069, 1072, 1075, 1076, 1077, 1078}},
    {"paths", TIED_TO_PATHS, {ID_WORKING_PATH, 1088}},
    {"clipping path", TIED_TO_PATHS, {2999}},
    {"live shapes", TIED_TO_PLACES, {3000}},
    {"guides", TIED_TO_PLACES, {ID_GUIDES}},
    {"slices", TIED_TO_PLACES, {ID_SLICES}},
    {"colour samplers", TIED_TO_PLACES, {1038, 1073}},
    {"counts", TIED_TO_PLACES, {1080}},
    {"measurement scale", TIED_TO_PLACES, {1074}},
    {"pixel aspect", TIED_TO_PLACES, {ID_PIXEL_ASPECT}},
    {"caption", TIED_TO_NOTHING, {1008}},
    {"copyright", TIED_TO_NOTHING, {1034, 1035}},
    {"IPTC digest", TIED_TO_NOTHING, {1061}},
    {"lighting", TIED_TO_NOTHING, {1037, 1049}},
    {"URLs", TIED_TO_NOTHING, {1051, 1054}},
    {"print settings",
     TIED_TO_NOTHING,
     {1001, 1009, 1010, 1011, 1012, 1013, 1014, 1015, 1016, 1017, 1062, 1071, 1082, 1083, 1084,
      1085, 10000}},
};

typedef struct resource {
    guint id; /* or 0 if the signature is another program's */
    const guint8 *data;
    size_t size;
} resource;

static guint32 get_32(const guint8 *at)
{
    return (guint32)at[0] << 24 | (guint32)at[1] << 16 | (guint32)at[2] << 8 | at[3];
}

static void set_32(guint8 *at, guint32 value)
{
    memcpy(at, &(guint32){GUINT32_TO_BE(value)}, sizeof(value));
}

/* Its data is NULL if no whole resource starts here. */
static resource parse(const guint8 *bytes, size_t size)
{
    if (size < SHORTEST_HEAD || !g_ascii_isalnum(bytes[0]))
        return (resource){0};
    const size_t head = SHORTEST_HEAD + (bytes[NAME_AT] & ~1u);
    if (head > size || get_32(bytes + head - 4) > size - head)
        return (resource){0};
    const guint id = memcmp(bytes, "8BIM", 4) == 0 ? get_32(bytes + ID_AT) >> 16 : 0;
    return (resource){id, bytes + head, get_32(bytes + head - 4)};
}

static gboolean is_path(guint id)
{
    return id == ID_WORKING_PATH || (id >= ID_FIRST_PATH && id <= ID_LAST_PATH);
}

static const struct kind *kind_of(guint id)
{
    id = is_path(id) ? ID_WORKING_PATH : id;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        for (const guint16 *each = kinds[i].ids; *each; each++)
            if (*each == id)
                return &kinds[i];
    return NULL;
}

/* Photoshop writes these in every file: no guides, one slice of the whole, and square pixels. */
static gboolean is_default(resource found)
{
    if (found.id == ID_GUIDES)
        return found.size <= 16;
    if (found.id == ID_PIXEL_ASPECT)
        return found.size == 12 && memcmp(found.data + 4, "\x3f\xf0\0\0\0\0\0", 8) == 0;
    if (found.id != ID_SLICES || found.size < 28 || get_32(found.data) != 6)
        return FALSE;
    /* The count follows a version, a rectangle and a name in UTF-16. */
    const guint64 count_at = 24 + 2 * (guint64)get_32(found.data + 20);
    return count_at + 4 <= found.size && get_32(found.data + count_at) <= 1;
}

static void add(metadata *self, const guint8 *start, resource found)
{
    if (found.id == ID_IPTC && !self->iptc && found.size)
        self->iptc = g_bytes_new(found.data, found.size);
    if (found.id == ID_EXIF && !self->exif)
        self->exif = exif_parse(found.data, found.size);
    if (found.id == ID_XMP && !self->xmp)
        self->xmp = xmp_new(found.data, found.size);

    const size_t size = (size_t)(found.data - start) + found.size;
    const struct kind *kind = kind_of(found.id);
    if (!kind) {
        g_autofree char *name = g_strdup_printf("number %u", get_32(start + ID_AT) >> 16);
        blocks_add(&self->resources, name,
                   may_be_view(found.data, found.size) ? TIED_TO_SCENE : TIED_TO_NOTHING, start,
                   size);
    } else if (kind->name && !is_default(found)) {
        blocks_add(&self->resources, kind->name, kind->tie, start, size);
    }
}

gboolean photoshop_read(metadata *self, const guint8 *bytes, size_t size)
{
    size_t at = 0;
    for (resource found; at < size && (found = parse(bytes + at, size - at)).data;) {
        add(self, bytes + at, found);
        at = (size_t)(found.data - bytes) + found.size + found.size % 2;
    }
    return at >= size || is_padding(bytes + at, size - at);
}

static void append_padded(GByteArray *all, const guint8 *bytes, size_t size)
{
    g_byte_array_append(all, bytes, (guint)size);
    g_byte_array_append(all, &(guint8){0}, size % 2);
}

GBytes *photoshop_serialize(GBytes *iptc, const GArray *resources)
{
    g_autoptr(GByteArray) all = g_byte_array_new();
    if (iptc) {
        guint8 head[SHORTEST_HEAD] = {'8', 'B', 'I', 'M', ID_IPTC >> 8, ID_IPTC & 0xff};
        set_32(head + SHORTEST_HEAD - 4, (guint32)g_bytes_get_size(iptc));
        append_padded(all, head, sizeof(head));
        append_padded(all, g_bytes_get_data(iptc, NULL), g_bytes_get_size(iptc));
    }
    for (guint i = 0; resources && i < resources->len; i++) {
        const GByteArray *each = g_array_index(resources, kept_block, i).bytes;
        if (each)
            append_padded(all, each->data, each->len);
    }
    return all->len ? g_byte_array_free_to_bytes(g_steal_pointer(&all)) : NULL;
}

static gboolean move_point(guint8 *point, const spate_transform *move)
{
    const double y = (gint32)get_32(point), x = (gint32)get_32(point + 4);
    for (int axis = 0; axis < 2; axis++) {
        const double *row = move->at[axis];
        const double moved = round(row[0] * x + row[1] * y + row[2] * PATH_ONE);
        if (!(fabs(moved) < PATH_LIMIT * PATH_ONE))
            return FALSE;
        set_32(axis ? point : point + 4, (guint32)(gint32)moved);
    }
    return TRUE;
}

static gboolean move_path(guint8 *record, size_t size, const spate_transform *move)
{
    for (; size >= RECORD_BYTES; size -= RECORD_BYTES, record += RECORD_BYTES) {
        const guint selector = get_32(record) >> 16;
        const gboolean is_knot = selector == 1 || selector == 2 || selector == 4 || selector == 5;
        for (size_t at = 2; is_knot && at < RECORD_BYTES; at += POINT_BYTES)
            if (!move_point(record + at, move))
                return FALSE;
    }
    return TRUE;
}

void photoshop_move_paths(GArray *resources, spate_transform to_result)
{
    for (guint i = 0; resources && i < resources->len; i++) {
        const GByteArray *each = g_array_index(resources, kept_block, i).bytes;
        const resource found = each ? parse(each->data, each->len) : (resource){0};
        if (is_path(found.id) && !move_path((guint8 *)found.data, found.size, &to_result))
            blocks_drop(resources, TIED_TO_PATHS);
    }
}
