#include "io/video/write/codecs.h"

#include "io/video/tracks/audio.h"

#define IN(container) (1u << FILE_##container)

static const char *const names[] = {VIDEO_CODEC_NAMES};
static const char *const presets[] = {VIDEO_PRESET_NAMES};

enum {
    ULTRAFAST = 1,
    VERYFAST = 3,
    FAST = 5
};

static const struct codec {
    const char *encoders[2]; /* the better first */
    unsigned containers;
    gboolean holds_alpha, holds_fields;
    /* The quantiser at quality 0, at quality 100 and by default. All 0 without rate control. */
    int worst, best, usual;
} codecs[CODEC_COUNT] = {
    [CODEC_AUTO] = {{"wrapped_avframe"}, IN(Y4M), FALSE, TRUE},
    [CODEC_H264] =
        {{"libx264", "libopenh264"}, IN(MP4) | IN(MOV) | IN(MKV), FALSE, TRUE, 45, 9, 18},
    [CODEC_HEVC] = {{"libx265"}, IN(MP4) | IN(MOV) | IN(MKV), FALSE, FALSE, 47, 11, 21},
    [CODEC_VP8] = {{"libvpx"}, IN(MKV) | IN(WEBM), FALSE, FALSE, 40, 4, 8},
    [CODEC_VP9] = {{"libvpx-vp9"}, IN(MP4) | IN(MKV) | IN(WEBM), TRUE, FALSE, 60, 8, 21},
    [CODEC_AV1] =
        {{"libsvtav1", "libaom-av1"}, IN(MP4) | IN(MKV) | IN(WEBM), FALSE, FALSE, 60, 8, 21},
    [CODEC_PRORES422] = {{"prores_ks"}, IN(MOV) | IN(MKV), FALSE, TRUE},
    [CODEC_PRORES4444] = {{"prores_ks"}, IN(MOV) | IN(MKV), TRUE, TRUE},
    [CODEC_FFV1] = {{"ffv1"}, IN(MKV), TRUE, TRUE},
    [CODEC_PNG] = {{"png"}, IN(MOV) | IN(MKV), TRUE, FALSE},
};

static const char *const containers[][2] = {
    [FILE_MP4] = {"mp4", "MP4"},           [FILE_MOV] = {"mov", "MOV"},
    [FILE_MKV] = {"matroska", "Matroska"}, [FILE_WEBM] = {"webm", "WebM"},
    [FILE_Y4M] = {"yuv4mpegpipe", "Y4M"},
};

const char *container_muxer(file_type container)
{
    return containers[container][0];
}

const char *container_name(file_type container)
{
    return containers[container][1];
}

static const AVCodec *find_encoder(video_codec codec, int first)
{
    const AVCodec *found = NULL;
    for (int i = first; i < 2 && !found; i++)
        found = avcodec_find_encoder_by_name(codecs[codec].encoders[i]);
    return found;
}

static gboolean is_usable(video_codec codec, file_type container)
{
    return codecs[codec].containers & 1u << container && find_encoder(codec, 0);
}

static gboolean refuse_codec(video_codec codec, file_type container, GError **error)
{
    g_autoptr(GString) others = g_string_new(NULL);
    for (video_codec each = CODEC_H264; each < CODEC_COUNT; each++)
        if (is_usable(each, container))
            g_string_append_printf(others, "%s%s", others->len ? ", " : "", names[each]);
    const gboolean fits = codecs[codec].containers & 1u << container;
    return FAIL(error, "%s %s; for %s, --codec may be %s", names[codec],
                fits ? "has no encoder in this FFmpeg" : "does not fit the container",
                container_name(container), others->len ? others->str : "none");
}

static video_codec usual_codec(file_type container, const video_traits *traits)
{
    const gboolean is_deep = format_depth(traits->format) > 8;
    if (container == FILE_Y4M)
        return CODEC_AUTO;
    if (container == FILE_WEBM)
        return traits->has_alpha || is_deep || traits->is_hdr ? CODEC_VP9 : CODEC_VP8;
    if (traits->has_alpha && container != FILE_MP4)
        return container == FILE_MKV ? CODEC_FFV1 : is_deep ? CODEC_PRORES4444 : CODEC_PNG;
    return traits->is_hdr && is_usable(CODEC_HEVC, container) ? CODEC_HEVC : CODEC_H264;
}

