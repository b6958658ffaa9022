/* GDAL would open whatever a VRT names, so it gets a copy that names only what we have checked. */
#include "geo/sandbox/archive.h"
#include "geo/sandbox/input.h"

enum {
    MAX_DEPTH = 32,
};

typedef struct rewriter {
    spate_input vrt;
    const char *folder; /* that relative paths start from */
    spate_source_fn *admit;
    void *data;
    spate_error *error;
} rewriter;

/* Like GDAL, these ignore case, and match attributes as well as elements. */
static bool is_among(const CPLXMLNode *node, const char *const *names)
{
    return node->eType != CXT_Text && CSLFindString((CSLConstList)names, node->pszValue) >= 0;
}

#define IS(node, ...) is_among(node, (const char *const[]){__VA_ARGS__, NULL})

static bool is_unneeded(const CPLXMLNode *node)
{
    return node->eType == CXT_Comment || node->eType == CXT_Literal ||
           (node->eType == CXT_Element && *node->pszValue == '?') ||
           IS(node, "Overview", "OverviewList") ||
           (IS(node, "Metadata") && (EQUAL(CPLGetXMLValue(node, "domain", ""), "OVERVIEWS") ||
                                     EQUAL(CPLGetXMLValue(node, "format", ""), "xml")));
}

/* Whether the node could run code, or open files outside the sandbox. */
static bool is_forbidden(const CPLXMLNode *node)
{
    const char *value = node->eType == CXT_Text ? "" : CPLGetXMLValue(node, "", "");
    if (IS(node, "subClass"))
        return !spate_matches("VRT((Warped|Pansharpened)Dataset|"
                              "(Sourced|Derived|Raw|Warped|Pansharpened)RasterBand)",
                              value);
    if (IS(node, "SRS", "SourceSRS", "TargetSRS", "DEMSRS", "LayerSRS", "SrcSRS"))
        return !spate_matches("\\s*([A-Z]+\\[.*|[A-Z]+:+\\w+|urn:[\\w:.,]+|WGS84|NULL|"
                              "\\+proj=[^/]*|)\\s*",
                              value) ||
               spate_names_grid_file(value);
    if (IS(node, "Option") && EQUAL(CPLGetXMLValue(node, "key", ""), "COORDINATE_OPERATION"))
        return strchr(value, '/') != NULL;
    return (IS(node, "PixelFunctionLanguage") && !EQUAL(value, "C")) ||
           (IS(node, "DEMPath") && *value) ||
           IS(node, "PixelFunctionCode", "DestinationDataset", "GeoLocTransformer",
              "VerticalShiftGrids", "Group", "ArraySource", "SrcSQL");
}

/* Returns an absolute path, with no link or dot among its folders. */
static char *resolve(const char *given, const char *folder)
{
    g_autofree char *joined =
        folder && *given != '/' ? g_strconcat(folder, "/", given, NULL) : g_strdup(given);
    const char *inner = spate_skip_archives(joined);
    if (inner == joined)
        return spate_absolute_path(joined);
    g_autofree char *plain = g_canonicalize_filename(inner, NULL);
    return g_strdup_printf("%.*s%s", (int)(inner - joined), joined, plain);
}

static bool lies_in(const char *path, const char *root)
{
    /* An archive on disk counts as inside the folder that holds it. */
    const bool in_archive = spate_skip_archives(root) != root;
    g_autofree char *on_disk = spate_path_on_disk(path);
    char real[PATH_MAX];
    if (!in_archive && !(on_disk && realpath(on_disk, real)))
        return false;
    const char *whole = in_archive ? path : real;
    return g_str_has_prefix(whole, root) && (whole[strlen(root)] == '/' || !root[1]);
}

