#include "ops/math/math.h"

#include <spate/math.h>

#include "ops/math/nan.h"
#include "ops/math/stage.h"
#include "ops/run.h"

static const spate_option options[] = {
    {"expr",
     "One expression for grey, three for colour or four with alpha, of r, g, b, a and luma from 0 "
     "to 1, neighbours such as r[-1,0], and x, y, width, height and t",
     SPATE_TEXT(spate_math_params, expr), .unit = SPATE_COMPILED_TEXT},
    {"values", "Numbers for names in the expression, such as gain=1.5;floor=0.1",
     SPATE_VALUES(spate_math_params, values)},
    {"second", "The picture of r2, g2, b2, a2 and luma2",
     SPATE_IMAGE(spate_math_params, second, SPATE_FIT_SAME)},
    {"third", "The picture of r3, g3, b3, a3 and luma3",
     SPATE_IMAGE(spate_math_params, third, SPATE_FIT_SAME)},
    {0},
};

#define CHANNELS(suffix, input)                                                           \
    {"r" suffix, SPATE_EXPR_READ, input, 0}, {"g" suffix, SPATE_EXPR_READ, input, 1},     \
        {"b" suffix, SPATE_EXPR_READ, input, 2}, {"a" suffix, SPATE_EXPR_READ, input, 3}, \
    {                                                                                     \
        "luma" suffix, SPATE_EXPR_READ, input, SPATE_EXPR_LUMA                            \
    }

static spate_status parse(spate_expression *expression, const spate_math_params *params,
                          spate_size frame, double time, spate_error *error)
{
    const spate_symbol symbols[] = {
        CHANNELS("", 0),
        CHANNELS("1", 0),
        CHANNELS("2", 1),
        CHANNELS("3", 2),
        {"x", SPATE_EXPR_X},
        {"y", SPATE_EXPR_Y},
        {"width", SPATE_EXPR_NUMBER, .value = (float)frame.width},
        {"height", SPATE_EXPR_NUMBER, .value = (float)frame.height},
        {"t", SPATE_EXPR_NUMBER, .value = (float)time, .is_time = true},
        {0},
    };
    const spate_language language = {symbols, SPATE_EXPR_MAX_REACH, .has_color = true};
    return spate_expression_parse(expression, params->expr ? params->expr : "", params->values,
                                  &language, error);
}

/* The instructions are the same for any frame. */
static spate_status parse_instructions(spate_expression *expression, const void *params,
                                       spate_error *error)
{
    return parse(expression, params, (spate_size){1, 1}, 0, error);
}

spate_status spate_math_expression(const spate_call *call, spate_expression *expression,
                                   spate_error *error)
{
    spate_size frame = {call->out.width, call->out.height};
    if (call->tile.frame_width)
        frame = (spate_size){call->tile.frame_width, call->tile.frame_height};
    frame.height *= call->field ? 2 : 1;
    return parse(expression, call->params, frame, call->time, error);
}

static spate_status check_text(const void *params, spate_error *error)
{
    spate_expression expression;
    return parse_instructions(&expression, params, error);
}

SPATE_DEFINE_SCHEMA(math, values, options, check_text);

static spate_status check_inputs(const spate_view *src, const void *data, spate_error *error)
{
    const spate_math_params *params = data;
    spate_expression expression;
    SPATE_TRY(parse_instructions(&expression, params, error));
    const uint32_t inputs = spate_expression_inputs(&expression);
    SPATE_REQUIRE(params->second || !(inputs & 2), error,
                  "expr reads the second picture, but second is not set");
    SPATE_REQUIRE(params->third || !(inputs & 4), error,
                  "expr reads the third picture, but third is not set");
    return SPATE_OK;
}

static bool keeps_alpha(const spate_expression *expression)
{
    const spate_instruction *alpha = &expression->instructions[expression->results[3]];
    return alpha->opcode == SPATE_EXPR_READ && alpha->read.input == 0 && alpha->read.channel == 3;
}

