/* All of the output but the packets: the marker segments of Annex A and the boxes of Annex I. */
#ifndef SPATE_J2K_MARKERS_H
#define SPATE_J2K_MARKERS_H

#include "ops/j2k/layout.h"

enum {
    J2K_PART_HEADER = 14, /* SOT and SOD */
    J2K_TRAILER = 2,      /* EOC */
};

typedef struct j2k_file {
    const j2k_layout *layout;
    const spate_image *src;
    const spate_j2k_params *params;
    uint32_t part_lengths[J2K_PARTS]; /* with their headers */
} j2k_file;

/* The bytes before the first tile-part. */
size_t j2k_header_size(const j2k_file *file);

/* Fills the gaps around the packets. */
void j2k_write_markers(const j2k_file *file, uint8_t *output);

#endif
