/* Elements from descriptors. */
#ifndef GST_SPATE_ELEMENT_H
#define GST_SPATE_ELEMENT_H

#include "common.h"
#include "core/op.h"

/* A source, a filter or an aggregator, by the number of inputs. The first and last carry only
 * video, so an operation that would need one for other data has no element. */
GST_SPATE_API gboolean gst_spate_register_op(GstPlugin *plugin, const spate_op *op);

/* In the class_init of a filter's subclass: its metadata, pads and properties. */
GST_SPATE_API void gst_spate_class_describe(gpointer klass, const spate_op *op);

/* There must be one of that name. */
GST_SPATE_API const spate_op *gst_spate_find_op(const gchar *name);

#endif
