#include "ops/tensor/options.h"

static const spate_option options[] = {SPATE_TENSOR_OPTIONS, {0}};

static spate_status check_list(const spate_tensor_params *params, const char *name,
                               const spate_numbers *list, float lowest, spate_error *error)
{
    const int channels = spate_tensor_channels(params);
    SPATE_REQUIRE(list->count <= 1 || list->count == channels, error,
                  "%s has %d numbers, but color=%s has %d channel%s", name, list->count,
                  spate_tensor_colors[params->color], channels, channels == 1 ? "" : "s");
    SPATE_REQUIRE(list->count == 0 || params->type != SPATE_TENSOR_UINT8, error,
                  "%s contradicts type=uint8, whose values are the levels from 0 to 255", name);
    for (int i = 0; i < list->count; i++)
        SPATE_REQUIRE(list->at[i] >= lowest && list->at[i] <= 65535, error,
                      "%s has %g, outside %g to 65535", name, (double)list->at[i], (double)lowest);
    return SPATE_OK;
}

/* The type must reach from black to white, and tell 256 levels between them apart. */
static spate_status check_range(const spate_tensor_params *params, int channel, spate_error *error)
{
    const bool is_half = params->type == SPATE_TENSOR_FLOAT16;
    const double mean = spate_tensor_number(&params->mean, channel, 0);
    const double std = spate_tensor_number(&params->std, channel, 1);
    const double black = (0 - mean) / std, white = (params->scale - mean) / std;
    const double most = fmax(fabs(black), fabs(white));
    SPATE_REQUIRE(!is_half || most <= 65504, error,
                  "scale, mean and std give values from %g to %g, and type=float16 ends at 65504",
                  black, white);
    const double step = ldexp(1, is_half ? spate_max(ilogb(most) - 10, -24) : ilogb(most) - 23);
    SPATE_REQUIRE(step <= (white - black) / 255, error,
                  "scale, mean and std give values from %g to %g, between which type=%s has fewer "
                  "than 256 levels",
                  black, white, spate_tensor_types[params->type]);
    return SPATE_OK;
}

spate_status spate_tensor_check(const void *data, spate_error *error)
{
    const spate_tensor_params *params = data;
    const spate_size size = params->size;
    SPATE_REQUIRE(size.width && size.height, error,
                  "size has no %s; every item has the same two sides, such as 224x224",
                  size.width ? "height" : "width");
    SPATE_REQUIRE(spate_max(size.width, size.height) <= SPATE_TENSOR_MAX_SIDE, error,
                  "size is %dx%d, past the limit of %d a side", size.width, size.height,
                  SPATE_TENSOR_MAX_SIDE);
    SPATE_REQUIRE(!params->no_antialias || (params->filter != SPATE_FILTER_NEAREST &&
                                            params->filter != SPATE_FILTER_AREA),
                  error, "no-antialias has no effect with filter=%s",
                  spate_filter_names[params->filter]);
    SPATE_REQUIRE(params->scale == 1 || params->type != SPATE_TENSOR_UINT8, error,
                  "scale contradicts type=uint8, whose values are the levels from 0 to 255");
    SPATE_TRY(check_list(params, "mean", &params->mean, -65535, error));
    SPATE_TRY(check_list(params, "std", &params->std, 1e-6f, error));
    for (int channel = 0; channel < spate_tensor_channels(params); channel++)
        SPATE_TRY(check_range(params, channel, error));
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(tensor, std, options, spate_tensor_check);

static int within(int64_t place, int side)
{
    return place < 0 ? 0 : place > side ? side : (int)place;
}

spate_window spate_tensor_clip(int64_t x, int64_t y, int64_t width, int64_t height,
                               const spate_image *image)
{
    const int left = within(x, image->width), top = within(y, image->height);
    return (spate_window){left, top, within(x + width, image->width) - left,
                          within(y + height, image->height) - top};
}

spate_status spate_tensor_crop(const spate_tensor_params *params, const spate_image *image,
                               spate_window *left, spate_error *error)
{
    *left = (spate_window){params->crop_left, params->crop_top,
                           image->width - params->crop_left - params->crop_right,
                           image->height - params->crop_top - params->crop_bottom};
    SPATE_REQUIRE(left->width > 0, error, "crop-left and crop-right leave nothing of %d columns",
                  image->width);
    SPATE_REQUIRE(left->height > 0, error, "crop-top and crop-bottom leave nothing of %d rows",
                  image->height);
    return SPATE_OK;
}
