#include "elements.h"
#include "pixel/format.h"

/* The library's options come first, so that their table serves here too. */
typedef struct Params {
    spate_blend_params blend;
    const spate_image *source, *mask;
} Params;

struct _GstSpatePoisson {
    GstSpateFilter parent;
    /* The blend, and what it was made from. */
    spate_blend *blend;
    GstSpateDevice *device;
    Params params;
    int width, height;
    guint stills_serial;
};

G_DEFINE_TYPE(GstSpatePoisson, gst_spate_poisson, GST_SPATE_TYPE_FILTER)

static const spate_option options[] = {
    {"source", "The picture to clone into each frame", SPATE_IMAGE(Params, source, SPATE_FIT_ANY)},
    {"mask",
     "A picture that is white where the source is cloned; by default, wherever it is opaque",
     SPATE_IMAGE(Params, mask, SPATE_FIT_ANY), .unit = SPATE_MATTE},
    SPATE_BLEND_OPTIONS,
    {0},
};

static void set_defaults(void *params)
{
    *(Params *)params = (Params){spate_blend_defaults()};
}

static spate_status check(const void *params, spate_error *error)
{
    SPATE_REQUIRE(((const Params *)params)->source, error, "source is not set");
    return SPATE_OK;
}

static const spate_schema schema = {"poisson", sizeof(Params), set_defaults, options, check};

static void drop_blend(GstSpatePoisson *self)
{
    g_clear_pointer(&self->blend, spate_blend_destroy);
    g_clear_pointer(&self->device, gst_spate_device_unref);
}

/* An animated source may leave the frame, which then passes as it is. */
static gboolean is_in_frame(const Params *params, const spate_image *frame)
{
    const spate_blend_params *place = &params->blend;
    return params->source && place->x < frame->width && place->x + params->source->width > 0 &&
           place->y < frame->height && place->y + params->source->height > 0;
}

/* A source and its mask are set one after the other, and between the two they may not match. */
static spate_status renew_blend(GstSpatePoisson *self, const spate_call *call, gboolean suits,
                                spate_error *error)
{
    const Params *params = call->params;
    const spate_image *frame = &call->in[0].image;
    spate_blend *blend = NULL;
    const spate_status status =
        is_in_frame(params, frame)
            ? spate_blend_create(&blend, call->context, params->source, params->mask, frame->width,
                                 frame->height, &params->blend, error)
            : SPATE_OK;
    if (status != SPATE_OK && !self->device)
        return status;
    if (status != SPATE_OK)
        gst_spate_warn_of_setting(GST_ELEMENT(self), error);
    if (status == SPATE_OK || !suits) {
        drop_blend(self);
        self->blend = blend;
        self->device = gst_spate_device_ref(GST_SPATE_TRANSFORM(self)->worker.device);
    }
    self->params = *params;
    self->stills_serial = self->parent.parent.worker.stills_serial;
    self->width = frame->width;
    self->height = frame->height;
    return SPATE_OK;
}

static spate_status run(GstSpateFilter *filter, const spate_call *call, spate_error *error)
{
    GstSpatePoisson *self = GST_SPATE_POISSON(filter);
    const spate_image *frame = &call->in[0].image;
    const gboolean suits = GST_SPATE_TRANSFORM(self)->worker.device == self->device &&
                           frame->width == self->width && frame->height == self->height;
    if (!suits || self->parent.parent.worker.stills_serial != self->stills_serial ||
        !spate_schema_equal(&schema, &self->params, call->params))
        SPATE_TRY(renew_blend(self, call, suits, error));
    return self->blend ? spate_blend_apply(self->blend, frame, &call->out.image, NULL, error)
                       : spate_image_copy(call->context, frame, &call->out.image, error);
}

static gboolean stop(GstBaseTransform *transform)
{
    drop_blend(GST_SPATE_POISSON(transform));
    return GST_BASE_TRANSFORM_CLASS(gst_spate_poisson_parent_class)->stop(transform);
}

static void gst_spate_poisson_class_init(GstSpatePoissonClass *klass)
{
    static const spate_op op = {
        .name = "poisson",
        .title = "Poisson blend",
        .summary = "Clones a picture seamlessly into each frame",
        .schema = &schema,
        .inputs = {{"src", SPATE_PICTURE, SPATE_FORMATS(GRAY8, RGBA64)}},
        .output = {"dst", SPATE_PICTURE, SPATE_FORMATS(GRAY8, RGBA64)},
        .traits = SPATE_KEEPS_FORMAT,
    };
    gst_spate_class_describe(klass, &op);
    GST_BASE_TRANSFORM_CLASS(klass)->stop = stop;
    klass->parent_class.run = run;
}

static void gst_spate_poisson_init(GstSpatePoisson *self)
{
}
