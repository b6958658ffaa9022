/* Pictures in a graph. Each function gives the bytes that its namesake in src/pixel does. */
#ifndef SPATE_GRAPH_PICTURE_H
#define SPATE_GRAPH_PICTURE_H

#include "graph/graph.h"

typedef struct spate_graph_picture {
    spate_image image; /* its pixels are never touched */
    /* Samples as they would be stored, in the order of a spate_color_view. Grey has only the first,
     * and the last is 0 unless there is alpha or padding. */
    spate_node channels[4];
} spate_graph_picture;

/* Floats from 0 to 1: red, green, blue and straight alpha. */
typedef struct spate_graph_color {
    spate_node channels[4];
} spate_graph_color;

spate_graph_picture spate_graph_load(spate_graph *graph, const spate_image *src, int input);
void spate_graph_store(spate_graph *graph, const spate_graph_picture *picture);

/* Whether the channel is U or V. */
static inline bool spate_graph_is_chroma(const spate_graph_picture *picture, int channel)
{
    return spate_format_describe(picture->image.format)->yuv && (channel == 1 || channel == 2);
}

/* An earlier colour that is the same node as this channel, so that a filter can do their work once;
 * or the channel itself. */
int spate_graph_twin(const spate_graph_picture *picture, int channel);

spate_node spate_graph_read_luma(spate_graph *graph, const spate_graph_picture *in);
/* It keeps the alpha of `in`. */
void spate_graph_write_grey(spate_graph *graph, spate_node grey, const spate_graph_picture *in,
                            spate_graph_picture *out);

spate_graph_color spate_graph_read_color(spate_graph *graph, const spate_graph_picture *in);
void spate_graph_write_color(spate_graph *graph, spate_graph_color color, spate_graph_picture *out);

#endif
