#include "ops/filters/stages.h"

enum {
    ALPHA = 3,
};

static bool has_alpha(const spate_graph_picture *picture)
{
    return spate_format_describe(picture->image.format)->alpha;
}

static int sample_bytes(const spate_graph_picture *picture)
{
    return spate_pixel_sample_bytes(spate_format_describe(picture->image.format)->pixel);
}

static spate_node top_of(spate_graph *graph, const spate_graph_picture *picture)
{
    return spate_graph_literal(graph, (1 << 8 * sample_bytes(picture)) - 1);
}

static spate_node if_visible(spate_graph *graph, spate_node alpha, spate_node sample,
                             spate_node otherwise)
{
    return SPATE_UINT_NODE(graph, "$0 ? $1 : $2", alpha, sample, otherwise);
}

/* Whether a colour needs no work: there is none, or it has been given its twin's result. */
static bool is_settled(const spate_graph_picture *in, spate_graph_picture *out, int channel)
{
    const int twin = spate_graph_twin(in, channel);
    if (twin < channel)
        out->channels[channel] = out->channels[twin];
    return twin < channel || !in->channels[channel];
}

static void clear_transparent(spate_graph *graph, spate_graph_picture *picture)
{
    const spate_graph_picture given = *picture;
    for (int c = 0; has_alpha(picture) && c < ALPHA; c++) {
        const int blank =
            spate_graph_is_chroma(picture, c) ? 128 : spate_luma_scale(&picture->image).black;
        if (!is_settled(&given, picture, c))
            picture->channels[c] = if_visible(graph, given.channels[ALPHA], given.channels[c],
                                              spate_graph_literal(graph, blank));
    }
}

/* Gaussian and box */

/* If the sum has 16 bits, `type` may be paired. */
static spate_node weigh(spate_graph *graph, spate_node_type type, spate_node samples,
                        const spate_taps *taps, int dx, int dy)
{
    spate_node sum =
        SPATE_NODE(graph, type, "$0 * $1", samples, spate_graph_uint(graph, taps->weights[0]));
    for (int i = 1; i <= taps->radius; i++) {
        const spate_node before = spate_graph_shift(graph, samples, -i * dx, -i * dy);
        const spate_node after = spate_graph_shift(graph, samples, i * dx, i * dy);
        sum = SPATE_NODE(graph, type, "$0 + ($1 + $2) * $3", sum, before, after,
                         spate_graph_uint(graph, taps->weights[i]));
    }
    return sum;
}

static spate_node divide(spate_graph *graph, spate_node sum, spate_divisor by)
{
    if (by.reciprocal != 0)
        return SPATE_UINT_NODE(graph, "spate_divide($0, {0, $1})", sum,
                               spate_graph_float(graph, by.reciprocal));
    return by.shift ? SPATE_UINT_NODE(graph, "spate_divide($0, {$1})", sum,
                                      spate_graph_literal(graph, by.shift))
                    : sum;
}

/* The sum of the second pass. */
static spate_node smooth(spate_graph *graph, spate_node samples, const spate_convolve_plan *plan,
                         const spate_filter_layer *layer, spate_divisor across)
{
    const spate_taps *down = &plan->taps[layer->scale_y];
    samples = spate_graph_share(graph, samples, plan->border);
    const spate_node_type type =
        across.shift || across.reciprocal != 0 ? SPATE_NODE_UINT : SPATE_NODE_PAIRED;
    spate_node rows =
        divide(graph, weigh(graph, type, samples, &plan->taps[layer->scale_x], 1, 0), across);
    /* A patch would filter too many rows again. */
    if (down->radius > 1)
        rows = spate_graph_share(graph, rows, plan->border);
    return weigh(graph, SPATE_NODE_UINT, rows, down, 0, 1);
}

