#include "graph/picture.h"

#include "pixel/components.h"

static uint32_t grid_of(const spate_component *component)
{
    return (component->across.pitch > 1 ? SPATE_HALVED_X : 0) |
           (component->down.pitch > 1 ? SPATE_HALVED_Y : 0);
}

static spate_sample_place place_in(const spate_component *component, int plane, int channel)
{
    return (spate_sample_place){(uint8_t)plane, (uint8_t)(component->channels * component->step),
                                (uint8_t)(component->offset + channel * component->step),
                                (uint8_t)component->bytes};
}

spate_graph_picture spate_graph_load(spate_graph *graph, const spate_image *src, int input)
{
    spate_graph_picture picture = {*src};
    spate_component components[SPATE_MAX_COMPONENTS];
    const int count = spate_image_components(src, 0, components);
    for (int i = 0; i < count; i++) {
        const spate_component *each = &components[i];
        const int plane = SPATE_MAX_PLANES * (1 + input) +
                          spate_min(i, spate_format_describe(src->format)->planes - 1);
        for (int c = 0; c < each->channels; c++)
            picture.channels[each->roles[c]] =
                spate_graph_add(graph, (spate_node_info){.sample = place_in(each, plane, c),
                                                         .kind = SPATE_NODE_LOAD,
                                                         .grid = grid_of(each)});
    }
    return picture;
}

/* Whole pairs of pixels are stored, on the grid of their chroma. */
static void store_packed_422(spate_graph *graph, const spate_graph_picture *picture)
{
    const spate_format_info *format = spate_format_describe(picture->image.format);
    const spate_node luma = spate_graph_share(graph, picture->channels[0], SPATE_BORDER_REPEAT);
    const spate_node next = spate_graph_shift(graph, luma, 1, 0);
    const int offsets[] = {format->red, format->red + 2, format->green, format->blue};
    spate_graph_output *output = &graph->outputs[graph->output_count++];
    *output = (spate_graph_output){.count = 4, .grid = SPATE_HALVED_X};
    for (int i = 0; i < 4; i++) {
        output->places[i] = (spate_sample_place){0, 4, (uint8_t)offsets[i], 1};
        output->samples[i] = i < 2 ? spate_graph_regrid(graph, i ? next : luma, SPATE_HALVED_X)
                                   : picture->channels[i - 1];
    }
}

void spate_graph_store(spate_graph *graph, const spate_graph_picture *picture)
{
    const spate_image *dst = &picture->image;
    if (spate_format_describe(dst->format)->pixel == SPATE_PIXEL_2X8) {
        store_packed_422(graph, picture);
        return;
    }
    spate_component components[SPATE_MAX_COMPONENTS];
    graph->output_count = spate_image_components(dst, 0, components);
    for (int i = 0; i < graph->output_count; i++) {
        const spate_component *each = &components[i];
        spate_graph_output *output = &graph->outputs[i];
        *output = (spate_graph_output){.count = (uint32_t)each->channels, .grid = grid_of(each)};
        for (int c = 0; c < each->channels; c++) {
            output->places[c] = place_in(each, i, c);
            output->samples[c] = picture->channels[each->roles[c]];
        }
    }
}

int spate_graph_twin(const spate_graph_picture *picture, int channel)
{
    const bool is_yuv = spate_format_describe(picture->image.format)->yuv;
    for (int earlier = is_yuv; channel < 3 && earlier < channel; earlier++)
        if (picture->channels[earlier] == picture->channels[channel])
            return earlier;
    return channel;
}

spate_node spate_graph_read_luma(spate_graph *graph, const spate_graph_picture *in)
{
    const spate_format_info *format = spate_format_describe(in->image.format);
    const spate_node *rgb = in->channels;
    if (format->yuv || !rgb[1] || (rgb[0] == rgb[1] && rgb[0] == rgb[2]))
        return in->channels[0];
    const spate_surface surface = spate_surface_of(&in->image);
    const spate_node red = spate_graph_literal(graph, surface.weights[format->red]);
    const spate_node green = spate_graph_literal(graph, surface.weights[format->green]);
    const spate_node blue = spate_graph_literal(graph, surface.weights[format->blue]);
    return SPATE_UINT_NODE(graph, "spate_luma_from_sum($0 * $1 + $2 * $3 + $4 * $5)", red, rgb[0],
                           green, rgb[1], blue, rgb[2]);
}

void spate_graph_write_grey(spate_graph *graph, spate_node grey, const spate_graph_picture *in,
                            spate_graph_picture *out)
{
    const spate_format_info *from = spate_format_describe(in->image.format);
    const spate_format_info *to = spate_format_describe(out->image.format);
    const int bytes = spate_pixel_sample_bytes(to->pixel);
    out->channels[0] = grey;
    if (out->image.format > SPATE_FORMAT_GRAY16)
        out->channels[1] = out->channels[2] =
            to->yuv ? spate_graph_literal(graph, 1 << (8 * bytes - 1)) : grey;
    if (from->alpha && to->alpha) {
        const spate_node given = spate_graph_literal(graph, spate_pixel_sample_bytes(from->pixel));
        out->channels[3] = SPATE_UINT_NODE(graph, "spate_rescale", in->channels[3], given,
                                           spate_graph_literal(graph, bytes));
    } else if (spate_pixel_samples(to->pixel) == 4) {
        out->channels[3] = spate_graph_literal(graph, (1 << 8 * bytes) - 1);
    }
}
