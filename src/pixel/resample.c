#include "pixel/resample.h"

/* Geometry */

static void center_place(int *start, int *length, double wanted)
{
    const int fitted = spate_clamp((int)lrint(wanted), 1, *length);
    *start += (*length - fitted) / 2;
    *length = fitted;
}

static void center_span(spate_span *span, double wanted)
{
    span->start += (span->length - wanted) / 2;
    span->length = wanted;
}

spate_geometry spate_geometry_of(spate_window crop, spate_window box, spate_resize_mode scaling,
                                 double aspect)
{
    spate_geometry self = {
        crop, {crop.x, crop.width}, {crop.y, crop.height}, box, SPATE_FILTER_LANCZOS, true,
    };
    /* How much wider the source is than the box, at one height. */
    const double excess = aspect * crop.width * box.height / ((double)crop.height * box.width);
    if (scaling == SPATE_RESIZE_FIT && excess > 1)
        center_place(&self.place.y, &self.place.height, box.height / excess);
    else if (scaling == SPATE_RESIZE_FIT)
        center_place(&self.place.x, &self.place.width, box.width * excess);
    else if (scaling == SPATE_RESIZE_FILL && excess > 1)
        center_span(&self.across, crop.width / excess);
    else if (scaling == SPATE_RESIZE_FILL)
        center_span(&self.down, crop.height * excess);
    return self;
}

spate_status spate_geometry_check(const spate_geometry *geometry, spate_error *error)
{
    const double factor = fmax(geometry->across.length / geometry->place.width,
                               geometry->down.length / geometry->place.height);
    if (factor > SPATE_MAX_SHRINK)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "that shrinks it %.0f times, past the limit of %d", ceil(factor),
                          SPATE_MAX_SHRINK);
    return SPATE_OK;
}

/* Axes */

static int64_t fixed(double place)
{
    return (int64_t)ceil(place * 0x1p32);
}

/* `step` is in samples from an output to the next. */
static void set_filter(spate_axis *axis, spate_filter filter, double step, bool antialias)
{
    const double stretch = antialias ? fmax(step, 1) : 1;
    double reach = stretch;
    axis->slope = (float)(1 / stretch);
    axis->height = 1;
    if (filter == SPATE_FILTER_NEAREST) {
        reach = 0.5;
        axis->slope = 0;
    } else if (filter == SPATE_FILTER_AREA) {
        /* The weight is how much of a sample the output covers. */
        reach = (step + 1) / 2;
        axis->slope = (float)(1 / fmin(step, 1));
        axis->height = (float)(reach / fmin(step, 1));
    } else if (filter == SPATE_FILTER_CUBIC) {
        reach *= 2;
        axis->weights = SPATE_WEIGHTS_CUBIC;
    } else if (filter == SPATE_FILTER_LANCZOS) {
        reach *= 3;
        axis->weights = SPATE_WEIGHTS_LANCZOS;
    }
    axis->reach = fixed(reach);
    axis->taps = (int)ceil(2 * reach);
}

/* One direction of a geometry. */
typedef struct mapping {
    spate_span crop, part, place;
} mapping;

static spate_axis axis_of(const spate_geometry *geometry, mapping map, spate_grid from, int samples,
                          spate_grid to)
{
    const double scale = map.part.length / map.place.length, step = scale * to.pitch / from.pitch;
    const double origin =
        (map.part.start + (to.site - map.place.start) * scale - from.site) / from.pitch;
    spate_axis axis = {
        .origin = fixed(origin),
        .step = fixed(step),
        .first = spate_min((int)map.crop.start / from.pitch, samples - 1),
        .last = spate_min((int)(map.crop.start + map.crop.length - 1) / from.pitch, samples - 1),
    };
    /* Where nothing is scaled, chroma is interpolated as any load does it. */
    const bool is_unscaled = scale == 1 && map.part.start == floor(map.part.start);
    const spate_filter filter = step == 1 && origin == floor(origin) ? SPATE_FILTER_NEAREST
                                : is_unscaled                        ? SPATE_FILTER_LINEAR
                                                                     : geometry->filter;
    set_filter(&axis, filter, step, geometry->antialias || is_unscaled);
    return axis;
}

spate_axis spate_axis_across(const spate_geometry *geometry, spate_grid from, int samples,
                             spate_grid to)
{
    const spate_window *crop = &geometry->crop, *place = &geometry->place;
    const mapping map = {{crop->x, crop->width}, geometry->across, {place->x, place->width}};
    return axis_of(geometry, map, from, samples, to);
}

spate_axis spate_axis_down(const spate_geometry *geometry, spate_grid from, int samples,
                           spate_grid to)
{
    const spate_window *crop = &geometry->crop, *place = &geometry->place;
    const mapping map = {{crop->y, crop->height}, geometry->down, {place->y, place->height}};
    spate_axis axis = axis_of(geometry, map, from, samples, to);
    /* A crop's first or last row may be the other field's. */
    if (geometry->field && from.pitch == 2 && crop->height > 1) {
        axis.first += geometry->field == 1 && crop->y % 2;
        axis.last = (crop->y + crop->height - geometry->field) / 2;
    }
    return axis;
}

/* Plans */

