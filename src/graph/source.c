/* Writes a scheduled graph as CUDA. Each phase is a loop over patches, whose body is straight-line
 * code with a variable for each node at each place that the patch needs. A variable whose name
 * starts with w holds a pair: the values at its place and at the next. */
#include <stdio.h>
#include <stdlib.h>

#include "graph/schedule.h"

enum {
    MARGIN = 16, /* added to places, so that the names of variables have no sign */
    SIDE = 64,
};

typedef struct writer {
    FILE *out;
    const spate_graph *graph;
    const spate_schedule *schedule;
    const spate_phase *phase;
    int work; /* for a tile */
    /* What the phase has declared. */
    struct declared {
        uint64_t values[SPATE_MAX_NODES][SIDE], pairs[SPATE_MAX_NODES][SIDE];
        uint64_t vectors[SPATE_MAX_NODES][SIDE];
        bool planes[SPATE_GRAPH_PLANES];
        int count;
    } * declared;
} writer;

/* A node at a place, from the patch's corner on the node's own grid. */
typedef struct value {
    spate_node node;
    int x, y;
    bool is_pair; /* set only in a call's operands */
} value;

#define NAME "n%d_%d_%d"
#define PAIR "        const uint32_t w" NAME " = "
#define NAME_OF(value) (value).node, (value).x + MARGIN, (value).y + MARGIN

static bool is_new(const writer *self, uint64_t (*seen)[SIDE], value at)
{
    uint64_t *row = &seen[at.node][at.y + MARGIN];
    const uint64_t bit = (uint64_t)1 << (at.x + MARGIN), before = *row;
    *row |= bit;
    self->declared->count += !(before & bit);
    return !(before & bit);
}

static const char *stored_type(const spate_node_info *node)
{
    return node->type == SPATE_NODE_FLOAT ? "float" : "uint16_t";
}

/* What takes the patch's column or row to another grid. */
static const char *scaling(uint32_t from, uint32_t to, uint32_t axis)
{
    return (from & axis) == (to & axis) ? "" : to & axis ? " / 2" : " * 2";
}

static void write_address(const writer *self, value at)
{
    const uint32_t from = self->phase->grid, to = self->graph->nodes[at.node].grid;
    fprintf(self->out, "s%d + (row%s + %d) * %d + column%s + %d", at.node,
            scaling(from, to, SPATE_HALVED_Y), at.y, self->schedule->buffers[at.node].pitch,
            scaling(from, to, SPATE_HALVED_X), at.x);
}

/* Declares the aligned vector that holds a shared value, and returns that value's index in it. */
static int read_vector(const writer *self, value *at)
{
    const bool is_half = self->graph->nodes[at->node].grid & ~self->phase->grid & SPATE_HALVED_X;
    const int count = SPATE_PATCH_COLUMNS >> is_half, index = at->x & (count - 1);
    at->x -= index;
    if (is_new(self, self->declared->vectors, *at)) {
        fprintf(self->out, "        const auto v" NAME " = vector_at<%d>(", NAME_OF(*at), count);
        write_address(self, *at);
        fputs(");\n", self->out);
    }
    return index;
}

static void load_plane(const writer *self, spate_sample_place place)
{
    if (!self->declared->planes[place.plane])
        fprintf(self->out,
                "        Patch<%d, %d> p%d;\n        p%d.load(given.planes[%d], x, y);\n",
                place.pixel_bytes, self->phase->patch_rows, place.plane, place.plane, place.plane);
    self->declared->planes[place.plane] = true;
}

static void write_operand(const writer *self, value operand)
{
    fprintf(self->out, "%s" NAME, operand.is_pair ? "w" : "", NAME_OF(operand));
}

static void write_call(const writer *self, const spate_node_info *call, const value *operands)
{
    const char *form = call->form;
    if (!strchr(form, '$')) {
        fputs(form, self->out);
        for (int i = 0; i < SPATE_MAX_OPERANDS && operands[i].node; i++) {
            fputs(i ? ", " : "(", self->out);
            write_operand(self, operands[i]);
        }
        fputc(')', self->out);
        return;
    }
    for (; *form; form++) {
        if (*form == '$')
            write_operand(self, operands[*++form - '0']);
        else
            fputc(*form, self->out);
    }
}

