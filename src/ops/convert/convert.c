#include "ops/convert/convert.h"

#include "ops/convert/layout.h"
#include "ops/run.h"
#include "pixel/image.h"
#include "pixel/remap.h"

extern const spate_schema spate_convert_schema;

/* Arrays */

static spate_status convert_array(const spate_call *call, const spate_upright *upright,
                                  const spate_geometry *geometry, spate_error *error)
{
    const spate_convert_kernels *kernels = call->kernels;
    spate_context *context = call->context;
    const spate_grid grid = {1, 0.5f};
    const spate_window place = geometry->place;
    spate_convert_plan plan = {
        .src = call->in[0].array,
        .dst = call->out.array,
        .nodata = call->in[0].notes.nodata,
        .place = place,
        .across = {spate_axis_across(geometry, grid, upright->width, grid), place.x},
        .down = {spate_axis_down(geometry, grid, upright->height, grid), place.y},
    };
    for (int i = 0; i < 6; i++)
        plan.orientation[i / 3][i % 3] = (int)upright->to_source.at[i / 3][i % 3];
    SPATE_TRY(spate_check_size(upright->width, place.height, "its width at the new height", error));

    const size_t sizes[] = {sizeof(float) * plan.across.axis.taps * place.width,
                            sizeof(float) * plan.down.axis.taps * place.height,
                            sizeof(spate_partial_sum) * upright->width * place.height};
    void *parts[SPATE_COUNT(sizes)];
    SPATE_TRY(
        spate_buffer_divide(context, &context->between, SPATE_COUNT(sizes), sizes, parts, error));
    plan.across.weights = parts[0], plan.down.weights = parts[1], plan.columns = parts[2];
    SPATE_TRY(kernels->weigh(context, &plan.across, place.width, 1, error));
    SPATE_TRY(kernels->weigh(context, &plan.down, place.height, 1, error));
    SPATE_TRY(kernels->filter_down(context, &plan, upright->width, place.height, error));
    return kernels->filter_across(context, &plan, plan.dst.width, plan.dst.height, error);
}

/* Pictures */

/* What an option asks of the output must be so, since the function goes by dst alone. */
static spate_status check_output(const spate_image *dst, const spate_convert_params *params,
                                 spate_error *error)
{
    const bool is_rgb =
        dst->format > SPATE_FORMAT_GRAY16 && !spate_format_describe(dst->format)->yuv;
    const bool is_limited = spate_luma_scale(dst).black > 0;
    const char *name =
        params->pixel_format && params->pixel_format != dst->format               ? "pixel-format"
        : params->range && (params->range == SPATE_RANGE_LIMITED) != is_limited   ? "range"
        : params->matrix && (is_rgb || params->matrix != spate_image_matrix(dst)) ? "matrix"
        : params->primaries && params->primaries != spate_image_primaries(dst)    ? "primaries"
        : params->transfer && params->transfer != 1 + (int)dst->transfer          ? "transfer"
                                                                                  : NULL;
    SPATE_REQUIRE(!name, error, "the option %s contradicts the output's own, which is %s", name,
                  spate_format_describe(dst->format)->name);
    return SPATE_OK;
}

/* Crops, turns and flips. Only chroma that lands between its samples is interpolated. */
static spate_status turn(const spate_call *call, const spate_image *dst,
                         const spate_upright *upright, spate_error *error)
{
    const spate_warping warping = {
        .first = upright->to_source,
        .last = transform_shift(0, 0),
        .filter = SPATE_FILTER_LINEAR,
        .border = SPATE_WARP_BORDER_REPLICATE,
    };
    return spate_remap(call->context, &call->in[0].image, dst, &warping, call->in[0].is_interlaced,
                       error);
}

