#include "elements.h"

static gboolean plugin_init(GstPlugin *plugin)
{
    gst_spate_array_register();
    return gst_element_register(plugin, "spatendvi", GST_RANK_NONE, gst_spate_ndvi_get_type()) &&
           gst_element_register(plugin, "spaterastersink", GST_RANK_NONE,
                                gst_spate_raster_sink_get_type()) &&
           gst_element_register(plugin, "spaterastersrc", GST_RANK_NONE,
                                gst_spate_raster_src_get_type());
}

#define PACKAGE "spate"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, spategeo,
                  "Rasters and vegetation indices on CUDA and the CPU", plugin_init, SPATE_VERSION,
                  "MIT/X11", "Spate", "Spate")