static unsigned more_traits(const void *params)
{
    spate_expression expression;
    if (parse_instructions(&expression, params, NULL) != SPATE_OK)
        return 0;
    return (spate_expression_reach(&expression) ? SPATE_READS_NEIGHBOURS : 0) |
           (expression.result_count == 1 ? SPATE_MAKES_MATTE | SPATE_MAKES_OPAQUE
            : keeps_alpha(&expression)   ? SPATE_MAKES_COLOR
                                         : SPATE_MAKES_COLOR | SPATE_MAKES_ALPHA);
}

/* A tile holds only the first input. Halved chroma is read, and written, from the next pixel too.
 */
static int reach(const spate_call *call)
{
    spate_expression expression;
    if (parse_instructions(&expression, call->params, NULL) != SPATE_OK ||
        spate_expression_inputs(&expression) > 1)
        return -1;
    return spate_expression_reach(&expression) +
           spate_format_describe(call->in[0].image.format)->halved_x +
           spate_format_describe(call->out.image.format)->halved_x;
}

static bool stage(spate_graph *graph, const spate_call *call, const spate_graph_picture *in,
                  spate_graph_picture *out)
{
    spate_expression expression;
    if (spate_math_expression(call, &expression, NULL) != SPATE_OK)
        return false;
    spate_math_stage(graph, call, &expression, in, out);
    return true;
}

static spate_status make_plan(spate_math_plan *plan, const spate_call *call,
                              const spate_image *inputs[SPATE_MATH_INPUTS], spate_error *error)
{
    const spate_math_params *params = call->params;
    inputs[0] = &call->in[0].image, inputs[1] = params->second, inputs[2] = params->third;
    *plan = (spate_math_plan){
        .left = call->tile.x,
        .top = call->field ? 2 * call->tile.y + call->field - 1 : call->tile.y,
        .row_step = call->field ? 2 : 1,
    };
    for (int i = 0; i < SPATE_MATH_INPUTS; i++)
        if (inputs[i])
            plan->src[i] = spate_color_reader(inputs[i]);
    return spate_math_expression(call, &plan->expression, error);
}

static spate_status interpret(const spate_call *call, const spate_math_plan *plan,
                              spate_error *error)
{
    const spate_color_io io = {.dst = spate_color_writer(&call->out.image)};
    return ((const spate_point_kernels *)call->kernels)->run(call->context, &io, plan, error);
}

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_image *inputs[SPATE_MATH_INPUTS];
    spate_math_plan plan;
    SPATE_TRY(make_plan(&plan, call, inputs, error));
    bool has_run = false;
    SPATE_TRY(spate_math_run_compiled(call, &plan.expression, inputs, &has_run, error));
    return has_run ? SPATE_OK : interpret(call, &plan, error);
}

const spate_op spate_math_op = {
    .name = "math",
    .title = "Math",
    .summary = "A picture from an expression of its pixels",
    .examples =
        "  spate math photo.jpg grey.png --expr \"sqrt(r * g) - 0.25 * b\"\n"
        "  spate math photo.jpg warm.jpg --expr \"r * gain, g, b / gain\" --values gain=1.1\n"
        "  spate math after.png change.png --second before.png --expr \"abs(luma - luma2)\"",
    .schema = &spate_math_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS},
    .traits = SPATE_READS_FIELDS,
    .kernels = SPATE_KERNEL_TABLES(math, "cuda"),
    .run = run,
    .more_traits = more_traits,
    .check = check_inputs,
    .reach = reach,
    .stage = stage,
};

spate_status spate_math(spate_context *context, const spate_image *src, const spate_image *dst,
                        double time, const spate_math_params *params, spate_error *error)
{
    const spate_call call = {
        .context = context,
        .params = params,
        .in = {spate_view_of_image(src)},
        .out = spate_view_of_image(dst),
        .time = time,
    };
    return spate_op_run(&spate_math_op, &call, error);
}

