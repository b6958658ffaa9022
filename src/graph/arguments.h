/* What a generated kernel is given. */
#ifndef SPATE_GRAPH_ARGUMENTS_H
#define SPATE_GRAPH_ARGUMENTS_H

#include "pixel/border.h"

#define SPATE_GRAPH_THREADS 256 /* in a block */
/* Those of the output, and then those of each input. */
#define SPATE_GRAPH_PLANES (SPATE_MAX_PLANES * (1 + SPATE_MAX_INPUTS))
#define SPATE_GRAPH_WORDS 512

typedef struct spate_graph_plane {
    uint8_t *data;
    ptrdiff_t stride;
    int row_bytes, rows;
    int alignment; /* a power of two that divides the address of every row */
} spate_graph_plane;

/* A kernel takes only as many words as it uses. */
#ifndef SPATE_USED_WORDS
#define SPATE_USED_WORDS SPATE_GRAPH_WORDS
#endif

typedef struct spate_graph_arguments {
    int width, height;
    spate_graph_plane planes[SPATE_GRAPH_PLANES];
    uint32_t words[SPATE_USED_WORDS];
} spate_graph_arguments;

#endif
