#include "cli/operation/filter_light.h"

#include <spate/ops.h>

#include "io/pictures/color/transfer.h"
#include "ops/run.h"

typedef struct filtering {
    task *job;
    const spate_op *op;
    const picture *source;
    light_picture from, to;
} filtering;

typedef gboolean filter_fn(const filtering *self, const void *params, GError **error);

static gboolean filter_planes(const filtering *self, const void *params, GError **error)
{
    return light_run(self->job, self->op, params, &self->from, &self->to, LIGHT_PLANES, error);
}

/* For a filter that keeps alpha. It gets straight colours, in 8-bit levels if it `takes_levels`,
 * and transparent pixels are left out. */
static gboolean filter_colors(const filtering *self, const void *params, gboolean takes_levels,
                              GError **error)
{
    const light_picture *from = &self->from, *to = &self->to;
    g_auto(light_picture) straight = {0};
    if (!light_init(&straight, from->width, from->height, error))
        return FALSE;
    const float *alpha = from->planes[LIGHT_ALPHA];
    for (int c = 0; c < LIGHT_ALPHA; c++)
        for (size_t i = 0; i < light_pixels(from); i++) {
            const float light = alpha[i] > 0 ? from->planes[c][i] / alpha[i] : NAN;
            straight.planes[c][i] =
                takes_levels && light > 0 ? 255 * transfer_to_signal(TRANSFER_SRGB, light) : light;
        }
    if (!light_run(self->job, self->op, params, &straight, to, LIGHT_ALPHA, error))
        return FALSE;

    for (int c = 0; c < LIGHT_ALPHA; c++)
        for (size_t i = 0; i < light_pixels(to); i++) {
            const float value = to->planes[c][i];
            const float light =
                takes_levels && value > 0 ? transfer_to_light(TRANSFER_SRGB, value / 255) : value;
            to->planes[c][i] = alpha[i] > 0 ? light * alpha[i] : from->planes[c][i];
        }
    memcpy(to->planes[LIGHT_ALPHA], alpha, sizeof(float) * light_pixels(to));
    return TRUE;
}

static gboolean blur(const filtering *self, const void *given, GError **error)
{
    const spate_blur_params *params = given;
    return params->bilateral > 0 || params->unsharp > 0
               ? filter_colors(self, params, params->bilateral > 0, error)
               : filter_planes(self, params, error);
}

static gboolean morph(const filtering *self, const void *given, GError **error)
{
    const spate_morph_params *params = given;
    return params->mode >= SPATE_MORPH_GRADIENT ? filter_colors(self, params, FALSE, error)
                                                : filter_planes(self, params, error);
}

static gboolean convert(const filtering *self, const void *given, GError **error)
{
    spate_convert_params params = *(const spate_convert_params *)given;
    int background = params.background;
    if (self->job->options->needs.peak)
        task_warn(self->job, "--tone-map and --peak are not used, since an .exr holds any light");
    params.filter = light_filter(self->job, &self->from, params.filter);
    params.background = SPATE_NO_COLOR;
    params.range = SPATE_RANGE_DEFAULT, params.matrix = SPATE_MATRIX_DEFAULT;
    if (!filter_planes(self, &params, error) ||
        (background != SPATE_NO_COLOR &&
         !color_in_profile(&background, self->source->profile, error)))
        return FALSE;
    if (background != SPATE_NO_COLOR || self->source->was_opaque)
        light_flatten(&self->to, MAX(background, 0));
    return TRUE;
}

