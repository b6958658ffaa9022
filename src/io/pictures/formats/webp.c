#include <errno.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "io/pictures/module.h"

#define DAMAGED "the WebP is damaged or cut short"

enum {
    QUALITY = 90,
    LOSSY = 1, /* in WebPBitstreamFeatures.format */
    /* Of 0 to 9. Higher levels take several times as long, to save a few percent. */
    LOSSLESS_EFFORT = 1,
    /* More than the padding that an encoder leaves at the end. */
    SPARE_BYTES = 16,
    HOLE_BYTES = 16,
    CHUNK_HEAD = 8, /* a name and a size */
};

typedef struct webp_frames {
    GBytes *file;
    WebPAnimDecoder *decoder;
    WebPAnimInfo info;
    int count, end_ms; /* so far */
} webp_frames;

static WebPData view_of(GBytes *bytes)
{
    return (WebPData){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

static gboolean read_features(WebPBitstreamFeatures *features, WebPData data, GError **error)
{
    if (WebPGetFeatures(data.bytes, data.size, features) != VP8_STATUS_OK)
        return FAIL(error, DAMAGED);
    return check_picture_size((guint32)features->width, (guint32)features->height, error);
}

static GBytes *read_chunk(const WebPDemuxer *demuxer, const char *name)
{
    WebPChunkIterator found;
    if (!WebPDemuxGetChunk(demuxer, name, 1, &found))
        return NULL;
    GBytes *bytes = g_bytes_new(found.chunk.bytes, found.chunk.size);
    WebPDemuxReleaseChunkIterator(&found);
    return bytes;
}

static gboolean decodes(const guint8 *bytes, size_t size)
{
    guint8 *pixels = WebPDecodeRGBA(bytes, size, NULL, NULL);
    WebPFree(pixels);
    return pixels != NULL;
}

/* Whether a run of zeros put the decoder out of step. WebP has no checksum, and a flat picture may
 * have such a run. But a decoder that is out of step either runs out of data, which libwebp
 * reports, or has data left over. So this tries the frame without the end of its colour's chunk,
 * and of its alpha's. */
static gboolean has_hole(WebPData frame)
{
    static const guint8 zeros[HOLE_BYTES];
    for (size_t at = 0, size = 0; at + CHUNK_HEAD < frame.size;
         at += CHUNK_HEAD + size + size % 2) {
        guint32 stated;
        memcpy(&stated, frame.bytes + at + 4, sizeof(stated));
        size = MIN(GUINT32_FROM_LE(stated), frame.size - at - CHUNK_HEAD);
        if ((memcmp(frame.bytes + at, "VP8", 3) != 0 && memcmp(frame.bytes + at, "ALPH", 4) != 0) ||
            !memmem(frame.bytes + at + CHUNK_HEAD, size, zeros, sizeof(zeros)))
            continue;
        const size_t end = at + CHUNK_HEAD + size;
        g_autofree guint8 *shorter = g_memdup2(frame.bytes, frame.size);
        memcpy(shorter + at + 4, &(guint32){GUINT32_TO_LE((guint32)size - SPARE_BYTES)}, 4);
        memmove(shorter + end - SPARE_BYTES, shorter + end, frame.size - end);
        if (decodes(shorter, frame.size - SPARE_BYTES))
            return TRUE;
    }
    return FALSE;
}

static gboolean frame_has_hole(const WebPDemuxer *demuxer, int number)
{
    WebPIterator frame;
    const gboolean found = WebPDemuxGetFrame(demuxer, number, &frame) && has_hole(frame.fragment);
    WebPDemuxReleaseIterator(&frame);
    return found;
}

static void close_frames(webp_frames *self)
{
    WebPAnimDecoderDelete(self->decoder);
    g_bytes_unref(self->file);
    g_free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(webp_frames, close_frames)

static webp_frames *open_frames(GBytes *file, GError **error)
{
    const WebPData data = view_of(file);
    WebPBitstreamFeatures features;
    if (!read_features(&features, data, error))
        return NULL;
    g_autoptr(webp_frames) self = g_new0(webp_frames, 1);
    self->file = g_bytes_ref(file);
    self->decoder = WebPAnimDecoderNew(&data, NULL);
    if (WebPAnimDecoderGetInfo(self->decoder, &self->info) && self->info.frame_count > 0)
        return g_steal_pointer(&self);
    set_failure(error, DAMAGED);
    return NULL;
}

static gboolean next_frame(webp_frames *self, picture *frame, gint64 *duration_ms, GError **error)
{
    if (!WebPAnimDecoderHasMoreFrames(self->decoder))
        return FALSE;
    guint8 *canvas = NULL;
    const int start_ms = self->end_ms;
    self->count++;
    if (!WebPAnimDecoderGetNext(self->decoder, &canvas, &self->end_ms) ||
        frame_has_hole(WebPAnimDecoderGetDemuxer(self->decoder), self->count))
        return FAIL(error, "frame %d of the WebP is damaged", self->count);
    picture_clear(frame);
    if (!picture_init(frame, SPATE_FORMAT_RGBA, self->info.canvas_width, self->info.canvas_height,
                      error))
        return FALSE;
    memcpy(frame->image.data[0], canvas, (size_t)frame->image.stride[0] * self->info.canvas_height);
    frame->profile = read_chunk(WebPAnimDecoderGetDemuxer(self->decoder), "ICCP");
    *duration_ms = (gint64)self->end_ms - start_ms;
    return TRUE;
}

static gboolean read_pixels(picture *self, GBytes *file, GError **error)
{
    const WebPData data = view_of(file);
    WebPBitstreamFeatures features;
    if (!read_features(&features, data, error))
        return FALSE;
    if (features.has_animation) {
        g_autoptr(webp_frames) frames = open_frames(file, error);
        return frames && next_frame(frames, self, &(gint64){0}, error);
    }
    if (!picture_init_for(self, (pixel_layout){3, features.has_alpha, 1}, (guint32)features.width,
                          (guint32)features.height, error))
        return FALSE;
    self->was_lossy = features.format == LOSSY;
    const int stride = (int)self->image.stride[0];
    return (features.has_alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
               data.bytes, data.size, self->image.data[0], (size_t)stride * (size_t)features.height,
               stride) ||
           FAIL(error, DAMAGED);
}

static gboolean read_webp(picture *self, picture_input *input, GError **error)
{
    g_autoptr(GBytes) file = read_whole_file(input->file, error);
    if (!file || !read_pixels(self, file, error))
        return FALSE;
    const WebPData data = view_of(file);
    WebPDemuxer *demuxer = WebPDemux(&data);
    if (!demuxer || frame_has_hole(demuxer, 1)) {
        WebPDemuxDelete(demuxer);
        return FAIL(error, DAMAGED);
    }
    if (!self->profile)
        self->profile = read_chunk(demuxer, "ICCP");
    g_autoptr(GBytes) tags = read_chunk(demuxer, "EXIF");
    g_autoptr(GBytes) packet = read_chunk(demuxer, "XMP ");
    WebPDemuxDelete(demuxer);
    if (tags)
        self->metadata.exif = exif_parse(view_of(tags).bytes, view_of(tags).size);
    if (packet)
        self->metadata.xmp = xmp_new(view_of(packet).bytes, view_of(packet).size);
    return TRUE;
}

/* Lossless, unless a quality is given or the source was lossy already. */
static gboolean configure(WebPConfig *config, const picture *self, int quality)
{
    if (!WebPConfigInit(config))
        return FALSE;
    config->exact = TRUE; /* keeps the colour of transparent pixels */
    config->quality = (float)(quality ? quality : QUALITY);
    return quality || self->was_lossy || WebPConfigLosslessPreset(config, LOSSLESS_EFFORT);
}

static gboolean encode(const picture *self, int quality, WebPMemoryWriter *encoded, GError **error)
{
    WebPConfig config;
    WebPPicture frame;
    if (!configure(&config, self, quality) || !WebPPictureInit(&frame))
        return FAIL(error, "libwebp is not the version that Spate was built for");
    frame.use_argb = TRUE;
    frame.width = self->image.width;
    frame.height = self->image.height;
    frame.writer = WebPMemoryWrite;
    frame.custom_ptr = encoded;
    g_autofree guint8 *spare = g_malloc_n((size_t)frame.width, 8);
    const gboolean allocated = WebPPictureAlloc(&frame);
    for (int y = 0; allocated && y < frame.height; y++) {
        const guint8 *rgba = picture_pack_row(self, (pixel_layout){3, TRUE, 1}, (guint32)y, spare);
        guint32 *argb = frame.argb + (ptrdiff_t)y * frame.argb_stride;
        for (int x = 0; x < frame.width; x++, rgba += 4)
            argb[x] = (guint32)rgba[3] << 24 | (guint32)(rgba[0] << 16 | rgba[1] << 8 | rgba[2]);
    }
    const gboolean done = allocated && WebPEncode(&config, &frame);
    const WebPEncodingError reason = frame.error_code;
    WebPPictureFree(&frame);
    if (reason == VP8_ENC_ERROR_PARTITION0_OVERFLOW || reason == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return FAIL(error, "it has too much detail for a lossy WebP of this quality");
    return done || FAIL(error, "out of memory");
}

static gboolean add_chunk(WebPMux *mux, const char *name, GBytes *bytes)
{
    const WebPData data = bytes ? view_of(bytes) : (WebPData){0};
    return !bytes || WebPMuxSetChunk(mux, name, &data, FALSE) == WEBP_MUX_OK;
}

static gboolean assemble(const picture *self, WebPData pixels, FILE *file, GError **error)
{
    const char *xmp = self->metadata.xmp;
    g_autoptr(GBytes) tags = metadata_exif_with_resolution(&self->metadata);
    g_autoptr(GBytes) packet = xmp ? g_bytes_new_static(xmp, strlen(xmp)) : NULL;
    WebPMux *mux = WebPMuxCreate(&pixels, FALSE);
    WebPData whole = {0};
    const gboolean made = mux && add_chunk(mux, "ICCP", self->profile) &&
                          add_chunk(mux, "EXIF", tags) && add_chunk(mux, "XMP ", packet) &&
                          WebPMuxAssemble(mux, &whole) == WEBP_MUX_OK;
    const gboolean written = (made && fwrite(whole.bytes, whole.size, 1, file) == 1) ||
                             FAIL(error, "%s", made ? g_strerror(errno) : "out of memory");
    WebPDataClear(&whole);
    WebPMuxDelete(mux);
    return written;
}

static gboolean write_webp(const picture *self, const picture_output *output, GError **error)
{
    if (MAX(self->image.width, self->image.height) > WEBP_MAX_DIMENSION)
        return FAIL(error, "%dx%d is past WebP's limit of %d a side", self->image.width,
                    self->image.height, WEBP_MAX_DIMENSION);
    WebPMemoryWriter encoded;
    WebPMemoryWriterInit(&encoded);
    const gboolean written =
        encode(self, output->quality, &encoded, error) &&
        assemble(self, (WebPData){encoded.mem, encoded.size}, output->file, error);
    WebPMemoryWriterClear(&encoded);
    return written;
}

const picture_module spate_picture_module = {SPATE_VERSION, read_webp,  write_webp,
                                             open_frames,   next_frame, close_frames};
