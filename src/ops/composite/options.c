#include "ops/composite/options.h"

static const spate_option options[] = {SPATE_COMPOSITE_OPTIONS, {0}};

spate_status spate_composite_check(const void *data, spate_error *error)
{
    const spate_composite_params *params = data;
    SPATE_REQUIRE(params->background_color < 0 || params->background == SPATE_BACKGROUND_CHECKER,
                  error, "background=%s contradicts background-color",
                  spate_backgrounds[params->background]);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(composite, filter, options, spate_composite_check);

static const char *const policies[] = {"none", "keep-aspect-ratio", NULL};
static const char *const operators[] = {"source", "over", "add", NULL};

static const spate_option layer_options[] = {
    {"xpos", "The column of the layer's left edge",
     SPATE_INT(spate_layer, xpos, -SPATE_MAX_SIDE, SPATE_MAX_SIDE)},
    {"ypos", "The row of the layer's top edge",
     SPATE_INT(spate_layer, ypos, -SPATE_MAX_SIDE, SPATE_MAX_SIDE)},
    {"width", "The width to scale the layer to, or -1 for its own",
     SPATE_INT(spate_layer, width, -1, SPATE_MAX_SIDE)},
    {"height", "The height to scale the layer to, or -1 for its own",
     SPATE_INT(spate_layer, height, -1, SPATE_MAX_SIDE)},
    {"sizing-policy", "Whether the layer is stretched to its width and height, or fitted in them",
     SPATE_CHOICE(spate_layer, sizing_policy, policies)},
    {"alpha", "The layer's opacity", SPATE_FLOAT(spate_layer, alpha, 0, 1)},
    {"operator", "How the layer joins what is below it",
     SPATE_CHOICE(spate_layer, blend, operators)},
    {0},
};

typedef spate_layer spate_layer_params;
SPATE_DEFINE_SCHEMA(layer, reserved, layer_options);

spate_window spate_layer_place(const spate_layer *layer, int width, int height)
{
    const bool has_width = layer->width > 0, has_height = layer->height > 0;
    spate_window place = {layer->xpos, layer->ypos, has_width ? layer->width : width,
                          has_height ? layer->height : height};
    if (layer->sizing_policy == SPATE_SIZING_NONE || (!has_width && !has_height))
        return place;
    const double scale = fmin(has_width ? (double)place.width / width : INFINITY,
                              has_height ? (double)place.height / height : INFINITY);
    place.width = (int)fmin(fmax(round(width * scale), 1), SPATE_MAX_SIDE);
    place.height = (int)fmin(fmax(round(height * scale), 1), SPATE_MAX_SIDE);
    place.x += has_width ? (layer->width - place.width) / 2 : 0;
    place.y += has_height ? (layer->height - place.height) / 2 : 0;
    return place;
}