/* Finds how much of each pixel the source covers, by warping white onto black. */
static gboolean warp_white(const filtering *self, const spate_warp_params *params, picture *cover,
                           GError **error)
{
    g_auto(picture) white = {0};
    if (!picture_init(&white, SPATE_FORMAT_GRAY16, (guint32)self->from.width,
                      (guint32)self->from.height, error) ||
        !picture_init(cover, SPATE_FORMAT_GRAY16, (guint32)self->to.width, (guint32)self->to.height,
                      error))
        return FALSE;
    memset(white.image.data[0], 0xff, (size_t)white.image.stride[0] * (size_t)white.image.height);
    spate_error reason;
    spate_call call = {task_context(self->job, error), .params = params,
                       .in = {spate_view_of_image(&white.image)},
                       .out = spate_view_of_image(&cover->image)};
    call.in[0].pixel_aspect = self->from.pixel_aspect,
    call.out.pixel_aspect = self->to.pixel_aspect;
    return call.context && SUCCEEDS(spate_op_run(self->op, &call, &reason), error);
}

/* An array's constant border has a hard edge, so the border is blended in here. */
static gboolean warp(const filtering *self, const void *given, GError **error)
{
    spate_warp_params params = *(const spate_warp_params *)given;
    int color = params.border_color;
    params.border_color = SPATE_NO_COLOR;
    g_auto(picture) cover = {0};
    if (!warp_white(self, &params, &cover, error))
        return FALSE;
    if (params.border == SPATE_WARP_BORDER_CONSTANT)
        params.border = SPATE_WARP_BORDER_REPLICATE;
    if (!filter_planes(self, &params, error) ||
        (color != SPATE_NO_COLOR && !color_in_profile(&color, self->source->profile, error)))
        return FALSE;

    const gboolean is_opaque = color != SPATE_NO_COLOR || self->source->was_opaque;
    for (int c = 0; c < LIGHT_PLANES; c++) {
        const float border = c == LIGHT_ALPHA ? (float)is_opaque : light_of_color(MAX(color, 0), c);
        float *at = self->to.planes[c];
        for (guint32 y = 0; y < (guint32)self->to.height; y++)
            for (size_t x = 0; x < (size_t)self->to.width; x++, at++) {
                const float share = (float)sample_get(picture_row(&cover, y), x, 2) / G_MAXUINT16;
                *at = light_share(*at, share) + border * (1 - share);
            }
    }
    return TRUE;
}

static filter_fn *filter_of(const spate_op *op)
{
    static const struct {
        const char *name;
        filter_fn *filter;
    } filters[] = {{"blur", blur}, {"morph", morph}, {"convert", convert}, {"warp", warp}};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (g_str_equal(op->name, filters[i].name))
            return filters[i].filter;
    return NULL;
}

void describe_light(flags *options, const spate_op *op, const void *params)
{
    picture_needs *needs = &options->needs;
    needs->filters_light = filter_of(op) != NULL;
    needs->light_refusal = needs->filters_light ? FRAMES_LOSE_LIGHT : NULL;
    if (g_str_equal(op->name, "kernel"))
        needs->light_refusal = "a kernel would lose; write another format, which is tone-mapped";
    if (g_str_equal(op->name, "math"))
        needs->light_refusal = "an expression would lose, since its channels run from 0 to 1; "
                               "write another format, which is tone-mapped";
    if (filter_of(op) != convert)
        return;
    const spate_convert_params *asked = params;
    if (asked->pixel_format || asked->primaries || asked->transfer) {
        needs->filters_light = FALSE;
        needs->light_refusal = "--pixel-format, --primaries and --transfer would lose; leave them "
                               "out, or write another format, which is tone-mapped";
    }
    needs->peak = asked->tone_map == SPATE_TONE_MAP_CLIP            ? 1
                  : g_hash_table_contains(options->given, "--peak") ? asked->peak / WHITE_NITS
                                                                    : 0;
}

gboolean filter_light(task *job, const spate_op *op, const void *params, const operand *source,
                      light_picture *result, GError **error)
{
    const spate_view out = spate_op_output(op, &source->view, params);
    g_auto(light_picture) from = {0};
    if (!light_from_picture(&from, &source->picture, error) ||
        !light_init(result, out.width, out.height, error))
        return FALSE;
    from.pixel_aspect = source->view.pixel_aspect, result->pixel_aspect = out.pixel_aspect;
    return filter_of(op)(&(filtering){job, op, &source->picture, from, *result}, params, error);
}
