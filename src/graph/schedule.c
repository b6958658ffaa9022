#include "graph/schedule.h"

#include <stdlib.h>

enum {
    /* So that four blocks of an H100 share a multiprocessor. It is also the most that a block may
     * have without asking. */
    SHARED_BYTES = 48 << 10,
    /* A patch of more nodes than this is slow to compile, and runs out of registers. */
    PATCH_NODES = 1200,
};

static const spate_halo unread = {-1, -1};

static void widen(spate_halo *halo, spate_halo wanted)
{
    *halo = (spate_halo){spate_max(halo->x, wanted.x), spate_max(halo->y, wanted.y)};
}

static int round_up(int value, int unit)
{
    return spate_divide_up(value, unit) * unit;
}

/* The halo of its operands that a node's own halo needs. */
static spate_halo halo_of_operands(const spate_graph *graph, const spate_node_info *node,
                                   spate_halo own)
{
    if (node->kind == SPATE_NODE_SHIFT)
        return (spate_halo){own.x + abs(node->dx), own.y + abs(node->dy)};
    if (node->kind == SPATE_NODE_CALL && node->type == SPATE_NODE_PAIRED)
        return (spate_halo){round_up(own.x, 2), own.y};
    if (node->kind != SPATE_NODE_REGRID)
        return own;
    const uint32_t from = graph->nodes[node->operands[0]].grid;
    return (spate_halo){from ? spate_divide_up(own.x, 2) : 2 * own.x,
                        from & SPATE_HALVED_Y         ? spate_divide_up(own.y, 2)
                        : node->grid & SPATE_HALVED_Y ? 2 * own.y
                                                      : own.y};
}

/* Gives the halo in which a phase evaluates each node, if it makes its results in `start`. */
static void trace_reads(const spate_graph *graph, const spate_schedule *schedule, int index,
                        spate_halo start, spate_halo *halos)
{
    const spate_phase *phase = &schedule->phases[index];
    for (int i = 0; i < graph->node_count; i++)
        halos[i] = unread;
    for (int i = 0; phase->stores && i < graph->output_count; i++)
        for (uint32_t c = 0; graph->outputs[i].grid == phase->grid && c < graph->outputs[i].count;
             c++)
            halos[graph->outputs[i].samples[c]] = start;
    for (int i = graph->node_count - 1; i > 0; i--) {
        const spate_node_info *node = &graph->nodes[i];
        if (schedule->buffers[i].phase == index)
            widen(&halos[node->operands[0]], start);
        else if (node->kind != SPATE_NODE_SHARED && halos[i].x >= 0)
            for (int k = 0; k < SPATE_MAX_OPERANDS; k++)
                widen(&halos[node->operands[k]], halo_of_operands(graph, node, halos[i]));
    }
}

/* Returns its index, or -1 if there is no room. */
static int find_phase(spate_schedule *schedule, int level, uint32_t grid, bool stores)
{
    for (int i = 0; i < schedule->phase_count; i++) {
        const spate_phase *each = &schedule->phases[i];
        if ((each->level == level || stores) && each->grid == grid && each->stores == stores)
            return i;
    }
    if (schedule->phase_count == SPATE_MAX_PHASES)
        return -1;
    schedule->phases[schedule->phase_count] = (spate_phase){level, grid, stores};
    return schedule->phase_count++;
}

/* Each shared node that the result needs is filled as early as it can be. */
static bool make_phases(const spate_graph *graph, spate_schedule *schedule)
{
    uint16_t levels[SPATE_MAX_NODES] = {0}; /* from which each can be read */
    bool is_live[SPATE_MAX_NODES] = {false};
    for (int i = 1; i < graph->node_count; i++)
        for (int k = 0; k < SPATE_MAX_OPERANDS; k++)
            levels[i] =
                (uint16_t)spate_max(levels[i], levels[graph->nodes[i].operands[k]] +
                                                   (graph->nodes[i].kind == SPATE_NODE_SHARED));
    int last = 0;
    for (int i = 0; i < graph->output_count; i++)
        for (uint32_t c = 0; c < graph->outputs[i].count; c++) {
            is_live[graph->outputs[i].samples[c]] = true;
            last = spate_max(last, levels[graph->outputs[i].samples[c]]);
        }
    for (int i = graph->node_count - 1; i >= 0; i--) {
        schedule->buffers[i] = (spate_buffer_plan){-1};
        for (int k = 0; k < SPATE_MAX_OPERANDS; k++)
            is_live[graph->nodes[i].operands[k]] |= is_live[i];
    }

    schedule->phase_count = 0;
    for (int level = 0; level < last; level++)
        for (int i = 1; i < graph->node_count; i++)
            if (is_live[i] && graph->nodes[i].kind == SPATE_NODE_SHARED && levels[i] == level + 1 &&
                (schedule->buffers[i].phase =
                     find_phase(schedule, level, graph->nodes[i].grid, false)) < 0)
                return false;
    for (int i = 0; i < graph->output_count; i++)
        if (find_phase(schedule, last, graph->outputs[i].grid, true) < 0)
            return false;
    return true;
}

