#include "fuzz.h"
#include "geo/products/product.h"

static bool declares(spate_metadata_fn *read, const char *id, const char *part, const char *name)
{
    g_autoptr(GPtrArray) documents = g_ptr_array_new();
    g_ptr_array_add(documents, (gpointer)name);
    const spate_product product = {.folder = ".", .id = id, .documents = documents};
    spate_declared declared = SPATE_NOTHING_DECLARED;
    return FUZZ_CALL(read, &product, &(spate_member){"./B04.tif", part}, 1, &declared) &&
           declared.scale != SPATE_AUTO;
}

bool fuzz_landsat(fuzz_input input)
{
    return declares(spate_read_landsat, "LC09_L1", "B4", fuzz_file("LC09_L1_MTL.txt", input)) +
           declares(spate_read_landsat, "LC09_L2", "B4", fuzz_file("LC09_L2_MTL.txt", input));
}

bool fuzz_stac(fuzz_input input)
{
    return declares(spate_read_stac, "a", "B04", fuzz_file("a.json", input));
}

bool fuzz_xml(fuzz_input input)
{
    return declares(spate_read_sentinel2, "T33XWJ_20220413T150759", "B04",
                    fuzz_file("MTD_MSIL2A.xml", input)) +
           declares(spate_read_planet, "a", "AnalyticMS", fuzz_file("a_metadata.xml", input));
}

/* Only TIFF, whose blocks we inflate: GDAL's other drivers are its own to test. */
bool fuzz_geotiff(fuzz_input input)
{
    spate_scene *scene = NULL;
    if (input.size < 4 ||
        (memcmp(input.data, "II*\0", 4) != 0 && memcmp(input.data, "MM\0*", 4) != 0) ||
        !FUZZ_CALL(spate_scene_open_raster, &scene, fuzz_file("a.tif", input)))
        return false;
    const spate_scene_info *info = spate_scene_describe(scene);
    bool taken = info->window_size < 1 << 22;
    g_autofree void *memory = taken ? g_malloc(info->window_size) : NULL;
    for (int i = 0; taken && i < MIN(info->window_count, 4); i++)
        taken = FUZZ_CALL(spate_scene_read, scene, i, memory, NULL);
    spate_scene_close(scene);

    /* As a scene's bands, its tags are read too. */
    spate_ndvi_params params = spate_ndvi_defaults();
    params.red = params.nir = "1";
    if (taken && FUZZ_CALL(spate_scene_open, &scene, "a.tif", &params))
        spate_scene_close(scene);
    return taken;
}
