/* What the catalog and the metadata readers share. */
#include "geo/products/product.h"

const spate_member *spate_product_find(const spate_product *product, const char *pattern)
{
    for (guint i = 0; product->members && i < product->members->len; i++)
        if (spate_matches(pattern, g_array_index(product->members, spate_member, i).part))
            return &g_array_index(product->members, spate_member, i);
    return NULL;
}

char *spate_file_of_band(const char *folder, const char *name)
{
    static const char *const extensions[] = {"tif", "TIF", "tiff", "jp2"};
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *path = g_strdup_printf("%s/%s.%s", folder, name, extensions[i]);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

void spate_declare_source(spate_declared *declared, const char *path)
{
    g_strlcpy(declared->path, path, sizeof(declared->path));
    g_strlcpy(declared->source, spate_base_name(path), sizeof(declared->source));
}

void spate_declare_baseline(spate_declared *declared, double baseline)
{
    declared->scale = 1e-4;
    declared->offset = baseline >= 4 ? -0.1 : 0;
    g_strlcat(declared->source, ", by its processing baseline", sizeof(declared->source));
}

double spate_baseline_in(const char *text)
{
    g_autofree char *major = spate_extract("S2[A-D]_\\w*_N(0[1-9])\\.?\\d\\d(?![^_\\W])", text);
    return major ? g_ascii_strtod(major, NULL) : 0;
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

static bool is_all_linked(const spate_product *product)
{
    for (guint i = 0; product->members && i < product->members->len; i++)
        if (!spate_is_outside(g_array_index(product->members, spate_member, i).path,
                              product->folder))
            return false;
    return !product->main.path || spate_is_outside(product->main.path, product->folder);
}

spate_status spate_product_check_link(const spate_product *product, const char *path,
                                      spate_error *error)
{
    if (spate_leads_out(path, product->folder, is_all_linked(product)))
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "%s is a link out of the product's folder, which only a file that you "
                          "name may be",
                          spate_base_name(path));
    return SPATE_OK;
}