static spate_status replace_source(const rewriter *self, CPLXMLNode *node, bool is_raw)
{
    const char *name = spate_base_name(self->vrt.path), *given = CPLGetXMLValue(node, "", "");
    const bool is_relative =
        CPLTestBoolean(CPLGetXMLValue(node, "relativeToVRT", is_raw ? "1" : "0"));
    g_autofree char *path = resolve(given, is_relative ? self->folder : NULL);
    g_autofree char *on_disk = spate_path_on_disk(path);
    if (!*given || !on_disk || g_str_has_prefix(on_disk, "/vsi") ||
        !g_file_test(on_disk, G_FILE_TEST_EXISTS))
        return SPATE_FAIL(self->error, SPATE_ERROR_READ,
                          "%s refers to '%.200s', which is not a local file", name, given);
    if (self->vrt.root && !lies_in(path, self->vrt.root))
        return SPATE_FAIL(self->error, SPATE_ERROR_READ,
                          "%s refers to '%.200s', outside its folder or archive; only a VRT that "
                          "you name yourself may do that",
                          name, given);

    /* A VRT in an archive may refer only to files in that archive, whoever refers to it. */
    g_autofree char *archive =
        g_strndup(path, (gsize)(spate_skip_archives(path) - path) + strlen(on_disk));
    const bool enters =
        spate_skip_archives(path) != path && spate_skip_archives(self->vrt.path) == self->vrt.path;
    const spate_input source = {path, enters ? archive : self->vrt.root, self->vrt.type};
    const char *alias = NULL;
    SPATE_TRY(self->admit(self->data, source, is_raw, &alias, self->error));
    CPLDestroyXMLNode(g_steal_pointer(&node->psChild));
    CPLCreateXMLNode(node, CXT_Text, alias);
    return SPATE_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it. */
static spate_status rewrite_children(const rewriter *self, CPLXMLNode *parent, int depth)
{
    for (CPLXMLNode **link = &parent->psChild, *node; (node = *link);) {
        if (is_unneeded(node)) {
            *link = g_steal_pointer(&node->psNext);
            CPLDestroyXMLNode(node);
            continue;
        }
        /* Rewrite the children first, since dropping a comment changes the value that GDAL sees. */
        if (depth < MAX_DEPTH)
            SPATE_TRY(rewrite_children(self, node, depth + 1));
        if (depth == MAX_DEPTH || is_forbidden(node))
            return SPATE_FAIL(self->error, SPATE_ERROR_READ,
                              "%s has a %.40s that could run code or reach other files",
                              spate_base_name(self->vrt.path), node->pszValue);
        if (IS(node, "SourceFilename", "SourceDataset", "SrcDataSource"))
            SPATE_TRY(replace_source(self, node,
                                     IS(node, "SourceFilename") && IS(parent, "VRTRasterBand")));
        link = &node->psNext;
    }
    return SPATE_OK;
}

spate_status spate_vrt_rewrite(char **text, spate_input vrt, spate_source_fn *admit, void *data,
                               spate_error *error)
{
    g_autoptr(CPLXMLNode) document = NULL;
    SPATE_TRY(spate_read_xml(&document, vrt.path, error));
    const char *top = vrt.type == GDAL_OF_RASTER ? "VRTDataset" : "OGRVRTDataSource";
    CPLXMLNode *root = document;
    while (root && (root->eType != CXT_Element || !g_str_equal(root->pszValue, top)))
        root = root->psNext;
    if (!root)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s has no %s", spate_base_name(vrt.path), top);
    CPLDestroyXMLNode(g_steal_pointer(&root->psNext));

    /* The sources of a VRT that is a link lie beside its target. */
    char real[PATH_MAX];
    g_autofree char *folder = g_path_get_dirname(realpath(vrt.path, real) ? real : vrt.path);
    SPATE_TRY(rewrite_children(&(rewriter){vrt, folder, admit, data, error}, root, 0));
    g_autoptr(spate_document) rewritten = CPLSerializeXMLTree(root);
    *text = g_strdup(rewritten);
    return SPATE_OK;
}

static void clear_source(gpointer source)
{
    g_free(((spate_vrt_source *)source)->path);
    g_free(((spate_vrt_source *)source)->alias);
}

static bool keeps_samples(const CPLXMLNode *source)
{
    for (const CPLXMLNode *node = source->psChild; node; node = node->psNext)
        if (IS(node, "ScaleOffset", "ScaleRatio", "Exponent", "LUT", "ColorTableComponent"))
            return false;
    return IS(source, "SimpleSource", "ComplexSource", "AveragedSource");
}

GArray *spate_vrt_sources(GDALRasterBandH band, bool unchanged)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(spate_vrt_source));
    g_array_set_clear_func(sources, clear_source);
    if (!spate_has_driver(GDALGetBandDataset(band), "VRT"))
        return sources;
    for (char **item = GDALGetMetadata(band, "vrt_sources"); item && *item; item++) {
        g_autoptr(CPLXMLNode) node = CPLParseXMLString(CPLParseNameValue(*item, NULL));
        const char *alias = node ? CPLGetXMLValue(node, "SourceFilename", "") : "";
        g_autofree char *path = spate_sandbox_resolve(alias);
        if (!node || !path || (unchanged && !keeps_samples(node)))
            return g_array_set_size(sources, 0);
        const spate_vrt_source source = {
            g_steal_pointer(&path), g_strdup(alias),
            (int)g_ascii_strtoll(CPLGetXMLValue(node, "SourceBand", "1"), NULL, 10)};
        g_array_append_val(sources, source);
    }
    return sources;
}