/* Follows the nodes that only choose a place or an operand. */
static value resolve(const spate_graph *graph, value at)
{
    for (;;) {
        const spate_node_info *node = &graph->nodes[at.node];
        const spate_node first = node->operands[0];
        const uint32_t from = graph->nodes[first].grid;
        if (node->grid == SPATE_UNIFORM)
            return (value){at.node};
        if (node->kind == SPATE_NODE_SHIFT)
            at = (value){first, at.x + node->dx, at.y + node->dy};
        else if (node->kind == SPATE_NODE_ALTERNATE)
            at.node = node->operands[(node->number ? at.y : at.x) & 1];
        else if (node->kind == SPATE_NODE_REGRID && from)
            at = (value){first, at.x >> 1, from & SPATE_HALVED_Y ? at.y >> 1 : at.y};
        else if (node->kind == SPATE_NODE_REGRID)
            at = (value){first, 2 * at.x, node->grid & SPATE_HALVED_Y ? 2 * at.y : at.y};
        else
            return at;
    }
}

/* Whether a node's values come as pairs, which start at its even columns. */
static bool has_pairs(const spate_node_info *node)
{
    return node->grid != SPATE_UNIFORM &&
           (node->kind == SPATE_NODE_SHARED
                ? node->type != SPATE_NODE_FLOAT
                : node->kind == SPATE_NODE_CALL && node->type == SPATE_NODE_PAIRED);
}

static value declare(const writer *self, value wanted);
static value declare_pair(const writer *self, value wanted);

/* NOLINTBEGIN(misc-no-recursion) */
static void declare_operands(const writer *self, value call, value *operands)
{
    const spate_node_info *node = &self->graph->nodes[call.node];
    for (int i = 0; i < SPATE_MAX_OPERANDS && node->operands[i]; i++) {
        const value operand = {node->operands[i], call.x, call.y};
        const bool is_pair =
            has_pairs(node) && self->graph->nodes[operand.node].grid != SPATE_UNIFORM;
        operands[i] = is_pair ? declare_pair(self, operand) : declare(self, operand);
        operands[i].is_pair = is_pair;
    }
}

static value declare_pair(const writer *self, value wanted)
{
    value at = wanted;
    const spate_node_info *node = &self->graph->nodes[at.node];
    for (; node->kind == SPATE_NODE_SHIFT; node = &self->graph->nodes[at.node])
        at = (value){node->operands[0], at.x + node->dx, at.y + node->dy};
    if (!is_new(self, self->declared->pairs, at))
        return at;

    FILE *out = self->out;
    const value before = {at.node, at.x - 1, at.y}, next = {at.node, at.x + 1, at.y};
    if (has_pairs(node) && at.x & 1) {
        declare_pair(self, before), declare_pair(self, next);
        fprintf(out, PAIR "__byte_perm(w" NAME ", w" NAME ", 0x5432)", NAME_OF(at), NAME_OF(before),
                NAME_OF(next));
    } else if (node->kind == SPATE_NODE_SHARED) {
        value vector = at;
        const int index = read_vector(self, &vector);
        fprintf(out, PAIR "v" NAME ".at[%d]", NAME_OF(at), NAME_OF(vector), index / 2);
    } else if (has_pairs(node)) {
        value operands[SPATE_MAX_OPERANDS] = {0};
        declare_operands(self, at, operands);
        fprintf(out, PAIR, NAME_OF(at));
        write_call(self, node, operands);
    } else if (node->kind == SPATE_NODE_LOAD) {
        load_plane(self, node->sample);
        fprintf(out, PAIR "p%d.get_pair<%d>(%d, %d)", NAME_OF(at), node->sample.plane,
                node->sample.bytes, at.y, at.x * node->sample.pixel_bytes + node->sample.offset);
    } else {
        const value low = declare(self, at), high = declare(self, next);
        fprintf(out, PAIR "__byte_perm(" NAME ", " NAME ", 0x5410)", NAME_OF(at), NAME_OF(low),
                NAME_OF(high));
    }
    fputs(";\n", out);
    return at;
}

