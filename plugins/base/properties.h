/* GObject properties from the library's option tables. */
#ifndef GST_SPATE_PROPERTIES_H
#define GST_SPATE_PROPERTIES_H

#include "common.h"
#include "core/options.h"

/* Numbers them from first_id, and returns the next. */
GST_SPATE_API guint gst_spate_install_options(GObjectClass *klass, const spate_schema *schema,
                                              guint first_id, GParamFlags flags);

/* For options that take any value in their range. Each locks the object, and does nothing if the
 * property is not one of the schema's. */
GST_SPATE_API void gst_spate_set_plain(GObject *object, const spate_schema *schema, void *params,
                                       GParamSpec *spec, const GValue *value);
GST_SPATE_API void gst_spate_get_plain(GObject *object, const spate_schema *schema,
                                       const void *params, GParamSpec *spec, GValue *value);

/* What every source and sink of files has. */
typedef struct GstSpateFileSettings {
    const gchar *location;
    gint threads;
} GstSpateFileSettings;

GST_SPATE_API const spate_schema gst_spate_file_schema;
GST_SPATE_API const spate_schema gst_spate_location_schema; /* with no threads */

/* Posts an error if not. */
GST_SPATE_API gboolean gst_spate_file_is_named(GstElement *element, const gchar *location);

/* The enum type of a choice. */
GType gst_spate_option_enum(const spate_schema *schema, const spate_option *option);

/* Neither takes an image option, whose file the element keeps. Text is interned, so that a copy of
 * the params stays good whatever is set later. A number outside its range fails, but is stored
 * for the schema's check to find. */
spate_status gst_spate_option_store(const spate_option *option, void *params, const GValue *value,
                                    spate_error *error);
void gst_spate_option_load(const spate_option *option, const void *params, GValue *value);

#endif