static gboolean check_settings(const video_encoding *encoding, video_codec codec, GError **error)
{
    const char *name = codec ? names[codec] : "Y4M";
    if (encoding->quality && encoding->bitrate)
        return FAIL(error, "--quality and --bitrate cannot both be met; give one");
    if (codecs[codec].usual)
        return TRUE;
    const char *unused = encoding->bitrate                               ? "--bitrate"
                         : encoding->preset                              ? "--preset"
                         : encoding->quality && codec != CODEC_PRORES422 ? "--quality"
                                                                         : NULL;
    return !unused || FAIL(error, "%s has no effect on %s; --codec chooses another", unused, name);
}

gboolean codec_check(const video_encoding *encoding, file_type container, GError **error)
{
    const video_codec codec = encoding->codec
                                  ? encoding->codec
                                  : usual_codec(container, &(video_traits){AV_PIX_FMT_YUV420P});
    return (is_usable(codec, container) || refuse_codec(codec, container, error)) &&
           check_settings(encoding, codec, error) && audio_check(encoding->audio, container, error);
}

gboolean codec_holds_alpha(const video_encoding *encoding, file_type container)
{
    return container != FILE_MP4 && container != FILE_Y4M &&
           (!encoding->codec || codecs[encoding->codec].holds_alpha);
}

gboolean codec_halves_chroma(const video_encoding *encoding, file_type container)
{
    return container != FILE_Y4M && encoding->codec <= CODEC_AV1;
}

static enum AVPixelFormat closest_of(const enum AVPixelFormat *list, const video_traits *traits,
                                     gboolean has_alpha)
{
    enum AVPixelFormat best = AV_PIX_FMT_NONE;
    for (; *list != AV_PIX_FMT_NONE; list++) {
        if (format_has_alpha(*list) != has_alpha ||
            av_pix_fmt_desc_get(*list)->flags & AV_PIX_FMT_FLAG_PAL)
            continue;
        if (*list == traits->format)
            return *list;
        best = av_find_best_pix_fmt_of_2(best, *list, traits->format, has_alpha, NULL);
    }
    return best;
}

static enum AVPixelFormat choose_format(video_codec codec, const video_traits *traits,
                                        gboolean has_alpha, gboolean is_deep)
{
    static const enum AVPixelFormat y4m[] = {
        AV_PIX_FMT_YUV420P,     AV_PIX_FMT_YUV422P,     AV_PIX_FMT_YUV444P,
        AV_PIX_FMT_YUV420P10LE, AV_PIX_FMT_YUV422P10LE, AV_PIX_FMT_YUV444P10LE,
        AV_PIX_FMT_YUV420P12LE, AV_PIX_FMT_YUV422P12LE, AV_PIX_FMT_YUV444P12LE,
        AV_PIX_FMT_YUV444P16LE, AV_PIX_FMT_GRAY8,       AV_PIX_FMT_GRAY16LE,
        AV_PIX_FMT_NONE};
    switch (codec) {
    case CODEC_AUTO:
        return closest_of(y4m, traits, FALSE);
    case CODEC_PRORES422:
        return AV_PIX_FMT_YUV422P10LE;
    case CODEC_PRORES4444:
        return has_alpha ? AV_PIX_FMT_YUVA444P10LE : AV_PIX_FMT_YUV444P10LE;
    case CODEC_FFV1:
        return closest_of(CODEC_PIXEL_FORMATS(find_encoder(codec, 0)), traits, has_alpha);
    case CODEC_PNG:
        if (traits->format == AV_PIX_FMT_GRAY16LE && !has_alpha)
            return AV_PIX_FMT_GRAY16BE; /* since swscale's way to RGB is not exact */
        return is_deep     ? (has_alpha ? AV_PIX_FMT_RGBA64BE : AV_PIX_FMT_RGB48BE)
               : has_alpha ? AV_PIX_FMT_RGBA
                           : AV_PIX_FMT_RGB24;
    default:
        return has_alpha                       ? AV_PIX_FMT_YUVA420P
               : is_deep && codec != CODEC_VP8 ? AV_PIX_FMT_YUV420P10LE
                                               : AV_PIX_FMT_YUV420P;
    }
}

