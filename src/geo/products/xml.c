/* The XML files of Sentinel-2 and PlanetScope. */
#include "geo/products/product.h"

static spate_status read_xml(CPLXMLNode **root, const char *path, spate_declared *declared,
                             spate_error *error)
{
    SPATE_TRY(spate_read_xml(root, path, error));
    CPLStripXMLNamespace(*root, NULL, TRUE);
    spate_declare_source(declared, path);
    return SPATE_OK;
}

/* Finds the sibling, from `first` on, whose attribute or child `key` equals the number. */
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

static spate_status read_mtd(const char *path, const char *part, spate_declared *declared,
                             spate_error *error)
{
    g_autoptr(CPLXMLNode) root = NULL;
    SPATE_TRY(read_xml(&root, path, declared, error));
    CPLXMLNode *unit_node = CPLSearchXMLNode(root, "=L2A_BOA_QUANTIFICATION_VALUE"); /* of 2017 */
    if (!unit_node)
        unit_node = CPLSearchXMLNode(root, "=BOA_QUANTIFICATION_VALUE");
    const char *offset_key = unit_node ? "=BOA_ADD_OFFSET" : "=RADIO_ADD_OFFSET";
    double unit = 0, added = 0;
    SPATE_TRY(read_number(&unit,
                          unit_node ? unit_node : CPLSearchXMLNode(root, "=QUANTIFICATION_VALUE"),
                          "QUANTIFICATION_VALUE", path, error));

    /* Baselines before 04.00 have no list of offsets. */
    CPLXMLNode *offsets = CPLSearchXMLNode(root, offset_key);
    CPLXMLNode *baseline = CPLSearchXMLNode(root, "=PROCESSING_BASELINE");
    if (offsets || (baseline && spate_matches("\\s*0[4-9]\\..*", CPLGetXMLValue(baseline, "", ""))))
        SPATE_TRY(read_number(&added, numbered(offsets, "band_id", sentinel2_band_id(part)),
                              offset_key + 1, path, error));
    declared->scale = unit > 0 ? 1 / unit : 0;
    declared->offset = unit > 0 ? added / unit : 0;
    return SPATE_OK;
}

/* Whether the metadata lists another scene's files. Bands of several scenes may share a folder. */
static bool lists_another_scene(const char *path, const spate_product *product)
{
    const char *id = product->id;
    g_autoptr(spate_document) text = NULL;
    return spate_matches("T\\d\\d[A-Z]{3}_\\d{8}T\\d{6}", id) &&
           spate_product_check_link(product, path, NULL) == SPATE_OK &&
           spate_read_document(&text, path, NULL) == SPATE_OK && strstr(text, "<IMAGE_FILE") &&
           !strstr(text, id);
}

/* Finds the product's own metadata file, under ESA's name or a catalogue's. */
static char *find_mtd(const spate_product *product, const char *granules, const char *band)
{
    g_autofree char *folder =
        granules ? g_strndup(band, (gsize)(granules - band)) : g_strdup(product->folder);
    for (int level2 = 1; level2 >= 0; level2--) {
        g_autofree char *path =
            g_strconcat(folder, level2 ? "/MTD_MSIL2A.xml" : "/MTD_MSIL1C.xml", NULL);
        if (VSIStatL(path, &(VSIStatBufL){0}) == 0 &&
            (granules || !lists_another_scene(path, product)))
            return g_steal_pointer(&path);
    }
    for (guint i = 0; i < product->documents->len; i++) {
        const char *name = product->documents->pdata[i];
        g_autofree char *path = g_build_filename(product->folder, name, NULL);
        if (spate_matches("(product[_-]metadata|S2._...._MTD_SAFL.*)\\.xml", name) &&
            !lists_another_scene(path, product))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* Finds the baseline of ESA's own JPEG 2000 files, in a tile's folder as AWS has it. */
static void read_tile_baseline(const spate_product *product, spate_declared *declared)
{
    for (guint i = 0; declared->offset == SPATE_AUTO && i < product->documents->len; i++) {
        const char *name = product->documents->pdata[i];
        g_autofree char *path = g_build_filename(product->folder, name, NULL);
        g_autoptr(spate_document) text = NULL;
        if (spate_matches("(tile|product)Info\\.json|(MTD_TL|(granule_)?metadata)\\.xml", name) &&
            spate_product_check_link(product, path, NULL) == SPATE_OK &&
            spate_read_document(&text, path, NULL) == SPATE_OK && spate_baseline_in(text)) {
            spate_declare_source(declared, path);
            spate_declare_baseline(declared, spate_baseline_in(text));
        }
    }
}

spate_status spate_read_sentinel2(const spate_product *product, const spate_member *file,
                                  int number, spate_declared *declared, spate_error *error)
{
    /* A STAC item comes first, since it knows of changes made after the product's metadata. */
    const char *granules = g_strrstr(file->path, "/GRANULE/");
    g_autofree char *mtd = find_mtd(product, granules, file->path);
    if (!granules || !mtd)
        SPATE_TRY(spate_read_stac(product, file, number, declared, error));
    if (declared->offset == SPATE_AUTO && mtd) {
        SPATE_TRY(spate_product_check_link(product, mtd, error));
        return read_mtd(mtd, file->part, declared, error);
    }
    if (!*product->id && spate_matches(".*\\.jp2", file->path))
        read_tile_baseline(product, declared);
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
    SPATE_TRY(spate_product_check_link(product, path, error));
    SPATE_TRY(read_xml(&root, path, declared, error));
    CPLXMLNode *band =
        numbered(CPLSearchXMLNode(root, "=bandSpecificMetadata"), "bandNumber", number);
    declared->offset = 0;
    return read_number(&declared->scale,
                       band ? CPLGetXMLNode(band, "reflectanceCoefficient") : NULL,
                       "reflectanceCoefficient", path, error);
}
