#include "io/pictures/metadata/xmp.h"

/* Properties that hold other pixels, or say where in the file those are. */
#define STALE "(?:x[ma]p:Thumbnails|xmpNote:HasExtendedXMP)"
#define DEPTH_MAP "(?:GImage|GDepth):\\w+"
#define CLIP "G?Camera:(?:MotionPhoto|MicroVideo)\\w*"
#define MAKER_NOTE "GCamera:(?:HdrPlusMaker[Nn]ote|hdrp_makernote|shot_log_data)"
#define ATTACHMENTS "(?:" DEPTH_MAP "|(?:hdrgm|HDRGainMap):\\w+|G?Container:Directory|" CLIP ")"

static void replace(char **xmp, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    char *replaced = g_regex_replace(regex, *xmp, -1, 0, replacement, 0, NULL);
    if (replaced) {
        g_free(*xmp);
        *xmp = replaced;
    }
}

/* Detects UTF-16 and UTF-32 as XML does: by a byte order mark, or the zeros around the first
 * "<". */
static const char *wide_encoding(const char *bytes, size_t size)
{
    static const struct {
        const char *name, *mark, *bracket;
        size_t width;
    } encodings[] = {
        {"UTF-32BE", "\0\0\xfe\xff", "\0\0\0<", 4},
        {"UTF-32LE", "\xff\xfe\0\0", "<\0\0\0", 4},
        {"UTF-16BE", "\xfe\xff", "\0<", 2},
        {"UTF-16LE", "\xff\xfe", "<\0", 2},
    };
    for (size_t i = 0; size >= 4 && i < G_N_ELEMENTS(encodings); i++)
        if (memcmp(bytes, encodings[i].mark, encodings[i].width) == 0 ||
            memcmp(bytes, encodings[i].bracket, encodings[i].width) == 0)
            return encodings[i].name;
    return NULL;
}

char *xmp_new(const void *bytes, size_t size)
{
    const char *encoding = wide_encoding(bytes, size);
    char *xmp = encoding
                    ? g_convert(bytes, (gssize)size, "UTF-8", encoding, &(gsize){0}, NULL, NULL)
                    : g_strndup(bytes, size);
    if (!xmp || !*xmp) {
        g_free(xmp);
        return NULL;
    }
    return xmp;
}

gboolean xmp_has_depth_map(const char *xmp)
{
    return strstr(xmp, "GDepth:Data") || strstr(xmp, "GImage:Data");
}

/* A property is an attribute or an element. An unclosed element matches to the end of the packet,
 * so that the search stays linear. */
#define PROPERTY(names) \
    "\\s" names "\\s*=\\s*(?:\"[^\"]*\"|'[^']*')|<(" names ")(?:[^<>]*/>|.*?(?:</\\1\\s*>|$))"

void xmp_remove_stale(char **xmp)
{
    replace(xmp, PROPERTY(STALE), "");
}

void xmp_remove_depth_map(char **xmp)
{
    replace(xmp, PROPERTY(DEPTH_MAP), "");
}

gboolean xmp_remove_maker_note(char **xmp)
{
    const size_t length = strlen(*xmp);
    replace(xmp, PROPERTY(MAKER_NOTE), "");
    return strlen(*xmp) < length;
}

void xmp_remove_attachments(char **xmp)
{
    replace(xmp, PROPERTY(ATTACHMENTS), "");
}

void xmp_remove_clip(char **xmp)
{
    replace(xmp, PROPERTY(CLIP), "");
    /* Its item in the directory. */
    replace(xmp,
            "<rdf:li\\b(?:(?!</?rdf:li\\b).)*?Item:Mime\\s*(?:=\\s*[\"']|>)video/(?:(?!</"
            "?rdf:li\\b).)*+</rdf:li>",
            "");
}

void xmp_change_item_length(char **xmp, size_t old_length, size_t length)
{
    g_autofree char *pattern =
        g_strdup_printf("(Item:Length\\s*(?:=\\s*[\"']|>))%zu\\b", old_length);
    g_autofree char *replacement = g_strdup_printf("\\g<1>%zu", length);
    replace(xmp, pattern, replacement);
}

void xmp_set_clip_length(char **xmp, size_t length)
{
    g_autofree char *replacement = g_strdup_printf("\\g<1>%zu", length);
    replace(xmp,
            "(Item:Mime\\s*(?:=\\s*[\"']|>)video/(?:(?!</?rdf:li\\b).){0,256}?"
            "Item:Length\\s*(?:=\\s*[\"']|>))\\d+",
            replacement);
}

void xmp_set_primary_to_jpeg(char **xmp)
{
    replace(xmp, "(Item:Mime\\s*(?:=\\s*[\"']|>)image/)(?:hei[cf]|avif)", "\\g<1>jpeg");
}

void xmp_set_auxiliary_type(char **xmp, const char *type)
{
    if (!*xmp)
        *xmp = g_strdup("<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/"
                        "1999/02/22-rdf-syntax-ns#'></rdf:RDF></x:xmpmeta>");
    const char *end = strstr(*xmp, "</rdf:RDF");
    if (!end || strstr(*xmp, ":AuxiliaryImageType"))
        return;
    g_autofree char *old = *xmp, *text = g_markup_escape_text(type, -1);
    *xmp = g_strdup_printf("%.*s<rdf:Description rdf:about='' xmlns:apdi='http://ns.apple.com/"
                           "pixeldatainfo/1.0/' apdi:AuxiliaryImageType='%s'/>%s",
                           (int)(end - old), old, text, end);
}

void xmp_remove_resolution(char **xmp)
{
    replace(xmp, PROPERTY("tiff:[XY]Resolution"), "");
}

gboolean xmp_is_whole(const char *xmp)
{
    return !strstr(xmp, "<rdf:Description") || strstr(xmp, "</rdf:RDF");
}

/* Sets a property's value, if the packet has that property. */
static void update(char **xmp, const char *names, guint32 value)
{
    g_autofree char *pattern = g_strdup_printf("([\\s<](?:%s)\\s*(?:=\\s*[\"']|>)\\s*)\\d+", names);
    g_autofree char *replacement = g_strdup_printf("\\g<1>%u", value);
    replace(xmp, pattern, replacement);
}

void xmp_set_upright(char **xmp, int orientation)
{
    update(xmp, "tiff:Orientation", 1);
    if (orientation < 5)
        return;
    for (char *name = *xmp; (name = strstr(name, "tiff:")); name++)
        if (g_str_has_prefix(name, "tiff:XResolution") ||
            g_str_has_prefix(name, "tiff:YResolution"))
            name[strlen("tiff:")] ^= 'X' ^ 'Y';
}

void xmp_set_size(char **xmp, guint32 width, guint32 height)
{
    update(xmp, "tiff:ImageWidth|exif:PixelXDimension", width);
    update(xmp, "tiff:ImageLength|tiff:ImageHeight|exif:PixelYDimension", height);
}