/* `chroma` is the grid to which chroma is filtered, or NULL for that of the pixels. */
static spate_resampling plan_of(const spate_image *src, const spate_geometry *geometry,
                                const spate_recolor *recolor, const spate_component *chroma)
{
    const int field = geometry->field;
    const spate_color_view view = spate_color_reader(src);
    spate_resampling plan = {
        .place = geometry->place,
        .decoding = {view.has_alpha, .per_alpha = view.per_alpha},
        .recolor = *recolor,
    };
    if (field) {
        plan.place.y = (geometry->place.y + 2 - field) / 2;
        plan.place.height =
            (geometry->place.y + geometry->place.height + 2 - field) / 2 - plan.place.y;
    }

    spate_component sources[SPATE_MAX_COMPONENTS];
    plan.count = spate_image_components(src, field, sources);
    for (int i = 0; i < plan.count; i++) {
        const spate_component *from = &sources[i], *to = i && chroma ? chroma : &sources[0];
        spate_resampled *each = &plan.components[i];
        *each = (spate_resampled){
            *from,
            spate_axis_across(geometry, from->across, from->width, to->across),
            spate_axis_down(geometry, from->down, from->height, to->down),
        };
        each->across.shift = to->across.pitch > sources[0].across.pitch;
        each->down.shift = to->down.pitch > sources[0].down.pitch;
    }
    /* A pixel that is only moved keeps its colour, even if it is transparent. */
    plan.decoding.is_premultiplied =
        view.has_alpha && (plan.components[0].across.taps > 1 || plan.components[0].down.taps > 1);

    const bool is_grey = src->format <= SPATE_FORMAT_GRAY16;
    plan.decoding.offset = spate_color_decode(&view, rgb_of(0, 0, 0));
    for (int i = 0; i < 3; i++)
        plan.decoding.matrix[i] = view.matrix[is_grey ? 0 : i];
    return plan;
}

spate_resampling spate_resampling_of(const spate_image *src, const spate_geometry *geometry,
                                     const spate_recolor *recolor)
{
    return plan_of(src, geometry, recolor, NULL);
}

bool spate_resample_keeps_channels(const spate_image *src, const spate_image *dst,
                                   const spate_recolor *recolor)
{
    return spate_format_describe(src->format)->yuv && spate_format_describe(dst->format)->yuv &&
           spate_image_matrix(src) == spate_image_matrix(dst) && !recolor->changes_light;
}

/* Passes Y, U and V through as if they were R, G and B, so that nothing is clipped to RGB's gamut.
 */
static void bypass_rgb(spate_resampling *plan, const spate_color_view *src, spate_color_view *dst)
{
    const float per_level = 1 / dst->top;
    const spate_rgb white = rgb_scale(rgb_of(1, 1, 1), src->matrix[0].r);
    const spate_rgb blue = rgb_of(0, src->matrix[1].g, src->matrix[2].g);
    const float luma = rgb_dot(dst->matrix[0], white) * per_level;
    const float chroma = rgb_dot(dst->matrix[1], blue) * per_level;
    const spate_rgb black = rgb_scale(spate_color_convert(dst, src->offset), per_level);
    spate_rgb *background = &plan->recolor.background.rgb;
    *background = rgb_scale(spate_color_convert(dst, *background), per_level);

    const float neutral = dst->offset.g * per_level - chroma * src->neutral;
    plan->decoding.offset = rgb_of(black.r, neutral, neutral);
    plan->decoding.matrix[0] = rgb_of(luma, 0, 0);
    plan->decoding.matrix[1] = rgb_of(0, chroma, 0);
    plan->decoding.matrix[2] = rgb_of(0, 0, chroma);
    dst->offset = rgb_of(0, 0, 0);
    dst->matrix[0] = rgb_of(dst->top, 0, 0);
    dst->matrix[1] = rgb_of(0, dst->top, 0);
    dst->matrix[2] = rgb_of(0, 0, dst->top);
    /* Chroma that was filtered to its own grid only has to be taken once. */
    if (plan->count > 1) {
        dst->is_cosited = false;
        dst->before = 0;
        dst->after = 0.25f;
    }
}

static spate_status resample_field(spate_context *context, const spate_image *src,
                                   const spate_image *dst, const spate_geometry *geometry,
                                   const spate_recolor *recolor, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(resample, "cuda");
    const spate_resample_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));

    const int field = geometry->field;
    const spate_image target = field ? spate_image_field(dst, field - 1) : *dst;
    spate_color_view view = spate_color_writer(&target);
    spate_component grids[SPATE_MAX_COMPONENTS];
    const int last = spate_image_components(dst, field, grids) - 1;
    const bool bypasses = spate_resample_keeps_channels(src, dst, recolor);
    spate_resampling plan = plan_of(src, geometry, recolor, bypasses ? &grids[last] : NULL);
    if (bypasses) {
        const spate_color_view source = spate_color_reader(src);
        bypass_rgb(&plan, &source, &view);
    }
    return kernels->run(context, &plan, &view, error);
}

spate_status spate_resample(spate_context *context, const spate_image *src, const spate_image *dst,
                            const spate_geometry *geometry, const spate_recolor *recolor,
                            bool is_interlaced, spate_error *error)
{
    spate_geometry each = *geometry;
    for (each.field = is_interlaced; each.field <= 2 * is_interlaced; each.field++)
        SPATE_TRY(resample_field(context, src, dst, &each, recolor, error));
    return SPATE_OK;
}
