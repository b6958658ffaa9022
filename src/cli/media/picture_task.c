#include "cli/media/picture_task.h"

#include "cli/media/same_grid.h"
#include "io/pictures/color/highlights.h"
#include "io/pictures/color/linear.h"
#include "io/pictures/depth.h"
#include "io/pictures/nodata.h"
#include "ops/kernel/options.h"

enum {
    DIM_BITS = 14,   /* the most that cameras store unscaled */
    BLACK_BITS = 12, /* with so few, no gradient reaches Canny's default threshold */
};

static void pass_on_warnings(task *job, const picture *file)
{
    for (guint i = 0; file->warnings && i < file->warnings->len; i++)
        task_warn(job, file->warnings->pdata[i]);
    if (file->warnings)
        g_ptr_array_set_size(file->warnings, 0);
}

void task_warn_of_still(task *job, const char *path, const picture *still)
{
    for (guint i = 0; still->warnings && i < still->warnings->len; i++) {
        g_autofree char *warning =
            g_strdup_printf("%s: %s", path, (char *)still->warnings->pdata[i]);
        task_warn(job, warning);
    }
}

static gboolean apply_input_bits(task *job, picture *source, int bits, GError **error)
{
    const int declared = picture_sample_bytes(source) == 1 ? 8
                         : source->may_be_unscaled         ? 0
                                                           : source->bits;
    if (declared && declared != bits) {
        g_autofree char *warning = g_strdup_printf(
            "--input-bits is not used, because the file says that it has %d", declared);
        task_warn(job, warning);
    }
    if (declared)
        return TRUE;
    const guint peak = picture_peak(source);
    if (peak >> bits)
        return FAIL(error, "it has a sample of %u, which is more than --input-bits %d can hold",
                    peak, bits);
    picture_scale_up(source, bits);
    return TRUE;
}

/* Checks for a 16-bit picture that uses only its low bits, which a filter with thresholds would see
 * as nearly black. */
static gboolean check_brightness(task *job, picture *source, GError **error)
{
    if (source->may_be_unscaled) {
        task_warn(job, "it is nearly black, so its significant bits were taken to be the low ones; "
                       "give --input-bits 16 if it is really so dark");
        picture_scale_up(source, source->bits);
    }
    if (picture_sample_bytes(source) == 1 || source->bits)
        return TRUE;
    const guint peak = picture_peak(source);
    if (peak == 0 || peak >> DIM_BITS)
        return TRUE;
    const guint bits = MAX(g_bit_storage(peak) + g_bit_storage(peak) % 2, 10);
    g_autofree char *advice = g_strdup_printf(
        "its brightest sample is %u of 65535, so it is nearly black. Give --input-bits %u if it "
        "has only that many bits, or --input-bits 16 if it is really so dark",
        peak, bits);
    if (bits <= BLACK_BITS && job->options->needs.dark == DARK_IS_REFUSED)
        return FAIL(error, "%s", advice);
    task_warn(job, advice);
    return TRUE;
}

gboolean task_keeps_highlights(const task *job)
{
    return job->output_type == FILE_EXR && !job->options->needs.finds_edges;
}

gboolean task_filters_light(const task *job, const picture *source)
{
    return source->linear && job->options->needs.filters_light && task_keeps_highlights(job);
}

/* Brings highlights into the range from black to white, in which filters work. */
static void fit_highlights(const task *job, picture *source, float peak)
{
    const picture_needs *needs = &job->options->needs;
    if (!task_keeps_highlights(job))
        highlights_tone_map(source, needs->peak ? needs->peak : peak);
    else if (needs->moves_pixels)
        highlights_compress(source);
    else if (source->linear)
        source->linear->is_mixed = needs->mixes_colors;
}

static gboolean check_kernel_has_data(const picture *source, GError **error)
{
    return !nodata_hides_any(source) ||
           FAIL(error, "its nodata would count as data; " SPATE_KERNEL_RASTER_ADVICE);
}

/* Refuses to lose what the result could hold. Edges and mattes are not a version of the picture, so
 * nothing is missing from them. */
static gboolean check_losses(const task *job, const picture *source, gboolean is_followed,
                             GError **error)
{
    const picture_needs *needs = &job->options->needs;
    const gboolean strips = job->options->pictures.strip_metadata;
    const gboolean mixes = needs->resamples || (needs->moves_pixels && needs->reads_neighbours);
    if (job->item->is_jpeg_by_default && !needs->finds_edges && !needs->makes_matte &&
        !picture_is_opaque(source))
        return FAIL(error, "it has alpha, which JPEG would lose; --format png or webp keeps it, "
                           "and --format jpg lays it over black");
    if (needs->runs_kernel && !needs->shows_nan && !check_kernel_has_data(source, error))
        return FALSE;
    if (mixes && !is_followed && nodata_exists(source))
        return FAIL(error, "its nodata would be blended into its data in a chain or a video; give "
                           "it or its folder to spate convert or spate warp");
    if (needs->could_follow_pixels && !is_followed && job->output_type == FILE_TIFF &&
        ((source->metadata.georeferencing && !strips) || source->nodata.has_value))
        return FAIL(error,
                    "its georeferencing and nodata would be lost in a chain or a video; give "
                    "it or its folder to spate convert or spate warp");
    if (strips || !source->unread || source->holds_unread != job->output_type ||
        needs->finds_edges || needs->makes_matte)
        return TRUE;
    return FAIL(error,
                "the result would lose its %s, which are not read; --strip-metadata lets them go",
                source->unread);
}

