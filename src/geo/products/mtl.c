/* Landsat's MTL file: keys and values, in groups that repeat each other's keys. It comes as lines
 * of KEY = value, as XML and as JSON. */
#include "geo/products/product.h"
#include "io/json.h"

/* One of the three is set. */
typedef struct mtl {
    char *path;
    GStrv lines;
    CPLXMLNode *xml;
    JsonNode *json;
} mtl;

static void clear_mtl(mtl *self)
{
    g_free(self->path);
    g_strfreev(self->lines);
    g_clear_pointer(&self->xml, CPLDestroyXMLNode);
    g_clear_pointer(&self->json, json_node_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mtl, clear_mtl)

/* Returns the key's value in the group, or NULL. A truncated group has none. */
static const char *look_up_line(char **lines, const char *group, const char *key)
{
    const char *found = NULL;
    bool inside = false;
    for (char **line = lines; *line; line++) {
        const size_t length = strcspn(*line, " \t=");
        const char *value = *line + length + strspn(*line + length, " \t=");
        if (g_str_equal(value, group)) {
            if (inside)
                return found;
            inside = true;
        } else if (inside && length == strlen(key) && g_str_has_prefix(*line, key)) {
            found = value;
        }
    }
    return NULL;
}

static char *look_up(const mtl *self, const char *group, const char *key)
{
    if (self->lines)
        return g_strdup(look_up_line(self->lines, group, key));
    if (self->xml) {
        g_autofree char *anywhere = g_strconcat("=", group, NULL);
        CPLXMLNode *node = CPLSearchXMLNode(self->xml, anywhere);
        return node ? g_strdup(CPLGetXMLValue(node, key, NULL)) : NULL;
    }
    JsonNode *root = spate_json_member(self->json, "LANDSAT_METADATA_FILE");
    if (!root)
        root = spate_json_member(self->json, "L1_METADATA_FILE");
    JsonNode *value = spate_json_member(spate_json_member(root, group), key);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (!value || spate_json_text(value))
        return g_strdup(spate_json_text(value));
    return g_strdup(g_ascii_dtostr(digits, sizeof(digits), spate_json_number(value, NAN)));
}

static spate_status read_number(double *number, const mtl *self, const char *group, const char *key,
                                spate_error *error)
{
    g_autofree char *both = g_strconcat(key, " in a whole ", group, NULL);
    g_autofree char *text = look_up(self, group, key);
    return spate_metadata_number(number, text, text ? key : both, self->path, error);
}

static char *find_mtl(const spate_product *product)
{
    static const char *const endings[] = {"_MTL.txt", "_MTL.TXT", "_MTL.xml", "_MTL.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *path = g_strconcat(product->folder, "/", product->id, endings[i], NULL);
        if (VSIStatL(path, &(VSIStatBufL){0}) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

static spate_status parse(mtl *self, spate_error *error)
{
    if (g_str_has_suffix(self->path, ".xml"))
        return spate_read_xml(&self->xml, self->path, error);
    g_autoptr(spate_document) text = NULL;
    SPATE_TRY(spate_read_document(&text, self->path, error));
    if (g_str_has_suffix(self->path, ".json"))
        return spate_json_parse(&self->json, text, spate_base_name(self->path), error);
    self->lines = g_strsplit_set(text, "\r\n", 0);
    for (char **line = self->lines; *line; line++)
        g_strstrip(*line);
    return SPATE_OK;
}

/* Returns the reflectance for a unit of radiance with the sun overhead, for TM and ETM+ before
 * Collection 1, and 0 for any other product. Their MTL has only radiance, and their name has the
 * day. The irradiances are from Chander, Markham and Helder (2009). */
static double reflectance_per_radiance(const char *id, const char *part)
{
    static const double irradiances[][7] = {
        {1983, 1795, 1539, 1028, 219.8, NAN, 83.49},
        {1983, 1796, 1536, 1031, 220.0, NAN, 83.44},
        {1997, 1812, 1533, 1039, 230.8, NAN, 84.90},
    };
    g_autofree char *day = spate_extract("^L(?:T[45]|E7)\\d{10}(\\d{3})[A-Z]{3}", id);
    if (!day || !spate_matches("B[1-57]", part))
        return 0;
    const double distance = 1 - 0.01672 * cos((g_ascii_strtod(day, NULL) - 4) * 2 * G_PI / 365.25);
    return G_PI * distance * distance / irradiances[MIN(id[2] - '4', 2)][part[1] - '1'];
}

static spate_status read_rescaling(spate_declared *declared, const mtl *self, const char *group,
                                   const char *id, const char *part, spate_error *error)
{
    g_autofree char *wanted = g_strconcat("REFLECTANCE_MULT_BAND_", part + 1, NULL);
    g_autofree char *stated = look_up(self, group, wanted);
    const double factor = stated ? 0 : reflectance_per_radiance(id, part);
    const char *quantity = factor ? "RADIANCE" : "REFLECTANCE";
    g_autofree char *scale = g_strconcat(quantity, "_MULT_BAND_", part + 1, NULL);
    g_autofree char *offset = g_strconcat(quantity, "_ADD_BAND_", part + 1, NULL);
    SPATE_TRY(read_number(&declared->scale, self, group, scale, error));
    SPATE_TRY(read_number(&declared->offset, self, group, offset, error));
    declared->scale *= factor ? factor : 1;
    declared->offset *= factor ? factor : 1;
    return SPATE_OK;
}

spate_status spate_read_landsat(const spate_product *product, const spate_member *file, int number,
                                spate_declared *declared, spate_error *error)
{
    const bool level2 = spate_matches("L..._(L2|CU|AK|HI).*", product->id);
    g_auto(mtl) self = {find_mtl(product)};
    if (!self.path && level2)
        return SPATE_OK; /* all level-2 scenes have the same scale and offset */
    if (!self.path)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s_MTL.txt, which has the offset, is missing",
                          product->id);
    SPATE_TRY(spate_product_check_link(product, self.path, error));
    SPATE_TRY(parse(&self, error));

    const char *group = level2 ? "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS"
                        : spate_matches(".*_01_..|[^_]*", product->id)
                            ? "RADIOMETRIC_RESCALING"
                            : "LEVEL1_RADIOMETRIC_RESCALING";
    SPATE_TRY(read_rescaling(declared, &self, group, product->id, file->part, error));
    spate_declare_source(declared, self.path);
    if (level2)
        return SPATE_OK;

    double degrees = 0;
    SPATE_TRY(read_number(&degrees, &self, "IMAGE_ATTRIBUTES", "SUN_ELEVATION", error));
    if (degrees <= 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s says that the scene was taken at night",
                          spate_base_name(self.path));
    declared->scale /= sin(degrees * G_PI / 180);
    declared->offset /= sin(degrees * G_PI / 180);
    g_strlcat(declared->source, ", over the sine of the sun's elevation", sizeof(declared->source));
    return SPATE_OK;
}