static spate_graph_picture convolve_by_alpha(spate_graph *graph, const spate_graph_picture *in,
                                             const spate_convolve_plan *plan,
                                             const spate_filter_layer *layer)
{
    const spate_divisors by = plan->weighed[0];
    const spate_node bytes = spate_graph_literal(graph, sample_bytes(in)),
                     alpha = in->channels[ALPHA];
    const spate_node white =
        SPATE_UINT_NODE(graph, "spate_premultiply", top_of(graph, in), alpha, bytes);
    const spate_node coverage = smooth(graph, white, plan, layer, by.across);
    const spate_node gain = SPATE_FLOAT_NODE(graph, "spate_alpha_gain", coverage, bytes);
    const spate_node shift = spate_graph_literal(graph, by.down.shift);
    const spate_node reciprocal = spate_graph_float(graph, by.down.reciprocal);

    spate_graph_picture out = *in;
    out.channels[ALPHA] = divide(graph, coverage, by.down);
    for (int c = 0; c < ALPHA; c++) {
        if (is_settled(in, &out, c))
            continue;
        const spate_node color =
            SPATE_UINT_NODE(graph, "spate_premultiply", in->channels[c], alpha, bytes);
        const spate_node sum = smooth(graph, color, plan, layer, by.across);
        out.channels[c] = SPATE_UINT_NODE(graph, "spate_unpremultiply($0, $1, $2, {$3, $4}, $5)",
                                          sum, out.channels[ALPHA], gain, shift, reciprocal, bytes);
    }
    clear_transparent(graph, &out);
    return out;
}

spate_graph_picture spate_stage_convolve(spate_graph *graph, const spate_graph_picture *in,
                                         spate_smoothing smoothing)
{
    const spate_filter_layers layers = spate_layers_of(&in->image, &in->image, false);
    const spate_convolve_plan plan = spate_convolve_plan_of(&layers, smoothing);
    spate_graph_include(graph, "ops/filters/convolve.h");
    if (has_alpha(in))
        return convolve_by_alpha(graph, in, &plan, layers.at);

    const spate_node shift = spate_graph_literal(graph, layers.shift);
    spate_graph_picture out = *in;
    for (int c = 0; c < 4; c++) {
        if (is_settled(in, &out, c))
            continue;
        const int layer = c > 0 && layers.count > 1;
        const spate_divisors by = plan.plain[layer];
        const spate_node samples =
            layers.shift ? SPATE_UINT_NODE(graph, "$0 >> $1 << $1", in->channels[c], shift)
                         : in->channels[c];
        const spate_node sum = smooth(graph, samples, &plan, &layers.at[layer], by.across);
        out.channels[c] = SPATE_UINT_NODE(graph, "$0 << $1", divide(graph, sum, by.down), shift);
    }
    return out;
}

/* Ranks */

static const char least[] = "__vminu2(__vminu2($0, $1), $2)";
static const char greatest[] = "__vmaxu2(__vmaxu2($0, $1), $2)";
static const char middle[] = "__vmaxu2(__vminu2($0, __vmaxu2($1, $2)), __vminu2($1, $2))";

/* One of the forms above: of `centre`, and of `sides` at a distance each way. */
static spate_node rank(spate_graph *graph, const char *form, spate_node centre, spate_node sides,
                       int dx, int dy)
{
    const spate_node before = spate_graph_shift(graph, sides, -dx, -dy);
    return SPATE_PAIRED_NODE(graph, form, centre, before, spate_graph_shift(graph, sides, dx, dy));
}

static spate_node extreme_of(spate_graph *graph, spate_node samples, const spate_extreme *extreme)
{
    const char *form = extreme->is_max ? greatest : least;
    const spate_shape *shape = &extreme->shape;
    spate_node columns[SPATE_MAX_STAGE_REACH + 1] = {
        spate_graph_share(graph, samples, SPATE_BORDER_REPEAT)};
    for (int height = 1; height <= shape->radius; height++)
        columns[height] = rank(graph, form, columns[height - 1], columns[0], 0, height);
    spate_node result = columns[shape->radius];
    for (int dx = 1; dx <= shape->radius; dx++)
        result = rank(graph, form, result, columns[shape->heights[dx]], dx, 0);
    return result;
}

