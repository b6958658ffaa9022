#include "geo/raster/inflate.h"

#include <libdeflate.h>

#include "geo/raster/tiff.h"
#include "pixel/array.h"

struct spate_inflater {
    VSILFILE *file;
    struct libdeflate_decompressor *decompressor;
    GDALDataType type;
    int width, height; /* of a block */
    int samples;       /* in a block's pixel */
    size_t sample_bytes, row_bytes;
    int predictor;
    bool is_plain;      /* otherwise blocks are only verified, and GDAL unpacks them */
    GHashTable *blocks; /* by offset */
    /* Memory is reused, since faulting it in again for each block is slow. */
    size_t room;        /* of a buffer; some writers pad a last strip */
    GPtrArray *buffers; /* the first is for packed bytes, and the next are the blocks' */
};

static const char *structure(GDALMajorObjectH object, const char *key, const char *fallback)
{
    const char *value = GDALGetMetadataItem(object, key, "IMAGE_STRUCTURE");
    return value ? value : fallback;
}

/* GDAL shows one huge strip as blocks of a row, of which only the first has an address. */
static bool is_one_strip(GDALRasterBandH band, int block_height)
{
    SPATE_GDAL_TRAP(ignored);
    return block_height == 1 && GDALGetRasterBandYSize(band) > 1 &&
           !spate_block_property(band, "OFFSET", 0, 1);
}

/* Reads the predictor with libtiff, since GDAL omits it for deflate's older code. Returns 0 if the
 * file is not in the host's byte order. */
static int native_predictor(const char *path)
{
    g_autoptr(TIFF) file = spate_tiff_open(path);
    uint16_t predictor = 0;
    if (file && !TIFFIsByteSwapped(file))
        TIFFGetFieldDefaulted(file, TIFFTAG_PREDICTOR, &predictor);
    return predictor;
}

spate_inflater *spate_inflater_new(GDALDatasetH dataset, const char *path)
{
    if (!spate_has_driver(dataset, "GTiff") ||
        !g_str_equal(structure(dataset, "COMPRESSION", ""), "DEFLATE"))
        return NULL;
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    spate_inflater made = {.type = GDALGetRasterDataType(band)};
    GDALGetBlockSize(band, &made.width, &made.height);
    if (is_one_strip(band, made.height) || !(made.file = VSIFOpenL(path, "rb")))
        return NULL;

    const bool interleaved = g_str_equal(structure(dataset, "INTERLEAVE", ""), "PIXEL");
    made.samples = interleaved ? GDALGetRasterCount(dataset) : 1;
    made.sample_bytes = (size_t)GDALGetDataTypeSizeBytes(made.type);
    made.row_bytes = (size_t)made.width * (size_t)made.samples * made.sample_bytes;
    made.predictor = native_predictor(path);
    made.is_plain = made.predictor >= PREDICTOR_NONE && made.predictor <= PREDICTOR_FLOATINGPOINT &&
                    !structure(band, "NBITS", NULL) &&
                    !structure(dataset, "SOURCE_COLOR_SPACE", NULL);
    made.decompressor = libdeflate_alloc_decompressor();
    made.blocks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    made.room = 2 * made.row_bytes * (size_t)made.height + (1 << 16);
    made.buffers = g_ptr_array_new_with_free_func(g_free);
    return g_memdup2(&made, sizeof(made));
}

void spate_inflater_free(spate_inflater *self)
{
    if (!self)
        return;
    (void)!VSIFCloseL(self->file);
    libdeflate_free_decompressor(self->decompressor);
    g_hash_table_unref(self->blocks);
    g_ptr_array_unref(self->buffers);
    g_free(self);
}

void spate_inflater_forget(spate_inflater *self)
{
    if (self)
        g_hash_table_remove_all(self->blocks);
}

/* Keep each sum in a register, so that a sample need not wait for the previous one's store. */
#define ACCUMULATE(Type, row, count, stride)                \
    for (size_t first = 0; first < (stride); first++) {     \
        Type sum = 0;                                       \
        for (size_t i = first; i < (count); i += (stride))  \
            ((Type *)(row))[i] = sum += ((Type *)(row))[i]; \
    }

/* Predictor 2 stores differences of samples. Predictor 3 stores differences of bytes, with the most
 * significant bytes of all samples first. */
