/* A STAC item that lies beside the files that it describes. Its addresses are never opened. */
#include "geo/products/product.h"
#include "io/json.h"

enum {
    /* Unrelated items are not read in a larger folder, or every scene would read every other's. */
    MAX_UNRELATED = 64,
};

/* The file's name in the asset's address, which may end with a query. */
static char *name_of(JsonNode *asset)
{
    const char *href = spate_json_text(spate_json_member(asset, "href"));
    g_autofree char *path = g_strndup(href, href ? strcspn(href, "?") : 0);
    return g_strdup(path ? spate_base_name(path) : "");
}

/* Finds the file's asset. Downloaders keep the address's name, prefix it with the item's, or use
 * the asset's key. If the item's name is not `related` to the product's, only the first counts. */
static JsonNode *find_asset(JsonNode *item, const spate_member *file, bool related)
{
    JsonNode *assets = spate_json_member(item, "assets"), *asset = NULL;
    if (!assets || !JSON_NODE_HOLDS_OBJECT(assets))
        return NULL;
    JsonObjectIter each;
    json_object_iter_init(&each, json_node_get_object(assets));
    while (json_object_iter_next(&each, NULL, &asset)) {
        g_autofree char *name = name_of(asset);
        const char *own = spate_base_name(file->path);
        if (g_str_equal(own, name) || (related && *name && g_str_has_suffix(own, name) &&
                                       !g_ascii_isalnum(own[strlen(own) - strlen(name) - 1])))
            return asset;
    }
    return related && file->part ? spate_json_member(assets, file->part) : NULL;
}

/* Nodata may be "nan", and some catalogues quote every number. Other text gives NaN. */
static double number_in(JsonNode *owner, const char *key, double fallback)
{
    JsonNode *node = spate_json_member(owner, key);
    double number = NAN;
    if (!spate_json_text(node))
        return spate_json_number(node, fallback);
    return spate_metadata_number(&number, spate_json_text(node), key, "", NULL) ? NAN : number;
}

/* STAC 1.1 moved the fields of raster:bands to bands, and allows them on the owner too. */
static double own_field(JsonNode *owner, guint index, const char *old_key, const char *key)
{
    JsonNode *old_band = spate_json_element(spate_json_member(owner, "raster:bands"), index);
    JsonNode *band = spate_json_element(spate_json_member(owner, "bands"), index);
    return number_in(old_band, old_key, number_in(band, key, number_in(owner, key, SPATE_AUTO)));
}

/* Finds an asset's band by name in the item's own list, which has the bands of all its assets. */
static guint index_in_item(JsonNode *properties, JsonNode *asset, guint index)
{
    const char *name = spate_json_text(
        spate_json_member(spate_json_element(spate_json_member(asset, "bands"), index), "name"));
    JsonNode *band = NULL;
    for (guint i = 0;
         name && (band = spate_json_element(spate_json_member(properties, "bands"), i)); i++)
        if (g_strcmp0(spate_json_text(spate_json_member(band, "name")), name) == 0)
            return i;
    return name ? G_MAXINT : index;
}

static double band_field(JsonNode *properties, JsonNode *asset, int number, const char *old_key,
                         const char *key)
{
    const guint index = (guint)number - 1;
    const double own = own_field(asset, index, old_key, key);
    return own != SPATE_AUTO
               ? own
               : own_field(properties, index_in_item(properties, asset, index), old_key, key);
}

/* Returns the processing baseline, which each catalogue keeps in another place, or 0. */
static double baseline_of(JsonNode *item, JsonNode *properties)
{

    JsonNode *names[] = {spate_json_member(properties, "s2:product_uri"),
                         spate_json_member(properties, "sentinel:product_id"),
                         spate_json_member(item, "id")};
    double baseline = number_in(properties, "s2:processing_baseline", 0);
    for (size_t i = 0; !(baseline > 0) && i < G_N_ELEMENTS(names); i++)
        baseline = spate_baseline_in(spate_json_text(names[i]));
    return baseline;
}