spate_graph_picture spate_stage_extreme(spate_graph *graph, const spate_graph_picture *in,
                                        const spate_extreme *extreme)
{
    const spate_node loser = extreme->is_max ? spate_graph_literal(graph, 0) : top_of(graph, in);
    spate_graph_picture out = *in;
    for (int c = 0; c < 4; c++) {
        if (is_settled(in, &out, c) || (c == ALPHA && has_alpha(in) && extreme->keeps_alpha))
            continue;
        const bool is_chroma = spate_graph_is_chroma(in, c);
        if (has_alpha(in) && c != ALPHA)
            out.channels[c] = if_visible(graph, in->channels[ALPHA], in->channels[c],
                                         is_chroma ? spate_graph_literal(graph, 128) : loser);
        if (!is_chroma)
            out.channels[c] = extreme_of(graph, out.channels[c], extreme);
    }
    clear_transparent(graph, &out);
    return out;
}

/* With each column sorted, it is the middle of the greatest low, the middle middle and the least
 * high. */
spate_graph_picture spate_stage_median(spate_graph *graph, const spate_graph_picture *in)
{
    const char *const forms[] = {least, middle, greatest};
    spate_graph_picture out = *in;
    for (int c = 0; c < 4; c++) {
        if (is_settled(in, &out, c))
            continue;
        const spate_node samples = spate_graph_share(graph, in->channels[c], SPATE_BORDER_REPEAT);
        spate_node three[3];
        for (int i = 0; i < 3; i++) {
            const spate_node column = rank(graph, forms[i], samples, samples, 0, 1);
            three[i] = rank(graph, forms[2 - i], column, column, 1, 0);
        }
        out.channels[c] = SPATE_PAIRED_NODE(graph, middle, three[0], three[1], three[2]);
    }
    return out;
}

/* Pairs of pictures */

static spate_graph_picture combine(spate_graph *graph, spate_combination combination,
                                   const char *form, const spate_graph_picture *a,
                                   const spate_graph_picture *b, float amount)
{
    spate_graph_include(graph, "ops/filters/combine.h");
    const spate_node shift = spate_graph_literal(graph, spate_luma_scale(&a->image).shift);
    const spate_node factor = spate_graph_float(graph, amount);
    spate_graph_picture out = *a;
    for (int c = 0; c < ALPHA; c++) {
        if (spate_graph_twin(a, c) == spate_graph_twin(b, c) ? is_settled(a, &out, c)
                                                             : !a->channels[c])
            continue;
        const spate_channel_rule rule =
            spate_channel_rule_of(&a->image, combination, spate_graph_is_chroma(a, c));
        const spate_node low = spate_graph_literal(graph, rule.low),
                         high = spate_graph_literal(graph, rule.high);
        out.channels[c] = rule.low == rule.high
                              ? low
                              : SPATE_UINT_NODE(graph, form, low, high, factor, shift,
                                                a->channels[c], b->channels[c]);
    }
    return out;
}

spate_graph_picture spate_stage_subtract(spate_graph *graph, const spate_graph_picture *a,
                                         const spate_graph_picture *b)
{
    return combine(graph, SPATE_SUBTRACT, "spate_combine(SPATE_SUBTRACT, {$0, $1}, $2, $3, $4, $5)",
                   a, b, 0);
}

spate_graph_picture spate_stage_sharpen(spate_graph *graph, const spate_graph_picture *a,
                                        const spate_graph_picture *b, float amount)
{
    return combine(graph, SPATE_SHARPEN, "spate_combine(SPATE_SHARPEN, {$0, $1}, $2, $3, $4, $5)",
                   a, b, amount);
}
