#include "base/properties.h"
#include "elements.h"
#include "solve/ftm/frontend.h"

enum {
    PROP_STATS = 1,
    PROP_FIRST_OPTION,
};

struct _GstSpateFtmSrc {
    GstSpateSource parent;
    gint is_cancelled;

    /* Under the object lock. */
    spate_ftm_setup_params setup;
    spate_ftm_view_params view;
    spate_ftm_video_params video;
    spate_ftm_figures figures;

    /* Under the stream lock. */
    spate_ftm_params *params;
    spate_ftm *ftm;
    double aim; /* the time that was last asked of the run */
    spate_ftm_view_params shown;
    gboolean view_is_bad;
};

G_DEFINE_TYPE(GstSpateFtmSrc, gst_spate_ftm_src, GST_SPATE_TYPE_SOURCE)

#define PARENT GST_BASE_SRC_CLASS(gst_spate_ftm_src_parent_class)

/* `min` and `max` are set one at a time, and must not stop a stream in between. */
static spate_status take_view(GstSpateFtmSrc *self, spate_error *error)
{
    GST_OBJECT_LOCK(self);
    const spate_status status = spate_ftm_view_schema.check(&self->view, error);
    if (status == SPATE_OK)
        self->shown = self->view;
    GST_OBJECT_UNLOCK(self);
    return status;
}

/* Seeking backwards restarts the run. */
static spate_status run_until(GstSpateFtmSrc *self, double aim, spate_error *error)
{
    GST_OBJECT_LOCK(self);
    const double max_drift = self->setup.max_drift;
    GST_OBJECT_UNLOCK(self);
    if (aim < self->aim)
        g_clear_pointer(&self->ftm, spate_ftm_destroy);
    self->aim = aim;
    if (!self->ftm)
        SPATE_TRY(
            spate_ftm_create(&self->ftm, self->parent.worker.device->context, self->params, error));
    while (spate_ftm_describe(self->ftm)->time < aim) {
        if (g_atomic_int_get(&self->is_cancelled))
            return SPATE_FAIL(error, SPATE_ERROR_CANCELLED, "cancelled");
        SPATE_TRY(spate_ftm_step(self->ftm, error));
        SPATE_TRY(spate_ftm_check_drift(self->ftm, max_drift, error));
    }
    GST_OBJECT_LOCK(self);
    self->figures = spate_ftm_figures_of(self->ftm);
    GST_OBJECT_UNLOCK(self);
    return SPATE_OK;
}

static spate_status draw(GstSpateSource *source, const spate_image *frame, double seconds,
                         double last, spate_error *error)
{
    GstSpateFtmSrc *self = GST_SPATE_FTM_SRC(source);
    const gboolean is_bad = take_view(self, error) != SPATE_OK;
    if (is_bad && !self->view_is_bad)
        GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS,
                            ("%s; keeping the last good settings", error->message), (NULL));
    self->view_is_bad = is_bad;
    SPATE_TRY(
        run_until(self, self->params->end_time * (seconds < last ? seconds / last : 1), error));
    return spate_ftm_draw(self->ftm, frame, &self->shown, error);
}

static double duration(GstSpateSource *source)
{
    const double seconds = GST_SPATE_FTM_SRC(source)->video.duration;
    return seconds == SPATE_AUTO ? SPATE_FTM_USUAL_DURATION : seconds;
}

static void cancel(GstSpateSource *source, gboolean cancelled)
{
    g_atomic_int_set(&GST_SPATE_FTM_SRC(source)->is_cancelled, cancelled);
}

static gboolean stop(GstBaseSrc *source)
{
    GstSpateFtmSrc *self = GST_SPATE_FTM_SRC(source);
    g_clear_pointer(&self->ftm, spate_ftm_destroy);
    g_clear_pointer(&self->params, spate_ftm_case_free);
    return PARENT->stop(source);
}