codec_choice codec_choose(const video_encoding *encoding, file_type container,
                          const video_traits *traits)
{
    const video_codec codec = encoding->codec ? encoding->codec : usual_codec(container, traits);
    /* Few players take 10-bit H.264, so use it only for HDR, which needs it. */
    const gboolean is_deep =
        traits->is_hdr || (format_depth(traits->format) > 8 && codec != CODEC_H264);
    const gboolean has_alpha = traits->has_alpha && codec_holds_alpha(encoding, container);
    return (codec_choice){
        .codec = codec,
        .name = codec ? names[codec] : "raw",
        .format = choose_format(codec, traits, has_alpha, is_deep),
        .holds_fields = codecs[codec].holds_fields,
        .needs_even_size = codec == CODEC_H264 || codec == CODEC_HEVC,
        /* VP8 and Y4M cannot declare a matrix. */
        .needs_bt601 = codec == CODEC_VP8 || codec == CODEC_AUTO,
        .keeps_range = codec == CODEC_FFV1 || codec == CODEC_AUTO,
    };
}

static void set(AVCodecContext *encoder, const char *option, const char *value)
{
    av_opt_set(encoder, option, value, AV_OPT_SEARCH_CHILDREN);
}

static void set_int(AVCodecContext *encoder, const char *option, int value)
{
    av_opt_set_int(encoder, option, value, AV_OPT_SEARCH_CHILDREN);
}

static int scaled(AVRational value, int unit)
{
    return value.den ? (int)av_rescale(value.num, unit, value.den) : 0;
}

/* Mastering data goes in the bitstream as well as the container, since players look in either. */
static void append_hdr(GString *params, const video_traits *traits, const char *display_key,
                       const char *light_key)
{
    const AVMasteringDisplayMetadata *display = traits->display;
    if (display && display->has_primaries && display->has_luminance) {
        g_string_append_printf(params, ":%s=", display_key);
        const AVRational *points[] = {display->display_primaries[1], display->display_primaries[2],
                                      display->display_primaries[0], display->white_point};
        for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
            g_string_append_printf(params, "%s(%d,%d)", (const char *[]){"G", "B", "R", "WP"}[i],
                                   scaled(points[i][0], 50000), scaled(points[i][1], 50000));
        g_string_append_printf(params, "L(%d,%d)", scaled(display->max_luminance, 10000),
                               scaled(display->min_luminance, 10000));
    }
    if (traits->light)
        g_string_append_printf(params, ":%s=%u,%u", light_key, traits->light->MaxCLL,
                               traits->light->MaxFALL);
}

static void set_rate(AVCodecContext *encoder, const struct codec *codec,
                     const video_encoding *encoding)
{
    encoder->bit_rate = (int64_t)encoding->bitrate;
    const int quantiser =
        encoding->quality ? codec->worst - (codec->worst - codec->best) * encoding->quality / 100
                          : codec->usual;
    if (encoding->bitrate)
        return;
    set_int(encoder, "crf", quantiser);
    /* VP8 has only a capped quality, and OpenH264 only a range of quantisers. */
    if (encoder->codec_id == AV_CODEC_ID_VP8)
        encoder->bit_rate = 200000000;
    if (g_str_equal(encoder->codec->name, "libopenh264"))
        encoder->qmin = encoder->qmax = quantiser;
}

