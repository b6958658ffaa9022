/* A bin of the user's elements, whose filters may fuse as base/fusing.h describes. */
#include "base/caps.h"
#include "base/filter.h"
#include "base/properties.h"
#include "elements.h"

typedef struct GstSpateFuse {
    GstBin parent;
    GstPad *sink, *src;

    /* Under the object lock. */
    gchar *chain;
    gchar *refusal; /* why the chain is of no use, or NULL */
    spate_context_params settings;
} GstSpateFuse;

typedef GstBinClass GstSpateFuseClass;

enum {
    PROP_CHAIN = 1,
    PROP_FUSED,
    PROP_SETTINGS,
};

/* The chain's elements lie in a bin of their own, which is not the user's concern. */
static GObject *get_child_by_name(GstChildProxy *proxy, const gchar *name)
{
    return (GObject *)gst_bin_get_by_name(GST_BIN(proxy), name);
}

static void child_proxy_init(GstChildProxyInterface *interface)
{
    interface->get_child_by_name = get_child_by_name;
}

G_DEFINE_TYPE_WITH_CODE(GstSpateFuse, gst_spate_fuse, GST_TYPE_BIN,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_CHILD_PROXY, child_proxy_init))

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the chain's bins. */
static void prepend_elements(const GValue *item, gpointer list)
{
    GstElement *element = g_value_get_object(item);
    if (GST_IS_BIN(element)) {
        g_autoptr(GstIterator) children = gst_bin_iterate_sorted(GST_BIN(element));
        gst_iterator_foreach(children, prepend_elements, list);
    } else {
        g_ptr_array_insert(list, 0, gst_object_ref(element));
    }
}

/* From the source on. */
static GPtrArray *elements_of(gpointer bin)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(gst_object_unref);
    g_autoptr(GstIterator) children = gst_bin_iterate_sorted(bin);
    gst_iterator_foreach(children, prepend_elements, list);
    return list;
}

static gboolean has_backend(GstElement *element)
{
    return g_object_class_find_property(G_OBJECT_GET_CLASS(element), "active-backend") != NULL;
}

static void pass_on_setting(GstSpateFuse *self, const gchar *name)
{
    g_autoptr(GPtrArray) elements = elements_of(self);
    gint value = 0;
    g_object_get(self, name, &value, NULL);
    for (guint i = 0; i < elements->len; i++)
        if (has_backend(elements->pdata[i]))
            g_object_set(elements->pdata[i], name, value, NULL);
}

static GstElement *parse(const gchar *chain, GError **error)
{
    GstElement *parsed =
        gst_parse_bin_from_description_full(chain, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
    g_autoptr(GstElement) bin = parsed ? gst_object_ref_sink(parsed) : NULL;
    if (!bin || (bin->numsinkpads == 1 && bin->numsrcpads == 1))
        return g_steal_pointer(&bin);
    g_set_error(error, GST_PARSE_ERROR, GST_PARSE_ERROR_LINK,
                "it must have one input and one output");
    return NULL;
}

static void replace_elements(GstSpateFuse *self, GstElement *bin)
{
    gst_ghost_pad_set_target(GST_GHOST_PAD(self->sink), NULL);
    gst_ghost_pad_set_target(GST_GHOST_PAD(self->src), NULL);
    g_autoptr(GObject) old = gst_child_proxy_get_child_by_index(GST_CHILD_PROXY(self), 0);
    if (old) {
        gst_bin_remove(&self->parent, GST_ELEMENT(old));
        gst_element_set_state(GST_ELEMENT(old), GST_STATE_NULL);
    }
    if (!bin)
        return;
    gst_bin_add(&self->parent, bin);
    gst_ghost_pad_set_target(GST_GHOST_PAD(self->sink), bin->sinkpads->data);
    gst_ghost_pad_set_target(GST_GHOST_PAD(self->src), bin->srcpads->data);
    const spate_context_params defaults = spate_context_defaults();
    for (const spate_option *option = spate_settings_schema.options; option->name; option++)
        if (spate_option_get(option, &self->settings) != spate_option_get(option, &defaults))
            pass_on_setting(self, option->name);
}

/* Sets each property in which the second of two elements differs from the first. */
static void apply_changes(GObject *playing, GObject *before, GObject *after)
{
    guint count = 0;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(after), &count);
    for (guint i = 0; i < count; i++) {
        if ((specs[i]->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE ||
            specs[i]->owner_type == GST_TYPE_OBJECT)
            continue;
        g_auto(GValue) old = G_VALUE_INIT, new = G_VALUE_INIT;
        g_object_get_property(before, specs[i]->name, &old);
        g_object_get_property(after, specs[i]->name, &new);
        if (g_param_values_cmp(specs[i], &old, &new) != 0)
            g_object_set_property(playing, specs[i]->name, &new);
    }
}

/* While it plays, only the values may change. */
static const char *find_obstacle(const GPtrArray *playing, const GPtrArray *wanted)
{
    const char *reason = NULL;
    for (guint i = 0; !reason && i < wanted->len; i++)
        reason = playing->len == wanted->len &&
                         G_OBJECT_TYPE(playing->pdata[i]) == G_OBJECT_TYPE(wanted->pdata[i])
                     ? gst_spate_element_refusal(wanted->pdata[i])
                     : "its elements cannot change while it plays";
    return reason;
}

static gboolean update_elements(GstSpateFuse *self, GstElement *bin, GError **error)
{
    g_autofree gchar *chain = NULL;
    g_object_get(self, "chain", &chain, NULL);
    g_autoptr(GstElement) last = parse(chain, error);
    if (!last)
        return FALSE;
    g_autoptr(GPtrArray) playing = elements_of(self), before = elements_of(last),
                         after = elements_of(bin);
    const char *reason = find_obstacle(playing, after);
    if (reason)
        g_set_error_literal(error, GST_PARSE_ERROR, GST_PARSE_ERROR_SYNTAX, reason);
    for (guint i = 0; !reason && i < after->len; i++)
        apply_changes(playing->pdata[i], before->pdata[i], after->pdata[i]);
    return !reason;
}

static void set_chain(GstSpateFuse *self, const gchar *chain)
{
    GST_OBJECT_LOCK(self);
    const gboolean is_running =
        GST_STATE(self) > GST_STATE_READY || GST_STATE_NEXT(self) > GST_STATE_READY;
    GST_OBJECT_UNLOCK(self);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) bin = parse(chain ? chain : "", &error);
    if (!is_running) {
        replace_elements(self, bin);
    } else if (!bin || !update_elements(self, bin, &error)) {
        spate_error reason;
        spate_error_set(&reason, SPATE_ERROR_ARGUMENT, "chain: %s", error->message);
        gst_spate_warn_of_setting(GST_ELEMENT(self), &reason);
        return;
    }
    GST_OBJECT_LOCK(self);
    g_free(self->chain), g_free(self->refusal);
    self->chain = g_strdup(chain);
    self->refusal = error ? g_strdup(error->message) : NULL;
    GST_OBJECT_UNLOCK(self);
}

