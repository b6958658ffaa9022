/* HEIC and AVIF, through libheif, which also crops them. */
#include <libheif/heif.h>
#include <stdlib.h>

#include "io/pictures/color/color.h"
#include "io/pictures/formats/heif_boxes.h"
#include "io/pictures/formats/jpeg_attachments.h"
#include "io/pictures/module.h"

enum {
    MAX_ATTACHED = 64,
};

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

/* Expands the limited-range alpha of early AVIFs, which only alpha's own bitstream declares. */
static void expand_alpha(const picture *self, const heif_image_handle *handle,
                         const heif_image *image)
{
    const int all = heif_image_handle_get_number_of_auxiliary_images(handle, 0);
    const int others = heif_image_handle_get_number_of_auxiliary_images(
        handle, LIBHEIF_AUX_IMAGE_FILTER_OMIT_ALPHA);
    heif_item_id id = 0;
    g_autoptr(heif_image_handle) part = NULL;
    g_autoptr(heif_image) alpha = NULL;
    g_autoptr(heif_color_profile_nclx) codes = NULL;
    if (!self->was_opaque && all == 1 && !others &&
        heif_image_handle_get_list_of_auxiliary_image_IDs(handle, 0, &id, 1) &&
        !heif_image_handle_get_auxiliary_image_handle(handle, id, &part).code &&
        !decode_image(part, &alpha, heif_colorspace_undefined, heif_chroma_undefined).code &&
        !heif_image_get_nclx_color_profile(alpha, &codes).code && !codes->full_range_flag)
        copy_plane(self, 3, image, heif_channel_Alpha, TRUE);
}

