/* The XML files of Sentinel-2 and PlanetScope. */
#include <cpl_minixml.h>

#include "geo/product.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CPLXMLNode, CPLDestroyXMLNode)

static spate_status read_xml(CPLXMLNode **root, const char *path, spate_declared *declared,
                             spate_error *error)
{
    g_autoptr(spate_document) text = NULL;
    SPATE_TRY(spate_read_document(&text, path, error));
    SPATE_GDAL_TRAP(trap);
    *root = CPLParseXMLString(text);
    if (!*root)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s is not XML: %s", spate_base_name(path),
                          spate_gdal_reason(&trap));
    CPLStripXMLNamespace(*root, NULL, TRUE);
    g_strlcpy(declared->source, spate_base_name(path), sizeof(declared->source));
    return SPATE_OK;
}

/* Of the elements in a row from `first`, the one whose attribute or child `key` is the number. */
static CPLXMLNode *numbered(CPLXMLNode *first, const char *key, int number)
{
    for (CPLXMLNode *node = first; node; node = node->psNext)
        if (g_ascii_strtoll(CPLGetXMLValue(node, key, "-1"), NULL, 10) == number)
            return node;
    return NULL;
}

static spate_status read_number(double *number, CPLXMLNode *node, const char *key, const char *path,
                                spate_error *error)
{
    return spate_metadata_number(number, node ? CPLGetXMLValue(node, "", "") : NULL, key, path,
                                 error);
}

/* From 0, where B8A comes between B08 and B09. */
static int sentinel2_band_id(const char *part)
{
    const int number = (int)g_ascii_strtoll(part + 1, NULL, 10);
    return number > 8 || g_ascii_strcasecmp(part, "B8A") == 0 ? number : number - 1;
}

static spate_status read_mtd(const char *path, bool level2, const char *part,
                             spate_declared *declared, spate_error *error)
{
    g_autoptr(CPLXMLNode) root = NULL;
    SPATE_TRY(read_xml(&root, path, declared, error));
    const char *unit_key = level2 ? "BOA_QUANTIFICATION_VALUE" : "QUANTIFICATION_VALUE";
    CPLXMLNode *unit_node = CPLSearchXMLNode(root, "=L2A_BOA_QUANTIFICATION_VALUE"); /* of 2017 */
    double unit = 0, added = 0;
    g_autofree char *anywhere = g_strconcat("=", unit_key, NULL);
    SPATE_TRY(read_number(&unit, unit_node ? unit_node : CPLSearchXMLNode(root, anywhere), unit_key,
                          path, error));

    /* Baselines before 04.00 have no list of offsets. */
    const char *offset_key = level2 ? "=BOA_ADD_OFFSET" : "=RADIO_ADD_OFFSET";
    CPLXMLNode *offsets = CPLSearchXMLNode(root, offset_key);
    if (offsets)
        SPATE_TRY(read_number(&added, numbered(offsets, "band_id", sentinel2_band_id(part)),
                              offset_key + 1, path, error));
    declared->scale = unit > 0 ? 1 / unit : 0;
    declared->offset = unit > 0 ? added / unit : 0;
    return SPATE_OK;
}

/* Loose bands of several scenes may lie around one scene's metadata, which lists its own. */
static bool lists_another_scene(const char *path, const char *id)
{
    g_autoptr(spate_document) text = NULL;
    return spate_matches("T\\d\\d[A-Z]{3}_\\d{8}T\\d{6}", id) &&
           spate_read_document(&text, path, NULL) == SPATE_OK && strstr(text, "<IMAGE_FILE") &&
           !strstr(text, id);
}

spate_status spate_read_sentinel2(const spate_product *product, const spate_member *file,
                                  int number, spate_declared *declared, spate_error *error)
{
    const char *granules = g_strrstr(file->path, "/GRANULE/");
    g_autofree char *folder = granules ? g_strndup(file->path, (gsize)(granules - file->path))
                                       : g_strdup(product->folder);
    for (int level2 = 1; level2 >= 0; level2--) {
        g_autofree char *path =
            g_strconcat(folder, level2 ? "/MTD_MSIL2A.xml" : "/MTD_MSIL1C.xml", NULL);
        if (VSIStatL(path, &(VSIStatBufL){0}) == 0 &&
            (granules || !lists_another_scene(path, product->id)))
            return read_mtd(path, level2, file->part, declared, error);
    }
    SPATE_TRY(spate_read_stac(product, file, number, declared, error));
    if (granules && declared->offset == SPATE_AUTO)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "MTD_MSIL2A.xml or MTD_MSIL1C.xml, which has the offset, is missing");
    return SPATE_OK;
}

spate_status spate_read_planet(const spate_product *product, const spate_member *file, int number,
                               spate_declared *declared, spate_error *error)
{
    /* A scene of four bands and one of eight may share a folder. */
    const bool eight = strstr(file->part, "_8b") != NULL;
    const char *name = NULL;
    for (guint i = 0; !name && i < product->documents->len; i++) {
        const char *each = product->documents->pdata[i];
        if (g_str_has_prefix(each, product->id) && eight == (strstr(each, "_8b_") != NULL) &&
            spate_matches("_.*metadata.*\\.xml", each + strlen(product->id)))
            name = each;
    }
    if (!name)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "it holds radiance, and %s_*metadata*.xml, which has the factors to "
                          "reflectance, is missing",
                          product->id);

    g_autofree char *path = g_build_filename(product->folder, name, NULL);
    g_autoptr(CPLXMLNode) root = NULL;
    SPATE_TRY(read_xml(&root, path, declared, error));
    CPLXMLNode *band =
        numbered(CPLSearchXMLNode(root, "=bandSpecificMetadata"), "bandNumber", number);
    declared->offset = 0;
    return read_number(&declared->scale,
                       band ? CPLGetXMLNode(band, "reflectanceCoefficient") : NULL,
                       "reflectanceCoefficient", path, error);
}
