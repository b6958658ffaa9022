#include "geo/raster/nvjpeg2000.h"

#include <dlfcn.h>

#include "core/context.h"
#include "pixel/array.h"

#define LIBRARY "libnvjpeg2k.so.0"

enum {
    MAX_FILE_BYTES = 512 << 20,
    /* The low bytes of markers, and the place of the wavelet in the first. */
    CODING_STYLE = 0x52,
    TILE_PART = 0x90,
    WAVELET_OFFSET = 13,
};

/* Of <nvjpeg2k.h>, which no toolkit has. Objects are pointers, and 0 is success. */

enum {
    TYPE_UINT16 = 1,
};

typedef struct nvjpeg2k_image {
    void **planes;
    size_t *pitches;
    int type;
    uint32_t count;
} nvjpeg2k_image;

struct spate_nvjpeg2000 {
    int (*CreateSimple)(void **handle);
    int (*Destroy)(void *handle);
    int (*DecodeStateCreate)(void *handle, void **state);
    int (*DecodeStateDestroy)(void *state);
    int (*StreamCreate)(void **parsed);
    int (*StreamDestroy)(void *parsed);
    int (*StreamParse)(void *handle, const void *file, size_t size, int keeps_metadata,
                       int keeps_file, void *parsed);
    int (*DecodeParamsCreate)(void **params);
    int (*DecodeParamsDestroy)(void *params);
    int (*DecodeParamsSetDecodeArea)(void *params, int left, int right, int top, int bottom);
    int (*DecodeImage)(void *handle, void *state, void *parsed, void *params, nvjpeg2k_image *image,
                       void *stream);

    spate_context *context;
    void *handle, *state, *parsed, *params;
    spate_buffer samples;
};

bool spate_nvjpeg2000_exists(void)
{
    return dlopen(LIBRARY, RTLD_LAZY) != NULL;
}

bool spate_nvjpeg2000_suits(GDALDatasetH dataset)
{
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    return spate_has_driver(dataset, "JP2OpenJPEG") && GDALGetRasterCount(dataset) == 1 &&
           GDALGetRasterDataType(band) == GDT_UInt16 && !GDALGetRasterColorTable(band);
}

static bool is_reversible(const uint8_t *file, size_t size)
{
    const uint8_t *start = memmem(file, size, "\xff\x4f\xff\x51", 4);
    for (size_t at = start ? (size_t)(start - file) + 2 : size;
         at + WAVELET_OFFSET < size && file[at + 1] != TILE_PART;
         at += 2 + (size_t)(file[at + 2] << 8 | file[at + 3]))
        if (file[at + 1] == CODING_STYLE)
            return file[at + WAVELET_OFFSET] == 1;
    return false;
}

GBytes *spate_nvjpeg2000_load(const char *path)
{
    SPATE_GDAL_TRAP(ignored);
    GByte *file = NULL;
    vsi_l_offset size = 0;
    if (!VSIIngestFile(NULL, path, &file, &size, MAX_FILE_BYTES))
        return NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(file, size, VSIFree, file);
    return is_reversible(file, size) && memcmp(file + size - 2, "\xff\xd9", 2) == 0
               ? g_steal_pointer(&bytes)
               : NULL;
}

static bool load(spate_nvjpeg2000 *self)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY);
#define FIND(name) (*(void **)&self->name = dlsym(library, "nvjpeg2k" #name))
    return library && FIND(CreateSimple) && FIND(Destroy) && FIND(DecodeStateCreate) &&
           FIND(DecodeStateDestroy) && FIND(StreamCreate) && FIND(StreamDestroy) &&
           FIND(StreamParse) && FIND(DecodeParamsCreate) && FIND(DecodeParamsDestroy) &&
           FIND(DecodeParamsSetDecodeArea) && FIND(DecodeImage);
}

/* Between these two, the library finds the context's GPU current. */
static bool enter(spate_context *context)
{
    return context->backend.begin(context, NULL, 0, NULL) == SPATE_OK;
}

static bool leave(spate_context *context, bool has_failed)
{
    return context->backend.end(context, has_failed ? SPATE_ERROR_READ : SPATE_OK, NULL) ==
           SPATE_OK;
}

spate_nvjpeg2000 *spate_nvjpeg2000_new(spate_context *context, GBytes *file)
{
    spate_nvjpeg2000 *self = g_new0(spate_nvjpeg2000, 1);
    self->context = context;
    if (context->kernel_memory != SPATE_MEMORY_DEVICE || !load(self) || !enter(context) ||
        !leave(context, self->CreateSimple(&self->handle) ||
                            self->DecodeStateCreate(self->handle, &self->state) ||
                            self->DecodeParamsCreate(&self->params) ||
                            self->StreamCreate(&self->parsed) ||
                            self->StreamParse(self->handle, g_bytes_get_data(file, NULL),
                                              g_bytes_get_size(file), 0, 0, self->parsed)))
        g_clear_pointer(&self, spate_nvjpeg2000_free);
    return self;
}

void spate_nvjpeg2000_free(spate_nvjpeg2000 *self)
{
    spate_buffer_release(self->context, &self->samples);
    if (self->handle && enter(self->context)) {
        g_clear_pointer(&self->parsed, self->StreamDestroy);
        g_clear_pointer(&self->params, self->DecodeParamsDestroy);
        g_clear_pointer(&self->state, self->DecodeStateDestroy);
        self->Destroy(self->handle);
        leave(self->context, false);
    }
    g_free(self);
}

bool spate_nvjpeg2000_decode(spate_nvjpeg2000 *self, spate_window window, spate_array *samples)
{
    spate_context *context = self->context;
    size_t pitch = spate_align(sizeof(uint16_t) * (size_t)window.width, 16);
    if (spate_buffer_reserve(context, &self->samples, pitch * (size_t)window.height, NULL) !=
            SPATE_OK ||
        !enter(context))
        return false;
    nvjpeg2k_image image = {&self->samples.data, &pitch, TYPE_UINT16, 1};
    if (!leave(context,
               self->DecodeParamsSetDecodeArea(self->params, window.x, window.x + window.width,
                                               window.y, window.y + window.height) ||
                   self->DecodeImage(self->handle, self->state, self->parsed, self->params, &image,
                                     context->params.cuda_stream)))
        return false;
    *samples =
        spate_array_tight(SPATE_TYPE_UINT16, window.width, window.height, self->samples.data);
    samples->stride = (ptrdiff_t)pitch;
    samples->memory = SPATE_MEMORY_DEVICE;
    return true;
}
