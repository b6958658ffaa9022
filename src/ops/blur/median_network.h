/* The median of 3 or 5 by 3 or 5 samples, without branches. Whoever includes this defines a vector
 * called `lanes`, lanes_pick() and UNROLL. */
#ifndef SPATE_OPS_BLUR_MEDIAN_NETWORK_H
#define SPATE_OPS_BLUR_MEDIAN_NETWORK_H

#include "core/each.h"

SPATE_ITEM_INLINE void order_pair(lanes *values, int low, int high, int bytes)
{
    const lanes a = values[low], b = values[high];
    values[low] = lanes_pick(a, b, bytes, false);
    values[high] = lanes_pick(a, b, bytes, true);
}

/* Of 3 or 5. The compiler drops whatever is not used. */
SPATE_ITEM_INLINE void sort_lanes(lanes *values, int count, int bytes)
{
#if __CUDA_ARCH__ >= 900
    /* Each of these is one instruction, and the middle one is what they leave of the sum.
     * Factors that the compiler cannot see move those additions to the multiplier, which is idle.
     */
    if (count == 3) {
        const lanes a = values[0], b = values[1], c = values[2];
        values[0] = __vimin3_u16x2(a, b, c);
        values[2] = __vimax3_u16x2(a, b, c);
        const lanes one = blockDim.z;
        lanes minus_one = -one;
        asm("" : "+r"(minus_one));
        values[1] = values[2] * minus_one + (values[0] * minus_one + (c * one + (a * one + b)));
        return;
    }
#endif
    order_pair(values, 0, 1, bytes);
    if (count == 3) {
        order_pair(values, 1, 2, bytes);
        order_pair(values, 0, 1, bytes);
        return;
    }
    order_pair(values, 3, 4, bytes);
    order_pair(values, 2, 4, bytes);
    order_pair(values, 2, 3, bytes);
    order_pair(values, 0, 3, bytes);
    order_pair(values, 0, 2, bytes);
    order_pair(values, 1, 4, bytes);
    order_pair(values, 1, 3, bytes);
    order_pair(values, 1, 2, bytes);
}

/* Each line is sorted already, which neighbouring windows share. Once the window is sorted the
 * other way too, its median is that of three: the greatest on the diagonal before the middle one,
 * the median on that, and the least on the next. */
SPATE_ITEM_INLINE lanes median_of_lines(lanes (*lines)[5], int count, int length, int bytes)
{
    const int middle = count / 2 + length / 2;
    lanes diagonal[5], three[3];
    int found[3] = {0};
    UNROLL
    for (int rank = 0; rank < length; rank++) {
        lanes across[5];
        UNROLL
        for (int i = 0; i < count; i++)
            across[i] = lines[i][rank];
        sort_lanes(across, count, bytes);
        UNROLL
        for (int side = 0; side < 3; side++) {
            const int i = middle - 1 + side - rank;
            if (i < 0 || i >= count)
                continue;
            if (side == 1)
                diagonal[found[side]] = across[i];
            else
                three[side] =
                    found[side] ? lanes_pick(three[side], across[i], bytes, side == 0) : across[i];
            found[side]++;
        }
    }
    sort_lanes(diagonal, spate_min(count, length), bytes);
    three[1] = diagonal[spate_min(count, length) / 2];
    if (count == 3 && length == 3)
        return three[1]; /* for so few, the other two cannot change it */
    sort_lanes(three, 3, bytes);
    return three[1];
}

#endif
