/* BMP and PNM, through libavcodec. */
#include <libavcodec/avcodec.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/pixdesc.h>
#include <stdlib.h>

#include "io/pictures/module.h"

/* Offsets in a BMP file. */
enum {
    BMP_FILE_SIZE = 2,
    BMP_HEADER = 14, /* starts with its own size */
    BMP_WIDTH = 18,
    BMP_HEIGHT = 22,
    BMP_COMPRESSION = 30,
    BMP_X_DENSITY = 38,
    BMP_Y_DENSITY = 42,
    BMP_INFO_END = 54,
    BMP_COLOR_SPACE = 70,
    BMP_PROFILE = 126, /* its offset from the header */
    BMP_PROFILE_SIZE = 130,
    BMP_V5_END = 138,
};

/* Reads and checks what libavcodec does not report, or reports only in its log. */
static gboolean read_bmp_header(picture *self, const guint8 *bytes, size_t size, GError **error)
{
    const guint64 end = size < BMP_INFO_END ? 0 : BMP_HEADER + (guint64)AV_RL32(bytes + BMP_HEADER);
    if (end < BMP_INFO_END || end > size)
        return TRUE;
    const guint32 compression = AV_RL32(bytes + BMP_COMPRESSION);
    const gboolean run_lengths = compression == 1 || compression == 2;
    if (run_lengths && AV_RL32(bytes + BMP_FILE_SIZE) > size)
        return FAIL(error, "the BMP is cut short");
    metadata_set_pixels_per_meter(&self->metadata, AV_RL32(bytes + BMP_X_DENSITY),
                                  AV_RL32(bytes + BMP_Y_DENSITY));
    /* A profile that is linked, not embedded, names another file and is never opened. */
    if (end >= BMP_V5_END && memcmp(bytes + BMP_COLOR_SPACE, "DEBM", 4) == 0) {
        const guint64 start = BMP_HEADER + (guint64)AV_RL32(bytes + BMP_PROFILE);
        if (start + AV_RL32(bytes + BMP_PROFILE_SIZE) > size)
            return FAIL(error, "the BMP is cut short");
        self->profile = g_bytes_new(bytes + start, AV_RL32(bytes + BMP_PROFILE_SIZE));
    }
    return check_picture_size(AV_RL32(bytes + BMP_WIDTH),
                              (guint32)llabs((gint32)AV_RL32(bytes + BMP_HEIGHT)), error);
}

/* The same for a PNM: its size and its largest value. */
static gboolean read_pnm_header(const char *text, guint32 *largest, GError **error)
{
    const int count = text[1] == '7' ? 4 : text[1] == '1' || text[1] == '4' ? 2 : 3;
    guint32 numbers[4] = {0};
    text += 2;
    for (int i = 0; i < count && *text;) {
        char *end = (char *)text + 1;
        if (*text == '#') {
            end += strcspn(end, "\r\n");
        } else if (g_ascii_isdigit(*text)) {
            const guint64 number = g_ascii_strtoull(text, &end, 10);
            numbers[i++] = (guint32)MIN(number, G_MAXUINT32);
        }
        text = end;
    }
    *largest = count > 2 ? numbers[count - 1] : 1;
    return check_picture_size(numbers[0], numbers[1], error);
}

