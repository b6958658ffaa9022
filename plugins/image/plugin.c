#include "base/element.h"
#include "elements.h"

static gboolean plugin_init(GstPlugin *plugin)
{
    gst_spate_array_register();
    for (const spate_op *const *op = spate_private_ops(); *op; op++)
        if (!g_str_equal((*op)->name, "math") && !g_str_equal((*op)->name, "key") &&
            !gst_spate_register_op(plugin, *op))
            return FALSE;
    return gst_element_register(plugin, "spatecomposite", GST_RANK_NONE,
                                gst_spate_composite_get_type()) &&
           gst_element_register(plugin, "spatechromakey", GST_RANK_NONE,
                                gst_spate_chromakey_get_type()) &&
           gst_element_register(plugin, "spatemath", GST_RANK_NONE, gst_spate_math_get_type()) &&
           gst_element_register(plugin, "spatefuse", GST_RANK_NONE, gst_spate_fuse_get_type()) &&
           gst_element_register(plugin, "spatekernel", GST_RANK_NONE,
                                gst_spate_kernel_get_type()) &&
           gst_element_register(plugin, "spatetensor", GST_RANK_NONE,
                                gst_spate_tensor_get_type()) &&
           gst_element_register(plugin, "spatej2kenc", GST_RANK_NONE,
                                gst_spate_j2k_enc_get_type()) &&
           gst_element_register(plugin, "spatemandelbrotsrc", GST_RANK_NONE,
                                gst_spate_mandelbrot_src_get_type());
}

#define PACKAGE "spate"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, spateimage,
                  "Image filters on CUDA and the CPU", plugin_init, SPATE_VERSION, "MIT/X11",
                  "Spate", "Spate")
