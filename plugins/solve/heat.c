/* The first frame is the starting temperature, and each later frame only triggers a time step. A
 * still picture has no frame rate, so the element generates its frames. */
#include "core/context.h"
#include "elements.h"
#include "pixel/array.h"
#include "pixel/format.h"
#include "solve/heat/options.h"

#define USUAL_FPS 30
#define USUAL_DURATION 10

/* The library's options come first, so that their table serves here too. */
typedef struct Params {
    spate_plate_params plate;
    const spate_image *conductivity;
    double duration;
} Params;

struct _GstSpateHeat {
    GstSpateFilter parent;
    /* The plate, and what it was made from. */
    spate_plate *plate;
    GstSpateDevice *device;
    spate_plate_params params;
    const gchar *conductivity_path;
    int width, height;

    GstVideoInfo output;
    gboolean takes_stills;
    const gchar *next_conductivity_path;
    GstBuffer *still;
    guint64 frame, last_frame; /* of the stills so far */
};

G_DEFINE_TYPE(GstSpateHeat, gst_spate_heat, GST_SPATE_TYPE_FILTER)

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_heat_parent_class)

enum {
    OPTION_CONDUCTIVITY,
};

static const spate_option options[] = {
    [OPTION_CONDUCTIVITY] = {"conductivity", "A picture, where white conducts and black insulates",
                             SPATE_IMAGE(Params, conductivity, true)},
    {"duration", "Seconds for which a still picture plays", SPATE_NUMBER(Params, duration, 0, 1e6)},
    SPATE_PLATE_OPTIONS,
    {0},
};

static void set_defaults(void *params)
{
    *(Params *)params = (Params){spate_plate_defaults(), NULL, USUAL_DURATION};
}

static spate_status check(const void *params, spate_error *error)
{
    return spate_plate_schema.check(params, error);
}

static const spate_schema schema = {"heat", sizeof(Params), set_defaults, options, check};

static void drop_plate(GstSpateHeat *self)
{
    g_clear_pointer(&self->plate, spate_plate_destroy);
    g_clear_pointer(&self->device, gst_spate_device_unref);
}

static spate_status new_plate(GstSpateHeat *self, const spate_call *call, const spate_image *start,
                              spate_error *error)
{
    drop_plate(self);
    self->width = call->in[0].width;
    self->height = call->in[0].height;
    self->conductivity_path = self->next_conductivity_path;
    self->device = gst_spate_device_ref(GST_SPATE_TRANSFORM(self)->worker.device);
    SPATE_TRY(spate_plate_create(&self->plate, call->context, self->width, self->height,
                                 &self->params, error));
    return spate_plate_set_pictures(self->plate, start,
                                    ((const Params *)call->params)->conductivity, error);
}

static spate_status replace_plate_via(GstSpateHeat *self, const spate_call *call,
                                      const spate_array *temperature, spate_error *error)
{
    SPATE_TRY(spate_plate_read(self->plate, temperature, error));
    SPATE_TRY(new_plate(self, call, NULL, error));
    return spate_plate_set(self->plate, temperature, NULL, error);
}

/* Keeps the temperature, which leaves the device only to move to another CUDA context. */
static spate_status replace_plate(GstSpateHeat *self, const spate_call *call, spate_error *error)
{
    spate_context *context = call->context;
    spate_array temperature =
        spate_array_tight(SPATE_TYPE_FLOAT64, self->width, self->height, NULL);
    if (context == self->device->context)
        temperature.memory = context->kernel_memory;
    SPATE_TRY(spate_alloc(context, temperature.memory,
                          (size_t)temperature.stride * (size_t)self->height, &temperature.data,
                          error));
    const spate_status status = replace_plate_via(self, call, &temperature, error);
    spate_free(context, temperature.memory, temperature.data);
    return status;
}

static spate_status run(GstSpateFilter *filter, const spate_call *call, spate_error *error)
{
    GstSpateHeat *self = GST_SPATE_HEAT(filter);
    const spate_plate_params before = self->params;
    self->params = ((const Params *)call->params)->plate;
    if (self->output.fps_n)
        self->params.time_step = (double)self->output.fps_d / self->output.fps_n;
    if (!self->plate || self->width != call->in[0].width || self->height != call->in[0].height) {
        SPATE_TRY(new_plate(self, call, &call->in[0].image, error));
    } else {
        if (self->device != GST_SPATE_TRANSFORM(self)->worker.device ||
            self->conductivity_path != self->next_conductivity_path ||
            !spate_schema_equal(&spate_plate_schema, &before, &self->params))
            SPATE_TRY(replace_plate(self, call, error));
        SPATE_TRY(spate_plate_step(self->plate, error));
    }
    return spate_plate_draw(self->plate, &call->out.image, error);
}

static GstClockTime time_of(const GstSpateHeat *self, guint64 frame)
{
    return gst_util_uint64_scale(frame, self->output.fps_d * GST_SECOND,
                                 (guint64)self->output.fps_n);
}

