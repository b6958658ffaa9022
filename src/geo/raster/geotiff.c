#include <unistd.h>

#include "geo/options.h"
#include "geo/raster/header.h"
#include "io/ordered_workers.h"
#include "io/partial.h"
#include "pixel/array.h"

#define INT16_UNITS 10000
#define WRITEBACK_PIXELS (1 << 22)
#define TILE SPATE_RASTER_TILE

struct spate_geotiff {
    spate_geotiff_layout layout;
    spate_geotiff_params params;
    int threads;
    bool has_few_values; /* which compress better with no predictor */
    char *path;
    spate_partial *partial;
    GDALDatasetH dataset;
    int64_t pixels_written;
    uint64_t unfit;
    double tile[TILE * TILE]; /* room for one of any type */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_geotiff, spate_geotiff_destroy)

static spate_status write_failure(const spate_geotiff *self, const spate_gdal_trap *trap,
                                  spate_error *error)
{
    return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write %s: %s", self->path,
                      spate_gdal_reason(trap));
}

/* Removes the empty partial file and returns its path. GDAL would truncate it, and ext4 flushes a
 * truncated file when it is closed. */
static char *remove_placeholder(const spate_partial *partial)
{
    unlink(partial);
    return spate_absolute_path(partial);
}

static spate_type stored_type(const spate_geotiff *self)
{
    return self->params.int16 ? SPATE_TYPE_INT16 : self->layout.type;
}

/* A COG is copied from a plain tiled file, which is left uncompressed. */
static GStrv creation_options(const spate_geotiff *self, bool for_cog)
{
    const spate_compression compress =
        self->params.cog && !for_cog ? SPATE_COMPRESSION_NONE : self->params.compress;
    g_autofree char *threads = g_strdup_printf("NUM_THREADS=%d", self->threads);
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    g_strv_builder_add(options, "BIGTIFF=IF_SAFER");
    if (for_cog)
        g_strv_builder_add(options, "RESAMPLING=AVERAGE");
    else
        g_strv_builder_add_many(options, "TILED=YES", "INTERLEAVE=BAND", "PHOTOMETRIC=MINISBLACK",
                                /* Every tile is stored, but a cancelled file is not filled out. */
                                "SPARSE_OK=YES", "@WRITE_EMPTY_TILES_SYNCHRONOUSLY=YES", NULL);

    const bool floating = stored_type(self) >= SPATE_TYPE_FLOAT32;
    const char *predictor = floating && self->has_few_values
                                ? (for_cog ? "PREDICTOR=NO" : "PREDICTOR=1")
                            : for_cog  ? "PREDICTOR=YES"
                            : floating ? "PREDICTOR=3"
                                       : "PREDICTOR=2";
    if (compress == SPATE_COMPRESSION_DEFLATE)
        g_strv_builder_add_many(options, "COMPRESS=DEFLATE", for_cog ? "LEVEL=1" : "ZLEVEL=1",
                                predictor, threads, NULL);
    else if (compress == SPATE_COMPRESSION_ZSTD)
        g_strv_builder_add_many(options, "COMPRESS=ZSTD", for_cog ? "LEVEL=1" : "ZSTD_LEVEL=1",
                                predictor, threads, NULL);
    else
        g_strv_builder_add(options, "COMPRESS=NONE");
    return g_strv_builder_end(options);
}

static void label(spate_geotiff *self, GDALDatasetH header)
{
    if (header) {
        spate_copy_labels(header, self->dataset);
        spate_copy_georeferencing(header, self->dataset);
    }
    for (int number = 1; number <= self->layout.band_count; number++) {
        GDALRasterBandH band = GDALGetRasterBand(self->dataset, number);
        if (self->params.int16) {
            GDALSetRasterNoDataValue(band, INT16_MIN);
            GDALSetRasterScale(band, GDALGetRasterScale(band, NULL) / INT16_UNITS);
            GDALSetRasterOffset(band, GDALGetRasterOffset(band, NULL));
        } else if (!header && (self->layout.type == SPATE_TYPE_FLOAT32 ||
                               self->layout.type == SPATE_TYPE_FLOAT64)) {
            GDALSetRasterNoDataValue(band, NAN);
        }
    }
}

static spate_status check_layout(const spate_geotiff_layout *layout,
                                 const spate_geotiff_params *params, spate_error *error)
{
    SPATE_REQUIRE(layout && spate_type_name(layout->type) && layout->band_count > 0 &&
                      layout->width > 0 && layout->height > 0,
                  error, "layout is NULL, empty or of an unknown type");
    SPATE_REQUIRE(layout->type != SPATE_TYPE_FLOAT16, error, "a GeoTIFF does not take float16");
    if (layout->width > SPATE_MAX_SIDE || layout->height > SPATE_MAX_SIDE)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%dx%d is past the limit of %d a side",
                          layout->width, layout->height, SPATE_MAX_SIDE);
    SPATE_REQUIRE(!params->int16 || layout->type == SPATE_TYPE_FLOAT32, error,
                  "int16 is for float32, and these samples are %s", spate_type_name(layout->type));
    return SPATE_OK;
}

