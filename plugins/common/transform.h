/* The base class of every element that computes: its backend, its share in the pipeline's CUDA
 * context, and a property for each option of its schema. */
#ifndef GST_SPATE_TRANSFORM_H
#define GST_SPATE_TRANSFORM_H

#include <gst/base/gstbasetransform.h>
#include <spate/colormap.h>

#include "backend.h"
#include "core/options.h"

typedef struct GstSpateTransform {
    GstBaseTransform parent;

    /* Under the object lock. */
    GstSpateBackend backend;
    void *params;
    const gchar **paths;   /* for each option that is an image; interned */
    spate_error *refusals; /* for each option: why the last value given was not taken */
    gboolean post_messages;

    /* Under the stream lock. */
    GstSpateDevice *device;
    spate_context_params device_settings;
    void *frame_params; /* the properties as they stood when the buffer in hand came */
    gboolean params_were_good, params_clash;
    GstBufferPool *pool;
} GstSpateTransform;

typedef struct GstSpateTransformClass {
    GstBaseTransformClass parent_class;
    const spate_schema *schema;
    guint option_count;
    int queue_depth;

    /* For a class with image options: whether to take this file, or NULL, for the option. */
    gboolean (*accept_still)(GstSpateTransform *self, guint index, const gchar *path);

    /* Unless generate_output() is replaced. It may leave *output NULL. */
    spate_status (*convert)(GstSpateTransform *self, GstBuffer *input, GstBuffer **output,
                            spate_error *error);
} GstSpateTransformClass;

GST_SPATE_API GType gst_spate_transform_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstSpateTransform, gst_object_unref)
#define GST_SPATE_TYPE_TRANSFORM (gst_spate_transform_get_type())
#define GST_SPATE_TRANSFORM(object) ((GstSpateTransform *)(object))
#define GST_SPATE_TRANSFORM_GET_CLASS(object) ((GstSpateTransformClass *)G_OBJECT_GET_CLASS(object))

/* In class_init, of a class that has no other properties. */
GST_SPATE_API void gst_spate_transform_class_set_schema(GstSpateTransformClass *klass,
                                                        const spate_schema *schema,
                                                        gboolean posts_messages);

/* Copies the properties to frame_params, or posts why they do not go together. */
GST_SPATE_API gboolean gst_spate_transform_take_params(GstSpateTransform *self);

/* For a setting that is bad, and comes while playing. */
GST_SPATE_API void gst_spate_warn_of_setting(GstElement *element, const spate_error *reason);

/* Replaces the device, by device_settings. Posts an error and leaves none if that fails. */
gboolean gst_spate_transform_open_device(GstSpateTransform *self);

/* A recycled buffer in system memory, pinned if the device is a GPU, with any input's times. */
GST_SPATE_API spate_status gst_spate_transform_new_output(GstSpateTransform *self, GstBuffer *input,
                                                          gsize size, GstBuffer **output,
                                                          spate_error *error);

/* The same, filled with the values as RGBA. */
GST_SPATE_API spate_status gst_spate_transform_paint(GstSpateTransform *self, GstBuffer *input,
                                                     const spate_array *values,
                                                     const spate_palette *palette,
                                                     GstBuffer **output, spate_error *error);

/* Adds an allocator of pinned memory to the query, if the device is a GPU. */
GST_SPATE_API void gst_spate_transform_offer_pinned(GstSpateTransform *self, GstQuery *query);

/* In the init of a transform that is not of this class. */
GST_SPATE_API void gst_spate_flush_events_when_stopping(GstBaseTransform *transform);

/* To a latency query that upstream has answered. */
GST_SPATE_API void gst_spate_add_latency(GstQuery *query, GstClockTime latency);

/* If post-messages is set: a message named after the element, with the buffer's times. */
GST_SPATE_API gboolean gst_spate_transform_posts(GstSpateTransform *self);
GST_SPATE_API GstStructure *gst_spate_transform_new_message(GstSpateTransform *self,
                                                            const GstBuffer *buffer);

/* transform_properties.c */
void gst_spate_transform_install_settings(GObjectClass *klass);

#endif