static gchar *describe_fusion(GstSpateFuse *self)
{
    g_autoptr(GPtrArray) elements = elements_of(self);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < elements->len; i++) {
        GstSpateFilter *each = elements->pdata[i];
        g_string_append(text, GST_OBJECT_NAME(gst_element_get_factory(GST_ELEMENT(each))));
        const gboolean is_fused = G_TYPE_CHECK_INSTANCE_TYPE(each, GST_SPATE_TYPE_FILTER) &&
                                  g_atomic_int_get(&each->is_fused_with_next);
        if (i + 1 < elements->len)
            g_string_append(text, is_fused ? " + " : " ! ");
    }
    return g_string_free(text, FALSE);
}

static gint active_backend(GstSpateFuse *self)
{
    g_autoptr(GPtrArray) elements = elements_of(self);
    gint backend = SPATE_BACKEND_AUTO;
    for (guint i = 0; i < elements->len && backend != SPATE_BACKEND_CUDA; i++)
        if (has_backend(elements->pdata[i]))
            g_object_get(elements->pdata[i], "active-backend", &backend, NULL);
    return backend;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstSpateFuse *self = (GstSpateFuse *)object;
    if (id == PROP_CHAIN) {
        set_chain(self, g_value_get_string(value));
    } else {
        gst_spate_set_plain(object, &spate_settings_schema, &self->settings, spec, value);
        pass_on_setting(self, spec->name);
    }
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstSpateFuse *self = (GstSpateFuse *)object;
    if (id == PROP_CHAIN) {
        GST_OBJECT_LOCK(self);
        g_value_set_string(value, self->chain);
        GST_OBJECT_UNLOCK(self);
    } else if (id == PROP_FUSED) {
        g_value_take_string(value, describe_fusion(self));
    } else if (!(spec->flags & G_PARAM_WRITABLE)) {
        g_value_set_enum(value, active_backend(self));
    } else {
        gst_spate_get_plain(object, &spate_settings_schema, &self->settings, spec, value);
    }
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstSpateFuse *self = (GstSpateFuse *)element;
    GST_OBJECT_LOCK(self);
    g_autofree gchar *refusal = g_strdup(self->chain ? self->refusal : "it is not set");
    GST_OBJECT_UNLOCK(self);
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && refusal) {
        GST_ELEMENT_ERROR(self, LIBRARY, SETTINGS, ("chain: %s", refusal), (NULL));
        return GST_STATE_CHANGE_FAILURE;
    }
    return GST_ELEMENT_CLASS(gst_spate_fuse_parent_class)->change_state(element, change);
}

static void finalize(GObject *object)
{
    GstSpateFuse *self = (GstSpateFuse *)object;
    g_free(self->chain), g_free(self->refusal);
    G_OBJECT_CLASS(gst_spate_fuse_parent_class)->finalize(object);
}

static GstPad *add_ghost(GstSpateFuse *self, const gchar *name)
{
    GstElement *element = GST_ELEMENT(self);
    GstPad *pad = gst_ghost_pad_new_no_target_from_template(
        name, gst_element_get_pad_template(element, name));
    gst_element_add_pad(element, pad);
    return pad;
}

static void gst_spate_fuse_init(GstSpateFuse *self)
{
    self->sink = add_ghost(self, "sink");
    self->src = add_ghost(self, "src");
    self->settings = spate_context_defaults();
    g_autoptr(GstContext) context = gst_context_new(SPATE_FUSE_CONTEXT, TRUE);
    gst_element_set_context(GST_ELEMENT(self), context);
}

static void gst_spate_fuse_class_init(GstSpateFuseClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    g_object_class_install_property(
        object, PROP_CHAIN,
        g_param_spec_string(
            "chain", NULL,
            "Elements as gst-launch-1.0 takes them; while it plays, only their values may change",
            NULL, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));
    g_object_class_install_property(
        object, PROP_FUSED,
        g_param_spec_string(
            "fused", NULL,
            "The elements, with + between those that the last frame took in one pass", NULL,
            G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
    gst_spate_install_settings(object, PROP_SETTINGS);

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    element->change_state = change_state;
    gst_element_class_set_static_metadata(
        element, "Fuse", "Filter/Effect/Video",
        "A chain of elements, in as few passes through memory as is worth while", GST_SPATE_AUTHOR);
    gst_spate_add_pad(element, GST_PAD_SINK, gst_caps_new_any());
    gst_spate_add_pad(element, GST_PAD_SRC, gst_caps_new_any());
}
