#include "geo/gdal.h"

/* GDAL would otherwise leave a note beside each .tar.gz that it reads. */
#define LEAVES_NOTES "CPL_VSIL_GZIP_WRITE_PROPERTIES"

static void CPL_STDCALL on_message(CPLErr level, CPLErrorNum number, const char *message)
{
    /* libjpeg only warns when it makes up the pixels that it has lost. */
    const bool lost_pixels = level == CE_Warning &&
                             (strstr(message, "Corrupt JPEG") || strstr(message, "Premature end"));
    spate_gdal_trap *trap = CPLGetErrorHandlerUserData();
    if ((level >= CE_Failure || lost_pixels) && !*trap->failure) {
        g_strlcpy(trap->failure, message, sizeof(trap->failure));
        g_strchomp(trap->failure);
    }
}

void spate_gdal_trap_begin(spate_gdal_trap *trap)
{
    *trap->failure = '\0';
    CPLPushErrorHandlerEx(on_message, trap);
    trap->sets_option = !CPLGetThreadLocalConfigOption(LEAVES_NOTES, NULL);
    if (trap->sets_option)
        CPLSetThreadLocalConfigOption(LEAVES_NOTES, "NO");

    static gsize registered;
    if (g_once_init_enter(&registered)) {
        GDALAllRegister();
        *trap->failure = '\0';
        g_once_init_leave(&registered, TRUE);
    }
}

void spate_gdal_trap_end(spate_gdal_trap *trap)
{
    if (trap->sets_option)
        CPLSetThreadLocalConfigOption(LEAVES_NOTES, NULL);
    CPLPopErrorHandler();
}

const char *spate_gdal_reason(const spate_gdal_trap *trap)
{
    return *trap->failure ? trap->failure : "GDAL gives no reason";
}

char *spate_absolute_path(const char *path)
{
    const bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    char resolved[PATH_MAX];
    if (!realpath(folder, resolved))
        return g_canonicalize_filename(path, NULL);
    return g_build_filename(resolved, is_folder ? NULL : spate_base_name(path), NULL);
}

spate_status spate_gdal_open(GDALDatasetH *dataset, const char *path, spate_error *error)
{
    SPATE_GDAL_TRAP(trap);
    *dataset = GDALOpenEx(path, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, NULL, NULL, NULL);
    if (!*dataset)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "cannot open %s: %s", spate_base_name(path),
                          spate_gdal_reason(&trap));
    return SPATE_OK;
}

guint64 spate_block_figure(GDALRasterBandH band, const char *what, int column, int row)
{
    char key[48];
    g_snprintf(key, sizeof(key), "BLOCK_%s_%d_%d", what, column, row);
    const char *text = GDALGetMetadataItem(band, key, "TIFF");
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

GDALDataType spate_gdal_type(spate_type type)
{
    static const GDALDataType types[] = {
        [SPATE_TYPE_UINT8] = GDT_Byte,      [SPATE_TYPE_UINT16] = GDT_UInt16,
        [SPATE_TYPE_INT16] = GDT_Int16,     [SPATE_TYPE_FLOAT32] = GDT_Float32,
        [SPATE_TYPE_FLOAT64] = GDT_Float64,
    };
    return types[type];
}
