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

spate_status spate_tensor_check(const void *data, spate_error *error)
{
    const spate_tensor_params *params = data;
    const spate_size size = params->size;
    SPATE_REQUIRE(spate_min(size.width, size.height) >= 1 &&
                      spate_max(size.width, size.height) <= SPATE_TENSOR_MAX_SIDE,
                  error, "size is %dx%d, and needs two sides from 1 to %d", size.width, size.height,
                  SPATE_TENSOR_MAX_SIDE);
    SPATE_REQUIRE(params->scale == 1 || params->type != SPATE_TENSOR_UINT8, error,
                  "scale contradicts type=uint8, whose values are the levels from 0 to 255");
    SPATE_TRY(check_list(params, "mean", &params->mean, -65535, error));
    return check_list(params, "std", &params->std, 1e-6f, error);
}

SPATE_DEFINE_SCHEMA(tensor, std, options, spate_tensor_check);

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
