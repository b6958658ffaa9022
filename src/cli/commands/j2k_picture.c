#include "cli/commands/j2k_picture.h"

#include "cli/media/frame_files.h"
#include "io/pictures/color/color.h"
#include "io/pictures/formats/jp2_boxes.h"

enum {
    BT2020 = 9, /* in H.273 */
};

void j2k_picture_clear(j2k_picture *self)
{
    g_clear_pointer(&self->boxes, g_bytes_unref);
    picture_clear(&self->converted);
}

/* The bits that a 16-bit picture declares, if its samples come back exactly from so few. */
static int exact_depth(const picture *source)
{
    if (picture_sample_bytes(source) == 1 || source->bits < 8)
        return 0;
    const guint top = (1u << source->bits) - 1;
    const size_t count = (size_t)source->image.width * (size_t)picture_channels(source);
    for (guint32 y = 0; y < (guint32)source->image.height; y++)
        for (size_t i = 0; i < count; i++) {
            const guint sample = sample_get(picture_row(source, y), i, 2);
            if (sample_rescale(sample_rescale(sample, G_MAXUINT16, top), top, G_MAXUINT16) !=
                sample)
                return 0;
        }
    return source->bits;
}

/* Many files carry a profile that only restates sRGB. */
static gboolean drop_srgb_profile(picture *source, GError **error)
{
    static const int probes[] = {0x101010, 0x404040, 0x808080, 0xffffff,
                                 0xe04030, 0x50d040, 0x4050e0};
    for (size_t i = 0; source->profile && i < G_N_ELEMENTS(probes); i++) {
        int color = probes[i];
        if (!color_in_profile(&color, source->profile, error))
            return FALSE;
        for (int shift = 0; shift < 24; shift += 8)
            if (ABS((color >> shift & 0xff) - (probes[i] >> shift & 0xff)) > 1)
                return TRUE;
    }
    g_clear_pointer(&source->profile, g_bytes_unref);
    return TRUE;
}

static gboolean convert_to(j2k_picture *self, const picture *source, GBytes *profile, int bytes,
                           GError **error)
{
    const picture *converted = picture_in_profile(source, profile, bytes, &self->converted, error);
    if (converted)
        self->image = converted->image;
    return converted != NULL;
}

/* Goes through BT.2020's primaries, which hold all of cinema's colours. */
static gboolean describe_for_cinema(j2k_picture *self, const picture *source, GError **error)
{
    spate_j2k_params *params = &self->params;
    /* Reading a cinema frame has converted it. */
    if (source->was_xyz)
        params->xyz = FALSE, params->gamma = SPATE_AUTO;
    if (!source->profile || params->xyz)
        return TRUE;
    if (params->gamma != SPATE_AUTO)
        return FAIL(error, "--gamma contradicts its colour profile, which has its own curve");
    g_auto(picture) wide = {0};
    if (profile_colors(source->profile) == 1)
        return convert_to(self, source, NULL, 2, error);
    if (!color_set_code_points(&wide, NULL, BT2020, TRANSFER_SRGB, error) ||
        !convert_to(self, source, wide.profile, 2, error))
        return FALSE;
    self->image.primaries = SPATE_PRIMARIES_BT2020;
    return TRUE;
}

static gboolean describe_colors(j2k_picture *self, task *job, const picture *source, GError **error)
{
    spate_j2k_params *params = &self->params;
    if (!source->profile)
        return TRUE;
    if (params->container == SPATE_J2K_JP2) {
        params->icc = g_bytes_get_data(source->profile, &params->icc_size);
        return TRUE;
    }
    if (params->profile == SPATE_J2K_LOSSLESS)
        return FAIL(error, "a codestream cannot hold its colour profile; write a .jp2, or use "
                           "--profile lossy, which converts it to sRGB");
    task_warn(job, "its colour profile cannot be kept, so its colours are converted to sRGB");
    return convert_to(self, source, NULL, picture_sample_bytes(source), error);
}

/* Boxes count towards --bytes. A cinema frame has none, since its own limit leaves no room. */
static gboolean keep_metadata(j2k_picture *self, task *job, const picture *source, GError **error)
{
    spate_j2k_params *params = &self->params;
    picture rest = *source;
    if (params->container == SPATE_J2K_JP2 && !spate_j2k_is_cinema(params->profile) &&
        !job->options->pictures.strip_metadata) {
        self->boxes = jp2_write_boxes(&source->metadata);
        rest.metadata.exif = NULL, rest.metadata.xmp = NULL, rest.metadata.iptc = NULL;
        params->bytes -= (double)g_bytes_get_size(self->boxes);
        if (params->bytes < 1)
            return FAIL(error,
                        "its metadata takes %zu bytes, more than --bytes; --strip-metadata "
                        "leaves it out",
                        g_bytes_get_size(self->boxes));
    }
    warn_of_lost_metadata(job, &rest, FALSE);
    const GArray *texts = source->metadata.texts;
    if (texts && texts->len && !job->options->pictures.strip_metadata)
        task_warn(job, "its comments and other text are left out");
    if (source->nodata.has_value)
        task_warn(job, "JPEG 2000 cannot hold its nodata");
    if (source->unread && !job->options->pictures.strip_metadata) {
        g_autofree char *warning = g_strdup_printf("its %s are left out", source->unread);
        task_warn(job, warning);
    }
    return TRUE;
}

gboolean j2k_picture_prepare(j2k_picture *self, task *job, picture *source, file_type type,
                             GError **error)
{
    spate_j2k_params *params = &self->params;
    const gboolean is_cinema = spate_j2k_is_cinema(params->profile);
    const gboolean is_opaque = picture_is_opaque(source);
    const double aspect = picture_pixel_aspect(source, type);
    spate_error reason;
    self->image = source->image;
    const spate_view frame = {SPATE_PICTURE, .image = source->image, .pixel_aspect = aspect};
    if (!SUCCEEDS(spate_j2k_check_frame(&frame, params, &reason), error) ||
        !drop_srgb_profile(source, error) || !keep_metadata(self, job, source, error))
        return FALSE;
    if (is_cinema && !is_opaque && !params->no_alpha)
        task_warn(job, J2K_FLATTENED);
    if (aspect != 1 && !is_cinema && !self->boxes)
        task_warn(job, J2K_SQUARED);
    params->no_alpha |= is_opaque && (source->was_opaque || picture_channels(source) < 4);
    if (is_cinema)
        return describe_for_cinema(self, source, error);
    params->is_gray = picture_stays_grey(source);
    if (!params->depth)
        params->depth = exact_depth(source);
    return describe_colors(self, job, source, error);
}
