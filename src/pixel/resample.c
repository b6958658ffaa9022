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

/* The samples of two grids that have a share in the place. */
static spate_window place_among(const spate_geometry *geometry, spate_grid across, spate_grid down)
{
    const spate_window *place = &geometry->place;
    int top = place->y, bottom = place->y + place->height, pitch = down.pitch;
    if (geometry->field)
        top = (top + 2 - geometry->field) / 2, bottom = (bottom + 2 - geometry->field) / 2,
        pitch /= 2;
    const int x = place->x / across.pitch, y = top / pitch;
    return (spate_window){x, y, spate_divide_up(place->x + place->width, across.pitch) - x,
                          spate_divide_up(bottom, pitch) - y};
}

/* A pixel that is only moved keeps its colour, even if it is transparent. */
static bool mixes_pixels(const spate_axis *across, const spate_axis *down)
{
    return across->taps > 1 || down->taps > 1;
}

spate_resampling spate_resampling_of(const spate_image *src, const spate_geometry *geometry,
                                     const spate_recolor *recolor)
{
    spate_component sources[SPATE_MAX_COMPONENTS];
    const int count = spate_image_components(src, geometry->field, sources);
    const spate_grid across = sources[0].across, down = sources[0].down;
    spate_resampling plan = {count, .place = place_among(geometry, across, down),
                             .recolor = *recolor};
    for (int i = 0; i < count; i++) {
        const spate_component *from = &sources[i];
        plan.components[i] = (spate_resampled){
            *from,
            spate_axis_across(geometry, from->across, from->width, across),
            spate_axis_down(geometry, from->down, from->height, down),
        };
    }

    const spate_color_view view = spate_color_reader(src);
    plan.decoding = (spate_sample_decoding){
        view.has_alpha,
        view.has_alpha && mixes_pixels(&plan.components[0].across, &plan.components[0].down),
        view.per_alpha,
        .offset = spate_color_decode(&view, rgb_of(0, 0, 0)),
    };
    for (int i = 0; i < 3; i++)
        plan.decoding.matrix[i] = view.matrix[src->format <= SPATE_FORMAT_GRAY16 ? 0 : i];
    return plan;
}

static spate_status rescale(spate_context *context, const spate_resample_kernels *kernels,
                            const spate_image *src, const spate_image *dst,
                            const spate_geometry *geometry, spate_rgba background,
                            spate_error *error)
{
    spate_raw_pair pairs[SPATE_MAX_COMPONENTS];
    const int count = spate_raw_pairs(src, dst, geometry->field, background, pairs);
    for (int i = 0; i < count; i++) {
        const spate_component *from = &pairs[i].src, *to = &pairs[i].dst;
        spate_rescaling plan = {
            pairs[i],
            spate_axis_across(geometry, from->across, from->width, to->across),
            spate_axis_down(geometry, from->down, from->height, to->down),
            place_among(geometry, to->across, to->down),
        };
        plan.pair.is_weighted &= mixes_pixels(&plan.across, &plan.down);
        SPATE_TRY(kernels->rescale(context, &plan, error));
    }
    return SPATE_OK;
}

spate_status spate_resample(spate_context *context, const spate_image *src, const spate_image *dst,
                            const spate_geometry *geometry, const spate_recolor *recolor,
                            bool is_interlaced, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(resample, "cuda");
    const spate_resample_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));
    spate_geometry each = *geometry;
    for (each.field = is_interlaced; each.field <= 2 * is_interlaced; each.field++) {
        if (spate_recolor_keeps_samples(recolor, src, dst)) {
            SPATE_TRY(rescale(context, kernels, src, dst, &each, recolor->background, error));
            continue;
        }
        const spate_image target = each.field ? spate_image_field(dst, each.field - 1) : *dst;
        spate_color_view view = spate_color_writer(&target);
        spate_resampling plan = spate_resampling_of(src, &each, recolor);
        spate_recolor_widen(&plan.recolor, src, plan.decoding.matrix, &plan.decoding.offset, &view);
        SPATE_TRY(kernels->run(context, &plan, &view, error));
    }
    return SPATE_OK;
}
