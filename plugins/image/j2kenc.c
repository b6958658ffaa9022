/* spatej2kenc. Each frame is coded before the next is taken, so the element has no latency. */
#include "base/caps.h"
#include "elements.h"
#include "ops/j2k/options.h"
#include "pixel/format.h"

#define CODESTREAM "image/x-jpc"
#define BOXED "image/x-j2c" /* a codestream in its jp2c box, as MJ2 has it */
#define JP2 "image/jp2"

#define SIZE "width=[1, 2147483647], height=[1, 2147483647]"
#define COMPONENTS                                                                           \
    "num-components=[1, 4], colorspace={sRGB, sYUV, GRAY}, sampling={RGB, RGBA, GRAYSCALE, " \
    "YCbCr-4:4:4, YCbCr-4:2:2, YCbCr-4:2:0, YCbCrA-4:4:4:4}"

#define SOURCE_CAPS                                                                           \
    BOXED ", " SIZE ", " COMPONENTS "; " CODESTREAM ", alignment=frame, num-stripes=1, " SIZE \
          ", " COMPONENTS "; " JP2 ", " SIZE

#define DEEP_PLANES \
    GST_VIDEO_CAPS_MAKE("{I420_10LE, I422_10LE, Y444_10LE, I420_12LE, I422_12LE, Y444_12LE}")

enum {
    BOX_HEADER = 8,
};

struct _GstSpateJ2kEnc {
    GstSpateTransform parent;

    /* Under the stream lock. */
    spate_j2k_params params;
    spate_j2k_container container;
    gboolean is_boxed;
    GstSpateDevice *device; /* of the encoder */
    spate_j2k *encoder;
    GstSpateBytePool pool;
};

G_DEFINE_TYPE(GstSpateJ2kEnc, gst_spate_j2k_enc, GST_SPATE_TYPE_TRANSFORM)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_j2k_enc_parent_class)

/* Negotiation */

static const gchar *sampling_of(const spate_j2k_components *components)
{
    if (!components->is_yuv)
        return components->count == 1 ? "GRAYSCALE" : components->has_alpha ? "RGBA" : "RGB";
    return components->halved_y    ? "YCbCr-4:2:0"
           : components->halved_x  ? "YCbCr-4:2:2"
           : components->has_alpha ? "YCbCrA-4:4:4:4"
                                   : "YCbCr-4:4:4";
}

static void describe_components(GstCaps *caps, const GstSpateMedia *in,
                                const spate_j2k_params *params)
{
    const spate_image src = gst_spate_media_describe(in).image;
    const spate_j2k_components components = spate_j2k_components_of(&src, params);
    gst_caps_set_simple(caps, "num-components", G_TYPE_INT, components.count, "sampling",
                        G_TYPE_STRING, sampling_of(&components), "colorspace", G_TYPE_STRING,
                        components.is_yuv       ? "sYUV"
                        : components.count == 1 ? "GRAY"
                                                : "sRGB",
                        NULL);
    gst_caps_set_simple(caps, "profile", G_TYPE_INT, spate_j2k_capabilities(params->profile), NULL);
    if (spate_j2k_is_cinema(params->profile))
        return;
    GstVideoColorimetry colors = in->video.colorimetry;
    if (!components.is_stored) {
        colors.range = GST_VIDEO_COLOR_RANGE_0_255;
        colors.matrix = components.count == 1 ? colors.matrix : GST_VIDEO_COLOR_MATRIX_RGB;
    }
    g_autofree gchar *name = gst_video_colorimetry_to_string(&colors);
    if (name)
        gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, name, NULL);
}

static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    static const gchar *const kept[] = {
        "width", "height", "framerate", "pixel-aspect-ratio", "interlace-mode", NULL};
    g_autoptr(GstCaps) result =
        gst_caps_make_writable(gst_spate_caps_across(transform, direction, caps, kept));
    const GstSpateWorker *worker = &GST_SPATE_TRANSFORM(transform)->worker;
    spate_j2k_params params;
    GST_OBJECT_LOCK(transform);
    memcpy(&params, worker->has_frame_params ? &worker->frame_params : &worker->params,
           sizeof(params));
    GST_OBJECT_UNLOCK(transform);
    if (direction == GST_PAD_SRC && !spate_j2k_takes_deep_planes(&params)) {
        g_autoptr(GstCaps) all = result, usual = gst_spate_video_caps(SPATE_ALL_FORMATS);
        result = gst_caps_intersect_full(all, usual, GST_CAPS_INTERSECT_FIRST);
    }
    GstSpateMedia in;
    if (direction == GST_PAD_SINK && gst_caps_is_fixed(caps) && !gst_caps_is_empty(result) &&
        gst_caps_can_intersect(caps,
                               GST_PAD_TEMPLATE_CAPS(GST_PAD_PAD_TEMPLATE(transform->sinkpad))) &&
        gst_spate_media_from_caps(&in, caps))
        describe_components(result, &in, &params);
    return gst_spate_caps_filter(result, filter);
}

