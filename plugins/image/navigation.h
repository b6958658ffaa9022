/* What the mouse and keys mean for a view that pans and zooms. */
#ifndef GST_SPATE_NAVIGATION_H
#define GST_SPATE_NAVIGATION_H

#include <gst/gst.h>

/* Starts as zeros. */
typedef struct GstSpatePointer {
    gboolean is_down, has_dragged;
    double x, y;
} GstSpatePointer;

/* The centre moves by shares of the view's width, and then the view is magnified. */
typedef struct GstSpateMove {
    double right, up, magnification;
} GstSpateMove;

/* For a frame of this size. Returns whether the event asks for a move. */
gboolean gst_spate_navigate(GstSpatePointer *pointer, GstEvent *event, int width, int height,
                            GstSpateMove *move);

#endif