/* Refuses to lose what only an .exr result holds. */
static gboolean check_light(const task *job, const picture *source, GError **error)
{
    const char *refusal = job->options->needs.light_refusal;
    if (!task_keeps_highlights(job))
        return TRUE;
    if (refusal && highlights_exist(source))
        return FAIL(error, "it has light past white, which %s", refusal);
    if ((refusal || job->options->needs.moves_pixels) && linear_has_nan(source))
        return FAIL(error, "it has NaN, which %s",
                    refusal ? refusal : "the chain would lose; spate convert keeps it");
    return TRUE;
}

static gboolean prepare_source(task *job, picture *source, float peak, gboolean is_followed,
                               GError **error)
{
    const flags *options = job->options;
    if (!check_losses(job, source, is_followed, error) || !check_light(job, source, error))
        return FALSE;
    fit_highlights(job, source, peak);
    if (options->needs.moves_pixels && !is_followed)
        picture_forget_positions(source);
    /* It has no nodata, and with no mask left its data could not be kept from that value. */
    if (options->needs.moves_pixels && options->needs.runs_kernel)
        source->nodata.has_value = FALSE;
    if (source->image.width > options->needs.max_unhidden.width ||
        source->image.height > options->needs.max_unhidden.height)
        metadata_drop_views(&source->metadata);
    pass_on_warnings(job, source);

    if (options->pictures.input_bits) {
        if (!apply_input_bits(job, source, options->pictures.input_bits, error))
            return FALSE;
    } else if (options->needs.dark != DARK_IS_TAKEN && !check_brightness(job, source, error)) {
        return FALSE;
    }
    if ((options->needs.finds_edges || options->needs.reads_neighbours) &&
        !options->needs.shows_nan)
        nodata_fill(source);
    /* Truncate, so that a 12-bit picture gives the edges of its top 8 bits. Rounding would not. */
    if (options->needs.uses_8_bits && source->bits > 8 && source->bits < 16)
        picture_truncate(source);
    return TRUE;
}

/* Refuses what elements would get wrong in a GeoTIFF. */
static gboolean check_elements(const task *job, const picture *source, GError **error)
{
    const picture_needs *needs = &job->options->needs;
    if (needs->runs_kernel && !check_kernel_has_data(source, error))
        return FALSE;
    if (needs->keeps_nan && picture_is_raster(source))
        return FAIL(error,
                    "the result may have NaN, which would become data in a chain or in "
                    "numbered pictures; give it or its folder to spate %s",
                    needs->keeps_nan);
    for (size_t i = 0; i < G_N_ELEMENTS(needs->stills) && needs->stills[i]; i++)
        if (!check_element_still(source, job->item->input, needs->stills[i], error))
            return FALSE;
    return TRUE;
}

gboolean task_read_file(const task *job, picture *source, const char *path, GError **error)
{
    const flags *options = job->options;
    const gboolean keeps_attachments = job->output_type == FILE_JPEG &&
                                       options->needs.keeps_scene &&
                                       !options->pictures.strip_metadata;
    return picture_read_with(source, path, (picture_reading){keeps_attachments, job->gpu}, error);
}

static gboolean read_source(task *job, picture *source, gboolean is_for_elements, GError **error)
{
    if (!task_read_file(job, source, job->item->input, error) ||
        (is_for_elements && !check_elements(job, source, error)))
        return FALSE;
    if (source->gpu)
        json_object_set_boolean_member(job->figures, "decoded_on_gpu", TRUE);
    linear_light *kept = task_filters_light(job, source) ? g_steal_pointer(&source->linear) : NULL;
    const gboolean done = prepare_source(job, source, highlights_peak(source),
                                         job->options->needs.follows_pixels, error);
    if (kept)
        source->linear = kept;
    return done;
}

gboolean task_read_picture(task *job, picture *source, GError **error)
{
    return read_source(job, source, FALSE, error);
}

gboolean task_read_for_chain(task *job, picture *source, GError **error)
{
    return read_source(job, source, TRUE, error);
}

gboolean task_prepare_frame(task *job, picture *source, float peak, gboolean keeps_mask,
                            GError **error)
{
    const picture_needs *needs = &job->options->needs;
    const gboolean fills = needs->finds_edges || needs->reads_neighbours;
    if ((needs->counts_levels || (fills && !keeps_mask)) && nodata_exists(source))
        return FAIL(error,
                    "its nodata would count as data in numbered pictures; give their folder as IN");
    /* Convert to sRGB if colours are mixed, because elements ignore a frame's profile. */
    const gboolean keeps_light = source->linear && task_keeps_highlights(job);
    return check_elements(job, source, error) && prepare_source(job, source, peak, FALSE, error) &&
           (!needs->mixes_colors || keeps_light || picture_to_srgb(source, error));
}

gboolean task_write_picture(task *job, const picture *result, GError **error)
{
    const flags *options = job->options;
    if (result->lost_georeferencing && !options->pictures.strip_metadata) {
        if (job->output_type == FILE_TIFF)
            return FAIL(error, "the result would lose its %s; --strip-metadata allows that",
                        result->lost_georeferencing);
        task_warn(job, "its georeferencing is left out");
    }
    picture view = *result;
    view.is_coverage = options->needs.makes_matte;
    /* Edges and mattes are measurements, to which the source's colours do not apply. */
    if (view.is_coverage || options->needs.finds_edges) {
        view.profile = NULL;
        view.linear = NULL;
        view.was_lossy = FALSE;
        view.metadata.attachments = (attachments){0};
    }
    task_set_size(job, result->image.width, result->image.height);
    if (!picture_write(&view, job->partial_path, job->output_type, &options->pictures, error))
        return FALSE;
    pass_on_warnings(job, result);
    if (result->gpu && picture_gpu_has_encoded(result->gpu))
        json_object_set_boolean_member(job->figures, "encoded_on_gpu", TRUE);
    return TRUE;
}