/* A taller patch reads and computes fewer rows twice. One that has chroma must have even rows. */
static int choose_patch_rows(const spate_graph *graph, const spate_halo *halos)
{
    int nodes = 0;
    bool has_pairs = false;
    for (int i = 1; i < graph->node_count; i++) {
        const spate_node_info *node = &graph->nodes[i];
        if (halos[i].x < 0)
            continue;
        if (node->kind == SPATE_NODE_CALL && node->grid != SPATE_UNIFORM)
            nodes += SPATE_PATCH_COLUMNS / (node->type == SPATE_NODE_PAIRED ? 2 : 1);
        has_pairs |= node->kind == SPATE_NODE_REGRID;
    }
    return 4 * nodes <= PATCH_NODES / 2 ? 4 : 2 * nodes <= PATCH_NODES || has_pairs ? 2 : 1;
}

/* From the last phase back, since each must make what the later ones read. */
static void find_halos(const spate_graph *graph, spate_schedule *schedule)
{
    spate_halo needed[SPATE_MAX_NODES] = {0}, touched[SPATE_MAX_NODES] = {0};
    for (int index = schedule->phase_count - 1; index >= 0; index--) {
        spate_phase *phase = &schedule->phases[index];
        spate_halo own = {0, 0};
        for (int i = 1; i < graph->node_count; i++)
            if (schedule->buffers[i].phase == index)
                widen(&own, schedule->buffers[i].needed);
        phase->halo = (spate_halo){round_up(own.x, SPATE_PATCH_COLUMNS), round_up(own.y, 2)};
        trace_reads(graph, schedule, index, own, needed);
        trace_reads(graph, schedule, index, phase->halo, touched);
        phase->patch_rows = choose_patch_rows(graph, needed);

        for (int i = 1; i < graph->node_count; i++) {
            spate_buffer_plan *buffer = &schedule->buffers[i];
            if (buffer->phase == index)
                widen(&buffer->touched, phase->halo);
            if (buffer->phase < 0 || needed[i].x < 0)
                continue;
            widen(&buffer->needed, needed[i]);
            widen(&buffer->touched,
                  (spate_halo){round_up(touched[i].x, SPATE_PATCH_COLUMNS), touched[i].y});
            buffer->last_level = spate_max(buffer->last_level, phase->level);
        }
    }
}

/* The first gap among the buffers of earlier phases that are still to be read. */
static int find_gap(const spate_graph *graph, const spate_schedule *schedule, int level, int size)
{
    int offset = 0;
    for (int i = 1; i < graph->node_count; i++) {
        const spate_buffer_plan *other = &schedule->buffers[i];
        if (other->last_level >= level && other->offset < offset + size &&
            offset < other->offset + other->size)
            offset = other->offset + other->size, i = 0;
    }
    return offset;
}

static void place_buffers(const spate_graph *graph, spate_schedule *schedule)
{
    schedule->shared_bytes = 0;
    for (int i = 1; i < graph->node_count; i++)
        schedule->buffers[i].offset = schedule->buffers[i].size = 0;
    for (int index = 0; index < schedule->phase_count; index++)
        for (int i = 1; i < graph->node_count; i++) {
            const spate_node_info *node = &graph->nodes[i];
            spate_buffer_plan *buffer = &schedule->buffers[i];
            if (buffer->phase != index)
                continue;
            buffer->pitch =
                spate_grid_width(node->grid, schedule->tile_width) + 2 * buffer->touched.x;
            const int rows =
                spate_grid_height(node->grid, schedule->tile_height) + 2 * buffer->touched.y;
            const int size =
                round_up(buffer->pitch * rows * (node->type == SPATE_NODE_FLOAT ? 4 : 2), 16);
            buffer->offset = find_gap(graph, schedule, schedule->phases[index].level, size);
            buffer->size = size;
            schedule->shared_bytes = spate_max(schedule->shared_bytes, buffer->offset + size);
        }
}

bool spate_graph_schedule(const spate_graph *graph, spate_schedule *schedule)
{
    /* With its halo, the first is as wide as a warp's patches. */
    static const spate_size tiles[] = {{120, 56}, {120, 32}, {64, 48},
                                       {64, 32},  {64, 24},  {32, 32}};
    if (!make_phases(graph, schedule))
        return false;
    find_halos(graph, schedule);
    for (size_t i = 0; i < SPATE_COUNT(tiles); i++) {
        schedule->tile_width = tiles[i].width, schedule->tile_height = tiles[i].height;
        place_buffers(graph, schedule);
        /* With nothing shared, a thread makes two patches, which halves the cost of its start. */
        if (schedule->shared_bytes == 0) {
            schedule->tile_width = 32 * SPATE_PATCH_COLUMNS;
            schedule->tile_height =
                16 * spate_max(schedule->phases[0].patch_rows,
                               schedule->phases[schedule->phase_count - 1].patch_rows);
        }
        if (schedule->shared_bytes <= SHARED_BYTES)
            return true;
    }
    return false;
}
