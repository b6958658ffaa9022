#include <errno.h>
#include <setjmp.h>
#include <unistd.h>

#include "io/pictures/color/color.h"
#include "io/pictures/formats/jpeg_markers.h"

#include <jerror.h>

enum {
    QUALITY = 95,
    /* Real files have about ten. Each scan costs a pass over the picture, however small it is. */
    MAX_SCANS = 100,
    /* A scan is damaged if it has this many zeros in a row, and this many bytes left over. */
    HOLE_BYTES = 16,
};

typedef struct jpeg_state {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    GError **error;
    FILE *file;
    off_t unsearched; /* where has_hole() resumes; 0 while the header is read */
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

static off_t position_of(j_decompress_ptr codec)
{
    return ftello(((jpeg_state *)codec->err)->file) - (off_t)codec->src->bytes_in_buffer;
}

/* Whether a run of zeros put the decoder out of step, so that it left spare bytes. Either sign
 * alone is harmless: some cameras leave spare bytes, and a flat picture may have a run of zeros. */
static gboolean has_hole(jpeg_state *state, off_t end, int spare)
{
    if (!state->unsearched || spare < HOLE_BYTES)
        return FALSE;
    guint8 bytes[1 << 14];
    int run = 0;
    for (off_t at = state->unsearched; at < end; at += (off_t)sizeof(bytes)) {
        const ssize_t size =
            pread(fileno(state->file), bytes, MIN(sizeof(bytes), (size_t)(end - at)), at);
        for (ssize_t i = 0; i < size; i++)
            if ((run = bytes[i] ? 0 : run + 1) == HOLE_BYTES)
                return TRUE;
    }
    state->unsearched = end + spare;
    return FALSE;
}

/* Turns warnings of lost pixels into errors; libjpeg would paint them grey. Other warnings are
 * harmless. */
static void on_message(j_common_ptr codec, int level)
{
    const int spare = codec->err->msg_parm.i[0];
    switch (codec->err->msg_code) {
    case JWRN_JPEG_EOF:
        /* A single scan may lack just its end marker. If more is missing, HIT_MARKER follows. */
        if (((j_decompress_ptr)codec)->output_scan_number == 0 ||
            ((j_decompress_ptr)codec)->arith_code)
            on_error(codec);
        break;
    case JWRN_EXTRANEOUS_DATA:
        if (has_hole((jpeg_state *)codec->err, position_of((j_decompress_ptr)codec) - spare, spare))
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

/* Checks the end of the last scan for damage. It stops at the next marker, since anything may
 * follow. */
static gboolean check_end(j_decompress_ptr codec)
{
    jpeg_state *state = (jpeg_state *)codec->err;
    if (codec->unread_marker || jpeg_input_complete(codec))
        return TRUE;
    const off_t end = position_of(codec);
    fseeko(state->file, end, SEEK_SET);
    int spare = 0;
    for (int byte; spare < HOLE_BYTES && (byte = getc(state->file)) != EOF; spare++)
        if (byte == 0xff && getc(state->file) != 0)
            break;
    return !has_hole(state, end, spare) ||
           FAIL(state->error, "the JPEG is damaged: part of it is overwritten with zeros");
}

static gboolean decode(picture *self, j_decompress_ptr codec, FILE *file)
{
    jpeg_state *state = (jpeg_state *)codec->err;
    struct jpeg_progress_mgr progress = {.progress_monitor = on_progress};
    if (setjmp(state->escape))
        return FALSE;
    jpeg_create_decompress(codec);
    codec->progress = &progress;
    jpeg_stdio_src(codec, file);
    jpeg_markers_save(codec);
    jpeg_read_header(codec, TRUE);
    state->unsearched = position_of(codec);
    if (codec->out_color_space == JCS_UNKNOWN)
        return FAIL(state->error, "a JPEG of %d channels is not supported", codec->num_components);
    const gboolean inks = codec->out_color_space == JCS_CMYK;
    if (!picture_init_for(self, (pixel_layout){MIN(codec->num_components, 3), inks, 1},
                          codec->image_width, codec->image_height, state->error))
        return FALSE;
    self->was_lossy = TRUE;
    jpeg_markers_read(self, codec);

    jpeg_start_decompress(codec);
    while (codec->output_scanline < codec->output_height) {
        JSAMPROW row = picture_row(self, codec->output_scanline);
        jpeg_read_scanlines(codec, &row, 1);
        /* Adobe's CMYK, the only kind in use, stores 255 for no ink. */
        for (size_t i = 0; inks && i < 4 * (size_t)codec->output_width; i++)
            row[i] ^= G_MAXUINT8;
    }
    return check_end(codec) && (!inks || color_convert_inks(self, state->error));
}

gboolean read_jpeg(picture *self, picture_input *input, GError **error)
{
    jpeg_state state = {.error = error, .file = input->file};
    struct jpeg_decompress_struct codec = {.err = handle_errors(&state)};
    const gboolean read = decode(self, &codec, input->file);
    jpeg_destroy_decompress(&codec);
    return read;
}

static gboolean encode(const picture *self, const picture_output *output, j_compress_ptr codec,
                       const GArray *markers)
{
    if (setjmp(((jpeg_state *)codec->err)->escape))
        return FALSE;
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, output->file);
    codec->image_width = (JDIMENSION)self->image.width;
    codec->image_height = (JDIMENSION)self->image.height;
    codec->input_components = output->layout.colors;
    codec->in_color_space = codec->input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, output->quality ? output->quality : QUALITY, TRUE);
    jpeg_markers_start(self, codec, markers);

    JSAMPARRAY spare =
        codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 8 * codec->image_width, 1);
    while (codec->next_scanline < codec->image_height) {
        const guint8 *row = picture_pack_row(self, output->layout, codec->next_scanline, *spare);
        jpeg_write_scanlines(codec, (JSAMPARRAY)&row, 1);
    }
    jpeg_finish_compress(codec);
    return TRUE;
}

gboolean write_jpeg(const picture *self, const picture_output *output, GError **error)
{
    g_autoptr(GArray) markers = jpeg_markers_make(self);
    jpeg_state state = {.error = error};
    struct jpeg_compress_struct codec = {.err = handle_errors(&state)};
    const gboolean written = encode(self, output, &codec, markers);
    jpeg_destroy_compress(&codec);
    return written;
}
