#include "cli/video_encoders.h"

/* Y444 is for odd sizes, which H.264 cannot have at 4:2:0. With B-frames, mp4mux cuts the last
 * frames off a video of variable rate. */
static const char *const h264[] = {
    "videoconvert ! video/x-raw,format=I420,width=[2,32768,2],height=[2,32768,2];"
    "video/x-raw,format=Y444 ! "
    "x264enc pass=qual quantizer=18 vbv-buf-capacity=0 bframes=0 speed-preset=veryfast ! h264parse",
    "videoconvert ! openh264enc rate-control=off qp-min=18 qp-max=18 ! h264parse",
    NULL,
};
static const char *const vp8[] = {
    "videoconvert ! vp8enc end-usage=cq cq-level=8 target-bitrate=200000000 deadline=1 cpu-used=4",
    NULL,
};
static const char *const png[] = {
    "videoconvert ! video/x-raw,format=RGBA ! pngenc compression-level=1", NULL};
static const char *const aac[] = {
    "audioconvert ! audioresample ! avenc_aac bitrate=192000",
    "audioconvert ! audioresample ! voaacenc bitrate=192000",
    NULL,
};
static const char *const opus[] = {"audioconvert ! audioresample ! opusenc bitrate=160000", NULL};

static const struct {
    const char *muxer;
    const char *const *video, *const *audio;
} containers[] = {
    [FILE_MP4] = {"mp4mux", h264, aac},
    [FILE_MOV] = {"qtmux", h264, aac},
    [FILE_MKV] = {"matroskamux", h264, opus},
    [FILE_WEBM] = {"webmmux", vp8, opus},
};

GstElement *new_muxer(file_type container, GError **error)
{
    GstElement *muxer = gst_element_factory_make(containers[container].muxer, NULL);
    if (!muxer)
        set_failure(error, "GStreamer's %s is not installed", containers[container].muxer);
    return muxer;
}

static GstElement *first_installed(const char *const *choices, GError **error)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (; *choices; choices++) {
        g_autoptr(GError) reason = NULL;
        GstElement *encoder = pipeline_parse(*choices, &reason);
        if (encoder)
            return encoder;
        g_string_append_printf(reasons, "%s%s", reasons->len ? ", " : "", reason->message);
    }
    set_failure(error, "GStreamer has no encoder for this container: %s", reasons->str);
    return NULL;
}

GstElement *new_video_encoder(file_type container, gboolean transparent, GError **error)
{
    return first_installed(transparent ? png : containers[container].video, error);
}

GstElement *new_audio_encoder(file_type container, GError **error)
{
    return first_installed(containers[container].audio, error);
}
