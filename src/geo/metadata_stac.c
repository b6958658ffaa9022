/* A STAC item that lies beside the files that it describes. */
#include "geo/product.h"
#include "support/json.h"

enum {
    FIRST_BASELINE_WITH_OFFSET = 4,
    /* In a larger folder, every scene would read every other's item. */
    MAX_UNRELATED = 64,
};

/* The file's name in the asset's address, which may end with a query. */
static char *name_of(JsonNode *asset)
{
    const char *href = spate_json_text(spate_json_member(asset, "href"));
    g_autofree char *path = g_strndup(href, href ? strcspn(href, "?") : 0);
    return g_strdup(path ? spate_base_name(path) : "");
}

/* Downloaders keep the address's name, or put the item's before it, or use the asset's key. Only
 * the first tells that an item is this file's, if its own name is not `related` to the product's.
 */
static JsonNode *find_asset(JsonNode *item, const spate_member *file, bool related)
{
    JsonNode *assets = spate_json_member(item, "assets"), *asset = NULL;
    if (!assets || !JSON_NODE_HOLDS_OBJECT(assets))
        return NULL;
    JsonObjectIter each;
    json_object_iter_init(&each, json_node_get_object(assets));
    while (json_object_iter_next(&each, NULL, &asset)) {
        g_autofree char *name = name_of(asset);
        if (related ? *name && g_str_has_suffix(file->path, name)
                    : g_str_equal(spate_base_name(file->path), name))
            return asset;
    }
    return related ? spate_json_member(assets, file->part) : NULL;
}

/* Version 1.1 moved the fields of raster:bands to bands, or to the asset. */
static double band_field(JsonNode *asset, int number, const char *old_key, const char *key)
{
    const guint index = (guint)number - 1;
    return spate_json_number(
        spate_json_member(spate_json_element(spate_json_member(asset, "raster:bands"), index),
                          old_key),
        spate_json_number(
            spate_json_member(spate_json_element(spate_json_member(asset, "bands"), index), key),
            spate_json_number(spate_json_member(asset, key), SPATE_AUTO)));
}

static void declare(JsonNode *item, JsonNode *asset, int number, spate_declared *declared)
{
    JsonNode *properties = spate_json_member(item, "properties");
    declared->scale = band_field(asset, number, "scale", "raster:scale");
    declared->offset = band_field(asset, number, "offset", "raster:offset");
    declared->nodata = band_field(asset, number, "nodata", "nodata");

    /* Earth Search changes the pixels of its own copies, and not those of the originals. */
    g_autofree char *name = name_of(asset);
    const bool applied =
        (spate_json_is_true(spate_json_member(properties, "earthsearch:boa_offset_applied")) ||
         spate_json_is_true(spate_json_member(properties, "sentinel:boa_offset_applied"))) &&
        !g_str_has_suffix(name, ".jp2");
    const char *baseline = spate_json_text(spate_json_member(properties, "s2:processing_baseline"));
    if (applied) {
        declared->offset = 0;
        g_strlcat(declared->source, ", which has boa_offset_applied", sizeof(declared->source));
    } else if (declared->offset == SPATE_AUTO && baseline) {
        declared->scale = 1e-4;
        declared->offset = g_ascii_strtod(baseline, NULL) >= FIRST_BASELINE_WITH_OFFSET ? -0.1 : 0;
        g_strlcat(declared->source, ", by its processing baseline", sizeof(declared->source));
    } else if (declared->offset == SPATE_AUTO && declared->scale != SPATE_AUTO) {
        declared->offset = 0;
    }
}

static spate_status read_item(const char *path, bool related, const spate_member *file, int number,
                              spate_declared *declared, spate_error *error)
{
    g_autoptr(spate_document) text = NULL;
    SPATE_TRY(spate_read_document(&text, path, error));
    g_autoptr(JsonNode) item = NULL;
    SPATE_TRY(spate_json_parse(&item, text, spate_base_name(path), error));
    JsonNode *asset = find_asset(item, file, related);
    if (asset) {
        g_strlcpy(declared->source, spate_base_name(path), sizeof(declared->source));
        declare(item, asset, number, declared);
    }
    return SPATE_OK;
}

/* Named after the product, or with a name that says nothing. */
static bool is_related(const char *name, const spate_product *product)
{
    const size_t length = strlen(product->id);
    return length == 0 || (g_str_has_prefix(name, product->id) && !g_ascii_isalnum(name[length])) ||
           spate_matches("(stac|item|stac.item|metadata)\\.json", name);
}

spate_status spate_read_stac(const spate_product *product, const spate_member *file, int number,
                             spate_declared *declared, spate_error *error)
{
    for (guint i = 0; !*declared->source && i < product->documents->len; i++) {
        const char *name = product->documents->pdata[i];
        if (!g_str_has_suffix(name, ".json"))
            continue;
        g_autofree char *path = g_build_filename(product->folder, name, NULL);
        if (is_related(name, product))
            SPATE_TRY(read_item(path, true, file, number, declared, error));
        else if (product->documents->len <= MAX_UNRELATED)
            read_item(path, false, file, number, declared, NULL);
    }
    return SPATE_OK;
}
