/* Samples and spectra between elements; docs/spectrum.md defines both. */
#ifndef GST_SPATE_SIGNAL_MEDIA_H
#define GST_SPATE_SIGNAL_MEDIA_H

#include <spate/signal.h>

#include "base/frame.h"
#include "signal/spectrometer/details.h"

#define GST_SPATE_SAMPLES "application/x-spate-samples"
#define GST_SPATE_SPECTRA_CAPS \
    GST_SPATE_ARRAY            \
    ", type=float32, bands=1, width=[1, 16777216], height=[1, 1000000], framerate=0/1"

/* A field of an allocation query, from a source that reuses what it allocates. */
#define GST_SPATE_KEEPS_POOL "spate-keeps-pool"

GstCaps *gst_spate_samples_to_caps(const spate_signal *signal, const spate_tuning *tuning);

/* Takes raw audio too. */
spate_status gst_spate_samples_from_caps(spate_signal *signal, spate_tuning *tuning,
                                         const GstCaps *caps, spate_error *error);

/* The meta of a buffer that has lost planes, or whose planes do not lie end to end. `base` is its
 * mapped memory. */
void gst_spate_samples_register(void);
void gst_spate_samples_describe(GstBuffer *buffer, const guint8 *base, const spate_samples *samples,
                                int planes);
spate_status gst_spate_samples_of(spate_samples *samples, const GstSpateBytes *bytes, int planes,
                                  spate_error *error);

/* Adds the meta of a buffer that holds the spectrum's power. `details` holds its other arrays, so
 * that they too can stay on the device. */
void gst_spate_spectrum_describe(GstBuffer *buffer, GstBuffer *details,
                                 const spate_spectrum *spectrum, const spate_tuning *tuning);

typedef struct GstSpateMappedSpectrum {
    spate_spectrum spectrum;
    spate_tuning tuning;
    GstSpateBytes power, details;
} GstSpateMappedSpectrum;

/* Maps its arrays as gst_spate_bytes_map() does. Zero it first, and unmap it even if this fails. */
spate_status gst_spate_spectrum_map(GstSpateMappedSpectrum *self, const GstSpateDevice *device,
                                    GstBuffer *buffer, spate_error *error);
void gst_spate_spectrum_unmap(GstSpateMappedSpectrum *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstSpateMappedSpectrum, gst_spate_spectrum_unmap)

/* The bytes that start at whole_segments. */
gsize gst_spate_details_size(const spate_spectrum *spectrum);

#endif
