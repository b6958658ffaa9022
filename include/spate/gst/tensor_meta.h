/* For applications: what a buffer from spatetensor holds. It needs only GStreamer at link time. */
#ifndef SPATE_GST_TENSOR_META_H
#define SPATE_GST_TENSOR_META_H

#include <gst/gst.h>

#define GST_SPATE_TENSOR_MEDIA "application/x-spate-tensor"
/* A GstCustomMeta. docs/tensor.md lists its fields, for other languages. */
#define GST_SPATE_TENSOR_META "GstSpateTensorMeta"

typedef struct GstSpateTensorBatch {
    gint count; /* of items */
    /* With device-pointer=true on a GPU, the finished batch and its CUcontext; otherwise NULL. They
     * are good for as long as the buffer is held. */
    gpointer device_pointer, cuda_context;
} GstSpateTensorBatch;

typedef struct GstSpateTensorItem {
    GstClockTime pts;         /* of its frame */
    gint x, y, width, height; /* of its region there */
    /* The point (x, y) of the item is (offset_x + scale_x * x, offset_y + scale_y * y) in the
     * frame. In both, (0, 0) is the top left corner of the first pixel. */
    gdouble offset_x, offset_y, scale_x, scale_y;
    /* Of its GstVideoRegionOfInterestMeta, or -1 and NULL. The buffer owns the label. */
    gint id;
    const gchar *label;
} GstSpateTensorItem;

/* NULL without the meta. */
static inline const GstStructure *gst_spate_tensor_fields(GstBuffer *buffer)
{
    GstCustomMeta *meta = gst_meta_get_info(GST_SPATE_TENSOR_META)
                              ? gst_buffer_get_custom_meta(buffer, GST_SPATE_TENSOR_META)
                              : NULL;
    return meta ? gst_custom_meta_get_structure(meta) : NULL;
}

/* Each returns FALSE if the buffer has no such thing. */

static inline gboolean gst_spate_tensor_get_batch(GstBuffer *buffer, GstSpateTensorBatch *batch)
{
    const GstStructure *fields = gst_spate_tensor_fields(buffer);
    guint64 pointer = 0, context = 0;
    if (!fields ||
        !gst_structure_get(fields, "count", G_TYPE_INT, &batch->count, "device-pointer",
                           G_TYPE_UINT64, &pointer, "cuda-context", G_TYPE_UINT64, &context, NULL))
        return FALSE;
    batch->device_pointer = GSIZE_TO_POINTER(pointer);
    batch->cuda_context = GSIZE_TO_POINTER(context);
    return TRUE;
}

static inline gboolean gst_spate_tensor_get_item(GstBuffer *buffer, gint index,
                                                 GstSpateTensorItem *item)
{
    gchar name[24];
    g_snprintf(name, sizeof(name), "item-%d", index);
    const GstStructure *fields = gst_spate_tensor_fields(buffer);
    const GValue *value = fields ? gst_structure_get_value(fields, name) : NULL;
    if (!value)
        return FALSE;
    fields = gst_value_get_structure(value);
    item->label = gst_structure_get_string(fields, "label");
    return gst_structure_get(fields, "pts", G_TYPE_UINT64, &item->pts, "x", G_TYPE_INT, &item->x,
                             "y", G_TYPE_INT, &item->y, "width", G_TYPE_INT, &item->width, "height",
                             G_TYPE_INT, &item->height, "offset-x", G_TYPE_DOUBLE, &item->offset_x,
                             "offset-y", G_TYPE_DOUBLE, &item->offset_y, "scale-x", G_TYPE_DOUBLE,
                             &item->scale_x, "scale-y", G_TYPE_DOUBLE, &item->scale_y, "id",
                             G_TYPE_INT, &item->id, NULL);
}

#endif
