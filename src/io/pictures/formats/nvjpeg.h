/* NVIDIA's JPEG encoder and memory for its pictures, on the stream of one context. */
#ifndef SPATE_IO_PICTURES_FORMATS_NVJPEG_H
#define SPATE_IO_PICTURES_FORMATS_NVJPEG_H

#include <glib.h>
#include <spate/image.h>

typedef struct nvjpeg nvjpeg;

/* A failure has no message, since the CPU then does the work. */
typedef struct nvjpeg_functions {
    nvjpeg *(*open)(spate_context *context); /* NULL if the GPU has no such memory as below */
    void (*close)(nvjpeg *self);

    /* Device memory whose pages move to the host if it reads them. */
    void *(*alloc)(nvjpeg *self, size_t size);
    void (*free)(nvjpeg *self, void *data);

    gboolean (*can_encode)(nvjpeg *self);                                    /* loads the library */
    GBytes *(*encode)(nvjpeg *self, const spate_image *planes, int quality); /* GRAY8 or I420 */
} nvjpeg_functions;

#endif
