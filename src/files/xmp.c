#include "files/xmp.h"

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

char *xmp_new(const void *bytes, size_t size)
{
    if (size == 0 || *(const char *)bytes == '\0')
        return NULL;
    char *xmp = g_strndup(bytes, size);
    /* A property is an attribute or an element. One that never ends takes the rest with it, so
     * that the search stays linear. */
    replace(&xmp,
            "\\s" STALE "\\s*=\\s*(?:\"[^\"]*\"|'[^']*')|"
            "<(" STALE ")(?:[^<>]*/>|.*?(?:</\\1\\s*>|$))",
            "");
    return xmp;
}

/* Only where the packet has the property. */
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
