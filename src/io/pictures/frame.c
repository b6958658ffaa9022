#include "io/pictures/frame.h"

static const GstVideoFormat theirs[] = {GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_RGBA,
                                        GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_GRAY16_LE,
                                        GST_VIDEO_FORMAT_RGBA64_LE};
static const spate_format ours[] = {SPATE_FORMAT_RGB, SPATE_FORMAT_RGBA, SPATE_FORMAT_GRAY8,
                                    SPATE_FORMAT_GRAY16, SPATE_FORMAT_RGBA64};

GstCaps *picture_caps(void)
{
    return gst_video_make_raw_caps(theirs, G_N_ELEMENTS(theirs));
}

void picture_pixel_shape(const picture *self, file_type type, int *width, int *height)
{
    const double aspect = picture_pixel_aspect(self, type);
    gst_util_double_to_fraction(aspect > 0.1 && aspect < 10 ? aspect : 1, width, height);
}

GstVideoInfo picture_video_info(const picture *self)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(ours) && ours[i] != self->image.format)
        i++;
    GstVideoInfo info;
    gst_video_info_set_format(&info, theirs[i], (guint)self->image.width,
                              (guint)self->image.height);
    return info;
}

GstBuffer *picture_wrap(const picture *self)
{
    const gsize size = (gsize)self->image.stride[0] * (gsize)self->image.height;
    return gst_buffer_new_wrapped_full(0, self->image.data[0], size, 0, size, NULL, NULL);
}

gboolean picture_from_frame(picture *self, const GstVideoFrame *frame, GError **error)
{
    const GstVideoInfo *info = &frame->info;
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(theirs) && theirs[i] != GST_VIDEO_INFO_FORMAT(info))
        i++;
    const picture view = {{ours[i], info->width, info->height, .data = {frame->data[0]},
                           .stride = {info->stride[0]}}};
    return picture_copy(self, &view, error);
}

static GstVideoFrame frame_of(const picture *self)
{
    return (GstVideoFrame){.info = picture_video_info(self), .data = {self->image.data[0]}};
}

gboolean picture_cover(picture *self, const picture *source, int width, int height, double aspect,
                       GError **error)
{
    if (width == source->image.width && height == source->image.height && aspect == 1)
        return picture_copy(self, source, error);
    if (!picture_init(self, source->image.format, (guint32)width, (guint32)height, error))
        return FALSE;

    const GstVideoFrame from = frame_of(source);
    GstVideoFrame to = frame_of(self);
    const double scale =
        MIN((double)from.info.width / width / aspect, (double)from.info.height / height);
    const int used_width = MAX((int)(scale * width * aspect + 0.01), 1);
    const int used_height = MAX((int)(scale * height + 0.01), 1);

    GstStructure *window = gst_structure_new(
        "window", GST_VIDEO_CONVERTER_OPT_SRC_X, G_TYPE_INT, (from.info.width - used_width) / 2,
        GST_VIDEO_CONVERTER_OPT_SRC_Y, G_TYPE_INT, (from.info.height - used_height) / 2,
        GST_VIDEO_CONVERTER_OPT_SRC_WIDTH, G_TYPE_INT, used_width,
        GST_VIDEO_CONVERTER_OPT_SRC_HEIGHT, G_TYPE_INT, used_height, NULL);
    GstVideoConverter *converter = gst_video_converter_new(&from.info, &to.info, window);
    if (!converter)
        return FAIL(error, "cannot scale it to %dx%d", width, height);
    gst_video_converter_frame(converter, &from, &to);
    gst_video_converter_free(converter);
    return TRUE;
}
