#include "element.h"

#include "aggregator.h"
#include "caps.h"
#include "filter.h"
#include "source.h"

static const gchar *classification(const spate_op *op)
{
    if (spate_op_inputs(op) != 1)
        return spate_op_inputs(op) ? "Filter/Editor/Video/Compositor" : "Source/Video";
    if (op->output.kind != SPATE_PICTURE)
        return "Filter/Analyzer";
    if (op->shape && op->inputs[0].kind == SPATE_PICTURE)
        return "Filter/Converter/Video/Scaler";
    return op->inputs[0].kind == SPATE_PICTURE ? "Filter/Effect/Video" : "Filter/Converter/Video";
}

const spate_op *gst_spate_find_op(const gchar *name)
{
    const spate_op *const *op = spate_private_ops();
    while (!g_str_equal((*op)->name, name))
        op++;
    return *op;
}

void gst_spate_class_describe(gpointer klass, const spate_op *op)
{
    gst_spate_class_set_op(klass, op);
    gst_element_class_set_static_metadata(klass, op->title, classification(op), op->summary,
                                          GST_SPATE_AUTHOR);
    if (spate_op_inputs(op) > 1) {
        gst_spate_aggregator_add_pads(klass, op);
        return;
    }
    if (spate_op_inputs(op) == 1)
        gst_spate_add_pad(klass, GST_PAD_SINK, gst_spate_port_caps(&op->inputs[0], GST_PAD_SINK));
    gst_spate_add_pad(klass, GST_PAD_SRC, gst_spate_port_caps(&op->output, GST_PAD_SRC));
}

static void class_init(gpointer klass, gpointer op)
{
    gst_spate_class_describe(klass, op);
}

gboolean gst_spate_register_op(GstPlugin *plugin, const spate_op *op)
{
    const int inputs = spate_op_inputs(op);
    if (!spate_op_has_element(op))
        return TRUE;
    GTypeQuery parent;
    g_type_query(inputs == 0   ? GST_SPATE_TYPE_SOURCE
                 : inputs == 1 ? GST_SPATE_TYPE_FILTER
                               : gst_spate_aggregator_get_type(),
                 &parent);
    const GTypeInfo info = {(guint16)parent.class_size, .class_init = class_init, .class_data = op,
                            .instance_size = (guint16)parent.instance_size};
    const char *own = op->element ? op->element + strlen("spate") : op->name;
    g_autofree gchar *name = g_strconcat("spate", own, NULL);
    g_autofree gchar *type_name = g_strdup_printf("GstSpate%c%s", g_ascii_toupper(*own), own + 1);
    return gst_element_register(plugin, name, GST_RANK_NONE,
                                g_type_register_static(parent.type, type_name, &info, 0));
}
