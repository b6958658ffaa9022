#include "io/pictures/metadata/xmp.h"

/* Properties that hold other pixels, or say where in the file those are. */
#define STALE                                                                             \
    "(?:x[ma]p:Thumbnails|(?:GImage|GDepth|hdrgm|HDRGainMap):\\w+|G?Container:Directory|" \
    "G?Camera:(?:MotionPhoto|MicroVideo)\\w*|xmpNote:HasExtendedXMP)"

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

gboolean xmp_has_clip(const char *xmp)
{
    return g_regex_match_simple("Camera:(?:MotionPhoto|MicroVideo)\\s*(?:=\\s*[\"']|>)1", xmp,
                                G_REGEX_RAW, 0);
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
