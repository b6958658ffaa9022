#include "ops/warp/warp.h"

#include "ops/run.h"
#include "ops/warp/geometry.h"
#include "pixel/image.h"

static const char *const filters[] = {"nearest", "linear", "cubic", NULL};
static const char *const borders[] = {"constant",   "replicate", "reflect",
                                      "reflect101", "wrap",      NULL};

static const spate_option options[] = {
    {"rotate", "Degrees to turn it clockwise about its centre",
     SPATE_FLOAT(spate_warp_params, rotate, -360, 360)},
    {"zoom", "How much larger to make it, about its centre",
     SPATE_FLOAT(spate_warp_params, zoom, 0.001, 1000)},
    {"matrix", "An affine (6) or perspective (9) matrix by rows, from input to output, as OpenCV's",
     SPATE_NUMBERS(spate_warp_params, matrix, "A,B,C,...")},
    {"inverse", "The matrix goes from output to input", SPATE_SWITCH(spate_warp_params, inverse)},
    {"corners", "The four points that become the corners, clockwise from the top left",
     SPATE_NUMBERS(spate_warp_params, corners, "X,Y,X,Y,...")},
    {"camera", "The lens's focal lengths and centre in pixels, or OpenCV's camera matrix",
     SPATE_NUMBERS(spate_warp_params, camera, "FX,FY,CX,CY")},
    {"distortion", "OpenCV's coefficients of the distortion to remove",
     SPATE_NUMBERS(spate_warp_params, distortion, "K1,K2,P1,P2,...")},
    {"map", "A .npy of height x width x 2: the input's x and y for each pixel of the output",
     SPATE_ARRAY_OPTION(spate_warp_params, map)},
    {"size", "Of the output, in place of the input's or that between the corners",
     SPATE_SIZE(spate_warp_params, size)},
    {"filter", "For interpolating", SPATE_CHOICE(spate_warp_params, filter, filters)},
    {"border", "What lies beyond the input's edges, as in OpenCV",
     SPATE_CHOICE(spate_warp_params, border, borders)},
    {"border-color", "Without it the border is transparent, or black",
     SPATE_COLOR_OR_NONE(spate_warp_params, border_color), .when = "border=constant"},
    {0},
};

/* NOLINTNEXTLINE(bugprone-sizeof-expression): the last field is a pointer. */
SPATE_DEFINE_SCHEMA(warp, map, options, spate_warp_check_options);

static void shape(spate_view *out, const spate_view *first, const void *given)
{
    const spate_warp_params *params = given;
    const spate_size size = spate_size_like(
        params->size, spate_warp_natural_size(params, (spate_size){first->width, first->height}), 1,
        out);
    out->width = size.width, out->height = size.height;
}

static bool to_input(spate_transform *transform, const spate_view *out, const spate_view *first,
                     const void *params)
{
    const spate_warping warping =
        spate_warp_geometry(params, (spate_size){first->width, first->height},
                            (spate_size){out->width, out->height}, spate_view_aspect(first));
    const spate_transform whole = transform_then(
        transform_then(transform_shift(-0.5, -0.5), warping.first), transform_shift(0.5, 0.5));
    const double *w = whole.at[2];
    *transform = transform_shift(0, 0);
    for (int i = 0; i < 6; i++)
        transform->at[i / 3][i % 3] = whole.at[i / 3][i % 3] / w[2];
    /* The corners of a parallelogram leave a trace of perspective, by rounding. */
    return !warping.map && !warping.has_lens &&
           fabs(w[0] * out->width) + fabs(w[1] * out->height) < 1e-6 * fabs(w[2]);
}

static spate_status check(const spate_view *first, const void *given, spate_error *error)
{
    const spate_warp_params *params = given;
    SPATE_REQUIRE(first->kind == SPATE_PICTURE || params->border_color == SPATE_NO_COLOR, error,
                  "border-color is for pictures, and this is an array");
    SPATE_REQUIRE(first->kind != SPATE_PICTURE || first->image.format > SPATE_FORMAT_GRAY16 ||
                      !spate_hex_has_color(params->border_color),
                  error, "border-color is not a grey, and the picture is; convert it to RGB first");
    return SPATE_OK;
}

static spate_status check_map(const spate_array *map, const spate_view *out, spate_error *error)
{
    SPATE_REQUIRE(map->type == SPATE_TYPE_FLOAT32 && map->step <= 1 && map->width % 2 == 0, error,
                  "map must be float32 with no step, and have an x and a y for each pixel");
    SPATE_REQUIRE(map->width / 2 == out->width && map->height == out->height, error,
                  "map is for an output of %dx%d, so set size to that; it is %dx%d", map->width / 2,
                  map->height, out->width, out->height);
    return SPATE_OK;
}

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_warp_params *params = call->params;
    const spate_view *in = &call->in[0], *out = &call->out;
    if (params->map)
        SPATE_TRY(check_map(params->map, out, error));
    spate_warping warping =
        spate_warp_geometry(params, (spate_size){in->width, in->height},
                            (spate_size){out->width, out->height}, spate_view_aspect(in));
    if (in->kind == SPATE_ARRAY) {
        const spate_grid grids[] = {{1, 0.5f}, {1, 0.5f}};
        const spate_warp_plan plan = {in->array, out->array, in->notes.nodata,
                                      spate_locator_of(&warping, grids, grids)};
        const spate_warp_kernels *kernels = call->kernels;
        return kernels->interpolate(call->context, &plan, out->width, out->height, error);
    }

    if (in->is_interlaced) {
        SPATE_TRY(spate_image_check_fields(&in->image, "the input", error));
        SPATE_TRY(spate_image_check_fields(&out->image, "the output", error));
    }
    const bool has_color = params->border_color != SPATE_NO_COLOR;
    warping.color = (spate_rgba){rgb_from_hex(spate_max(params->border_color, 0)),
                                 has_color || !spate_format_describe(in->image.format)->alpha};
    return spate_remap(call->context, &in->image, &out->image, &warping, in->is_interlaced, error);
}

const spate_op spate_warp_op = {
    .name = "warp",
    .title = "Warp",
    .summary = "Rotate by any angle, correct perspective or a lens, or follow a map",
    .examples =
        "  spate warp tilted.jpg level.jpg --rotate 2.5 --zoom 1.08\n"
        "  spate warp page.jpg flat.png --corners 310,95,1620,160,1710,1990,180,2040 --size "
        "1240x1754\n"
        "  spate warp wide.mp4 straight.mp4 --camera 1400,1400,960,540 --distortion -0.28,0.07,0,0",
    .schema = &spate_warp_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES},
    .traits = SPATE_KEEPS_FORMAT | SPATE_MOVES_PIXELS | SPATE_KEEPS_SCENE,
    .kernels = SPATE_KERNEL_TABLES(warp, "cuda"),
    .run = run,
    .shape = shape,
    .to_input = to_input,
    .check = check,
};

spate_status spate_warp(spate_context *context, const spate_image *src, const spate_image *dst,
                        const spate_warp_params *params, spate_error *error)
{
    return spate_op_filter(&spate_warp_op, context, NULL, src, dst, params, NULL, error);
}

spate_status spate_warp_array(spate_context *context, const spate_array *src,
                              const spate_array *dst, const spate_warp_params *params,
                              spate_error *error)
{
    return spate_op_filter_array(&spate_warp_op, context, src, dst, params, NULL, error);
}
