/* An element's options: its properties, and the values that each frame is given. */
#include "properties.h"
#include "worker.h"

/* An element's properties are numbered as its options are, from 1; post-messages follows them. */

static void set_option(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    /* Stands for a still until a frame needs its pixels. */
    static const union {
        spate_image image;
        spate_array array;
    } named;
    GstSpateWorker *self = gst_spate_worker_of(object);
    const spate_option *option = &self->schema->options[id - 1];

    const gboolean is_file = option->name && spate_option_is_file(option);
    const gchar *text = is_file ? g_value_get_string(value) : NULL;
    const gchar *path = text && *text ? g_intern_string(text) : NULL;
    if (is_file && !gst_spate_worker_accept_still(self, id - 1, path))
        return;

    GST_OBJECT_LOCK(object);
    if (!option->name) {
        self->post_messages = g_value_get_boolean(value);
    } else if (is_file) {
        self->options[id - 1].path = path;
        if (option->type == SPATE_OPTION_ARRAY)
            *spate_option_array(option, &self->params) = path ? &named.array : NULL;
        else
            *spate_option_image(option, &self->params) = path ? &named.image : NULL;
    } else {
        spate_error *refusal = &self->options[id - 1].refusal;
        spate_any_params trial = self->params;
        refusal->status = gst_spate_option_store(option, &trial, value, refusal);
        if (refusal->status == SPATE_OK)
            self->params = trial;
    }
    GST_OBJECT_UNLOCK(object);
}

static void get_option(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    const GstSpateWorker *self = gst_spate_worker_of(object);
    const spate_option *option = &self->schema->options[id - 1];

    GST_OBJECT_LOCK(object);
    if (!option->name)
        g_value_set_boolean(value, self->post_messages);
    else if (spate_option_is_file(option))
        g_value_set_string(value, self->options[id - 1].path);
    else
        gst_spate_option_load(option, &self->params, value);
    GST_OBJECT_UNLOCK(object);
}

void gst_spate_class_set_schema(gpointer klass, const spate_schema *schema, gboolean posts_messages)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_option;
    object->get_property = get_option;
    const guint next = gst_spate_install_options(
        object, schema, 1, GST_PARAM_CONTROLLABLE | GST_PARAM_MUTABLE_PLAYING);
    g_type_set_qdata(G_TYPE_FROM_CLASS(klass), g_quark_from_static_string("spate-schema"),
                     (gpointer)schema);
    if (posts_messages)
        g_object_class_install_property(
            object, next,
            g_param_spec_boolean(
                "post-messages", NULL, "Post each frame's figures on the bus", FALSE,
                G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));
}

void gst_spate_class_set_op(gpointer klass, const spate_op *op)
{
    gst_spate_class_set_schema(klass, op->schema, op->report_fields != NULL);
    g_type_set_qdata(G_TYPE_FROM_CLASS(klass), g_quark_from_static_string("spate-op"),
                     (gpointer)op);
}

static void set_no_defaults(void *params)
{
}

void gst_spate_worker_init_params(GstSpateWorker *self)
{
    static const spate_option no_options[] = {{0}};
    static const spate_schema none = {"none", 0, set_no_defaults, no_options};
    const GType type = G_OBJECT_TYPE(self->element);
    const spate_schema *schema = g_type_get_qdata(type, g_quark_from_static_string("spate-schema"));
    self->schema = schema ? schema : &none;
    self->op = g_type_get_qdata(type, g_quark_from_static_string("spate-op"));
    if (self->op)
        self->report_size = self->op->report_size;
    g_assert(self->schema->size <= sizeof(self->params));
    self->schema->set_defaults(&self->params);
    gsize count = 0;
    while (self->schema->options[count].name)
        count++;
    self->options = g_new0(GstSpateOptionState, count);
}

const char *gst_spate_element_refusal(GstElement *element)
{
    const GstSpateWorker *self = gst_spate_worker_of(element);
    for (guint i = 0; self && self->schema->options[i].name; i++)
        if (self->options[i].refusal.status != SPATE_OK)
            return self->options[i].refusal.message;
    return NULL;
}

/* A value that was refused left its field as it was. While playing, that is said once. */
static spate_status take_refusal(GstSpateWorker *self, const spate_schema *schema,
                                 spate_error *error)
{
    for (guint i = 0; schema->options[i].name; i++) {
        if (self->options[i].refusal.status == SPATE_OK)
            continue;
        *error = self->options[i].refusal;
        if (self->has_frame_params)
            self->options[i].refusal.status = SPATE_OK;
        return error->status;
    }
    return SPATE_OK;
}

