/* HEIC and AVIF, through libheif, which also crops and turns them. */
#include <libheif/heif.h>

#include "io/pictures/color/color.h"
#include "io/pictures/formats/heif_holes.h"
#include "io/pictures/module.h"

typedef struct heif_context heif_context;
typedef struct heif_image heif_image;
typedef struct heif_image_handle heif_image_handle;
typedef struct heif_color_profile_nclx heif_color_profile_nclx;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(heif_context, heif_context_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(heif_image, heif_image_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(heif_image_handle, heif_image_handle_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(heif_color_profile_nclx, heif_nclx_color_profile_free)

static gboolean succeeds(struct heif_error result, GError **error)
{
    if (result.code == heif_error_Ok)
        return TRUE;
    g_autofree char *message = g_strchomp(g_strdup(result.message));
    return FAIL(error, "cannot decode the HEIF or AVIF: %s%s", message,
                result.subcode == heif_suberror_Unsupported_codec ||
                        result.code == heif_error_Plugin_loading_error
                    ? "; install libheif's plugin for it"
                    : "");
}

/* Prefers libaom, the only AV1 decoder that checks that each tile ends where its data does. If it
 * is missing, libheif takes another. */
static struct heif_error decode_image(const heif_image_handle *handle, heif_image **image,
                                      enum heif_colorspace space, enum heif_chroma chroma)
{
    struct heif_decoding_options *options = heif_decoding_options_alloc();
    options->decoder_id = "aom";
    const struct heif_error result = heif_decode_image(handle, image, space, chroma, options);
    heif_decoding_options_free(options);
    return result;
}

/* If there is no such plane, the channel is filled with white. */
static void copy_plane(const picture *self, size_t channel, const heif_image *image,
                       enum heif_channel from, gboolean limited)
{
    int stride = 0;
    const guint8 *plane = heif_image_get_plane_readonly(image, from, &stride);
    const int bits = plane ? heif_image_get_bits_per_pixel_range(image, from) : 8;
    const guint black = limited ? (16u << bits) >> 8 : 0;
    const guint span = limited ? (219u << bits) >> 8 : (1u << bits) - 1;
    const int bytes = picture_sample_bytes(self);
    const size_t channels = (size_t)picture_channels(self), width = (size_t)self->image.width;
    const guint white = picture_white(self);
    for (int y = 0; y < self->image.height; y++) {
        guint8 *row = picture_row(self, (guint32)y);
        for (size_t x = 0; x < width; x++) {
            const guint stored =
                plane ? sample_get(plane + (ptrdiff_t)y * stride, x, bits > 8 ? 2 : 1) : span;
            sample_set(row, x * channels + channel, bytes,
                       sample_rescale(MAX(stored, black) - black, span, white));
        }
    }
}

/* From planes of RGB, or of grey. */
static gboolean copy_image(picture *self, const heif_image *image, GError **error)
{
    const gboolean grey = heif_image_get_colorspace(image) == heif_colorspace_monochrome;
    const enum heif_channel planes[] = {grey ? heif_channel_Y : heif_channel_R,
                                        grey ? heif_channel_Y : heif_channel_G,
                                        grey ? heif_channel_Y : heif_channel_B, heif_channel_Alpha};
    const int width = heif_image_get_width(image, planes[0]);
    const int height = heif_image_get_height(image, planes[0]);
    const int bits = heif_image_get_bits_per_pixel_range(image, planes[0]);
    const pixel_layout layout = {grey ? 1 : 3, heif_image_has_channel(image, heif_channel_Alpha),
                                 bits > 8 ? 2 : 1};
    for (int i = 1; i < (layout.alpha ? 4 : 3); i++)
        if (heif_image_get_width(image, planes[i]) != width ||
            heif_image_get_height(image, planes[i]) != height)
            return FAIL(error, "its alpha is not the size of its picture");
    picture_clear(self);
    if (!picture_init_for(self, layout, (guint32)width, (guint32)height, error))
        return FALSE;

    g_autoptr(heif_color_profile_nclx) codes = NULL;
    heif_image_get_nclx_color_profile(image, &codes);
    for (size_t i = 0; i < (size_t)picture_channels(self); i++)
        copy_plane(self, i, image, planes[i], grey && i < 3 && codes && !codes->full_range_flag);
    self->bits = bits > 8 ? bits : 0;
    self->was_lossy = TRUE;
    return TRUE;
}

/* Expands the limited-range alpha of early AVIFs, which only alpha's own bitstream declares. Warns
 * of any other auxiliary picture: a depth map, a gain map or a matte. */
static void read_auxiliaries(const picture *self, const heif_image_handle *handle,
                             const heif_image *image, gboolean is_avif)
{
    const int all = heif_image_handle_get_number_of_auxiliary_images(handle, 0);
    const int others = heif_image_handle_get_number_of_auxiliary_images(
        handle, LIBHEIF_AUX_IMAGE_FILTER_OMIT_ALPHA);
    if (others || heif_image_handle_has_depth_image(handle))
        picture_warn(self, "its depth map, HDR gain map or mattes are left out");

    heif_item_id id = 0;
    g_autoptr(heif_image_handle) part = NULL;
    g_autoptr(heif_image) alpha = NULL;
    g_autoptr(heif_color_profile_nclx) codes = NULL;
    if (is_avif && !self->was_opaque && all == 1 && !others &&
        heif_image_handle_get_list_of_auxiliary_image_IDs(handle, 0, &id, 1) &&
        !heif_image_handle_get_auxiliary_image_handle(handle, id, &part).code &&
        !decode_image(part, &alpha, heif_colorspace_undefined, heif_chroma_undefined).code &&
        !heif_image_get_nclx_color_profile(alpha, &codes).code && !codes->full_range_flag)
        copy_plane(self, 3, image, heif_channel_Alpha, TRUE);
}

static gboolean read_pixels(picture *self, const heif_image_handle *handle, heif_image **image,
                            GError **error)
{
    if (!succeeds(decode_image(handle, image, heif_colorspace_RGB, heif_chroma_444), error) ||
        !copy_image(self, *image, error))
        return FALSE;
    if (!picture_is_grey(self))
        return TRUE;
    /* Decode grey again in its own format, because converting to RGB loses its range and colours.
     * libheif 1.15 cannot tell beforehand that a picture is monochrome. */
    g_autoptr(heif_image) native = NULL;
    if (decode_image(handle, &native, heif_colorspace_undefined, heif_chroma_undefined).code ||
        heif_image_get_colorspace(native) != heif_colorspace_monochrome)
        return TRUE;
    heif_image_release(*image);
    *image = g_steal_pointer(&native);
    return copy_image(self, *image, error);
}

static void read_metadata(metadata *self, const heif_image_handle *handle)
{
    heif_item_id blocks[16];
    const int count = heif_image_handle_get_list_of_metadata_block_IDs(handle, NULL, blocks,
                                                                       G_N_ELEMENTS(blocks));
    for (int i = 0; i < count; i++) {
        const size_t size = heif_image_handle_get_metadata_size(handle, blocks[i]);
        g_autofree guint8 *bytes = size > 4 ? g_try_malloc(size) : NULL;
        if (!bytes || heif_image_handle_get_metadata(handle, blocks[i], bytes).code)
            continue;
        const char *type = heif_image_handle_get_metadata_type(handle, blocks[i]);
        const char *content = heif_image_handle_get_metadata_content_type(handle, blocks[i]);
        /* The EXIF block starts with the offset of its TIFF header. */
        const size_t start = 4 + (size_t)GUINT32_FROM_BE(*(const guint32 *)bytes);
        if (!self->exif && g_strcmp0(type, "Exif") == 0 && start < size)
            self->exif = exif_parse(bytes + start, size - start);
        if (!self->xmp && g_strcmp0(content, "application/rdf+xml") == 0)
            self->xmp = xmp_new(bytes, size);
        if (!self->iptc && g_strcmp0(type, "iptc") == 0)
            self->iptc = g_bytes_new(bytes, size);
    }
    /* libheif has turned the picture already; EXIF's orientation only repeats that. */
    if (self->exif)
        metadata_set_upright(self, (guint16)ifd_get_integer(self->exif->main, EXIF_ORIENTATION));
}

static gboolean read_color(picture *self, picture_input *input, const heif_image_handle *handle,
                           const heif_image *image, GError **error)
{
    /* If there is no nclx box, take the code points from the bitstream. */
    g_autoptr(heif_color_profile_nclx) codes = NULL;
    if (heif_image_handle_get_nclx_color_profile(handle, &codes).code)
        heif_image_get_nclx_color_profile(image, &codes);
    const int transfer = codes ? (int)codes->transfer_characteristics : 0;
    const size_t size = heif_image_handle_get_raw_color_profile_size(handle);
    if (size > 0 && transfer != TRANSFER_PQ && transfer != TRANSFER_HLG) {
        guint8 *profile = g_malloc0(size);
        self->profile = g_bytes_new_take(profile, size);
        if (!succeeds(heif_image_handle_get_raw_color_profile(handle, profile), error))
            return FALSE;
    }
    return self->profile || !codes ||
           color_set_code_points(self, input, codes->color_primaries, transfer, error);
}

static gboolean decode(picture *self, picture_input *input, heif_context *context, gboolean is_avif,
                       GError **error)
{
    g_autoptr(heif_image_handle) handle = NULL;
    g_autoptr(heif_image) image = NULL;
    if (!succeeds(heif_context_get_primary_image_handle(context, &handle), error) ||
        !check_picture_size((guint32)heif_image_handle_get_ispe_width(handle),
                            (guint32)heif_image_handle_get_ispe_height(handle), error) ||
        !read_pixels(self, handle, &image, error))
        return FALSE;
    read_auxiliaries(self, handle, image, is_avif);
    if (!self->was_opaque && heif_image_handle_is_premultiplied_alpha(handle))
        picture_unpremultiply(self);
    if (heif_context_get_number_of_top_level_images(context) > 1)
        picture_warn(self, "it has several pictures, and only the primary one was read");
    input->orientation = 1;
    read_metadata(&self->metadata, handle);
    return read_color(self, input, handle, image, error);
}

static gpointer load_plugins(gpointer unused)
{
    heif_init(NULL);
    return NULL;
}

static gboolean read_heif(picture *self, picture_input *input, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, load_plugins, NULL);
    g_autoptr(GBytes) file = read_whole_file(input->file, error);
    if (!file)
        return FALSE;
    gsize size = 0;
    const guint8 *bytes = g_bytes_get_data(file, &size);
    g_autoptr(heif_context) context = heif_context_alloc();
    if (!succeeds(heif_context_read_from_memory_without_copy(context, bytes, size, NULL), error) ||
        (heif_has_hole(bytes, size) &&
         !FAIL(error, "the HEIC is damaged: part of its picture is overwritten with zeros")) ||
        !decode(self, input, context, heif_has_compatible_brand(bytes, (int)size, "avif") == 1,
                error))
        return FALSE;
    if (!file_is_animated(input->file) &&
        (heif_has_compatible_brand(bytes, (int)size, "avis") == 1 ||
         heif_has_compatible_brand(bytes, (int)size, "msf1") == 1))
        picture_warn(self, "it is a still picture, and the sequence beside it is left out");
    return TRUE;
}

const picture_module spate_picture_module = {SPATE_VERSION, read_heif};