/* NaN passes through min, so the least of the results is NaN if any is. */
static spate_status find_nan(const spate_call *call, spate_error *error)
{
    const spate_image *inputs[SPATE_MATH_INPUTS];
    spate_math_plan plan;
    SPATE_TRY(make_plan(&plan, call, inputs, error));
    spate_expression *expression = &plan.expression;
    const int results = expression->result_count;
    SPATE_REQUIRE(expression->count + results <= SPATE_EXPR_MAX_INSTRUCTIONS, error,
                  "for a GeoTIFF, expr has a limit of %d numbers, samples and operations",
                  SPATE_EXPR_MAX_INSTRUCTIONS - results);
    uint8_t *last = &expression->results[0];
    for (int i = 1; i <= results; i++) {
        expression->instructions[expression->count] =
            i < results
                ? (spate_instruction){SPATE_EXPR_MIN, .operands = {*last, expression->results[i]}}
                : (spate_instruction){SPATE_EXPR_ISNAN, .operands = {*last}};
        *last = (uint8_t)expression->count++;
    }
    expression->result_count = 1;
    return interpret(call, &plan, error);
}

spate_status spate_private_math_find_nan(const spate_call *call, spate_error *error)
{
    spate_op op = spate_math_op;
    op.run = find_nan;
    return spate_op_run(&op, call, error);
}

static bool may_make_nan(const spate_expression *expression, const spate_instruction *each)
{
    switch (each->opcode) {
    case SPATE_EXPR_DIVIDE:
    case SPATE_EXPR_MOD: {
        const spate_instruction *divisor = &expression->instructions[each->operands[1]];
        return divisor->opcode != SPATE_EXPR_NUMBER || expression->numbers[divisor->number] == 0;
    }
    case SPATE_EXPR_SQRT:
    case SPATE_EXPR_POW:
    case SPATE_EXPR_EXP:
    case SPATE_EXPR_LOG:
    case SPATE_EXPR_LOG2:
    case SPATE_EXPR_LOG10:
    case SPATE_EXPR_ASIN:
    case SPATE_EXPR_ACOS:
    case SPATE_EXPR_SMOOTHSTEP:
        return true;
    default:
        return false;
    }
}

/* Loosely, how large its result can be. Infinities lead to NaN. */
static float bound_of(const spate_expression *expression, const spate_instruction *each,
                      const float *bounds)
{
    const uint8_t *of = each->operands;
    switch (each->opcode) {
    case SPATE_EXPR_NUMBER:
        return fabsf(expression->numbers[each->number]);
    case SPATE_EXPR_READ:
        return 1;
    case SPATE_EXPR_X:
    case SPATE_EXPR_Y:
    case SPATE_EXPR_TAN:
        return 0x1p31f;
    case SPATE_EXPR_MULTIPLY:
        return bounds[of[0]] * bounds[of[1]];
    case SPATE_EXPR_DIVIDE:
    case SPATE_EXPR_MOD: /* by a number */
        return bounds[of[0]] / bounds[of[1]] + bounds[of[1]];
    case SPATE_EXPR_HYPOT:
        return sqrtf(bounds[of[0]] * bounds[of[0]] + bounds[of[1]] * bounds[of[1]]);
    case SPATE_EXPR_MIX:
        return (bounds[of[0]] + bounds[of[1]]) * (1 + bounds[of[2]]);
    default: {
        float sum = 4;
        for (int i = 0; i < spate_opcode_describe(each->opcode)->operands; i++)
            sum += bounds[of[i]];
        return sum;
    }
    }
}

bool spate_private_math_may_give_nan(const spate_math_params *params)
{
    spate_expression expression;
    if (parse_instructions(&expression, params, NULL) != SPATE_OK)
        return false;
    float bounds[SPATE_EXPR_MAX_INSTRUCTIONS] = {0};
    for (int i = 0; i < expression.count; i++) {
        const spate_instruction *each = &expression.instructions[i];
        bounds[i] = bound_of(&expression, each, bounds);
        if (may_make_nan(&expression, each) || !isfinite(bounds[i]))
            return true;
    }
    return false;
}
