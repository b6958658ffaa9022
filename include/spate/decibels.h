/* Single transforms of audio in decibels, for displays. In libspate-signal; always on the CPU. */
#ifndef SPATE_DECIBELS_H
#define SPATE_DECIBELS_H

#include <spate/core.h>

typedef struct spate_decibels spate_decibels;

/* For `fft` real samples under a Hamming window; fft is even, from 2 to 2^24. */
SPATE_API spate_status spate_decibels_create(spate_decibels **meter, int fft, spate_error *error);
SPATE_API void spate_decibels_destroy(spate_decibels *meter);

/* `ring` has fft samples, with the oldest at index `oldest`. For each of fft / 2 + 1 bins, this
 * adds 10 log10(|X|^2 / fft^2), or `threshold` if that is more, to magnitudes, and the phase in
 * radians to phases. Either may be NULL. */
SPATE_API void spate_decibels_add(spate_decibels *meter, const float *ring, int oldest,
                                  float threshold, double *magnitudes, double *phases);

#endif
