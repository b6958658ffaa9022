/* An element's library context, on the pipeline's CUDA context and stream. */
#ifndef GST_SPATE_DEVICE_H
#define GST_SPATE_DEVICE_H

#include "stream.h"

/* Counted, because what an element made with it may outlive its move to another CUDA context. */
typedef struct GstSpateDevice {
    spate_context *context;
    GstSpateStream *stream; /* NULL on the CPU */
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
