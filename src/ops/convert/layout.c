#include "ops/convert/layout.h"

#include "ops/run.h"

spate_upright spate_convert_upright(const spate_view *first, const spate_convert_params *params)
{
    const spate_window crop = {params->crop_left, params->crop_top,
                               first->width - params->crop_left - params->crop_right,
                               first->height - params->crop_top - params->crop_bottom};
    const bool transposes = params->rotate % 2;
    /* A turn is a flip or two, after any transposition. */
    static const spate_flip of_turn[] = {SPATE_FLIP_NONE, SPATE_FLIP_HORIZONTAL, SPATE_FLIP_BOTH,
                                         SPATE_FLIP_VERTICAL};
    const unsigned flips = of_turn[params->rotate] ^ params->flip;
    const int across = (flips & SPATE_FLIP_HORIZONTAL) != 0, down = flips >= SPATE_FLIP_VERTICAL;
    spate_upright self = {
        crop,
        transposes ? crop.height : crop.width,
        transposes ? crop.width : crop.height,
        transposes ? 1 / spate_view_aspect(first) : spate_view_aspect(first),
        .is_moved = transposes || flips,
    };
    const spate_transform flip = transform_scaling(
        1 - 2 * across, 1 - 2 * down, across * (self.width - 1), down * (self.height - 1));
    const spate_transform into_crop = {
        {{!transposes, transposes, crop.x}, {transposes, !transposes, crop.y}, {0, 0, 1}}};
    self.to_source = transform_then(flip, into_crop);
    return self;
}

void spate_convert_shape(spate_view *out, const spate_view *first, const void *given)
{
    const spate_convert_params *params = given;
    const spate_upright upright = spate_convert_upright(first, params);
    const spate_size size = spate_size_like(
        params->size, (spate_size){upright.width, upright.height}, upright.aspect, out);
    out->width = params->pad_left + size.width + params->pad_right;
    out->height = params->pad_top + size.height + params->pad_bottom;
    out->pixel_aspect = params->size.width || params->size.height ? 1 : upright.aspect;
    if (out->kind != SPATE_PICTURE)
        return;

    const spate_format_info *format = spate_format_describe(out->image.format);
    if (params->pixel_format)
        out->image.format = params->pixel_format;
    else if (params->matrix && !format->yuv && out->image.format > SPATE_FORMAT_GRAY16)
        out->image.format = format->depth > 8 ? SPATE_FORMAT_P010
                            : format->alpha   ? SPATE_FORMAT_AYUV
                                              : SPATE_FORMAT_I444;
    else if (format->depth == 8 && params->transfer > 1 + SPATE_TRANSFER_SDR &&
             params->transfer != 1 + (int)first->image.transfer)
        out->image.format = format->halved_y && params->transfer != 1 + SPATE_TRANSFER_LINEAR
                                ? SPATE_FORMAT_P010
                                : SPATE_FORMAT_RGBA64;
}

static spate_primaries usual_primaries(const spate_image *in, spate_transfer transfer)
{
    const bool was_hdr = spate_transfer_is_hdr(in->transfer);
    if (was_hdr && transfer == SPATE_TRANSFER_SDR)
        return SPATE_PRIMARIES_BT709;
    return spate_transfer_is_hdr(transfer) && !was_hdr ? SPATE_PRIMARIES_BT2020 : in->primaries;
}

void spate_convert_colors(spate_image *out, const spate_image *in, const void *given)
{
    const spate_convert_params *params = given;
    const spate_format_info *from = spate_format_describe(in->format);
    const spate_format_info *to = spate_format_describe(out->format);
    /* Eight bits are too few for anything but SDR. */
    out->transfer = params->transfer                    ? (spate_transfer)(params->transfer - 1)
                    : to->depth == 8 && from->depth > 8 ? SPATE_TRANSFER_SDR
                                                        : in->transfer;
    out->primaries = params->primaries ? params->primaries : usual_primaries(in, out->transfer);
    out->range = params->range ? params->range : from->yuv == to->yuv ? in->range : 0;
    out->chroma_site = from->halved_x ? in->chroma_site : SPATE_CHROMA_SITE_LEFT;

    const spate_primaries primaries = spate_image_primaries(out);
    if (params->matrix)
        out->matrix = params->matrix;
    else if (out->format <= SPATE_FORMAT_GRAY16)
        out->matrix = spate_convert_grey_weights(in);
    else if (from->yuv && to->yuv && primaries == spate_image_primaries(in))
        out->matrix = spate_image_matrix(in);
    else if (to->yuv && primaries == SPATE_PRIMARIES_BT2020)
        out->matrix = SPATE_MATRIX_BT2020;
    else
        out->matrix = to->yuv && from->yuv ? SPATE_MATRIX_BT709 : SPATE_MATRIX_DEFAULT;
}

spate_status spate_convert_check(const spate_view *first, const void *given, spate_error *error)
{
    const spate_convert_params *params = given;
    SPATE_REQUIRE(params->crop_left + params->crop_right < first->width, error,
                  "crop-left and crop-right add up to %d, and leave nothing of its %d columns",
                  params->crop_left + params->crop_right, first->width);
    SPATE_REQUIRE(params->crop_top + params->crop_bottom < first->height, error,
                  "crop-top and crop-bottom add up to %d, and leave nothing of its %d rows",
                  params->crop_top + params->crop_bottom, first->height);
    const char *of_pictures = params->background != SPATE_NO_COLOR ? "background"
                              : params->pixel_format               ? "pixel-format"
                              : params->range                      ? "range"
                              : params->matrix                     ? "matrix"
                              : params->primaries                  ? "primaries"
                              : params->transfer                   ? "transfer"
                                                                   : NULL;
    SPATE_REQUIRE(first->kind == SPATE_PICTURE || !of_pictures, error,
                  "%s is for pictures, and this is an array", of_pictures);
    return SPATE_OK;
}

spate_status spate_convert_geometry(const spate_call *call, const spate_upright *upright,
                                    spate_geometry *geometry, spate_error *error)
{
    const spate_convert_params *params = call->params;
    const spate_view *out = &call->out;
    const spate_window box = {params->pad_left, params->pad_top,
                              out->width - params->pad_left - params->pad_right,
                              out->height - params->pad_top - params->pad_bottom};
    SPATE_REQUIRE(box.width > 0 && box.height > 0, error,
                  "the padding leaves no room in an output of %dx%d", out->width, out->height);
    *geometry = spate_geometry_of((spate_window){0, 0, upright->width, upright->height}, box,
                                  params->mode, upright->aspect / spate_view_aspect(out));
    geometry->filter = params->filter;
    geometry->antialias = !params->no_antialias;
    return spate_geometry_check(geometry, error);
}

bool spate_convert_to_input(spate_transform *transform, const spate_view *out,
                            const spate_view *first, const void *params)
{
    const spate_upright upright = spate_convert_upright(first, params);
    spate_geometry geometry;
    if (spate_convert_geometry(&(spate_call){.params = params, .out = *out}, &upright, &geometry,
                               NULL) != SPATE_OK)
        return false;
    const spate_window place = geometry.place;
    const double x = geometry.across.length / place.width, y = geometry.down.length / place.height;
    const spate_transform to_indices = transform_scaling(
        x, y, geometry.across.start - x * place.x - 0.5, geometry.down.start - y * place.y - 0.5);
    *transform =
        transform_then(transform_then(to_indices, upright.to_source), transform_shift(0.5, 0.5));
    return true;
}
