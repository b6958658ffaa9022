/* What hides pixels besides a nodata value: alpha, GDAL's masks, sparse blocks and clouds. */
#include "geo/raster/tags.h"
#include "geo/scene/scene.h"

static bool is_used(const spate_scene *scene, int file, int number, spate_use use)
{
    for (guint i = 0; i < scene->layers->len; i++) {
        const spate_scene_layer *layer = &g_array_index(scene->layers, spate_scene_layer, i);
        if (layer->file == file && layer->number == number && layer->use == use)
            return true;
    }
    return false;
}

static void add_alpha(spate_scene *scene, GPtrArray *words, spate_scene_layer layer,
                      const char *what)
{
    if (is_used(scene, layer.file, layer.number, layer.use))
        return;
    g_array_append_val(scene->layers, layer);
    scene->bands.alpha.type = SPATE_TYPE_UINT8;
    if (!g_ptr_array_find_with_equal_func(words, what, g_str_equal, NULL))
        g_ptr_array_add(words, (gpointer)what);
}

/* Whether the product's order of bands or a flag gives it a role, even one that is not read. */
static bool has_role(const spate_chosen *beside, const spate_ndvi_params *params, int number,
                     int count)
{
    const spate_kind *kind = beside->product->kind;
    for (spate_role role = 0; role < SPATE_ROLE_COUNT; role++) {
        const char *given = spate_role_given(params, role);
        if (given && spate_matches("\\d+", given) && g_ascii_strtoll(given, NULL, 10) == number)
            return true;
        for (size_t i = 0; kind && i < G_N_ELEMENTS(kind->orders); i++)
            if (kind->orders[i].count == count && kind->orders[i].numbers[role] == number)
                return true;
    }
    return false;
}

/* Finds alpha bands itself. GDAL's masks would take a mis-tagged NIR for alpha, and miss a sixth
 * band. */
static void add_alphas(spate_scene *scene, const spate_chosen *chosen,
                       const spate_ndvi_params *params, GPtrArray *words)
{
    const spate_scene_layer *band = &chosen->layer;
    GDALDatasetH dataset = spate_scene_file(scene, band->file)->dataset;
    const int count = GDALGetRasterCount(dataset);
    for (int number = 1; number <= count; number++) {
        GDALRasterBandH each = GDALGetRasterBand(dataset, number);
        const bool tagged = GDALGetRasterColorInterpretation(each) == GCI_AlphaBand &&
                            number == count && !spate_is_spectral(each) &&
                            !has_role(chosen, params, number, count);
        if ((tagged || spate_matches("alpha", GDALGetDescription(each))) &&
            !is_used(scene, band->file, number, SPATE_USE_BAND))
            add_alpha(scene, words, (spate_scene_layer){band->file, number, SPATE_USE_ALPHA},
                      spate_scene_print(scene, "alpha in band %d", number));
    }

    const int flags = GDALGetMaskFlags(spate_layer_band(scene, band));
    if (!(flags & (GMF_ALL_VALID | GMF_ALPHA)) && flags != GMF_NODATA)
        add_alpha(scene, words,
                  (spate_scene_layer){band->file, flags & GMF_PER_DATASET ? 1 : band->number,
                                      SPATE_USE_GDAL_MASK},
                  "the mask band");

    /* Mask blocks that are not stored. They read as nodata, or else as 0, which may be a valid
     * sample. */
    if (spate_has_driver(dataset, "GTiff")) {
        const int coverage = GDALGetDataCoverageStatus(
            spate_layer_band(scene, band), 0, 0, GDALGetRasterXSize(dataset),
            GDALGetRasterYSize(dataset), GDAL_DATA_COVERAGE_STATUS_EMPTY, NULL);
        if (coverage & GDAL_DATA_COVERAGE_STATUS_EMPTY)
            add_alpha(scene, words, (spate_scene_layer){band->file, band->number, SPATE_USE_BLOCKS},
                      "sparse blocks");
    }
}

/* Finds a stack's band that has the name of some product's mask. */
static const struct spate_mask_rule *find_mask_band(const spate_scene *scene,
                                                    spate_scene_layer *layer)
{
    GDALDatasetH dataset = spate_scene_file(scene, layer->file)->dataset;
    for (const spate_kind *kind = spate_kinds; kind->name; kind++)
        if (kind->mask.part && (layer->number = spate_described_as(dataset, kind->mask.part)) > 0)
            return &kind->mask;
    return NULL;
}

static spate_status add_cloud_mask(spate_scene *scene, const spate_chosen *band, GPtrArray *words,
                                   spate_error *error)
{
    const spate_product *product = band->product;
    const struct spate_mask_rule *rule = product->kind ? &product->kind->mask : NULL;
    const spate_member *member = rule ? spate_product_find(product, rule->part) : NULL;
    spate_scene_layer layer = {band->layer.file, 1, SPATE_USE_CLOUD_MASK};
    if (member) {
        SPATE_TRY(spate_scene_add_file(scene, product, member->path, &layer.file, error));
    } else {
        const char *missing = rule && !product->kind->common_names ? rule->part : NULL;
        rule = find_mask_band(scene, &layer);
        SPATE_REQUIRE(rule || !missing, error,
                      "--mask-clouds needs the product's %.*s file, which is missing",
                      (int)strcspn(missing, ".|"), missing);
        SPATE_REQUIRE(rule, error,
                      "--mask-clouds needs a product with a cloud mask, and this has none");
    }
    g_array_append_val(scene->layers, layer);
    const bool narrow = GDALGetRasterDataType(spate_layer_band(scene, &layer)) == GDT_Byte;
    scene->bands.mask.type = narrow ? SPATE_TYPE_UINT8 : SPATE_TYPE_UINT16;
    scene->bands.mask_bits = rule->bits;
    scene->bands.mask_classes = rule->classes;
    g_ptr_array_add(words, (gpointer)spate_scene_print(
                               scene, "%s of %s", rule->words,
                               spate_base_name(spate_scene_file(scene, layer.file)->path)));
    return SPATE_OK;
}

spate_status spate_choose_masks(spate_scene *scene, const spate_chosen *bands,
                                const spate_ndvi_params *params, spate_error *error)
{
    const bool mask_clouds = params->mask_clouds;
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (int i = 0; i < scene->index->band_count; i++)
        add_alphas(scene, &bands[i], params, words);
    const bool own = words->len > 0;
    if (mask_clouds)
        SPATE_TRY(add_cloud_mask(scene, &bands[0], words, error));

    g_ptr_array_add(words, NULL);
    g_autofree char *all = g_strjoinv("; ", (char **)words->pdata);
    static const char *const sources[2][2] = {{"--mask-clouds is not given", "--mask-clouds"},
                                              {"the file", "the file and --mask-clouds"}};
    spate_scene_note(scene, "mask", *all ? all : "none", sources[own][mask_clouds]);
    return SPATE_OK;
}
