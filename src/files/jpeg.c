#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>

#include "files/codecs.h"

#include <jpeglib.h>

#include <jerror.h>

enum {
    QUALITY = 95,
    /* Real files have about ten. Each costs a pass over the picture, however few its bytes. */
    MAX_SCANS = 100,
};

typedef struct jpeg_state {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    GError **error;
} jpeg_state;

static void on_error(j_common_ptr codec)
{
    jpeg_state *state = (jpeg_state *)codec->err;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    if (codec->is_decompressor)
        set_failure(state->error, "cannot decode the JPEG: %s", message);
    else
        set_failure(state->error, "%s",
                    codec->err->msg_code == JERR_FILE_WRITE ? g_strerror(errno) : message);
    longjmp(state->escape, 1);
}

/* libjpeg only warns of lost pixels, and paints them grey. Its other warnings are harmless. */
static void on_message(j_common_ptr codec, int level)
{
    switch (codec->err->msg_code) {
    case JWRN_JPEG_EOF:
        /* A single scan that lacks only its end marker is whole; if not, HIT_MARKER follows. */
        if (((j_decompress_ptr)codec)->output_scan_number == 0 ||
            ((j_decompress_ptr)codec)->arith_code)
            on_error(codec);
        break;
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_ARITH_BAD_CODE:
    case JWRN_MUST_RESYNC:
        on_error(codec);
        break;
    default:
        break;
    }
}

static void on_progress(j_common_ptr codec)
{
    if (((j_decompress_ptr)codec)->input_scan_number <= MAX_SCANS)
        return;
    jpeg_state *state = (jpeg_state *)codec->err;
    set_failure(state->error, "the JPEG is past the limit of %d scans", MAX_SCANS);
    longjmp(state->escape, 1);
}

static struct jpeg_error_mgr *handle_errors(jpeg_state *state)
{
    jpeg_std_error(&state->manager);
    state->manager.error_exit = on_error;
    state->manager.emit_message = on_message;
    return &state->manager;
}

static void read_metadata(picture *self, j_decompress_ptr codec, int *orientation)
{
    static const char prefix[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next) {
        if (marker->marker == JPEG_APP0 + 1 && marker->data_length > sizeof(prefix) &&
            memcmp(marker->data, prefix, sizeof(prefix)) == 0) {
            *orientation = exif_orientation(marker->data + sizeof(prefix),
                                            marker->data_length - sizeof(prefix));
            break;
        }
    }
    JOCTET *profile = NULL;
    unsigned size = 0;
    if (codec->num_components == 3 && jpeg_read_icc_profile(codec, &profile, &size))
        self->profile = g_bytes_new_with_free_func(profile, size, free, profile);
}

/* Adobe's CMYK, the only kind in use, stores 255 for no ink. */
static void cmyk_to_rgb(guint8 *rgb, const guint8 *cmyk, size_t width)
{
    for (size_t x = 0; x < width; x++)
        for (size_t i = 0; i < 3; i++)
            rgb[3 * x + i] = (guint8)((cmyk[4 * x + i] * cmyk[4 * x + 3] + 127) / 255);
}

static gboolean decode(picture *self, j_decompress_ptr codec, FILE *file, int *orientation)
{
    jpeg_state *state = (jpeg_state *)codec->err;
    struct jpeg_progress_mgr progress = {.progress_monitor = on_progress};
    if (setjmp(state->escape))
        return FALSE;
    jpeg_create_decompress(codec);
    codec->progress = &progress;
    jpeg_stdio_src(codec, file);
    jpeg_save_markers(codec, JPEG_APP0 + 1, G_MAXUINT16);
    jpeg_save_markers(codec, JPEG_APP0 + 2, G_MAXUINT16);
    jpeg_read_header(codec, TRUE);
    if (codec->out_color_space == JCS_UNKNOWN)
        return FAIL(state->error, "a JPEG of %d channels is not supported", codec->num_components);
    if (!picture_init(self, codec->num_components == 1 ? SPATE_FORMAT_GRAY8 : SPATE_FORMAT_RGB,
                      codec->image_width, codec->image_height, state->error))
        return FALSE;
    read_metadata(self, codec, orientation);

    jpeg_start_decompress(codec);
    JSAMPARRAY inks =
        codec->out_color_space == JCS_CMYK
            ? codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 4 * codec->output_width, 1)
            : NULL;
    while (codec->output_scanline < codec->output_height) {
        JSAMPROW row = picture_row(self, codec->output_scanline);
        jpeg_read_scanlines(codec, inks ? inks : &row, 1);
        if (inks)
            cmyk_to_rgb(row, *inks, codec->output_width);
    }
    return TRUE;
}

gboolean read_jpeg(picture *self, FILE *file, int *orientation, GError **error)
{
    jpeg_state state = {.error = error};
    struct jpeg_decompress_struct codec = {.err = handle_errors(&state)};
    const gboolean read = decode(self, &codec, file, orientation);
    jpeg_destroy_decompress(&codec);
    return read;
}

/* JPEG has 8 bits and no alpha, so what is transparent goes black. */
static void flatten_row(guint8 *flat, const picture *self, guint32 y)
{
    const guint8 *row = picture_row(self, y);
    const int bytes = picture_sample_bytes(self);
    const size_t channels = (size_t)picture_channels(self), colours = MIN(channels, 3);
    const float white = bytes == 1 ? G_MAXUINT8 : G_MAXUINT16;
    for (size_t x = 0; x < (size_t)self->image.width; x++) {
        const float alpha = channels == 4 ? (float)sample_get(row, 4 * x + 3, bytes) / white : 1;
        for (size_t i = 0; i < colours; i++)
            flat[x * colours + i] = (guint8)lrintf((float)sample_get(row, x * channels + i, bytes) *
                                                   alpha * (G_MAXUINT8 / white));
    }
}

static gboolean encode(const picture *self, j_compress_ptr codec, FILE *file, int quality)
{
    if (setjmp(((jpeg_state *)codec->err)->escape))
        return FALSE;
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, file);
    codec->image_width = (JDIMENSION)self->image.width;
    codec->image_height = (JDIMENSION)self->image.height;
    codec->input_components = MIN(picture_channels(self), 3);
    codec->in_color_space = codec->input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, quality, TRUE);
    jpeg_start_compress(codec, TRUE);
    if (self->profile)
        jpeg_write_icc_profile(codec, g_bytes_get_data(self->profile, NULL),
                               (unsigned)g_bytes_get_size(self->profile));

    const gboolean as_is = picture_pixel_bytes(self) == (size_t)codec->input_components;
    JSAMPARRAY flat =
        codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 3 * codec->image_width, 1);
    while (codec->next_scanline < codec->image_height) {
        JSAMPROW row = picture_row(self, codec->next_scanline);
        if (!as_is)
            flatten_row(*flat, self, codec->next_scanline);
        jpeg_write_scanlines(codec, as_is ? &row : flat, 1);
    }
    jpeg_finish_compress(codec);
    return TRUE;
}

gboolean write_jpeg(const picture *self, FILE *file, int quality, GError **error)
{
    jpeg_state state = {.error = error};
    struct jpeg_compress_struct codec = {.err = handle_errors(&state)};
    const gboolean written = encode(self, &codec, file, quality ? quality : QUALITY);
    jpeg_destroy_compress(&codec);
    return written;
}
