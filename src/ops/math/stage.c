#include "ops/math/stage.h"

/* Inputs are clipped as they are read. */
static spate_graph_color read_input(spate_graph *graph, const spate_graph_picture *in)
{
    const spate_graph_color given = spate_graph_read_color(graph, in);
    spate_graph_color color;
    for (int c = 0; c < 4; c++)
        color.channels[c] = c && given.channels[c] == given.channels[0]
                                ? color.channels[0]
                                : SPATE_FLOAT_NODE(graph, "spate_saturate", given.channels[c]);
    return color;
}

/* In the frame, of which the picture may be a tile. */
static spate_node coordinate(spate_graph *graph, int axis, int origin)
{
    const spate_node place = spate_graph_place(graph, axis);
    return SPATE_FLOAT_NODE(graph, "(int)($0 + $1)", place,
                            spate_graph_uint(graph, (uint32_t)origin));
}

static spate_node node_of(spate_graph *graph, const spate_call *call,
                          const spate_expression *expression, spate_instruction each,
                          const spate_graph_color *inputs, const spate_node *earlier)
{
    if (each.opcode == SPATE_EXPR_NUMBER)
        return spate_graph_float(graph, expression->numbers[each.number]);
    if (each.opcode == SPATE_EXPR_X)
        return coordinate(graph, 0, call->tile.x);
    if (each.opcode == SPATE_EXPR_Y)
        return coordinate(graph, 1, call->tile.y);
    if (each.opcode == SPATE_EXPR_READ) {
        spate_node channel = inputs[each.read.input].channels[each.read.channel];
        if (each.read.dx || each.read.dy)
            channel = spate_graph_share(graph, channel, SPATE_BORDER_REPEAT);
        return spate_graph_shift(graph, channel, each.read.dx, each.read.dy);
    }
    const spate_opcode_info *info = spate_opcode_describe(each.opcode);
    spate_node operands[SPATE_MAX_OPERANDS] = {0};
    for (int i = 0; i < info->operands; i++)
        operands[i] = earlier[each.operands[i]];
    return spate_graph_call(graph, SPATE_NODE_FLOAT, info->function, operands);
}

static bool have_same_alpha(const spate_image *a, const spate_image *b)
{
    const spate_format_info *from = spate_format_describe(a->format),
                            *to = spate_format_describe(b->format);
    return from->alpha && to->alpha && from->depth == to->depth;
}

void spate_math_stage(spate_graph *graph, const spate_call *call,
                      const spate_expression *expression, const spate_graph_picture *in,
                      spate_graph_picture *out)
{
    spate_graph_include(graph, "ops/expression/functions.h");
    graph->follows_time |= expression->has_time;
    spate_graph_color inputs[SPATE_MATH_INPUTS] = {0}, result;
    for (int i = 0; i < SPATE_MATH_INPUTS; i++)
        if (spate_expression_inputs(expression) >> i & 1)
            inputs[i] = read_input(graph, &in[i]);
    spate_node nodes[SPATE_EXPR_MAX_INSTRUCTIONS] = {0};
    for (int i = 0; i < expression->count; i++)
        nodes[i] = node_of(graph, call, expression, expression->instructions[i], inputs, nodes);

    const bool is_grey = expression->result_count == 1;
    for (int c = 0; c < 4; c++)
        result.channels[c] = nodes[expression->results[is_grey ? 0 : c]];
    if (is_grey)
        result.channels[3] = spate_graph_float(graph, 1);
    spate_graph_write_color(graph, result, out);
    if (result.channels[3] == inputs->channels[3] && have_same_alpha(&in->image, &out->image))
        out->channels[3] = in->channels[3];
}

spate_status spate_math_run_compiled(const spate_call *call, const spate_expression *expression,
                                     const spate_image *const inputs[SPATE_MATH_INPUTS],
                                     bool *has_run, spate_error *error)
{
    *has_run = false;
    if (!spate_has_programs(call->context) || call->field ||
        spate_expression_reach(expression) > SPATE_MAX_GRAPH_REACH)
        return SPATE_OK;
    spate_graph graph;
    spate_image images[1 + SPATE_MATH_INPUTS] = {call->out.image};
    spate_graph_picture in[SPATE_MATH_INPUTS] = {0}, out = {call->out.image};
    spate_graph_init(&graph);
    for (int i = 0; i < SPATE_MATH_INPUTS; i++)
        if (spate_expression_inputs(expression) >> i & 1) {
            images[1 + i] = *inputs[i];
            in[i] = spate_graph_load(&graph, inputs[i], i);
        }
    spate_math_stage(&graph, call, expression, in, &out);
    spate_graph_store(&graph, &out);

    spate_program *program = NULL;
    SPATE_TRY(
        spate_graph_find_program(&graph, call->context, !call->must_not_compile, &program, error));
    *has_run = program != NULL;
    return program ? spate_graph_launch(&graph.arguments, call->context, program, images,
                                        SPATE_COUNT(images), error)
                   : SPATE_OK;
}
