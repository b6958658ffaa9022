/* GObject properties from the library's option tables. */
#ifndef GST_SPATE_PROPERTIES_H
#define GST_SPATE_PROPERTIES_H

#include "common.h"
#include "core/options.h"

GParamSpec *gst_spate_option_spec(const spate_schema *schema, const spate_option *option,
                                  GParamFlags flags);

/* The enum type of a choice. */
GType gst_spate_option_enum(const spate_schema *schema, const spate_option *option);

/* Neither takes an image option, whose file the element keeps. */
spate_status gst_spate_option_store(const spate_option *option, void *params, const GValue *value,
                                    spate_error *error);
void gst_spate_option_load(const spate_option *option, const void *params, GValue *value);

#endif
