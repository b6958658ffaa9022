#include "geo/raster/gdal.h"

enum {
    MAX_DOCUMENT_BYTES = 16 << 20,
};

int spate_compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *spate_stem(const char *path)
{
    const char *name = spate_base_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? g_strndup(name, (gsize)(dot - name)) : g_strdup(name);
}

char *spate_absolute_path(const char *path)
{
    const bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    char resolved[PATH_MAX];
    if (!realpath(folder, resolved))
        return g_canonicalize_filename(path, NULL);
    return g_build_filename(resolved, is_folder ? NULL : spate_base_name(path), NULL);
}

bool spate_is_outside(const char *path, const char *folder)
{
    char real[PATH_MAX], resolved[PATH_MAX];
    if (!realpath(path, real) || !realpath(folder, resolved))
        return false;
    g_autofree char *prefix = g_build_filename(resolved, "/", NULL);
    return !g_str_has_prefix(real, prefix);
}

bool spate_leads_out(const char *path, const char *folder, bool is_all_linked)
{
    char real[PATH_MAX];
    if (!spate_is_outside(path, folder) || !realpath(path, real))
        return false;
    const char *annex = strstr(real, "/.git/annex/objects/");
    if (annex && strncmp(path, real, (size_t)(annex - real) + 1) == 0)
        return false;
    return !is_all_linked || !g_str_equal(spate_base_name(path), spate_base_name(real));
}

bool spate_is_regular(const char *path)
{
    VSIStatBufL status;
    return VSIStatExL(path, &status, VSI_STAT_EXISTS_FLAG | VSI_STAT_NATURE_FLAG) == 0 &&
           VSI_ISREG(status.st_mode);
}

bool spate_file_starts_with(const char *path, const char *bytes, size_t count)
{
    g_autoptr(VSILFILE) file = spate_is_regular(path) ? VSIFOpenL(path, "rb") : NULL;
    g_autofree char *start = g_malloc(count);
    return file && VSIFReadL(start, count, 1, file) == 1 && memcmp(start, bytes, count) == 0;
}

bool spate_is_tiff(const char *path)
{
    static const char signatures[][5] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (spate_file_starts_with(path, signatures[i], 4))
            return true;
    return false;
}

spate_status spate_read_document(spate_document **text, const char *path, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    VSIStatBufL status;
    const char *name = spate_base_name(path);
    const bool exists = VSIStatL(path, &status) == 0;
    if (!exists || !VSI_ISREG(status.st_mode))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s is %s", name,
                          exists ? "not a regular file" : "missing");
    if (status.st_size > MAX_DOCUMENT_BYTES)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%s is past the limit of %d MiB", name,
                          MAX_DOCUMENT_BYTES >> 20);
    vsi_l_offset size = 0;
    if (!VSIIngestFile(NULL, path, (GByte **)text, &size, MAX_DOCUMENT_BYTES))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot read %s: %s", name,
                          spate_gdal_reason(&trap));
    if (g_str_has_prefix(*text, "\xef\xbb\xbf"))
        memmove(*text, *text + 3, size - 2);
    return SPATE_OK;
}

spate_status spate_read_xml(CPLXMLNode **root, const char *path, spate_error *error)
{
    g_autoptr(spate_document) text = NULL;
    SPATE_TRY(spate_read_document(&text, path, error));
    SPATE_GDAL_TRAP(trap);
    if (!(*root = CPLParseXMLString(text)))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s is not XML: %s", spate_base_name(path),
                          spate_gdal_reason(&trap));
    return SPATE_OK;
}
