#include "io/video/read/mdpm.h"

#include <libavutil/timecode.h>

#define SIGNATURE "\x17\xee\x8c\x60\xf8\x4d\x11\xd9\x8c\xd6\x08\0\x20\x0c\x9a\x66MDPM"

enum {
    PACK_BYTES = 5, /* a tag and its value */
    TIMECODE = 0x13,
    DATE = 0x18,
    TIME = 0x19,
    FIRST_CAMERA_TAG = 0x70,
};

/* Removes H.264's emulation prevention bytes. Returns how many bytes it wrote. */
static size_t unescape(guint8 *to, size_t room, const guint8 *from, const guint8 *end)
{
    size_t size = 0;
    for (int zeros = 0; from < end && size < room; from++) {
        if (zeros < 2 || *from != 3)
            to[size++] = *from;
        zeros = *from ? 0 : zeros + 1;
    }
    return size;
}

/* Of binary-coded decimal. */
static int decimal(int byte)
{
    return (byte >> 4) * 10 + (byte & 15);
}

static void tag_date(AVFormatContext *format, const guint8 *date, const guint8 *time,
                     gint64 elapsed)
{
    /* The zone is a sign and a count of half hours, or all ones if it is not known. */
    const int half_hours = date[0] == 0xff ? 0 : (date[0] & 0x1f) * (date[0] & 0x20 ? -1 : 1);
    g_autoptr(GDateTime) local =
        g_date_time_new_utc(decimal(date[1]) * 100 + decimal(date[2]), decimal(date[3]),
                            decimal(time[0]), decimal(time[1]), decimal(time[2]), decimal(time[3]));
    const gint64 ahead = half_hours * G_TIME_SPAN_HOUR / 2 + elapsed - elapsed % G_TIME_SPAN_SECOND;
    g_autoptr(GDateTime) start = local ? g_date_time_add(local, -ahead) : NULL;
    g_autofree char *text = start ? g_date_time_format_iso8601(start) : NULL;
    if (text)
        av_dict_set(&format->metadata, "creation_time", text, AV_DICT_DONT_OVERWRITE);
}

static void tag_timecode(AVStream *stream, AVRational rate, const guint8 *value, gint64 elapsed)
{
    const int hours = decimal(value[3] & 0x3f), minutes = decimal(value[2] & 0x7f);
    /* It counts pairs of frames at 50 and 60 a second. */
    const int seconds = decimal(value[1] & 0x7f),
              frames = decimal(value[0] & 0x3f) * (av_q2d(rate) > 31 ? 2 : 1);
    const gboolean drops = value[0] & 0x40 && rate.den == 1001 && rate.num % 30000 == 0;
    const int flags = AV_TIMECODE_FLAG_24HOURSMAX | (drops ? AV_TIMECODE_FLAG_DROPFRAME : 0);
    AVTimecode own, day;
    if (hours >= 24 ||
        av_timecode_init_from_components(&own, rate, flags, hours, minutes, seconds, frames, NULL) <
            0 ||
        av_timecode_init_from_components(&day, rate, flags, 24, 0, 0, 0, NULL) < 0)
        return;
    char text[AV_TIMECODE_STR_SIZE];
    av_timecode_make_string(&own, text,
                            day.start - (int)(from_micros(elapsed, av_inv_q(rate)) % day.start));
    av_dict_set(&stream->metadata, "timecode", text, AV_DICT_DONT_OVERWRITE);
}

/* From the time that tags_copy_file() takes a timecode to be of, to the packet's. */
static gint64 time_before(const demuxer *file, const AVStream *stream, const AVPacket *packet)
{
    if (packet->pts == AV_NOPTS_VALUE || stream->start_time == AV_NOPTS_VALUE)
        return 0;
    const gint64 start = file->job->start > 0 ? MAX(file->format->start_time, 0)
                                              : to_micros(stream->start_time, stream->time_base);
    return to_micros(packet->pts, stream->time_base) - start;
}

gboolean mdpm_read(const demuxer *file, AVStream *stream, const AVPacket *packet)
{
    const guint8 *found =
        memmem(packet->data, (size_t)packet->size, SIGNATURE, sizeof(SIGNATURE) - 1);
    if (!found || stream->codecpar->codec_id != AV_CODEC_ID_H264)
        return FALSE;
    guint8 bytes[1 + G_MAXUINT8 * PACK_BYTES] = {0}; /* a count, and the packs */
    const size_t size =
        unescape(bytes, sizeof(bytes), found + sizeof(SIGNATURE) - 1, packet->data + packet->size);
    const guint8 *values[FIRST_CAMERA_TAG] = {0};
    gboolean has_more = FALSE;
    for (size_t i = 0, at = 1; i < bytes[0] && at + PACK_BYTES <= size; i++, at += PACK_BYTES) {
        if (bytes[at] < FIRST_CAMERA_TAG)
            values[bytes[at]] = bytes + at + 1;
        else
            has_more = TRUE;
    }
    const gint64 elapsed = time_before(file, stream, packet);
    const AVRational rate = av_guess_frame_rate(file->format, stream, NULL);
    if (values[DATE] && values[TIME])
        tag_date(file->format, values[DATE], values[TIME], elapsed);
    if (values[TIMECODE] && av_q2d(rate) >= 1 && av_q2d(rate) <= 60)
        tag_timecode(stream, rate, values[TIMECODE], elapsed);
    return has_more;
}
