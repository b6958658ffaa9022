#include "io/video/read/crop.h"

#include <libavutil/intreadwrite.h>
#include <math.h>

#include "io/video/read/boxes.h"
#include "io/video/spans.h"

enum {
    EBML_SEGMENT = 0x18538067,
    EBML_TRACKS = 0x1654ae6b,
    EBML_TRACK = 0xae,
    EBML_VIDEO = 0xe0,
    EBML_CROP_BOTTOM = 0x54aa,
    EBML_CROP_TOP = 0x54bb,
    EBML_CROP_LEFT = 0x54cc,
    EBML_CROP_RIGHT = 0x54dd,
    EBML_DISPLAY_WIDTH = 0x54b0,
    EBML_DISPLAY_HEIGHT = 0x54ba,
};

static int pixels_in(span video, guint32 id)
{
    return (int)MIN(ebml_number(video, id), SPATE_MAX_SIDE);
}

static frame_crop matroska_crop(span file, const AVStream *stream)
{
    const span tracks = ebml_child(ebml_child(file, EBML_SEGMENT, 0), EBML_TRACKS, 0);
    const span video = ebml_child(ebml_child(tracks, EBML_TRACK, stream->index), EBML_VIDEO, 0);
    frame_crop crop = {pixels_in(video, EBML_CROP_LEFT), pixels_in(video, EBML_CROP_TOP),
                       pixels_in(video, EBML_CROP_RIGHT), pixels_in(video, EBML_CROP_BOTTOM)};
    /* The display size refers to the cropped frame. */
    const gint64 width = pixels_in(video, EBML_DISPLAY_WIDTH);
    const gint64 height = pixels_in(video, EBML_DISPLAY_HEIGHT);
    if (width && height && (crop.left || crop.top || crop.right || crop.bottom))
        av_reduce(&crop.aspect.num, &crop.aspect.den,
                  width * (stream->codecpar->height - crop.top - crop.bottom),
                  height * (stream->codecpar->width - crop.left - crop.right), G_MAXINT);
    return crop;
}

static frame_crop quicktime_crop(const demuxer *file, const AVStream *stream)
{
    guint8 bytes[32];
    if (!read_sample_property(file, stream, "clap", bytes, sizeof(bytes)))
        return (frame_crop){0};
    /* Width, height, and the offsets of the centre, each as a fraction. */
    double values[4];
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        values[i] = (gint32)AV_RB32(bytes + 8 * i) / MAX((double)AV_RB32(bytes + 8 * i + 4), 1);
        if (fabs(values[i]) > SPATE_MAX_SIDE)
            return (frame_crop){0};
    }
    const int across = stream->codecpar->width - (int)lround(values[0]);
    const int down = stream->codecpar->height - (int)lround(values[1]);
    const int left = (int)floor(across / 2.0 + values[2]), top = (int)floor(down / 2.0 + values[3]);
    return (frame_crop){left, top, across - left, down - top};
}

frame_crop crop_of(const demuxer *file, const AVStream *stream)
{
    const frame_crop crop = demuxer_is(file, "matroska")
                                ? matroska_crop(span_of_file(fileno(file->file)), stream)
                                : quicktime_crop(file, stream);
    const gboolean fits = (crop.left | crop.top | crop.right | crop.bottom) >= 0 &&
                          crop.left + crop.right < stream->codecpar->width &&
                          crop.top + crop.bottom < stream->codecpar->height;
    return fits ? crop : (frame_crop){0};
}
