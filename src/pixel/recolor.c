#include "pixel/recolor.h"

/* CIE x and y of red, green and blue. Every white is D65. */
static const double chromaticities[][3][2] = {
    [SPATE_PRIMARIES_BT709] = {{0.640, 0.330}, {0.300, 0.600}, {0.150, 0.060}},
    [SPATE_PRIMARIES_BT2020] = {{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}},
    [SPATE_PRIMARIES_P3] = {{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}},
    [SPATE_PRIMARIES_SMPTE170M] = {{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}},
    [SPATE_PRIMARIES_BT470BG] = {{0.640, 0.330}, {0.290, 0.600}, {0.150, 0.060}},
};
static const double d65[2] = {0.3127, 0.3290};

/* How much of one primary is in a colour, apart from a factor: the area of the triangle that the
 * colour makes with the other two. */
static double share_of(spate_primaries primaries, int channel, const double color[2])
{
    const double *a = chromaticities[primaries][(channel + 1) % 3];
    const double *b = chromaticities[primaries][(channel + 2) % 3];
    return (a[0] - color[0]) * (b[1] - color[1]) - (b[0] - color[0]) * (a[1] - color[1]);
}

/* Scaled so that white stays white. */
static float gamut_entry(spate_primaries from, int in, spate_primaries to, int out)
{
    const double *primary = chromaticities[from][in];
    return (float)(share_of(from, in, d65) / share_of(from, in, primary) *
                   share_of(to, out, primary) / share_of(to, out, d65));
}

static float ceiling_of(spate_transfer transfer)
{
    return transfer == SPATE_TRANSFER_PQ    ? SPATE_PQ_NITS / SPATE_WHITE_NITS
           : transfer == SPATE_TRANSFER_HLG ? SPATE_HLG_NITS / SPATE_WHITE_NITS
                                            : 1;
}

spate_recolor spate_recolor_between(const spate_image *src, const spate_image *dst, float peak,
                                    int background)
{
    const spate_primaries from = spate_image_primaries(src), to = spate_image_primaries(dst);
    const bool is_opaque = background >= 0 || !spate_format_describe(dst->format)->alpha;
    spate_recolor plan = {
        .changes_light = src->transfer != dst->transfer || from != to,
        .flattens = is_opaque && spate_format_describe(src->format)->alpha,
        .from = src->transfer,
        .to = dst->transfer,
        .background = {rgb_from_hex(spate_max(background, 0)), is_opaque},
    };
    for (int i = 0; plan.changes_light && i < 3; i++)
        plan.gamut[i] = rgb_of(gamut_entry(from, 0, to, i), gamut_entry(from, 1, to, i),
                               gamut_entry(from, 2, to, i));

    /* The curve leaves the knee with a slope of 1, and reaches the ceiling at the peak. */
    const float ceiling = ceiling_of(dst->transfer);
    const float brightest = spate_minf(peak / SPATE_WHITE_NITS, ceiling_of(src->transfer));
    plan.knee = ceiling / 2;
    if (brightest > ceiling)
        plan.softness = 1 / (ceiling - plan.knee) - 1 / (brightest - plan.knee);
    return plan;
}

bool spate_recolor_keeps_samples(const spate_recolor *plan, const spate_image *src,
                                 const spate_image *dst)
{
    return src->format == dst->format && !plan->changes_light && !plan->flattens &&
           spate_luma_scale(src).black == spate_luma_scale(dst).black &&
           (!spate_format_describe(src->format)->yuv ||
            spate_image_matrix(src) == spate_image_matrix(dst));
}

void spate_recolor_widen(spate_recolor *plan, const spate_image *src, spate_rgb matrix[3],
                         spate_rgb *offset, spate_color_view *dst)
{
    if (!spate_format_describe(src->format)->yuv || dst->is_rgb || plan->changes_light)
        return;
    const float factor = 4;
    const spate_rgb shift = rgb_scale(rgb_of(1, 1, 1), (1 - 1 / factor) / 2);
    *offset = rgb_add(shift, 1 / factor, *offset);
    plan->background.rgb = rgb_add(shift, 1 / factor, plan->background.rgb);
    for (int i = 0; i < 3; i++) {
        matrix[i] = rgb_scale(matrix[i], 1 / factor);
        dst->matrix[i] = rgb_scale(dst->matrix[i], factor);
    }
    dst->offset = spate_color_convert(dst, rgb_scale(shift, -1));
}

/* Where both halve their chroma alike, it is repeated and then taken once, so it loses nothing. */
static void keep_chroma(spate_color_view *src, spate_color_view *dst)
{
    if (src->halved_y && dst->halved_y)
        src->far = 0;
    if (src->halved_x && dst->halved_x && src->is_cosited == dst->is_cosited) {
        src->before = src->after = dst->before = 0;
        dst->after = 0.25f;
        dst->is_cosited = false;
    }
}

static bool only_repacks(const spate_recolor *plan, const spate_image *src, const spate_image *dst)
{
    spate_image other = *src;
    other.format = src->format == SPATE_FORMAT_NV12 ? SPATE_FORMAT_I420 : SPATE_FORMAT_NV12;
    return (src->format == SPATE_FORMAT_NV12 || src->format == SPATE_FORMAT_I420) &&
           src->chroma_site == dst->chroma_site && spate_recolor_keeps_samples(plan, &other, dst);
}

spate_status spate_recolor_image(spate_context *context, const spate_image *src,
                                 const spate_image *dst, const spate_recolor *plan,
                                 bool is_interlaced, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(recolor, "cuda");
    const spate_point_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));
    for (int field = 0; field <= is_interlaced; field++) {
        const spate_image from = is_interlaced ? spate_image_field(src, field) : *src;
        const spate_image to = is_interlaced ? spate_image_field(dst, field) : *dst;
        spate_color_io io = {{spate_color_reader(&from)}, spate_color_writer(&to)};
        spate_recolor own = *plan;
        own.only_repacks = only_repacks(plan, src, dst);
        spate_recolor_widen(&own, src, io.src[0].matrix, &io.src[0].offset, &io.dst);
        keep_chroma(&io.src[0], &io.dst);
        SPATE_TRY(kernels->run(context, &io, &own, error));
    }
    return SPATE_OK;
}
