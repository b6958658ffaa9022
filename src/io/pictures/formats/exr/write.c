#include "io/pictures/color/color.h"
#include "io/pictures/color/highlights.h"
#include "io/pictures/color/icc.h"
#include "io/pictures/color/linear.h"
#include "io/pictures/formats/exr/exr.h"

typedef struct exr_writer {
    exr_file file;
    const picture *source;
    pixel_layout layout;
    float *curve;            /* the light of each level, before any transform */
    cmsHTRANSFORM transform; /* to sRGB's primaries, which need not hold the colours; or NULL */
    guint next_clipped;
    exr_encode_pipeline_t encoder;
    exr_result_t (*compress)(exr_encode_pipeline_t *encoder); /* the library's own */
} exr_writer;

static gboolean write_header(exr_writer *self)
{
    exr_file *file = &self->file;
    const picture *source = self->source;
    const linear_light *linear = source->linear;
    /* Half floats are precise enough for 8-bit samples, but not for 16-bit ones. */
    const gboolean half = picture_sample_bytes(source) == 1 || (linear && linear->half);
    if (!exr_ok(file, exr_add_part(file->context, NULL, EXR_STORAGE_SCANLINE, &(int){0})) ||
        !exr_ok(file,
                exr_initialize_required_attr_simple(file->context, 0, source->image.width,
                                                    source->image.height, EXR_COMPRESSION_ZIP)))
        return FALSE;
    const char *names = self->layout.colors == 1 ? "AY" : "ABGR";
    for (const char *name = names + !self->layout.alpha; *name; name++)
        if (!exr_ok(file, exr_add_channel(file->context, 0, (char[]){*name, 0},
                                          half ? EXR_PIXEL_HALF : EXR_PIXEL_FLOAT,
                                          EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1)))
            return FALSE;
    if (linear && !primaries_are_srgb(&linear->primaries)) {
        exr_attr_chromaticities_t primaries;
        memcpy(&primaries, &linear->primaries, sizeof(primaries));
        if (!exr_ok(file,
                    exr_attr_set_chromaticities(file->context, 0, "chromaticities", &primaries)))
            return FALSE;
    }
    return exr_write_attributes(file, &source->metadata) &&
           exr_ok(file, exr_write_header(file->context));
}

static gboolean prepare_colors(exr_writer *self)
{
    const picture *source = self->source;
    const gboolean transforms = source->profile && !source->linear;
    const guint white = picture_white(source);
    self->curve = g_new(float, white + 1);
    for (guint level = 0; level <= white; level++) {
        const float signal = (float)level / (float)white;
        self->curve[level] =
            transforms || source->is_coverage
                ? signal
                : highlights_expand(source->linear, transfer_to_light(TRANSFER_SRGB, signal));
    }
    return !transforms || (self->transform = icc_transform(source->profile, TYPE_RGBA_FLT,
                                                           TYPE_RGBA_FLT, 1, &self->file.failure));
}

static void convert_row(exr_writer *self, guint32 y, float *light)
{
    const picture *source = self->source;
    const guint8 *row = picture_row(source, y);
    const int bytes = picture_sample_bytes(source);
    const size_t width = (size_t)source->image.width, channels = (size_t)picture_channels(source);
    for (size_t x = 0; x < width; x++)
        for (size_t i = 0; i < 3; i++)
            light[4 * x + i] = self->curve[sample_get(row, x * channels + i % channels, bytes)];
    if (self->transform)
        cmsDoTransform(self->transform, light, light, (cmsUInt32Number)width);
    for (size_t x = 0; channels == 4 && x < width; x++) {
        light[4 * x + 3] = (float)sample_get(row, 4 * x + 3, bytes) / (float)picture_white(source);
        for (size_t i = 0; i < 3; i++)
            light[4 * x + i] *= light[4 * x + 3];
    }
    if (source->linear)
        linear_unclip_row(source, y, light, &self->next_clipped);
}

/* Readers take a chunk of its unpacked size as raw, but OpenEXR 3.1 leaves one deflated if it
 * happens to come to exactly that size. */
static exr_result_t compress_or_store(exr_encode_pipeline_t *encoder)
{
    const exr_writer *self = encoder->encoding_user_data;
    const exr_result_t result = self->compress(encoder);
    if (result == EXR_ERR_SUCCESS && encoder->compressed_bytes == encoder->packed_bytes)
        memmove(encoder->compressed_buffer, encoder->packed_buffer, encoder->packed_bytes);
    return result;
}

static gboolean write_chunk(exr_writer *self, int top, float *band)
{
    exr_file *file = &self->file;
    exr_encode_pipeline_t *encoder = &self->encoder;
    exr_chunk_info_t chunk;
    if (!exr_ok(file, exr_write_scanline_chunk_info(file->context, 0, top, &chunk)) ||
        !exr_ok(file, (encoder->channels ? exr_encoding_update : exr_encoding_initialize)(
                          file->context, 0, &chunk, encoder)))
        return FALSE;
    const size_t row_floats = 4 * (size_t)self->source->image.width;
    for (int y = 0; y < chunk.height; y++)
        convert_row(self, (guint32)(top + y), band + (size_t)y * row_floats);
    for (int i = 0; i < encoder->channel_count; i++) {
        static const char order[] = "RGBAY";
        exr_coding_channel_info_t *channel = &encoder->channels[i];
        channel->encode_from_ptr =
            (const guint8 *)(band + (strchr(order, *channel->channel_name) - order) % 4);
        channel->user_data_type = EXR_PIXEL_FLOAT;
        channel->user_bytes_per_element = sizeof(float);
        channel->user_pixel_stride = 4 * sizeof(float);
        channel->user_line_stride = (int32_t)(row_floats * sizeof(float));
    }
    if (!exr_ok(file, exr_encoding_choose_default_routines(file->context, 0, encoder)))
        return FALSE;
    if (encoder->compress_fn != compress_or_store)
        self->compress = encoder->compress_fn;
    encoder->compress_fn = compress_or_store;
    encoder->encoding_user_data = self;
    return exr_ok(file, exr_encoding_run(file->context, 0, encoder));
}

static gboolean write_pixels(exr_writer *self)
{
    int32_t rows = 0;
    if (!exr_ok(&self->file, exr_get_scanlines_per_chunk(self->file.context, 0, &rows)))
        return FALSE;
    g_autofree float *band = g_new0(float, 4 * (size_t)self->source->image.width * (size_t)rows);
    for (int top = 0; top < self->source->image.height; top += rows)
        if (!write_chunk(self, top, band))
            return FALSE;
    return TRUE;
}

gboolean write_exr(const picture *self, const picture_output *output, GError **error)
{
    exr_writer writer = {.source = self, .layout = output->layout};
    if (exr_open(&writer.file, output->file, TRUE) && prepare_colors(&writer) &&
        write_header(&writer))
        write_pixels(&writer);
    if (writer.encoder.channels)
        exr_encoding_destroy(writer.file.context, &writer.encoder);
    if (writer.transform)
        cmsDeleteTransform(writer.transform);
    g_free(writer.curve);
    return exr_close(&writer.file, error);
}
