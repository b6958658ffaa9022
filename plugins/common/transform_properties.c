#include "properties.h"
#include "transform.h"

static void set_setting(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    gst_spate_backend_set(object, &GST_SPATE_TRANSFORM(object)->backend, spec, value);
}

static void get_setting(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    gst_spate_backend_get(object, &GST_SPATE_TRANSFORM(object)->backend, spec, value);
}

void gst_spate_transform_install_settings(GObjectClass *klass)
{
    klass->set_property = set_setting;
    klass->get_property = get_setting;
    gst_spate_backend_install(klass, 1);
}

/* An element's properties are numbered as its options are, from 1; post-messages follows them. */

static void set_option(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    /* Stands for a still until a frame needs its pixels. */
    static const spate_image named;
    GstSpateTransform *self = GST_SPATE_TRANSFORM(object);
    const spate_option *option = &GST_SPATE_TRANSFORM_GET_CLASS(object)->schema->options[id - 1];

    GST_OBJECT_LOCK(object);
    if (!option->name) {
        self->post_messages = g_value_get_boolean(value);
    } else if (option->type == SPATE_OPTION_IMAGE) {
        const gchar *path = g_value_get_string(value);
        self->paths[id - 1] = path && *path ? g_intern_string(path) : NULL;
        *spate_option_image(option, self->params) = path && *path ? &named : NULL;
    } else {
        spate_error *refusal = &self->refusals[id - 1];
        refusal->status = gst_spate_option_store(option, self->params, value, refusal);
    }
    GST_OBJECT_UNLOCK(object);
}

static void get_option(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    const GstSpateTransform *self = GST_SPATE_TRANSFORM(object);
    const spate_option *option = &GST_SPATE_TRANSFORM_GET_CLASS(object)->schema->options[id - 1];

    GST_OBJECT_LOCK(object);
    if (!option->name)
        g_value_set_boolean(value, self->post_messages);
    else if (option->type == SPATE_OPTION_IMAGE)
        g_value_set_string(value, self->paths[id - 1]);
    else
        gst_spate_option_load(option, self->params, value);
    GST_OBJECT_UNLOCK(object);
}

void gst_spate_transform_class_set_schema(GstSpateTransformClass *klass, const spate_schema *schema,
                                          gboolean posts_messages)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_option;
    object->get_property = get_option;
    const guint next = gst_spate_install_options(
        object, schema, 1, GST_PARAM_CONTROLLABLE | GST_PARAM_MUTABLE_PLAYING);
    klass->schema = schema;
    klass->option_count = next - 1;
    if (posts_messages)
        g_object_class_install_property(
            object, next,
            g_param_spec_boolean(
                "post-messages", NULL, "Post each frame's figures on the bus", FALSE,
                G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));
}

static spate_status check_params(const GstSpateTransform *self, const spate_schema *schema,
                                 spate_error *error)
{
    for (guint i = 0; schema->options[i].name; i++)
        SPATE_REQUIRE(self->refusals[i].status == SPATE_OK, error, "%s", self->refusals[i].message);
    return schema->check ? schema->check(self->params, error) : SPATE_OK;
}

/* Two sliders pass through bad pairs of values as they move, which must not stop a live stream. */
gboolean gst_spate_transform_take_params(GstSpateTransform *self)
{
    const spate_schema *schema = GST_SPATE_TRANSFORM_GET_CLASS(self)->schema;
    spate_error error;
    GST_OBJECT_LOCK(self);
    const gboolean good = check_params(self, schema, &error) == SPATE_OK;
    if (good)
        memcpy(self->frame_params, self->params, schema->size);
    GST_OBJECT_UNLOCK(self);

    if (!good && !self->params_were_good)
        gst_spate_post_error(GST_ELEMENT(self), &error);
    else if (!good && !self->params_are_bad)
        GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS,
                            ("%s; keeping the last good settings", error.message), (NULL));
    self->params_are_bad = !good;
    self->params_were_good |= good;
    return self->params_were_good;
}
