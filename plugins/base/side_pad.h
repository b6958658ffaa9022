/* A further input of a filter, whose own input sets the times. It holds one frame ahead. The
 * filter's thread takes the frame of each time, and waits for it. A live input is neither waited
 * for, after its first frame, nor held up. */
#ifndef GST_SPATE_SIDE_PAD_H
#define GST_SPATE_SIDE_PAD_H

#include "frame.h"

GST_SPATE_API G_DECLARE_FINAL_TYPE(GstSpateSidePad, gst_spate_side_pad, GST_SPATE, SIDE_PAD, GstPad)

/* The device whose memory it offers upstream; NULL while the filter is stopped. */
GST_SPATE_API void gst_spate_side_pad_set_device(GstSpateSidePad *self, GstSpateDevice *device);

/* Tells it of each event of the filter's own input. */
GST_SPATE_API void gst_spate_side_pad_follow(GstSpateSidePad *self, const GstEvent *event);

/* A flushing seek goes to the filter's own input between these two, so that no frame from before it
 * meets one from after it. The second passes it on if that input took it, and otherwise gets NULL.
 */
GST_SPATE_API void gst_spate_side_pad_begin_seek(GstSpateSidePad *self);
GST_SPATE_API void gst_spate_side_pad_end_seek(GstSpateSidePad *self, GstEvent *seek);

/* Gives a reference to the last frame that starts by the middle of `first`, or to the next one if
 * either has no time; or NULL if the input ended with none. Returns FALSE if the filter is flushing
 * or stopping, or the pad is being removed. */
GST_SPATE_API gboolean gst_spate_side_pad_take(GstSpateSidePad *self, const GstSegment *segment,
                                               const GstBuffer *first, GstBuffer **frame,
                                               GstSpateMedia *media);

#endif
