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
                               &priv->settings, value);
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

static const spate_option *filter_option(GObject *object, guint id)
{
    return &GST_SPATE_FILTER_GET_CLASS(object)->schema->options[id - 1];
}

static void set_filter_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GST_OBJECT_LOCK(object);
    gst_spate_option_store(filter_option(object, id), gst_spate_filter_private(object)->params,
                           value);
    GST_OBJECT_UNLOCK(object);
}

static void get_filter_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GST_OBJECT_LOCK(object);
    gst_spate_option_load(filter_option(object, id), gst_spate_filter_private(object)->params,
                          value);
    GST_OBJECT_UNLOCK(object);
}

void gst_spate_filter_install_options(GObjectClass *klass, const spate_schema *schema)
{
    klass->set_property = set_filter_property;
    klass->get_property = get_filter_property;
    for (guint i = 0; schema->options[i].name; i++)
        g_object_class_install_property(
            klass, i + 1,
            gst_spate_option_spec(schema, &schema->options[i],
                                  GST_PARAM_CONTROLLABLE | GST_PARAM_MUTABLE_PLAYING));
}