/* Muxers prefer the template's order. A sink that takes anything gets what a .j2c file has. */
static GstCaps *fixate_caps(GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps,
                            GstCaps *candidates)
{
    g_autoptr(GstCaps) taken = gst_pad_peer_query_caps(transform->srcpad, NULL);
    if (direction != GST_PAD_SINK || !gst_caps_is_any(taken))
        return gst_caps_fixate(candidates);
    g_autoptr(GstCaps) all = candidates, bare = gst_caps_new_empty_simple(CODESTREAM);
    return gst_caps_fixate(gst_caps_intersect(all, bare));
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstSpateJ2kEnc *self = GST_SPATE_J2K_ENC(transform);
    const GstStructure *form = gst_caps_get_structure(out, 0);
    self->container = gst_structure_has_name(form, JP2) ? SPATE_J2K_JP2 : SPATE_J2K_CODESTREAM;
    self->is_boxed = gst_structure_has_name(form, BOXED);
    return PARENT->set_caps(transform, in, out);
}

/* Data flow */

static void close_encoder(GstSpateJ2kEnc *self)
{
    g_clear_pointer(&self->encoder, spate_j2k_destroy);
    g_clear_pointer(&self->device, gst_spate_device_unref);
}

/* The worker's device changes when it follows its input to another CUDA context. */
static spate_status open_encoder(GstSpateJ2kEnc *self, spate_error *error)
{
    GstSpateDevice *device = self->parent.worker.device;
    if (self->encoder && self->device == device)
        return SPATE_OK;
    close_encoder(self);
    self->device = gst_spate_device_ref(device);
    return spate_j2k_create(&self->encoder, device->context, error);
}

static spate_status new_output(GstSpateJ2kEnc *self, GstSpateJob *job, const guint8 *data,
                               gsize size, spate_error *error)
{
    const gsize start = self->is_boxed ? BOX_HEADER : 0, total = start + size;
    g_autoptr(GstBuffer) output = NULL;
    /* Frames differ in size, so the pool's buffers have room to spare. */
    if (total > self->pool.size)
        SPATE_TRY(gst_spate_byte_pool_open(&self->pool, NULL, total + total / 2, error));
    SPATE_TRY(gst_spate_byte_pool_acquire(&self->pool, total, &output, error));
    gst_buffer_copy_into(output, job->in[0].buffer, GST_BUFFER_COPY_TIMESTAMPS, 0, (gsize)-1);
    GST_BUFFER_DTS(output) = GST_BUFFER_PTS(output);
    SPATE_TRY(gst_spate_frame_map(&job->out, self->device, &self->parent.out, output, GST_MAP_WRITE,
                                  error));
    guint8 *bytes = job->out.bytes.mapping.data;
    if (self->is_boxed) {
        GST_WRITE_UINT32_BE(bytes, (guint32)total);
        GST_WRITE_UINT32_LE(bytes + 4, GST_MAKE_FOURCC('j', 'p', '2', 'c'));
    }
    memcpy(bytes + start, data, size);
    return SPATE_OK;
}