/* Fills one of the picture's channels, from the frame's component or from its palette. */
static void copy_channel(const picture *self, size_t channel, const AVFrame *frame, guint32 largest)
{
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    const guint32 *palette =
        frame->format == AV_PIX_FMT_PAL8 ? (const guint32 *)frame->data[1] : NULL;
    const int last = format->nb_components - 1;
    const int component = channel == 3 ? last : last < 2 ? 0 : (int)channel;
    /* libavcodec scales a PNM to the full range, unless it is 8-bit with alpha. */
    const gboolean unscaled = largest && !self->was_opaque && picture_sample_bytes(self) == 1;
    const guint most = unscaled ? largest : (1u << format->comp[component].depth) - 1;
    const guint white = picture_white(self);
    const guint invert = frame->format == AV_PIX_FMT_MONOWHITE ? white : 0;
    const gboolean opaque = channel == 3 && self->was_opaque;

    const size_t channels = (size_t)picture_channels(self);
    g_autofree guint16 *line = g_new(guint16, frame->width);
    for (int y = 0; y < frame->height; y++) {
        av_read_image_line(line, (const uint8_t **)frame->data, frame->linesize, format, 0, y,
                           component, frame->width, FALSE);
        for (size_t x = 0; x < (size_t)frame->width; x++)
            sample_set(picture_row(self, (guint32)y), x * channels + channel,
                       picture_sample_bytes(self),
                       opaque    ? white
                       : palette ? palette[line[x]] >> (16 - 8 * channel) & G_MAXUINT8
                                 : sample_rescale(line[x], most, white) ^ invert);
    }
}

static gboolean copy_frame(picture *self, const AVFrame *frame, guint32 largest, GError **error)
{
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    const gboolean palette = frame->format == AV_PIX_FMT_PAL8;
    const pixel_layout layout = {palette || format->nb_components > 2 ? 3 : 1,
                                 format->nb_components % 2 == 0, format->comp[0].depth > 8 ? 2 : 1};
    if (!picture_init_for(self, layout, (guint32)frame->width, (guint32)frame->height, error))
        return FALSE;
    for (size_t i = 0; i < (size_t)picture_channels(self); i++)
        copy_channel(self, i, frame, largest);
    if (palette)
        picture_collapse_grey(self);
    self->bits = largest > G_MAXUINT8 && largest < G_MAXUINT16 ? (int)g_bit_storage(largest) : 0;
    return TRUE;
}

/* `largest` is a PNM's largest value, or 0. */
static gboolean decode(picture *self, enum AVCodecID id, GBytes *file, guint32 largest,
                       GError **error)
{
    const AVCodec *codec = avcodec_find_decoder(id);
    AVCodecContext *context = avcodec_alloc_context3(codec);
    AVPacket *packet = av_packet_alloc();
    AVFrame *frame = av_frame_alloc();
    gboolean read = (context && packet && frame) || FAIL(error, "out of memory");
    if (read) {
        context->log_level_offset = AV_LOG_TRACE; /* keeps it from printing */
        context->max_pixels = 2 * (gint64)SPATE_MAX_PIXELS;
        packet->data = (guint8 *)g_bytes_get_data(file, NULL);
        packet->size = (int)g_bytes_get_size(file);
        read = avcodec_open2(context, codec, NULL) == 0 &&
                       avcodec_send_packet(context, packet) == 0 &&
                       avcodec_receive_frame(context, frame) == 0
                   ? copy_frame(self, frame, largest, error)
                   : FAIL(error, "the %s is damaged, cut short, or of a kind that is not supported",
                          id == AV_CODEC_ID_BMP ? "BMP" : "PNM");
    }
    av_frame_free(&frame);
    av_packet_free(&packet);
    avcodec_free_context(&context);
    return read;
}

static gboolean read_picture(picture *self, picture_input *input, GError **error)
{
    g_autoptr(GBytes) file = read_whole_file(input->file, error);
    if (!file)
        return FALSE;
    gsize size = 0;
    const guint8 *bytes = g_bytes_get_data(file, &size);
    if (size > 0 && bytes[0] == 'B')
        return read_bmp_header(self, bytes, size, error) &&
               decode(self, AV_CODEC_ID_BMP, file, 0, error);
    guint32 largest = 0;
    /* This decoder takes every kind of PNM. */
    return (size > 2 || FAIL(error, "the PNM is cut short")) &&
           read_pnm_header((const char *)bytes, &largest, error) &&
           decode(self, AV_CODEC_ID_PAM, file, largest, error);
}

const picture_module spate_picture_module = {SPATE_VERSION, read_picture};
