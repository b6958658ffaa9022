/* The loads and stores of pixel/color.h, as nodes. */
#include "pixel/color.h"

#include "graph/picture.h"
#include "pixel/power.h"

/* A sample from a float that is 2^23 more. */
static const char low_bits[] = "spate_float_bits($0) & 0xffff";

/* These follow from the picture's description, and save a register each if they are compiled in. */
static spate_node constant(spate_graph *graph, float value)
{
    return SPATE_FLOAT_NODE(graph, "spate_bits_float",
                            spate_graph_literal(graph, (int)spate_float_bits(value)));
}

static spate_node multiply_add(spate_graph *graph, spate_node x, float factor, spate_node start)
{
    return SPATE_FLOAT_NODE(graph, "spate_fma", x, constant(graph, factor), start);
}

/* sample * scale + offset. A sample that a stage has just rounded is still at hand as a float. */
static spate_node scaled(spate_graph *graph, spate_node sample, float scale, float offset)
{
    const spate_node_info *source = &graph->nodes[sample];
    if (source->form == low_bits && offset == 0)
        return multiply_add(graph, source->operands[0], scale, constant(graph, -0x1p23f * scale));
    const spate_node value = SPATE_FLOAT_NODE(graph, "(int)$0", sample);
    return multiply_add(graph, value, scale, constant(graph, offset));
}

/* from + share * (to - from) */
static spate_node between(spate_graph *graph, spate_node from, spate_node to, float share)
{
    return multiply_add(graph, SPATE_FLOAT_NODE(graph, "$0 - $1", to, from), share, from);
}

/* At each pixel, and about neutral. Every sum is exact. */
static spate_node read_chroma(spate_graph *graph, const spate_color_view *view, spate_node samples)
{
    const spate_node chroma = scaled(graph, samples, 1, -view->neutral);
    if (!view->halved_x || graph->nodes[chroma].grid == SPATE_UNIFORM)
        return chroma;
    const spate_node shared = spate_graph_share(graph, chroma, SPATE_BORDER_REPEAT);
    spate_node columns[3];
    for (int dx = -1; dx <= 1; dx++) {
        spate_node rows[3] = {0};
        for (int dy = -view->halved_y; dy <= view->halved_y; dy++)
            rows[dy + 1] = spate_graph_regrid(graph, spate_graph_shift(graph, shared, dx, dy), 0);
        columns[dx + 1] =
            view->halved_y ? between(graph, rows[1],
                                     spate_graph_alternate(graph, 1, rows[0], rows[2]), view->far)
                           : rows[1];
    }
    const spate_node even =
        view->is_cosited ? columns[1] : between(graph, columns[1], columns[0], view->before);
    return spate_graph_alternate(graph, 0, even,
                                 between(graph, columns[1], columns[2], view->after));
}

spate_graph_color spate_graph_read_color(spate_graph *graph, const spate_graph_picture *in)
{
    const spate_color_view view = spate_color_reader(&in->image);
    const spate_rgb *m = view.matrix;
    const spate_node first = scaled(graph, in->channels[0], m[0].r, view.offset.r);
    spate_graph_color color = {{first, first, first}};
    if (view.neutral != 0) {
        const spate_node u = read_chroma(graph, &view, in->channels[1]);
        const spate_node v = read_chroma(graph, &view, in->channels[2]);
        color.channels[0] = multiply_add(graph, v, m[0].b, first);
        color.channels[1] = multiply_add(graph, v, m[1].b, multiply_add(graph, u, m[1].g, first));
        color.channels[2] = multiply_add(graph, u, m[2].g, first);
    }
    for (int c = 1; view.is_rgb && c < 3; c++) {
        const int twin = spate_graph_twin(in, c);
        color.channels[c] =
            twin < c ? color.channels[twin] : scaled(graph, in->channels[c], m[0].r, view.offset.r);
    }
    color.channels[3] =
        view.has_alpha ? scaled(graph, in->channels[3], view.per_alpha, 0) : constant(graph, 1);
    return color;
}

static spate_node quantize(spate_graph *graph, spate_node value, float span, float black)
{
    return SPATE_UINT_NODE(graph, low_bits,
                           multiply_add(graph, value, span, constant(graph, black + 0x1p23f)));
}

/* A channel of grey or YUV. */
static spate_node level_of(spate_graph *graph, const spate_color_view *view, int channel,
                           const spate_node rgb[3])
{
    const spate_rgb weights = view->matrix[channel];
    spate_node level = constant(graph, channel == 2 ? view->offset.b
                                       : channel    ? view->offset.g
                                                    : view->offset.r);
    level = multiply_add(graph, rgb[0], weights.r, level);
    level = multiply_add(graph, rgb[1], weights.g, level);
    level = multiply_add(graph, rgb[2], weights.b, level);
    level = SPATE_FLOAT_NODE(graph, "spate_minf(spate_maxf($0, 0), $1) + 0x1p23f", level,
                             constant(graph, view->top));
    const spate_node sample = SPATE_UINT_NODE(graph, low_bits, level);
    return view->shift
               ? SPATE_UINT_NODE(graph, "$0 << $1", sample, spate_graph_literal(graph, view->shift))
               : sample;
}

static spate_node chroma_mean(spate_graph *graph, const spate_color_view *view, spate_node shared)
{
    const spate_node rows = SPATE_FLOAT_NODE(graph, "$0 + $1", shared,
                                             spate_graph_shift(graph, shared, 0, view->halved_y));
    const spate_node before = constant(graph, view->before);
    const spate_node after = constant(graph, view->after);
    const spate_node left = spate_graph_shift(graph, rows, -1, 0);
    const spate_node mean = SPATE_FLOAT_NODE(graph, "spate_chroma_mean", before, after, left, rows,
                                             spate_graph_shift(graph, rows, 1, 0));
    return spate_graph_regrid(graph, mean, SPATE_HALVED_X | (view->halved_y ? SPATE_HALVED_Y : 0));
}

void spate_graph_write_color(spate_graph *graph, spate_graph_color color, spate_graph_picture *out)
{
    const spate_color_view view = spate_color_writer(&out->image);
    spate_node rgb[3], means[3];
    for (int c = 0; c < 3; c++) {
        if (c && color.channels[c] == color.channels[0]) {
            rgb[c] = rgb[0], means[c] = means[0];
            out->channels[c] = out->channels[0];
            continue;
        }
        means[c] = rgb[c] = SPATE_FLOAT_NODE(graph, "spate_saturate", color.channels[c]);
        if (view.is_rgb)
            out->channels[c] = quantize(graph, rgb[c], view.matrix[0].r, view.offset.r);
        if (view.halved_x) {
            rgb[c] = spate_graph_share(graph, rgb[c], SPATE_BORDER_REPEAT);
            means[c] = chroma_mean(graph, &view, rgb[c]);
        }
    }
    for (int c = 0; !view.is_rgb && c < (view.format > SPATE_FORMAT_GRAY16 ? 3 : 1); c++)
        out->channels[c] = level_of(graph, &view, c, c ? means : rgb);
    if (spate_pixel_samples(view.pixel) == 4)
        out->channels[3] = quantize(
            graph, SPATE_FLOAT_NODE(graph, "spate_saturate", color.channels[3]), view.top, 0);
}
