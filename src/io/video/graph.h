/* A chain of FFmpeg's filters, with one input and one output. */
#ifndef SPATE_IO_VIDEO_GRAPH_H
#define SPATE_IO_VIDEO_GRAPH_H

#include <libavfilter/avfilter.h>

#include "io/video/av.h"

typedef struct graph {
    AVFilterGraph *filters;
    AVFilterContext *source, *sink;
    AVRational time_base;
    AVFrame *like; /* with no data */
} graph;

/* Opens a graph for video or sound frames like this one. The description starts with a comma or is
 * empty. */
gboolean graph_open(graph *self, const AVFrame *like, AVRational time_base, const char *description,
                    GError **error);
void graph_clear(graph *self);

/* Whether the graph is open and takes frames like this one. */
gboolean graph_takes(const graph *self, const AVFrame *frame);

/* Takes the frame's data. NULL ends the stream. */
gboolean graph_push(graph *self, AVFrame *frame, GError **error);

/* Returns FALSE with no error if no frame is ready. Times keep their base. */
gboolean graph_pull(graph *self, AVFrame *frame, GError **error);

#endif