/* Caps can name colours that a spate_image cannot, and which a cinema frame must have right. */
static spate_status describe_for_cinema(const GstVideoColorimetry *colors, spate_image *src,
                                        spate_j2k_params *params, spate_error *error)
{
    static const double gammas[] = {
        [GST_VIDEO_TRANSFER_GAMMA18] = 1.8,  [GST_VIDEO_TRANSFER_GAMMA20] = 2.0,
        [GST_VIDEO_TRANSFER_GAMMA22] = 2.2,  [GST_VIDEO_TRANSFER_GAMMA28] = 2.8,
        [GST_VIDEO_TRANSFER_ADOBERGB] = 2.2,
    };
    const gboolean is_dci_p3 = colors->primaries == GST_VIDEO_COLOR_PRIMARIES_SMPTERP431;
    if (is_dci_p3)
        src->primaries = SPATE_PRIMARIES_P3;
    SPATE_REQUIRE(src->primaries || colors->primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN, error,
                  "its primaries, H.273's %u, cannot be converted for cinema; set xyz if it is "
                  "X'Y'Z' already",
                  gst_video_color_primaries_to_iso(colors->primaries));
    if (params->gamma != SPATE_AUTO)
        return SPATE_OK;
    if (colors->transfer < G_N_ELEMENTS(gammas) && gammas[colors->transfer])
        params->gamma = gammas[colors->transfer];
    else if (is_dci_p3 && src->transfer == SPATE_TRANSFER_SDR)
        params->gamma = 2.6;
    return SPATE_OK;
}

static spate_status process(GstSpateTransform *transform, GstSpateJob *job, spate_error *error)
{
    GstSpateJ2kEnc *self = GST_SPATE_J2K_ENC(transform);
    const GstVideoInfo *info = &transform->in.video;
    spate_j2k_params params = self->params;
    params.container = self->container;
    if (GST_VIDEO_INFO_N_PLANES(info) == 3 && GST_VIDEO_INFO_COMP_DEPTH(info, 0) > 8)
        params.planar_depth = (int)GST_VIDEO_INFO_COMP_DEPTH(info, 0);
    if (self->is_boxed)
        params.bytes = MAX(params.bytes - BOX_HEADER, 1);
    if (spate_j2k_is_cinema(params.profile) && params.fps == SPATE_AUTO && info->fps_n > 0)
        params.fps = MAX((double)info->fps_n / info->fps_d, 1);
    const guint8 *data = NULL;
    gsize size = 0;
    spate_view frame = job->in[0].view;
    if (spate_j2k_is_cinema(params.profile) && !params.xyz)
        SPATE_TRY(describe_for_cinema(&info->colorimetry, &frame.image, &params, error));
    SPATE_TRY(spate_j2k_check_frame(&frame, &params, error));
    SPATE_TRY(open_encoder(self, error));
    SPATE_TRY(spate_j2k_encode(self->encoder, &frame.image, &params, &data, &size, error));
    return new_output(self, job, data, size, error);
}

/* Options are taken before the parent negotiates, since they choose the caps. */
static GstFlowReturn submit_input(GstBaseTransform *transform, gboolean discont, GstBuffer *input)
{
    GstSpateJ2kEnc *self = GST_SPATE_J2K_ENC(transform);
    const spate_j2k_params last = self->params;
    gst_spate_worker_take_params(&self->parent.worker);
    memcpy(&self->params, &self->parent.worker.frame_params, sizeof(self->params));
    if (last.profile != self->params.profile || last.depth != self->params.depth ||
        last.no_alpha != self->params.no_alpha)
        gst_base_transform_reconfigure_src(transform);
    return PARENT->submit_input_buffer(transform, discont, input);
}

static gboolean stop(GstBaseTransform *transform)
{
    GstSpateJ2kEnc *self = GST_SPATE_J2K_ENC(transform);
    close_encoder(self);
    const gboolean has_stopped = PARENT->stop(transform);
    gst_spate_byte_pool_clear(&self->pool);
    return has_stopped;
}

static void gst_spate_j2k_enc_class_init(GstSpateJ2kEncClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_spate_class_set_schema(klass, &spate_j2k_schema, FALSE);
    gst_spate_add_pad(
        element, GST_PAD_SINK,
        gst_caps_merge(gst_spate_video_caps(SPATE_ALL_FORMATS), gst_caps_from_string(DEEP_PLANES)));
    gst_spate_add_pad(element, GST_PAD_SRC, gst_caps_from_string(SOURCE_CAPS));
    gst_element_class_set_static_metadata(element, "JPEG 2000 encoder", "Codec/Encoder/Video",
                                          "Lossless, lossy and digital cinema JPEG 2000",
                                          GST_SPATE_AUTHOR);

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->transform_caps = transform_caps;
    transform->fixate_caps = fixate_caps;
    transform->set_caps = set_caps;
    transform->submit_input_buffer = submit_input;
    transform->stop = stop;
    klass->parent_class.process = process;
}

static void gst_spate_j2k_enc_init(GstSpateJ2kEnc *self)
{
}