static void set_speed(AVCodecContext *encoder, int preset)
{
    static const int vpx[] = {8, 8, 7, 6, 5, 3, 2, 1, 0}, vp8[] = {12, 8, 4, 4, 4, 3, 2, 1, 0};
    static const int svt[] = {12, 11, 10, 9, 8, 7, 5, 4, 2}, aom[] = {8, 8, 8, 7, 6, 5, 4, 3, 2};
    const enum AVCodecID id = encoder->codec_id;
    const int step = preset - ULTRAFAST;
    if (id == AV_CODEC_ID_H264 || id == AV_CODEC_ID_HEVC) {
        set(encoder, "preset", presets[preset]);
    } else if (id == AV_CODEC_ID_AV1) {
        set_int(encoder, "preset", svt[step]);
        set_int(encoder, "cpu-used", aom[step]);
    } else {
        const gboolean is_quick = preset <= (id == AV_CODEC_ID_VP8 ? VERYFAST : FAST);
        set(encoder, "deadline", is_quick ? "realtime" : "good");
        if (is_quick)
            set_int(encoder, "lag-in-frames", 0); /* it would fill 25 frames of memory */
        set_int(encoder, "cpu-used", (id == AV_CODEC_ID_VP8 ? vp8 : vpx)[step]);
    }
    set_int(encoder, "row-mt", 1);
}

static void configure(AVCodecContext *encoder, video_codec codec, const video_encoding *encoding,
                      const video_traits *traits)
{
    static const char *const profiles[] = {"proxy", "lt", "standard", "hq"};
    g_autoptr(GString) params = g_string_new(NULL);
    if (codecs[codec].usual) {
        set_rate(encoder, &codecs[codec], encoding);
        set_speed(encoder, encoding->preset ? encoding->preset : VERYFAST);
    }
    switch (codec) {
    case CODEC_H264:
        append_hdr(params, traits, "mastering-display", "cll");
        set(encoder, "x264-params", params->str + !!params->len);
        break;
    case CODEC_HEVC:
        g_string_append(params, "log-level=none:open-gop=0");
        /* With veryfast as it is, no one CRF is both as faithful and as small as the default H.264,
         * for footage and for graphics. */
        if (!encoding->preset)
            g_string_append(params, ":aq-mode=0:rd=3:psy-rd=1.5");
        /* x265 3.5's cutree writes past a buffer if a row has under four blocks of 16 pixels. */
        if (encoder->width < 64)
            g_string_append(params, ":cutree=0");
        append_hdr(params, traits, "master-display", "max-cll");
        set(encoder, "x265-params", params->str);
        break;
    case CODEC_PRORES422:
        set(encoder, "profile", profiles[encoding->quality ? (encoding->quality - 1) / 25 : 3]);
        break;
    case CODEC_PRORES4444:
        set(encoder, "profile", "4444");
        /* Fix the quantiser, which gives 60 dB. Searching for one takes two thirds of the time. */
        encoder->flags |= AV_CODEC_FLAG_QSCALE;
        encoder->global_quality = 2 * FF_QP2LAMBDA;
        break;
    case CODEC_FFV1:
        encoder->level = 3;
        encoder->gop_size = 1;
        break;
    case CODEC_PNG:
        encoder->compression_level = 1;
        set(encoder, "pred", "up");
        break;
    default:
        encoder->gop_size = 128;
        break;
    }
}

AVCodecContext *codec_create(const codec_choice *choice, const video_encoding *encoding,
                             const video_traits *traits, int width, int height, GError **error)
{
    const gboolean suits_svt = MIN(width, height) >= 64 && (width | height) % 2 == 0;
    const AVCodec *found = find_encoder(choice->codec, choice->codec == CODEC_AV1 && !suits_svt);
    if (!found) {
        set_failure(error, "this FFmpeg has no encoder for %s of %dx%d; --codec chooses another",
                    choice->name, width, height);
        return NULL;
    }
    if (!check_settings(encoding, choice->codec, error))
        return NULL;
    AVCodecContext *encoder = avcodec_alloc_context3(found);
    encoder->width = width;
    encoder->height = height;
    encoder->pix_fmt = choice->format;
    /* VP8's threads spin while they wait, which on a busy machine makes it several times slower. */
    encoder->thread_count = choice->codec == CODEC_VP8;
    /* With no B-frames, every frame's time and duration hold in every container and every player.
     */
    encoder->max_b_frames = 0;
    configure(encoder, choice->codec, encoding, traits);
    return encoder;
}
