/* An element's library context, and its share in the pipeline's CUDA context. */
#ifndef GST_SPATE_DEVICE_H
#define GST_SPATE_DEVICE_H

#include "common.h"

/* Counted, because pinned buffers can outlive the element that offered them. */
typedef struct GstSpateDevice {
    spate_context *context;
    GstObject *cuda; /* the GstCudaContext that `context` runs in, or NULL on the CPU */
} GstSpateDevice;

/* Opens the backend that params asks for. *shared is where the element's set_context() keeps the
 * pipeline's CUDA context. Posts an error and returns NULL on failure. */
GstSpateDevice *gst_spate_device_open(GstElement *element, spate_context_params params,
                                      GstObject **shared);

/* Whether params allows the GPU that holds this CUDA context. */
gboolean gst_spate_device_allows(const spate_context_params *params, GstObject *cuda);

GST_SPATE_API GstSpateDevice *gst_spate_device_ref(GstSpateDevice *device);
GST_SPATE_API void gst_spate_device_unref(GstSpateDevice *device);

/* Posts a library error on the bus. */
GST_SPATE_API void gst_spate_post_error(GstElement *element, const spate_error *error);
GST_SPATE_API void gst_spate_post_failure(GstElement *element, spate_status status,
                                          const gchar *message);

#endif
