/* One spelling for what FFmpeg renamed between 5.1 and 8. */
#ifndef SPATE_IO_VIDEO_AV_VERSIONS_H
#define SPATE_IO_VIDEO_AV_VERSIONS_H

#include <glib.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

typedef struct field_order {
    gboolean is_interlaced, is_top_first;
} field_order;

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)

#define FRAME_DURATION(frame) ((frame)->duration)

static inline gboolean frame_is_key(const AVFrame *frame)
{
    return (frame->flags & AV_FRAME_FLAG_KEY) != 0;
}

static inline field_order frame_fields(const AVFrame *frame)
{
    return (field_order){(frame->flags & AV_FRAME_FLAG_INTERLACED) != 0,
                         (frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0};
}

static inline void frame_set_fields(AVFrame *frame, field_order order)
{
    frame->flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
    frame->flags |= (order.is_interlaced ? AV_FRAME_FLAG_INTERLACED : 0) |
                    (order.is_top_first ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
}

static inline const uint8_t *stream_side_data(const AVStream *stream,
                                              enum AVPacketSideDataType type, size_t *size)
{
    const AVCodecParameters *coded = stream->codecpar;
    const AVPacketSideData *found =
        av_packet_side_data_get(coded->coded_side_data, coded->nb_coded_side_data, type);
    if (found && size)
        *size = found->size;
    return found ? found->data : NULL;
}

static inline uint8_t *stream_new_side_data(AVStream *stream, enum AVPacketSideDataType type,
                                            size_t size)
{
    AVCodecParameters *coded = stream->codecpar;
    const AVPacketSideData *made =
        av_packet_side_data_new(&coded->coded_side_data, &coded->nb_coded_side_data, type, size, 0);
    return made ? made->data : NULL;
}

#else

#define FRAME_DURATION(frame) ((frame)->pkt_duration)
#define stream_side_data av_stream_get_side_data
#define stream_new_side_data av_stream_new_side_data

static inline gboolean frame_is_key(const AVFrame *frame)
{
    return frame->key_frame;
}

static inline field_order frame_fields(const AVFrame *frame)
{
    return (field_order){frame->interlaced_frame, frame->top_field_first};
}

static inline void frame_set_fields(AVFrame *frame, field_order order)
{
    frame->interlaced_frame = order.is_interlaced;
    frame->top_field_first = order.is_top_first;
}

#endif

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100)

static inline const void *codec_list(const AVCodec *codec, enum AVCodecConfig config)
{
    const void *list = NULL;
    avcodec_get_supported_config(NULL, codec, config, 0, &list, NULL);
    return list;
}

#define CODEC_PIXEL_FORMATS(codec) codec_list(codec, AV_CODEC_CONFIG_PIX_FORMAT)
#define CODEC_SAMPLE_RATES(codec) codec_list(codec, AV_CODEC_CONFIG_SAMPLE_RATE)

#else

#define CODEC_PIXEL_FORMATS(codec) ((codec)->pix_fmts)
#define CODEC_SAMPLE_RATES(codec) ((codec)->supported_samplerates)

#endif

#endif
