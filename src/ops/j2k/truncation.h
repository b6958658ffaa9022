/* The points at which a code-block is worth cutting: the convex hull of its error against its
 * length, as in J.14. */
#ifndef SPATE_J2K_TRUNCATION_H
#define SPATE_J2K_TRUNCATION_H

#include "ops/j2k/mq.h"

enum {
    J2K_HEADER_BYTES = 2, /* about what a packet's header spends on including a block */
    J2K_TIE_BITS = 8,
};

/* What coding a block leaves for j2k_truncate(). */
typedef struct j2k_passes {
    int planes, count;
    int residue; /* of j2k_residue(), at the floor */
    int64_t gains[J2K_PASSES];
    j2k_mq ends[J2K_PASSES];
} j2k_passes;

SPATE_INLINE int j2k_pass_count(int planes, int floor)
{
    return spate_max(3 * (planes - floor) - 2, 0);
}

/* The square of a plane's unit, in steps. */
SPATE_INLINE float j2k_plane_energy(int plane)
{
    return spate_bits_float((uint32_t)(127 + 2 * plane) << 23);
}

/* Rises with the slope, 32 times in an octave from 2^-32 on. The lowest bits are 0. */
SPATE_INLINE uint32_t j2k_key(float slope)
{
    const int level = (int)(spate_float_bits(slope) >> 18) - (127 - 32) * 32;
    return (uint32_t)spate_clamp(level, 0, (1 << (J2K_KEY_BITS - J2K_TIE_BITS)) - 2)
           << J2K_TIE_BITS;
}

SPATE_INLINE float j2k_slope(const j2k_point *from, const j2k_point *to)
{
    return (from->error - to->error) / (float)(int)(to->length - from->length);
}

/* Ends the block's bytes after its last pass, and sets its j2k_coded and its points. */
SPATE_INLINE void j2k_truncate(const j2k_frame *frame, int index, const j2k_passes *passes)
{
    const j2k_block *block = &frame->blocks[index];
    const j2k_bytes bytes = j2k_bytes_of(frame, index);
    j2k_point *points = frame->points + (size_t)index * (size_t)frame->most_passes;
    int count = passes->count;
    const int flushed = count ? j2k_mq_flush(passes->ends[count - 1], bytes) : 0;
    if (flushed > bytes.last)
        *frame->overflow = 1, count = 0;

    /* Errors add up from the last pass, in the units of the residue. The products are exact. */
    const int floor = frame->floors[block->component];
    const float unit = block->weight / 1024 * j2k_plane_energy(floor);
    double left = passes->residue;
    const int first = frame->is_lossless ? spate_max(count - 1, 0) : 0;
    for (int pass = count - 1; pass >= first; pass--) {
        const int length = j2k_mq_length(&passes->ends[pass], bytes.data, flushed);
        const j2k_point point = {0, (uint32_t)length, (uint32_t)pass + 1,
                                 spate_mul((float)left, unit)};
        points[pass - first] = point;
        const int below = passes->planes - 1 - (pass + 2) / 3 - floor + J2K_FRACTION;
        left += (double)passes->gains[pass] * (double)((int64_t)2 << below);
    }

    const float error = spate_mul((float)left, unit);
    const j2k_point nothing = {0, (uint32_t)-J2K_HEADER_BYTES, 0, error};
    int kept = frame->is_lossless && count;
    for (int pass = 0; pass < count && !frame->is_lossless; pass++) {
        const j2k_point point = points[pass];
        if (point.error >= (kept ? points[kept - 1].error : error))
            continue;
        for (; kept; kept--) {
            const j2k_point *last = &points[kept - 1], *before = kept > 1 ? last - 1 : &nothing;
            if (point.length > last->length && j2k_slope(last, &point) < j2k_slope(before, last))
                break;
        }
        points[kept++] = point;
    }
    /* Blocks that are alike get different keys, so that a threshold can take only some. */
    const uint32_t tie = (uint32_t)index * 0x9e3779b1u >> (32 - J2K_TIE_BITS);
    for (int i = 0; i < kept; i++)
        points[i].key = j2k_key(j2k_slope(i ? &points[i - 1] : &nothing, &points[i])) | tie;
    const j2k_coded coded = {passes->planes, kept, error};
    frame->coded[index] = coded;
}

#endif
