/* The base class of every element that computes one output from one input, of video or arrays. A
 * subclass negotiates its caps and queues a frame's work; pools, mapping and the order of frames
 * and events are all here. */
#ifndef GST_SPATE_TRANSFORM_H
#define GST_SPATE_TRANSFORM_H

#include <gst/base/gstbasetransform.h>

#include "pool.h"
#include "worker.h"

typedef struct GstSpateTransform {
    GstBaseTransform parent;
    GstSpateWorker worker;

    /* Under the object lock. */
    gint frame_delay; /* or -1 for the usual one */
    GstClockTime latency;

    /* Under the stream lock. */
    GstSpateMedia in, out;
    const GstSpateMedia *given; /* of the buffer in hand, if that is not `in` */
    gboolean may_delay;         /* the caps and the source allow the usual delay */
    gboolean output_is_on_stream;
    guint delay;
    gboolean holds_nothing;
    GstFlowReturn output_flow, drain_flow; /* of steps that had no way to return them */
    GstSpateBytePool arrays;               /* on the stream if downstream takes that */
    const GstBufferPool *input_pool;       /* only compared */
    gboolean input_pool_is_bounded;
} GstSpateTransform;

typedef struct GstSpateTransformClass {
    GstBaseTransformClass parent_class;

    /* Queues the work on job->in[0]. If that gives an output, it calls _new_output() first. */
    spate_status (*process)(GstSpateTransform *self, GstSpateJob *job, spate_error *error);
} GstSpateTransformClass;

GST_SPATE_API GType gst_spate_transform_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstSpateTransform, gst_object_unref)
#define GST_SPATE_TYPE_TRANSFORM (gst_spate_transform_get_type())
#define GST_SPATE_TRANSFORM(object) ((GstSpateTransform *)(object))
#define GST_SPATE_TRANSFORM_GET_CLASS(object) ((GstSpateTransformClass *)G_OBJECT_GET_CLASS(object))

/* Maps a new buffer, with the input's times, as job->out. An array is whole if `window` is NULL,
 * and otherwise gets a meta, whose fields may be added to. */
GST_SPATE_API spate_status gst_spate_transform_new_output(GstSpateTransform *self, GstSpateJob *job,
                                                          const spate_window *window,
                                                          spate_error *error);

/* Pushes every frame, and leaves a failure in drain_flow. */
void gst_spate_transform_drain(GstSpateTransform *self);

/* Adds an allocator of pinned memory to the query, if the device is a GPU. */
GST_SPATE_API void gst_spate_transform_offer_pinned(GstSpateTransform *self, GstQuery *query);

/* In the init of a transform that is not of this class. */
GST_SPATE_API void gst_spate_flush_events_when_stopping(GstBaseTransform *transform);

/* To a latency query that upstream has answered. */
GST_SPATE_API void gst_spate_add_latency(GstQuery *query, GstClockTime latency);

#endif
