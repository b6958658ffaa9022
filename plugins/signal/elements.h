#ifndef GST_SPATE_SIGNAL_ELEMENTS_H
#define GST_SPATE_SIGNAL_ELEMENTS_H

#include <gst/audio/gstaudiofilter.h>
#include <gst/base/gstbasesink.h>
#include <gst/base/gstbasesrc.h>

#include "base/caps.h"
#include "base/properties.h"
#include "base/transform.h"
#include "media.h"
#include "signal/options.h"
#include "signal/sample_format.h"

G_DECLARE_FINAL_TYPE(GstSpateAudioSpectrum, gst_spate_audio_spectrum, GST_SPATE, AUDIO_SPECTRUM,
                     GstAudioFilter)
G_DECLARE_FINAL_TYPE(GstSpateSignalSrc, gst_spate_signal_src, GST_SPATE, SIGNAL_SRC, GstBaseSrc)
G_DECLARE_FINAL_TYPE(GstSpateSpectrum, gst_spate_spectrum, GST_SPATE, SPECTRUM, GstSpateTransform)
G_DECLARE_FINAL_TYPE(GstSpateSpectrumSink, gst_spate_spectrum_sink, GST_SPATE, SPECTRUM_SINK,
                     GstBaseSink)
G_DECLARE_FINAL_TYPE(GstSpateWaterfall, gst_spate_waterfall, GST_SPATE, WATERFALL,
                     GstSpateTransform)

#endif
