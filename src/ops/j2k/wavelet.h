/* One level of the wavelet transform of F.4, by lifting: down the columns, and then along the rows.
 * The 9/7 wavelet's scaling by K is left to the quantiser. */
#ifndef SPATE_J2K_WAVELET_H
#define SPATE_J2K_WAVELET_H

#include "ops/j2k/samples.h"

#define J2K_K 1.230174104914001

enum {
    J2K_HALO = 4, /* the samples to each side of a tile that it draws on */
};

/* Both sides are 2 or more. The output has the input's size: LL and HL above LH and HH. */
typedef struct j2k_wavelet_plan {
    const float *src;
    float *dst;
    int width, height, src_stride; /* the output's stride is its width */
    int count;                     /* of components, which lie `pitch` samples apart */
    size_t pitch;
    bool is_reversible;
} j2k_wavelet_plan;

/* Even steps change odd samples, and odd steps even ones. */
SPATE_INLINE int j2k_lifting_steps(bool is_reversible)
{
    return is_reversible ? 2 : 4;
}

SPATE_INLINE float j2k_lifting_factor(int step)
{
    return step == 0   ? -1.586134342059924f
           : step == 1 ? -0.052980118572961f
           : step == 2 ? 0.882911075530934f
                       : 0.443506852043971f;
}

/* `sum` is that of the sample's two neighbours. */
SPATE_INLINE float j2k_lift(bool is_reversible, int step, float sample, float sum)
{
    if (!is_reversible)
        return sample + spate_mul(j2k_lifting_factor(step), sum);
    return step ? sample + j2k_floor_quarter(sum + 2) : sample - j2k_floor_quarter(sum + sum);
}

/* The symmetric extension of F.3.7. Lifting keeps it symmetric, so it is needed only on loading. */
SPATE_INLINE int j2k_mirror(int index, int count)
{
    if ((unsigned)index < (unsigned)count)
        return index;
    const int period = 2 * (count - 1), phase = (index < 0 ? -index : index) % period;
    return spate_min(phase, period - phase);
}

/* Where a sample goes among the low and then the high ones. */
SPATE_INLINE int j2k_deinterleave(int index, int count)
{
    return (index >> 1) + (index & 1 ? (count + 1) >> 1 : 0);
}

#endif
