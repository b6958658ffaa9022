/* The CPU's loops before and after a transform. */
#ifndef SPATE_SIGNAL_SPECTROMETER_ROWS_H
#define SPATE_SIGNAL_SPECTROMETER_ROWS_H

#include "signal/spectrometer/kernels.h"

SPATE_INLINE void add_tap(float *restrict out, const spate_spectrum_plan *plan, const float *window,
                          spate_cursor at, spate_word word, bool first)
{
    const spate_decoder decoder = plan->decoder;
    const int parts = plan->parts, count = plan->fft * parts;
    const ptrdiff_t step = (ptrdiff_t)plan->channels * parts;
    if (plan->channels == 1)
        for (int i = 0; i < count; i++)
            out[i] = (first ? 0 : out[i]) +
                     window[i] * spate_decode(&decoder, word, at.data, at.number + i);
    else
        for (int part = 0; part < parts; part++)
            for (ptrdiff_t i = part, number = at.number + part; i < count;
                 i += parts, number += step)
                out[i] = (first ? 0 : out[i]) +
                         window[i] * spate_decode(&decoder, word, at.data, number);
}

/* Unpacks, windows and folds a segment. `window` has each weight once for each part. */
static inline void prepare(float *out, const spate_spectrum_plan *plan, const float *window,
                           spate_cursor at)
{
    const ptrdiff_t count = (ptrdiff_t)plan->fft * plan->parts;
    for (int tap = 0; tap < plan->taps;
         tap++, window += count, at.number += count * plan->channels) {
        switch (plan->decoder.word) {
#define X(name)                                                      \
    case SPATE_WORD_##name:                                          \
        add_tap(out, plan, window, at, SPATE_WORD_##name, tap == 0); \
        break;
            SPATE_WORDS(X)
#undef X
        }
    }
}

SPATE_INLINE double power_at(const float *spectrum, ptrdiff_t bin)
{
    return spectrum[2 * bin] * spectrum[2 * bin] + spectrum[2 * bin + 1] * spectrum[2 * bin + 1];
}

/* `partner` is the pair's other spectrum if there is a cross term, and `is_y` says which. */
static inline void detect(double *restrict sums, const spate_spectrum_plan *plan,
                          const float *spectrum, const float *partner, bool is_y)
{
    const ptrdiff_t bins = plan->bins;
    if (plan->holds_max)
        for (ptrdiff_t bin = 0; bin < bins; bin++)
            sums[bin] = power_at(spectrum, bin) > sums[bin] ? power_at(spectrum, bin) : sums[bin];
    else
        for (ptrdiff_t bin = 0; bin < bins; bin++)
            sums[bin] += power_at(spectrum, bin);

    double *squares = sums + plan->square_term * bins, *cross = sums + plan->cross_term * bins;
    for (ptrdiff_t bin = 0; bin < (plan->square_term ? bins : 0); bin++)
        squares[bin] += power_at(spectrum, bin) * power_at(spectrum, bin);
    for (ptrdiff_t i = 0; i < (plan->cross_term ? 2 * bins : 0); i += 2)
        cross[i / 2] += is_y ? partner[i + 1] * spectrum[i] - partner[i] * spectrum[i + 1]
                             : spectrum[i] * partner[i] + spectrum[i + 1] * partner[i + 1];
}

#endif
