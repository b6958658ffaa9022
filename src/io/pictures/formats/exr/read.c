/* OpenEXR has two C interfaces. The RGBA one decodes every compression and luminance with chroma,
 * but only to half floats. The core one reads headers, and the pixels of full floats. */
#include <ImfCRgbaFile.h>

#include "io/pictures/color/color.h"
#include "io/pictures/color/linear.h"
#include "io/pictures/formats/exr/exr.h"

typedef struct exr_reader {
    exr_file file;
    exr_attr_box2i_t data, display;
    guint32 width;                  /* of the data window */
    guint32 band_rows, block_width; /* of a chunk */
    gboolean tiled;
    pixel_layout layout;
    ImfInputFile *halves; /* or NULL, for the core interface */
    ImfRgba *half_row;
    exr_decode_pipeline_t decoder;
    float *band; /* RGBA rows of the data window */
    gint64 band_top;
} exr_reader;

/* Where a channel goes in an RGBA pixel, or -1. */
static int channel_index(const char *name, int colors)
{
    const char *order = colors == 1 ? "Y..A" : "RGBA";
    const char *found = g_ascii_isupper(name[0]) && !name[1] ? strchr(order, name[0]) : NULL;
    return found ? (int)(found - order) : -1;
}

/* Chooses the layout and whether to read half floats, and lists the channels that are not read. */
static gboolean scan_channels(exr_reader *self, gboolean *half, GString *others)
{
    const exr_attr_chlist_t *list = NULL;
    if (!exr_ok(&self->file, exr_get_channels(self->file.context, 0, &list)))
        return FALSE;
    gboolean rgb = FALSE, luma = FALSE, chroma = FALSE;
    *half = TRUE;
    for (int i = 0; i < list->num_channels; i++) {
        const exr_attr_chlist_entry_t *channel = &list->entries[i];
        const char *name = channel->name.str;
        const gboolean is_chroma = g_str_equal(name, "RY") || g_str_equal(name, "BY");
        if (channel_index(name, 3) < 0 && channel_index(name, 1) < 0 && !is_chroma) {
            g_string_append_printf(others, "%s%s", others->len ? ", " : "", name);
            continue;
        }
        self->layout.alpha |= *name == 'A';
        rgb |= !is_chroma && strchr("RGB", *name);
        luma |= *name == 'Y';
        chroma |= is_chroma;
        *half &= channel->pixel_type != EXR_PIXEL_FLOAT;
        if (!is_chroma && (channel->pixel_type == EXR_PIXEL_UINT || channel->x_sampling != 1 ||
                           channel->y_sampling != 1))
            return FAIL(&self->file.failure, "its channel %s is subsampled or holds integers",
                        name);
    }
    *half |= chroma;
    self->layout.colors = rgb || chroma ? 3 : 1;
    return rgb || luma ||
           FAIL(&self->file.failure, "it has no channel called R, G, B or Y, only %.200s",
                others->len ? others->str : "A");
}

static gboolean fail_halves(exr_reader *self)
{
    /* Do not use the library's message: it is in a buffer that all threads share. */
    return FAIL(&self->file.failure, "the OpenEXR file is damaged or cut short");
}

static gboolean read_halves(exr_reader *self, int y)
{
    /* The library adds each pixel's coordinates to this address. */
    ImfRgba *origin = (ImfRgba *)((intptr_t)self->half_row - // NOLINT(performance-no-int-to-ptr)
                                  self->data.min.x * (intptr_t)sizeof(ImfRgba));
    if (!ImfInputSetFrameBuffer(self->halves, origin, 1, 0) ||
        !ImfInputReadPixels(self->halves, y, y))
        return fail_halves(self);
    ImfHalfToFloatArray(4 * (int)self->width, (const ImfHalf *)self->half_row, self->band);
    return TRUE;
}

