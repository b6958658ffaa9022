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

    const gboolean is_image = option->name && option->type == SPATE_OPTION_IMAGE;
    const gchar *text = is_image ? g_value_get_string(value) : NULL;
    const gchar *path = text && *text ? g_intern_string(text) : NULL;
    if (is_image && !GST_SPATE_TRANSFORM_GET_CLASS(object)->accept_still(self, id - 1, path))
        return;

    GST_OBJECT_LOCK(object);
    if (!option->name) {
        self->post_messages = g_value_get_boolean(value);
    } else if (is_image) {
        self->paths[id - 1] = path;
        *spate_option_image(option, self->params) = path ? &named : NULL;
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

/* A value that was refused left its field as it was. While playing, that is said once. */
static spate_status take_refusal(GstSpateTransform *self, const spate_schema *schema,
                                 spate_error *error)
{
    for (guint i = 0; schema->options[i].name; i++) {
        if (self->refusals[i].status == SPATE_OK)
            continue;
        *error = self->refusals[i];
        if (self->params_were_good)
            self->refusals[i].status = SPATE_OK;
        return error->status;
    }
    return SPATE_OK;
}

/* Takes each option that goes with the last good ones. */
static void take_what_fits(GstSpateTransform *self, const spate_schema *schema)
{
    g_autofree void *trial = g_memdup2(self->frame_params, schema->size);
    for (const spate_option *option = schema->options; option->name; option++) {
        spate_option_copy(option, trial, self->params);
        if (schema->check(trial, NULL) == SPATE_OK)
            spate_option_copy(option, self->frame_params, trial);
        else
            spate_option_copy(option, trial, self->frame_params);
    }
}

/* Two sliders pass through bad pairs of values as they move, which must not stop a live stream. */
gboolean gst_spate_transform_take_params(GstSpateTransform *self)
{
    const spate_schema *schema = GST_SPATE_TRANSFORM_GET_CLASS(self)->schema;
    spate_error refusal, clash;
    GST_OBJECT_LOCK(self);
    const gboolean has_refusal = take_refusal(self, schema, &refusal) != SPATE_OK;
    const gboolean clashes = schema->check && schema->check(self->params, &clash) != SPATE_OK;
    if (!clashes)
        memcpy(self->frame_params, self->params, schema->size);
    else if (self->params_were_good)
        take_what_fits(self, schema);
    GST_OBJECT_UNLOCK(self);

    if (!self->params_were_good && (has_refusal || clashes)) {
        gst_spate_post_error(GST_ELEMENT(self), has_refusal ? &refusal : &clash);
        return FALSE;
    }
    if (has_refusal)
        gst_spate_warn_of_setting(GST_ELEMENT(self), &refusal);
    if (clashes && !self->params_clash)
        gst_spate_warn_of_setting(GST_ELEMENT(self), &clash);
    self->params_clash = clashes;
    return self->params_were_good = TRUE;
}

void gst_spate_warn_of_setting(GstElement *element, const spate_error *reason)
{
    GST_ELEMENT_WARNING(element, LIBRARY, SETTINGS,
                        ("%s; keeping the last good value", reason->message), (NULL));
}
