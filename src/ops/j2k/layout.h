/* How a picture divides into subbands, precincts and code-blocks, as in Annex B. */
#ifndef SPATE_J2K_LAYOUT_H
#define SPATE_J2K_LAYOUT_H

#include "ops/j2k/j2k.h"
#include "ops/j2k/options.h"

enum {
    J2K_BANDS = 3 * J2K_LEVELS + 1,
    J2K_PARTS = 6,
};

/* All that a layout depends on. */
typedef struct j2k_shape {
    int width, height;
    spate_j2k_profile profile;
    spate_j2k_components components;
} j2k_shape;

/* A subband's step size, as in E.1. */
typedef struct j2k_quantizer {
    int exponent, mantissa;
    float scale, weight; /* as in a j2k_block, for a component of weight 1 */
} j2k_quantizer;

typedef struct j2k_layout {
    j2k_shape shape;
    int levels, guard_bits, parts;
    int block_bits; /* log2 of a code-block's side */
    bool transforms_color;
    j2k_quantizer bands[J2K_BANDS]; /* LL, and then HL, LH and HH of each resolution */
    float weights[J2K_COMPONENTS];  /* about what a component's blocks have */
    int most_planes;
    size_t pitch; /* of components, among the samples */

    /* Set by j2k_divide(). Packets are in the order of the codestream. */
    int block_count, packet_count;
    size_t byte_count;
} j2k_layout;

j2k_layout j2k_lay_out(const j2k_shape *shape);

/* Counts the blocks and packets, and describes them unless both arrays are NULL. `blocks` needs
 * room for one more. */
void j2k_divide(j2k_layout *layout, j2k_block *blocks, j2k_packet *packets);

/* Of a component's LL after some levels. */
spate_size j2k_level_size(const j2k_layout *layout, int component, int level);

/* Where a level's output lies among a component's samples. Level 0 is the component itself. */
size_t j2k_level_offset(const j2k_layout *layout, int level);

/* log2 of a precinct's side at a resolution. */
static inline int j2k_precinct_bits(const j2k_layout *layout, int resolution)
{
    return layout->block_bits + 2 + (resolution > 0);
}

#endif