static void begin_still(GstSpateHeat *self, GstBuffer *still)
{
    const double seconds =
        ((const Params *)&GST_SPATE_TRANSFORM(self)->worker.frame_params)->duration;
    const double frames = (seconds == SPATE_AUTO ? USUAL_DURATION : seconds) * self->output.fps_n /
                          self->output.fps_d;
    gst_clear_buffer(&self->still);
    self->still = still;
    self->last_frame = self->frame + (guint64)fmax(round(frames), 1) - 1;
    drop_plate(self);
}

static GstBuffer *next_tick(GstSpateHeat *self)
{
    GstBuffer *tick = gst_buffer_copy(self->still);
    GST_BUFFER_FLAG_UNSET(tick, GST_BUFFER_FLAG_DISCONT);
    GST_BUFFER_PTS(tick) = GST_BASE_TRANSFORM(self)->segment.start + time_of(self, self->frame);
    GST_BUFFER_DTS(tick) = GST_CLOCK_TIME_NONE;
    GST_BUFFER_DURATION(tick) = time_of(self, self->frame + 1) - time_of(self, self->frame);
    if (self->frame++ == self->last_frame)
        gst_clear_buffer(&self->still);
    gst_spate_worker_take_params(&GST_SPATE_TRANSFORM(self)->worker);
    return tick;
}

static GstFlowReturn generate_output(GstBaseTransform *transform, GstBuffer **output)
{
    GstSpateHeat *self = GST_SPATE_HEAT(transform);
    if (transform->queued_buf && self->takes_stills)
        begin_still(self, g_steal_pointer(&transform->queued_buf));
    GstFlowReturn flow;
    do {
        if (self->still)
            transform->queued_buf = next_tick(self);
        GST_OBJECT_LOCK(self);
        self->next_conductivity_path =
            GST_SPATE_TRANSFORM(self)->worker.options[OPTION_CONDUCTIVITY].path;
        GST_OBJECT_UNLOCK(self);
        flow = PARENT->generate_output(transform, output);
    } while (flow == GST_FLOW_OK && !*output && self->still);
    return flow;
}

static gboolean has_no_rate(const GstStructure *fields)
{
    gint frames = 0, seconds = 0;
    return gst_structure_get_fraction(fields, "framerate", &frames, &seconds) && frames == 0;
}

/* A still input allows any output rate, and any output rate allows a still input. */
static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    g_autoptr(GstCaps) same =
        gst_caps_make_writable(PARENT->transform_caps(transform, direction, caps, NULL));
    for (guint i = 0; direction == GST_PAD_SINK && i < gst_caps_get_size(same); i++)
        if (has_no_rate(gst_caps_get_structure(same, i)))
            gst_structure_set(gst_caps_get_structure(same, i), "framerate", GST_TYPE_FRACTION_RANGE,
                              1, G_MAXINT, G_MAXINT, 1, NULL);
    if (direction == GST_PAD_SRC) {
        GstCaps *stills = gst_caps_copy(same);
        gst_caps_set_simple(stills, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
        same = gst_caps_merge(same, stills);
    }
    return gst_spate_caps_filter(same, filter);
}

static GstCaps *fixate_caps(GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps,
                            GstCaps *candidates)
{
    candidates = gst_caps_make_writable(candidates);
    for (guint i = 0; i < gst_caps_get_size(candidates); i++)
        gst_structure_fixate_field_nearest_fraction(gst_caps_get_structure(candidates, i),
                                                    "framerate", USUAL_FPS, 1);
    return PARENT->fixate_caps(transform, direction, caps, candidates);
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstSpateHeat *self = GST_SPATE_HEAT(transform);
    gst_clear_buffer(&self->still);
    if (!PARENT->set_caps(transform, in, out) || !gst_video_info_from_caps(&self->output, out))
        return FALSE;
    self->takes_stills = has_no_rate(gst_caps_get_structure(in, 0)) && self->output.fps_n;
    return TRUE;
}

static void start_again(GstSpateHeat *self)
{
    drop_plate(self);
    gst_clear_buffer(&self->still);
    self->frame = 0;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    const gboolean restarts = GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP;
    const gboolean handled = PARENT->sink_event(transform, event);
    if (restarts)
        start_again(GST_SPATE_HEAT(transform));
    return handled;
}

static gboolean stop(GstBaseTransform *transform)
{
    start_again(GST_SPATE_HEAT(transform));
    return PARENT->stop(transform);
}

static void gst_spate_heat_class_init(GstSpateHeatClass *klass)
{
    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    transform->transform_caps = transform_caps;
    transform->fixate_caps = fixate_caps;
    transform->set_caps = set_caps;
    transform->generate_output = generate_output;
    transform->sink_event = sink_event;
    transform->stop = stop;
    static const spate_op op = {
        .name = "heat",
        .title = "Heat conduction",
        .summary = "Takes a picture as a plate's temperature, and plays it diffusing",
        .schema = &schema,
        .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS}},
        .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS},
        .traits = SPATE_MAKES_COLOR,
    };
    gst_spate_class_describe(klass, &op);
    klass->parent_class.run = run;
}

static void gst_spate_heat_init(GstSpateHeat *self)
{
    /* A dropped frame would be a lost step. */
    gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(self), FALSE);
}
