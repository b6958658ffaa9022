/* What lets an element run a spectrometer without the host waiting for the GPU. */
#ifndef SPATE_SIGNAL_SPECTROMETER_QUEUED_H
#define SPATE_SIGNAL_SPECTROMETER_QUEUED_H

#include <spate/spectrometer.h>

/* With device memory, the callback comes as soon as a spectrum's kernels are queued. Its arrays are
 * then on the device, for work that the callback queues, and `planes` counts streams. An overflow
 * fails a later call, once the GPU has found it. */
SPATE_API spate_status spate_private_spectrometer_set_output(spate_spectrometer *self,
                                                             spate_memory memory,
                                                             spate_error *error);

/* Like spate_spectrometer_push(), but host memory too is in use until the queued calls finish. */
SPATE_API spate_status spate_private_spectrometer_queue(spate_spectrometer *self,
                                                        const spate_samples *samples,
                                                        spate_error *error);

/* The segments left out of the stream that spate_spectrometer_finish() has just ended. */
SPATE_API uint64_t spate_private_spectrometer_lost(const spate_spectrometer *self);

#endif