static void declare(JsonNode *item, JsonNode *asset, int number, spate_declared *declared)
{
    JsonNode *properties = spate_json_member(item, "properties");
    declared->scale = band_field(properties, asset, number, "scale", "raster:scale");
    declared->offset = band_field(properties, asset, number, "offset", "raster:offset");
    declared->nodata = band_field(properties, asset, number, "nodata", "nodata");

    /* Earth Search applies the offset to its own copies, but not to the original JPEG 2000
     * files. */
    g_autofree char *name = name_of(asset);
    const bool applied =
        (spate_json_is_true(spate_json_member(properties, "earthsearch:boa_offset_applied")) ||
         spate_json_is_true(spate_json_member(properties, "sentinel:boa_offset_applied"))) &&
        !g_str_has_suffix(name, ".jp2");
    if (applied) {
        declared->offset = 0;
        g_strlcat(declared->source, ", which has boa_offset_applied", sizeof(declared->source));
    } else if (declared->offset == SPATE_AUTO && baseline_of(item, properties)) {
        spate_declare_baseline(declared, baseline_of(item, properties));
        return;
    }
    declared->doubtful = declared->offset == 0;
}

/* Two items that name the file must agree, since either could be the right one. */
static spate_status read_item(JsonNode *item, const char *path, bool related,
                              const spate_member *file, int number, spate_declared *declared,
                              spate_error *error)
{
    JsonNode *asset = find_asset(item, file, related);
    if (!asset)
        return SPATE_OK;
    spate_declared found = SPATE_NOTHING_DECLARED;
    spate_declare_source(&found, path);
    declare(item, asset, number, &found);
    if (declared->offset == SPATE_AUTO && (found.offset != SPATE_AUTO || !*declared->source))
        *declared = found;
    else if (found.offset != SPATE_AUTO && found.offset != declared->offset)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "STAC items in %s and %s give %s offsets of %g and %g",
                          spate_base_name(declared->path), spate_base_name(path),
                          spate_base_name(file->path), declared->offset, found.offset);
    return SPATE_OK;
}

/* Reads a file with one item, or with the several that a search returned. */
static spate_status read_items(const char *path, bool related, const spate_member *file, int number,
                               spate_declared *declared, spate_error *error)
{
    g_autoptr(spate_document) text = NULL;
    g_autoptr(JsonNode) root = NULL;
    spate_status status = spate_read_document(&text, path, error);
    const bool has_assets = status == SPATE_OK && strstr(text, "\"assets\"");
    if (status == SPATE_OK && (has_assets || (related && file->part)))
        status = spate_json_parse(&root, text, spate_base_name(path), error);
    if (!root)
        return related && (has_assets || file->part) ? status : SPATE_OK;

    JsonNode *features = spate_json_member(root, "features"), *item = NULL;
    for (guint i = 0; (item = spate_json_element(features, i)); i++)
        SPATE_TRY(read_item(item, path, related, file, number, declared, error));
    return read_item(root, path, related, file, number, declared, error);
}

/* Whether the document is named after the product, or has a generic name. */
static bool is_related(const char *name, const char *id)
{
    static const char *const plain[] = {"stac.json",      "item.json",     "stac-item.json",
                                        "stac_item.json", "metadata.json", NULL};
    const size_t length = strlen(id);
    return length == 0 || (g_str_has_prefix(name, id) && !g_ascii_isalnum(name[length])) ||
           CSLFindString((CSLConstList)plain, name) >= 0;
}

spate_status spate_read_stac(const spate_product *product, const spate_member *file, int number,
                             spate_declared *declared, spate_error *error)
{
    g_autofree char *id = product->id ? g_strdup(product->id) : spate_stem(file->path);
    const GPtrArray *names = product->documents;
    for (int related = 1; related >= 0; related--) {
        for (guint i = 0; i < names->len; i++) {
            if (!g_str_has_suffix(names->pdata[i], ".json") ||
                is_related(names->pdata[i], id) != related)
                continue;
            g_autofree char *path = g_build_filename(product->folder, names->pdata[i], NULL);
            const spate_status status =
                spate_product_check_link(product, path, related ? error : NULL);
            if (related || status == SPATE_OK) {
                SPATE_TRY(status);
                SPATE_TRY(read_items(path, related, file, number, declared, error));
            }
        }
        if (declared->offset != SPATE_AUTO || names->len > MAX_UNRELATED)
            break;
    }
    return SPATE_OK;
}