/* Takes each option that goes with the last good ones. */
static void take_what_fits(GstSpateWorker *self, const spate_schema *schema)
{
    spate_any_params copy = self->frame_params;
    void *trial = &copy;
    for (const spate_option *option = schema->options; option->name; option++) {
        spate_option_copy(option, trial, &self->params);
        if (schema->check(trial, NULL) == SPATE_OK)
            spate_option_copy(option, &self->frame_params, trial);
        else
            spate_option_copy(option, trial, &self->frame_params);
    }
}

gboolean gst_spate_worker_has_params(GstSpateWorker *self, spate_any_params *params)
{
    for (const spate_option *option = self->schema->options; option->name; option++)
        if (spate_option_is_file(option) &&
            *spate_option_image(option, params) != *spate_option_image(option, &self->frame_params))
            return FALSE;
    return spate_schema_equal(self->schema, params, &self->frame_params);
}

/* Two sliders pass through bad pairs of values as they move, which must not stop a live stream. */
gboolean gst_spate_worker_take_params(GstSpateWorker *self)
{
    const spate_schema *schema = self->schema;
    spate_error refusal, clash;
    GST_OBJECT_LOCK(self->element);
    const gboolean has_refusal = take_refusal(self, schema, &refusal) != SPATE_OK;
    const gboolean is_new =
        !self->has_frame_params || !gst_spate_worker_has_params(self, &self->params);
    const gboolean clashes =
        is_new && schema->check && schema->check(&self->params, &clash) != SPATE_OK;
    if (!clashes)
        self->frame_params = self->params;
    else if (self->has_frame_params)
        take_what_fits(self, schema);
    self->has_frame_params |= !has_refusal && !clashes;
    GST_OBJECT_UNLOCK(self->element);

    if (!self->has_frame_params) {
        gst_spate_post_error(self->element, has_refusal ? &refusal : &clash);
        return FALSE;
    }
    if (has_refusal)
        gst_spate_warn_of_setting(self->element, &refusal);
    if (clashes && !self->params_clash)
        gst_spate_warn_of_setting(self->element, &clash);
    self->params_clash = clashes;
    return TRUE;
}

/* Scales the options that have this unit from the last frame that they suited. */
static void restore_axis(const GstSpateWorker *self, const char *unit, int then, int now,
                         void *params)
{
    for (const spate_option *option = self->schema->options; option->name; option++)
        if (g_strcmp0(option->unit, unit) == 0)
            spate_option_set(option, params,
                             spate_option_get(option, &self->fitting_params) * now / then);
}

static gboolean fit(const GstSpateWorker *self, const spate_view *first, spate_any_params *params)
{
    /* The distances across, then those down, then both, and at last every option. */
    for (int axes = 1; self->fitting_width && axes <= 4; axes++) {
        spate_any_params trial = axes < 4 ? *params : self->fitting_params;
        if (axes & 1)
            restore_axis(self, SPATE_COLUMNS, self->fitting_width, first->width, &trial);
        if (axes & 2)
            restore_axis(self, SPATE_ROWS, self->fitting_height, first->height, &trial);
        if (self->op->check(first, &trial, NULL) == SPATE_OK) {
            *params = trial;
            return TRUE;
        }
    }
    return FALSE;
}

spate_any_params gst_spate_worker_params_for(const GstSpateWorker *self, const spate_view *first)
{
    GST_OBJECT_LOCK(self->element);
    spate_any_params params = self->has_frame_params ? self->frame_params : self->params;
    if (self->op->check && self->op->check(first, &params, NULL) != SPATE_OK)
        fit(self, first, &params);
    GST_OBJECT_UNLOCK(self->element);
    return params;
}

/* What does not suit the first frame is an error, which the call then gives. */
void gst_spate_worker_fit_params(GstSpateWorker *self, const spate_view *first,
                                 spate_any_params *params)
{
    spate_error reason;
    if (!self->op->check)
        return;
    const gboolean is_checked = first->width == self->fitting_width &&
                                first->height == self->fitting_height &&
                                memcmp(params, &self->fitting_params, self->schema->size) == 0;
    if (is_checked || self->op->check(first, params, &reason) == SPATE_OK) {
        GST_OBJECT_LOCK(self->element);
        self->fitting_params = *params;
        self->fitting_width = first->width;
        self->fitting_height = first->height;
        GST_OBJECT_UNLOCK(self->element);
        self->params_misfit = FALSE;
    } else if (fit(self, first, params) && !self->params_misfit) {
        gst_spate_warn_of_setting(self->element, &reason);
        self->params_misfit = TRUE;
    }
}

void gst_spate_warn_of_setting(GstElement *element, const spate_error *reason)
{
    GST_ELEMENT_WARNING(element, LIBRARY, SETTINGS,
                        ("%s; keeping the last good value", reason->message), (NULL));
}
