/* Landsat's MTL file: lines of KEY = value, in groups that repeat each other's keys. */
#include "geo/product.h"

/* The value within `lines`, or NULL. A group that is cut short has none. */
static const char *look_up(char **lines, const char *group, const char *key)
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

static spate_status read_number(double *number, char **lines, const char *group, const char *key,
                                const char *path, spate_error *error)
{
    g_autofree char *both = g_strconcat(key, " in a whole ", group, NULL);
    const char *text = look_up(lines, group, key);
    return spate_metadata_number(number, text, text ? key : both, path, error);
}

spate_status spate_read_landsat(const spate_product *product, const spate_member *file, int number,
                                spate_declared *declared, spate_error *error)
{
    const bool level2 = product->id[strlen("LC08_L")] == '2';
    g_autofree char *path = g_strconcat(product->folder, "/", product->id, "_MTL.txt", NULL);
    if (level2 && VSIStatL(path, &(VSIStatBufL){0}) != 0)
        return SPATE_OK; /* every scene of that level has the same figures */

    g_autoptr(spate_document) text = NULL;
    SPATE_TRY(spate_read_document(&text, path, error));
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", 0);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);

    const char *group =
        level2 ? "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS" : "LEVEL1_RADIOMETRIC_RESCALING";
    g_autofree char *scale = g_strconcat("REFLECTANCE_MULT_BAND_", file->part + 1, NULL);
    g_autofree char *offset = g_strconcat("REFLECTANCE_ADD_BAND_", file->part + 1, NULL);
    SPATE_TRY(read_number(&declared->scale, lines, group, scale, path, error));
    SPATE_TRY(read_number(&declared->offset, lines, group, offset, path, error));
    g_strlcpy(declared->source, spate_base_name(path), sizeof(declared->source));
    if (level2)
        return SPATE_OK;

    double degrees = 0;
    SPATE_TRY(read_number(&degrees, lines, "IMAGE_ATTRIBUTES", "SUN_ELEVATION", path, error));
    if (degrees <= 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s says that the scene was taken at night",
                          spate_base_name(path));
    declared->scale /= sin(degrees * G_PI / 180);
    declared->offset /= sin(degrees * G_PI / 180);
    g_strlcat(declared->source, ", over the sine of the sun's elevation", sizeof(declared->source));
    return SPATE_OK;
}
