#include "io/video/graph.h"

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>

static char *describe_source(const AVFrame *like, AVRational base)
{
    if (like->width)
        return g_strdup_printf("buffer@in=video_size=%dx%d:pix_fmt=%d:time_base=%d/%d", like->width,
                               like->height, like->format, base.num, base.den);
    char layout[256];
    av_channel_layout_describe(&like->ch_layout, layout, sizeof(layout));
    return g_strdup_printf("abuffer@in=sample_rate=%d:sample_fmt=%d:channel_layout='%s':"
                           "time_base=%d/%d",
                           like->sample_rate, like->format, layout, base.num, base.den);
}

gboolean graph_open(graph *self, const AVFrame *like, AVRational time_base, const char *description,
                    GError **error)
{
    graph_clear(self);
    *self = (graph){avfilter_graph_alloc(), .time_base = time_base, .like = av_frame_alloc()};
    self->like->format = like->format;
    self->like->width = like->width;
    self->like->height = like->height;
    self->like->sample_rate = like->sample_rate;
    self->like->sample_aspect_ratio = like->sample_aspect_ratio;
    self->like->colorspace = like->colorspace;
    self->like->color_range = like->color_range;
    av_channel_layout_copy(&self->like->ch_layout, &like->ch_layout);

    g_autofree char *source = describe_source(like, time_base);
    g_autofree char *whole =
        g_strdup_printf("%s%s,%sbuffersink@out", source, description, like->width ? "" : "a");
    int code = avfilter_graph_parse_ptr(self->filters, whole, NULL, NULL, NULL);
    if (code < 0 || (code = avfilter_graph_config(self->filters, NULL)) < 0)
        return FAIL(error, "FFmpeg cannot convert its %s by \"%s\": %s",
                    like->width ? "frames" : "sound", description + !!*description,
                    av_err2str(code));
    self->source =
        avfilter_graph_get_filter(self->filters, like->width ? "buffer@in" : "abuffer@in");
    self->sink = avfilter_graph_get_filter(self->filters,
                                           like->width ? "buffersink@out" : "abuffersink@out");
    return TRUE;
}

void graph_clear(graph *self)
{
    avfilter_graph_free(&self->filters);
    av_frame_free(&self->like);
    self->source = self->sink = NULL;
}

gboolean graph_takes(const graph *self, const AVFrame *frame)
{
    const AVFrame *like = self->like;
    return self->sink && like->format == frame->format && like->width == frame->width &&
           like->height == frame->height && like->sample_rate == frame->sample_rate &&
           like->colorspace == frame->colorspace && like->color_range == frame->color_range &&
           like->sample_aspect_ratio.num == frame->sample_aspect_ratio.num &&
           like->sample_aspect_ratio.den == frame->sample_aspect_ratio.den &&
           (frame->width || av_channel_layout_compare(&like->ch_layout, &frame->ch_layout) == 0);
}

gboolean graph_push(graph *self, AVFrame *frame, GError **error)
{
    const int code = self->source ? av_buffersrc_add_frame(self->source, frame) : 0;
    return code >= 0 || av_failure(error, "a frame cannot be converted", code, NULL);
}

gboolean graph_pull(graph *self, AVFrame *frame, GError **error)
{
    av_frame_unref(frame);
    const int code = self->sink ? av_buffersink_get_frame(self->sink, frame) : AVERROR_EOF;
    if (code < 0)
        return code != AVERROR(EAGAIN) && code != AVERROR_EOF &&
               av_failure(error, "a frame cannot be converted", code, NULL);
    frame->pts = av_rescale_q(frame->pts, av_buffersink_get_time_base(self->sink), self->time_base);
    return TRUE;
}
