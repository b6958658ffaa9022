#include "ops/sobel/sobel.h"

#include <spate/sobel.h>

#include "graph/picture.h"
#include "ops/run.h"

static const char *const norms[] = {"l1", "l2", NULL};
static const char *const directions[] = {"both", "x", "y", NULL};

static const spate_option options[] = {
    {"norm", "l1 is |gx| + |gy|, and l2 is the gradient's length",
     SPATE_CHOICE(spate_sobel_params, norm, norms)},
    {"direction", "x finds only vertical edges, and y only horizontal ones",
     SPATE_CHOICE(spate_sobel_params, direction, directions)},
    {"scale", "Multiplies the magnitude before it is clipped",
     SPATE_FLOAT(spate_sobel_params, scale, 0, 1000)},
    {"threshold", "White above this 8-bit level and black elsewhere; 0 keeps shades of grey",
     SPATE_FLOAT(spate_sobel_params, threshold, 0, 10000)},
    {0},
};

SPATE_DEFINE_SCHEMA(sobel, threshold, options);

static spate_sobel_plan make_plan(const spate_sobel_params *params, const spate_image *src,
                                  const spate_image *dst)
{
    const spate_scale in = spate_luma_scale(src), out = spate_luma_scale(dst);
    /* From a difference of input samples to a fraction of white. */
    const double unit = (double)params->scale / (in.span << in.shift);
    const bool both = params->direction == SPATE_DIRECTION_BOTH;

    spate_sobel_plan plan = {
        .x_weight = params->direction == SPATE_DIRECTION_Y ? 0 : 1,
        .y_weight = params->direction == SPATE_DIRECTION_X ? 0 : 1,
        .euclidean = both && params->norm == SPATE_NORM_L2,
        .gain = (float)(unit * out.span) * 0x1p-16f,
        .out = out,
        .in_bytes = spate_pixel_sample_bytes(spate_format_describe(src->format)->pixel),
        .out_bytes = spate_pixel_sample_bytes(spate_format_describe(dst->format)->pixel),
    };
    if (params->threshold > 0) {
        plan.gain = 0x1p24f;
        plan.bias = unit > 0 ? (float)(params->threshold / (unit * 255)) * -0x1p24f : -INFINITY;
    }
    plan.plain = plan.in_bytes == 1 && plan.out_bytes == 1 && both && !plan.euclidean &&
                 plan.gain == 0x1p-16f;
    return plan;
}

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_sobel_kernels *kernels = call->kernels;
    const spate_image *src = &call->in[0].image, *dst = &call->out.image;
    const spate_sobel_plan plan = make_plan(call->params, src, dst);
    spate_luma_io io;
    SPATE_TRY(spate_luma_io_open(&io, call->context, src, dst, error));
    return kernels->filter(call->context, &io, &plan, error);
}

static int reach(const spate_call *call)
{
    return 1;
}

/* The difference along an axis, of sums that are smoothed along the other. */
static spate_node gradient_along(spate_graph *graph, spate_node luma, int bytes, int dx, int dy)
{
    const spate_node_type type = bytes == 1 ? SPATE_NODE_PAIRED : SPATE_NODE_UINT;
    const spate_node first = spate_graph_shift(graph, luma, -dy, -dx);
    const spate_node sums = SPATE_NODE(graph, type, "$0 + 2 * $1 + $2", first, luma,
                                       spate_graph_shift(graph, luma, dy, dx));
    const spate_node after = spate_graph_shift(graph, sums, dx, dy);
    const spate_node before = spate_graph_shift(graph, sums, -dx, -dy);
    if (type == SPATE_NODE_UINT)
        return SPATE_FLOAT_NODE(graph, "(int)($0 - $1)", after, before);
    const spate_node biased = SPATE_PAIRED_NODE(graph, "$0 + 0x4000400 - $1", after, before);
    return SPATE_FLOAT_NODE(graph, "spate_bits_float(0x4b000000 + $0) - (0x1p23f + 0x400)", biased);
}

static bool stage(spate_graph *graph, const spate_call *call, const spate_graph_picture *in,
                  spate_graph_picture *out)
{
    const spate_sobel_plan plan = make_plan(call->params, &in->image, &out->image);
    const spate_node luma =
        spate_graph_share(graph, spate_graph_read_luma(graph, in), SPATE_BORDER_MIRROR);
    const spate_node gx = gradient_along(graph, luma, plan.in_bytes, 1, 0);
    const spate_node gy = gradient_along(graph, luma, plan.in_bytes, 0, 1);
    spate_graph_include(graph, "ops/sobel/sobel.h");
    const spate_node given = spate_graph_plan(graph, &plan, sizeof(plan));
    const spate_node magnitude =
        SPATE_FLOAT_NODE(graph, "spate_sobel_magnitude((const spate_sobel_plan *)$0, $1, $2, $3)",
                         given, gx, gy, spate_graph_literal(graph, plan.euclidean));
    const spate_node grey =
        SPATE_UINT_NODE(graph, "spate_sobel_level((const spate_sobel_plan *)$0, $1) << $2 & 0xffff",
                        given, magnitude, spate_graph_literal(graph, plan.out.shift));
    spate_graph_write_grey(graph, grey, in, out);
    return true;
}

const spate_op spate_sobel_op = {
    .name = "sobel",
    .title = "Sobel edges",
    .summary = "The 3x3 Sobel gradient of the luma, as grey",
    .examples = "  spate sobel photo.jpg edges.png\n"
                "  spate sobel photos/ edges/ --norm l2 --scale 0.5\n"
                "  spate sobel clip.mp4 edges.mp4 --threshold 80",
    .schema = &spate_sobel_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS},
    .traits = SPATE_READS_LUMA | SPATE_HAS_THRESHOLDS | SPATE_MAKES_EDGES,
    .kernels = SPATE_KERNEL_TABLES(sobel, "cuda"),
    .run = run,
    .reach = reach,
    .stage = stage,
};

spate_status spate_sobel(spate_context *context, const spate_image *src, const spate_image *dst,
                         const spate_sobel_params *params, spate_error *error)
{
    return spate_op_filter(&spate_sobel_op, context, NULL, src, dst, params, NULL, error);
}
