#include <errno.h>
#include <setjmp.h>
#include <stdlib.h>

#include "io/pictures/color/color.h"
#include "io/pictures/formats/jpeg_attachments.h"
#include "io/pictures/formats/jpeg_markers.h"
#include "io/pictures/formats/jpeg_scan.h"
#include "io/pictures/gpu.h"

#include <jerror.h>

enum {
    QUALITY = 95,
    /* Real files have about ten. Each scan costs a pass over the picture, however small it is. */
    MAX_SCANS = 100,
    /* A scan is damaged if it has this many zeros in a row, and this many bytes left over. */
    HOLE_BYTES = 16,
    /* This many zeros are damage by themselves, if zeros_mean_noise(). */
    NOISE_BYTES = 32,
};

typedef struct jpeg_state {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    GError **error;
    const guint8 *end;        /* of the file */
    const guint8 *unsearched; /* for zeros; NULL while the header is read */
    int scan;                 /* that `unsearched` lies in */
    gboolean has_zeros;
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

static const guint8 *position_of(j_decompress_ptr codec)
{
    /* Past the end, libjpeg reads an end marker of its own. */
    const jpeg_state *state = (jpeg_state *)codec->err;
    const guint8 *next = codec->src->next_input_byte;
    return next + codec->src->bytes_in_buffer == state->end ? next : state->end;
}

/* Zero bits repeat a Huffman table's first symbol. If that ends a block, they are a flat area. If
 * not, they give dozens of frequencies in a row the same negative value, as no picture does. */
static gboolean zeros_mean_noise(j_decompress_ptr codec)
{
    if (codec->arith_code || (codec->progressive_mode && (codec->Ah || codec->Se - codec->Ss < 32)))
        return FALSE;
    for (int i = 0; i < codec->comps_in_scan; i++) {
        const int number = codec->cur_comp_info[i]->ac_tbl_no;
        const JHUFF_TBL *table = number < NUM_HUFF_TBLS ? codec->ac_huff_tbl_ptrs[number] : NULL;
        if (table && table->huffval[0] & 15)
            return TRUE;
    }
    return FALSE;
}

/* Searches the scan's data for zeros, as far as it is decoded; `spare` bytes then follow it. Fails
 * if the zeros are noise, or put the decoder out of step. Either sign of that is harmless alone:
 * some cameras leave spare bytes, and a flat picture may have a run of zeros. */
static void check_scan(j_decompress_ptr codec, const guint8 *decoded_to, int spare)
{
    static const guint8 zeros[NOISE_BYTES];
    jpeg_state *state = (jpeg_state *)codec->err;
    if (state->scan != codec->input_scan_number)
        state->unsearched = decoded_to;
    state->scan = codec->input_scan_number;
    if (!state->unsearched)
        return;
    const size_t size = (size_t)MAX(decoded_to - state->unsearched, 0);
    const gboolean has_zeros = memmem(state->unsearched, size, zeros, HOLE_BYTES) != NULL;
    state->has_zeros |= has_zeros;
    if ((state->has_zeros && spare >= HOLE_BYTES) ||
        (has_zeros && zeros_mean_noise(codec) &&
         memmem(state->unsearched, size, zeros, NOISE_BYTES))) {
        set_failure(state->error, "the JPEG is damaged: part of it is overwritten with zeros");
        longjmp(state->escape, 1);
    }
    /* A run may go on into what is decoded next. */
    state->unsearched = spare ? decoded_to + spare : decoded_to - MIN(size, NOISE_BYTES - 1);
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
        check_scan((j_decompress_ptr)codec, position_of((j_decompress_ptr)codec) - spare, spare);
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
    check_scan((j_decompress_ptr)codec, position_of((j_decompress_ptr)codec), 0);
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
static void check_end(j_decompress_ptr codec)
{
    if (jpeg_input_complete(codec))
        return;
    const guint8 *at = position_of(codec);
    const ptrdiff_t left = codec->unread_marker ? 0 : ((jpeg_state *)codec->err)->end - at;
    int spare = 0;
    while (spare < MIN(HOLE_BYTES, left - 1) && (at[spare] != 0xff || at[spare + 1] == 0))
        spare++;
    check_scan(codec, at, spare);
}

/* Whatever check_scan() might refuse is left to it, so that both ways fail on the same files. */
static gboolean decode_on_gpu(picture *self, j_decompress_ptr codec, picture_gpu *gpu)
{
    static const guint8 zeros[NOISE_BYTES];
    spate_jpeg_scan scan;
    const spate_image stored = {jpeg_describe_scan(&scan, codec), self->image.width,
                                self->image.height};
    picture pixels = {0};
    size_t used = 0;
    if (!stored.format || !picture_gpu_decode(gpu, &pixels, &scan, stored, &used) ||
        (zeros_mean_noise(codec) && memmem(scan.data, used, zeros, NOISE_BYTES)))
        return FALSE;
    picture_take_pixels(self, &pixels);
    return TRUE;
}

static gboolean decode(picture *self, j_decompress_ptr codec, GBytes *file, picture_gpu *gpu)
{
    jpeg_state *state = (jpeg_state *)codec->err;
    struct jpeg_progress_mgr progress = {.progress_monitor = on_progress};
    if (setjmp(state->escape))
        return FALSE;
    jpeg_create_decompress(codec);
    codec->progress = &progress;
    state->end = (const guint8 *)g_bytes_get_data(file, NULL) + g_bytes_get_size(file);
    jpeg_mem_src(codec, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    jpeg_markers_save(codec);
    jpeg_read_header(codec, TRUE);
    check_scan(codec, position_of(codec), 0);
    if (codec->out_color_space == JCS_UNKNOWN)
        return FAIL(state->error, "a JPEG of %d channels is not supported", codec->num_components);
    const gboolean inks = codec->out_color_space == JCS_CMYK;
    if (!picture_init_for(self, (pixel_layout){MIN(codec->num_components, 3), inks, 1},
                          codec->image_width, codec->image_height, state->error))
        return FALSE;
    self->was_lossy = TRUE;
    jpeg_markers_read(self, codec);

    if (gpu && decode_on_gpu(self, codec, gpu))
        return TRUE;
    jpeg_start_decompress(codec);
    while (codec->output_scanline < codec->output_height) {
        JSAMPROW row = picture_row(self, codec->output_scanline);
        jpeg_read_scanlines(codec, &row, 1);
        /* Adobe's CMYK, the only kind in use, stores 255 for no ink. */
        for (size_t i = 0; inks && i < 4 * (size_t)codec->output_width; i++)
            row[i] ^= G_MAXUINT8;
    }
    check_end(codec);
    return !inks || color_convert_inks(self, state->error);
}

static gboolean read_alone(picture *self, GBytes *file, picture_gpu *gpu, GError **error)
{
    jpeg_state state = {.error = error};
    struct jpeg_decompress_struct codec = {.err = handle_errors(&state)};
    const gboolean read = decode(self, &codec, file, gpu);
    jpeg_destroy_decompress(&codec);
    return read;
}

gboolean jpeg_decode(picture *self, GBytes *file, GError **error)
{
    return read_alone(self, file, NULL, error);
}

gboolean read_jpeg(picture *self, picture_input *input, GError **error)
{
    g_autoptr(GBytes) file = read_whole_file(input->file, error);
    if (!file || !read_alone(self, file, input->how.gpu, error))
        return FALSE;
    jpeg_attachments_read(self, file);
    return TRUE;
}

static int quality_of(const picture_output *output)
{
    return output->quality ? output->quality : QUALITY;
}

/* If the GPU has made the rest, libjpeg writes only the metadata. */
static gboolean encode(const picture *self, const picture_output *output, j_compress_ptr codec,
                       const GArray *markers, GBytes *rest)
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
    jpeg_set_quality(codec, quality_of(output), TRUE);
    jpeg_markers_start(self, codec, markers);
    if (rest) {
        codec->dest->term_destination(codec);
        if (!fwrite(g_bytes_get_data(rest, NULL), g_bytes_get_size(rest), 1, output->file))
            ERREXIT(codec, JERR_FILE_WRITE);
        return TRUE;
    }

    JSAMPARRAY spare =
        codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 8 * codec->image_width, 1);
    while (codec->next_scanline < codec->image_height) {
        const guint8 *row = picture_pack_row(self, output->layout, codec->next_scanline, *spare);
        jpeg_write_scanlines(codec, (JSAMPARRAY)&row, 1);
    }
    jpeg_finish_compress(codec);
    return TRUE;
}

static gboolean write_alone(const picture *self, const picture_output *output, GError **error)
{
    g_autoptr(GArray) markers = jpeg_markers_make(self);
    g_autoptr(GBytes) rest = output->layout.colors == picture_channels(self)
                                 ? picture_gpu_encode(self, quality_of(output))
                                 : NULL;
    jpeg_state state = {.error = error};
    struct jpeg_compress_struct codec = {.err = handle_errors(&state)};
    const gboolean written = encode(self, output, &codec, markers, rest);
    jpeg_destroy_compress(&codec);
    return written;
}

GBytes *jpeg_encode(const picture *self, int quality, GError **error)
{
    char *data = NULL;
    size_t size = 0;
    const picture_output output = {
        open_memstream(&data, &size), quality, {picture_stays_grey(self) ? 1 : 3, FALSE, 1}};
    const gboolean written = output.file && write_alone(self, &output, error);
    const gboolean closed = output.file && fclose(output.file) == 0;
    g_autoptr(GBytes) file = g_bytes_new_with_free_func(data, size, free, data);
    if (!closed && (written || !output.file))
        set_failure(error, "out of memory");
    return written && closed ? g_steal_pointer(&file) : NULL;
}

gboolean write_jpeg(const picture *self, const picture_output *output, GError **error)
{
    return attachments_remain(&self->metadata.attachments)
               ? jpeg_attachments_write(self, output, error)
               : write_alone(self, output, error);
}
