#include "base/properties.h"
#include "elements.h"
#include "navigation.h"
#include "ops/mandelbrot/options.h"

struct _GstSpateMandelbrotSrc {
    GstSpateSource parent;

    /* Under the object lock. The view owns its text, which a drag replaces many times a second. */
    spate_mandelbrot_params view;
    spate_zoom_params film;
    GstSpatePointer pointer;
    spate_mandelbrot *mandelbrot;

    /* Under the stream lock: the last view that made sense. */
    spate_mandelbrot_params shown;
    gboolean view_is_bad;
};

G_DEFINE_TYPE(GstSpateMandelbrotSrc, gst_spate_mandelbrot_src, GST_SPATE_TYPE_SOURCE)

#define PARENT GST_BASE_SRC_CLASS(gst_spate_mandelbrot_src_parent_class)

static void replace_text(const char **field, const char *text)
{
    g_free((char *)*field);
    *field = g_strdup(text);
}

static void set_place(spate_mandelbrot_params *view, const char *re, const char *im,
                      const char *span)
{
    replace_text(&view->re, re);
    replace_text(&view->im, im);
    replace_text(&view->span, span);
}

/* A number that is half typed must not stop a stream. */
static spate_status take_view(GstSpateMandelbrotSrc *self, double seconds, double last,
                              spate_error *error)
{
    GST_OBJECT_LOCK(self);
    spate_mandelbrot_params *view = &self->view;
    view->zoom = 0;
    const spate_status status = spate_mandelbrot_schema.check(view, error);
    if (status == SPATE_OK) {
        set_place(&self->shown, NULL, NULL, NULL);
        self->shown = *view;
        self->shown.re = self->shown.im = self->shown.span = NULL;
        set_place(&self->shown, view->re, view->im, view->span);
    }
    if (self->shown.span)
        view->zoom = self->shown.zoom = spate_zoom_at(&self->film, &self->shown, seconds, last);
    GST_OBJECT_UNLOCK(self);
    return status;
}

static spate_status draw(GstSpateSource *source, const spate_image *frame, double seconds,
                         double last, spate_error *error)
{
    GstSpateMandelbrotSrc *self = GST_SPATE_MANDELBROT_SRC(source);
    const gboolean is_bad = take_view(self, seconds, last, error) != SPATE_OK;
    if (is_bad && !self->view_is_bad)
        GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS,
                            ("%s; keeping the last good settings", error->message), (NULL));
    self->view_is_bad = is_bad;
    return spate_mandelbrot_draw(self->mandelbrot, frame, &self->shown, error);
}

static double duration(GstSpateSource *source)
{
    const double seconds = GST_SPATE_MANDELBROT_SRC(source)->film.duration;
    return seconds == SPATE_AUTO ? 0 : seconds;
}

static gboolean stop(GstBaseSrc *source)
{
    GstSpateMandelbrotSrc *self = GST_SPATE_MANDELBROT_SRC(source);
    GST_OBJECT_LOCK(self);
    spate_mandelbrot *mandelbrot = g_steal_pointer(&self->mandelbrot);
    GST_OBJECT_UNLOCK(self);
    spate_mandelbrot_destroy(mandelbrot);
    set_place(&self->shown, NULL, NULL, NULL);
    return PARENT->stop(source);
}

static gboolean start(GstBaseSrc *source)
{
    GstSpateMandelbrotSrc *self = GST_SPATE_MANDELBROT_SRC(source);
    if (!PARENT->start(source))
        return FALSE;
    spate_error error;
    spate_mandelbrot *mandelbrot = NULL;
    if (take_view(self, 0, 0, &error) ||
        spate_mandelbrot_create(&mandelbrot, self->parent.worker.device->context, &error)) {
        gst_spate_post_error(GST_ELEMENT(self), &error);
        stop(source);
        return FALSE;
    }
    GST_OBJECT_LOCK(self);
    self->mandelbrot = mandelbrot;
    GST_OBJECT_UNLOCK(self);
    self->view_is_bad = FALSE;
    return TRUE;
}

static void cancel(GstSpateSource *source, gboolean cancelled)
{
    const GstSpateMandelbrotSrc *self = GST_SPATE_MANDELBROT_SRC(source);
    if (self->mandelbrot)
        spate_mandelbrot_cancel(self->mandelbrot, cancelled);
}

static gboolean event(GstBaseSrc *source, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) != GST_EVENT_NAVIGATION)
        return PARENT->event(source, event);
    GstSpateMandelbrotSrc *self = GST_SPATE_MANDELBROT_SRC(source);
    const GstVideoInfo *info = &self->parent.info;
    GstSpateMove move;
    spate_mandelbrot_place place = {0};
    GST_OBJECT_LOCK(self);
    const gboolean moved =
        info->width &&
        gst_spate_navigate(&self->pointer, event, info->width, info->height, &move) &&
        !spate_mandelbrot_move(&place, &self->view, move.right, move.up, move.magnification, NULL);
    if (moved)
        set_place(&self->view, place.re, place.im, place.span);
    GST_OBJECT_UNLOCK(self);
    spate_mandelbrot_place_clear(&place);
    static const char *const names[] = {"re", "im", "span"};
    for (gsize i = 0; moved && i < G_N_ELEMENTS(names); i++)
        g_object_notify(G_OBJECT(self), names[i]);
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstSpateMandelbrotSrc *self = GST_SPATE_MANDELBROT_SRC(object);
    if (!G_VALUE_HOLDS_STRING(value)) {
        gst_spate_set_plain(object, &spate_mandelbrot_schema, &self->view, spec, value);
        gst_spate_set_plain(object, &spate_zoom_schema, &self->film, spec, value);
        return;
    }
    GST_OBJECT_LOCK(self);
    replace_text(
        spate_option_text(spate_schema_find(&spate_mandelbrot_schema, spec->name), &self->view),
        g_value_get_string(value));
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    const GstSpateMandelbrotSrc *self = GST_SPATE_MANDELBROT_SRC(object);
    gst_spate_get_plain(object, &spate_mandelbrot_schema, &self->view, spec, value);
    gst_spate_get_plain(object, &spate_zoom_schema, &self->film, spec, value);
}

static void finalize(GObject *object)
{
    set_place(&GST_SPATE_MANDELBROT_SRC(object)->view, NULL, NULL, NULL);
    G_OBJECT_CLASS(gst_spate_mandelbrot_src_parent_class)->finalize(object);
}

static void gst_spate_mandelbrot_src_class_init(GstSpateMandelbrotSrcClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    const guint next = gst_spate_install_options(
        object, &spate_mandelbrot_schema, 1, GST_PARAM_CONTROLLABLE | GST_PARAM_MUTABLE_PLAYING);
    gst_spate_install_options(object, &spate_zoom_schema, next, GST_PARAM_MUTABLE_READY);
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Mandelbrot source",
                                          "Source/Video", "The Mandelbrot set at any depth",
                                          GST_SPATE_AUTHOR);
    GstBaseSrcClass *source = GST_BASE_SRC_CLASS(klass);
    source->start = start;
    source->stop = stop;
    source->event = event;
    klass->parent_class.cancel = cancel;
    klass->parent_class.draw = draw;
    klass->parent_class.duration = duration;
}

static void gst_spate_mandelbrot_src_init(GstSpateMandelbrotSrc *self)
{
    const spate_mandelbrot_params defaults = spate_mandelbrot_defaults();
    self->view = defaults;
    self->view.re = self->view.im = self->view.span = NULL;
    set_place(&self->view, defaults.re, defaults.im, defaults.span);
    self->film = spate_zoom_defaults();
}