static void undo_predictor(const spate_inflater *self, void *row, uint8_t *spare)
{
    const size_t bytes = self->sample_bytes, count = self->row_bytes / bytes,
                 stride = (size_t)self->samples;
    if (self->predictor == 3 || bytes == 1) {
        ACCUMULATE(uint8_t, row, self->row_bytes, stride)
    } else if (bytes == 2) {
        ACCUMULATE(uint16_t, row, count, stride)
    } else if (bytes == 4) {
        ACCUMULATE(uint32_t, row, count, stride)
    } else {
        ACCUMULATE(uint64_t, row, count, stride)
    }
    if (self->predictor != 3)
        return;
    memcpy(spare, row, self->row_bytes);
    for (size_t byte = 0; byte < bytes; byte++)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)row)[i * bytes + byte] = spare[(bytes - 1 - byte) * count + i];
}

static uint8_t *buffer_at(spate_inflater *self, guint index)
{
    if (index == self->buffers->len)
        g_ptr_array_add(self->buffers, g_try_malloc(self->room));
    return self->buffers->pdata[index];
}

/* `rows` is how many of the block's rows lie inside the raster. */
static uint8_t *inflate_block(spate_inflater *self, guint64 offset, size_t size, int rows)
{
    const size_t room = self->room;
    size = MIN(size, room);
    uint8_t *packed = buffer_at(self, 0),
            *block = buffer_at(self, 1 + g_hash_table_size(self->blocks));
    size_t length = 0;
    if (!packed || !block || VSIFSeekL(self->file, offset, SEEK_SET) != 0 ||
        libdeflate_zlib_decompress(self->decompressor, packed,
                                   VSIFReadL(packed, 1, size, self->file), block, room,
                                   &length) != LIBDEFLATE_SUCCESS ||
        (self->is_plain && length < self->row_bytes * (size_t)rows)) {
        CPLError(CE_Failure, CPLE_AppDefined, "the block at byte %" G_GUINT64_FORMAT " %s", offset,
                 packed && block ? "fails its checksum" : "does not fit in memory");
        return NULL;
    }
    for (size_t y = 0; self->is_plain && self->predictor > 1 && y < (size_t)rows; y++)
        undo_predictor(self, block + y * self->row_bytes, block + room - self->row_bytes);
    return block;
}

/* Two interleaved 16-bit bands get a loop that vectorises, which GDAL lacks. */
static void copy_row(const spate_inflater *self, const void *restrict from, void *restrict to,
                     spate_type type, int count)
{
    if (self->samples == 2 && self->sample_bytes == 2 && self->type == spate_gdal_type(type))
        for (ptrdiff_t x = 0; x < count; x++)
            ((uint16_t *)to)[x] = ((const uint16_t *)from)[2 * x];
    else
        GDALCopyWords(from, self->type, self->samples * (int)self->sample_bytes, to,
                      spate_gdal_type(type), (int)spate_type_size(type), count);
}

/* `part` lies within one block. */
static bool read_part(spate_inflater *self, GDALRasterBandH band, spate_window part,
                      const spate_array *to)
{
    const int column = part.x / self->width, row = part.y / self->height;
    const guint64 offset = spate_block_property(band, "OFFSET", column, row);
    uint8_t *block = g_hash_table_lookup(self->blocks, &offset);
    if (offset && !block) {
        block = inflate_block(self, offset, spate_block_property(band, "SIZE", column, row),
                              MIN(self->height, GDALGetRasterBandYSize(band) - row * self->height));
        if (!block)
            return false;
        g_hash_table_insert(self->blocks, g_memdup2(&offset, sizeof(offset)), block);
    }
    if (!block || !self->is_plain)
        return GDALRasterIOEx(band, GF_Read, part.x, part.y, part.width, part.height, to->data,
                              part.width, part.height, spate_gdal_type(to->type), 0, to->stride,
                              NULL) == CE_None;

    const size_t sample = (size_t)(part.x % self->width) * (size_t)self->samples +
                          (size_t)(self->samples > 1 ? GDALGetBandNumber(band) - 1 : 0);
    const uint8_t *from =
        block + (size_t)(part.y % self->height) * self->row_bytes + sample * self->sample_bytes;
    for (int y = 0; y < part.height; y++, from += self->row_bytes)
        copy_row(self, from, spate_array_row(to, y), to->type, part.width);
    return true;
}

bool spate_inflater_read(spate_inflater *self, GDALRasterBandH band, spate_window area,
                         const spate_array *to)
{
    for (int y = area.y, bottom; y < area.y + area.height; y = bottom) {
        bottom = MIN((y / self->height + 1) * self->height, area.y + area.height);
        for (int x = area.x, right; x < area.x + area.width; x = right) {
            right = MIN((x / self->width + 1) * self->width, area.x + area.width);
            spate_array corner = *to;
            corner.data = (uint8_t *)spate_array_row(to, y - area.y) +
                          (size_t)(x - area.x) * spate_type_size(to->type);
            if (!read_part(self, band, (spate_window){x, y, right - x, bottom - y}, &corner))
                return false;
        }
    }
    return true;
}
