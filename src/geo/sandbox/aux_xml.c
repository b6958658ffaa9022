#include "geo/sandbox/aux_xml.h"

#include "geo/raster/gdal.h"

#define ENDING ".aux.xml"

typedef struct sidecar {
    char *raster;
    GDALDatasetH alone; /* the raster with no sidecars, once it is needed */
} sidecar;

/* Whether the description only repeats the GeoTIFF's own, which GDAL copies into sidecars. */
static bool repeats_name(sidecar *self, const CPLXMLNode *band)
{
    if (!self->alone && spate_is_tiff(self->raster))
        self->alone = GDALOpenEx(self->raster, GDAL_OF_RASTER, (const char *[]){"GTiff", NULL},
                                 (const char *[]){"GEOREF_SOURCES=NONE", NULL},
                                 (const char *[]){spate_base_name(self->raster), NULL});
    const int number = (int)g_ascii_strtoll(CPLGetXMLValue(band, "band", "0"), NULL, 10);
    GDALRasterBandH own = self->alone ? GDALGetRasterBand(self->alone, number) : NULL;
    return own && g_str_equal(GDALGetDescription(own), CPLGetXMLValue(band, "Description", ""));
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it. */
static bool has_only_statistics(sidecar *self, const CPLXMLNode *parent, int depth)
{
    bool is_so = true;
    for (const CPLXMLNode *node = parent->psChild; node && is_so; node = node->psNext) {
        if (node->eType != CXT_Element || EQUAL(node->pszValue, "Histograms"))
            continue;
        if (EQUAL(node->pszValue, "Description"))
            is_so = repeats_name(self, parent);
        else if (spate_matches("PAMRasterBand|Metadata", node->pszValue))
            is_so = depth > 0 && has_only_statistics(self, node, depth - 1);
        else
            is_so = spate_matches("STATISTICS_.*|INTERLEAVE|COMPRESSION.*",
                                  CPLGetXMLValue(node, "key", ""));
    }
    return is_so;
}

bool spate_holds_only_statistics(const char *path)
{
    g_autoptr(CPLXMLNode) root = NULL;
    if (!g_str_has_suffix(path, ENDING) || spate_read_xml(&root, path, NULL) != SPATE_OK ||
        !EQUAL(root->pszValue, "PAMDataset"))
        return false;
    SPATE_GDAL_TRAP(ignored);
    g_autofree char *raster = g_strndup(path, strlen(path) - strlen(ENDING));
    sidecar self = {raster};
    const bool is_so = has_only_statistics(&self, root, 2);
    g_clear_pointer(&self.alone, GDALClose);
    return is_so;
}
