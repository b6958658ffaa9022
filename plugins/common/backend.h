/* What every element that computes has: the properties that choose its backend, and its part in
 * sharing the pipeline's CUDA context. */
#ifndef GST_SPATE_BACKEND_H
#define GST_SPATE_BACKEND_H

#include "device.h"

/* Under the element's object lock, which each function here takes. */
typedef struct GstSpateBackend {
    spate_context_params settings;
    spate_backend active; /* auto while stopped */
    GstObject *shared_cuda;
} GstSpateBackend;

void gst_spate_backend_install(GObjectClass *klass, guint first_id);
void gst_spate_backend_set(GObject *object, GstSpateBackend *self, GParamSpec *spec,
                           const GValue *value);
void gst_spate_backend_get(GObject *object, const GstSpateBackend *self, GParamSpec *spec,
                           GValue *value);

/* Posts an error and returns NULL on failure. */
GstSpateDevice *gst_spate_backend_open(GstElement *element, GstSpateBackend *self,
                                       spate_context_params settings);
void gst_spate_backend_stop(GstElement *element, GstSpateBackend *self);

/* Whether to offer CUDA memory: it runs on a GPU, or is stopped and may come to. */
gboolean gst_spate_backend_may_use_gpu(GstElement *element, const GstSpateBackend *self);

/* For set_context(), and for any query: returns whether it was one for our CUDA context. */
void gst_spate_backend_receive(GstElement *element, GstSpateBackend *self, GstContext *context);
gboolean gst_spate_backend_answer(GstElement *element, const GstSpateBackend *self,
                                  GstQuery *query);

#endif