/* Declares a value after all that it needs, and returns its name. */
static value declare(const writer *self, value wanted)
{
    static const char *const types[] = {"uint32_t ", "float ", "void *", "uint16_t "};
    const value at = resolve(self->graph, wanted);
    const spate_node_info *node = &self->graph->nodes[at.node];
    if (!is_new(self, self->declared->values, at))
        return at;

    FILE *out = self->out;
    if (has_pairs(node)) {
        const value pair = declare_pair(self, (value){at.node, at.x & ~1, at.y});
        fprintf(out, "        const uint32_t " NAME " = w" NAME " %s;\n", NAME_OF(at),
                NAME_OF(pair), at.x & 1 ? ">> 16" : "& 0xffff");
        return at;
    }
    value operands[SPATE_MAX_OPERANDS] = {0}, vector = at;
    if (node->kind == SPATE_NODE_CALL)
        declare_operands(self, at, operands);
    const int index = node->kind == SPATE_NODE_SHARED ? read_vector(self, &vector) : 0;
    if (node->kind == SPATE_NODE_LOAD)
        load_plane(self, node->sample);

    fprintf(out, "        const %s" NAME " = ", types[node->type], NAME_OF(at));
    if (node->kind == SPATE_NODE_CALL)
        write_call(self, node, operands);
    else if (node->kind == SPATE_NODE_LITERAL)
        fprintf(out, "%d", node->number);
    else if (node->kind == SPATE_NODE_ARGUMENT)
        fprintf(out, "%s(given.words[%d])",
                node->type == SPATE_NODE_FLOAT     ? "spate_bits_float"
                : node->type == SPATE_NODE_POINTER ? "&"
                                                   : "",
                node->number);
    else if (node->kind == SPATE_NODE_PLACE)
        fprintf(out, "%c + %d", node->number ? 'y' : 'x', node->number ? at.y : at.x);
    else if (node->kind == SPATE_NODE_LOAD)
        fprintf(out, "p%d.get<%d>(%d, %d)", node->sample.plane, node->sample.bytes, at.y,
                at.x * node->sample.pixel_bytes + node->sample.offset);
    else
        fprintf(out, "v" NAME ".at[%d]", NAME_OF(vector), index);
    fputs(";\n", out);
    return at;
}
/* NOLINTEND(misc-no-recursion) */

/* Row `y` of the patch. */
static void fill_buffer(const writer *self, spate_node shared, int y)
{
    const spate_node_info *node = &self->graph->nodes[shared];
    const bool is_paired = has_pairs(node);
    value values[SPATE_PATCH_COLUMNS];
    for (int x = 0; x < SPATE_PATCH_COLUMNS; x += 1 + is_paired)
        values[x] = (is_paired ? declare_pair : declare)(self, (value){node->operands[0], x, y});
    fprintf(self->out, "        vector_at<%d>(", SPATE_PATCH_COLUMNS);
    write_address(self, (value){shared, 0, y});
    for (int x = 0; x < SPATE_PATCH_COLUMNS; x += 1 + is_paired)
        fprintf(self->out, "%s%s" NAME, x ? ", " : ") = {{", is_paired ? "w" : "",
                NAME_OF(values[x]));
    fputs("}};\n", self->out);
}

static void store_output(const writer *self, const spate_graph_output *output)
{
    const int plane = output->places[0].plane, pixel_bytes = output->places[0].pixel_bytes;
    fprintf(self->out, "        Patch<%d, %d> p%d = {};\n", pixel_bytes, self->phase->patch_rows,
            plane);
    for (int y = 0; y < self->phase->patch_rows; y++)
        for (int x = 0; x < SPATE_PATCH_COLUMNS; x++)
            for (uint32_t c = 0; c < output->count; c++) {
                const value sample = declare(self, (value){output->samples[c], x, y});
                fprintf(self->out, "        p%d.put(%d, %d, " NAME ");\n", plane, y,
                        x * pixel_bytes + output->places[c].offset, NAME_OF(sample));
            }
    fprintf(self->out, "        p%d.store(given.planes[%d], x, y);\n", plane, plane);
}

static void write_phase(writer *self, int index)
{
    const spate_graph *graph = self->graph;
    const spate_phase *phase = self->phase = &self->schedule->phases[index];
    const int across =
        (spate_grid_width(phase->grid, self->schedule->tile_width) + 2 * phase->halo.x) /
        SPATE_PATCH_COLUMNS;
    const int down =
        (spate_grid_height(phase->grid, self->schedule->tile_height) + 2 * phase->halo.y) /
        phase->patch_rows;
    memset(self->declared, 0, sizeof(*self->declared));
    fprintf(self->out,
            "#pragma unroll 1\n"
            "    for (unsigned i = threadIdx.x; i < %d; i += SPATE_GRAPH_THREADS) {\n"
            "        const int column = i %% %d * %d - %d, row = i / %d * %d - %d;\n"
            "        const int x = left%s + column, y = top%s + row;\n",
            across * down, across, SPATE_PATCH_COLUMNS, phase->halo.x, across, phase->patch_rows,
            phase->halo.y, scaling(0, phase->grid, SPATE_HALVED_X),
            scaling(0, phase->grid, SPATE_HALVED_Y));
    for (int y = 0; y < phase->patch_rows; y++)
        for (int i = 1; i < graph->node_count; i++)
            if (self->schedule->buffers[i].phase == index)
                fill_buffer(self, (spate_node)i, y);
    for (int i = 0; phase->stores && i < graph->output_count; i++)
        if (graph->outputs[i].grid == phase->grid)
            store_output(self, &graph->outputs[i]);
    fputs("    }\n", self->out);
    self->work += across * down * self->declared->count;
}

