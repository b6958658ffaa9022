/* Grids of numbers between elements; docs/arrays.md defines the media type and its meta. */
#ifndef GST_SPATE_ARRAY_H
#define GST_SPATE_ARRAY_H

#include "array/array.h"
#include "common.h"

#define GST_SPATE_ARRAY "application/x-spate-array"
#define GST_SPATE_ARRAY_CAPS(types, bands)                                                    \
    GST_SPATE_ARRAY ", type=(string)" types ", bands=(int)" bands ", width=(int)[1, 1000000]" \
                    ", height=(int)[1, 1000000], framerate=(fraction)[0, MAX]"
#define GST_SPATE_ANY_ARRAY_CAPS \
    GST_SPATE_ARRAY_CAPS("{uint8, uint16, int16, float32, float64}", "[1, 65535]")

typedef struct GstSpateArrayInfo {
    spate_type type;
    gint bands, width, height;
} GstSpateArrayInfo;

GST_SPATE_API gboolean gst_spate_array_info_from_caps(GstSpateArrayInfo *info, const GstCaps *caps);
GST_SPATE_API GstCaps *gst_spate_array_info_to_caps(const GstSpateArrayInfo *info);

/* For plugin_init. */
GST_SPATE_API void gst_spate_array_register(void);

/* Adds the meta, and gives its fields for more to be set. */
GST_SPATE_API GstStructure *gst_spate_array_add_meta(GstBuffer *buffer, spate_window window);

/* NULL without the meta. */
GST_SPATE_API const GstStructure *gst_spate_array_fields(GstBuffer *buffer);

/* A buffer that is mapped for reading, and found to hold what its caps and meta say. */
typedef struct GstSpateArrayView {
    GstBuffer *buffer;
    GstMapInfo mapping;
    const GstStructure *fields; /* NULL without a meta */
    spate_window window;
    spate_array first_band;
    gboolean is_first, is_last; /* of the whole array's windows */
} GstSpateArrayView;

GST_SPATE_API spate_status gst_spate_array_view(GstSpateArrayView *view,
                                                const GstSpateArrayInfo *info, GstBuffer *buffer,
                                                spate_error *error);
GST_SPATE_API void gst_spate_array_view_clear(GstSpateArrayView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstSpateArrayView, gst_spate_array_view_clear)

/* Fields that hold a struct. The getter gives NULL unless there is one of that size. */
GST_SPATE_API void gst_spate_fields_set_struct(GstStructure *fields, const gchar *name,
                                               const void *data, gsize size);
GST_SPATE_API const void *gst_spate_fields_get_struct(const GstStructure *fields, const gchar *name,
                                                      gsize size);

/* An active pool of buffers of up to `size` bytes. The allocator may be NULL. */
GST_SPATE_API spate_status gst_spate_array_pool_new(GstBufferPool **pool, GstAllocator *allocator,
                                                    gsize size, spate_error *error);
GST_SPATE_API spate_status gst_spate_array_acquire(GstBufferPool *pool, gsize size,
                                                   GstBuffer **buffer, spate_error *error);
/* These two accept a NULL pool. */
gsize gst_spate_array_pool_size(GstBufferPool *pool);
GST_SPATE_API void gst_spate_array_drop_pool(GstBufferPool **pool);

#endif