spate_status spate_geotiff_create(spate_geotiff **file, const char *path,
                                  const spate_geotiff_layout *layout,
                                  const spate_geotiff_params *params, int threads,
                                  spate_error *error)
{
    SPATE_REQUIRE(file, error, "file is NULL");
    *file = NULL;
    SPATE_REQUIRE(path && *path, error, "no file is named");
    g_autoptr(spate_geotiff) self = g_new0(spate_geotiff, 1);
    SPATE_TRY(spate_schema_import(&spate_geotiff_schema, &self->params, params, error));
    SPATE_TRY(check_layout(layout, &self->params, error));
    self->layout = *layout;
    self->threads = spate_thread_count(threads);
    self->path = g_strdup(path);

    SPATE_GDAL_TRAP(trap);
    g_autoptr(spate_dataset) header = NULL;
    if (layout->header)
        SPATE_TRY(spate_header_open(&header, layout->header, error));
    self->has_few_values = header && GDALGetMetadataItem(header, SPATE_FROM_BYTES, SPATE_HINTS);
    SPATE_TRY(spate_partial_create(&self->partial, path, error));
    g_autofree char *absolute = remove_placeholder(self->partial);
    g_auto(GStrv) options = creation_options(self, false);
    self->dataset =
        GDALCreate(GDALGetDriverByName("GTiff"), absolute, layout->width, layout->height,
                   layout->band_count, spate_gdal_type(stored_type(self)), options);
    if (!self->dataset)
        return write_failure(self, &trap, error);
    label(self, header);
    *file = g_steal_pointer(&self);
    return SPATE_OK;
}

SPATE_INLINE bool is_unfit(float value)
{
    return fabsf(value * INT16_UNITS) >= INT16_MAX + 0.5f;
}

SPATE_INLINE int16_t to_int16(float value)
{
    const float units = spate_minf(spate_maxf(value * INT16_UNITS, -INT16_MAX), INT16_MAX);
    return isnan(value) || is_unfit(value) ? INT16_MIN
                                           : (int16_t)((int)spate_round16(units + 32768) - 32768);
}

static int convert_row(int16_t *row, const float *values, int count)
{
    int unfit = 0;
    for (int x = 0; x < count; x++) {
        row[x] = to_int16(values[x]);
        unfit += is_unfit(values[x]);
    }
    return unfit;
}

static void fill_tile(spate_geotiff *self, const spate_array *part)
{
    const size_t bytes = spate_type_size(stored_type(self));
    if (part->width < TILE || part->height < TILE)
        memset(self->tile, 0, bytes * TILE * TILE);
    for (int y = 0; y < part->height; y++) {
        void *row = (uint8_t *)self->tile + (size_t)y * TILE * bytes;
        const float *values = spate_array_row(part, y);
        if (self->params.int16)
            self->unfit += (uint64_t)convert_row(row, values, part->width);
        else
            memcpy(row, values, (size_t)part->width * bytes);
    }
}

static bool spans_tiles(int start, int length, int size)
{
    return start >= 0 && start % TILE == 0 && length > 0 && length <= size - start &&
           (length % TILE == 0 || start + length == size);
}

spate_status spate_geotiff_write(spate_geotiff *file, spate_window window, const void *samples,
                                 spate_error *error)
{
    SPATE_REQUIRE(file && file->dataset && samples, error,
                  "the file is not open, or samples is NULL");
    const spate_geotiff_layout *layout = &file->layout;
    SPATE_REQUIRE(spans_tiles(window.x, window.width, layout->width) &&
                      spans_tiles(window.y, window.height, layout->height),
                  error, "the window of %dx%d at %d,%d is not whole tiles of the %dx%d raster",
                  window.width, window.height, window.x, window.y, layout->width, layout->height);

    SPATE_GDAL_TRAP(trap);
    const spate_array all =
        spate_array_tight(layout->type, window.width, window.height, (void *)samples);
    for (int band = 0; band < layout->band_count; band++) {
        for (int y = 0; y < window.height; y += TILE) {
            for (int x = 0; x < window.width; x += TILE) {
                spate_array part = all;
                part.width = MIN(TILE, window.width - x);
                part.height = MIN(TILE, window.height - y);
                part.data = (uint8_t *)spate_array_row(&all, band * window.height + y) +
                            (size_t)x * spate_type_size(all.type);
                fill_tile(file, &part);
                if (GDALWriteBlock(GDALGetRasterBand(file->dataset, band + 1),
                                   (window.x + x) / TILE, (window.y + y) / TILE,
                                   file->tile) != CE_None ||
                    *trap.failure)
                    return write_failure(file, &trap, error);
            }
        }
    }
    const int64_t before = file->pixels_written;
    file->pixels_written += (int64_t)window.width * window.height;
    if (file->pixels_written / WRITEBACK_PIXELS > before / WRITEBACK_PIXELS)
        spate_partial_start_sync(file->partial);
    return SPATE_OK;
}

