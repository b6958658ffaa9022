#include "base/array.h"
#include "elements.h"

static gboolean plugin_init(GstPlugin *plugin)
{
    gst_spate_array_register();
    return gst_element_register(plugin, "spateftmsrc", GST_RANK_NONE,
                                gst_spate_ftm_src_get_type()) &&
           gst_element_register(plugin, "spateheat", GST_RANK_NONE, gst_spate_heat_get_type()) &&
           gst_element_register(plugin, "spatepoisson", GST_RANK_NONE,
                                gst_spate_poisson_get_type()) &&
           gst_element_register(plugin, "spatespmv", GST_RANK_NONE, gst_spate_spmv_get_type());
}

#define PACKAGE "spate"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, spatesolve,
                  "Numerical solvers on CUDA and the CPU", plugin_init, SPATE_VERSION, "MIT/X11",
                  "Spate", "Spate")
