/* Grids of numbers between elements; docs/arrays.md defines the media type and its meta. */
#ifndef GST_SPATE_ARRAY_H
#define GST_SPATE_ARRAY_H

#include "common.h"
#include "pixel/array.h"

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

/* The custom query with which an index asks a raster's source for the bands that it needs. */
#define GST_SPATE_BANDS_QUERY "GstSpateBandsQuery"

/* For plugin_init. */
GST_SPATE_API void gst_spate_array_register(void);

/* Adds the meta, and gives its fields for more to be set. */
GST_SPATE_API GstStructure *gst_spate_array_add_meta(GstBuffer *buffer, spate_window window);

/* NULL without the meta. */
GST_SPATE_API GstStructure *gst_spate_array_fields(GstBuffer *buffer);

/* Whether the buffer is a whole array or its first window, or is no array. */
GST_SPATE_API gboolean gst_spate_array_is_first(GstBuffer *buffer);

/* The bytes of a window's bands. */
static inline gsize gst_spate_array_size(const GstSpateArrayInfo *info, spate_window window)
{
    return (gsize)window.width * (gsize)window.height * (gsize)info->bands *
           spate_type_size(info->type);
}

/* Fields that hold a struct. The getter gives NULL unless there is one of that size. */
GST_SPATE_API void gst_spate_fields_set_struct(GstStructure *fields, const gchar *name,
                                               const void *data, gsize size);
GST_SPATE_API const void *gst_spate_fields_get_struct(const GstStructure *fields, const gchar *name,
                                                      gsize size);

#endif
