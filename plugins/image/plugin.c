#include "common/array.h"
#include "elements.h"

static gboolean plugin_init(GstPlugin *plugin)
{
    gst_spate_array_register();
    return gst_element_register(plugin, "spatecanny", GST_RANK_NONE, gst_spate_canny_get_type()) &&
           gst_element_register(plugin, "spatechromakey", GST_RANK_NONE,
                                gst_spate_chroma_key_get_type()) &&
           gst_element_register(plugin, "spatecolormap", GST_RANK_NONE,
                                gst_spate_colormap_get_type()) &&
           gst_element_register(plugin, "spatelevels", GST_RANK_NONE,
                                gst_spate_levels_get_type()) &&
           gst_element_register(plugin, "spatemandelbrotsrc", GST_RANK_NONE,
                                gst_spate_mandelbrot_src_get_type()) &&
           gst_element_register(plugin, "spatesobel", GST_RANK_NONE, gst_spate_sobel_get_type());
}

#define PACKAGE "spate"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, spateimage,
                  "Image filters on CUDA and the CPU", plugin_init, SPATE_VERSION, "MIT/X11",
                  "Spate", "Spate")