static gboolean start(GstBaseSrc *source)
{
    GstSpateFtmSrc *self = GST_SPATE_FTM_SRC(source);
    if (!PARENT->start(source))
        return FALSE;
    GST_OBJECT_LOCK(self);
    const spate_ftm_setup_params setup = self->setup;
    self->figures = spate_ftm_figures_of(NULL);
    GST_OBJECT_UNLOCK(self);
    self->view_is_bad = FALSE;
    spate_error error;
    if (!take_view(self, &error) && !spate_ftm_load_case(&self->params, &setup, &error))
        return TRUE;
    gst_spate_post_error(GST_ELEMENT(self), &error);
    stop(source);
    return FALSE;
}

/* If the peer fixes only one side, the other follows the box's shape. */
static GstCaps *fixate(GstBaseSrc *source, GstCaps *caps)
{
    const spate_ftm_params *params = GST_SPATE_FTM_SRC(source)->params;
    caps = gst_caps_make_writable(gst_caps_truncate(caps));
    GstStructure *fields = gst_caps_get_structure(caps, 0);
    gint width = 0, height = 0, given = 0;
    spate_ftm_usual_size(params, &width, &height);
    if (gst_structure_get_int(fields, "width", &given))
        height = (gint)gst_util_uint64_scale_int_round((guint64)given, height, width);
    else if (gst_structure_get_int(fields, "height", &given))
        width = (gint)gst_util_uint64_scale_int_round((guint64)given, width, height);
    gst_structure_fixate_field_nearest_int(fields, "width", width);
    gst_structure_fixate_field_nearest_int(fields, "height", height);
    return PARENT->fixate(source, caps);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstSpateFtmSrc *self = GST_SPATE_FTM_SRC(object);
    gst_spate_set_plain(object, &spate_ftm_setup_schema, &self->setup, spec, value);
    gst_spate_set_plain(object, &spate_ftm_view_schema, &self->view, spec, value);
    gst_spate_set_plain(object, &spate_ftm_video_schema, &self->video, spec, value);
}

static GstStructure *new_stats(GstSpateFtmSrc *self)
{
    GstStructure *stats = gst_structure_new_empty("spateftmsrc");
    GST_OBJECT_LOCK(self);
    for (int i = 0; i < SPATE_FTM_FIGURES; i++)
        gst_structure_set(stats, self->figures.each[i].name, G_TYPE_DOUBLE,
                          self->figures.each[i].value, NULL);
    GST_OBJECT_UNLOCK(self);
    return stats;
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstSpateFtmSrc *self = GST_SPATE_FTM_SRC(object);
    if (id == PROP_STATS)
        g_value_take_boxed(value, new_stats(self));
    gst_spate_get_plain(object, &spate_ftm_setup_schema, &self->setup, spec, value);
    gst_spate_get_plain(object, &spate_ftm_view_schema, &self->view, spec, value);
    gst_spate_get_plain(object, &spate_ftm_video_schema, &self->video, spec, value);
}

static void gst_spate_ftm_src_class_init(GstSpateFtmSrcClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    g_object_class_install_property(
        object, PROP_STATS,
        g_param_spec_boxed("stats", NULL, "The run's figures, as of the last frame",
                           GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
    guint next = gst_spate_install_options(object, &spate_ftm_setup_schema, PROP_FIRST_OPTION,
                                           GST_PARAM_MUTABLE_READY);
    next =
        gst_spate_install_options(object, &spate_ftm_video_schema, next, GST_PARAM_MUTABLE_READY);
    gst_spate_install_options(object, &spate_ftm_view_schema, next,
                              GST_PARAM_CONTROLLABLE | GST_PARAM_MUTABLE_PLAYING);
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Front-tracking source",
                                          "Source/Video", "Plays bubbles and drops as they move",
                                          GST_SPATE_AUTHOR);
    GstBaseSrcClass *source = GST_BASE_SRC_CLASS(klass);
    source->start = start;
    source->stop = stop;
    source->fixate = fixate;
    klass->parent_class.cancel = cancel;
    klass->parent_class.draw = draw;
    klass->parent_class.duration = duration;
}

static void gst_spate_ftm_src_init(GstSpateFtmSrc *self)
{
    spate_ftm_setup_schema.set_defaults(&self->setup);
    spate_ftm_video_schema.set_defaults(&self->video);
    self->view = spate_ftm_view_defaults();
    self->figures = spate_ftm_figures_of(NULL);
}
