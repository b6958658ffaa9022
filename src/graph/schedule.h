/* How a block of threads makes one tile of a graph's result.
 *
 * It works in phases. Each fills some shared nodes on one grid, or stores the outputs on one grid,
 * from the shared nodes of earlier levels; a barrier ends each level. A thread makes a patch of
 * four columns at a time. A phase covers the tile, and the halo that later ones read around it. */
#ifndef SPATE_GRAPH_SCHEDULE_H
#define SPATE_GRAPH_SCHEDULE_H

#include "graph/graph.h"

enum {
    SPATE_MAX_PHASES = 64,
    SPATE_PATCH_COLUMNS = 4,
};

/* Places on each side of a tile. */
typedef struct spate_halo {
    int x, y;
} spate_halo;

typedef struct spate_phase {
    int level;
    uint32_t grid;
    bool stores;
    int patch_rows;
    spate_halo halo; /* a whole number of patches across, and an even number of rows */
} spate_phase;

/* Of a shared node. */
typedef struct spate_buffer_plan {
    int phase; /* or -1 if nothing reads it */
    int last_level;
    spate_halo needed;  /* must be right */
    spate_halo touched; /* since patches are whole */
    int pitch;          /* in samples */
    int offset, size;   /* in bytes */
} spate_buffer_plan;

typedef struct spate_schedule {
    int tile_width, tile_height; /* in pixels */
    int shared_bytes;
    int phase_count;
    spate_phase phases[SPATE_MAX_PHASES]; /* by level */
    spate_buffer_plan buffers[SPATE_MAX_NODES];
} spate_schedule;

/* Returns false if the graph needs too many phases, or more shared memory than a block has. */
bool spate_graph_schedule(const spate_graph *graph, spate_schedule *schedule);

/* The CUDA source of a kernel called "fused", from malloc(); or NULL. Its work is how many values
 * it computes for each pixel, with those that tiles repeat. */
char *spate_graph_source(const spate_graph *graph, const spate_schedule *schedule, float *work);

static inline int spate_grid_width(uint32_t grid, int pixels)
{
    return grid & SPATE_HALVED_X ? pixels / 2 : pixels;
}

static inline int spate_grid_height(uint32_t grid, int pixels)
{
    return grid & SPATE_HALVED_Y ? pixels / 2 : pixels;
}

#endif
