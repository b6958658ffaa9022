#include "io/pictures/formats/nvjpeg.h"

#include <cuda.h>
#include <dlfcn.h>

#include "core/context.h"
#include "io/pictures/module.h"

/* Of <nvjpeg.h>, which not every toolkit has. Objects are pointers, and 0 is success. */

enum {
    SAMPLING_420 = 2,
    SAMPLING_GREY = 6,
};

typedef struct nvjpeg_image {
    void *planes[4];
    size_t pitches[4];
} nvjpeg_image;

typedef struct library {
    CUcontext context;
    void *handle;
    int (*CreateSimple)(void **handle);
    int (*EncoderStateCreate)(void *handle, void **state, CUstream stream);
    int (*EncoderStateDestroy)(void *state);
    int (*EncoderParamsCreate)(void *handle, void **params, CUstream stream);
    int (*EncoderParamsDestroy)(void *params);
    int (*EncoderParamsSetQuality)(void *params, int quality, CUstream stream);
    int (*EncoderParamsSetSamplingFactors)(void *params, int sampling, CUstream stream);
    int (*EncodeYUV)(void *handle, void *state, void *params, const nvjpeg_image *image,
                     int sampling, int width, int height, CUstream stream);
    int (*EncodeRetrieveBitstream)(void *handle, void *state, void *file, size_t *size,
                                   CUstream stream);
} library;

struct nvjpeg {
    CUcontext context;
    CUstream stream;
    const library *api;
    void *state, *params; /* the second is NULL until it can encode */
};

static nvjpeg *open_nvjpeg(spate_context *context)
{
    nvjpeg self = {.stream = context->params.cuda_stream};
    CUdevice device = 0;
    int shares_pages = 0;
    cuStreamGetCtx(self.stream, &self.context);
    cuCtxPushCurrent(self.context);
    cuCtxGetDevice(&device);
    cuCtxPopCurrent(NULL);
    cuDeviceGetAttribute(&shares_pages, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, device);
    return shares_pages ? g_memdup2(&self, sizeof(self)) : NULL;
}

static void close_nvjpeg(nvjpeg *self)
{
    cuCtxPushCurrent(self->context);
    g_clear_pointer(&self->params, self->api->EncoderParamsDestroy);
    g_clear_pointer(&self->state, self->api->EncoderStateDestroy);
    cuCtxPopCurrent(NULL);
    g_free(self);
}

static void *alloc_managed(nvjpeg *self, size_t size)
{
    void *data = NULL;
    cuCtxPushCurrent(self->context);
    const CUresult result = cuMemAllocManaged((CUdeviceptr *)&data, size, CU_MEM_ATTACH_GLOBAL);
    cuCtxPopCurrent(NULL);
    return result == CUDA_SUCCESS ? data : NULL;
}

static void free_managed(nvjpeg *self, void *data)
{
    cuCtxPushCurrent(self->context);
    cuMemFree((CUdeviceptr)data);
    cuCtxPopCurrent(NULL);
}

static gboolean load(library *api)
{
    void *loaded = dlopen(SPATE_NVJPEG, RTLD_LAZY);
#define FIND(name) (*(void **)&api->name = dlsym(loaded, "nvjpeg" #name))
    return loaded && FIND(CreateSimple) && FIND(EncoderStateCreate) && FIND(EncoderStateDestroy) &&
           FIND(EncoderParamsCreate) && FIND(EncoderParamsDestroy) &&
           FIND(EncoderParamsSetQuality) && FIND(EncoderParamsSetSamplingFactors) &&
           FIND(EncodeYUV) && FIND(EncodeRetrieveBitstream);
}

/* A handle takes 0.3 s to make, so all threads share one. It lasts as long as the process, and so
 * must its context. */
static gpointer start(gpointer unused)
{
    library api = {0};
    CUdevice device = 0;
    if (!load(&api) || cuCtxGetDevice(&device) || cuDevicePrimaryCtxRetain(&api.context, device) ||
        api.CreateSimple(&api.handle))
        return NULL;
    return g_memdup2(&api, sizeof(api));
}

static gboolean can_encode(nvjpeg *self)
{
    static GOnce once = G_ONCE_INIT;
    cuCtxPushCurrent(self->context);
    const library *api = self->api = g_once(&once, start, NULL);
    if (api && api->context == self->context && !self->state &&
        !api->EncoderStateCreate(api->handle, &self->state, self->stream))
        api->EncoderParamsCreate(api->handle, &self->params, self->stream);
    cuCtxPopCurrent(NULL);
    return self->params != NULL;
}

/* With no `file`, it only gives the size. */
static gboolean retrieve(nvjpeg *self, void *file, size_t *size)
{
    return !self->api->EncodeRetrieveBitstream(self->api->handle, self->state, file, size,
                                               self->stream) &&
           cuStreamSynchronize(self->stream) == CUDA_SUCCESS;
}

static GBytes *encode(nvjpeg *self, const spate_image *planes, int quality)
{
    const library *api = self->api;
    const int sampling = planes->format == SPATE_FORMAT_GRAY8 ? SAMPLING_GREY : SAMPLING_420;
    nvjpeg_image image = {0};
    for (int i = 0; i < 3; i++)
        image.planes[i] = planes->data[i], image.pitches[i] = (size_t)planes->stride[i];
    size_t size = 0;
    g_autofree void *file = NULL;
    cuCtxPushCurrent(self->context);
    const gboolean encoded =
        !api->EncoderParamsSetQuality(self->params, quality, self->stream) &&
        !api->EncoderParamsSetSamplingFactors(self->params, sampling, self->stream) &&
        !api->EncodeYUV(api->handle, self->state, self->params, &image, sampling, planes->width,
                        planes->height, self->stream) &&
        cuStreamSynchronize(self->stream) == CUDA_SUCCESS && retrieve(self, NULL, &size) &&
        retrieve(self, file = g_malloc(size), &size);
    cuCtxPopCurrent(NULL);
    return encoded ? g_bytes_new_take(g_steal_pointer(&file), size) : NULL;
}

static const nvjpeg_functions functions = {open_nvjpeg,  close_nvjpeg, alloc_managed,
                                           free_managed, can_encode,   encode};

const picture_module spate_picture_module = {SPATE_VERSION, .nvjpeg = &functions};
