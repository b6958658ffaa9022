#include "io/pictures/formats/png_text.h"

#include "io/pictures/metadata/photoshop.h"

#define XMP_KEY "XML:com.adobe.xmp"
#define RAW_PROFILE_KEY "Raw profile type "

enum {
    IPTC_TAG_MARKER = 0x1c,
    MAX_PLAIN_BYTES = 1024, /* longer text is compressed */
};

/* ImageMagick and GIMP write bytes as text: a name, a length, and then lines of hex digits. */
static GByteArray *parse_raw_profile(const char *text)
{
    GByteArray *bytes = g_byte_array_new();
    for (int line = 0; text && line < 3; line++)
        text = strchr(text + (line > 0), '\n');
    for (; text && text[0] && text[1]; text++) {
        const int high = g_ascii_xdigit_value(text[0]), low = g_ascii_xdigit_value(text[1]);
        if (high >= 0 && low >= 0) {
            g_byte_array_append(bytes, &(guint8){(guint8)(high << 4 | low)}, 1);
            text++;
        }
    }
    return bytes;
}

static void read_text(metadata *self, const png_text *chunk)
{
    const gboolean is_utf8 = chunk->compression >= PNG_ITXT_COMPRESSION_NONE;
    g_autofree char *converted =
        is_utf8 ? NULL : g_convert(chunk->text, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    const char *value = converted ? converted : chunk->text;
    keyed_text *text = metadata_add_text(self, chunk->key, value, strlen(value));
    text->language = g_strdup(chunk->lang);
    text->translated_key = g_strdup(chunk->lang_key);
}

static void read_raw_profile(picture *self, const png_text *chunk)
{
    const char *kind = chunk->key + strlen(RAW_PROFILE_KEY);
    metadata *found = &self->metadata;
    g_autoptr(GByteArray) bytes = parse_raw_profile(chunk->text);
    if (g_str_equal(kind, "exif") || g_str_equal(kind, "APP1")) {
        if (!found->exif)
            found->exif = exif_parse(bytes->data, bytes->len);
    } else if (g_str_equal(kind, "xmp")) {
        if (!found->xmp)
            found->xmp = xmp_new(bytes->data, bytes->len);
    } else if (g_str_equal(kind, "iptc") || g_str_equal(kind, "8bim")) {
        const gboolean is_bare = bytes->len && *bytes->data == IPTC_TAG_MARKER;
        if (is_bare && !found->iptc)
            found->iptc = g_bytes_new(bytes->data, bytes->len);
        if (!is_bare && !photoshop_read(found, bytes->data, bytes->len))
            picture_warn(self, PHOTOSHOP_DAMAGE);
    } else if (g_str_equal(kind, "icc") || g_str_equal(kind, "icm")) {
        if (!self->profile && bytes->len)
            self->profile = g_bytes_new(bytes->data, bytes->len);
    } else if (!may_be_view(bytes->data, bytes->len)) {
        read_text(found, chunk);
    } else {
        g_autofree char *name = g_strescape(kind, NULL);
        picture_warn(
            self,
            "its raw profile of type %s is left out, since it could show the picture as it was",
            name);
    }
}

/* Drops ImageMagick's text copies of EXIF tags, whose orientation and sizes would go stale. Also
 * drops blank keys, which libpng reads but cannot write. */
static gboolean is_kept(const char *key)
{
    const guchar first = (guchar)key[strspn(key, " ")];
    return !g_str_has_prefix(key, "exif:") && g_unichar_isgraph(first) && first != 0xa0;
}

void read_png_texts(picture *self, png_structp png, png_infop info)
{
    png_textp chunks = NULL;
    const int count = png_get_text(png, info, &chunks, NULL);
    for (int i = 0; i < count; i++) {
        const png_text *chunk = &chunks[i];
        if (g_str_equal(chunk->key, XMP_KEY)) {
            if (!self->metadata.xmp)
                self->metadata.xmp = xmp_new(chunk->text, strlen(chunk->text));
        } else if (g_str_has_prefix(chunk->key, RAW_PROFILE_KEY)) {
            read_raw_profile(self, chunk);
        } else if (is_kept(chunk->key)) {
            read_text(&self->metadata, chunk);
        }
    }
}

/* Prefers the Latin-1 chunks, which more programs read and which can hold text of unknown
 * encoding. */
static int chunk_kind(const keyed_text *text)
{
    const char *value = text->value->str;
    const gboolean is_long = text->value->len > MAX_PLAIN_BYTES;
    if (text->language || (!g_str_is_ascii(value) && g_utf8_validate(value, -1, NULL)))
        return is_long ? PNG_ITXT_COMPRESSION_zTXt : PNG_ITXT_COMPRESSION_NONE;
    return is_long ? PNG_TEXT_COMPRESSION_zTXt : PNG_TEXT_COMPRESSION_NONE;
}

/* Takes the resources, which may be NULL. */
static void set_raw_profile(const char *kind, GBytes *resources, png_structp png, png_infop info)
{
    if (!resources)
        return;
    g_autoptr(GBytes) taken = resources;
    g_autofree char *key = g_strconcat(RAW_PROFILE_KEY, kind, NULL);
    gsize size = 0;
    const guint8 *bytes = g_bytes_get_data(taken, &size);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "\n%s\n%8zu", kind, size);
    for (gsize i = 0; i < size; i++)
        g_string_append_printf(text, "%s%02x", i % 36 ? "" : "\n", bytes[i]);
    g_string_append_c(text, '\n');
    png_set_text(png, info, &(png_text){PNG_TEXT_COMPRESSION_zTXt, key, text->str}, 1);
}

void set_png_texts(const picture *self, png_structp png, png_infop info)
{
    const metadata *kept = &self->metadata;
    if (kept->xmp)
        png_set_text(png, info, &(png_text){PNG_ITXT_COMPRESSION_NONE, XMP_KEY, kept->xmp}, 1);
    set_raw_profile("iptc", photoshop_serialize(kept->iptc, NULL), png, info);
    set_raw_profile("8bim", photoshop_serialize(NULL, kept->resources), png, info);
    gboolean has_binary = FALSE;
    for (guint i = 0; kept->texts && i < kept->texts->len; i++) {
        const keyed_text *text = &g_array_index(kept->texts, keyed_text, i);
        const png_text chunk = {chunk_kind(text), text->key, text->value->str,
                                .lang = text->language, .lang_key = text->translated_key};
        if (strlen(chunk.text) == text->value->len)
            png_set_text(png, info, &chunk, 1);
        else
            has_binary = TRUE;
    }
    if (has_binary)
        picture_warn(self, "PNG cannot hold its comment, which is not text");
}
