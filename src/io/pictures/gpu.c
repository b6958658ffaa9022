#include "io/pictures/gpu.h"

#include <dlfcn.h>
#include <spate/convert.h>

#include "core/common.h"
#include "io/pictures/formats/nvjpeg.h"
#include "io/pictures/module.h"

enum {
    PITCH = 64,
    LEAST_PIXELS = 1 << 18, /* fewer are quicker on the CPU */
};

typedef enum buffer_role {
    PLANES,
    DECODED,
    UPRIGHT,
    RESULT,
    ROLES,
} buffer_role;

struct picture_gpu {
    spate_context *context;
    const nvjpeg_functions *api;
    nvjpeg *codec;
    guint8 *buffers[ROLES];
    size_t sizes[ROLES];
    spate_jpeg_decoder decoder;
    gboolean has_encoded;
};

gboolean picture_gpu_has_encoder(void)
{
    return SPATE_HAVE_CUDA && dlopen(SPATE_NVJPEG, RTLD_LAZY);
}

picture_gpu *picture_gpu_new(spate_context *context)
{
    if (spate_context_backend(context) != SPATE_BACKEND_CUDA)
        return NULL;
    const picture_module *module = picture_module_load("nvjpeg", NULL);
    nvjpeg *codec = module ? module->nvjpeg->open(context) : NULL;
    return codec ? g_memdup2(&(picture_gpu){context, module->nvjpeg, codec, .decoder = {context}},
                             sizeof(picture_gpu))
                 : NULL;
}

void picture_gpu_free(picture_gpu *self)
{
    for (int role = 0; role < ROLES; role++)
        self->api->free(self->codec, self->buffers[role]);
    self->api->close(self->codec);
    spate_free(self->context, SPATE_MEMORY_HOST, self->decoder.host);
    g_free(self);
}

/* Lays the image out in a buffer. Every plane has room for whole blocks of the first's size. */
static gboolean place(picture_gpu *self, buffer_role role, spate_image *image)
{
    const gboolean is_rgb = image->format == SPATE_FORMAT_RGB;
    const size_t planes = is_rgb || image->format == SPATE_FORMAT_GRAY8 ? 1 : 3;
    const size_t pitch = spate_align((size_t)image->width * (is_rgb ? 3 : 1), PITCH);
    const size_t plane = pitch * spate_align((size_t)image->height, 16);
    if (planes * plane > self->sizes[role]) {
        /* The margin suits the same picture on its side, since growing waits for every thread. */
        const size_t size = planes * plane + plane / 8;
        self->api->free(self->codec, self->buffers[role]);
        self->buffers[role] = self->api->alloc(self->codec, size);
        self->sizes[role] = self->buffers[role] ? size : 0;
    }
    if (!self->buffers[role])
        return FALSE;
    image->memory = SPATE_MEMORY_DEVICE;
    for (size_t i = 0; i < planes; i++)
        image->data[i] = self->buffers[role] + i * plane, image->stride[i] = (ptrdiff_t)pitch;
    if (planes > 1) {
        image->range = SPATE_RANGE_FULL;
        image->matrix = SPATE_MATRIX_BT601;
        image->chroma_site = SPATE_CHROMA_SITE_CENTER;
    }
    return TRUE;
}

static gboolean place_picture(picture_gpu *self, buffer_role role, picture *placed,
                              spate_image image)
{
    if (!place(self, role, &image))
        return FALSE;
    picture_take_pixels(placed, &(picture){image, .gpu = self});
    if (!placed->warnings)
        placed->warnings = g_ptr_array_new_with_free_func(g_free);
    return TRUE;
}

gboolean picture_gpu_decode(picture_gpu *self, picture *decoded, const spate_jpeg_scan *scan,
                            spate_image stored, size_t *used)
{
    const spate_format format =
        stored.format == SPATE_FORMAT_GRAY8 ? stored.format : SPATE_FORMAT_RGB;
    *decoded = (picture){{format, stored.width, stored.height}, self};
    return stored.width * stored.height >= LEAST_PIXELS && place(self, PLANES, &stored) &&
           place(self, DECODED, &decoded->image) &&
           spate_private_jpeg_decode(&self->decoder, scan, &stored, used, NULL) == SPATE_OK &&
           spate_convert(self->context, &stored, &decoded->image, NULL, NULL) == SPATE_OK;
}

gboolean picture_gpu_turn(picture *upright, const picture *source, int orientation)
{
    static const spate_turn turns[] = {[3] = SPATE_TURN_180, SPATE_TURN_180, SPATE_TURN_90,
                                       SPATE_TURN_90,        SPATE_TURN_270, SPATE_TURN_270};
    spate_convert_params params = spate_convert_defaults();
    params.rotate = turns[orientation];
    if (orientation == 2 || orientation == 4 || orientation == 5 || orientation == 7)
        params.flip = SPATE_FLIP_HORIZONTAL;
    const spate_image *from = &source->image;
    const spate_image to = {from->format, orientation < 5 ? from->width : from->height,
                            orientation < 5 ? from->height : from->width};
    return source->gpu && place_picture(source->gpu, UPRIGHT, upright, to) &&
           spate_convert(source->gpu->context, from, &upright->image, &params, NULL) == SPATE_OK;
}

gboolean picture_gpu_init_result(picture_gpu *self, picture *result, spate_format format, int width,
                                 int height)
{
    if (!self)
        return FALSE;
    self->has_encoded = FALSE;
    return (format == SPATE_FORMAT_GRAY8 || format == SPATE_FORMAT_RGB) &&
           check_picture_size((guint32)width, (guint32)height, NULL) &&
           width * height >= LEAST_PIXELS && self->api->can_encode(self->codec) &&
           place_picture(self, RESULT, result, (spate_image){format, width, height});
}

GBytes *picture_gpu_encode(const picture *source, int quality)
{
    picture_gpu *self = source->gpu;
    spate_image planes = source->image;
    if (planes.memory != SPATE_MEMORY_DEVICE || !self->api->can_encode(self->codec))
        return NULL;
    if (planes.format == SPATE_FORMAT_RGB) {
        planes.format = SPATE_FORMAT_I420;
        if (!place(self, PLANES, &planes) ||
            spate_convert(self->context, &source->image, &planes, NULL, NULL) != SPATE_OK)
            return NULL;
    }
    g_autoptr(GBytes) file = self->api->encode(self->codec, &planes, quality);
    if (!file)
        return NULL;
    /* Skips the start marker, and nvJPEG's own JFIF segment. */
    size_t size = 0, start = 2;
    const guint8 *bytes = g_bytes_get_data(file, &size);
    while (bytes[start + 1] >> 4 == 0xe)
        start += 2 + (size_t)(bytes[start + 2] << 8 | bytes[start + 3]);
    self->has_encoded = TRUE;
    return g_bytes_new_from_bytes(file, start, size - start);
}

gboolean picture_gpu_has_encoded(const picture_gpu *self)
{
    return self->has_encoded;
}
