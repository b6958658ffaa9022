#include "geo/raster/gdal.h"

#include <cpl_http.h>
#include <ogr_srs_api.h>

#include "geo/sandbox/sandbox.h"

#define ONLY_URL "CPL_VSIL_CURL_ALLOWED_FILENAME"
#define NO_URL "none, for Spate"
#define THREADS "GDAL_NUM_THREADS"

static const char *const options[][2] = {
    {ONLY_URL, NO_URL},
    /* GDAL would otherwise leave a note beside each .tar.gz that it reads. */
    {"CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO"},
    /* Expat loads no external entities. With no schema, text such as 007 must stay text. */
    {"GML_PARSER", "EXPAT"},
    {"GML_DOWNLOAD_WFS_SCHEMA", "NO"},
    {"GML_SKIP_RESOLVE_ELEMS", "ALL"},
    {"GML_FIELDTYPES", "ALWAYS_STRING"},
    {"LIBKML_EXTERNAL_STYLE", "NO"},
};

static void keep_failure(spate_gdal_trap *trap, const char *message)
{
    g_autoptr(GRegex) alias = g_regex_new(SPATE_ALIASES "\\d+/", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(alias, message, -1, 0, "", 0, NULL);
    g_strlcpy(trap->failure, plain, sizeof(trap->failure));
    g_strchomp(trap->failure);
}

static void CPL_STDCALL on_message(CPLErr level, CPLErrorNum number, const char *message)
{
    /* libjpeg only warns when it makes up the pixels that it has lost. */
    const bool lost_pixels = level == CE_Warning &&
                             (strstr(message, "Corrupt JPEG") || strstr(message, "Premature end"));
    spate_gdal_trap *trap = CPLGetErrorHandlerUserData();
    if ((level >= CE_Failure || lost_pixels) && !*trap->failure)
        keep_failure(trap, message);
}

static CPLHTTPResult *refuse_fetch(const char *url, CSLConstList request, GDALProgressFunc progress,
                                   void *progress_data, CPLHTTPFetchWriteFunc write,
                                   void *write_data, void *data)
{
    spate_gdal_trap *trap = data;
    g_snprintf(trap->failure, sizeof(trap->failure),
               "it refers to %.200s, and an input may not call a server", url);
    trap->called_server = true;
    CPLHTTPResult *result = CPLCalloc(1, sizeof(*result));
    result->nStatus = 1;
    result->pszErrBuf = CPLStrdup(trap->failure);
    return result;
}

/* With no search paths set, PROJ looks in the working directory for any file that a coordinate
 * system names and it lacks. Setting them to what they are stops that. */
static void confine_proj(void)
{
    char **paths = OSRGetPROJSearchPaths();
    OSRSetPROJSearchPaths((const char *const *)paths);
    CSLDestroy(paths);
}

void spate_gdal_trap_begin(spate_gdal_trap *trap)
{
    *trap = (spate_gdal_trap){
        .is_outermost = !g_str_equal(CPLGetThreadLocalConfigOption(ONLY_URL, ""), NO_URL)};
    CPLPushErrorHandlerEx(on_message, trap);
    CPLHTTPPushFetchCallback(refuse_fetch, trap);
    if (!trap->is_outermost)
        return;
    trap->options = CPLGetThreadLocalConfigOptions();
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        CPLSetThreadLocalConfigOption(options[i][0], options[i][1]);

    static gsize registered;
    if (g_once_init_enter(&registered)) {
        GDALAllRegister();
        spate_sandbox_install();
        confine_proj();
        *trap->failure = '\0';
        g_once_init_leave(&registered, TRUE);
    }
}

void spate_gdal_trap_end(spate_gdal_trap *trap)
{
    if (trap->is_outermost)
        CPLSetThreadLocalConfigOptions((const char *const *)trap->options);
    CSLDestroy(trap->options);
    CPLHTTPPopFetchCallback();
    CPLPopErrorHandler();
}

const char *spate_gdal_reason(const spate_gdal_trap *trap)
{
    return *trap->failure ? trap->failure : "GDAL gives no reason";
}

char *spate_gdal_threads_off(void)
{
    char *setting = g_strdup(CPLGetThreadLocalConfigOption(THREADS, NULL));
    CPLSetThreadLocalConfigOption(THREADS, "1");
    return setting;
}

void spate_gdal_threads_restore(char **setting)
{
    CPLSetThreadLocalConfigOption(THREADS, *setting);
    g_free(*setting);
}

/* Its projection, ellipsoid and unit, with no names or order of axes. A shift of zero says nothing.
 */
static char *parameters_of(OGRSpatialReferenceH system)
{
    char *text = NULL;
    OSRExportToProj4(system, &text);
    GString *words = g_string_new(text);
    CPLFree(text);
    g_string_replace(words, " +towgs84=0,0,0,0,0,0,0", "", 0);
    g_string_replace(words, "+datum=WGS84", "+ellps=WGS84", 0);
    g_string_replace(words, "+datum=NAD83", "+ellps=GRS80", 0);
    return g_string_free(words, FALSE);
}

static bool lacks_datum(OGRSpatialReferenceH system)
{
    const char *name = OSRGetAttrValue(system, "DATUM", 0);
    return name && (g_ascii_strncasecmp(name, "unknown", 7) == 0 ||
                    g_ascii_strncasecmp(name, "unnamed", 7) == 0);
}

bool spate_same_system(OGRSpatialReferenceH a, OGRSpatialReferenceH b)
{
    const char *const loosely[] = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                                   "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS", NULL};
    if (OSRIsSameEx(a, b, loosely))
        return true;
    /* A system that a user defines may have its axes in the other order, or name only an ellipsoid.
     */
    if (!lacks_datum(a) && !lacks_datum(b) && !OSRIsSameGeogCS(a, b))
        return false;
    g_autofree char *first = parameters_of(a), *second = parameters_of(b);
    return *first && g_str_equal(first, second);
}

bool spate_names_grid_file(const char *definition)
{
    g_autofree char *found = spate_extract("((grids|file|init|model)\\s*=[\\s\"]*[^\\s\"]*|("
                                           "PARAMETERFILE|EXTENSION)\\s*[[(]\\s*\"[^\"]*\"\\s*,"
                                           "\\s*\"[^\"]*|(GEOID)?MODEL\\s*[[(]\\s*\"PROJ [^\"]*)/",
                                           definition);
    return found != NULL;
}

guint64 spate_block_property(GDALRasterBandH band, const char *what, int column, int row)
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
        [SPATE_TYPE_FLOAT64] = GDT_Float64, [SPATE_TYPE_INT32] = GDT_Int32,
    };
    return types[type];
}
