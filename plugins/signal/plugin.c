#include "elements.h"

static gboolean plugin_init(GstPlugin *plugin)
{
    gst_spate_array_register();
    gst_spate_samples_register();
    return gst_element_register(plugin, "spateaudiospectrum", GST_RANK_NONE,
                                gst_spate_audio_spectrum_get_type()) &&
           gst_element_register(plugin, "spatesignalsrc", GST_RANK_NONE,
                                gst_spate_signal_src_get_type()) &&
           gst_element_register(plugin, "spatespectrum", GST_RANK_NONE,
                                gst_spate_spectrum_get_type()) &&
           gst_element_register(plugin, "spatespectrumsink", GST_RANK_NONE,
                                gst_spate_spectrum_sink_get_type()) &&
           gst_element_register(plugin, "spatewaterfall", GST_RANK_NONE,
                                gst_spate_waterfall_get_type());
}

#define PACKAGE "spate"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, spatesignal, "Spectra on CUDA and the CPU",
                  plugin_init, SPATE_VERSION, "GPL", "Spate", "Spate")
