#include "graph/graph.h"

void spate_graph_init(spate_graph *self)
{
    self->nodes[0] = (spate_node_info){.kind = SPATE_NODE_LITERAL, .grid = SPATE_UNIFORM};
    self->node_count = 1;
    self->output_count = self->header_count = self->word_count = 0;
    self->most_work = 0;
    self->follows_time = self->is_full = false;
}

spate_node spate_graph_add(spate_graph *self, spate_node_info node)
{
    self->is_full |= self->node_count == SPATE_MAX_NODES;
    if (self->is_full)
        return 0;
    self->nodes[self->node_count] = node;
    return (spate_node)self->node_count++;
}

void spate_graph_include(spate_graph *self, const char *header)
{
    for (int i = 0; i < self->header_count; i++)
        if (strcmp(self->headers[i], header) == 0)
            return;
    self->is_full |= self->header_count == SPATE_MAX_HEADERS;
    if (!self->is_full)
        self->headers[self->header_count++] = header;
}

static uint32_t common_grid(const spate_graph *self, const spate_node operands[SPATE_MAX_OPERANDS])
{
    for (int i = 0; i < SPATE_MAX_OPERANDS; i++)
        if (self->nodes[operands[i]].grid != SPATE_UNIFORM)
            return self->nodes[operands[i]].grid;
    return SPATE_UNIFORM;
}

spate_node spate_graph_call(spate_graph *self, spate_node_type type, const char *form,
                            const spate_node operands[SPATE_MAX_OPERANDS])
{
    spate_node_info node = {form, .kind = SPATE_NODE_CALL, type, common_grid(self, operands)};
    memcpy(node.operands, operands, sizeof(node.operands));
    return spate_graph_add(self, node);
}

spate_node spate_graph_literal(spate_graph *self, int value)
{
    return spate_graph_add(
        self,
        (spate_node_info){.number = value, .kind = SPATE_NODE_LITERAL, .grid = SPATE_UNIFORM});
}

static spate_node argument(spate_graph *self, spate_node_type type, const void *data, size_t size)
{
    const int first = self->word_count, words = spate_divide_up((int)size, sizeof(uint32_t));
    self->is_full |= first + words > SPATE_GRAPH_WORDS;
    if (self->is_full)
        return 0;
    memcpy(&self->arguments.words[first], data, size);
    self->word_count += words;
    return spate_graph_add(
        self, (spate_node_info){.number = first, .kind = SPATE_NODE_ARGUMENT, type, SPATE_UNIFORM});
}

spate_node spate_graph_uint(spate_graph *self, uint32_t value)
{
    return argument(self, SPATE_NODE_UINT, &value, sizeof(value));
}

spate_node spate_graph_float(spate_graph *self, float value)
{
    return argument(self, SPATE_NODE_FLOAT, &value, sizeof(value));
}

spate_node spate_graph_plan(spate_graph *self, const void *plan, size_t size)
{
    return argument(self, SPATE_NODE_POINTER, plan, size);
}

spate_node spate_graph_place(spate_graph *self, int axis)
{
    return spate_graph_add(self, (spate_node_info){.number = axis, .kind = SPATE_NODE_PLACE});
}

/* Adds a node that only moves its first operand, which a uniform one does not need. */
static spate_node moved(spate_graph *self, spate_node_info node)
{
    const spate_node_info *source = &self->nodes[node.operands[0]];
    node.type = source->type;
    if (node.kind != SPATE_NODE_REGRID)
        node.grid = source->grid;
    return source->grid == SPATE_UNIFORM ? node.operands[0] : spate_graph_add(self, node);
}

spate_node spate_graph_share(spate_graph *self, spate_node node, spate_border border)
{
    for (int i = node; i < self->node_count; i++) {
        const spate_node_info *each = &self->nodes[i];
        if (each->kind == SPATE_NODE_SHARED && each->number == (int)border &&
            (i == node || each->operands[0] == node))
            return (spate_node)i;
    }
    return moved(
        self, (spate_node_info){.operands = {node}, .number = border, .kind = SPATE_NODE_SHARED});
}

spate_node spate_graph_shift(spate_graph *self, spate_node node, int dx, int dy)
{
    const spate_node_info shift = {
        .operands = {node}, .dx = (int16_t)dx, .dy = (int16_t)dy, .kind = SPATE_NODE_SHIFT};
    return dx || dy ? moved(self, shift) : node;
}

spate_node spate_graph_regrid(spate_graph *self, spate_node node, int grid)
{
    return moved(self, (spate_node_info){
                           .operands = {node}, .kind = SPATE_NODE_REGRID, .grid = (uint32_t)grid});
}

spate_node spate_graph_alternate(spate_graph *self, int axis, spate_node even, spate_node odd)
{
    spate_node_info node = {.operands = {even, odd},
                            .number = axis,
                            .kind = SPATE_NODE_ALTERNATE,
                            self->nodes[even].type};
    node.grid = common_grid(self, node.operands);
    return even == odd ? even : spate_graph_add(self, node);
}
