#include "properties.h"

#include "io/option_text.h"

/* "GstSpateSobelNorm" for sobel's "norm". */
static gchar *enum_name(const spate_schema *schema, const spate_option *option)
{
    GString *name = g_string_new("GstSpate");
    g_autofree gchar *words = g_strconcat("-", schema->name, "-", option->name, NULL);
    for (const gchar *c = words + 1; *c; c++)
        if (*c != '-')
            g_string_append_c(name, c[-1] == '-' ? g_ascii_toupper(*c) : *c);
    return g_string_free(name, FALSE);
}

GType gst_spate_option_enum(const spate_schema *schema, const spate_option *option)
{
    g_autofree gchar *name = enum_name(schema, option);
    const GType known = g_type_from_name(name);
    if (known)
        return known;

    const int count = (int)option->max + 1;
    GEnumValue *values = g_new0(GEnumValue, count + 1); /* the type keeps them for good */
    for (int i = 0; i < count; i++)
        values[i] = (GEnumValue){i, option->choices[i], option->choices[i]};
    return g_enum_register_static(name, values);
}

static GParamSpec *option_spec(const spate_schema *schema, const spate_option *option,
                               GParamFlags flags)
{
    g_autofree void *defaults = g_malloc(schema->size);
    schema->set_defaults(defaults);
    const double initial = spate_option_get(option, defaults);

    flags |= G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
    switch (option->type) {
    case SPATE_OPTION_INT:
        return g_param_spec_int(option->name, NULL, option->help, (gint)option->min,
                                (gint)option->max, (gint)initial, flags);
    case SPATE_OPTION_FLOAT:
        return g_param_spec_double(option->name, NULL, option->help, option->min, option->max,
                                   initial, flags);
    case SPATE_OPTION_NUMBER:
        return g_param_spec_double(option->name, NULL, option->help, option->min, SPATE_AUTO,
                                   initial, flags);
    case SPATE_OPTION_CHOICE:
        return g_param_spec_enum(option->name, NULL, option->help,
                                 gst_spate_option_enum(schema, option), (gint)initial, flags);
    case SPATE_OPTION_SWITCH:
        return g_param_spec_boolean(option->name, NULL, option->help, initial != 0, flags);
    case SPATE_OPTION_TEXT:
    case SPATE_OPTION_COLOR:
    case SPATE_OPTION_IMAGE:
    case SPATE_OPTION_ARRAY:
    case SPATE_OPTION_SIZE:
    case SPATE_OPTION_NUMBERS:
    case SPATE_OPTION_VALUES:
        /* Control bindings carry only numbers. */
        return g_param_spec_string(
            option->name, NULL, option->help,
            option->type == SPATE_OPTION_TEXT ? *spate_option_text(option, defaults) : NULL,
            flags & ~GST_PARAM_CONTROLLABLE);
    }
    g_return_val_if_reached(NULL);
}

spate_status gst_spate_option_store(const spate_option *option, void *params, const GValue *value,
                                    spate_error *error)
{
    int color = -1;
    switch (option->type) {
    case SPATE_OPTION_INT:
        spate_option_set(option, params, g_value_get_int(value));
        break;
    case SPATE_OPTION_FLOAT:
        spate_option_set(option, params, g_value_get_double(value));
        break;
    case SPATE_OPTION_NUMBER:
        /* GObject cannot check a number, whose range has a gap before auto. */
        spate_option_set(option, params, g_value_get_double(value));
        return spate_option_check(option, g_value_get_double(value), error);
    case SPATE_OPTION_TEXT:
        *spate_option_text(option, params) = g_intern_string(g_value_get_string(value));
        break;
    case SPATE_OPTION_CHOICE:
        spate_option_set(option, params, g_value_get_enum(value));
        break;
    case SPATE_OPTION_SWITCH:
        spate_option_set(option, params, g_value_get_boolean(value));
        break;
    case SPATE_OPTION_COLOR:
        if (g_value_get_string(value))
            SPATE_TRY(spate_option_parse_color(option, g_value_get_string(value), &color, error));
        spate_option_set(option, params, color);
        break;
    case SPATE_OPTION_SIZE:
    case SPATE_OPTION_NUMBERS:
    case SPATE_OPTION_VALUES:
        return spate_option_parse_list(option, g_value_get_string(value), params, error);
    case SPATE_OPTION_IMAGE:
    case SPATE_OPTION_ARRAY:
        g_return_val_if_reached(SPATE_OK);
    }
    return SPATE_OK;
}

void gst_spate_option_load(const spate_option *option, const void *params, GValue *value)
{
    const double number = spate_option_get(option, params);
    switch (option->type) {
    case SPATE_OPTION_INT:
        g_value_set_int(value, (gint)number);
        break;
    case SPATE_OPTION_FLOAT:
    case SPATE_OPTION_NUMBER:
        g_value_set_double(value, number);
        break;
    case SPATE_OPTION_TEXT:
        g_value_set_string(value, *spate_option_text(option, params));
        break;
    case SPATE_OPTION_CHOICE:
        g_value_set_enum(value, (gint)number);
        break;
    case SPATE_OPTION_SWITCH:
        g_value_set_boolean(value, number != 0);
        break;
    case SPATE_OPTION_COLOR:
        g_value_set_string(value, spate_option_print_color((spate_color_text){0}, (int)number));
        break;
    case SPATE_OPTION_SIZE:
    case SPATE_OPTION_NUMBERS:
    case SPATE_OPTION_VALUES:
        g_value_take_string(value, spate_option_print_list(option, params));
        break;
    case SPATE_OPTION_IMAGE:
    case SPATE_OPTION_ARRAY:
        g_return_if_reached();
    }
}

guint gst_spate_install_options(GObjectClass *klass, const spate_schema *schema, guint first_id,
                                GParamFlags flags)
{
    guint id = first_id;
    for (const spate_option *option = schema->options; option->name; option++)
        g_object_class_install_property(klass, id++, option_spec(schema, option, flags));
    return id;
}

void gst_spate_set_plain(GObject *object, const spate_schema *schema, void *params,
                         GParamSpec *spec, const GValue *value)
{
    const spate_option *option = spate_schema_find(schema, spec->name);
    GST_OBJECT_LOCK(object);
    if (option)
        gst_spate_option_store(option, params, value, NULL);
    GST_OBJECT_UNLOCK(object);
}

void gst_spate_get_plain(GObject *object, const spate_schema *schema, const void *params,
                         GParamSpec *spec, GValue *value)
{
    const spate_option *option = spate_schema_find(schema, spec->name);
    GST_OBJECT_LOCK(object);
    if (option)
        gst_spate_option_load(option, params, value);
    GST_OBJECT_UNLOCK(object);
}

static const spate_option file_options[] = {
    {"threads", "Threads that decode or compress, or 0 for one for each core",
     SPATE_INT(GstSpateFileSettings, threads, 0, 1024)},
    {"location", "The path to read or write", SPATE_TEXT(GstSpateFileSettings, location)},
    {0},
};

static void set_file_defaults(void *settings)
{
    *(GstSpateFileSettings *)settings = (GstSpateFileSettings){0};
}

const spate_schema gst_spate_file_schema = {"file", sizeof(GstSpateFileSettings), set_file_defaults,
                                            file_options};

const spate_schema gst_spate_location_schema = {"file", sizeof(GstSpateFileSettings),
                                                set_file_defaults, file_options + 1};

gboolean gst_spate_file_is_named(GstElement *element, const gchar *location)
{
    if (!location || !*location)
        GST_ELEMENT_ERROR(element, RESOURCE, NOT_FOUND, ("location is not set"), (NULL));
    return location && *location;
}
