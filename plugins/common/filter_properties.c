#include "filter_private.h"
#include "properties.h"

enum {
    PROP_FRAME_DELAY = 1,
    PROP_ACTIVE_BACKEND,
    PROP_CONTEXT_OPTION, /* all that follow, told apart by name */
};

static void set_base_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(object);
    GST_OBJECT_LOCK(object);
    if (id == PROP_FRAME_DELAY)
        priv->frame_delay = g_value_get_int(value);
    else
        gst_spate_option_store(spate_schema_find(&spate_context_schema, spec->name),
                               &priv->settings, value, NULL);
    GST_OBJECT_UNLOCK(object);

    /* The pools' sizes depend on it. */
    if (id == PROP_FRAME_DELAY) {
        gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(object));
        gst_base_transform_reconfigure_sink(GST_BASE_TRANSFORM(object));
    }
}

static void get_base_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    const GstSpateFilterPrivate *priv = gst_spate_filter_private(object);
    GST_OBJECT_LOCK(object);
    if (id == PROP_FRAME_DELAY)
        g_value_set_int(value, priv->frame_delay);
    else if (id == PROP_ACTIVE_BACKEND)
        g_value_set_enum(value, priv->active_backend);
    else
        gst_spate_option_load(spate_schema_find(&spate_context_schema, spec->name), &priv->settings,
                              value);
    GST_OBJECT_UNLOCK(object);
}

void gst_spate_filter_install_properties(GObjectClass *klass)
{
    const spate_schema *schema = &spate_context_schema;
    klass->set_property = set_base_property;
    klass->get_property = get_base_property;

    static const char *const names[] = {"backend", "cuda-device-id", "threads"};
    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        g_object_class_install_property(klass, PROP_CONTEXT_OPTION + i,
                                        gst_spate_option_spec(schema,
                                                              spate_schema_find(schema, names[i]),
                                                              GST_PARAM_MUTABLE_READY));
    g_object_class_install_property(
        klass, PROP_ACTIVE_BACKEND,
        g_param_spec_enum("active-backend", NULL, "The backend in use, or auto while stopped",
                          gst_spate_option_enum(schema, spate_schema_find(schema, "backend")),
                          SPATE_BACKEND_AUTO, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
    g_object_class_install_property(
        klass, PROP_FRAME_DELAY,
        g_param_spec_int("frame-delay", NULL,
                         "Frames held back so that GPU transfers overlap; -1 holds 2 when there "
                         "are transfers and the source is not live, and otherwise none",
                         -1, GST_SPATE_MAX_FRAME_DELAY, -1,
                         G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));
}

/* A filter's properties are numbered as its options are, from 1; post-messages follows them. */

static void set_filter_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    /* Stands for a still until a frame needs its pixels. */
    static const spate_image named;
    GstSpateFilterPrivate *priv = gst_spate_filter_private(object);
    const spate_option *option = &GST_SPATE_FILTER_GET_CLASS(object)->schema->options[id - 1];

    GST_OBJECT_LOCK(object);
    if (!option->name) {
        priv->post_messages = g_value_get_boolean(value);
    } else if (option->type == SPATE_OPTION_IMAGE) {
        const gchar *path = g_value_get_string(value);
        g_free(priv->stills[id - 1].path);
        priv->stills[id - 1].path = path && *path ? g_strdup(path) : NULL;
        *spate_option_image(option, priv->params) = path && *path ? &named : NULL;
    } else {
        spate_error *refusal = &priv->refusals[id - 1];
        refusal->status = gst_spate_option_store(option, priv->params, value, refusal);
    }
    GST_OBJECT_UNLOCK(object);
}

static void get_filter_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    const GstSpateFilterPrivate *priv = gst_spate_filter_private(object);
    const spate_option *option = &GST_SPATE_FILTER_GET_CLASS(object)->schema->options[id - 1];

    GST_OBJECT_LOCK(object);
    if (!option->name)
        g_value_set_boolean(value, priv->post_messages);
    else if (option->type == SPATE_OPTION_IMAGE)
        g_value_set_string(value, priv->stills[id - 1].path);
    else
        gst_spate_option_load(option, priv->params, value);
    GST_OBJECT_UNLOCK(object);
}

void gst_spate_filter_install_options(GstSpateFilterClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_filter_property;
    object->get_property = get_filter_property;
    guint id = 1;
    for (const spate_option *option = klass->schema->options; option->name; option++)
        g_object_class_install_property(
            object, id++,
            gst_spate_option_spec(klass->schema, option,
                                  GST_PARAM_CONTROLLABLE | GST_PARAM_MUTABLE_PLAYING));
    if (klass->fill_message)
        g_object_class_install_property(
            object, id,
            g_param_spec_boolean(
                "post-messages", NULL, "Post each frame's figures on the bus", FALSE,
                G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));
}

static spate_status check_params(const GstSpateFilterPrivate *priv, const spate_schema *schema,
                                 spate_error *error)
{
    for (guint i = 0; i < priv->option_count; i++)
        SPATE_REQUIRE(priv->refusals[i].status == SPATE_OK, error, "%s", priv->refusals[i].message);
    return schema->check ? schema->check(priv->params, error) : SPATE_OK;
}

/* Two sliders pass through bad pairs of values as they move, which must not stop a live stream. */
gboolean gst_spate_filter_take_params(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    const spate_schema *schema = GST_SPATE_FILTER_GET_CLASS(self)->schema;
    spate_error error;
    GST_OBJECT_LOCK(self);
    const gboolean good = check_params(priv, schema, &error) == SPATE_OK;
    if (good)
        memcpy(priv->frame_params, priv->params, schema->size);
    GST_OBJECT_UNLOCK(self);

    if (!good && !priv->params_were_good)
        gst_spate_post_error(GST_ELEMENT(self), &error);
    else if (!good && !priv->params_are_bad)
        GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS,
                            ("%s; keeping the last good settings", error.message), (NULL));
    priv->params_are_bad = !good;
    priv->params_were_good |= good;
    return priv->params_were_good;
}
