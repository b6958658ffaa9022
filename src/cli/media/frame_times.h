/* A mixer gives frames at a steady rate, so it would repeat or drop those of a variable one. */
#ifndef SPATE_CLI_MEDIA_FRAME_TIMES_H
#define SPATE_CLI_MEDIA_FRAME_TIMES_H

#include <gst/gst.h>

/* Spaces the frames evenly as they enter `in`, and gives them their own times back at `out`. */
void frame_times_keep(GstPad *in, GstPad *out);

#endif
