/* What the catalog and the metadata readers share. */
#include "geo/product.h"

enum {
    MAX_DOCUMENT_BYTES = 16 << 20,
};

bool spate_matches(const char *pattern, const char *text)
{
    if (!pattern || !text)
        return false;
    g_autofree char *whole = g_strconcat("^(?:", pattern, ")\\z", NULL);
    return g_regex_match_simple(whole, text, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

const spate_member *spate_product_find(const spate_product *product, const char *pattern)
{
    for (guint i = 0; product->members && i < product->members->len; i++)
        if (spate_matches(pattern, g_array_index(product->members, spate_member, i).part))
            return &g_array_index(product->members, spate_member, i);
    return NULL;
}

spate_status spate_read_document(char **text, const char *path, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    VSIStatBufL status;
    if (VSIStatL(path, &status) == 0 && status.st_size > MAX_DOCUMENT_BYTES)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%s is past the limit of %d MiB",
                          spate_base_name(path), MAX_DOCUMENT_BYTES >> 20);
    vsi_l_offset size = 0;
    if (!VSIIngestFile(NULL, path, (GByte **)text, &size, MAX_DOCUMENT_BYTES))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot read %s: %s", spate_base_name(path),
                          spate_gdal_reason(&trap));
    if (g_str_has_prefix(*text, "\xef\xbb\xbf"))
        memmove(*text, *text + 3, size - 2);
    return SPATE_OK;
}

spate_status spate_metadata_number(double *number, const char *text, const char *key,
                                   const char *path, spate_error *error)
{
    if (!text)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s has no %s", spate_base_name(path), key);
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    if (end == text || end[strspn(end, " \t\r\n")] || !isfinite(*number))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s in %s is '%.40s', not a number", key,
                          spate_base_name(path), text);
    return SPATE_OK;
}