/* Pictures between the steps, in memory of the context's: one that is turned, and one resized. */
static spate_status reserve_steps(spate_context *context, const spate_image *src,
                                  const spate_size sizes[2], spate_image steps[2],
                                  spate_error *error)
{
    size_t bytes[2];
    void *parts[2];
    for (int i = 0; i < 2; i++) {
        steps[i] = *src;
        steps[i].matrix = spate_image_matrix(src);
        steps[i].width = sizes[i].width, steps[i].height = sizes[i].height;
        bytes[i] = spate_image_lay_out(&steps[i], NULL);
    }
    SPATE_TRY(spate_buffer_divide(context, &context->between, 2, bytes, parts, error));
    for (int i = 0; i < 2; i++)
        spate_image_lay_out(&steps[i], parts[i]);
    return SPATE_OK;
}

/* Between images of one size. */
static spate_status reformat(spate_context *context, const spate_image *src, const spate_image *dst,
                             const spate_recolor *recolor, bool is_interlaced, spate_error *error)
{
    if (spate_recolor_keeps_samples(recolor, src, dst) &&
        (!spate_format_describe(src->format)->halved_x || src->chroma_site == dst->chroma_site))
        return spate_image_copy_planes(context, src, dst, 0, error);
    return spate_recolor_image(context, src, dst, recolor, is_interlaced, error);
}

/* Whether it is quicker to resize YUV as it is and change its format afterwards, and loses nothing
 * that the output could hold. */
static bool resizes_first(const spate_image *src, const spate_image *dst,
                          const spate_recolor *recolor, const spate_window *place)
{
    const spate_format_info *from = spate_format_describe(src->format);
    const spate_format_info *to = spate_format_describe(dst->format);
    const bool has_bars = place->width < dst->width || place->height < dst->height;
    return from->yuv && to->yuv && !spate_recolor_keeps_samples(recolor, src, dst) &&
           to->halved_x >= from->halved_x && to->halved_y >= from->halved_y &&
           to->depth <= from->depth && !(has_bars && (recolor->changes_light || to->alpha));
}

static bool keeps_size(const spate_geometry *geometry, const spate_image *dst)
{
    return geometry->crop.width == dst->width && geometry->crop.height == dst->height &&
           geometry->place.width == dst->width && geometry->place.height == dst->height &&
           geometry->across.length == dst->width && geometry->down.length == dst->height;
}

/* `crop` is where the geometry's source lies in `src`. `step` has memory if resizes_first(). */
static spate_status resize(spate_context *context, const spate_image *src, const spate_image *dst,
                           spate_window crop, spate_geometry geometry, const spate_recolor *recolor,
                           const spate_image *step, bool is_interlaced, spate_error *error)
{
    const spate_format_info *format = spate_format_describe(src->format);
    if (keeps_size(&geometry, dst) && crop.x % (1 << format->halved_x) == 0 &&
        crop.y % (1 << (format->halved_y + is_interlaced)) == 0) {
        const spate_image part = spate_image_part(src, crop.x, crop.y, crop.width, crop.height);
        return reformat(context, &part, dst, recolor, is_interlaced, error);
    }
    geometry.crop = crop;
    geometry.across.start += crop.x;
    geometry.down.start += crop.y;
    if (!step->width)
        return spate_resample(context, src, dst, &geometry, recolor, is_interlaced, error);
    const spate_recolor unchanged = {.background = recolor->background};
    SPATE_TRY(spate_resample(context, src, step, &geometry, &unchanged, is_interlaced, error));
    return reformat(context, step, dst, recolor, is_interlaced, error);
}

