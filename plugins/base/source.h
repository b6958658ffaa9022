/* The base class of elements that compute video from nothing but the time: their backend, pools,
 * timestamps and seeking. */
#ifndef GST_SPATE_SOURCE_H
#define GST_SPATE_SOURCE_H

#include <gst/base/gstpushsrc.h>

#include "worker.h"

typedef struct GstSpateSource {
    GstPushSrc parent;
    GstSpateWorker worker;

    /* Under the object lock. */
    GstVideoInfo info;
    gboolean is_unlocked, is_paused; /* the second only while live */

    /* Under the stream lock. */
    GstClockTime position; /* within the next frame, or just past it when playing backwards */
    gboolean has_pushed;
} GstSpateSource;

typedef struct GstSpateSourceClass {
    GstPushSrcClass parent_class;

    /* All three are for a subclass with no descriptor. `last` is the time of the stream's last
     * frame, or 0 if it has no end. */
    spate_status (*draw)(GstSpateSource *self, const spate_image *frame, double seconds,
                         double last, spate_error *error);

    /* These are called with the object lock. While cancelled, draw() must fail promptly. */
    double (*duration)(GstSpateSource *self); /* in seconds, or 0 for no end */
    void (*cancel)(GstSpateSource *self, gboolean cancelled);
} GstSpateSourceClass;

GST_SPATE_API GType gst_spate_source_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstSpateSource, gst_object_unref)
#define GST_SPATE_TYPE_SOURCE (gst_spate_source_get_type())
#define GST_SPATE_SOURCE(object) ((GstSpateSource *)(object))
#define GST_SPATE_SOURCE_GET_CLASS(object) ((GstSpateSourceClass *)G_OBJECT_GET_CLASS(object))

#endif
