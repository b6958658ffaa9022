#include "io/video/read/alpha_track.h"

#include "io/pictures/codecs.h"
#include "io/video/frames.h"
#include "io/video/read/boxes.h"

gboolean alpha_track_open(alpha_track *self, const decoder *color, GError **error)
{
    if (!alpha_stream(color->file))
        return TRUE;
    self->is_premultiplied = is_premultiplied(color->file, color->stream);
    self->decoded = av_frame_alloc();
    return (self->video = decoder_open(color->job, alpha_stream, error)) != NULL;
}

void alpha_track_clear(alpha_track *self)
{
    g_clear_pointer(&self->video, decoder_free);
    av_frame_free(&self->decoded);
    graph_clear(&self->to_rgba);
    graph_clear(&self->to_grey);
}

static gboolean read_at(alpha_track *self, gint64 time, GError **error)
{
    AVFrame *alpha = self->decoded;
    g_autoptr(GError) failure = NULL;
    gboolean has_frame = alpha->buf[0] ? decoder_read(self->video, alpha, &failure)
                                       : decoder_start(self->video, time, alpha, &failure);
    while (has_frame && to_micros(alpha->pts, self->video->stream->time_base) < time)
        has_frame = decoder_read(self->video, alpha, &failure);
    return pass_failure(error, &failure) &&
           (has_frame || FAIL(error, "its alpha ends before its colour does"));
}

static gboolean convert(graph *converter, AVFrame *frame, enum AVPixelFormat format, GError **error)
{
    if (!graph_takes(converter, frame)) {
        g_autoptr(GString) filters = g_string_new(NULL);
        append_conversion(filters, sampling_of(frame), sampling_for(format, frame), NULL, FALSE);
        if (!graph_open(converter, frame, AV_TIME_BASE_Q, filters->str, error))
            return FALSE;
    }
    return graph_push(converter, frame, error) && graph_pull(converter, frame, error);
}

gboolean alpha_track_merge(alpha_track *self, AVFrame *frame, AVRational time_base, GError **error)
{
    if (!self->video)
        return TRUE;
    AVFrame *alpha = self->decoded;
    const gboolean is_deep = format_depth(frame->format) > 8;
    if (!read_at(self, to_micros(frame->pts, time_base), error) ||
        !convert(&self->to_rgba, frame, is_deep ? AV_PIX_FMT_RGBA64LE : AV_PIX_FMT_RGBA, error) ||
        !convert(&self->to_grey, alpha, is_deep ? AV_PIX_FMT_GRAY16LE : AV_PIX_FMT_GRAY8, error))
        return FALSE;
    if (alpha->width != frame->width || alpha->height != frame->height)
        return FAIL(error, "its alpha is not the size of its picture");
    const picture merged = {frame_as_image(frame)}, plane = {frame_as_image(alpha)};
    const int bytes = is_deep ? 2 : 1;
    for (guint32 y = 0; y < (guint32)frame->height; y++)
        for (size_t x = 0; x < (size_t)frame->width; x++)
            sample_set(picture_row(&merged, y), 4 * x + 3, bytes,
                       sample_get(picture_row(&plane, y), x, bytes));
    if (self->is_premultiplied)
        picture_unpremultiply(&merged);
    return TRUE;
}
