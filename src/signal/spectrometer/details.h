/* A spectrum's details are its arrays other than power, in one block: whole_segments with room for
 * every stream, and then kurtosis and flags if it has them. */
#ifndef SPATE_SIGNAL_SPECTROMETER_DETAILS_H
#define SPATE_SIGNAL_SPECTROMETER_DETAILS_H

#include <spate/spectrometer.h>

#include "core/common.h"

typedef struct spate_details {
    int64_t *whole_segments;
    float *kurtosis;
    uint8_t *flags;
} spate_details;

SPATE_INLINE spate_details spate_details_at(void *block, int streams, int bins, bool has_kurtosis)
{
    spate_details details = {(int64_t *)block};
    if (has_kurtosis) {
        details.kurtosis = (float *)(details.whole_segments + streams);
        details.flags = (uint8_t *)(details.kurtosis + (ptrdiff_t)streams * bins);
    }
    return details;
}

static inline size_t spate_details_size(int streams, int bins, bool has_kurtosis)
{
    return (size_t)streams *
           (sizeof(int64_t) + (has_kurtosis ? (sizeof(float) + 1) * (size_t)bins : 0));
}

static inline int spate_spectrum_streams(const spate_spectrum *spectrum)
{
    return spectrum->rows / (spectrum->is_stokes ? 2 : 1);
}

static inline size_t spate_power_size(const spate_spectrum *spectrum)
{
    return sizeof(float) * (size_t)spectrum->bins * (size_t)spectrum->rows;
}

static inline void spate_attach_details(spate_spectrum *spectrum, void *block, bool has_kurtosis)
{
    const spate_details details =
        spate_details_at(block, spate_spectrum_streams(spectrum), spectrum->bins, has_kurtosis);
    spectrum->whole_segments = details.whole_segments;
    spectrum->kurtosis = details.kurtosis;
    spectrum->flags = details.flags;
}

#endif
