/* JPEG 2000, through OpenJPEG. */
#include <openjpeg.h>

#include "io/pictures/color/color.h"
#include "io/pictures/color/linear.h"
#include "io/pictures/formats/jp2_boxes.h"
#include "io/pictures/module.h"

enum {
    BYTES_PER_THREAD = 1 << 18,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(opj_codec_t, opj_destroy_codec)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(opj_stream_t, opj_stream_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(opj_image_t, opj_image_destroy)

/* Decoding */

typedef struct decoder {
    byte_span file;
    size_t position;
    char reason[160]; /* OpenJPEG's first error */
} decoder;

static OPJ_SIZE_T read_bytes(void *to, OPJ_SIZE_T wanted, void *data)
{
    decoder *self = data;
    const size_t count = MIN(wanted, self->file.size - self->position);
    memcpy(to, self->file.data + self->position, count);
    self->position += count;
    return count ? count : (OPJ_SIZE_T)-1;
}

static OPJ_BOOL seek_to(OPJ_OFF_T position, void *data)
{
    decoder *self = data;
    self->position = MIN((size_t)position, self->file.size);
    return self->position == (size_t)position;
}

static OPJ_OFF_T skip_bytes(OPJ_OFF_T count, void *data)
{
    return seek_to((OPJ_OFF_T)((decoder *)data)->position + count, data) ? count : -1;
}

static void keep_reason(const char *message, void *data)
{
    decoder *self = data;
    if (!*self->reason)
        g_strlcpy(self->reason, message, sizeof(self->reason));
}

static gboolean fail_to_decode(decoder *self, GError **error)
{
    return FAIL(error, "the JPEG 2000 is damaged, or of a kind that is not supported%s%s",
                *self->reason ? ": " : "", g_strchomp(self->reason));
}

static gboolean check_components(const opj_image_t *image, GError **error)
{
    if (image->numcomps > 4)
        return FAIL(error, "it has %u components, and a picture has at most 4", image->numcomps);
    for (guint i = 0; i < image->numcomps; i++)
        if (image->comps[i].prec > 16 || !image->comps[i].w || !image->comps[i].h)
            return FAIL(error, "it has a component of %ux%u and %u bits, which is not supported",
                        image->comps[i].w, image->comps[i].h, image->comps[i].prec);
    return check_picture_size(image->x1 - image->x0, image->y1 - image->y0, error);
}

static opj_image_t *decode(byte_span file, GError **error)
{
    decoder self = {file};
    g_autoptr(opj_stream_t) stream = opj_stream_default_create(OPJ_TRUE);
    g_autoptr(opj_codec_t) codec =
        opj_create_decompress(is_jp2(file.data) ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K);
    if (!stream || !codec) {
        set_failure(error, "out of memory");
        return NULL;
    }
    opj_stream_set_user_data(stream, &self, NULL);
    opj_stream_set_user_data_length(stream, file.size);
    opj_stream_set_read_function(stream, read_bytes);
    opj_stream_set_seek_function(stream, seek_to);
    opj_stream_set_skip_function(stream, skip_bytes);
    opj_set_error_handler(codec, keep_reason, &self);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    const int threads = (int)MIN(file.size / BYTES_PER_THREAD, g_get_num_processors());
    opj_setup_decoder(codec, &parameters);
    opj_codec_set_threads(codec, threads > 1 ? threads : 0);

    g_autoptr(opj_image_t) image = NULL;
    const gboolean has_header = opj_read_header(stream, codec, &image);
    /* A palette changes the components, so they are checked again. */
    const gboolean is_read =
        (has_header || fail_to_decode(&self, error)) && check_components(image, error) &&
        ((opj_decode(codec, stream, image) && opj_end_decompress(codec, stream)) ||
         fail_to_decode(&self, error)) &&
        check_components(image, error);
    return is_read ? g_steal_pointer(&image) : NULL;
}

/* Components to pixels */

typedef struct conversion {
    const opj_image_t *image;
    int colors; /* the components before any alpha */
    gboolean is_yuv, is_xyz, is_limited, is_cosited;
    float red_share, blue_share; /* in luma */
} conversion;

/* Where a pixel lies among a component's samples, along one axis. */
typedef struct between {
    size_t first, second;
    float share; /* of the second */
} between;

static between place_among(double position, guint count)
{
    const double inside = CLAMP(position, 0, count - 1);
    const size_t first = (size_t)inside;
    return (between){first, MIN(first + 1, count - 1), (float)(inside - (double)first)};
}

static float mix(float first, float second, float share)
{
    return first + share * (second - first);
}

/* Sets every fourth float to a component's levels, which are interpolated if it is subsampled. */
static void read_row(float *levels, const conversion *how, int component, guint32 y)
{
    const opj_image_t *image = how->image;
    const opj_image_comp_t *own = &image->comps[component];
    const float offset = own->sgnd ? (float)(1 << (own->prec - 1)) : 0;
    const between rows = place_among((image->y0 + y + 0.5) / own->dy - 0.5 - own->y0, own->h);
    const OPJ_INT32 *upper = own->data + rows.first * own->w;
    const OPJ_INT32 *lower = own->data + rows.second * own->w;
    const double site = how->is_cosited ? 0 : 0.5;
    for (size_t x = 0; x < image->x1 - image->x0; x++) {
        if (own->dx == 1 && own->dy == 1) {
            levels[4 * x] = (float)upper[x] + offset;
            continue;
        }
        const between at =
            place_among(((double)(image->x0 + x) + site) / own->dx - site - own->x0, own->w);
        levels[4 * x] = offset + mix(mix((float)upper[at.first], (float)upper[at.second], at.share),
                                     mix((float)lower[at.first], (float)lower[at.second], at.share),
                                     rows.share);
    }
}

/* To 0 to 1, or for chroma -0.5 to 0.5. */
static void normalize_row(float *levels, const conversion *how, int component, size_t width)
{
    const float count = (float)(1 << how->image->comps[component].prec);
    const gboolean is_chroma = how->is_yuv && component % 3;
    const gboolean is_limited = how->is_limited && component < how->colors;
    const float zero = is_chroma ? count / 2 : is_limited ? count / 16 : 0;
    const float span = is_limited ? count / 256 * (is_chroma ? 224 : 219) : count - 1;
    for (size_t x = 0; x < width; x++)
        levels[4 * x] = (levels[4 * x] - zero) / span;
}

static void yuv_to_rgb(float *pixel, const conversion *how)
{
    const float y = pixel[0], kr = how->red_share, kb = how->blue_share;
    const float red = y + 2 * (1 - kr) * pixel[2], blue = y + 2 * (1 - kb) * pixel[1];
    pixel[0] = red;
    pixel[1] = (y - kr * red - kb * blue) / (1 - kr - kb);
    pixel[2] = blue;
}

/* SMPTE ST 428-1, with 48 cd/m² for sRGB's white. */
static void xyz_to_rgb(float *pixel)
{
    static const float to_srgb[3][3] = {{3.2409699f, -1.5373832f, -0.4986108f},
                                        {-0.9692436f, 1.8759675f, 0.0415551f},
                                        {0.0556301f, -0.2039770f, 1.0569715f}};
    float light[3];
    for (int i = 0; i < 3; i++)
        light[i] = powf(fmaxf(pixel[i], 0), 2.6f) * (52.37f / 48);
    for (int i = 0; i < 3; i++)
        pixel[i] = (float)linear_to_sample(to_srgb[i][0] * light[0] + to_srgb[i][1] * light[1] +
                                           to_srgb[i][2] * light[2]) /
                   G_MAXUINT16;
}

static void convert_row(const picture *self, const conversion *how, guint32 y, float *pixels)
{
    const size_t width = (size_t)self->image.width, channels = (size_t)picture_channels(self);
    const int count = (int)how->image->numcomps, bytes = picture_sample_bytes(self);
    for (int c = 0; c < count; c++) {
        float *levels = pixels + (c < how->colors ? c : 3);
        read_row(levels, how, c, y);
        normalize_row(levels, how, c, width);
    }
    const double white = picture_white(self);
    guint8 *row = picture_row(self, y);
    for (size_t x = 0; x < width; x++) {
        float *pixel = pixels + 4 * x;
        if (how->colors == 1)
            pixel[1] = pixel[2] = pixel[0];
        if (count % 2)
            pixel[3] = 1;
        if (how->is_yuv)
            yuv_to_rgb(pixel, how);
        if (how->is_xyz)
            xyz_to_rgb(pixel);
        for (size_t i = 0; i < channels; i++)
            sample_set(row, x * channels + i, bytes, (guint)(white * CLAMP(pixel[i], 0, 1) + 0.5));
    }
}

/* For components that need no arithmetic but a change of depth, which this keeps exact. */
static void copy_row(const picture *self, const conversion *how, guint32 y)
{
    const size_t width = (size_t)self->image.width, channels = (size_t)picture_channels(self);
    const int bytes = picture_sample_bytes(self), last = (int)how->image->numcomps - 1;
    const guint white = picture_white(self);
    guint8 *row = picture_row(self, y);
    for (size_t i = 0; i < channels; i++) {
        const opj_image_comp_t *own = &how->image->comps[i == 3 ? last : (int)i % how->colors];
        const OPJ_INT32 *samples = own->data + y * width;
        const int offset = own->sgnd ? 1 << (own->prec - 1) : 0;
        const gboolean is_opaque = i == 3 && self->was_opaque;
        for (size_t x = 0; x < width; x++)
            sample_set(row, x * channels + i, bytes,
                       is_opaque ? white
                                 : sample_rescale((guint)(samples[x] + offset),
                                                  (1u << own->prec) - 1, white));
    }
}

static gboolean is_subsampled(const opj_image_t *image)
{
    for (guint i = 0; i < image->numcomps; i++)
        if (image->comps[i].dx > 1 || image->comps[i].dy > 1)
            return TRUE;
    return FALSE;
}

/* A bare codestream with subsampled chroma is taken for sYCC, as other readers take it. */
static conversion choose_conversion(const opj_image_t *image, const codestream_facts *facts)
{
    const int *codes = facts->colors, matrix = codes[2];
    const gboolean has_colors = image->numcomps >= 3;
    const gboolean is_unnamed = image->color_space <= OPJ_CLRSPC_UNSPECIFIED && !codes[0] &&
                                has_colors && image->comps[1].dx > image->comps[0].dx;
    return (conversion){
        .image = image,
        .colors = has_colors ? 3 : 1,
        .is_yuv = has_colors && (matrix || is_unnamed || image->color_space == OPJ_CLRSPC_SYCC),
        .is_xyz = has_colors && facts->capabilities >= OPJ_PROFILE_CINEMA_2K &&
                  facts->capabilities <= OPJ_PROFILE_CINEMA_S4K,
        .is_limited = codes[0] && !codes[3],
        .is_cosited = codes[0] && !codes[4],
        .red_share = matrix == 1   ? 0.2126f
                     : matrix == 9 ? 0.2627f
                                   : 0.299f,
        .blue_share = matrix == 1   ? 0.0722f
                      : matrix == 9 ? 0.0593f
                                    : 0.114f,
    };
}

static gboolean make_pixels(picture *self, const conversion *how, GError **error)
{
    const opj_image_t *image = how->image;
    guint bits = 0;
    for (guint i = 0; i < image->numcomps; i++) {
        if (!image->comps[i].data)
            return FAIL(error, "the JPEG 2000 is damaged: a component has no samples");
        bits = MAX(bits, image->comps[i].prec);
    }
    const guint32 width = image->x1 - image->x0, height = image->y1 - image->y0;
    const pixel_layout layout = {how->colors, image->numcomps % 2 == 0, bits > 8 ? 2 : 1};
    if (!picture_init_for(self, layout, width, height, error))
        return FALSE;
    const gboolean is_plain =
        !how->is_yuv && !how->is_xyz && !how->is_limited && !is_subsampled(image);
    g_autofree float *pixels = g_new0(float, 4 * (size_t)width);
    for (guint32 y = 0; y < height; y++)
        if (is_plain)
            copy_row(self, how, y);
        else
            convert_row(self, how, y, pixels);
    self->bits = bits <= 8 || (is_plain && bits == 16) ? 0 : is_plain ? (int)bits : 16;
    self->was_xyz = how->is_xyz;
    if (image->comps[image->numcomps - 1].alpha == 2)
        picture_unpremultiply(self);
    return TRUE;
}

static gboolean read_color(picture *self, picture_input *input, const opj_image_t *image,
                           const codestream_facts *facts, GError **error)
{
    if (self->was_xyz)
        return TRUE;
    if (image->icc_profile_len)
        self->profile = g_bytes_new(image->icc_profile_buf, image->icc_profile_len);
    if (image->numcomps == 4 &&
        (image->color_space == OPJ_CLRSPC_CMYK || profile_colors(self->profile) == 4))
        return color_convert_inks(self, error);
    return self->profile || !facts->colors[0] ||
           color_set_code_points(self, input, facts->colors[0], facts->colors[1], error);
}

static gboolean read_jpeg2000(picture *self, picture_input *input, GError **error)
{
    g_autoptr(GBytes) whole = read_whole_file(input->file, error);
    if (!whole)
        return FALSE;
    const byte_span file = {g_bytes_get_data(whole, NULL), g_bytes_get_size(whole)};
    byte_span codestream = file;
    codestream_facts facts;
    g_auto(picture) described = {0};
    if ((is_jp2(file.data) && !jp2_read_boxes(&described, file, &codestream, error)) ||
        !codestream_inspect(&facts, codestream, error))
        return FALSE;
    g_autoptr(opj_image_t) image = decode(file, error);
    if (!image)
        return FALSE;
    /* OpenJPEG gives CIELab's parameters as a profile with no length. */
    if (image->color_space == OPJ_CLRSPC_EYCC ||
        (image->icc_profile_buf && !image->icc_profile_len))
        return FAIL(error, "its colours are %s, which is not supported",
                    image->color_space == OPJ_CLRSPC_EYCC ? "e-sYCC" : "CIELab");
    const conversion how = choose_conversion(image, &facts);
    if (!make_pixels(self, &how, error))
        return FALSE;
    self->metadata = described.metadata;
    described.metadata = (metadata){0};
    self->unread = described.unread;
    self->holds_unread = described.holds_unread;
    return read_color(self, input, image, &facts, error);
}

const picture_module spate_picture_module = {SPATE_VERSION, read_jpeg2000};
