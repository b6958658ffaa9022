#include "elements.h"
#include "files/picture.h"

/* The library's options come first, so that their table serves here too. */
typedef struct Params {
    spate_blend_params blend;
    const char *source, *mask;
} Params;

struct _GstSpatePoisson {
    GstSpateFilter parent;
    /* The blend, and what it was made from. */
    spate_blend *blend;
    GstSpateDevice *device;
    Params params;
    int width, height;
    picture source, mask;
};

G_DEFINE_TYPE(GstSpatePoisson, gst_spate_poisson, GST_SPATE_TYPE_FILTER)

static const spate_option options[] = {
    {"source", "The picture to clone into each frame", SPATE_TEXT(Params, source)},
    {"mask",
     "A picture that is white where the source is cloned; by default, wherever it is opaque",
     SPATE_TEXT(Params, mask)},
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

static spate_status load(picture *still, const char **loaded, const char *path, spate_error *error)
{
    if (*loaded == path)
        return SPATE_OK;
    picture_clear(still);
    *loaded = NULL;
    g_autoptr(GError) reason = NULL;
    if (path && !picture_read(still, path, &reason))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s: %s", path, reason->message);
    *loaded = path;
    return SPATE_OK;
}

static spate_status load_stills(GstSpatePoisson *self, const Params *params, spate_error *error)
{
    SPATE_TRY(load(&self->source, &self->params.source, params->source, error));
    return load(&self->mask, &self->params.mask, params->mask, error);
}

/* An animated source may leave the frame, which then passes as it is. */
static gboolean is_in_frame(const GstSpatePoisson *self)
{
    const spate_blend_params *place = &self->params.blend;
    return place->x < self->width && place->x + self->source.image.width > 0 &&
           place->y < self->height && place->y + self->source.image.height > 0;
}

static spate_status process(const GstSpateCall *call, spate_error *error)
{
    GstSpatePoisson *self = GST_SPATE_POISSON(call->filter);
    GstSpateDevice *device = GST_SPATE_TRANSFORM(self)->device;
    const spate_image *frame = call->src;
    if (device != self->device || frame->width != self->width || frame->height != self->height ||
        !spate_schema_equal(&schema, &self->params, call->params)) {
        drop_blend(self);
        SPATE_TRY(load_stills(self, call->params, error));
        self->params = *(const Params *)call->params;
        self->width = frame->width;
        self->height = frame->height;
        if (is_in_frame(self))
            SPATE_TRY(spate_blend_create(&self->blend, call->context, &self->source.image,
                                         self->params.mask ? &self->mask.image : NULL, self->width,
                                         self->height, &self->params.blend, error));
        self->device = gst_spate_device_ref(device);
    }
    return self->blend ? spate_blend_apply(self->blend, frame, call->dst, NULL, error)
                       : spate_image_copy(call->context, frame, call->dst, error);
}

#define PARENT GST_BASE_TRANSFORM_CLASS(gst_spate_poisson_parent_class)

static gboolean stop(GstBaseTransform *transform)
{
    GstSpatePoisson *self = GST_SPATE_POISSON(transform);
    drop_blend(self);
    load_stills(self, &(Params){0}, NULL);
    return PARENT->stop(transform);
}

static gboolean start(GstBaseTransform *transform)
{
    if (!PARENT->start(transform))
        return FALSE;
    spate_error error;
    if (load_stills(GST_SPATE_POISSON(transform), GST_SPATE_TRANSFORM(transform)->frame_params,
                    &error) == SPATE_OK)
        return TRUE;
    gst_spate_post_error(GST_ELEMENT(transform), &error);
    stop(transform);
    return FALSE;
}

static void gst_spate_poisson_class_init(GstSpatePoissonClass *klass)
{
    GstSpateFilterClass *filter = GST_SPATE_FILTER_CLASS(klass);
    GST_BASE_TRANSFORM_CLASS(klass)->start = start;
    GST_BASE_TRANSFORM_CLASS(klass)->stop = stop;
    filter->process = process;
    filter->keeps_format = TRUE;
    gst_spate_filter_class_describe(filter, &schema,
                                    "RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, xRGB, xBGR, RGB, BGR, "
                                    "RGBA64_LE, GRAY8, GRAY16_LE");
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Poisson blend", "Filter/Effect/Video",
        "Clones a picture seamlessly into each frame", GST_SPATE_AUTHOR);
}

static void gst_spate_poisson_init(GstSpatePoisson *self)
{
}