static gboolean read_pixels(picture *self, const heif_image_handle *handle, heif_image **image,
                            GError **error)
{
    if (!check_picture_size((guint32)heif_image_handle_get_ispe_width(handle),
                            (guint32)heif_image_handle_get_ispe_height(handle), error) ||
        !succeeds(decode_image(handle, image, heif_colorspace_RGB, heif_chroma_444), error) ||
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
    /* The picture is upright already; EXIF's orientation only repeats that. */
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

typedef struct heif_file {
    heif_context *context;
    GHashTable *turns;
    int orientation; /* of the primary picture */
    gboolean is_avif, keeps_attachments;
} heif_file;

/* Returns it as a JPEG, or NULL. `type` is a map's, or NULL for a picture. */
static GBytes *to_jpeg(const heif_image_handle *handle, const char *type, int orientation,
                       GError **error)
{
    g_auto(picture) part = {0};
    g_autoptr(heif_image) image = NULL;
    picture_input input = {0};
    if (!read_pixels(&part, handle, &image, error) || !turn_upright(&part, orientation, error) ||
        (!type && !read_color(&part, &input, handle, image, error)))
        return NULL;
    read_metadata(&part.metadata, handle);
    if (type && !g_str_equal(type, ISO_GAIN_MAP_PREFIX))
        xmp_set_auxiliary_type(&part.metadata.xmp, type);
    return jpeg_encode(&part, 0, error);
}

static void attach(picture *self, const heif_file *file, const heif_image_handle *handle,
                   const char *type, int orientation)
{
    g_autoptr(GError) failure = NULL;
    GBytes *bytes = file->keeps_attachments ? to_jpeg(handle, type, orientation, &failure) : NULL;
    const attachment_kind kind = !type                     ? ATTACHED_PICTURE
                                 : strstr(type, "gainmap") ? ATTACHED_GAIN_MAP
                                                           : ATTACHED_MAP;
    if (failure)
        picture_warn(self, "a map or picture beside it is left out: %s", failure->message);
    else
        attachments_add(&self->metadata.attachments, kind, bytes);
}

static gboolean attach_maps(picture *self, const heif_file *file, const heif_image_handle *handle,
                            GError **error)
{
    heif_item_id ids[MAX_ATTACHED];
    const int count = heif_image_handle_get_list_of_auxiliary_image_IDs(
        handle, LIBHEIF_AUX_IMAGE_FILTER_OMIT_ALPHA, ids, G_N_ELEMENTS(ids));
    for (int i = 0; i < count; i++) {
        g_autoptr(heif_image_handle) map = NULL;
        const char *given = NULL;
        if (heif_image_handle_get_auxiliary_image_handle(handle, ids[i], &map).code ||
            heif_image_handle_get_auxiliary_type(map, &given).code)
            continue;
        g_autofree char *type = g_utf8_make_valid(given, -1);
        free((char *)given);
        /* libheif takes alpha of another size for a map. */
        if (g_str_has_suffix(type, ":alpha") || g_str_has_suffix(type, ":auxid:1"))
            return FAIL(error, "its alpha is not the size of its picture");
        attach(self, file, map, type, file->orientation);
    }
    return TRUE;
}

static void attach_pictures(picture *self, const heif_file *file)
{
    heif_item_id ids[MAX_ATTACHED];
    const int count =
        heif_context_get_list_of_top_level_image_IDs(file->context, ids, G_N_ELEMENTS(ids));
    if (heif_context_get_number_of_top_level_images(file->context) > count)
        picture_warn(self, "its pictures past the first %d are left out", count);
    for (int i = 0; i < count; i++) {
        g_autoptr(heif_image_handle) other = NULL;
        if (!heif_context_get_image_handle(file->context, ids[i], &other).code &&
            !heif_image_handle_is_primary_image(other))
            attach(self, file, other, NULL, heif_orientation_of(file->turns, ids[i]));
    }
}

/* A motion photo's clip is in an mpvd box. The XMP counts from the file's end, past that box's
 * header. Samsung's may count only to its own index, which is in a sefd box with its tags. */
static void attach_clip(metadata *self, const guint8 *bytes, size_t size)
{
    for (size_t at = 0; size - at >= 16;) {
        guint32 words[4];
        memcpy(words, bytes + at, sizeof(words));
        const gboolean is_long = GUINT32_FROM_BE(words[0]) == 1;
        if (memcmp(bytes + at + 4, "mpvd", 4) == 0) {
            attachments_add(&self->attachments, ATTACHED_CLIP, g_bytes_new(bytes + at, size - at));
            if (self->xmp) {
                xmp_set_primary_to_jpeg(&self->xmp);
                xmp_set_clip_length(&self->xmp, size - at - (is_long ? 16 : 8));
            }
            return;
        }
        if (memcmp(bytes + at + 4, "sefd", 4) == 0) {
            attachments_add(&self->attachments, ATTACHED_TRAILER,
                            g_bytes_new(bytes + at, size - at));
            return;
        }
        const size_t length = GUINT32_FROM_BE(words[is_long ? 3 : 0]);
        if (length < 8 || length > size - at)
            return;
        at += length;
    }
}

static gboolean has_gain_map(const attachments *found)
{
    for (guint i = 0; found->parts && i < found->parts->len; i++)
        if (g_array_index(found->parts, attachment, i).kind == ATTACHED_GAIN_MAP)
            return TRUE;
    return FALSE;
}

static GBytes *primary_to_jpeg(const guint8 *bytes, size_t size, int orientation, GError **error)
{
    g_autoptr(heif_context) context = heif_context_alloc();
    g_autoptr(heif_image_handle) handle = NULL;
    return succeeds(heif_context_read_from_memory_without_copy(context, bytes, size, NULL),
                    error) &&
                   succeeds(heif_context_get_primary_image_handle(context, &handle), error)
               ? to_jpeg(handle, ISO_GAIN_MAP_PREFIX, orientation, error)
               : NULL;
}

/* Changes the bytes. An iPhone may store one map both in this way and as an auxiliary picture. */
static void attach_iso_gain_map(picture *self, const picture_input *input, guint8 *bytes,
                                size_t size, int orientation)
{
    attachments *found = &self->metadata.attachments;
    g_autoptr(GBytes) parameters = has_gain_map(found) ? NULL : heif_select_gain_map(bytes, size);
    /* An HDR picture's map leads down to SDR, and is not needed once it is tone-mapped. */
    if (!parameters || input->hdr_transfer)
        return;
    if (!input->how.keeps_attachments) {
        attachments_add(found, ATTACHED_GAIN_MAP, NULL);
        return;
    }
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) map = primary_to_jpeg(bytes, size, orientation, &failure);
    if (!map || !jpeg_attach_gain_map(found, map, parameters, &failure))
        picture_warn(self, "its gain map is left out: %s", failure->message);
}

static gboolean decode(picture *self, picture_input *input, heif_file *file, GError **error)
{
    g_autoptr(heif_image_handle) handle = NULL;
    g_autoptr(heif_image) image = NULL;
    heif_item_id primary = 0;
    if (!succeeds(heif_context_get_primary_image_ID(file->context, &primary), error) ||
        !succeeds(heif_context_get_primary_image_handle(file->context, &handle), error) ||
        !read_pixels(self, handle, &image, error))
        return FALSE;
    if (file->is_avif)
        expand_alpha(self, handle, image);
    if (!self->was_opaque && heif_image_handle_is_premultiplied_alpha(handle))
        picture_unpremultiply(self);
    file->orientation = heif_orientation_of(file->turns, primary);
    if (!turn_upright(self, file->orientation, error) || !attach_maps(self, file, handle, error))
        return FALSE;
    attach_pictures(self, file);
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
    GBytes *whole = read_whole_file(input->file, error);
    if (!whole)
        return FALSE;
    gsize size = 0;
    g_autofree guint8 *bytes = g_bytes_unref_to_data(whole, &size);
    g_autoptr(GHashTable) turns = heif_take_turns(bytes, size);
    g_autoptr(heif_context) context = heif_context_alloc();
    heif_file file = {context, turns,
                      .is_avif = heif_has_compatible_brand(bytes, (int)size, "avif") == 1,
                      .keeps_attachments = input->how.keeps_attachments};
    if (!succeeds(heif_context_read_from_memory_without_copy(context, bytes, size, NULL), error) ||
        (heif_has_hole(bytes, size) &&
         !FAIL(error, "the HEIC is damaged: part of its picture is overwritten with zeros")) ||
        !decode(self, input, &file, error))
        return FALSE;
    attach_clip(&self->metadata, bytes, size);
    attach_iso_gain_map(self, input, bytes, size, file.orientation);
    if (!file_is_animated(input->file) &&
        (heif_has_compatible_brand(bytes, (int)size, "avis") == 1 ||
         heif_has_compatible_brand(bytes, (int)size, "msf1") == 1))
        picture_warn(self, "it is a still picture, and the sequence beside it is left out");
    return TRUE;
}

const picture_module spate_picture_module = {SPATE_VERSION, read_heif};