static spate_status convert_picture(const spate_call *call, const spate_upright *upright,
                                    const spate_geometry *geometry, spate_error *error)
{
    const spate_convert_params *params = call->params;
    const spate_image *src = &call->in[0].image;
    spate_image dst = call->out.image;
    if (dst.format <= SPATE_FORMAT_GRAY16 && !dst.matrix)
        dst.matrix = spate_convert_grey_weights(src);
    SPATE_TRY(check_output(&dst, params, error));
    const spate_recolor recolor = spate_recolor_between(
        src, &dst, params->tone_map == SPATE_TONE_MAP_CLIP ? 0 : params->peak, params->background);

    /* Fields matter only where rows mix. */
    const bool is_sized = keeps_size(geometry, &dst);
    const bool is_interlaced =
        call->in[0].is_interlaced && (!is_sized || upright->crop.y % 2 || upright->is_moved ||
                                      spate_format_describe(src->format)->halved_y ||
                                      spate_format_describe(dst.format)->halved_y);
    if (is_interlaced) {
        SPATE_TRY(spate_image_check_fields(src, "the input", error));
        SPATE_TRY(spate_image_check_fields(&dst, "the output", error));
    }
    if (upright->is_moved && is_sized && spate_recolor_keeps_samples(&recolor, src, &dst))
        return turn(call, &dst, upright, error);

    spate_size sizes[2] = {{0}};
    if (upright->is_moved)
        sizes[0] = (spate_size){upright->width, upright->height};
    if (!is_sized && resizes_first(src, &dst, &recolor, &geometry->place))
        sizes[1] = (spate_size){dst.width, dst.height};
    spate_image steps[2];
    SPATE_TRY(reserve_steps(call->context, src, sizes, steps, error));
    if (upright->is_moved && is_interlaced)
        SPATE_TRY(spate_image_check_fields(&steps[0], "the turned picture", error));
    if (upright->is_moved)
        SPATE_TRY(turn(call, &steps[0], upright, error));
    return resize(call->context, upright->is_moved ? &steps[0] : src, &dst,
                  upright->is_moved ? geometry->crop : upright->crop, *geometry, &recolor,
                  &steps[1], is_interlaced, error);
}

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_upright upright = spate_convert_upright(&call->in[0], call->params);
    spate_geometry geometry;
    SPATE_TRY(spate_convert_geometry(call, &upright, &geometry, error));
    return call->in[0].kind == SPATE_PICTURE ? convert_picture(call, &upright, &geometry, error)
                                             : convert_array(call, &upright, &geometry, error);
}

static unsigned more_traits(const void *given)
{
    const spate_convert_params *params = given;
    const bool has_size = params->size.width || params->size.height;
    const int background = params->background;
    const bool moves =
        has_size || params->rotate || params->flip ||
        (params->crop_left | params->crop_top | params->crop_right | params->crop_bottom |
         params->pad_left | params->pad_top | params->pad_right | params->pad_bottom);
    const bool crops = params->crop_left || params->crop_top || params->crop_right ||
                       params->crop_bottom || params->mode == SPATE_RESIZE_FILL;
    const bool is_opaque =
        background != SPATE_NO_COLOR ||
        (params->pixel_format && !spate_format_describe(params->pixel_format)->alpha);
    return (has_size ? 0 : SPATE_TAKES_ANY_SIZE) | (moves ? SPATE_MOVES_PIXELS : 0) |
           (params->pixel_format ? SPATE_SETS_FORMAT : 0) | (is_opaque ? SPATE_REMOVES_ALPHA : 0) |
           (spate_hex_has_color(background) ? SPATE_MAKES_COLOR : 0) |
           (crops ? 0 : SPATE_HIDES_NOTHING);
}

const spate_op spate_convert_op = {
    .name = "convert",
    .title = "Convert",
    .summary = "Change the size, orientation, pixel format or colours",
    .examples = "  spate convert photo.jpg small.jpg --size 1280x\n"
                "  spate convert photos/ square/ --size 512x512 --mode fill --format keep\n"
                "  spate convert hdr.mov sdr.mp4 --size x1080 --transfer sdr",
    .schema = &spate_convert_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES},
    .traits = SPATE_KEEPS_SCENE,
    .kernels = SPATE_KERNEL_TABLES(convert, "cuda"),
    .run = run,
    .more_traits = more_traits,
    .shape = spate_convert_shape,
    .colors = spate_convert_colors,
    .to_input = spate_convert_to_input,
    .check = spate_convert_check,
};

spate_status spate_convert(spate_context *context, const spate_image *src, const spate_image *dst,
                           const spate_convert_params *params, spate_error *error)
{
    return spate_op_filter(&spate_convert_op, context, NULL, src, dst, params, NULL, error);
}

spate_status spate_convert_array(spate_context *context, const spate_array *src,
                                 const spate_array *dst, const spate_convert_params *params,
                                 spate_error *error)
{
    return spate_op_filter_array(&spate_convert_op, context, src, dst, params, NULL, error);
}
