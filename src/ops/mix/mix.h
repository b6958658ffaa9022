#ifndef SPATE_OPS_MIX_H
#define SPATE_OPS_MIX_H

#include "pixel/color.h"

typedef struct spate_mix_plan {
    float amount;
} spate_mix_plan;

/* Colours are weighted by alpha, so that what is transparent leaves no tint. */
SPATE_INLINE spate_rgba spate_mix_stage(const spate_mix_plan *plan, const spate_rgba *in, int x,
                                        int y)
{
    const float second = spate_mul(in[1].alpha, plan->amount);
    const float alpha = spate_fma(in[0].alpha, 1 - plan->amount, second);
    const spate_rgba mixed = {rgb_mix(in[0].rgb, in[1].rgb, second / spate_maxf(alpha, 1e-9f)),
                              alpha};
    return mixed;
}

SPATE_DECLARE_KERNELS(mix, spate_point_kernels);

#endif
