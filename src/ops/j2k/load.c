/* From a picture to its subbands. */
#include "ops/j2k/encoder.h"
#include "ops/j2k/wavelet.h"

enum {
    HDR_PEAK = 1000, /* nits, as for spate_convert() */
};

/* SMPTE ST 428-1, with the input's white at 48 cd/m² and no chromatic adaptation. */
static void plan_xyz(j2k_load_plan *plan, const spate_image *src, const spate_j2k_params *params)
{
    static const spate_rgb bt2020_to_xyz[3] = {
        {0.63695805f, 0.14461690f, 0.16888098f},
        {0.26270021f, 0.67799807f, 0.05930172f},
        {0, 0.02807269f, 1.06098506f},
    };
    spate_image linear = {SPATE_FORMAT_RGBX, .transfer = SPATE_TRANSFER_LINEAR,
                          .primaries = spate_image_primaries(src)};
    plan->makes_xyz = true;
    plan->gamma = params->gamma == SPATE_AUTO ? 0 : (float)params->gamma;
    plan->maps_tones = spate_transfer_is_hdr(src->transfer);
    plan->light = spate_recolor_between(src, &linear, HDR_PEAK, SPATE_NO_COLOR);
    plan->light.flattens = false;

    const spate_image bt2020 = {SPATE_FORMAT_RGBX, .primaries = SPATE_PRIMARIES_BT2020};
    const spate_recolor widen = spate_recolor_between(&linear, &bt2020, 0, SPATE_NO_COLOR);
    for (int i = 0; i < 3; i++) {
        const spate_rgb row = rgb_scale(bt2020_to_xyz[i], 48 / 52.37f);
        plan->to_xyz[i] = rgb_add(rgb_add(rgb_scale(widen.gamut[0], row.r), row.g, widen.gamut[1]),
                                  row.b, widen.gamut[2]);
    }
}

static spate_status load_colors(spate_j2k *self, const spate_image *src,
                                const spate_j2k_params *params, spate_error *error)
{
    const spate_j2k_components *components = &self->layout.shape.components;
    j2k_load_plan plan = {
        .src = spate_color_reader(src),
        .top = (float)((1 << components->depth) - 1),
        .middle = (float)(1 << (components->depth - 1)),
        .flattens = spate_format_describe(src->format)->alpha && !components->has_alpha,
        .is_reversible = params->profile == SPATE_J2K_LOSSLESS,
    };
    for (int c = 0; c < components->count; c++)
        plan.planes[components->has_alpha && c == components->count - 1 ? 3 : c] =
            self->samples + (size_t)c * self->layout.pitch;
    if (spate_j2k_is_cinema(params->profile) && !params->xyz)
        plan_xyz(&plan, src, params);
    return self->kernels->load(self->context, &plan, error);
}

static spate_status load_stored(spate_j2k *self, const j2k_source *source, spate_error *error)
{
    const spate_j2k_components *components = &self->layout.shape.components;
    for (int c = 0; c < components->count; c++) {
        const spate_size size = j2k_level_size(&self->layout, c, 0);
        const bool is_split = source->count > 1;
        const spate_image *src = &source->images[is_split ? c : 0];
        const j2k_stored_plan plan = {
            .src = spate_color_reader(src),
            .channel = is_split ? 0 : c,
            .width = size.width,
            .unit = ldexpf(1, -spate_luma_scale(src).shift),
            .middle = (float)(1 << (components->depth - 1)),
            .plane = self->samples + (size_t)c * self->layout.pitch,
        };
        SPATE_TRY(self->kernels->load_stored(self->context, &plan, size.width, size.height, error));
    }
    return SPATE_OK;
}

/* For `count` components of one size. */
static spate_status transform(spate_j2k *self, int first, int count, spate_error *error)
{
    const j2k_layout *layout = &self->layout;
    float *samples = self->samples + (size_t)first * layout->pitch;
    for (int level = 0; level < layout->levels; level++) {
        const spate_size size = j2k_level_size(layout, first, level);
        const j2k_wavelet_plan plan = {
            .src = samples + j2k_level_offset(layout, level),
            .dst = samples + j2k_level_offset(layout, level + 1),
            .width = size.width,
            .height = size.height,
            .src_stride = j2k_level_size(layout, first, spate_max(level - 1, 0)).width,
            .count = count,
            .pitch = layout->pitch,
            .is_reversible = layout->shape.profile == SPATE_J2K_LOSSLESS,
        };
        SPATE_TRY(self->kernels->analyse(self->context, &plan, error));
    }
    return SPATE_OK;
}

spate_status j2k_analyse(spate_j2k *self, const j2k_source *source, const spate_j2k_params *params,
                         spate_error *error)
{
    const spate_j2k_components *components = &self->layout.shape.components;
    SPATE_TRY(components->is_stored ? load_stored(self, source, error)
                                    : load_colors(self, source->images, params, error));
    if (!components->halved_x)
        return transform(self, 0, components->count, error);
    SPATE_TRY(transform(self, 0, 1, error));
    return transform(self, 1, 2, error);
}