static gboolean read_chunk(exr_reader *self, int top, guint32 left)
{
    exr_file *file = &self->file;
    exr_decode_pipeline_t *decoder = &self->decoder;
    exr_chunk_info_t chunk;
    const int column = (int)(left / self->block_width);
    const int row = (top - self->data.min.y) / (int)self->band_rows;
    if (!exr_ok(file, self->tiled
                          ? exr_read_tile_chunk_info(file->context, 0, column, row, 0, 0, &chunk)
                          : exr_read_scanline_chunk_info(file->context, 0, top, &chunk)) ||
        !exr_ok(file, (decoder->channels ? exr_decoding_update : exr_decoding_initialize)(
                          file->context, 0, &chunk, decoder)))
        return FALSE;
    for (int i = 0; i < decoder->channel_count; i++) {
        exr_coding_channel_info_t *channel = &decoder->channels[i];
        const int index = channel_index(channel->channel_name, self->layout.colors);
        channel->decode_to_ptr =
            index < 0 ? NULL : (guint8 *)(self->band + 4 * (size_t)left + index);
        channel->user_data_type = EXR_PIXEL_FLOAT;
        channel->user_bytes_per_element = sizeof(float);
        channel->user_pixel_stride = 4 * sizeof(float);
        channel->user_line_stride = channel->user_pixel_stride * (int32_t)self->width;
    }
    return exr_ok(file, exr_decoding_choose_default_routines(file->context, 0, decoder)) &&
           exr_ok(file, exr_decoding_run(file->context, 0, decoder));
}

/* A row of the data window, or NULL. */
static const float *data_row(exr_reader *self, int y)
{
    const int offset = (y - self->data.min.y) % (int)self->band_rows;
    if (self->band_top != y - offset) {
        self->band_top = y - offset;
        if (self->halves && !read_halves(self, y))
            return NULL;
        for (guint32 left = 0; !self->halves && left < self->width; left += self->block_width)
            if (!read_chunk(self, y - offset, left))
                return NULL;
    }
    return self->band + 4 * (size_t)offset * self->width;
}

static gboolean start_decoding(exr_reader *self, const char *path, gboolean half)
{
    exr_file *file = &self->file;
    exr_compression_t compression = EXR_COMPRESSION_NONE;
    exr_get_compression(file->context, 0, &compression);
    self->block_width = self->width;
    int32_t rows = 1, columns = (int32_t)self->width;
    if (!exr_ok(file, self->tiled ? exr_get_tile_sizes(file->context, 0, 0, 0, &columns, &rows)
                                  : exr_get_scanlines_per_chunk(file->context, 0, &rows)) ||
        !check_picture_size((guint32)columns, (guint32)rows, &file->failure))
        return FALSE;
    self->block_width = (guint32)columns;
    self->band_rows = (guint32)rows;
    /* OpenEXR 3.1's core lacks DWA and misreads floats in B44. Both are meant for half floats. */
    if (half || compression >= EXR_COMPRESSION_B44) {
        self->band_rows = 1;
        self->half_row = g_new0(ImfRgba, self->width);
        self->halves = ImfOpenInputFile(path);
        if (!self->halves)
            return fail_halves(self);
    }
    self->band = g_try_malloc0_n((size_t)self->width * self->band_rows, 4 * sizeof(float));
    return self->band || FAIL(&file->failure, "out of memory");
}

/* The picture is the display window, which is empty where the data window does not reach. */
static gboolean read_rows(picture *image, exr_reader *self)
{
    const exr_attr_box2i_t *data = &self->data, *display = &self->display;
    g_autofree float *light = g_new(float, 4 * (size_t)image->image.width);
    for (int y = 0; y < image->image.height; y++) {
        const int file_y = display->min.y + y;
        const float *row = NULL;
        if (file_y >= data->min.y && file_y <= data->max.y && !(row = data_row(self, file_y)))
            return FALSE;
        for (int x = 0; x < image->image.width; x++) {
            const gint64 column = (gint64)display->min.x + x - data->min.x;
            const float *from =
                row && column >= 0 && column < self->width ? row + 4 * column : NULL;
            float *to = light + 4 * (size_t)x;
            for (int i = 0; i < 3; i++)
                to[i] = from ? from[i % self->layout.colors] : 0;
            to[3] = !self->layout.alpha ? 1 : from ? from[3] : 0;
        }
        linear_set_row(image, (guint32)y, light);
    }
    return TRUE;
}

static gboolean is_transparent(const picture *image)
{
    for (int y = 0; y < image->image.height; y++)
        for (size_t x = 0; x < (size_t)image->image.width; x++)
            if (sample_get(picture_row(image, (guint32)y), 4 * x + 3, 2))
                return FALSE;
    return TRUE;
}