uint64_t spate_geotiff_unfit(const spate_geotiff *file)
{
    return file->unfit;
}

/* Stores the statistics under GDAL's keys, in the units of the stored samples. */
static void record_statistics(spate_geotiff *self, const spate_statistics *statistics)
{
    const double units = self->params.int16 ? INT16_UNITS : 1;
    const double least = self->params.int16 ? to_int16(statistics->min) : statistics->min;
    const double most = self->params.int16 ? to_int16(statistics->max) : statistics->max;
    const struct {
        const char *key;
        double value;
    } items[] = {
        {"STATISTICS_VALID_COUNT", (double)statistics->valid},
        {"STATISTICS_VALID_PERCENT",
         100 * (double)statistics->valid / (double)self->pixels_written},
        {"STATISTICS_MINIMUM", statistics->valid ? least : NAN},
        {"STATISTICS_MAXIMUM", statistics->valid ? most : NAN},
        {"STATISTICS_MEAN", units * spate_statistics_mean(statistics)},
        {"STATISTICS_STDDEV", units * spate_statistics_deviation(statistics)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        if (!isnan(items[i].value))
            GDALSetMetadataItem(GDALGetRasterBand(self->dataset, 1), items[i].key,
                                g_ascii_formatd(text, sizeof(text), "%.14g", items[i].value), NULL);
    }
}

typedef struct stopper {
    int (*should_stop)(void *data);
    void *data;
} stopper;

static int CPL_STDCALL report_progress(double done, const char *message, void *data)
{
    const stopper *caller = data;
    return !caller->should_stop || !caller->should_stop(caller->data);
}

static spate_status copy_to_cog(spate_geotiff *self, stopper *caller, spate_error *error)
{
    spate_partial *plain = g_steal_pointer(&self->partial);
    g_autofree char *plain_path = spate_absolute_path(plain);
    spate_status status = spate_partial_create(&self->partial, self->path, error);
    SPATE_GDAL_TRAP(trap);
    self->dataset =
        GDALOpenEx(plain_path, GDAL_OF_RASTER, (const char *[]){"GTiff", NULL}, NULL, NULL);
    if (status == SPATE_OK && !self->dataset)
        status = write_failure(self, &trap, error);
    if (status == SPATE_OK) {
        g_autofree char *absolute = remove_placeholder(self->partial);
        g_auto(GStrv) options = creation_options(self, true);
        GDALDatasetH copy = GDALCreateCopy(GDALGetDriverByName("COG"), absolute, self->dataset,
                                           FALSE, options, report_progress, caller);
        if (copy)
            GDALClose(copy);
        if (!copy || *trap.failure)
            status = write_failure(self, &trap, error);
    }
    g_clear_pointer(&self->dataset, GDALClose);
    spate_partial_discard(plain);
    return status;
}

spate_status spate_geotiff_finish(spate_geotiff *file, const spate_statistics *statistics,
                                  int (*should_stop)(void *data), void *data, spate_error *error)
{
    SPATE_REQUIRE(file && file->dataset, error, "the file is not open");
    const int64_t pixels = (int64_t)file->layout.width * file->layout.height;
    SPATE_REQUIRE(file->pixels_written == pixels, error,
                  "%s was given only %lld of its %lld pixels", file->path,
                  (long long)file->pixels_written, (long long)pixels);

    SPATE_GDAL_TRAP(trap);
    if (statistics && !file->unfit) /* or they would not match what is stored */
        record_statistics(file, statistics);
    g_clear_pointer(&file->dataset, GDALClose);
    if (*trap.failure)
        return write_failure(file, &trap, error);
    if (file->params.cog)
        SPATE_TRY(copy_to_cog(file, &(stopper){should_stop, data}, error));
    return spate_partial_publish(&file->partial, file->path, error);
}

void spate_geotiff_destroy(spate_geotiff *file)
{
    if (!file)
        return;
    SPATE_GDAL_TRAP(trap);
    g_clear_pointer(&file->dataset, GDALClose);
    spate_partial_discard(file->partial);
    g_free(file->path);
    g_free(file);
}