/* A barrier, and the borders of the buffers that the level has filled. */
static void end_level(const writer *self, int level)
{
    const spate_schedule *schedule = self->schedule;
    fputs("    __syncthreads();\n    if (is_at_edge) {\n", self->out);
    for (int i = 1; i < self->graph->node_count; i++) {
        const spate_buffer_plan *buffer = &schedule->buffers[i];
        const spate_node_info *node = &self->graph->nodes[i];
        if (buffer->phase < 0 || schedule->phases[buffer->phase].level != level)
            continue;
        const int halved_x = node->grid & SPATE_HALVED_X ? 1 : 0,
                  halved_y = node->grid & SPATE_HALVED_Y ? 1 : 0;
        fprintf(self->out, "        extend<%d, %d>(s%d, ", buffer->pitch, node->number, i);
        fprintf(self->out, "Span<%d, %d>{left >> %d, (given.width + %d) >> %d}, ",
                schedule->tile_width >> halved_x, buffer->needed.x, halved_x, halved_x, halved_x);
        fprintf(self->out, "Span<%d, %d>{top >> %d, (given.height + %d) >> %d});\n",
                schedule->tile_height >> halved_y, buffer->needed.y, halved_y, halved_y, halved_y);
    }
    fputs("        __syncthreads();\n    }\n", self->out);
}

static void write_buffers(const writer *self)
{
    const spate_schedule *schedule = self->schedule;
    int reach = 0; /* in pixels */
    fprintf(self->out, "    __shared__ Vector<uint8_t, %d> shared;\n", schedule->shared_bytes);
    for (int i = 1; i < self->graph->node_count; i++) {
        const spate_buffer_plan *buffer = &schedule->buffers[i];
        const spate_node_info *node = &self->graph->nodes[i];
        if (buffer->phase < 0)
            continue;
        fprintf(self->out, "    auto *const s%d = (%s *)(shared.at + %d) + %d;\n", i,
                stored_type(node), buffer->offset,
                buffer->touched.y * buffer->pitch + buffer->touched.x);
        reach =
            spate_max(reach, spate_max(buffer->needed.x, buffer->needed.y) * (node->grid ? 2 : 1));
    }
    fprintf(self->out,
            "    const bool is_at_edge = left < %d || top < %d || left + %d > given.width || top + "
            "%d > given.height;\n",
            reach, reach, schedule->tile_width + reach, schedule->tile_height + reach);
}

static void write_kernel(writer *self)
{
    const spate_schedule *schedule = self->schedule;
    fprintf(self->out, "#define SPATE_USED_WORDS %d\n#include \"graph/tile.cuh\"\n",
            spate_max(self->graph->word_count, 1));
    for (int i = 0; i < self->graph->header_count; i++)
        fprintf(self->out, "#include \"%s\"\n", self->graph->headers[i]);
    fprintf(self->out,
            "\nextern \"C\" __global__ void __launch_bounds__(SPATE_GRAPH_THREADS)\n"
            "    fused(const __grid_constant__ spate_graph_arguments given)\n"
            "{\n"
            "    const int across = (given.width + %d) / %d;\n"
            "    const int left = blockIdx.x %% across * %d, top = blockIdx.x / across * %d;\n",
            schedule->tile_width - 1, schedule->tile_width, schedule->tile_width,
            schedule->tile_height);
    if (schedule->shared_bytes)
        write_buffers(self);
    fputs("    begin_kernel();\n", self->out);
    for (int i = 0; i < schedule->phase_count; i++) {
        if (i && schedule->phases[i].level != schedule->phases[i - 1].level)
            end_level(self, schedule->phases[i - 1].level);
        write_phase(self, i);
    }
    fputs("}\n", self->out);
}

char *spate_graph_source(const spate_graph *graph, const spate_schedule *schedule, float *work)
{
    char *text = NULL;
    size_t size = 0;
    writer self = {open_memstream(&text, &size), graph, schedule,
                   .declared = malloc(sizeof(struct declared))};
    bool is_whole = self.out && self.declared;
    if (is_whole)
        write_kernel(&self);
    if (self.out) {
        is_whole &= !ferror(self.out);
        is_whole &= fclose(self.out) == 0;
    }
    free(self.declared);
    *work = (float)self.work / (float)(schedule->tile_width * schedule->tile_height);
    if (is_whole)
        return text;
    free(text);
    return NULL;
}
