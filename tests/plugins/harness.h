/* Frames in and out of a GstHarness, checked against the portable library. */
#ifndef SPATE_TESTS_HARNESS_H
#define SPATE_TESTS_HARNESS_H

#include <gst/check/gstharness.h>
#include <gst/video/video.h>

#include "support/canvas.h"

#define FRAME_DURATION (GST_SECOND / 25)

typedef struct shape {
    spate_format format;
    int width, height;
} shape;

/* For TestSuite's init. GLib warnings become fatal. */
void start_gstreamer(void);

/* In the description, BACKEND stands for the backend under test. */
GstHarness *harness_new(const char *description);

/* The same for one element, whose input has this shape. */
GstHarness *harness_for(const char *element, shape input);

GstCaps *caps_for(shape frame);
GstVideoInfo info_for(shape frame);

/* Frame `number` of a stream: its content and timestamp follow from the number. */
GstBuffer *make_frame(shape frame, int number);

/* A view of a mapped frame. */
spate_image image_of(const GstVideoFrame *frame, spate_format format);

/* Takes the buffer, which must be the Sobel of frame `number` in the given format. */
void assert_edges(GstBuffer *buffer, shape input, int number, spate_format format,
                  const spate_sobel_params *params);

void push_frames(GstHarness *harness, shape input, int first, int count);

/* Checks that exactly these frames have come out, in the input's format. */
void assert_pulls(GstHarness *harness, shape input, int first, int count);

/* The text of the first error on the bus, or NULL. */
char *pop_error(GstBus *bus);

/* Gives the element a bus of its own. Its messages hold the element, so freeing drops them. */
typedef GstBus watched_bus;
watched_bus *watch_bus(GstHarness *harness);
void watched_bus_free(watched_bus *bus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(watched_bus, watched_bus_free)

/* The format on the element's source pad. */
const char *output_format(GstHarness *harness);

#endif
