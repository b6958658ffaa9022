#include "geo/cameras/tags.h"

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it. */
static const CPLXMLNode *find_property(const CPLXMLNode *node, const char *key, int depth)
{
    const CPLXMLNode *found = NULL;
    for (; node && !found && depth > 0; node = node->psNext) {
        const char *colon = strchr(key, ':') ? NULL : strchr(node->pszValue, ':');
        if (node->eType <= CXT_Attribute && node->eType != CXT_Text)
            found = g_str_equal(colon ? colon + 1 : node->pszValue, key)
                        ? node
                        : find_property(node->psChild, key, depth - 1);
    }
    return found;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above. */
static void append_texts(GString *text, const CPLXMLNode *node, int depth)
{
    for (; node && depth > 0; node = node->psNext) {
        if (node->eType == CXT_Text)
            g_string_append_printf(text, "%s%s", text->len ? "," : "", node->pszValue);
        else if (node->eType == CXT_Element)
            append_texts(text, node->psChild, depth - 1);
    }
}

char *spate_xmp_text(const spate_frame_tags *tags, const char *key)
{
    enum {
        DEPTH = 6
    };
    const CPLXMLNode *property = find_property(tags->xmp, key, DEPTH);
    if (!property)
        return NULL;
    GString *text = g_string_new(NULL);
    append_texts(text, property->psChild, DEPTH);
    return g_strstrip(g_string_free(text, FALSE));
}

/* GDAL puts EXIF's fractions in brackets. */
int spate_parse_numbers(const char *text, double *numbers, int room)
{
    int count = 0;
    for (char *end = NULL; text && *(text += strspn(text, ",;() \t\r\n")); text = end) {
        double number = g_ascii_strtod(text, &end);
        if (*end == '/')
            number /= g_ascii_strtod(end + 1, &end);
        if (end == text || !isfinite(number) || count == room)
            return -1;
        numbers[count++] = number;
    }
    return count;
}

int spate_xmp_numbers(const spate_frame_tags *tags, const char *key, double *numbers, int room)
{
    g_autofree char *text = spate_xmp_text(tags, key);
    return spate_parse_numbers(text, numbers, room);
}

double spate_xmp_number(const spate_frame_tags *tags, const char *key, double fallback)
{
    double number = NAN;
    const int count = spate_xmp_numbers(tags, key, &number, 1);
    return count == 0 ? fallback : count == 1 ? number : NAN;
}

const char *spate_exif_text(const spate_frame_tags *tags, const char *key)
{
    g_autofree char *name = g_strconcat("EXIF_", key, NULL);
    const char *text = GDALGetMetadataItem(tags->dataset, name, "EXIF");
    return text ? text : GDALGetMetadataItem(tags->dataset, name, NULL);
}

int spate_exif_numbers(const spate_frame_tags *tags, const char *key, double *numbers, int room)
{
    const char *text = spate_exif_text(tags, key);
    g_autofree char *in_xmp = g_strconcat("exif:", key, NULL);
    return text ? spate_parse_numbers(text, numbers, room)
                : spate_xmp_numbers(tags, in_xmp, numbers, room);
}
