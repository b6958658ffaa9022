#include "cli/media/picture_tags.h"

#include <math.h>

enum {
    GPS_LATITUDE = 2,
    GPS_LONGITUDE = 4,
    EXIF_DESCRIPTION = 0x010e,
    EXIF_MAKE,
    EXIF_MODEL,
    EXIF_ARTIST = 0x013b,
    EXIF_COPYRIGHT = 0x8298,
    EXIF_TAKEN = 0x9003,
    EXIF_TAKEN_ZONE = 0x9011,
};

static const char *find_text(const ifd *directory, guint16 tag)
{
    const ifd_entry *entry = directory ? ifd_find(directory, tag) : NULL;
    return entry && entry->type == IFD_ASCII ? entry->value : "";
}

static void add_text(GHashTable *tags, char *key, const char *text)
{
    g_autofree char *valid = g_strstrip(g_utf8_make_valid(text, -1));
    if (*valid)
        g_hash_table_insert(tags, key, g_steal_pointer(&valid));
}

/* A video's creation time is UTC, so a time with no zone can only be its date. */
static void add_time(GHashTable *tags, const ifd *photo)
{
    g_autofree char *local = g_strdup(find_text(photo, EXIF_TAKEN));
    if (!g_regex_match_simple("^[12]\\d{3}:\\d\\d:\\d\\d \\d\\d:", local, G_REGEX_RAW, 0))
        return;
    local[4] = local[7] = '-';
    local[10] = 'T';
    g_autofree char *zoned = g_strconcat(local, find_text(photo, EXIF_TAKEN_ZONE), NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(zoned, NULL);
    add_text(tags, "date", time ? zoned : local);
    g_autoptr(GDateTime) utc = time ? g_date_time_to_utc(time) : NULL;
    if (utc)
        g_hash_table_insert(tags, "creation_time", g_date_time_format_iso8601(utc));
}

/* In degrees, or NaN. The tag before it has the hemisphere. */
static double find_angle(const ifd *gps, guint16 tag)
{
    const ifd_entry *entry = gps ? ifd_find(gps, tag) : NULL;
    if (!entry || entry->type != IFD_RATIONAL || entry->count != 3)
        return NAN;
    const guint32 *parts = entry->value;
    const double angle = (double)parts[0] / parts[1] + (double)parts[2] / parts[3] / 60 +
                         (double)parts[4] / parts[5] / 3600;
    const char side = *find_text(gps, tag - 1);
    return side == 'S' || side == 'W' ? -angle : angle;
}

/* As ISO 6709 writes it. */
static void add_place(GHashTable *tags, const ifd *gps)
{
    const double north = find_angle(gps, GPS_LATITUDE), east = find_angle(gps, GPS_LONGITUDE);
    if (!(fabs(north) <= 90 && fabs(east) <= 180))
        return;
    char latitude[G_ASCII_DTOSTR_BUF_SIZE], longitude[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(latitude, sizeof(latitude), "%+09.5f", north);
    g_ascii_formatd(longitude, sizeof(longitude), "%+010.5f", east);
    g_hash_table_insert(tags, "location", g_strconcat(latitude, longitude, "/", NULL));
}

void picture_tags_add(GHashTable *tags, const metadata *source)
{
    for (guint i = 0; source->texts && i < source->texts->len; i++) {
        const keyed_text *text = &g_array_index(source->texts, keyed_text, i);
        if (text_is_comment(text))
            add_text(tags, "comment", text->value->str);
    }
    const exif *found = source->exif;
    if (!found)
        return;
    add_text(tags, "description", find_text(found->main, EXIF_DESCRIPTION));
    add_text(tags, "make", find_text(found->main, EXIF_MAKE));
    add_text(tags, "model", find_text(found->main, EXIF_MODEL));
    add_text(tags, "artist", find_text(found->main, EXIF_ARTIST));
    add_text(tags, "copyright", find_text(found->main, EXIF_COPYRIGHT));
    add_time(tags, found->photo);
    add_place(tags, found->gps);
}
