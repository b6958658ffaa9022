/* The maths of several operations as one dataflow graph, from which a GPU kernel is written.
 *
 * A node is a value at every place of a grid: that of the pixels, or that of halved chroma. Numbers
 * that may change between frames are arguments of the kernel, so they are no part of the graph's
 * shape. A graph is made whenever one changes, and compiled only if its shape is new. */
#ifndef SPATE_GRAPH_GRAPH_H
#define SPATE_GRAPH_GRAPH_H

#include "core/program.h"
#include "graph/arguments.h"

enum {
    SPATE_MAX_NODES = 2048,
    SPATE_MAX_OPERANDS = 6,
    SPATE_MAX_HEADERS = 8,
    /* Past these, in pixels, the work that tiles repeat costs more than a trip through memory. */
    SPATE_MAX_STAGE_REACH = 4,
    SPATE_MAX_GRAPH_REACH = 8,
};

/* The `unit` of a text option that is part of a graph's shape. */
#define SPATE_COMPILED_TEXT "EXPRESSION"

/* An index in the graph, which is more than those of its operands; or 0 for none. */
typedef uint16_t spate_node;

enum {
    SPATE_HALVED_X = 1,
    SPATE_HALVED_Y = 2,
    SPATE_UNIFORM = 4, /* the grid of a node that is the same everywhere */
};

typedef enum spate_node_kind {
    SPATE_NODE_CALL,
    SPATE_NODE_LITERAL,
    SPATE_NODE_ARGUMENT,
    SPATE_NODE_PLACE,
    SPATE_NODE_LOAD,
    SPATE_NODE_SHARED,
    SPATE_NODE_SHIFT,
    SPATE_NODE_REGRID,
    SPATE_NODE_ALTERNATE,
} spate_node_kind;

typedef enum spate_node_type {
    SPATE_NODE_UINT,
    SPATE_NODE_FLOAT,
    SPATE_NODE_POINTER,
    SPATE_NODE_PAIRED, /* a uint of 16 bits, which is computed for two columns in one word */
} spate_node_type;

/* Where a sample lies in a plane of the kernel's arguments. */
typedef struct spate_sample_place {
    uint8_t plane, pixel_bytes, offset, bytes;
} spate_sample_place;

/* It has no padding, since it is hashed. */
typedef struct spate_node_info {
    const char *form;
    spate_node operands[SPATE_MAX_OPERANDS];
    union {
        int32_t number; /* a literal, an argument's word, an axis or a border */
        spate_sample_place sample;
        struct {
            int16_t dx, dy;
        };
    };
    uint16_t kind, type;
    uint32_t grid;
} spate_node_info;

/* A plane of the result. */
typedef struct spate_graph_output {
    spate_sample_place places[4];
    spate_node samples[4];
    uint32_t count, grid;
} spate_graph_output;

typedef struct spate_graph {
    spate_node_info nodes[SPATE_MAX_NODES];
    spate_graph_output outputs[3];
    spate_graph_arguments arguments;
    const char *headers[SPATE_MAX_HEADERS];
    int node_count, output_count, header_count, word_count;
    float most_work;   /* unless 0, as spate_graph_source() counts it; past this it is not built */
    bool follows_time; /* so its arguments are right for only one frame */
    bool is_full;      /* something could not be added, so it is of no use */
} spate_graph;

void spate_graph_init(spate_graph *self);
spate_node spate_graph_add(spate_graph *self, spate_node_info node);

/* One that cmake/Embedded.cmake names. */
void spate_graph_include(spate_graph *self, const char *header);

/* `form` is a constant of ours: a C expression of $0, $1 and so on, or the name of a function of
 * the operands. It may use pixel/color.h, and what is included. The operands are on one grid. */
#define SPATE_NODE(graph, type, text, ...) \
    spate_graph_call(graph, type, text, (const spate_node[SPATE_MAX_OPERANDS]){__VA_ARGS__})
#define SPATE_UINT_NODE(graph, ...) SPATE_NODE(graph, SPATE_NODE_UINT, __VA_ARGS__)
#define SPATE_FLOAT_NODE(graph, ...) SPATE_NODE(graph, SPATE_NODE_FLOAT, __VA_ARGS__)
/* Its operands have 16 bits too, and no carry may pass from one half to the other. A uniform one
 * is not doubled. */
#define SPATE_PAIRED_NODE(graph, ...) SPATE_NODE(graph, SPATE_NODE_PAIRED, __VA_ARGS__)
spate_node spate_graph_call(spate_graph *self, spate_node_type type, const char *form,
                            const spate_node operands[SPATE_MAX_OPERANDS]);

/* A number that is compiled in. */
spate_node spate_graph_literal(spate_graph *self, int value);

/* Arguments. The last is a const void * to a copy of a plan that holds nothing wider than a float.
 */
spate_node spate_graph_uint(spate_graph *self, uint32_t value);
spate_node spate_graph_float(spate_graph *self, float value);
spate_node spate_graph_plan(spate_graph *self, const void *plan, size_t size);

/* A pixel's column if `axis` is 0, and its row if it is 1. */
spate_node spate_graph_place(spate_graph *self, int axis);

/* Keeps a node in shared memory, for the whole tile and as far around it as is needed. A uint must
 * fit in 16 bits. */
spate_node spate_graph_share(spate_graph *self, spate_node node, spate_border border);

/* The next two take a shared node, or one that is made from shared ones alone. */

/* Its value so many places to the right and down. */
spate_node spate_graph_shift(spate_graph *self, spate_node node, int dx, int dy);
/* From pixels to chroma, the value at a sample's first pixel; and back, that at a pixel's sample.
 */
spate_node spate_graph_regrid(spate_graph *self, spate_node node, int grid);

/* One node at the even places of an axis, and another at the odd ones. */
spate_node spate_graph_alternate(spate_graph *self, int axis, spate_node even, spate_node odd);

/* Within a call, if it may build. Gives NULL if the graph is too large or too slow, if there is no
 * compiler, or if its kernel would have to be built and may not. */
spate_status spate_graph_find_program(const spate_graph *self, spate_context *context,
                                      bool may_build, spate_program **program, spate_error *error);

/* Within a call. The images are those that were stored and loaded, the output first. */
spate_status spate_graph_launch(spate_graph_arguments *given, spate_context *context,
                                const spate_program *program, const spate_image *images, int count,
                                spate_error *error);

#endif