/* Ignores alpha that is 0 everywhere. Some programs write that, and it would hide the picture. */
static gboolean ignore_empty_alpha(picture *image, exr_reader *self)
{
    if (!self->layout.alpha || image->linear->clipped->len == 0 || !is_transparent(image))
        return TRUE;
    picture_warn(image, "its alpha is 0 everywhere, and was not read");
    g_array_set_size(image->linear->clipped, 0);
    self->layout.alpha = FALSE;
    image->was_opaque = TRUE;
    return read_rows(image, self);
}

static guint32 extent(int32_t min, int32_t max)
{
    return (guint32)CLAMP((gint64)max - min + 1, 0, G_MAXUINT32);
}

static void note_unread(picture *image, const exr_reader *self, const GString *others)
{
    const exr_attr_box2i_t *data = &self->data, *display = &self->display;
    image->holds_unread = FILE_EXR;
    if (others->len) {
        picture_warn(image, "its other channels were not read: %.200s", others->str);
        image->unread = "channels other than colour and alpha";
    }
    if (data->min.x < display->min.x || data->min.y < display->min.y ||
        data->max.x > display->max.x || data->max.y > display->max.y) {
        picture_warn(image, "its pixels outside the display window were not read");
        image->unread = image->unread ? image->unread : "pixels outside the display window";
    }
}

static gboolean decode(picture *image, exr_reader *self, const char *path)
{
    exr_file *file = &self->file;
    exr_storage_t storage = EXR_STORAGE_SCANLINE;
    gboolean half = FALSE;
    g_autoptr(GString) others = g_string_new(NULL);
    int parts = 1;
    exr_get_count(file->context, &parts);
    if (parts > 1)
        return FAIL(
            &file->failure,
            "it has %d parts, and a result holds only one; exrmultipart -separate puts each "
            "in a file of its own",
            parts);
    if (!exr_ok(file, exr_get_storage(file->context, 0, &storage)) ||
        !exr_ok(file, exr_get_data_window(file->context, 0, &self->data)) ||
        !exr_ok(file, exr_get_display_window(file->context, 0, &self->display)))
        return FALSE;
    if (storage != EXR_STORAGE_SCANLINE && storage != EXR_STORAGE_TILED)
        return FAIL(&file->failure, "it is a deep OpenEXR file, which must be flattened first");
    self->tiled = storage == EXR_STORAGE_TILED;
    self->width = extent(self->data.min.x, self->data.max.x);
    if (!check_picture_size(self->width, extent(self->data.min.y, self->data.max.y),
                            &file->failure) ||
        !scan_channels(self, &half, others) ||
        !picture_init_for(image, self->layout, extent(self->display.min.x, self->display.max.x),
                          extent(self->display.min.y, self->display.max.y), &file->failure) ||
        !start_decoding(self, path, half))
        return FALSE;

    chromaticities primaries = srgb_primaries;
    exr_attr_chromaticities_t declared;
    if (exr_attr_get_chromaticities(file->context, 0, "chromaticities", &declared) ==
        EXR_ERR_SUCCESS)
        memcpy(&primaries, &declared, sizeof(primaries));
    image->bits = 16;
    image->linear = linear_light_new(&primaries);
    image->linear->half = half;
    exr_read_attributes(&image->metadata, file->context);
    if (!color_set_space(image, &primaries, 0, &file->failure) || !read_rows(image, self) ||
        !ignore_empty_alpha(image, self))
        return FALSE;
    note_unread(image, self, others);
    return TRUE;
}

gboolean read_exr(picture *self, picture_input *input, GError **error)
{
    exr_reader reader = {.layout.sample_bytes = 2, .band_top = G_MININT64};
    if (exr_open(&reader.file, input->file, FALSE))
        decode(self, &reader, input->path);
    if (reader.halves)
        ImfCloseInputFile(reader.halves);
    if (reader.decoder.channels)
        exr_decoding_destroy(reader.file.context, &reader.decoder);
    g_free(reader.half_row);
    g_free(reader.band);
    return exr_close(&reader.file, error);
}
